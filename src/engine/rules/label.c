/* A label that pays for a pod must be one that its author can neither choose nor leave out. */
#include "engine/edit.h"
#include "k8s/selector.h"

/* The one value that the policy fixes; NULL if the author chooses, or the namespace lacks it. */
static const char *fixed_value(struct scope *scope, const json_t *required)
{
    const char *source = member_text(required, "fromNamespaceLabel");
    if (!*source)
        return json_string_value(member(required, "value"));
    scope->needs_labels |= !scope->facts->labels && !text_is(source, NAME_LABEL);
    return namespace_label(scope->facts->namespace, scope->facts->labels, source);
}

static void check_label(struct inspection *inspection, const char *key, const json_t *required)
{
    const struct pod *pod = inspection->pod;
    const char *own = namespace_label(NULL, pod_labels(pod), key);
    const json_t *choices = member(required, "oneOf");
    if (!own && pod->is_part)
        return;
    const char *fixed = fixed_value(inspection->scope, required);
    if (own && (fixed ? text_is(own, fixed) : rule_list_matches(choices, own)))
        return;

    const char *has = own ? text_format("has the label %s=%s", key, text_quote(own))
                          : text_format("lacks the label %s", key);
    const char *must = fixed ? text_format("must be %s", text_quote(fixed))
                       : choices
                           ? text_format("must be one of %s", rule_list_describe(choices))
                           : text_format("comes from the label %s of the namespace, which has none",
                                         member_text(required, "fromNamespaceLabel"));
    struct violation *violation =
        rule_report(inspection, NULL, text_format("metadata.labels[%s]", text_quote(key)),
                    own ? text_format("=%s", own) : "", text_format("%s, which %s", has, must));
    violation->is_mendable = fixed && !own;
    if (!fixed && !choices)
        violation->remedy = "Have an admin label the namespace";
    rule_would_allow(violation, SETTING_LABELS, key, json_null());
}

static void check(struct inspection *inspection)
{
    MEMBER_EACH (key, required, scope_setting(inspection->scope, SETTING_LABELS))
        check_label(inspection, key, required);
}

static void mend(struct edit *edit)
{
    MEMBER_EACH (key, required, scope_setting(edit->scope, SETTING_LABELS)) {
        const char *fixed = fixed_value(edit->scope, required);
        if (fixed && !member_exists(pod_labels(edit->pod), key))
            patch_set_text(edit->patch, place_member(edit->metadata, "labels"), key, fixed);
    }
}

const struct rule rule_label = {
    .check_pod = check, .mend = mend, .needs_setting = true, .remedy = "Set it so"};
