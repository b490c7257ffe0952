#pragma once

/* How many CPUs the process can keep busy: the least of its affinity and its cgroups' quotas,
 * rounded up. `root` is "" for the real /proc and /sys. */
unsigned cpus_available(const char *root);
