"""The API server's own time to create each pod of a Job that starts 1,000 at once."""

import statistics
from datetime import datetime

from bench.admission_latency import of_the_chart, recorded_pods, register
from support.cluster import Cluster
from support.process import wait_for
from support.server import Server

PODS = 1000
ROUNDS = 3
CONTENDERS = {"none": "Without gpugate", "chart": "With the chart's registration"}


def milliseconds(event):
    start, end = (datetime.fromisoformat(event[key].replace("Z", "+00:00"))
                  for key in ("requestReceivedTimestamp", "stageTimestamp"))
    return (end - start).total_seconds() * 1e3


def start_job(cluster, namespace, name, spec):
    """Gives the time of each creation, from the audit log."""
    before = len(cluster.audit_events())
    cluster.tenant.create({
        "apiVersion": "batch/v1", "kind": "Job", "metadata": {"name": name},
        "spec": {"parallelism": PODS, "completions": PODS, "template": {"spec": spec}}},
        namespace).require()
    wait_for(lambda: cluster.admin.get(f"/apis/batch/v1/namespaces/{namespace}/jobs/{name}")
             .body["status"].get("active") == PODS, "the Job's pods", interval=0.5)
    events = [each for each in cluster.audit_events()[before:] if each["verb"] == "create"]
    assert [each["responseStatus"]["code"] for each in events] == [201] * PODS
    return [milliseconds(each) for each in events]


def measure(binary, folder):
    pod = recorded_pods()[0]
    times = {namespace: [] for namespace in CONTENDERS}
    with Cluster(audit=True) as cluster, Server(binary, folder) as server:
        for namespace in CONTENDERS:
            cluster.namespace(namespace)
        register(cluster, server, "chart", of_the_chart("chart"))
        wait_for(lambda: "annotations" in cluster.tenant.create(pod, "chart", dry_run=True)
                 .require()["metadata"] and server.validations_counted(), "the registration")
        for number in range(ROUNDS):
            for namespace, rounds in times.items():
                rounds.append(statistics.quantiles(
                    start_job(cluster, namespace, f"job-{number}", pod["spec"]), n=100))
        assert server.validations_counted() > ROUNDS * PODS

    def cells(rounds, index):
        ratios = [own[index] / bare[index] for own, bare in zip(rounds, times["none"])]
        return [f"{statistics.median(each[index] for each in rounds):.0f} ms",
                f"{statistics.median(ratios):.2f}"]

    return [["Cluster", "p50", "Ratio", "p99", "Ratio"],
            *([title, *cells(times[namespace], 49), *cells(times[namespace], 98)]
              for namespace, title in CONTENDERS.items())]
