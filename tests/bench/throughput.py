"""Reviews a second: each server on one CPU, wrk on another, 16 TLS connections."""

import http.client
import json
import os
import statistics
from pathlib import Path

from bench.cases import REVIEW, serving
from support import tools
from support.process import Daemon, free_port, run
from support.server import memory_of, patched

HERE = Path(__file__).parent
ROUNDS = 11
SECONDS = 1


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


def cpu_seconds(process):
    return sum(int(path.read_text().split()[0])
               for path in Path(f"/proc/{process.pid}/task").glob("*/schedstat")) / 1e9


def load(process, url, body, cpu):
    before = cpu_seconds(process)
    printed = run("taskset", "--cpu-list", cpu, tools.locate("wrk"), "--threads", 1,
                  "--connections", 16, "--duration", SECONDS, "--script", HERE / "post.lua", url,
                  "--", body).stdout
    figures = json.loads(printed.splitlines()[-1])
    assert figures["errors"] == 0, printed
    return {**figures, "cpu": (cpu_seconds(process) - before) / figures["requests"]}


def row(names, process, rounds, opa, default):
    """A ratio is the median of those of each round, since the machine's speed drifts."""
    def median(key):
        return statistics.median(each[key] for each in rounds)

    def ratio(key, above, below, digits):
        ratios = [a[key] / b[key] for a, b in zip(above or (), below or ())]
        return f"{statistics.median(ratios):.{digits}f}" if ratios else ""

    return [*names, f"{median('rate'):,.0f}", ratio("rate", rounds, opa, 1),
            ratio("rate", default, rounds, 2), f"{median('cpu') * 1e6:,.0f} µs",
            ratio("cpu", opa, rounds, 1), ratio("cpu", rounds, default, 2),
            f"{memory_of(process) / 1e6:.1f} MB"]


def measure(binary, folder):
    server_cpu, client_cpu = sorted(os.sched_getaffinity(0))[:2]
    pinned = {"preexec_fn": lambda: os.sched_setaffinity(0, {server_cpu})}
    opa, opa_port = tools.locate("opa"), free_port()
    # OPA logs no request here, while gpugate logs as it does by default.
    with serving(binary, folder, **pinned) as cases, Daemon(
            [opa, "run", "--server", "--disable-telemetry", "--log-level", "error",
             "--addr", f"127.0.0.1:{opa_port}", "--tls-cert-file", folder / "tls.crt",
             "--tls-private-key-file", folder / "tls.key", HERE / "mutation.rego"],
            folder / "opa.log", **pinned) as peer:
        gpugate = cases[0].server
        assert peer.wait_for(lambda: mutated_pod(opa_port, "/", gpugate.tls),
                             "OPA") == mutated_pod(gpugate.port, "/mutate", gpugate.tls)

        targets = [(peer.process, f"https://127.0.0.1:{opa_port}/", REVIEW),
                   *((case.server.process, case.server.url + case.route, case.body)
                     for case in cases)]
        opa_rounds, *case_rounds = zip(*([load(*target, client_cpu) for target in targets]
                                         for _ in range(ROUNDS)))

        rows = [["Program", "Pod", "Route", "Reviews a second", "Times OPA", "Against default",
                 "CPU time a review", "Times OPA", "Against default", "Peak memory"],
                row(["OPA " + run(opa, "version").stdout.split()[1], "plain", "/mutate"],
                    peer.process, opa_rounds, None, None)]
        defaults = {}
        for case, rounds in zip(cases, case_rounds):
            assert case.server.metrics()["gpugate_log_lines_dropped_total"] == 0
            rows.append(row([f"gpugate, {case.policy}", case.pod, case.route], case.server.process,
                            rounds, opa_rounds if case is cases[0] else None,
                            defaults.get((case.pod, case.route))))
            defaults.setdefault((case.pod, case.route), rounds)
        return rows
