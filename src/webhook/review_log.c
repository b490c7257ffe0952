#include "webhook/review_log.h"

#include "base/log.h"
#include "base/text.h"

#define LOGGED_TEXT_MAX 300
#define LOGGED_ITEMS_MAX 20

const char *const review_ending_names[REVIEW_ENDINGS] = {
    "allowed", "mutated", "warned", "refused", "exempt", "invalid", "overloaded",
};

enum review_ending review_ending(const struct answer *answer)
{
    const struct decision *decision = &answer->decision;
    if (answer->status != 200)
        return answer->status == 503 ? ENDED_OVERLOADED : ENDED_INVALID;
    if (!decision->allowed)
        return ENDED_REFUSED;
    if (decision->exempt)
        return ENDED_EXEMPT;
    if (decision->patch.changes.count)
        return ENDED_MUTATED;
    return decision->warnings.count ? ENDED_WARNED : ENDED_ALLOWED;
}

static void add_text(json_t *fields, const char *key, const char *text)
{
    if (text && *text)
        member_set_text(fields, key, text_escape(text, LOGGED_TEXT_MAX));
}

static void add_names(json_t *fields, const char *key, const struct list *names)
{
    struct list first = *names;
    if (first.count > LOGGED_ITEMS_MAX)
        first.count = LOGGED_ITEMS_MAX;
    if (first.count)
        json_object_set_new_nocheck(fields, key, texts_to_json(&first));
}

static void add_violations(json_t *fields, const struct list *violations)
{
    if (violations->count == 0)
        return;
    json_t *entries = json_array();
    for (size_t i = 0; i < violations->count && i < LOGGED_ITEMS_MAX; i++) {
        const struct violation *violation = list_at(violations, i);
        json_t *entry = json_object();
        add_text(entry, "rule", rule_names[violation->rule]);
        add_text(entry, "mode", mode_names[violation->mode]);
        add_text(entry, "field", violation->field);
        add_text(entry, "problem", violation->problem);
        json_array_append_new(entries, entry);
    }
    json_object_set_new_nocheck(fields, "violations", entries);
    json_object_set_new_nocheck(fields, "violationCount",
                                json_integer((json_int_t)violations->count));
}

static void add_request(json_t *fields, const struct request *request)
{
    add_text(fields, "uid", request->uid);
    add_text(fields, "operation", request->operation);
    add_text(fields, "kind", request->kind_name);
    add_text(fields, "subresource", request->subresource);
    add_text(fields, "namespace", request->facts.namespace);
    add_text(fields, "name", *request->name ? request->name : object_name(request->object));
    add_text(fields, "user", request->facts.user);
    if (request->dry_run)
        json_object_set_new_nocheck(fields, "dryRun", json_true());
}

void review_log(enum webhook webhook, const struct answer *answer)
{
    if (answer->status != 200) {
        log_message(LOG_WARN, "/%s answered %u: %s", webhook_names[webhook], answer->status,
                    answer->problem.text);
        return;
    }
    const struct decision *decision = &answer->decision;
    enum review_ending ending = review_ending(answer);
    bool notable =
        (ending != ENDED_ALLOWED && ending != ENDED_EXEMPT) || decision->violations.count > 0;
    enum log_level level = ending == ENDED_REFUSED ? LOG_WARN : notable ? LOG_INFO : LOG_DEBUG;
    if (!log_wants(level))
        return;

    json_t *fields = json_object();
    member_set_text(fields, "webhook", webhook_names[webhook]);
    member_set_text(fields, "decision", review_ending_names[ending]);
    add_request(fields, &answer->request);
    add_text(fields, "serviceAccount", decision->pod ? pod_account(decision->pod) : NULL);
    add_text(fields, "exempt", decision->exempt);
    add_text(fields, "unreadable", decision->unreadable);
    add_names(fields, "profiles", &decision->profiles);
    add_names(fields, "skipped", &decision->skipped);
    add_names(fields, "grants", &decision->grants.values);
    add_violations(fields, &decision->violations);
    log_fields(level, "review", fields);
}
