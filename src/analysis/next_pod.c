#include "analysis/next_pod.h"

#include "base/text.h"
#include "k8s/stored.h"

static const char *namespace_of(const struct subject *subject)
{
    return subject->kind->traits & KIND_CLUSTER_WIDE ? "" : object_namespace(subject->object);
}

struct facts subject_facts(const struct subject *subject)
{
    struct facts facts = {namespace_of(subject), subject->labels, .now = subject->now};
    const char *node = pod_mirroring_node(subject->object);
    facts_set_user(&facts, node ? node : "");
    return facts;
}

struct decision next_pod_decide(const struct policy *policy, const struct subject *subject)
{
    enum occasion occasion = kind_is_workload(subject->kind) ? OCCASION_PREVIEW
                             : subject->kind == kind_pod && object_is_stored(subject->object)
                                 ? OCCASION_RESTART
                                 : OCCASION_CREATE;
    return decide(&(struct question){policy, subject_facts(subject), occasion, STEP_BOTH,
                                     .kind = subject->kind,
                                     .object = json_deep_copy(subject->object)});
}

bool subject_is_decided(const struct subject *subject, const struct decision *decision,
                        struct error *error)
{
    const char *namespace = namespace_of(subject);
    const char *fault = decision->exempt ? NULL : decision->unreadable;
    if (decision->needs_labels)
        fault = text_format(LABELS_UNKNOWN, text_quote(namespace));
    if (!*namespace && !(subject->kind->traits & KIND_CLUSTER_WIDE))
        fault = "metadata.namespace must be text; quote it";
    return !fault ||
           error_set(error, "%s %s/%s: %s", subject->kind->name,
                     text_escape(namespace, TEXT_SHOWN_MAX),
                     text_escape(object_name(subject->object), 2 * TEXT_SHOWN_MAX), fault);
}

struct list decision_refusing_rules(const struct decision *decision)
{
    bool refuses[RULE_COUNT] = {0};
    LIST_EACH (const struct violation, violation, &decision->violations)
        refuses[violation->rule] |= violation->mode == MODE_ENFORCE;
    struct list names = {0};
    for (enum rule_id rule = 0; rule < RULE_COUNT; rule++)
        if (refuses[rule])
            list_add(&names, rule_names[rule]);
    return names;
}
