#include "cli/report/report.h"
#include "k8s/stored.h"

struct replicas {
    const char *owner;
    const char *first;
    size_t others;
};

struct addition {
    struct map *all;
    const char *key;
    struct replicas replicas;
};

static void keep(void *context)
{
    const struct addition *addition = context;
    struct replicas *replicas = ARENA_NEW(struct replicas);
    replicas->owner = text_format("%s", addition->replicas.owner);
    replicas->first = text_format("%s", addition->replicas.first);
    map_put(addition->all, addition->key, replicas);
}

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
    if (known)
        known->others++;
    else
        arena_visit(report->arena, keep,
                    &(struct addition){&report->replicas,
                                       buffer_text(&key),
                                       {owner, text_escape(result->name, TEXT_SHOWN_MAX)}});
    return known != NULL;
}

void replicas_print(const struct report *report)
{
    LIST_EACH (const struct replicas, replicas, &report->replicas.values)
        if (replicas->others)
            printf("%zu more %s of %s %s like %s\n", replicas->others,
                   replicas->others == 1 ? "pod" : "pods", replicas->owner,
                   replicas->others == 1 ? "is" : "are", replicas->first);
}
