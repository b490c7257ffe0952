/* Only sysctls that stay inside the pod: Pod Security's list in Kubernetes 1.37. */
#include "engine/rules/rule.h"

static const char *const safe[] = {
    "kernel.shm_rmid_forced",
    "net.ipv4.ip_local_port_range",
    "net.ipv4.ip_local_reserved_ports",
    "net.ipv4.ip_unprivileged_port_start",
    "net.ipv4.ping_group_range",
    "net.ipv4.tcp_fin_timeout",
    "net.ipv4.tcp_keepalive_intvl",
    "net.ipv4.tcp_keepalive_probes",
    "net.ipv4.tcp_keepalive_time",
    "net.ipv4.tcp_notsent_lowat",
    "net.ipv4.tcp_rmem",
    "net.ipv4.tcp_slow_start_after_idle",
    "net.ipv4.tcp_syncookies",
    "net.ipv4.tcp_wmem",
    NULL,
};

static void check(struct inspection *inspection)
{
    const json_t *sysctls = member(pod_security_context(inspection->pod, NULL), "sysctls");
    JSON_EACH (sysctl, sysctls) {
        const char *name = member_text(sysctl, "name");
        if (!text_among(name, safe))
            rule_report_context(inspection, NULL, text_format("sysctls[%zu].name", sysctl_at), name,
                                text_format("sets sysctl %s", text_quote(name)));
    }
}

const struct rule rule_sysctls = {.check_pod = check, .remedy = "Remove the entry"};
