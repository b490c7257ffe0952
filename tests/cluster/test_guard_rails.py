"""The guard rails where Kubernetes has a say: its sums, subresources, plugins and controllers.

The chart's webhooks keep their conditions here, so a request that they do not send fails a test.
Kueue does not run: a test makes the edits that it makes.
"""

import contextlib
import random
import re

import pytest

from cluster.gate import KINDS, client_config, refusals, registered, rules_in
from cluster.objects import debug, pods_of
from support import helm
from support.api import JSON_PATCH, STRATEGIC_PATCH
from support.pods import GPU, container, pod, pod_path, workload
from support.process import eventually, wait_for
from support.server import Server

SOURCE = "example.com/cost-center"
SPOT, SANDBOX, RESERVED = ({"key": f"example.com/{name}", "operator": "Exists"}
                           for name in ("spot", "sandbox", "reserved"))
FOREIGN = "other.example/tool:1"
POLICY = {"tenants": [
    {"namespaces": ["rails", "rails-*"], "allowedImages": ["registry.example/*"],
     "maxPerGPU": {"cpu": 12}, "allowedPriorityClasses": ["rails-batch"],
     "allowedTolerations": [SPOT["key"], SANDBOX["key"]]},
    {"namespaces": ["rails-sums"], "maxPerGPU": {"cpu": 0}},
    {"namespaces": ["rails-bare"], "allowedTolerations": []},
    {"namespaces": ["billed-*"],
     "requiredLabels": {"cost-center": {"fromNamespaceLabel": SOURCE}}}]}


@pytest.fixture(scope="module", autouse=True)
def installed(cluster, gpugate, tmp_path_factory):
    for name in "rails", "rails-sums", "rails-bare", "billed-unlabelled", "counted":
        cluster.namespace(name)
    for name in "vision", "speech":
        cluster.namespace(f"billed-{name}", {SOURCE: name})
    chart = helm.render()
    with contextlib.ExitStack() as stack:
        server = stack.enter_context(Server(
            gpugate, tmp_path_factory.mktemp("rails"), ["default", POLICY],
            ["--watch-namespaces", "--kubeconfig", cluster.kubeconfig]))
        for kind in KINDS:
            stack.enter_context(registered(cluster, server, kind, "gpugate", [
                {**each, "timeoutSeconds": 30,
                 "clientConfig": client_config(server, each["clientConfig"]["service"]["path"])}
                for each in helm.one(chart, kind)["webhooks"]]))
        yield


@pytest.fixture
def temporary(cluster):
    """temporary(API VERSION, KIND, NAME, FIELDS...) makes a cluster-wide object for one test."""
    with contextlib.ExitStack() as stack:
        def make(version, kind, name, **fields):
            cluster.admin.create({"apiVersion": version, "kind": kind, "metadata": {"name": name},
                                  **fields}).require()
            stack.callback(cluster.kubectl, "delete", kind, name, "--wait=false")
        yield make


def broken(answer):
    return rules_in(refusals(answer))


def store(cluster, manifest, namespace="rails"):
    return pod_path(namespace,
                    cluster.tenant.create(manifest, namespace).require()["metadata"]["name"])


def try_once_known(cluster, manifest, namespace="rails"):
    """A dry run, once the API server's plugins know the class that the pod names."""
    def answered():
        answer = cluster.tenant.create(manifest, namespace, dry_run=True)
        return (answer.ok or "gpugate" in answer.message) and answer
    return wait_for(answered, "the API server to know the class")


def test_an_image_cannot_be_swapped_in_later(cluster):
    path = store(cluster, pod(name="images", initContainers=[
        container("init"), container("sidecar", restartPolicy="Always")]))
    for image, rules in (FOREIGN, {"image"}), ("registry.example/tool:2", set()):
        for place in "containers/0", "initContainers/0", "initContainers/1":
            assert broken(cluster.tenant.patch(path, [
                {"op": "replace", "path": f"/spec/{place}/image", "value": image}],
                JSON_PATCH)) == rules
        assert broken(debug(cluster.tenant, "rails", "images",
                            container("debug", image=image))) == rules


