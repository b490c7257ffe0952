"""gpuPool: on every route to a node, a tenant's GPU pod can reach only its pool."""

import pytest

from blackbox.scheduling import fits
from support.pods import (CLAIM, PRODUCT, affinity, container, env, gpu_pod, pinned_to, pod,
                          with_spec, workload)
from support.policies import grant, profile

POOL = ["Tesla-T4", "NVIDIA-L4"]
NODES = {name: {"metadata.name": name, "zone": zone, **({PRODUCT: product} if product else {})}
         for name, zone, product in (("t4", "a", POOL[0]), ("l4", "b", POOL[1]),
                                     ("h100", "a", "H100"), ("bare", "b", None))}
POLICY = {
    "tenants": [{"namespaces": ["team"], "gpuPool": {PRODUCT: POOL}},
                {"namespaces": ["both"], "gpuPool": {PRODUCT: POOL, "zone": ["a"]}},
                {"namespaces": ["single"], "gpuPool": {PRODUCT: POOL[:1]}}],
    "profiles": [profile("t4", {"nodeLabels": {PRODUCT: POOL[0]}}, env=env(T4="1")),
                 profile("unchosen", {"unlessNodeLabels": [PRODUCT]}, env=env(ANY="1"))],
    "grants": [grant("anywhere", "gpuPool")]}


@pytest.fixture
def server(webhook):
    """gpuBypass would refuse a pod that names its node, before its pool came into question."""
    return webhook("default", POLICY, {"rules": {"gpuBypass": "ignore"}})


def reach(outcome):
    assert outcome.allowed, outcome.message
    return [name for name, node in NODES.items() if fits(outcome.spec, node)]


def terms(*entries):
    return {"nodeAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": {
        "nodeSelectorTerms": list(entries)}}}


IN_A = {"matchExpressions": [{"key": "zone", "operator": "In", "values": ["a"]}]}
ROUTES = {
    "nothing": ({}, ["t4", "l4"]),
    "null": ({"affinity": {"nodeAffinity": None}}, ["t4", "l4"]),
    "another selector": ({"nodeSelector": {"zone": "a"}}, ["t4"]),
    "selector": ({"nodeSelector": {PRODUCT: POOL[1]}}, ["l4"]),
    "term": ({"affinity": affinity([(PRODUCT, "In", POOL[:1])])}, ["t4"]),
    "second term": ({"affinity": affinity([(PRODUCT, "In", POOL[:1])], [("zone", "In", ["b"])])},
                    ["t4", "l4"]),
    "Exists": ({"affinity": affinity([(PRODUCT, "Exists", [])])}, ["t4", "l4"]),
    "NotIn": ({"affinity": affinity([(PRODUCT, "NotIn", POOL[:1])])}, ["l4"]),
    "empty term": ({"affinity": terms({}, IN_A)}, ["t4"]),
    "preference": ({"affinity": {"nodeAffinity": {
        "preferredDuringSchedulingIgnoredDuringExecution": [{"weight": 9, "preference": {
            "matchExpressions": [{"key": PRODUCT, "operator": "In", "values": ["H100"]}]}}]}}},
        ["t4", "l4"]),
    "matchFields inside": ({"affinity": pinned_to("t4")}, ["t4"]),
    "matchFields outside": ({"affinity": pinned_to("h100")}, []),
    "nodeName inside": ({"nodeName": "l4"}, ["l4"]),
    "nodeName outside": ({"nodeName": "h100"}, []),
}


@pytest.mark.parametrize("spec, nodes", ROUTES.values(), ids=ROUTES)
def test_a_pod_reaches_the_part_of_the_pool_that_it_asks_for(server, spec, nodes):
    outcome = server.admit(gpu_pod(**spec))
    assert reach(outcome) == nodes and outcome.warnings == []


@pytest.mark.parametrize("route", sorted(ROUTES.keys() - {"selector", "term"}))
def test_a_pod_that_escaped_mutation_is_refused(server, route):
    assert set(server.validate(gpu_pod(**ROUTES[route][0])).refusals) == {"gpuPool"}


@pytest.mark.parametrize("spec", [
    {"nodeSelector": {PRODUCT: "H100"}},
    {"nodeSelector": {PRODUCT: ""}},
    {"nodeSelector": {PRODUCT: "H100"}, "affinity": affinity([(PRODUCT, "In", POOL)])},
    {"affinity": affinity([(PRODUCT, "In", ["H100"])])},
    {"affinity": affinity([(PRODUCT, "In", ["H100"])], [(PRODUCT, "In", ["A100"])])},
    {"affinity": affinity([(PRODUCT, "NotIn", POOL)])},
    {"affinity": affinity([(PRODUCT, "DoesNotExist", [])])},
], ids=str)
def test_selecting_outside_the_pool_is_refused_and_not_left_pending(server, spec):
    outcome = server.admit(gpu_pod(**spec))
    assert set(outcome.refusals) == {"gpuPool"}
    assert [word for word in (PRODUCT, *POOL) if word not in outcome.message] == []


