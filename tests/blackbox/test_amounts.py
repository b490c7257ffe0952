"""An amount of GPUs that no node could hold is refused under any policy.

Past int64 the scheduler and the kubelet read it as no GPU, while it would escape hiding here.
"""

import pytest

from support.pods import GPU, container, limited, pod, workload
from support.policies import grant

MIG = "nvidia.com/mig-1g.5gb"
OLD = "alpha.kubernetes.io/nvidia-gpu"
LAX = {"gpuResources": ["amd.com/gpu"], "renameResources": {OLD: GPU}}
POLICIES = {
    "no limit": [LAX],
    "multi-tenant": ["default", "multi-tenant", LAX],
    "rule ignored": [LAX, {"rules": {"gpuLimit": "ignore"}}],
    "rule warns": [LAX, {"rules": {"gpuLimit": "warn"}, "maxGPUsPerPod": 1}],
    "granted": [LAX, {"grants": [grant("all", "*", account="*", namespace="*")]}]}
TOO_MANY = {
    **{amount: pod(limited("app", {GPU: amount}))
       for amount in ("10E", "8Ei", "1e19", "1e30", str(2 ** 63), str(2 ** 64), str(2 ** 64 + 1))},
    "a number": pod(limited("app", {GPU: 1e19})),
    "a request": pod(container(resources={"requests": {GPU: "10E"}})),
    "a slice": pod(limited("app", {MIG: "10E"})),
    "the site's resource": pod(limited("app", {"amd.com/gpu": "10E"})),
    "renamed": pod(limited("app", {OLD: "10E"})),
    "an init container": pod(initContainers=[limited("init", {GPU: "10E"})]),
    "a sum": pod(limited("a", {GPU: "5E"}), limited("b", {GPU: "5E"})),
    "a sum with a sidecar": pod(limited("app", {GPU: "5E"}), initContainers=[
        limited("sidecar", {GPU: "5E"}, restartPolicy="Always")]),
    "a sum that wraps to one": pod(*[limited(name, {GPU: str(amount)}) for name, amount in zip(
        "abc", (2 ** 63 - 1, 2 ** 63 - 1, 3))]),
}


@pytest.mark.parametrize("policies", POLICIES.values(), ids=POLICIES)
def test_they_are_refused_whatever_the_policy(webhook, policies):
    server = webhook(*policies)
    assert [name for name, manifest in TOO_MANY.items()
            if set(server.admit(manifest).refusals) != {"gpuLimit"}] == []


def test_the_refusal_offers_no_grant(webhook):
    message = webhook(LAX).admit(TOO_MANY["10E"]).message
    assert "node" in message and "grant" not in message


def test_what_a_node_could_hold_is_admitted(webhook):
    assert webhook(LAX).admit(pod(limited("app", {GPU: "1k", "memory": "10E"}))).allowed


def test_a_workloads_author_is_warned(webhook):
    [warning] = webhook(LAX).admit(workload("Job", TOO_MANY["a sum"])).warnings
    assert warning.startswith("its pods will be refused: gpuLimit: ")


def test_such_a_pod_from_before_can_still_be_deleted(webhook):
    old = TOO_MANY["10E"]
    held = {**old, "metadata": {"name": "pod", "finalizers": ["example.com/hold"]}}
    assert webhook(LAX).admit(old, old=held).allowed
