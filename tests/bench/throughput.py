"""Mutations a second: each server on one CPU, wrk on another, 16 TLS connections."""

import http.client
import json
import os
import statistics
from pathlib import Path

from support import ROOT, tools
from support.process import Daemon, free_port, run
from support.server import Server, memory_of, patched

HERE = Path(__file__).parent
REVIEW = ROOT / "tests/data/reviews/job-gpu-pod.json"
ROUNDS = 5
SECONDS = 10


def mutated_pod(port, path, tls):
    connection = http.client.HTTPSConnection("127.0.0.1", port, context=tls, timeout=60)
    try:
        connection.request("POST", path, REVIEW.read_bytes(), {"Content-Type": "application/json"})
        response = json.load(connection.getresponse())["response"]
    except ConnectionRefusedError:
        return None
    finally:
        connection.close()
    return patched(json.loads(REVIEW.read_text())["request"]["object"], response)


def load(url, cpu):
    printed = run("taskset", "--cpu-list", cpu, tools.locate("wrk"), "--threads", 1,
                  "--connections", 16, "--duration", SECONDS, "--script", HERE / "post.lua", url,
                  "--", REVIEW).stdout
    figures = json.loads(printed.splitlines()[-1])
    assert figures["errors"] == 0, printed
    return figures


def measure(binary, folder):
    server_cpu, client_cpu = sorted(os.sched_getaffinity(0))[:2]
    pinned = {"preexec_fn": lambda: os.sched_setaffinity(0, {server_cpu})}
    opa, opa_port = tools.locate("opa"), free_port()
    # OPA logs no request here, while gpugate logs each, as it does by default.
    with Server(binary, folder, **pinned) as gpugate, Daemon(
            [opa, "run", "--server", "--disable-telemetry", "--log-level", "error",
             "--addr", f"127.0.0.1:{opa_port}", "--tls-cert-file", folder / "tls.crt",
             "--tls-private-key-file", folder / "tls.key", HERE / "mutation.rego"],
            folder / "opa.log", **pinned) as peer:
        ours = mutated_pod(gpugate.port, "/mutate", gpugate.tls)
        assert ours != json.loads(REVIEW.read_text())["request"]["object"]
        assert peer.wait_for(lambda: mutated_pod(opa_port, "/", gpugate.tls), "OPA") == ours

        contenders = {
            "gpugate": (f"{gpugate.url}/mutate", gpugate.process),
            "OPA " + run(opa, "version").stdout.split()[1]:
                (f"https://127.0.0.1:{opa_port}/", peer.process)}
        rounds = [{name: load(url, client_cpu) for name, (url, _) in contenders.items()}
                  for _ in range(ROUNDS)]
        assert gpugate.metrics()["gpugate_log_lines_dropped_total"] == 0

        rows = [["Server", "Reviews a second", "Range", "p50", "p99", "Peak memory"]]
        for name, (_, process) in contenders.items():
            rates, p50s, p99s = ([each[name][key] for each in rounds]
                                 for key in ("rate", "p50", "p99"))
            rows.append([name, f"{statistics.median(rates):,.0f}",
                         f"{min(rates):,.0f} to {max(rates):,.0f}",
                         f"{statistics.median(p50s):.1f} ms", f"{statistics.median(p99s):.1f} ms",
                         f"{memory_of(process) / 1e6:.1f} MB"])
        return rows
