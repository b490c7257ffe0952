#include "k8s/stored.h"

#include "base/text.h"
#include "k8s/pod.h"

bool object_is_stored(const json_t *object)
{
    return member(member(object, "metadata"), "resourceVersion") != NULL;
}

bool pod_has_finished(const json_t *pod)
{
    const char *phase = member_text(member(pod, "status"), "phase");
    return text_is(phase, "Succeeded") || text_is(phase, "Failed");
}

const json_t *object_controller(const json_t *object)
{
    JSON_EACH (owner, member(member(object, "metadata"), "ownerReferences"))
        if (member_true(owner, "controller"))
            return owner;
    return NULL;
}

const char *pod_mirroring_node(const json_t *pod)
{
    const json_t *metadata = member(pod, "metadata");
    if (!member(metadata, "uid") || !member(member(metadata, "annotations"), MIRROR_ANNOTATION))
        return NULL;
    JSON_EACH (owner, member(metadata, "ownerReferences"))
        if (text_is(member_text(owner, "kind"), "Node"))
            return text_format("system:node:%s", member_text(owner, "name"));
    return NULL;
}
