/* A hostPath volume breaks the rule whether or not anything mounts it. Its mounts, those of
 * ephemeral containers too, decide whether a read-only grant covers it. */
#include "base/glob.h"
#include "engine/rules/rule.h"

struct mounters {
    struct map first; /* the first container to mount each volume */
    struct map first_writer;
};

static struct mounters find_mounters(const struct pod *pod)
{
    struct mounters mounters = {0};
    POD_EACH_CONTAINER (container, pod) {
        const json_t *mounts = member(container->json, "volumeMounts");
        JSON_EACH (mount, mounts) {
            map_add(&mounters.first, member_text(mount, "name"), container);
            if (!member_true(mount, "readOnly"))
                map_add(&mounters.first_writer, member_text(mount, "name"), container);
        }
    }
    return mounters;
}

static void report(struct inspection *inspection, const struct mounters *mounters,
                   const json_t *volume, size_t index)
{
    const char *name = member_text(volume, "name");
    const char *path = member_text(member(volume, "hostPath"), "path");
    const struct container *writer = map_get(&mounters->first_writer, name);
    const struct container *mounter = writer ? writer : map_get(&mounters->first, name);

    struct violation *violation = rule_report(
        inspection, NULL, text_format("spec.volumes[%zu].hostPath", index),
        text_format("%s %s", writer ? "rw" : "ro", path),
        text_format("has host path %s as volume %s", text_quote(path), text_quote(name)));
    violation->item = path_clean(path);
    violation->writable = writer != NULL;
    if (mounter)
        violation->problem = text_format("%s mounts host path %s%s", container_describe(mounter),
                                         text_quote(path), writer ? "" : " read-only");
}

static void check(struct inspection *inspection)
{
    const json_t *volumes = member(inspection->pod->spec, "volumes");
    struct mounters mounters = {0};
    bool searched = false;
    JSON_EACH (volume, volumes) {
        if (!member(volume, "hostPath"))
            continue;
        if (!searched)
            mounters = find_mounters(inspection->pod);
        searched = true;
        report(inspection, &mounters, volume, volume_at);
    }
}

const struct rule rule_host_path = {.check_pod = check,
                                    .covers = path_covers,
                                    .remedy = "Use an emptyDir or a PersistentVolumeClaim"};
