"""Times whole commands."""

import resource
import statistics
import time
from collections import namedtuple

from support import tools
from support.process import run

Timed = namedtuple("Timed", "elapsed cpu megabytes stdout")


def children_cpu():
    used = resource.getrusage(resource.RUSAGE_CHILDREN)
    return used.ru_utime + used.ru_stime


def timed(*command):
    """Status 1, which says that something is refused, is no failure."""
    started, cpu = time.perf_counter(), children_cpu()
    done = run(tools.locate("time"), "--format", "%M", *command, check=False)
    elapsed = time.perf_counter() - started
    assert done.returncode in (0, 1), done.stderr[-2000:]
    return Timed(elapsed, children_cpu() - cpu, int(done.stderr.split()[-1]) * 1024 / 1e6,
                 done.stdout)


def alternate(rounds, *commands):
    """Each command's runs. They take turns, since the machine's speed drifts."""
    return list(zip(*([timed(*command) for command in commands] for _ in range(rounds))))


def seconds(runs, clock="cpu"):
    return f"{statistics.median(getattr(each, clock) for each in runs):.2f} s"


def ratio(above, below, clock="cpu"):
    ratios = (getattr(a, clock) / getattr(b, clock) for a, b in zip(above, below))
    return f"{statistics.median(ratios):.1f}"


def peak(runs):
    return f"{max(each.megabytes for each in runs):.0f} MB"
