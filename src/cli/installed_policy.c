#include "cli/installed_policy.h"

#include <string.h>

#include "api/objects.h"
#include "codec/json.h"
#include "k8s/pod.h"
#include "k8s/selector.h"
#include "policy/files.h"
#include "policy/presets.h"

#define PRESET_FOLDER "/etc/gpugate/policy/"
#define SERVER_LABELS "app.kubernetes.io/name=gpugate,app.kubernetes.io/component=webhook"

struct installation {
    struct kube *kube;
    const char *namespace;
    const json_t *pod_spec;
    const json_t *container;
    struct list *files;
    struct map *folders;
    const char **registration;
};

static const json_t *list_labelled(struct kube *kube, const char *api_version, const char *resource,
                                   struct error *error)
{
    struct kube_target target = {api_version, resource, .label_selector = SERVER_LABELS};
    return member(kube_get(kube, &target, error), "items");
}

/* The first webhook of each release, by the Service that it calls as "namespace/name". Empty for
 * one who may not list them. */
static struct map find_webhooks(struct kube *kube)
{
    struct map webhooks = {0};
    JSON_EACH (configuration,
               list_labelled(kube, "admissionregistration.k8s.io/v1",
                             "validatingwebhookconfigurations", &(struct error){0})) {
        const json_t *webhook = json_array_get(member(configuration, "webhooks"), 0);
        const json_t *service = member(member(webhook, "clientConfig"), "service");
        if (service)
            map_put(&webhooks,
                    text_format("%s/%s", member_text(service, "namespace"),
                                member_text(service, "name")),
                    webhook);
    }
    return webhooks;
}

/* A tenant can give a Deployment those labels, but cannot have the API server call it. */
static const json_t *find_deployment(struct kube *kube, const struct map *webhooks,
                                     struct error *error)
{
    const json_t *items = list_labelled(kube, "apps/v1", "deployments", error);
    if (!items)
        return NULL;
    struct map deployments = {0};
    JSON_EACH (item, items)
        map_put(&deployments, text_format("%s/%s", object_namespace(item), kube_name(item)), item);
    struct list names = map_sorted_keys(&deployments), called = map_sorted_keys(webhooks);
    const json_t *found = names.count <= 1    ? json_array_get(items, 0)
                          : called.count == 1 ? map_get(&deployments, list_at(&called, 0))
                                              : NULL;
    if (found)
        return found;
    if (names.count)
        error_set(error, "there are several releases, so name the files with --policy: %s",
                  text_join(&names, ", "));
    else
        error_set(error, "gpugate is not installed: no Deployment has the labels " SERVER_LABELS);
    return NULL;
}

/* Where the webhook cannot be seen, what the chart does by default. */
static const json_t *selector_of(const json_t *webhook, const char *namespace)
{
    if (webhook || text_is(namespace, "default"))
        return member(webhook, "namespaceSelector");
    return json_pack("{s[{sssss[s]}]}", "matchExpressions", "key", NAME_LABEL, "operator", "NotIn",
                     "values", namespace);
}

static const char *find_config_map(const json_t *pod_spec, const char *volume_name)
{
    JSON_EACH (volume, member(pod_spec, "volumes"))
        if (text_is(member_text(volume, "name"), volume_name))
            return member_text(member(volume, "configMap"), "name");
    return "";
}

/* An empty `key` stands for the whole folder. */
static bool read_keys(const struct installation *installation, const char *name, const char *key,
                      struct error *error)
{
    const json_t *config_map =
        kube_get(installation->kube,
                 &(struct kube_target){"v1", "configmaps", installation->namespace, name}, error);
    if (!config_map)
        return false;
    const json_t *registration = member(member(config_map, "data"), "registration.json");
    if (*key && registration)
        *installation->registration = json_string_value(registration);
    struct map texts = {0};
    MEMBER_EACH (each, text, member(config_map, "data"))
        if (json_is_string(text) && (*key ? text_is(each, key) : policy_is_file_name(each)))
            map_put(&texts, each, json_string_value(text));
    struct list keys = map_sorted_keys(&texts);
    LIST_EACH (const char, found, &keys) {
        struct file *file = ARENA_NEW(struct file);
        file->name = text_format("configmap/%s/%s", name, found);
        buffer_add(&file->content, map_get(&texts, found));
        list_add(installation->files, file);
        if (!*key)
            map_put(installation->folders, file->name, name);
    }
    return keys.count > 0 || !*key ||
           error_set(error, "ConfigMap %s has no key %s", text_quote(name), text_quote(key));
}

static bool read_mounted(const struct installation *installation, const char *path,
                         struct error *error)
{
    JSON_EACH (mount, member(installation->container, "volumeMounts")) {
        const char *folder = member_text(mount, "mountPath");
        const char *name = find_config_map(installation->pod_spec, member_text(mount, "name"));
        if (*name && text_is(path, folder))
            return read_keys(installation, name, "", error);
        if (*name && text_starts(path, text_format("%s/", folder)))
            return read_keys(installation, name, path + strlen(folder) + 1, error);
    }
    return error_set(error, "the server's policy %s is in no ConfigMap", text_quote(path));
}

/* The server may be of another version than this program, so a preset's text comes from the copy
 * that the chart keeps. Version 0.1.0 names that copy, and later ones the preset. */
static bool read_policy(const struct installation *installation, const char *path,
                        struct error *error)
{
    bool is_name = !strchr(path, '/');
    if (policy_is_preset(path) && !*find_config_map(installation->pod_spec, "policy")) {
        list_add(installation->files, policy_read_file(path, error));
        return true;
    }
    const char *name = path;
    if (text_starts(path, PRESET_FOLDER))
        name = text_copy(path + strlen(PRESET_FOLDER), strcspn(path + strlen(PRESET_FOLDER), "."));
    if (!read_mounted(installation, is_name ? text_format(PRESET_FOLDER "%s.yaml", name) : path,
                      error))
        return false;
    struct file *file = list_at(installation->files, installation->files->count - 1);
    if (policy_is_preset(name))
        file->name = text_format(PRESET_LABEL "%s", name);
    return true;
}

bool installed_policy_read(struct kube *kube, struct installed *installed, struct error *error)
{
    struct map webhooks = find_webhooks(kube);
    const json_t *deployment = find_deployment(kube, &webhooks, error);
    if (!deployment)
        return false;
    const json_t *spec = member(member(member(deployment, "spec"), "template"), "spec");
    struct installation installation = {kube,
                                        object_namespace(deployment),
                                        spec,
                                        json_array_get(member(spec, "containers"), 0),
                                        &installed->files,
                                        &installed->folders,
                                        &installed->registration};
    const char *title = text_format("%s/%s", installation.namespace, kube_name(deployment));
    const char *previous = "";
    JSON_EACH (argument, member(installation.container, "args")) {
        const char *word = json_is_string(argument) ? json_string_value(argument) : "";
        const char *path = text_starts(word, "--policy=") ? word + strlen("--policy=") : NULL;
        if (text_is(previous, "--policy") || text_is(previous, "-p"))
            path = word;
        if (path && !read_policy(&installation, path, error))
            return false;
        previous = word;
    }
    installed->deployment = title;
    installed->selector = selector_of(map_get(&webhooks, title), installation.namespace);
    return installed->files.count > 0 || error_set(error, "Deployment %s names no policy", title);
}
