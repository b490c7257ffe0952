/* A pod may choose its SELinux level, but no user or role, and only a container type. */
#include "engine/rules/rule.h"

static const char *const container_types[] = {
    "container_t", "container_init_t", "container_kvm_t", "container_engine_t", NULL,
};

static void check(struct inspection *inspection, const struct container *container,
                  const json_t *context)
{
    static const char *const keys[] = {"type", "user", "role", NULL};
    const json_t *options = member(context, "seLinuxOptions");
    for (const char *const *key = keys; options && *key; key++) {
        const char *value = member_text(options, *key);
        if (*value && !(text_is(*key, "type") && text_among(value, container_types)))
            rule_report_context(inspection, container, text_format("seLinuxOptions.%s", *key),
                                value, text_format("has SELinux %s %s", *key, text_quote(value)));
    }
}

const struct rule rule_se_linux = {.check_context = check, .remedy = "Remove the field"};
