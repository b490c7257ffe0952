"""`diff` and `audit` say what a restart will bring. Here everything is restarted, on a real node,
and they must have been right. gpugate runs on loopback.

Each namespace has a seeded pair of policies, and one workload of each kind. The custom resource has
no operator: the test makes its pod from its template, as one would.
"""

import json
import random
import re

import pytest

from blackbox.commands import Commands
from cluster.definitions import defined
from cluster.gate import Gate
from cluster.objects import comparable
from support import pods
from support.chart_pods import container
from support.node import NAME, NodeCluster
from support.policies import grant, profile
from support.process import wait_for

SEED = 1
NAMESPACES = [f"team-{number}" for number in range(4)]
KINDS = ["Deployment", "DaemonSet", "Job", "CronJob", "Trainer", "Pod"]
TRAINER = {"apiVersion": "example.com/v1", "kind": "Trainer"}
SITE = {"workloads": [
    {"apiGroup": "example.com", "kind": "Trainer", "templates": ["spec.template"]}]}


def shape(hostIPC=False, **fields):
    return {"containers": [container(command=["/bin/busybox", "sleep", "600"], **fields)],
            "hostIPC": hostIPC, "terminationGracePeriodSeconds": 0}


SHAPES = [shape(), shape(gpus=1), shape(gpus=2), shape(gpus=1, hostIPC=True),
          shape(securityContext={"capabilities": {"add": ["NET_ADMIN"]}}),
          shape(env=pods.env(NVIDIA_VISIBLE_DEVICES="all"))]


def generated_policy(chance, namespace):
    here = {"namespaces": [namespace]}

    def some(*entries):
        return [entry for entry in entries if chance.random() < 0.6]

    return {
        "grants": some(*(grant(f"{namespace}.{rule}", rule, namespace=namespace,
                               account="trusted" if rule == "hostNamespaces" else "*")
                         for rule in ("capabilities", "gpuBypass", "hostNamespaces"))),
        "profiles": some(
            profile(f"{namespace}.account", here, serviceAccountName="trusted"),
            profile(f"{namespace}.site", here, env=pods.env(SITE=chance.choice(["east", "west"])))),
        "tenants": some({**here, "maxGPUsPerPod": 1},
                        {**here, "maxGPURuntime": chance.choice(["2h", "3h"])},
                        {**here, "hideUnrequestedGPUs": False,
                         "rules": {"gpuBypass": "ignore", "hostNamespaces": "warn"}})}


class Scene:
    """Each workload is named after its kind, and known by its namespace and "Kind/name"."""

    def __init__(self, cluster, chance):
        self._cluster = cluster
        self._pods = {(namespace, kind): pods.pod(name=kind.lower(), labels={"app": kind.lower()})
                      for namespace in NAMESPACES for kind in KINDS}
        for namespace in NAMESPACES:
            for kind, spec in zip(KINDS, chance.sample(SHAPES, len(KINDS))):
                self._pods[namespace, kind]["spec"] = spec
        self._workloads = {}
        self._refusals = {}
        self._round = 0

    def _make(self, namespace, kind):
        manifest = pods.workload("Job" if kind == "Trainer" else kind, self._pods[namespace, kind])
        return self._cluster.admin.create(
            {**manifest, **(TRAINER if kind == "Trainer" else {})}, namespace).require()

    def _run_once(self, namespace, kind):
        """Does what no controller will do now."""
        manifest, owner = self._pods[namespace, kind], self._workloads.get((namespace, kind))
        if kind == "CronJob":
            manifest = {"apiVersion": "batch/v1", "kind": "Job", **owner["spec"]["jobTemplate"],
                        "metadata": {"name": f"cronjob-{self._round}", "labels": {"run": "yes"}}}
        references = [{"apiVersion": owner["apiVersion"], "kind": kind, "name": kind.lower(),
                       "uid": owner["metadata"]["uid"], "controller": True}] if owner else []
        answer = self._cluster.admin.create(
            {**manifest, "metadata": {**manifest["metadata"], "ownerReferences": references}},
            namespace)
        self._refusals[namespace, kind.lower()] = answer.message

    def _suspend_jobs(self, suspend):
        for namespace in NAMESPACES:
            self._cluster.admin.patch(f"/apis/batch/v1/namespaces/{namespace}/jobs/job",
                                      {"spec": {"suspend": suspend}}).require()

    def start(self):
        self._round += 1
        for namespace, kind in self._pods:
            if kind != "Pod" and (namespace, kind) not in self._workloads:
                self._workloads[namespace, kind] = self._make(namespace, kind)
            if kind in ("CronJob", "Trainer", "Pod"):
                self._run_once(namespace, kind)

    def restart(self):
        """A Job that lost a pod would wait ten seconds, as does a controller that was refused."""
        admin = self._cluster.admin
        self._suspend_jobs(True)
        self._cluster.kubectl("delete", "jobs", "-A", "-l", "run", "--wait=false")
        wait_for(lambda: not admin.get("/api/v1/pods", labelSelector="app=job").body["items"],
                 "the Jobs to stop")
        for namespace in NAMESPACES:
            for kind in "events", "pods":
                admin.delete(f"/api/v1/namespaces/{namespace}/{kind}").require()
        self._suspend_jobs(False)
        self._cluster.kubectl("annotate", "replicasets,daemonsets", "-A", "--all", "try=again")
        self.start()

    def observe(self):
        """The pods that run, and the rules that refused the others; or False until all is known."""
        names = {kind.lower(): f"{kind}/{kind.lower()}" for kind in KINDS}
        stored = {(each["metadata"]["namespace"], names[each["metadata"]["labels"]["app"]]): each
                  for each in self._cluster.admin.get("/api/v1/pods").body["items"]}
        messages = dict(self._refusals)
        for event in self._cluster.admin.get(
                "/api/v1/events", fieldSelector="reason=FailedCreate").body["items"]:
            maker = event["involvedObject"]
            messages[maker["namespace"], maker["name"].partition("-")[0]] = event["message"]
        refused = {(namespace, names[name]): set(re.findall(r"^- (\w+): ", message, re.M))
                   for (namespace, name), message in messages.items()
                   if message and (namespace, names[name]) not in stored}
        running = [each for each in stored.values() if each["status"]["phase"] == "Running"]
        return len(running) + len(refused) == len(self._pods) and (stored, refused)


