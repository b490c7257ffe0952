/* A host port takes traffic that is meant for the node. */
#include "engine/rules/rule.h"
#include "policy/entries.h"

static void check(struct inspection *inspection, const struct container *container)
{
    const json_t *ports = member(container->json, "ports");
    JSON_EACH (port, ports) {
        /* On the host's network the API server copies containerPort into an unset hostPort. It has
         * not yet done so in a template or a manifest. */
        json_int_t number = json_integer_value(member(port, "hostPort"));
        if (number == 0 && member_true(inspection->pod->spec, "hostNetwork"))
            number = json_integer_value(member(port, "containerPort"));
        if (number == 0)
            continue;
        const char *value = text_format("%" JSON_INTEGER_FORMAT, number);
        rule_report(inspection, container, text_format("ports[%zu].hostPort", port_at), value,
                    text_format("uses host port %s", value))
            ->item = value;
    }
}

const struct rule rule_host_ports = {
    .check_container = check, .covers = ports_hold, .remedy = "Use a Service"};
