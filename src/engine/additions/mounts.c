/* Host paths and shared memory. A volume is added with its first mount, never before. */
#include "base/glob.h"
#include "engine/edit.h"
#include "k8s/quantity.h"

static void index_paths(struct map *paths, const json_t *entries, const char *key)
{
    JSON_EACH (entry, entries)
        set_add(paths, path_clean(text_format("/%s", member_text(entry, key))));
}

static bool claim_path(struct edit *edit, const struct container *container, const char *path)
{
    struct index *paths = &edit->containers[container->number].mount_paths;
    if (!paths->built) {
        index_paths(&paths->map, member(container->json, "volumeMounts"), "mountPath");
        index_paths(&paths->map, member(container->json, "volumeDevices"), "devicePath");
        paths->built = true;
    }
    return set_add(&paths->map, path);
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
    if (edit->volumes.built)
        return &edit->volumes.map;
    struct map *volumes = index_by_name(&edit->volumes, member(edit->pod->spec, "volumes"));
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
    json_t *volume = mount_to_volume(mount, name);
    map_put(volumes, name, volume);
    patch_append(edit->patch, patch_list(edit->patch, edit->spec, "volumes"), volume);
    return name;
}

void add_mounts(struct edit *edit, const struct match *match)
{
    LIST_EACH (const struct mount, mount, &match->profile->mounts) {
        json_t *volume_mount = NULL;
        LIST_EACH (const struct container, container, &match->containers) {
            if (!claim_path(edit, container, mount->mount_path))
                continue;
            if (!volume_mount)
                volume_mount = mount_to_volume_mount(mount, provide_volume(edit, mount));
            patch_append(edit->patch,
                         patch_list(edit->patch, edit_container(edit, container), "volumeMounts"),
                         volume_mount);
        }
    }
}
