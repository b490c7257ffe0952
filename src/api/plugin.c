#include "api/plugin.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <spawn.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/arena.h"
#include "codec/json.h"

#define OUTPUT_MAX (256 * KIB)

static char **as_array(const struct list *texts)
{
    char **array = arena_alloc((texts->count + 1) * sizeof *array);
    LIST_EACH (char, text, texts)
        array[text_at] = text;
    return array;
}

static void put_variable(struct map *variables, const char *entry)
{
    map_put(variables, text_escape(text_copy(entry, strcspn(entry, "=")), KIB), entry);
}

static char **environment_for(const struct kube_plugin *plugin, bool interactive)
{
    struct map variables = {0};
    for (char **entry = environ; *entry; entry++)
        put_variable(&variables, *entry);
    LIST_EACH (const char, entry, &plugin->variables)
        put_variable(&variables, entry);
    json_t *request =
        json_pack("{sssss{sbso*}}", "apiVersion", plugin->api_version, "kind", "ExecCredential",
                  "spec", "interactive", interactive, "cluster", json_deep_copy(plugin->cluster));
    put_variable(&variables, text_format("KUBERNETES_EXEC_INFO=%s", json_to_line(request)));
    return as_array(&variables.values);
}

/* Returns 0 or an errno. The child gets none of our blocked or ignored signals. */
static int spawn(char **words, char **environment, bool interactive, int output, pid_t *child)
{
    sigset_t none, all;
    sigemptyset(&none);
    sigfillset(&all);
    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setsigmask(&attributes, &none);
    posix_spawnattr_setsigdefault(&attributes, &all);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF);

    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    int failure = posix_spawn_file_actions_adddup2(&actions, output, STDOUT_FILENO);
    if (!failure && !interactive)
        failure =
            posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
    if (!failure)
        failure = posix_spawnp(child, words[0], &actions, &attributes, words, environment);
    posix_spawn_file_actions_destroy(&actions);
    posix_spawnattr_destroy(&attributes);
    return failure;
}

/* Returns whether the output ended, before `stop` and within OUTPUT_MAX. */
static bool read_output(int descriptor, int stop, char *output, size_t *length)
{
    while (*length < OUTPUT_MAX) {
        struct pollfd waits[] = {{descriptor, POLLIN}, {stop, POLLIN}};
        if (poll(waits, 2, -1) < 0 || waits[1].revents)
            return false;
        ssize_t count = read(descriptor, output + *length, OUTPUT_MAX - *length);
        if (count <= 0)
            return count == 0;
        *length += (size_t)count;
    }
    return false;
}

static const char *run(const struct kube_plugin *plugin, bool interactive, int stop,
                       struct error *error)
{
    /* Allocated first, so that running out of memory cannot leave a child behind. */
    char **words = as_array(&plugin->words);
    char **environment = environment_for(plugin, interactive);
    char *output = arena_alloc(OUTPUT_MAX + 1);

    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0) {
        error_set(error, "cannot run: %s", strerror(errno));
        return NULL;
    }
    pid_t child = 0;
    int failure = spawn(words, environment, interactive, ends[1], &child);
    close(ends[1]);
    size_t length = 0;
    bool ended = !failure && read_output(ends[0], stop, output, &length);
    close(ends[0]);
    if (failure) {
        error_set(error, "cannot run: %s%s%s", strerror(failure), plugin->install_hint ? ". " : "",
                  plugin->install_hint ? plugin->install_hint : "");
        return NULL;
    }
    if (!ended)
        kill(child, SIGKILL);
    int status = 0;
    waitpid(child, &status, 0);
    if (!ended)
        error_set(error, "%s", length == OUTPUT_MAX ? "printed too much" : "was interrupted");
    else if (WIFSIGNALED(status))
        error_set(error, "was ended by signal %d", WTERMSIG(status));
    else if (WEXITSTATUS(status) != 0)
        error_set(error, "exited with status %d", WEXITSTATUS(status));
    else
        return output;
    return NULL;
}

/* RFC 3339. A fraction of a second is dropped. */
static bool read_time(const char *text, time_t *time)
{
    struct tm parts = {0};
    const char *rest = strptime(text, "%Y-%m-%dT%H:%M:%S", &parts);
    rest = rest ? strptime(rest + strspn(rest, ".0123456789"), "%z", &parts) : NULL;
    long offset = parts.tm_gmtoff;
    *time = timegm(&parts) - offset;
    return rest && !*rest;
}

/* No error quotes the output, which may hold a secret. */
static bool read_credential(const struct kube_plugin *plugin, const char *output,
                            struct kube_credential *credential, struct error *error)
{
    json_t *answer = json_loads(output, 0, NULL);
    if (!text_is(member_text(answer, "kind"), "ExecCredential") ||
        !text_is(member_text(answer, "apiVersion"), plugin->api_version))
        return error_set(error, "did not print an ExecCredential of %s", plugin->api_version);
    json_t *status = member(answer, "status");
    *credential = (struct kube_credential){member_text(status, "token"),
                                           member_text(status, "clientCertificateData"),
                                           member_text(status, "clientKeyData")};
    if (!*credential->certificate != !*credential->key ||
        (!*credential->token && !*credential->certificate))
        return error_set(error, "gave neither a token nor a certificate with its key");
    const char *expiry = member_text(status, "expirationTimestamp");
    return !*expiry || read_time(expiry, &credential->expiry) ||
           error_set(error, "gave an expirationTimestamp that is no time: %s", text_quote(expiry));
}

bool kube_plugin_run(const struct kube_plugin *plugin, int stop, struct kube_credential *credential,
                     struct error *error)
{
    const char *mode = plugin->interactive_mode ? plugin->interactive_mode : "IfAvailable";
    bool interactive = !text_is(mode, "Never") && isatty(STDIN_FILENO);
    const char *output = NULL;
    if (text_is(mode, "Always") && !interactive)
        error_set(error, "needs a terminal, and standard input is none");
    else
        output = run(plugin, interactive, stop, error);
    return (output && read_credential(plugin, output, credential, error)) ||
           error_prefix(error, "the credential plugin %s ", text_quote(list_at(&plugin->words, 0)));
}
