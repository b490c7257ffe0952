"""Time to create a GPU pod through a real API server, one at a time."""

import base64
import json
import statistics
import time
from pathlib import Path

from bench.throughput import REVIEW
from support.cluster import MUTATING_POLICY_FLAGS, Cluster
from support.helm import render
from support.process import wait_for
from support.server import Server

PODS = 1500
WARM_UP = 100
# Each has a namespace, and they take turns, so that the machine's drift falls on all alike.
CONTENDERS = {"plain": "No admission added", "webhooks": "gpugate, with the chart's webhooks",
              "admission-policy": "MutatingAdmissionPolicy"}


def register_webhooks(cluster, server):
    """The chart's own configurations, but calling loopback instead of a Service."""
    only = {"matchLabels": {"kubernetes.io/metadata.name": "webhooks"}}
    for found in render({"webhook": {"namespaceSelector": only}}):
        for webhook in found.get("webhooks", []):
            webhook["clientConfig"] = {
                "url": server.url + webhook["clientConfig"]["service"]["path"],
                "caBundle": base64.b64encode(server.ca.read_bytes()).decode()}
        if "webhooks" in found:
            cluster.admin.create(found).require()


def recorded_pod():
    pod = json.loads(REVIEW.read_text())["request"]["object"]
    pod["metadata"] = {key: pod["metadata"][key] for key in ("generateName", "labels")}
    return pod


def additions(pod):
    return (sorted(variable["name"] for variable in pod["spec"]["containers"][0]["env"]),
            pod["spec"]["tolerations"], pod["metadata"].get("annotations"))


def measure(binary, folder):
    with Cluster(MUTATING_POLICY_FLAGS) as cluster, Server(binary, folder) as server:
        for namespace in CONTENDERS:
            cluster.namespace(namespace)
        register_webhooks(cluster, server)
        cluster.kubectl("apply", "--filename", Path(__file__).with_name("mutation.yaml"))
        pod = recorded_pod()

        def added_in(namespace):
            return additions(cluster.tenant.create(pod, namespace, dry_run=True).require())

        wait_for(lambda: added_in("plain") != added_in("webhooks") == added_in("admission-policy"),
                 "both to give the same pod")
        times = {namespace: [] for namespace in CONTENDERS}
        for _ in range(WARM_UP + PODS):
            for namespace, taken in times.items():
                started = time.perf_counter()
                cluster.tenant.create(pod, namespace).require()
                taken.append((time.perf_counter() - started) * 1e3)
        own = server.mean_review_seconds()

    plain = statistics.median(times["plain"][WARM_UP:])
    rows = [["Admission", "p50", "p99", "Added at p50"]]
    for namespace, title in CONTENDERS.items():
        percentiles = statistics.quantiles(times[namespace][WARM_UP:], n=100)
        added = statistics.median(times[namespace][WARM_UP:]) - plain
        inside = f" ({own * 1e3:.1f} ms inside gpugate)" if namespace == "webhooks" else ""
        rows.append([title, f"{percentiles[49]:.1f} ms", f"{percentiles[98]:.1f} ms",
                     f"{added:.1f} ms{inside}"])
    return rows
