#include "control/task.h"

#include "base/arena.h"
#include "codec/json.h"

void pass_again_at(struct pass *pass, time_t time)
{
    if (time > pass->now && difftime(time, pass->now) < pass->next_in)
        pass->next_in = difftime(time, pass->now);
}

void pass_note(struct pass *pass, enum log_level level, const char *text)
{
    if (set_add(&pass->notes, text) && !map_get(pass->earlier_notes, text))
        log_message(level, "%s", text);
}

bool pass_record(struct pass *pass, bool written, const char *action,
                 const struct kube_target *target)
{
    if (written) {
        pass->writes++;
        log_fields(LOG_INFO, action,
                   json_pack("{ssss*ss}", "resource", target->resource, "namespace",
                             target->namespace, "name", target->name));
    } else if (kube_status(pass->kube) == KUBE_CONFLICT) {
        pass->next_in = 0;
    } else if (!kube_namespace_is_going(pass->kube, &pass->error)) {
        pass->failures++;
        pass_note(pass, LOG_ERROR, text_format("%s", pass->error.text));
    }
    return written;
}

bool is_managed(const json_t *object)
{
    return text_is(member_text(member(member(object, "metadata"), "labels"), MANAGED_BY_LABEL),
                   MANAGED_BY);
}

const struct kube_target *target_copy(struct kube_target target)
{
    struct kube_target *copy = ARENA_NEW(struct kube_target);
    *copy = target;
    return copy;
}