def random_gpu_pod(pick):
    def asking(name, **fields):
        return container(name, resources={pick(["requests", "limits"]): {
            "cpu": f"{pick(range(1, 9000))}m"}}, **fields)

    containers = [asking(f"c{number}") for number in range(pick([1, 2]))]
    containers[0]["resources"].setdefault("limits", {})[GPU] = "1"
    own = pick([None, None, {"requests": {"cpu": "60"}}, {"limits": {"cpu": "70"}}])
    if own and pick([True, False]):
        containers = [container(gpus=1)]
    return pod(*containers, resources=own, runtimeClassName=pick([None, "heavy"]), initContainers=[
        asking(f"i{number}", restartPolicy=pick([None, "Always"]))
        for number in range(pick([0, 1, 2, 3]))])


def test_requests_are_summed_as_kubernetes_sums_them(cluster, temporary):
    """A ResourceQuota shares the scheduler's function, and its refusal gives the sum."""
    temporary("node.k8s.io/v1", "RuntimeClass", "heavy", handler="heavy",
              overhead={"podFixed": {"cpu": "250m"}})
    cluster.admin.create({"apiVersion": "v1", "kind": "ResourceQuota", "metadata": {"name": "none"},
                          "spec": {"hard": {"requests.cpu": "0"}}}, "counted").require()
    wait_for(lambda: "exceeded quota" in cluster.tenant.create(
        pod(container(resources={"requests": {"cpu": "1"}}), runtimeClassName="heavy"), "counted",
        dry_run=True).message, "the quota")
    pick = random.Random(1).choice
    for _ in range(60):
        manifest = random_gpu_pod(pick)
        theirs, ours = (cluster.tenant.create(manifest, namespace, dry_run=True).message
                        for namespace in ("counted", "rails-sums"))
        total = re.search(r"requested: requests.cpu=(\w+)", theirs)
        assert total and f"requests {total[1]} cpu for 1 GPU" in ours, (manifest, theirs, ours)


def test_a_resize_is_held_to_the_ratio(cluster):
    path = store(cluster, pod(container(resources={"requests": {"cpu": "4"}, "limits": {GPU: "1"}}),
                              name="resized"))
    assert [broken(cluster.admin.patch(f"{path}/resize", {"spec": {"containers": [
        {"name": "app", "resources": {"requests": {"cpu": cpu}}}]}}, STRATEGIC_PATCH))
        for cpu in ("12", "13", "2")] == [set(), {"gpuRatio"}, set()]


def test_the_clusters_default_class_must_be_listed(cluster, temporary):
    temporary("scheduling.k8s.io/v1", "PriorityClass", "rails-batch", value=1)
    temporary("scheduling.k8s.io/v1", "PriorityClass", "rails-usual", value=9, globalDefault=True)
    named = try_once_known(cluster, pod(priorityClassName="rails-usual"))
    assert broken(named) == {"priorityClass"} and "default class" not in named.message
    assert try_once_known(cluster, pod(priorityClassName="rails-batch")).ok
    unnamed = try_once_known(cluster, pod())
    cluster.admin.patch("/apis/scheduling.k8s.io/v1/priorityclasses/rails-usual",
                        {"globalDefault": False}).require()
    wait_for(lambda: try_once_known(cluster, pod()).ok, "the default to go")
    assert broken(unnamed) == {"priorityClass"} and "default class" in unnamed.message


def test_a_toleration_cannot_be_added_later(cluster):
    path = store(cluster, pod(name="tolerant"))
    assert [broken(cluster.tenant.patch(
        path, [{"op": "add", "path": "/spec/tolerations/-", "value": each}], JSON_PATCH))
        for each in (RESERVED, {"operator": "Exists"}, SPOT)] == [{"toleration"}] * 2 + [set()]


