/* A probe or hook with a `host` makes the kubelet call any address, from the node. */
#include "engine/rules/rule.h"

static void check_handler(struct inspection *inspection, const struct container *container,
                          const json_t *parent, const char *prefix, const char *key)
{
    static const char *const actions[] = {"httpGet", "tcpSocket", NULL};
    const json_t *handler = member(parent, key);
    for (const char *const *action = actions; handler && *action; action++) {
        const char *host = member_text(member(handler, *action), "host");
        if (*host)
            rule_report(inspection, container, text_format("%s%s.%s.host", prefix, key, *action),
                        host, text_format("aims its %s at host %s", key, text_quote(host)));
    }
}

static void check(struct inspection *inspection, const struct container *container)
{
    const json_t *lifecycle = member(container->json, "lifecycle");
    check_handler(inspection, container, container->json, "", "livenessProbe");
    check_handler(inspection, container, container->json, "", "readinessProbe");
    check_handler(inspection, container, container->json, "", "startupProbe");
    check_handler(inspection, container, lifecycle, "lifecycle.", "postStart");
    check_handler(inspection, container, lifecycle, "lifecycle.", "preStop");
}

const struct rule rule_host_probes = {.check_container = check, .remedy = "Remove the field"};
