"""`gpugate control` against a real API server, under `ulimit -n 1024`. Each of 5,000 teams has a
namespace and a tenant entry with a `gpuQuota`, and 1,000 have an account with a name of its own."""

import json
import time
from concurrent.futures import ThreadPoolExecutor

from support.cluster import Cluster
from support.pods import GPU
from support.policies import profile
from support.process import run, wait_for
from support.server import memory_of
from support.writer import log_lines, running

TEAMS = 5_000
ACCOUNTS = 1_000
LATE = {"accounts": "serviceaccounts/late", "quotas": "resourcequotas/gpugate"}


def policy():
    return {"tenants": [{"namespaces": [f"team-{n}"], "gpuQuota": {GPU: 1 + n % 16}}
                        for n in range(TEAMS)] + [{"namespaces": ["late-*"], "gpuQuota": {GPU: 1}}],
            "profiles": [profile(f"team-{n}", {"namespaces": [f"team-{n}"]},
                                 serviceAccountName=f"account-{n}") for n in range(ACCOUNTS)] + [
                profile("late", {"namespaces": ["late-*"]}, serviceAccountName="late")]}


def timed_pass(command):
    """Its writes, and its seconds."""
    started = time.monotonic()
    lines = log_lines(run(*command, "--once", timeout=900).stderr)
    return sum("resource" in line for line in lines), time.monotonic() - started


def measure(binary, folder):
    rows = [["Job", "First pass", "Writes a second", "Second pass", "A new namespace waits",
             "Peak memory"]]
    (folder / "teams.yaml").write_text(json.dumps(policy()))
    with Cluster() as cluster, ThreadPoolExecutor(4) as pool:
        def make_namespace(name):
            cluster.admin.post("/api/v1/namespaces", {"metadata": {"name": name}}).require()

        list(pool.map(make_namespace, (f"team-{n}" for n in range(TEAMS))))
        for job, path in LATE.items():
            command = ["prlimit", "--nofile=1024", binary, "control", f"--{job}",
                       "--policy", folder / "teams.yaml", "--kubeconfig", cluster.kubeconfig]
            (writes, seconds), (again, seconds_again) = timed_pass(command), timed_pass(command)
            with running(command, folder / f"{job}.log") as started:
                asked = time.monotonic()
                make_namespace(f"late-{job}")
                wait_for(lambda: cluster.admin.get(f"/api/v1/namespaces/late-{job}/{path}").ok, job)
                waited = time.monotonic() - asked
                memory = memory_of(started.daemon.process)
            rows.append([f"`--{job}`", f"{writes:,} writes, {seconds:.0f} s",
                         f"{writes / seconds:.0f}", f"{again} writes, {seconds_again:.1f} s",
                         f"{waited:.1f} s", f"{memory / 1e6:.0f} MB"])
    return rows
