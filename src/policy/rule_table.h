/* The one table of rules. The loader takes their names from it, and rules/ their checks: the row
 * `host_path` stands for the struct rule_host_path in rules/host_path.c. */
#ifndef GPUGATE_POLICY_RULE_TABLE_H
#define GPUGATE_POLICY_RULE_TABLE_H

#include <stdbool.h>
#include <stdint.h>

/* clang-format off */
/*      id               file             name in a policy  default  in `baseline` */
#define RULE_TABLE(ROW) \
    ROW(PRIVILEGED,      privileged,      "privileged",     ENFORCE, false) \
    ROW(HOST_NAMESPACES, host_namespaces, "hostNamespaces", IGNORE,  true)  \
    ROW(HOST_PATH,       host_path,       "hostPath",       IGNORE,  true)  \
    ROW(HOST_PORTS,      host_ports,      "hostPorts",      IGNORE,  true)  \
    ROW(CAPABILITIES,    capabilities,    "capabilities",   IGNORE,  true)  \
    ROW(HOST_PROBES,     host_probes,     "hostProbes",     IGNORE,  true)  \
    ROW(APP_ARMOR,       app_armor,       "appArmor",       IGNORE,  true)  \
    ROW(SE_LINUX,        se_linux,        "seLinux",        IGNORE,  true)  \
    ROW(PROC_MOUNT,      proc_mount,      "procMount",      IGNORE,  true)  \
    ROW(SECCOMP,         seccomp,         "seccomp",        IGNORE,  true)  \
    ROW(SYSCTLS,         sysctls,         "sysctls",        IGNORE,  true)  \
    ROW(HOST_PROCESS,    host_process,    "hostProcess",    IGNORE,  true)  \
    ROW(GPU_BYPASS,      gpu_bypass,      "gpuBypass",      IGNORE,  false) \
    ROW(GPU_ENV_FROM,    gpu_env_from,    "gpuEnvFrom",     IGNORE,  false) \
    ROW(GPU_TOLERATION,  gpu_toleration,  "gpuToleration",  IGNORE,  false) \
    ROW(GPU_LIMIT,       gpu_limit,       "gpuLimit",       ENFORCE, false)

#define RULE_NAME(id, file, name, ...) name,
#define RULE_ID(id, ...) RULE_##id,
enum rule_id { RULE_TABLE(RULE_ID) RULE_COUNT };
/* clang-format on */

enum mode { MODE_IGNORE, MODE_AUDIT, MODE_WARN, MODE_ENFORCE };

/* By mode, ending with NULL. */
extern const char *const mode_names[];

/* By rule, then "baseline", then NULL. */
extern const char *const rule_names[];

typedef uint32_t rule_set;
#define RULE_BIT(id) ((rule_set)1 << (id))

enum mode mode_named(const char *name);
enum mode rule_default_mode(enum rule_id rule);

/* The rules that a rule's name, "baseline" or "*" stands for. */
rule_set rule_set_named(const char *name);

#endif
