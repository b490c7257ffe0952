"""allowedTolerations and allowedPriorityClasses."""

import pytest

from support.pods import GPU, container, gpu_pod, hidden, limited, pod, workload
from support.policies import grant, profile

SPOT, RESERVED = "example.com/spot", "example.com/reserved"
NODE = "node.kubernetes.io/"
POLICY = {
    "allowedTolerations": [SPOT, "pool.example/*"],
    "allowedPriorityClasses": ["batch", "team-*"],
    "tenants": [{"namespaces": ["any"], "allowedTolerations": ["*"],
                 "allowedPriorityClasses": ["*"]}],
    "profiles": [profile("lab", {"labels": {"lab": "yes"}, "namespaces": ["lab"]},
                         tolerations=[{"key": RESERVED, "value": "lab", "effect": "NoSchedule"}]),
                 profile("batch", {"labels": {"batch": "yes"}}, priorityClassName="batch")],
    "grants": [grant("some", "toleration", "priorityClass", tolerations=[RESERVED],
                     priorityClasses=["urgent"]),
               grant("all", "toleration", "priorityClass", account="agent")]}


@pytest.fixture
def server(webhook):
    return webhook("default", POLICY)


def exists(key, effect=None):
    return {"key": key, "operator": "Exists", "effect": effect}


def tolerating(*tolerations, gpus=0, **fields):
    return pod(container(gpus=gpus), tolerations=list(tolerations), **fields)


@pytest.mark.parametrize("toleration, allowed", [
    (exists(SPOT), True), ({"key": SPOT, "value": "yes"}, True), (exists("pool.example/a"), True),
    (exists(f"{NODE}not-ready", "NoExecute"), True),
    (exists(f"{NODE}unreachable", "NoExecute"), True),
    (exists(f"{NODE}memory-pressure", "NoSchedule"), True),
    (exists(RESERVED), False), (exists(f"{SPOT}s"), False), (exists(SPOT.upper()), False),
    (exists(None), False), (exists(""), False), (exists(None, "NoSchedule"), False),
    (exists("node-role.kubernetes.io/control-plane"), False), (exists(GPU), False),
    (exists(f"{NODE}not-ready"), False), (exists(f"{NODE}unschedulable", "NoSchedule"), False)])
def test_only_listed_keys_and_those_that_kubernetes_adds_pass(server, toleration, allowed):
    outcome = server.admit(tolerating(exists(SPOT), toleration))
    assert outcome.refusals == ["toleration"] * (not allowed)
    assert allowed or f"only {SPOT}, pool.example/* (spec.tolerations[1])" in outcome.message


def test_no_list_allows_the_empty_key_or_a_node_name(server):
    assert server.admit(tolerating(exists(RESERVED)), "any").allowed
    assert server.admit(tolerating(exists(None)), "any").refusals == ["toleration"]
    outcome = server.admit(pod(nodeName="a100-1"), "any")
    assert outcome.refusals == ["toleration"] and "selector" in outcome.message.lower()


def test_a_scheduled_pod_may_be_updated(server):
    old = hidden(pod(nodeName="a100-1"))
    new = hidden(pod(container(image="registry.example/app:2"), nodeName="a100-1"))
    assert server.validate(new, old=old).allowed


def test_the_taint_of_a_requested_resource_may_be_tolerated(server):
    """The admission plugin ExtendedResourceToleration adds this."""
    assert [server.admit(pod(limited("app", {"example.com/fpga": amount}), tolerations=[
        exists("example.com/fpga", "NoSchedule")])).allowed for amount in "10"] == [True, False]


def test_a_profiles_toleration_passes_only_where_that_profile_applies(server):
    outcome = server.admit(gpu_pod(labels={"lab": "yes"}), "lab")
    assert outcome.allowed and outcome.profiles == ["gpu", "lab"]
    assert server.admit(outcome.pod | {"metadata": {"name": "copy", "labels": {"lab": "yes"}}}
                        ).refusals == ["toleration"]
    for wider in exists(RESERVED), {"key": RESERVED, "value": "another-lab"}:
        assert server.admit(tolerating(wider, gpus=1, labels={"lab": "yes"}), "lab"
                            ).refusals == ["toleration"]


def test_naming_a_daemon_set_as_owner_does_not_open_a_cordoned_node(server):
    manifest = tolerating(exists(f"{NODE}unschedulable", "NoSchedule"))
    manifest["metadata"]["ownerReferences"] = [
        {"apiVersion": "apps/v1", "kind": "DaemonSet", "name": "a", "uid": "1", "controller": True}]
    assert server.admit(manifest).refusals == ["toleration"]
    assert server.admit(manifest, user="system:serviceaccount:kube-system:daemon-set-controller"
                        ).allowed
    assert server.validate(workload("DaemonSet", pod())).warnings == []


def test_an_update_answers_only_for_the_tolerations_that_it_adds(server):
    old = hidden(tolerating(exists(RESERVED)))
    assert [server.validate(hidden(tolerating(exists(RESERVED), exists(key))), old=old).refusals
            for key in (SPOT, "example.com/other")] == [[], ["toleration"]]


@pytest.mark.parametrize("name, allowed", [
    (None, True), ("batch", True), ("team-a", True), ("batch-high", False), ("urgent", False),
    ("system-node-critical", False)])
def test_only_listed_priority_classes_pass(server, name, allowed):
    outcome = server.admit(pod(priorityClassName=name))
    assert outcome.refusals == ["priorityClass"] * (not allowed)
    assert allowed or "allowedPriorityClasses allows only batch, team-*" in outcome.message


def test_no_list_allows_a_system_class(server):
    assert [server.admit(pod(priorityClassName=name), "any").allowed
            for name in ("urgent", "system-cluster-critical")] == [True, False]


def test_a_profile_may_give_a_listed_class(server):
    outcome = server.admit(gpu_pod(labels={"batch": "yes"}))
    assert outcome.allowed and outcome.spec["priorityClassName"] == "batch"


@pytest.mark.parametrize("spec, is_named", [
    ({"tolerations": [exists(RESERVED)]}, True), ({"priorityClassName": "urgent"}, True),
    ({"tolerations": [exists("example.com/other")]}, False),
    ({"tolerations": [exists(None)]}, False), ({"nodeName": "a100-1"}, False),
    ({"priorityClassName": "other"}, False),
    ({"priorityClassName": "system-node-critical"}, False)])
def test_a_grants_lists_narrow_it(server, spec, is_named):
    assert [server.admit(pod(serviceAccountName=account, **spec)).allowed
            for account in ("default", "trusted", "agent")] == [False, is_named, True]
