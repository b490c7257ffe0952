#include "cli/report/report.h"
#include "k8s/stored.h"

struct replicas {
    const char *owner;
    const char *first;
    size_t others;
};

bool replicas_repeat(struct report *report, const struct result *result)
{
    const json_t *controller = object_controller(result->object);
    if (!controller || !text_is(result->kind, "Pod"))
        return false;
    const char *owner = text_escape(text_format("%s %s/%s", member_text(controller, "kind"),
                                                result->namespace, member_text(controller, "name")),
                                    4 * (size_t)TEXT_SHOWN_MAX);
    struct buffer key = {0};
    buffer_format(&key, "%s\n%s", owner, text_join(&result->decision.notices, "\n"));
    LIST_EACH (const struct violation, violation, &result->decision.violations)
        buffer_format(&key, "\n%s", violation->message);
    struct replicas *known = map_get(&report->replicas, buffer_text(&key));
    if (known) {
        known->others++;
        return true;
    }
    struct arena *own = arena_switch(report->arena);
    known = ARENA_NEW(struct replicas);
    *known = (struct replicas){text_format("%s", owner), text_escape(result->name, TEXT_SHOWN_MAX)};
    map_put(&report->replicas, buffer_text(&key), known);
    arena_switch(own);
    return false;
}

void replicas_print(const struct report *report)
{
    LIST_EACH (const struct replicas, replicas, &report->replicas.values)
        if (replicas->others)
            printf("%zu more %s of %s %s like %s\n", replicas->others,
                   replicas->others == 1 ? "pod" : "pods", replicas->owner,
                   replicas->others == 1 ? "is" : "are", replicas->first);
}
