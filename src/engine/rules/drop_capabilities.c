/* A container must give up the runtime's default capabilities, and take back only the low ports. */
#include "engine/rules/capabilities.h"
#include "engine/rules/restricted.h"

static void check(struct inspection *inspection, const struct container *container)
{
    const struct pod *pod = inspection->pod;
    const json_t *capabilities = member(pod_security_context(pod, container), "capabilities");
    const json_t *dropped = member(capabilities, "drop");
    if (pod_is_windows(pod))
        return;
    if (!json_holds_text(dropped, "ALL") && (dropped || !pod->is_part))
        restricted_report(inspection, container, "capabilities.drop", "",
                          "keeps the default capabilities");
    JSON_EACH (entry, member(capabilities, "add")) {
        const char *name = json_string_value(entry);
        if (!capability_is_harmless(name) || text_is(name, "NET_BIND_SERVICE"))
            continue;
        struct violation *violation =
            restricted_report(inspection, container, text_format("capabilities.add[%zu]", entry_at),
                              name, text_format("adds capability %s", text_quote(name)));
        violation->remedy = "Add only NET_BIND_SERVICE";
        restricted_excuse_by_capability(violation, name);
    }
}

const struct rule rule_drop_capabilities = {
    .check_container = check, .includes = RULE_BIT(RULE_CAPABILITIES), .remedy = "Drop ALL"};
