#include "engine/decide.h"

#include <string.h>

#include "base/glob.h"
#include "base/text.h"
#include "engine/judge.h"
#include "engine/mutate.h"
#include "engine/wording.h"

void facts_set_user(struct facts *facts, const char *user)
{
    static const char account_prefix[] = "system:serviceaccount:";
    facts->user = user;
    facts->groups = (struct list){0};
    list_add(&facts->groups, "system:authenticated");
    if (text_starts(user, "system:node:"))
        list_add(&facts->groups, "system:nodes");
    if (text_starts(user, account_prefix)) {
        const char *namespace = user + strlen(account_prefix);
        list_add(&facts->groups, "system:serviceaccounts");
        list_add(&facts->groups, text_format("system:serviceaccounts:%s",
                                             text_copy(namespace, strcspn(namespace, ":"))));
    }
}

static const char *find_exemption(const struct scope *scope, const struct pod *pod)
{
    const struct policy *policy = scope->policy;
    const struct facts *facts = scope->facts;
    if (scope_membership(scope, policy->exempt_namespaces) == INSIDE)
        return text_format("namespace %s", text_quote(facts->namespace));
    if (glob_match_any(&policy->exempt_users, facts->user))
        return text_format("user %s", text_quote(facts->user));
    bool is_node = false;
    LIST_EACH (const char, group, &facts->groups) {
        if (glob_match_any(&policy->exempt_groups, group))
            return text_format("group %s", text_quote(group));
        is_node |= text_is(group, "system:nodes") && text_starts(facts->user, "system:node:");
    }
    /* Anyone can write the annotation, so it counts only from a node. */
    return is_node && pod && pod_is_mirror(pod) ? "mirror pod" : NULL;
}

static bool read_pods(const struct question *question, struct decision *decision,
                      const struct pod **old, struct error *error)
{
    if (question->unread)
        return error_set(error, "%s", question->unread);
    decision->pod = pod_read(question->kind, question->object, error);
    if (!decision->pod || question->occasion != OCCASION_UPDATE)
        return decision->pod != NULL;
    if (!json_is_object(question->old_object))
        return error_set(error, "the UPDATE has no oldObject");
    *old = pod_read(question->kind, question->old_object, error);
    return *old || error_prefix(error, "oldObject.");
}

static void decide_pod(const struct question *question, struct scope *scope, const struct pod *old,
                       struct decision *decision)
{
    struct list *notes = question->explain ? &decision->explanation : NULL;
    enum occasion occasion = question->occasion;
    const struct pod *stored = occasion == OCCASION_STORED ? decision->pod : NULL;
    if (question->steps & STEP_MUTATE) {
        struct error unused; /* it has been read once */
        if (stored)
            decision->pod = pod_read(kind_pod, json_deep_copy(json_whole(stored->json)), &unused);
        mutate(scope, occasion, old, decision, notes);
    }
    decision->pod = stored ? stored : decision->pod;
    if (question->steps & STEP_JUDGE)
        judge(scope, occasion, old, decision, notes);
}

static bool is_uneventful(const struct decision *decision)
{
    return !decision->unreadable && decision->patch.changes.count == 0 &&
           decision->notices.count == 0 && decision->violations.count == 0;
}

struct decision decide(const struct question *question)
{
    struct facts facts = question->facts;
    /* A workload's pods are created by its controller, whoever wrote it. */
    if (question->kind != kind_pod)
        facts_set_user(&facts, question->kind->controller);
    struct scope scope = scope_of(question->policy, &facts);
    struct decision decision = {.allowed = true};
    const struct pod *old = NULL;
    struct error error;
    if (!read_pods(question, &decision, &old, &error))
        decision = (struct decision){.unreadable = text_format("%s", error.text)};

    decision.exempt = find_exemption(&scope, decision.pod);
    if (decision.exempt) {
        decision.allowed = true;
        return decision;
    }
    if (!decision.unreadable)
        decide_pod(question, &scope, old, &decision);
    if (!is_uneventful(&decision))
        scope_is_in(&scope, question->policy->exempt_namespaces);
    if (scope.needs_labels)
        return (struct decision){.needs_labels = true};
    decision.warnings = word_warnings(&decision, MODE_WARN);
    return decision;
}