@pytest.fixture(scope="module")
def cluster():
    with NodeCluster() as started, defined(started, [(TRAINER["apiVersion"], "Trainer")]):
        path = f"/api/v1/nodes/{NAME}"
        started.admin.patch(f"{path}/status", {"status": {"capacity": {pods.GPU: "99"}}}).require()
        for namespace in NAMESPACES:
            started.namespace(namespace, accounts=["trusted"])
        wait_for(lambda: started.admin.get(path).body["status"]["allocatable"][pods.GPU] == "99",
                 "more GPUs")
        yield started


def by_owner(items, value):
    return {(item["namespace"], item["owner"]): value(item) for item in items}


def fields_that_differ(before, after):
    """Of the spec itself. `serviceAccount` repeats `serviceAccountName`."""
    old, new = (comparable(each)["spec"] for each in (before, after))
    return {key for key in {*old, *new} if old.get(key) != new.get(key)} - {"serviceAccount"}


def findings(audit, *restarts):
    return {(each["namespace"], each["owner"], each["rule"]) for each in audit["violations"]
            if each["restart"] in restarts}


def test_a_restart_brings_what_diff_and_audit_said(cluster, gpugate, tmp_path):
    chance, cli = random.Random(SEED), Commands(gpugate, tmp_path)
    old, new = (cli.write(name, SITE, *(generated_policy(chance, each) for each in NAMESPACES))
                for name in ("old.yaml", "new.yaml"))

    def ask(*words, status=None):
        return json.loads(cli(*words, "-p", "default", "-p", new, "-o", "json", "--kubeconfig",
                              cluster.kubeconfig, status=status).stdout)

    scene, gate = Scene(cluster, chance), Gate(cluster, gpugate, tmp_path)
    try:
        gate.use("default", tmp_path / old)
        scene.start()
        ran, refused_before = wait_for(scene.observe, "each pod to run or be refused", interval=0.5)
        diff, audit = ask("diff", "--from", "default", "--from", old, status=1), ask("audit")
        gate.use("default", tmp_path / new)
        scene.restart()
        runs, refused = wait_for(scene.observe, "each pod to run or be refused", interval=0.5)
        later = ask("audit", status=0)
    finally:
        gate.remove()

    lost = {key: rules for key, rules in refused.items() if key in ran}
    assert by_owner(diff["refused"], lambda item: set(item["rules"])) == lost
    # A bare pod that was refused is nowhere to be read.
    assert by_owner(diff["admitted"], lambda item: set(item["rules"])) == {
        key: rules for key, rules in refused_before.items() if key in runs and key[1] != "Pod/pod"}
    assert by_owner(diff["changed"], lambda item: {
        re.match(r"spec\.(\w+)", field)[1] for field in item["fields"]}) == {
        key: fields for key in runs.keys() & ran.keys()
        if (fields := fields_that_differ(ran[key], runs[key]))}
    assert all(diff[key] for key in ("refused", "admitted", "changed"))

    assert by_owner(audit["blocked"], lambda item: set(item["rules"])) == lost
    everything = findings(audit, "mends", "stays", "refused")
    assert findings(audit, "refused") == {each for each in everything if each[:2] in lost}
    assert findings(audit, "stays") == everything & findings(later, "stays")
    assert all(findings(audit, restart) for restart in ("mends", "stays", "refused"))
    assert later["unmutated"] == later["blocked"] == [] and not findings(later, "mends")
