#include "webhook/cpus.h"

#include <limits.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>

#include "base/file.h"

static const char *content_of(const char *folder, const char *name)
{
    struct error ignored;
    const struct file *file = file_read(text_format("%s/%s", folder, name), &ignored);
    return file ? buffer_text(&file->content) : "";
}

/* Version 2 has "QUOTA PERIOD" in one file, version 1 a file for each. "max" and -1 mean none. */
static long quota_in(const char *folder)
{
    const char *both = content_of(folder, "cpu.max");
    if (!*both)
        both = text_format("%s %s", content_of(folder, "cpu.cfs_quota_us"),
                           content_of(folder, "cpu.cfs_period_us"));
    char *rest = NULL;
    long quota = strtol(both, &rest, 10);
    long period = strtol(rest, NULL, 10);
    return quota > 0 && period > 0 ? (quota - 1) / period + 1 : LONG_MAX;
}

/* A quota may be on any ancestor, and in a container the group's own path may not be mounted. */
static long quota_along(const char *mount, const char *group)
{
    long least = LONG_MAX;
    char *path = text_copy(group, strlen(group));
    for (char *end = strchr(path, '\0'); end; end = strrchr(path, '/')) {
        *end = '\0';
        long quota = quota_in(text_format("%s%s", mount, path));
        least = quota < least ? quota : least;
    }
    return least;
}

unsigned cpus_available(const char *root)
{
    cpu_set_t affinity;
    long cpus =
        sched_getaffinity(0, sizeof affinity, &affinity) == 0 ? CPU_COUNT(&affinity) : CPU_SETSIZE;
    struct list lines = text_split(content_of(root, "proc/self/cgroup"), '\n');
    LIST_EACH (const char, line, &lines) {
        const char *group = strchr(line, '/');
        bool unified = text_starts(line, "0::");
        if (!group || !(unified || strstr(line, ":cpu:") || strstr(line, ":cpu,")))
            continue;
        long quota =
            quota_along(text_format("%s/sys/fs/cgroup%s", root, unified ? "" : "/cpu"), group);
        cpus = quota < cpus ? quota : cpus;
    }
    return (unsigned)cpus;
}
