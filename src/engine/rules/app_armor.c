/* AppArmor must stay on, whether it is set by field or by the older annotation. */
#include "engine/rules/rule.h"

static void check_annotations(struct inspection *inspection)
{
    json_t *annotations = pod_annotations(inspection->pod);
    MEMBER_EACH (key, entry, annotations) {
        const char *profile = json_is_string(entry) ? json_string_value(entry) : "";
        if (text_starts(key, "container.apparmor.security.beta.kubernetes.io/") && *profile &&
            !text_is(profile, "runtime/default") && !text_starts(profile, "localhost/"))
            rule_report(inspection, NULL, text_format("metadata.annotations[%s]", text_quote(key)),
                        profile, text_format("asks for AppArmor profile %s", text_quote(profile)));
    }
}

static void check_context(struct inspection *inspection, const struct container *container,
                          const json_t *context)
{
    const json_t *profile = member(context, "appArmorProfile");
    const char *type = member_text(profile, "type");
    if (profile && !text_is(type, "RuntimeDefault") && !text_is(type, "Localhost"))
        rule_report_context(inspection, container, "appArmorProfile.type", type,
                            text_format("has AppArmor profile type %s", text_quote(type)));
}

const struct rule rule_app_armor = {.check_pod = check_annotations,
                                    .check_context = check_context,
                                    .remedy = "Use the runtime's default or a local profile"};
