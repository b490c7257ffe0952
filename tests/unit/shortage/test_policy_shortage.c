/* With too little memory at any point, a load says so, or else gives the whole policy. Calling a
 * good file bad is a fault too: the server does not try a bad file again. */
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

#include "codec/yaml_write.h"
#include "engine/load.h"
#include "fixtures.h"
#include "shortage/faults.h"
#include "webhook/file_watch.h"

static const char site[] =
    "namespaceSets: {trusted: &names [nvidia]}\n"
    "profiles:\n"
    "  - name: gpu\n"
    "    match: {namespaces: ['@trusted']}\n"
    "    add: {env: [{name: A, value: !!str 1}], hostMounts: [{path: /a}], sharedMemory: 1Gi}\n"
    "tenants: [{name: t, namespaces: *names, rules: {restricted: warn}, expires: 2030-01-01,\n"
    "  pods: {matchLabels: {a: b}}, maxPerGPU: {cpu: 1}, allowedImages: [a/*], gpuPool: none}]\n"
    "requiredLabels: {c: {oneOf: [d]}}\n"
    "grants: [{name: g, namespaces: *names, serviceAccounts: [a], allow: [hostPath]}]\n";

struct load {
    struct list names;
    const char *digest;
    const struct policy *policy;
    struct error error;
};

static void load_policy(void *context)
{
    struct load *load = context;
    load->policy = policy_load(&load->names, &load->error);
}

static struct load prepare(void)
{
    struct load load = {0};
    list_add(&load.names, write_file(scratch_folder(), "site.yaml", site));
    load_policy(&load);
    ck_assert_msg(load.policy != NULL, "%s", load.error.text);
    load.digest = load.policy->digest;
    return load;
}

static bool is_whole(const struct load *load)
{
    return load->policy && text_is(load->policy->digest, load->digest);
}

static int lowest_free_descriptor(void)
{
    int descriptor = dup(STDERR_FILENO);
    close(descriptor);
    return descriptor;
}

TEST(a_load_can_pass_its_limit_at_any_point)
{
    struct load load = prepare();
    int descriptor = lowest_free_descriptor();
    long mappings = faults_mappings();
    size_t points = 0;
    size_t last = SIZE_MAX;
    struct arena arena = {0};
    enum arena_status status;
    while ((status = arena_run(&arena, load_policy, &load)) == ARENA_OVER_LIMIT) {
        points += arena.used != last;
        last = arena.used;
        arena_release(&arena);
        arena.limit += least_allocation();
    }
    ck_assert(status == ARENA_OK && is_whole(&load) && points > 0);
    arena_release(&arena);
    ck_assert(lowest_free_descriptor() == descriptor && faults_mappings() == mappings);
    printf("policy: %zu arena allocations failed in turn\n", points);
}

static size_t fail_each_allocation(bool lasting)
{
    struct load load = prepare();
    int descriptor = lowest_free_descriptor();
    long mappings = faults_mappings();
    size_t spared = 0;
    for (bool struck = true; struck; spared += struck) {
        struct arena arena = {.limit = POLICY_MEMORY_MAX};
        faults_start(spared, lasting);
        enum arena_status status = arena_run(&arena, load_policy, &load);
        struck = faults_stop();
        ck_assert_msg(status == ARENA_OK ? is_whole(&load) : struck && status == ARENA_BUSY,
                      "allocation %zu: %s", spared, load.error.text);
        arena_release(&arena);
    }
    ck_assert(spared > 0 && lowest_free_descriptor() == descriptor &&
              faults_mappings() == mappings);
    return spared;
}

TEST(a_load_can_be_denied_any_one_allocation)
{
    printf("policy: %zu system allocations failed in turn\n", fail_each_allocation(false));
}

TEST(a_load_can_be_denied_all_allocations_from_any_point)
{
    fail_each_allocation(true);
}

enum first_load { FIRST_LOAD_SPARED = 10, FIRST_LOAD_STRUCK, FIRST_LOAD_WRONG };

static enum first_load load_first(size_t spared)
{
    struct load load = {0};
    struct arena arena = {.limit = POLICY_MEMORY_MAX};
    list_add(&load.names, write_file(scratch_folder(), "site.yaml", "{}"));
    faults_start(spared, false);
    enum arena_status status = arena_run(&arena, load_policy, &load);
    if (status == ARENA_OK && !load.policy)
        return FIRST_LOAD_WRONG;
    return faults_stop() ? FIRST_LOAD_STRUCK : FIRST_LOAD_SPARED;
}

/* Libraries set themselves up at first use, so each attempt needs a process of its own. */
TEST(the_first_load_can_be_denied_any_one_allocation)
{
    scratch_folder();
    int status = 0;
    size_t spared = 0;
    do {
        pid_t child = fork();
        if (child == 0)
            _exit((int)load_first(spared));
        ck_assert(waitpid(child, &status, 0) == child);
        ck_assert_msg(WEXITSTATUS(status) == FIRST_LOAD_SPARED ||
                          WEXITSTATUS(status) == FIRST_LOAD_STRUCK,
                      "allocation %zu gave wait status %d", spared, status);
        spared++;
    } while (WEXITSTATUS(status) != FIRST_LOAD_SPARED);
    printf("first policy: %zu system allocations failed in turn\n", spared - 1);
}

static const void *make_policy(const struct list *files, struct error *error)
{
    return policy_from_files(files, error);
}

TEST(a_reload_that_is_denied_memory_keeps_the_policy_and_tries_again)
{
    const char *folder = scratch_folder();
    struct file_watch watch = {{0}, POLICY_MEMORY_MAX, policy_read_file, make_policy};
    struct error error;
    list_add(&watch.names, write_file(folder, "site.yaml", "maxGPUsPerPod: 0"));
    ck_assert(file_watch_start(&watch, &error));
    bool struck = true;
    for (size_t spared = 0; struck; spared++) {
        write_file(folder, "site.yaml", text_format("maxGPUsPerPod: %zu", spared + 1));
        faults_start(spared, true);
        bool reloaded = file_watch_look(&watch, true, &error) == FILES_RELOADED;
        struck = faults_stop();
        const struct policy *policy = watch.current->value;
        ck_assert_int_eq(json_integer_value(policy->settings.values[SETTING_MAX_GPUS]->value),
                         (int64_t)spared + reloaded);
        file_watch_look(&watch, false, &error);
        file_watch_look(&watch, false, &error);
        policy = watch.current->value;
        ck_assert_int_eq(json_integer_value(policy->settings.values[SETTING_MAX_GPUS]->value),
                         (int64_t)spared + 1);
    }
    file_watch_stop(&watch);
}

struct writing {
    const json_t *value;
    const char *text;
};

static void write_yaml(void *context)
{
    struct writing *writing = context;
    writing->text = yaml_block(writing->value);
}

TEST(writing_yaml_can_be_denied_any_one_allocation)
{
    struct writing writing = {value_of("{a: [1, 'yes', {b: \"c\\n\"}]}")};
    const char *usual = yaml_block(writing.value);
    bool struck = true;
    for (size_t spared = 0; struck; spared++) {
        struct arena arena = {.limit = MIB};
        faults_start(spared, false);
        enum arena_status status = arena_run(&arena, write_yaml, &writing);
        struck = faults_stop();
        ck_assert(status == ARENA_OK ? text_is(writing.text, usual) : struck);
        arena_release(&arena);
    }
}
