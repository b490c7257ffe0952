#include "api/config.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/file.h"
#include "codec/base64.h"
#include "codec/yaml_read.h"

#define ACCOUNT_FOLDER "/var/run/secrets/kubernetes.io/serviceaccount"
#define PLUGIN_EXTENSION "client.authentication.k8s.io/exec"

static const char *variable(const char *name)
{
    const char *value = getenv(name);
    return value && *value ? value : NULL;
}

static const char *optional_text(const struct node *map, const char *key)
{
    const struct node *value = node_get(map, key);
    return value && value->kind != NODE_NULL && value->text && *value->text ? value->text : NULL;
}

/* A relative path starts at the file that names it. */
static const char *optional_path(const struct node *map, const char *key)
{
    const char *path = optional_text(map, key);
    const char *slash = path ? strrchr(map->file, '/') : NULL;
    if (!slash || *path == '/')
        return path;
    return text_format("%.*s/%s", (int)(slash - map->file), map->file, path);
}

static bool read_pem(const struct node *map, const char *key, struct kube_pem *pem,
                     struct error *error)
{
    const char *data_key = text_format("%s-data", key);
    const char *data = optional_text(map, data_key);
    if (!data) {
        pem->path = optional_path(map, key);
        return !pem->path || file_read(pem->path, error);
    }
    pem->text = base64_decode(data);
    return pem->text || node_error(node_get(map, data_key), error, "%s is not base64", data_key);
}

/* As in kubectl, the first file that has the name wins. `kind` is cluster, context or user. */
static const struct node *find_entry(const struct list *documents, const char *kind,
                                     const char *name, struct error *error)
{
    LIST_EACH (const struct node, document, documents) {
        LIST_EACH (const struct node, entry, node_items(document, text_format("%ss", kind))) {
            if (!text_is(optional_text(entry, "name") ? node_text(entry, "name") : "", name))
                continue;
            const struct node *found = node_get(entry, kind);
            return found ? found : node_new(NODE_MAP, entry);
        }
    }
    error_set(error, "the kubeconfig has no %s %s", kind, text_quote(name));
    return NULL;
}

static bool read_cluster(const struct node *cluster, struct kube_config *config,
                         struct error *error)
{
    const char *server = optional_text(cluster, "server");
    if (!server || !(text_starts(server, "https://") || text_starts(server, "http://")))
        return node_error(cluster, error, "the cluster's server must start with https://");
    size_t length = strlen(server);
    config->server = text_copy(server, length - (server[length - 1] == '/'));
    config->server_name = optional_text(cluster, "tls-server-name");
    config->proxy = optional_text(cluster, "proxy-url");
    config->insecure = node_true(cluster, "insecure-skip-tls-verify");
    return read_pem(cluster, "certificate-authority", &config->authority, error);
}

static json_t *describe_cluster(const struct node *cluster, const struct kube_config *config,
                                struct error *error)
{
    const char *authority = config->authority.text;
    if (config->authority.path) {
        const struct file *file = file_read(config->authority.path, error);
        if (!file)
            return NULL;
        authority = buffer_text(&file->content);
    }
    json_t *extension = NULL;
    LIST_EACH (const struct node, entry, node_items(cluster, "extensions")) {
        const char *name = optional_text(entry, "name");
        if (name && text_is(name, PLUGIN_EXTENSION) && node_get(entry, "extension") &&
            !(extension = node_to_json(node_get(entry, "extension"), error)))
            return NULL;
    }
    return json_pack("{ssss*ss*sbss*so*}", "server", config->server, "tls-server-name",
                     config->server_name, "proxy-url", config->proxy, "insecure-skip-tls-verify",
                     config->insecure, "certificate-authority-data",
                     authority ? base64_encode(authority) : NULL, "config", extension);
}

static bool read_plugin(const struct node *exec, const struct node *cluster,
                        struct kube_config *config, struct error *error)
{
    struct kube_plugin *plugin = ARENA_NEW(struct kube_plugin);
    const char *command = optional_text(exec, "command");
    plugin->api_version = optional_text(exec, "apiVersion");
    if (!command || !plugin->api_version)
        return node_error(exec, error, "exec needs a command and an apiVersion");
    list_add(&plugin->words, strchr(command, '/') ? optional_path(exec, "command") : command);
    LIST_EACH (const struct node, word, node_items(exec, "args")) {
        if (word->kind == NODE_LIST || word->kind == NODE_MAP)
            return node_error(word, error, "an argument must be text");
        list_add(&plugin->words, word->text);
    }
    LIST_EACH (const struct node, entry, node_items(exec, "env")) {
        const char *name = optional_text(entry, "name");
        const char *value = optional_text(entry, "value");
        if (!name)
            return node_error(entry, error, "a variable needs a name");
        list_add(&plugin->variables, text_format("%s=%s", name, value ? value : ""));
    }
    plugin->interactive_mode = optional_text(exec, "interactiveMode");
    plugin->install_hint = optional_text(exec, "installHint");
    config->plugin = plugin;
    return !node_true(exec, "provideClusterInfo") ||
           (plugin->cluster = describe_cluster(cluster, config, error));
}

