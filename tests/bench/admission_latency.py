"""Median time for a dry-run creation of a pod through a real API server, one at a time."""

import copy
import random
import statistics
import time

from bench.cases import recorded_pod
from cluster.gate import KINDS, REGISTRATION, client_config
from support.cluster import Cluster
from support.helm import one, render
from support.pods import GPU
from support.process import wait_for
from support.server import Server

ROUNDS = 1500
WARM_UP = 50
# Each has a namespace. Every round takes them in a new order, so that noise falls on all alike.
CONTENDERS = {"none": "None", "plainest": "The plainest", "chart": "The chart",
              "chart-pattern": "The chart, with an exempt pattern",
              "chart-gpu": "The chart, with `failClosedFor=gpu-and-privileged`"}


def only_in(namespace):
    return {"matchLabels": {"kubernetes.io/metadata.name": namespace}}


def plainest(namespace):
    """The mutating and the validating webhooks: one of each."""
    def webhook(path):
        return {"name": f"{path}.bench.example", "admissionReviewVersions": ["v1"],
                "sideEffects": "None", "namespaceSelector": only_in(namespace),
                "clientConfig": {"service": {"path": f"/{path}"}},
                "rules": [{"apiGroups": [""], "apiVersions": ["v1"], "resources": ["pods"],
                           "operations": ["CREATE"]}]}

    return [webhook("mutate")], [webhook("validate")]


def of_the_chart(namespace, exempt=(), **values):
    objects = render({"webhook": {"namespaceSelector": only_in(namespace), **values},
                      "policy": {"custom": {"exempt": {"namespaces": exempt}} if exempt else {}}})
    return [one(objects, kind)["webhooks"] for kind in KINDS]


def register(cluster, server, name, both):
    """The webhooks call the server on loopback instead of through a Service."""
    for kind, webhooks in zip(KINDS, both):
        for webhook in webhooks:
            webhook["clientConfig"] = client_config(
                server, webhook["clientConfig"]["service"]["path"])
        cluster.admin.create({"apiVersion": REGISTRATION, "kind": kind, "webhooks": webhooks,
                              "metadata": {"name": name}}).require()


def recorded_pods():
    """A Job's GPU pod, and the same without its GPU."""
    pod = recorded_pod()
    pod["metadata"] = {key: pod["metadata"][key] for key in ("generateName", "labels")}
    ordinary = copy.deepcopy(pod)
    for amounts in ordinary["spec"]["containers"][0]["resources"].values():
        del amounts[GPU]
    return pod, ordinary


def additions(pod):
    return (sorted(variable["name"] for variable in pod["spec"]["containers"][0]["env"]),
            pod["spec"]["tolerations"], pod["metadata"].get("annotations"))


def column(cluster, pod):
    times = {namespace: [] for namespace in CONTENDERS}
    draw = random.Random(0)
    for _ in range(WARM_UP + ROUNDS):
        for namespace in draw.sample(list(times), len(times)):
            started = time.perf_counter()
            cluster.tenant.create(pod, namespace, dry_run=True).require()
            times[namespace].append((time.perf_counter() - started) * 1e3)
    medians = {namespace: statistics.median(taken[WARM_UP:]) for namespace, taken in times.items()}
    unit = medians["plainest"] - medians["none"]
    return [[f"{median:.2f} ms", f"{(median - medians['none']) / unit:.2f}"]
            for median in medians.values()]


def measure(binary, folder):
    with Cluster() as cluster, Server(binary, folder) as server:
        for namespace in CONTENDERS:
            cluster.namespace(namespace)
        for name, both in {
                "plainest": plainest("plainest"), "chart": of_the_chart("chart"),
                "chart-pattern": of_the_chart("chart-pattern", ["platform-*"]),
                "chart-gpu": of_the_chart("chart-gpu", failClosedFor="gpu-and-privileged")}.items():
            register(cluster, server, name, both)
        pods = recorded_pods()

        def all_mutate_alike():
            answers = [cluster.tenant.create(pods[0], namespace, dry_run=True)
                       for namespace in CONTENDERS]
            bare, *mutated = (answer.ok and additions(answer.body) for answer in answers)
            return all(each and each == mutated[0] != bare for each in mutated)

        wait_for(all_mutate_alike, "each to give the same pod")
        columns = [column(cluster, pod) for pod in pods]

    ratio = "Added time, against the plainest"
    return [["Registration", "GPU pod", ratio, "Ordinary pod", ratio],
            *([title, *gpu, *ordinary]
              for title, gpu, ordinary in zip(CONTENDERS.values(), *columns))]
