/* Only capabilities that runtimes give by default may be added, and of those not NET_RAW.
 * As in Pod Security, the spelling must be exact: no CAP_ prefix, no lower case. */
#include "engine/rules/capabilities.h"

#include "engine/rules/rule.h"

static const char *const harmless[] = {
    "AUDIT_WRITE",      "CHOWN",   "DAC_OVERRIDE", "FOWNER",  "FSETID", "KILL",       "MKNOD",
    "NET_BIND_SERVICE", "SETFCAP", "SETGID",       "SETPCAP", "SETUID", "SYS_CHROOT", NULL,
};

bool capability_is_harmless(const char *name)
{
    return text_among(name, harmless);
}

static void check(struct inspection *inspection, const struct container *container)
{
    const json_t *context = pod_security_context(inspection->pod, container);
    const json_t *added = member(member(context, "capabilities"), "add");
    JSON_EACH (entry, added) {
        const char *name = json_string_value(entry);
        if (capability_is_harmless(name))
            continue;
        struct violation *violation = rule_report_context(
            inspection, container, text_format("capabilities.add[%zu]", entry_at), name,
            text_format("adds capability %s", text_quote(name)));
        violation->item = name;
    }
}

const struct rule rule_capabilities = {.check_container = check, .remedy = "Do not add it"};