static bool impersonate(struct kube_config *config, const char *header, const struct node *value,
                        struct error *error)
{
    if (!value || value->kind == NODE_NULL)
        return true;
    if (value->kind == NODE_LIST || value->kind == NODE_MAP || strpbrk(value->text, "\r\n"))
        return node_error(value, error, "whom to act as must be one line of text");
    if (*value->text)
        list_add(&config->impersonation, text_format("Impersonate-%s: %s", header, value->text));
    return true;
}

static bool read_user(const struct node *user, const struct node *cluster,
                      struct kube_config *config, struct error *error)
{
    static const char *const unsupported[] = {"auth-provider", "username", "as-user-extra", NULL};
    for (const char *const *key = unsupported; *key; key++)
        if (optional_text(user, *key) || node_pairs(user, *key)->count > 0)
            return node_error(node_get(user, *key), error,
                              "%s is not supported; use a token, a client certificate or an exec "
                              "plugin",
                              *key);
    config->token = optional_text(user, "token");
    config->token_file = optional_path(user, "tokenFile");
    if (!read_pem(user, "client-certificate", &config->certificate, error) ||
        !read_pem(user, "client-key", &config->key, error) ||
        !impersonate(config, "User", node_get(user, "as"), error) ||
        !impersonate(config, "Uid", node_get(user, "as-uid"), error))
        return false;
    LIST_EACH (const struct node, group, node_items(user, "as-groups"))
        if (!impersonate(config, "Group", group, error))
            return false;
    bool has_credentials =
        config->token || config->token_file || config->certificate.path || config->certificate.text;
    return has_credentials || node_pairs(user, "exec")->count == 0 ||
           read_plugin(node_get(user, "exec"), cluster, config, error);
}

static const struct kube_config *from_files(const struct list *paths, const char *current,
                                            struct error *error)
{
    struct list documents = {0};
    LIST_EACH (const char, path, paths) {
        const struct file *file = file_read(path, error);
        if (!file || !yaml_read_all(file->name, buffer_text(&file->content), file->content.length,
                                    &documents, error))
            return NULL;
    }
    LIST_EACH (const struct node, document, &documents)
        current = current ? current : optional_text(document, "current-context");
    if (!current) {
        error_set(error, "%s: no current-context is set", text_join(paths, ", "));
        return NULL;
    }
    const struct node *context = find_entry(&documents, "context", current, error);
    if (!context)
        return NULL;
    const char *cluster_name = optional_text(context, "cluster");
    const char *user_name = optional_text(context, "user");
    struct kube_config *config = ARENA_NEW(struct kube_config);
    config->origin = text_format("context %s", text_quote(current));
    config->namespace = optional_text(context, "namespace");

    const struct node *cluster =
        find_entry(&documents, "cluster", cluster_name ? cluster_name : "", error);
    if (!cluster || !read_cluster(cluster, config, error))
        return NULL;
    /* Credentials never go in the clear. Plain HTTP is for `kubectl proxy`, which adds its own. */
    if (!user_name || text_starts(config->server, "http://"))
        return config;
    const struct node *user = find_entry(&documents, "user", user_name, error);
    return user && read_user(user, cluster, config, error) ? config : NULL;
}

static const struct kube_config *from_pod(const char *host, const char *port)
{
    struct kube_config *config = ARENA_NEW(struct kube_config);
    *config = (struct kube_config){
        .origin = "the pod's account",
        .server = strchr(host, ':') ? text_format("https://[%s]:%s", host, port)
                                    : text_format("https://%s:%s", host, port),
        .authority.path = ACCOUNT_FOLDER "/ca.crt",
        .token_file = ACCOUNT_FOLDER "/token",
    };
    return config;
}

const struct kube_config *kube_config_find(const char *kubeconfig, const char *context,
                                           struct error *error)
{
    const char *listed = variable("KUBECONFIG");
    const char *host = variable("KUBERNETES_SERVICE_HOST");
    const char *port = variable("KUBERNETES_SERVICE_PORT");
    const char *home = variable("HOME");
    struct list candidates = {0};
    if (kubeconfig) {
        list_add(&candidates, kubeconfig);
        return from_files(&candidates, context, error);
    }
    if (listed)
        candidates = text_split(listed, ':');
    else if (!context && host && port && access(ACCOUNT_FOLDER "/token", F_OK) == 0)
        return from_pod(host, port);
    else if (home)
        list_add(&candidates, text_format("%s/.kube/config", home));

    struct list paths = {0};
    LIST_EACH (const char, path, &candidates)
        if (access(path, F_OK) == 0)
            list_add(&paths, path);
    if (paths.count > 0)
        return from_files(&paths, context, error);
    if (listed)
        error_set(error, "KUBECONFIG names no file that exists: %s", text_quote(listed));
    else
        error_set(error, "no cluster to ask: %s no ~/.kube/config; give --kubeconfig",
                  host && !context ? "this pod has no token in " ACCOUNT_FOLDER ", and there is"
                                   : "there is no KUBECONFIG and");
    return NULL;
}
