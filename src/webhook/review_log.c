#include "webhook/review_log.h"

#include "base/log.h"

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

const struct list *review_grants(enum webhook webhook, const struct decision *decision)
{
    return webhook == WEBHOOK_MUTATE ? &decision->profile_grants.values : &decision->grants.values;
}

/* What comes before a member's value, unless it is the first. */
#define KEY(name) ",\"" name "\":"

static void add_text(struct buffer *line, const char *key, const char *text)
{
    if (!text || !*text)
        return;
    char shown[LOGGED_TEXT_MAX + 1];
    text_escape_into(shown, sizeof shown, text);
    buffer_add(line, key);
    buffer_add_json_text(line, shown);
}

static void add_names(struct buffer *line, const char *key, const struct list *names, size_t most)
{
    if (names->count == 0)
        return;
    buffer_add(line, key);
    for (size_t i = 0; i < names->count && i < most; i++) {
        buffer_add(line, i ? "," : "[");
        buffer_add_json_text(line, list_at(names, i));
    }
    buffer_add(line, "]");
}

static void add_violations(struct buffer *line, const struct list *violations)
{
    if (violations->count == 0)
        return;
    buffer_add(line, KEY("violations"));
    for (size_t i = 0; i < violations->count && i < LOGGED_ITEMS_MAX; i++) {
        const struct violation *violation = list_at(violations, i);
        add_text(line, i ? "},{\"rule\":" : "[{\"rule\":", rule_names[violation->rule]);
        add_text(line, KEY("mode"), mode_names[violation->mode]);
        add_text(line, KEY("field"), violation->field);
        add_text(line, KEY("problem"), violation->problem);
    }
    buffer_format(line, "}]" KEY("violationCount") "%zu", violations->count);
}

static void add_request(struct buffer *line, const struct request *request)
{
    add_text(line, KEY("uid"), request->uid);
    add_text(line, KEY("operation"), request->operation);
    add_text(line, KEY("kind"), request->kind_name);
    add_text(line, KEY("subresource"), request->subresource);
    add_text(line, KEY("namespace"), request->facts.namespace);
    add_text(line, KEY("name"), *request->name ? request->name : object_name(request->object));
    add_text(line, KEY("user"), request->facts.user);
    if (request->facts.is_dry_run)
        buffer_add(line, KEY("dryRun") "true");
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
    const struct list *grants = review_grants(webhook, decision);
    bool notable = (ending != ENDED_ALLOWED && ending != ENDED_EXEMPT) ||
                   decision->violations.count > 0 ||
                   (grants->count > 0 && answer->request.kind == kind_pod);
    enum log_level level = ending == ENDED_REFUSED ? LOG_WARN : notable ? LOG_INFO : LOG_DEBUG;
    if (!log_wants(level))
        return;

    struct buffer line = log_begin(level, "review");
    add_text(&line, KEY("webhook"), webhook_names[webhook]);
    add_text(&line, KEY("decision"), review_ending_names[ending]);
    add_request(&line, &answer->request);
    add_text(&line, KEY("serviceAccount"), decision->pod ? pod_account(decision->pod) : NULL);
    add_text(&line, KEY("exempt"), decision->exempt);
    add_text(&line, KEY("unreadable"), decision->unreadable);
    add_names(&line, KEY("profiles"), &decision->profiles, LOGGED_ITEMS_MAX);
    add_names(&line, KEY("skipped"), &decision->skipped, LOGGED_ITEMS_MAX);
    add_names(&line, KEY("grants"), grants, SIZE_MAX);
    add_violations(&line, &decision->violations);
    log_end(&line);
}
