/* seccomp must not be switched off. The older annotations no longer have any effect on a node. */
#include "engine/rules/rule.h"

static void check(struct inspection *inspection, const struct container *container,
                  const json_t *context)
{
    const json_t *profile = member(context, "seccompProfile");
    const char *type = member_text(profile, "type");
    if (profile && !text_is(type, "RuntimeDefault") && !text_is(type, "Localhost"))
        rule_report_context(inspection, container, "seccompProfile.type", type,
                            text_format("has seccomp profile type %s", text_quote(type)));
}

const struct rule rule_seccomp = {.check_context = check,
                                  .remedy = "Use RuntimeDefault or Localhost"};
