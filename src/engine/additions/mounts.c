#include "engine/additions/mounts.h"

#include "base/glob.h"
#include "k8s/quantity.h"

static void index_paths(struct map *paths, const json_t *entries, const char *key)
{
    JSON_EACH (entry, entries)
        set_add(paths, path_clean(text_format("/%s", member_text(entry, key))));
}

static bool claim_path(struct edit *edit, const struct container *container, const char *path)
{
    struct map *paths = NULL;
    if (edit_index(edit, container, "mount paths", &paths)) {
        index_paths(paths, member(container->json, "volumeMounts"), "mountPath");
        index_paths(paths, member(container->json, "volumeDevices"), "devicePath");
    }
    return set_add(paths, path);
}

static void reserve_names(struct map *volumes, const json_t *entries)
{
    JSON_EACH (entry, entries)
        map_add(volumes, member_text(entry, "name"), json_null());
}

/* A name that is mounted and not defined is taken too. Defining it would hand the volume to that
 * mount, on the user's terms: writable, or in a container that the profile did not match. */
static struct map *volumes_by_name(struct edit *edit)
{
    struct map *volumes = NULL;
    if (!edit_index(edit, NULL, "volumes", &volumes))
        return volumes;
    JSON_EACH (volume, member(edit->pod->spec, "volumes"))
        map_add(volumes, member_text(volume, "name"), volume);
    POD_EACH_CONTAINER (container, edit->pod) {
        reserve_names(volumes, member(container->json, "volumeMounts"));
        reserve_names(volumes, member(container->json, "volumeDevices"));
    }
    return volumes;
}

/* The API server fills in an empty type and respells a size, so the JSON need not be equal. */
static bool has_source(const json_t *volume, const struct mount *mount)
{
    static const char *const keys[] = {"path", "type", "medium", NULL};
    const json_t *source = member(volume, mount->source_key);
    for (const char *const *key = keys; *key; key++)
        if (!text_is(member_text(source, *key), member_text(mount->source, *key)))
            return false;
    return quantity_value(member(source, "sizeLimit")) ==
           quantity_value(member(mount->source, "sizeLimit"));
}

/* Finds the volume that an earlier profile or an earlier call added, or adds it. */
static const char *provide_volume(struct edit *edit, const struct mount *mount)
{
    struct map *volumes = volumes_by_name(edit);
    const char *name = mount->volume_name;
    for (size_t attempt = 2; map_get(volumes, name); attempt++) {
        if (has_source(map_get(volumes, name), mount))
            return name;
        name = text_format("%s-%zu", mount->volume_name, attempt);
    }
    json_t *volume = json_pack("{sssO}", "name", name, mount->source_key, mount->source);
    map_put(volumes, name, volume);
    patch_append(edit->patch, place_member(edit->spec, "volumes"), volume);
    return name;
}

void mounts_add(struct edit *edit, const struct list *containers, const struct mount *mount)
{
    json_t *entry = NULL;
    LIST_EACH (const struct container, container, containers) {
        if (!claim_path(edit, container, mount->mount_path))
            continue;
        if (!entry)
            entry = json_pack("{ssssso*}", "name", provide_volume(edit, mount), "mountPath",
                              mount->mount_path, "readOnly", mount->read_only ? json_true() : NULL);
        patch_append(edit->patch, edit_container(edit, container, "volumeMounts"), entry);
    }
}
