#include <sched.h>

#include "fixtures.h"
#include "webhook/cpus.h"

#define CGROUP "sys/fs/cgroup/"
#define CPUS 16

/* Stands in for glibc's, so that quotas can be told apart on a machine with one CPU. */
/* NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name) */
int sched_getaffinity(pid_t process, size_t size, cpu_set_t *set)
{
    (void)process;
    CPU_ZERO_S(size, set);
    for (size_t cpu = 0; cpu < CPUS; cpu++)
        CPU_SET_S(cpu, size, set);
    return 0;
}

TEST(the_least_quota_is_rounded_up)
{
    static const struct {
        unsigned cpus;
        const char *groups;
        const char *files[2][2];
    } rows[] = {
        {CPUS, ""},
        {CPUS, "0::/\n", {{CGROUP "cpu.max", "max 100000\n"}}},
        {CPUS, "0::/\n", {{CGROUP "cpu.max", "6400000 100000\n"}}},
        {CPUS, "0::/\n", {{CGROUP "cpu.max", "100000 0\n"}}},
        {1, "0::/\n", {{CGROUP "cpu.max", "1000 100000\n"}}},
        {2, "0::/\n", {{CGROUP "cpu.max", "200000 100000\n"}}},
        {3, "0::/not/mounted\n", {{CGROUP "cpu.max", "200001 100000\n"}}},
        {2, "0::/a/b\n", {{CGROUP "a/cpu.max", "2 1\n"}, {CGROUP "a/b/cpu.max", "4 1\n"}}},
        {4, "0::/a/b\n", {{CGROUP "a/cpu.max", "8 1\n"}, {CGROUP "a/b/cpu.max", "4 1\n"}}},
        {3,
         "5:memory:/m\n4:cpu,cpuacct:/a\n",
         {{CGROUP "cpu/a/cpu.cfs_quota_us", "300\n"}, {CGROUP "cpu/a/cpu.cfs_period_us", "100\n"}}},
        {CPUS,
         "4:cpuset:/a\n",
         {{CGROUP "cpu/a/cpu.cfs_quota_us", "300\n"}, {CGROUP "cpu/a/cpu.cfs_period_us", "100\n"}}},
        {CPUS,
         "4:cpu:/\n",
         {{CGROUP "cpu/cpu.cfs_quota_us", "-1\n"}, {CGROUP "cpu/cpu.cfs_period_us", "100\n"}}},
    };
    EACH_ROW (rows) {
        const char *root = scratch_folder();
        write_file(root, "proc/self/cgroup", row->groups);
        for (size_t i = 0; i < COUNT(row->files) && row->files[i][0]; i++)
            write_file(root, row->files[i][0], row->files[i][1]);
        unsigned cpus = cpus_available(root);
        ck_assert_msg(cpus == row->cpus, "row %td gave %u", row - rows, cpus);
    }
}