def test_a_daemon_set_needs_nothing_listed_and_its_pods_can_be_updated(cluster, temporary):
    temporary("v1", "Node", "rails")
    answer = cluster.tenant.create(workload("DaemonSet", pod(name="agent")), "rails-bare")
    assert answer.ok and answer.warnings == []
    # The API server taints a new node, and only a kubelet would have that taken off.
    cluster.admin.patch("/api/v1/nodes/rails", {"spec": {"taints": []}}).require()
    [made] = pods_of(cluster, "rails-bare", "agent")
    assert "node.kubernetes.io/unschedulable" in {
        each["key"] for each in made["spec"]["tolerations"]}
    assert broken(cluster.tenant.patch(pod_path("rails-bare", made["metadata"]["name"]), {
        "spec": {"containers": [{"name": "app", "image": "registry.example/app:2"}]}},
        STRATEGIC_PATCH)) == set()
    cluster.kubectl("delete", "daemonset", "agent", "-n", "rails-bare", "--wait=false")


def test_a_runtime_class_works_where_its_toleration_is_listed(cluster, temporary):
    temporary("node.k8s.io/v1", "RuntimeClass", "sandbox", handler="sandbox",
              scheduling={"tolerations": [SANDBOX]})
    listed, unlisted = (try_once_known(cluster, pod(runtimeClassName="sandbox"), namespace)
                        for namespace in ("rails", "rails-bare"))
    assert SANDBOX in listed.require()["spec"]["tolerations"]
    assert broken(unlisted) == {"toleration"} and SANDBOX["key"] in unlisted.message


@pytest.mark.parametrize("namespace, rules", [("rails", set()), ("rails-bare", {"toleration"})])
def test_kueue_can_start_a_pod_on_a_flavour_whose_toleration_is_listed(cluster, namespace, rules):
    path = store(cluster, pod(container(gpus=1), name="queued", schedulingGates=[
        {"name": "kueue.x-k8s.io/admission"}]), namespace)
    assert broken(cluster.admin.patch(path, [
        {"op": "remove", "path": "/spec/schedulingGates"},
        {"op": "add", "path": "/spec/nodeSelector", "value": {"example.com/flavour": "spot"}},
        {"op": "add", "path": "/spec/tolerations/-", "value": SPOT}], JSON_PATCH)) == rules


def test_one_entry_bills_each_team_and_no_team_can_change_that(cluster):
    for team in "vision", "speech":
        cluster.tenant.create(workload("ReplicaSet", pod(name="web")), f"billed-{team}").require()
        [made] = pods_of(cluster, f"billed-{team}", "web")
        assert made["metadata"]["labels"]["cost-center"] == team
    forged = cluster.tenant.create(pod(labels={"cost-center": "speech"}), "billed-vision")
    assert broken(forged) == {"label"} and 'must be "vision"' in forged.message
    path = store(cluster, pod(name="billed"), "billed-vision")
    assert [broken(cluster.tenant.patch(path, {"metadata": {"labels": labels}})) for labels in (
        {"cost-center": "speech"}, {"cost-center": None}, None, {"more": "x"})] == [
        {"label"}] * 3 + [set()]
    assert cluster.tenant.patch(f"{path}/status", {"metadata": {"labels": None}}).status == 403
    assert cluster.tenant.patch("/api/v1/namespaces/billed-vision",
                                {"metadata": {"labels": {SOURCE: "speech"}}}).status == 403


def test_a_namespace_without_the_label_is_told_so_until_it_has_one(cluster):
    def attempt(labels=None):
        return cluster.tenant.create(pod(labels=labels), "billed-unlabelled", dry_run=True)

    for answer in attempt(), attempt({"cost-center": "vision"}), attempt({"cost-center": ""}):
        assert broken(answer) == {"label"}
        assert SOURCE in answer.message and "label the namespace" in answer.message
    cluster.namespace("billed-unlabelled", {SOURCE: "new"})
    eventually(lambda: attempt().body["metadata"].get("labels"), {"cost-center": "new"})
