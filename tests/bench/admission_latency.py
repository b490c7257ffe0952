"""Median time for a dry-run creation of a pod through a real API server, one at a time."""

import copy
import json
import random
import statistics
import time
from pathlib import Path

from bench.cases import REVIEW
from cluster.gate import KINDS, REGISTRATION, client_config
from support.cluster import MUTATING_POLICY_FLAGS, Cluster
from support.helm import one, render
from support.pods import GPU
from support.process import wait_for
from support.server import Server

ROUNDS = 3000
WARM_UP = 50
LARGE_ROUNDS = 9
RESOURCE_NAMES = 12_000
# Each has a namespace. Every round takes them in a new order, so that noise falls on all alike.
CONTENDERS = {"none": "None", "plainest": "The plainest", "chart": "The chart",
              "chart-all": "The chart, with `failClosedFor=all`",
              "chart-pattern": "The chart, with an exempt pattern, as on OpenShift and GKE",
              "one-condition": "The plainest, with the condition `true` on the validator",
              "admission-policy": "A MutatingAdmissionPolicy, which only mutates"}


def only_in(namespace):
    return {"matchLabels": {"kubernetes.io/metadata.name": namespace}}


def plainest(namespace, *conditions):
    """The mutating and the validating webhooks: one of each."""
    def webhook(path, **more):
        return {"name": f"{path}.bench.example", "admissionReviewVersions": ["v1"],
                "sideEffects": "None", "namespaceSelector": only_in(namespace),
                "clientConfig": {"service": {"path": f"/{path}"}},
                "rules": [{"apiGroups": [""], "apiVersions": ["v1"], "resources": ["pods"],
                           "operations": ["CREATE"]}], **more}

    return [webhook("mutate")], [webhook("validate", matchConditions=[
        {"name": "condition", "expression": each} for each in conditions])]


def of_the_chart(namespace, preset="default", **values):
    objects = render({"webhook": {"namespaceSelector": only_in(namespace), **values},
                      "policy": {"presets": [preset]}})
    return [one(objects, kind)["webhooks"] for kind in KINDS]


def register(cluster, server):
    """All call the same server, on loopback instead of through a Service."""
    for name, both in {"plainest": plainest("plainest"), "chart": of_the_chart("chart"),
                       "chart-all": of_the_chart("chart-all", failClosedFor="all"),
                       "chart-pattern": of_the_chart("chart-pattern", "openshift"),
                       "one-condition": plainest("one-condition", "true")}.items():
        for kind, webhooks in zip(KINDS, both):
            for webhook in webhooks:
                webhook["clientConfig"] = client_config(
                    server, webhook["clientConfig"]["service"]["path"])
            cluster.admin.create({"apiVersion": REGISTRATION, "kind": kind, "webhooks": webhooks,
                                  "metadata": {"name": name}}).require()
    cluster.kubectl("apply", "--filename", Path(__file__).with_name("mutation.yaml"))


def recorded_pods():
    """A Job's GPU pod, and the same without its GPU."""
    pod = json.loads(REVIEW.read_text())["request"]["object"]
    pod["metadata"] = {key: pod["metadata"][key] for key in ("generateName", "labels")}
    ordinary = copy.deepcopy(pod)
    for amounts in ordinary["spec"]["containers"][0]["resources"].values():
        del amounts[GPU]
    return pod, ordinary


def with_many_resources(pod):
    large = copy.deepcopy(pod)
    large["spec"]["containers"][0]["resources"]["limits"].update(
        {f"example.com/r{number}": "1" for number in range(RESOURCE_NAMES)})
    return large


def additions(pod):
    return (sorted(variable["name"] for variable in pod["spec"]["containers"][0]["env"]),
            pod["spec"]["tolerations"], pod["metadata"].get("annotations"))


def medians_of(cluster, pod, rounds, warm_up):
    times = {namespace: [] for namespace in CONTENDERS}
    draw = random.Random(0)
    for _ in range(warm_up + rounds):
        for namespace in draw.sample(list(times), len(times)):
            started = time.perf_counter()
            cluster.tenant.create(pod, namespace, dry_run=True).require()
            times[namespace].append((time.perf_counter() - started) * 1e3)
    return {namespace: statistics.median(taken[warm_up:]) for namespace, taken in times.items()}


def column(cluster, pod):
    medians = medians_of(cluster, pod, ROUNDS, WARM_UP)
    unit = medians["plainest"] - medians["none"]
    return [[f"{median:.2f} ms", f"{(median - medians['none']) / unit:.2f}"]
            for median in medians.values()]


def measure(binary, folder):
    with Cluster(MUTATING_POLICY_FLAGS) as cluster, Server(
            binary, folder, flags=["--require-mutation-unless", folder / "absent"]) as server:
        for namespace in CONTENDERS:
            cluster.namespace(namespace)
        register(cluster, server)
        pods = recorded_pods()

        def all_mutate_alike():
            answers = [cluster.tenant.create(pods[0], namespace, dry_run=True)
                       for namespace in CONTENDERS]
            bare, *mutated = (answer.ok and additions(answer.body) for answer in answers)
            return all(each and each == mutated[0] != bare for each in mutated)

        wait_for(all_mutate_alike, "each to give the same pod")
        columns = [column(cluster, pod) for pod in pods]
        large = medians_of(cluster, with_many_resources(pods[1]), LARGE_ROUNDS, 1)

    ratio = "Added, as a multiple of the plainest's"
    return [["Registration", "GPU pod", ratio, "Ordinary pod", ratio,
             f"With {RESOURCE_NAMES:,} resource names"],
            *([title, *gpu, *ordinary, f"{large[namespace]:.0f} ms"]
              for (namespace, title), gpu, ordinary in zip(CONTENDERS.items(), *columns))]
