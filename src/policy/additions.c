#include "policy/additions.h"

#include <ctype.h>

#include "base/arena.h"
#include "base/glob.h"
#include "base/text.h"

/* Of the 63 characters that a volume's name may have, the rest is room for a number. */
#define VOLUME_NAME_MAX 52

static const char *volume_name_for(const char *path)
{
    struct buffer name = {0};
    buffer_add(&name, "gpugate");
    bool separate = true;
    for (; *path && name.length < VOLUME_NAME_MAX; path++) {
        char letter = (char)tolower((unsigned char)*path);
        bool usable = isalnum((unsigned char)letter);
        if (usable && separate)
            buffer_add(&name, "-");
        if (usable)
            buffer_append(&name, &letter, 1);
        separate = !usable;
    }
    return buffer_text(&name);
}

static const struct mount *host_mount(const struct node *entry)
{
    const char *path = path_clean(node_text(entry, "path"));
    const char *type = node_text(entry, "type");
    struct mount *mount = ARENA_NEW(struct mount);
    *mount = (struct mount){
        .volume_name = volume_name_for(path),
        .source_key = "hostPath",
        .source = json_share(json_pack("{ssss*}", "path", path, "type", *type ? type : NULL)),
        .mount_path =
            node_get(entry, "mountPath") ? path_clean(node_text(entry, "mountPath")) : path,
        .read_only = node_true(entry, "readOnly"),
    };
    return mount;
}

static const struct mount *shared_memory(const char *size)
{
    struct mount *mount = ARENA_NEW(struct mount);
    *mount = (struct mount){
        .volume_name = "gpugate-shm",
        .source_key = "emptyDir",
        .source = json_share(json_pack("{ssss}", "medium", "Memory", "sizeLimit", size)),
        .mount_path = "/dev/shm",
    };
    return mount;
}

static json_t *declare(const struct profile *profile)
{
    json_t *volumes = json_array();
    json_t *mounts = json_array();
    LIST_EACH (const struct mount, mount, &profile->mounts) {
        const char *name = text_format("%s-%zu", mount->volume_name, mount_at);
        json_array_append_new(volumes, mount_to_volume(mount, name));
        json_array_append_new(mounts, mount_to_volume_mount(mount, name));
    }
    json_t *container = json_pack("{sO*sos{sb}}", "env", profile->env, "volumeMounts", mounts,
                                  "securityContext", "privileged", profile->privileged);
    return json_pack("{s{s[o]sosO*}}", "spec", "containers", container, "volumes", volumes,
                     "tolerations", profile->tolerations);
}

static json_t *json_of(const struct node *add, const char *key, struct error *error)
{
    return node_get(add, key) ? json_share(node_to_json(node_get(add, key), error)) : NULL;
}

bool additions_compile(struct profile *profile, const struct node *add, struct error *error)
{
    profile->env = json_of(add, "env", error);
    profile->tolerations = json_of(add, "tolerations", error);
    profile->node_selector = json_of(add, "nodeSelector", error);
    profile->pull_secrets = json_of(add, "imagePullSecrets", error);
    profile->runtime_class = node_text(add, "runtimeClassName");
    profile->account = node_text(add, "serviceAccountName");
    profile->privileged = node_true(add, "privileged");
    profile->run_as_image_user = node_true(add, "runAsImageUser");
    LIST_EACH (const struct node, entry, node_items(add, "hostMounts"))
        list_add(&profile->mounts, host_mount(entry));
    if (node_get(add, "sharedMemory"))
        list_add(&profile->mounts, shared_memory(node_text(add, "sharedMemory")));
    profile->declared = pod_read(kind_pod, declare(profile), error);
    return profile->declared != NULL;
}