@pytest.mark.parametrize("own", [affinity([(PRODUCT, "In", [POOL[0], "H100"])]), affinity(
    [(PRODUCT, "In", POOL[:1])], [(PRODUCT, "In", ["H100"])])], ids=["values", "terms"])
def test_so_is_a_choice_that_is_partly_outside(server, own):
    assert server.admit(gpu_pod(affinity=own)).refusals == ["gpuPool"]


def test_every_key_of_a_pool_holds(server):
    assert reach(server.admit(gpu_pod(), "both")) == ["t4"]
    assert server.admit(gpu_pod(nodeSelector={"zone": "b"}), "both").refusals == ["gpuPool"]


def test_it_is_for_pods_with_a_gpu_or_a_claim(server):
    assert reach(server.admit(pod(initContainers=[container("init", 1)]))) == ["t4", "l4"]
    assert reach(server.admit(pod(resourceClaims=[CLAIM]))) == ["t4", "l4"]
    assert reach(server.admit(pod(nodeSelector={PRODUCT: "H100"}))) == ["h100"]
    assert reach(server.admit(gpu_pod(), "other")) == list(NODES)


def test_a_pod_cannot_decline_it(server):
    assert reach(server.admit(gpu_pod(annotations={"gpugate.io/skip-profiles": "*"}))) == [
        "t4", "l4"]


def test_a_grant_opens_other_nodes(server):
    assert reach(server.admit(gpu_pod(nodeSelector={PRODUCT: "H100"},
                                      serviceAccountName="trusted"))) == ["h100"]


def test_a_rule_that_only_warns_strands_no_pod(webhook):
    outcome = webhook({"gpuPool": {PRODUCT: POOL}, "rules": {"gpuPool": "warn"}}).admit(
        gpu_pod(nodeSelector={PRODUCT: "H100"}))
    assert reach(outcome) == ["h100"]
    assert [text.partition(":")[0] for text in outcome.warnings] == ["gpuPool"]


def test_a_tenant_replaces_the_top_levels_pool(webhook):
    server = webhook({"gpuPool": {PRODUCT: POOL},
                      "tenants": [{"namespaces": ["lab"], "gpuPool": {PRODUCT: ["H100"]}}]})
    assert [reach(server.admit(gpu_pod(), name)) for name in ("team", "lab")] == [
        ["t4", "l4"], ["h100"]]


def test_a_profiles_selector_outside_the_pool_does_not_get_the_pod_refused(webhook):
    outcome = webhook({"gpuPool": {PRODUCT: POOL},
                       "profiles": [profile("fast", nodeSelector={PRODUCT: "H100"})]}).admit(
        gpu_pod())
    assert reach(outcome) == ["t4", "l4"] and outcome.audit["skipped"] == "fast"


def test_what_is_added_for_the_pool_changes_no_match_on_the_second_call(server):
    first = server.admit(gpu_pod(), "single")
    assert reach(first) == ["t4"]
    first.spec["containers"].append(container("late", 1))
    second = server.admit(first.pod, "single")
    assert second.profiles == first.profiles
    assert second.spec["containers"][1]["env"] == second.first["env"]


@pytest.mark.parametrize("kind", ["Deployment", "DaemonSet", "CronJob"])
def test_a_workloads_author_is_warned(server, kind):
    assert ["outside the GPU pool" in text for text in server.admit(
        workload(kind, gpu_pod())).warnings] == [True] * (kind == "DaemonSet")
    [warning] = server.admit(workload(kind, gpu_pod(nodeSelector={PRODUCT: "H100"}))).warnings
    assert warning.startswith("its pods will be refused: gpuPool: ")


@pytest.mark.parametrize("change", [{"nodeSelector": {PRODUCT: "H100"}},
                                    {"affinity": affinity([(PRODUCT, "In", ["H100"])])},
                                    {"affinity": pinned_to("h100")},
                                    {"nodeSelector": {"zone": "a"}}], ids=str)
def test_a_gated_pod_from_before_the_pool_cannot_be_steered_outside(server, change):
    old = gpu_pod(schedulingGates=[{"name": "example.com/queue"}])
    assert server.admit(with_spec(old, **change), old=old).refusals == ["gpuPool"]
    assert server.admit(with_spec(old, nodeSelector={PRODUCT: POOL[0]}), old=old).allowed


def test_a_running_pod_from_before_the_pool_can_be_labelled(server):
    old = gpu_pod(nodeName="h100", nodeSelector={PRODUCT: "H100"})
    outcome = server.admit({**old, "metadata": {"name": "pod", "labels": {"a": "b"}}}, old=old)
    assert outcome.allowed and not outcome.changed
