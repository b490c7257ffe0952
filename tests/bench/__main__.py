"""Runs the benchmarks that are named, or all but one, and prints Markdown tables."""

import argparse
import os
import platform
import re
import tempfile
from pathlib import Path

from bench import (admission_latency, cases, instructions, job_start, kyverno, large_cluster,
                   large_policy, recovery, review_scaling, throughput, writer_scaling)
from support import ROOT

BENCHMARKS = {"throughput": throughput, "instructions": instructions, "latency": admission_latency,
              "job": job_start, "kyverno": kyverno, "policy": large_policy,
              "cluster": large_cluster, "scaling": review_scaling, "recovery": recovery,
              "writer": writer_scaling}
ONLY_IF_NAMED = ["writer"]  # it waits five minutes on its own limit of requests a second


def main():
    parser = argparse.ArgumentParser(prog="scripts/bench", description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help=", ".join(BENCHMARKS))
    names = parser.parse_args().names or [name for name in BENCHMARKS if name not in ONLY_IF_NAMED]
    if unknown := set(names) - set(BENCHMARKS):
        parser.error(f"no benchmark named {', '.join(sorted(unknown))}")
    binary = Path(os.environ.get("GPUGATE_RELEASE") or ROOT / "build/release/gpugate").resolve()

    model = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    print(f"{model[1] if model else platform.machine()}, {len(os.sched_getaffinity(0))} CPUs")
    for name in names:
        print(f"\n{BENCHMARKS[name].__doc__}\n", flush=True)
        with tempfile.TemporaryDirectory(prefix="gpugate-bench-") as folder:
            heading, *rows = BENCHMARKS[name].measure(binary, Path(folder))
        for row in (heading, ["---"] * len(heading), *rows):
            print("|", " | ".join(row), "|", flush=True)


with cases.shared:
    main()
