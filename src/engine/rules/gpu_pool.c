/* A GPU pod must be confined to its tenant's pool by its nodeSelector, or by every term of its
 * required node affinity. The kubelet checks both again, so they hold for a pod that names its
 * node, or that someone binds, as well as for one that is scheduled. */
#include "base/arena.h"
#include "engine/edit.h"
#include "engine/gpu.h"
#include "k8s/placement.h"

#define VALUES_SHOWN_MAX 400

/* One label of the pool. */
struct label {
    const char *key;
    json_t *values;
};

static struct list pool_of(struct scope *scope, const struct pod *requester)
{
    struct list labels = {0};
    if (!scope_may_set(scope, SETTING_POOL) || !gpu_pod_has_any(scope->policy, requester))
        return labels;
    MEMBER_EACH (key, values, scope_setting(scope, SETTING_POOL)) {
        struct label *label = ARENA_NEW(struct label);
        *label = (struct label){key, values};
        list_add(&labels, label);
    }
    return labels;
}

/* The first of `values` that `others` lacks, or NULL. */
static const char *find_stranger(const json_t *values, const json_t *others)
{
    JSON_EACH (value, values)
        if (!json_holds(others, value))
            return json_string_value(value);
    return NULL;
}

/* A term with nothing in it matches no node. */
static bool term_confines(const json_t *term, const struct label *label)
{
    const json_t *expressions = member(term, "matchExpressions");
    JSON_EACH (expression, expressions)
        if (text_is(member_text(expression, "key"), label->key) &&
            text_is(member_text(expression, "operator"), "In") &&
            !find_stranger(member(expression, "values"), label->values))
            return true;
    return json_array_size(expressions) + json_array_size(member(term, "matchFields")) == 0;
}

static struct violation *report(struct inspection *inspection, const struct label *label,
                                const char *field, const char *does)
{
    struct list values = {0};
    JSON_EACH (value, label->values)
        list_add(&values, json_string_value(value));
    return rule_report(inspection, NULL, field, does,
                       text_format("%s, and GPU pods here must run where %s is %s", does,
                                   label->key,
                                   text_escape(text_join(&values, " or "), VALUES_SHOWN_MAX)));
}

static void check_term(struct inspection *inspection, const struct label *label, const json_t *term,
                       size_t index)
{
    JSON_EACH (expression, member(term, "matchExpressions")) {
        if (!text_is(member_text(expression, "key"), label->key))
            continue;
        const char *comparison = member_text(expression, "operator");
        const json_t *values = member(expression, "values");
        const char *stranger =
            text_is(comparison, "In") ? find_stranger(values, label->values) : NULL;
        bool shuns = text_is(comparison, "DoesNotExist") ||
                     (text_is(comparison, "NotIn") && !find_stranger(label->values, values));
        if (!stranger && !shuns)
            continue;
        struct violation *violation = report(
            inspection, label,
            text_format("spec." NODE_TERMS "[%zu].matchExpressions[%zu]", index, expression_at),
            stranger ? text_format("selects %s", text_quote(stranger))
                     : "rules out the whole pool");
        if (stranger)
            rule_would_allow(violation, SETTING_POOL, label->key, json_whole(values));
    }
}

static void check_label(struct inspection *inspection, const struct label *label)
{
    const struct pod *pod = inspection->pod;
    size_t before = inspection->violations.count;
    bool selects = member_exists(pod_node_selector(pod), label->key);
    const char *selected = member_text(pod_node_selector(pod), label->key);
    if (selects && !json_holds_text(label->values, selected))
        rule_would_allow(report(inspection, label,
                                text_format("spec.nodeSelector[%s]", text_quote(label->key)),
                                text_format("selects %s", text_quote(selected))),
                         SETTING_POOL, label->key, json_string(selected));
    bool confined = json_array_size(pod_node_terms(pod)) > 0;
    JSON_EACH (term, pod_node_terms(pod)) {
        check_term(inspection, label, term, term_at);
        confined = confined && term_confines(term, label);
    }
    if (selects || confined || pod->is_part || inspection->violations.count > before)
        return;
    struct violation *violation =
        report(inspection, label, text_format("spec.nodeSelector[%s]", text_quote(label->key)),
               "is not confined to the pool");
    violation->is_mendable = true;
    /* So that steering a gated pod from before the pool, by any label, is a new violation. */
    violation->value = json_to_line(
        json_pack("[O?O?]", json_whole(pod_node_selector(pod)), json_whole(pod_node_terms(pod))));
}

static void check(struct inspection *inspection)
{
    struct list labels = pool_of(inspection->scope, inspection->requester);
    LIST_EACH (const struct label, label, &labels)
        check_label(inspection, label);
}

static void mend(struct edit *edit)
{
    const struct pod *pod = edit->pod;
    const struct place *terms = edit->spec;
    struct list keys = text_split(NODE_TERMS, '.');
    LIST_EACH (const char, key, &keys)
        terms = place_member(terms, key);
    struct list labels = pool_of(edit->scope, pod);
    LIST_EACH (const struct label, label, &labels) {
        if (member_exists(pod_node_selector(pod), label->key))
            continue;
        json_t *expression =
            json_pack("{sssssO}", "key", label->key, "operator", "In", "values", label->values);
        const json_t *own = pod_node_terms(pod);
        bool is_lacking = json_array_size(own) == 0;
        JSON_EACH (term, own)
            is_lacking |= !term_confines(term, label);
        /* The record does not say which terms got it, so an author's own twin gets one too. */
        for (size_t i = 0, count = json_array_size(own); is_lacking && (i < count || i == 0); i++) {
            const json_t *term = json_array_get(own, i);
            if (!term || !term_confines(term, label) ||
                json_holds(member(term, "matchExpressions"), expression))
                patch_append(edit->patch, place_member(place_item(terms, i), "matchExpressions"),
                             expression);
        }
    }
}

const struct rule rule_gpu_pool = {
    .check_pod = check, .mend = mend, .needs_setting = true, .remedy = "Select one of these"};
