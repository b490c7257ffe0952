"""Which profiles a pod matches, and which of its containers get the additions."""

import pytest

from support.pods import ARM64, GPU, affinity, container, env, gpu_pod, limited, pod, variables
from support.policies import profile

ARCH = "kubernetes.io/arch"
POLICY = {
    "namespaceSets": {"labs": ["lab-*"], "nested": ["@labs", "other"]},
    "gpuResources": ["example.com/gpu", "amd.com/gpu"],
    "profiles": [
        profile("gpu", env=env(GPU="1")),
        profile("place", {"namespaces": ["@nested"]}, env=env(PLACE="1")),
        profile("label", {"labels": {"team": "robots", "tier": "a*"}}, env=env(LABEL="1")),
        profile("node", {"nodeLabels": ARM64}, env=env(NODE="1")),
        profile("tpu", {"resources": ["google.com/tpu"]}, env=env(TPU="1")),
        profile("all", {"namespaces": ["every"], "containers": "all"}, env=env(ALL="1")),
    ]}


@pytest.fixture
def server(webhook):
    return webhook(POLICY)


@pytest.mark.parametrize("resources, requests", [
    *[({"limits": {GPU: amount}}, True) for amount in ("1", 2, "1k", "1e3", "1Ki", "+1", "01")],
    *[({"limits": {GPU: amount}}, False) for amount in ("0", 0, "-1", "0k", "0e3")],
    ({"requests": {GPU: "1"}}, True),
    ({"limits": {"cpu": "1"}, "requests": {GPU: "1"}}, True),
    ({"limits": {GPU: "0"}, "requests": {GPU: "1"}}, False),
    ({"limits": {"nvidia.com/gpu.shared": "1"}}, True),
    ({"limits": {"nvidia.com/mig-1g.10gb.me": "1"}}, True),
    ({"limits": {"example.com/gpu": "1"}}, True),
    ({"limits": {"amd.com/gpu": "1"}}, False),
    ({"limits": {"nvidia.com/gpumem": "1"}}, False),
    ({"limits": None}, False),
    (None, False),
], ids=str)
def test_a_request_is_a_limit_or_else_a_request_above_zero(server, resources, requests):
    assert server.admit(pod(container(resources=resources))).changed == requests


@pytest.mark.parametrize("fields", [{}, {"restartPolicy": "Always"}], ids=["init", "sidecar"])
def test_init_containers_count(server, fields):
    outcome = server.admit(pod(initContainers=[container("init", gpus=1, **fields)]))
    assert variables(outcome.spec["initContainers"][0]) == {"GPU": "1"}
    assert outcome.first == container()


def test_each_container_gets_only_what_it_matches(server):
    outcome = server.admit(pod(container("a", gpus=1), limited("b", {"google.com/tpu": "4"}),
                               container("c")))
    assert [variables(each) for each in outcome.spec["containers"]] == [
        {"GPU": "1"}, {"TPU": "1"}, {}]
    assert outcome.unrecorded == {"gpugate.io/profiles": "gpu,tpu"}


def test_containers_all_needs_no_request(server):
    outcome = server.admit(pod(initContainers=[container("init")]), "every")
    assert variables(outcome.first) == variables(outcome.spec["initContainers"][0]) == {"ALL": "1"}


@pytest.mark.parametrize("namespace, matches", [
    ("lab-1", True), ("other", True), ("lab", False), ("my-lab-1", False), ("others", False)])
def test_namespaces(server, namespace, matches):
    assert ("place" in server.admit(gpu_pod(), namespace).profiles) == matches


def test_the_namespace_is_the_requests(server):
    manifest = gpu_pod()
    manifest["metadata"]["namespace"] = "other"
    assert server.admit(manifest, "team").profiles == ["gpu"]


@pytest.mark.parametrize("labels, matches", [
    ({"team": "robots", "tier": "alpha", "more": "x"}, True),
    ({"team": "robots"}, False),
    ({"team": "Robots", "tier": "a"}, False)], ids=str)
def test_all_labels_must_hold(server, labels, matches):
    assert ("label" in server.admit(gpu_pod(labels=labels)).profiles) == matches


@pytest.mark.parametrize("spec, confined", [
    ({"nodeSelector": ARM64}, True),
    ({"nodeSelector": {ARCH: "amd64"}}, False),
    ({"affinity": affinity([(ARCH, "In", ["arm64"]), ("zone", "In", ["a"])])}, True),
    ({"affinity": affinity([(ARCH, "In", ["arm64"])], [(ARCH, "In", ["arm64"])])}, True),
    ({"affinity": affinity([(ARCH, "In", ["arm64"])], [("zone", "In", ["a"])])}, False),
    ({"affinity": affinity([(ARCH, "In", ["arm64", "amd64"])])}, False),
    ({"affinity": affinity([(ARCH, "NotIn", ["arm64"])])}, False),
    ({"affinity": affinity([(ARCH, "Exists", [])])}, False),
    ({"affinity": affinity()}, False),
    ({"affinity": {"nodeAffinity": {"preferredDuringSchedulingIgnoredDuringExecution": [
        {"weight": 1, "preference": {"matchExpressions": [
            {"key": ARCH, "operator": "In", "values": ["arm64"]}]}}]}}}, False),
])
def test_node_labels_need_the_pod_to_be_confined(server, spec, confined):
    assert ("node" in server.admit(gpu_pod(**spec)).profiles) == confined


@pytest.mark.parametrize("declined, left", [
    ("gpu", ["place"]), ("place, gpu", []), ("*", []), ("gp", ["gpu", "place"])])
def test_a_pod_may_decline_profiles(server, declined, left):
    outcome = server.admit(gpu_pod(annotations={"gpugate.io/skip-profiles": declined}), "other")
    assert outcome.profiles == left
    assert sorted(variables(outcome.first)) == [name.upper() for name in left]


def test_the_profiles_annotation_is_not_trusted(server):
    outcome = server.admit(gpu_pod(annotations={"gpugate.io/profiles": "gpu,tegra"}))
    assert variables(outcome.first) == {"GPU": "1"}
    assert outcome.profiles == ["gpu"]


@pytest.mark.parametrize("spec, matches", [
    ({}, True),
    ({"nodeSelector": {"zone": "a"}}, True),
    ({"nodeSelector": {"model": "t4"}}, False),
    ({"nodeSelector": {"pool": ""}}, False),
    ({"affinity": affinity([("model", "In", ["t4", "l4"])])}, False),
    ({"affinity": affinity([("model", "Exists", [])])}, False),
    ({"affinity": affinity([("model", "In", ["t4"])], [("model", "In", ["l4"])])}, False),
    ({"affinity": affinity([("model", "In", ["t4"])], [("zone", "In", ["a"])])}, True),
    ({"affinity": affinity([("model", "NotIn", ["t4"])])}, True),
    ({"affinity": affinity([("model", "DoesNotExist", [])])}, True),
])
def test_unless_node_labels_leaves_out_a_pod_confined_by_any_key(webhook, spec, matches):
    server = webhook({"profiles": [
        profile("p", {"unlessNodeLabels": ["model", "pool"]}, env=env(A="1"))]})
    assert server.admit(gpu_pod(**spec)).changed == matches
