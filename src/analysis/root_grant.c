#include "analysis/root_grant.h"

#include "engine/grants.h"

#define PATH(path, must_write)                                  \
    {                                                           \
        RULE_HOST_PATH, must_write, path, "the host path " path \
    }
#define CAPABILITY(name)                                       \
    {                                                          \
        RULE_CAPABILITIES, false, name, "the capability " name \
    }
/* A socket takes commands through a read-only mount too. */
#define SOCKET(path) PATH("/run/" path, false), PATH("/var/run/" path, false)

static const struct {
    enum rule_id rule;
    bool must_write;
    const char *item;
    const char *route;
} routes[] = {
    {RULE_PRIVILEGED, false, NULL, "privileged"},
    {RULE_HOST_PROCESS, false, NULL, "hostProcess"},
    PATH("/", false),
    SOCKET("containerd/containerd.sock"),
    SOCKET("k3s/containerd/containerd.sock"),
    SOCKET("crio/crio.sock"),
    SOCKET("docker.sock"),
    SOCKET("cri-dockerd.sock"),
    PATH("/etc/kubernetes/manifests", true),
    PATH("/etc/systemd/system", true),
    PATH("/etc/cron.d", true),
    PATH("/root/.ssh", true),
    PATH("/usr/bin", true),
    PATH("/opt/cni/bin", true),
    PATH("/var/lib/kubelet/config.yaml", true),
    PATH("/proc/sys/kernel/core_pattern", true),
    CAPABILITY("ALL"),
    CAPABILITY("SYS_ADMIN"),
    CAPABILITY("SYS_MODULE"),
    CAPABILITY("SYS_RAWIO"),
    CAPABILITY("DAC_READ_SEARCH"),
};

static bool allows(const struct grant *grant, enum rule_id rule, const char *item, bool writable)
{
    return grant_allows(grant, &(struct violation){rule, .item = item, .writable = writable});
}

const char *grant_route_to_root(const struct grant *grant)
{
    for (size_t i = 0; i < sizeof routes / sizeof *routes; i++)
        if (allows(grant, routes[i].rule, routes[i].item, routes[i].must_write))
            return routes[i].route;
    return allows(grant, RULE_HOST_NAMESPACES, "pid", false) &&
                   allows(grant, RULE_CAPABILITIES, "SYS_PTRACE", false)
               ? "the node's processes with the capability SYS_PTRACE"
               : NULL;
}
