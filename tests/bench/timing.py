"""Times whole commands."""

import statistics
import time
from collections import namedtuple

from support import tools
from support.process import run

Timed = namedtuple("Timed", "seconds megabytes stdout")


def timed(*command):
    """Status 1, which says that something is refused, is no failure."""
    started = time.perf_counter()
    done = run(tools.locate("time"), "--format", "%M", *command, check=False)
    seconds = time.perf_counter() - started
    assert done.returncode in (0, 1), done.stderr[-2000:]
    return Timed(seconds, int(done.stderr.split()[-1]) * 1024 / 1e6, done.stdout)


def alternate(rounds, *commands):
    """Each command's runs. They take turns, since the machine's speed drifts."""
    return list(zip(*([timed(*command) for command in commands] for _ in range(rounds))))


def seconds(runs):
    return f"{statistics.median(each.seconds for each in runs):.2f} s"


def ratio(above, below):
    return f"{statistics.median(a.seconds / b.seconds for a, b in zip(above, below)):.1f}"


def peak(runs):
    return f"{max(each.megabytes for each in runs):.0f} MB"
