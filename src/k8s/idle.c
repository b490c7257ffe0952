#include "k8s/idle.h"

#include "base/text.h"
#include "k8s/stored.h"

bool workload_is_idle(const json_t *object)
{
    static const char *const ends[] = {"Complete", "Completed", "Succeeded", "Failed", NULL};
    static const char *const revisions[] = {"ReplicaSet", "ReplicationController", NULL};
    const json_t *status = member(object, "status");
    const json_t *replicas = member(member(object, "spec"), "replicas");
    JSON_EACH (condition, member(status, "conditions"))
        if (text_among(member_text(condition, "type"), ends) &&
            text_is(member_text(condition, "status"), "True"))
            return true;
    return text_among(member_text(status, "phase"), ends) ||
           (text_among(member_text(object, "kind"), revisions) && object_controller(object) &&
            json_is_integer(replicas) && json_integer_value(replicas) == 0);
}
