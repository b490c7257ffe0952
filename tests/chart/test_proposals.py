"""The MutatingAdmissionPolicy proposes an account, and the webhook decides.

No SCC admission runs here. What it would see is the pod as it is with no webhook registered.
"""

import contextlib
import json
import random
import re

import pytest

from cluster.installed import installed
from support import helm
from support.chart_pods import HOST_PATH, container, limited, pod
from support.pods import PRIVILEGED
from support.policies import profile
from support.process import eventually, run

API = "--api-versions=admissionregistration.k8s.io/v1beta1/MutatingAdmissionPolicy"
ACCOUNT = "nvidia-deviceplugin"
NAMESPACES = {"nvidia": {}, "lab-a": {"lab": "a"}, "lab-b": {"lab": "b", "closed": "yes"},
              "plain": {}}
ROOT = pod(container(gpus=1, securityContext=PRIVILEGED))
LABS = {"labelsTrusted": True, "matchExpressions": [
    {"key": "lab", "operator": "In", "values": ["a", "b"]},
    {"key": "closed", "operator": "DoesNotExist"}]}
POLICIES, PODS = 5, 60


@pytest.fixture(scope="module", autouse=True)
def namespaces(cluster):
    for name, labels in NAMESPACES.items():
        cluster.namespace(name, labels, accounts=[ACCOUNT, "other"])
    cluster.namespace("marked", accounts=["marker"])


def account(cluster, manifest, namespace):
    return cluster.tenant.create(manifest, namespace, dry_run=True).require()["spec"][
        "serviceAccountName"]


def values_of(presets, custom):
    marker = profile("marker", {"namespaces": ["marked"]}, serviceAccountName="marker")
    return {"mutatingAdmissionPolicy": {"enabled": True}, "watchNamespaces": True, "policy": {
        "presets": presets, "custom": custom,
        "files": {"more.yaml": {"helpText": "Ask.", "profiles": [marker]}}}}


@contextlib.contextmanager
def proposing(cluster, values):
    """The chart's policy, for the tenant alone: an admin's pod shows the same cluster without."""
    objects = [found for found in helm.render(values, API)
               if found["kind"].startswith("MutatingAdmissionPolicy")]
    helm.one(objects, "MutatingAdmissionPolicy")["spec"]["matchConditions"].append(
        {"name": "tenant", "expression": "request.userInfo.username == 'tenant'"})
    listed = {"apiVersion": "v1", "kind": "List", "items": objects}
    cluster.kubectl("create", "-f", "-", input=listed)
    try:
        eventually(lambda: account(cluster, ROOT, "marked"), "marker")
        yield
    finally:
        cluster.kubectl("delete", "-f", "-", input=listed)
        eventually(lambda: account(cluster, ROOT, "marked"), "default")


def adding(capability):
    return container(gpus=1, securityContext={"capabilities": {"add": [capability]}})


def test_it_proposes_only_for_a_pod_that_needs_an_scc(cluster):
    needy = [ROOT, pod(volumes=HOST_PATH), pod(hostPID=True), pod(adding("IPC_LOCK")),
             pod(initContainers=[container("init", securityContext=PRIVILEGED)]),
             pod(limited("deviceclass.resource.kubernetes.io/gpu.nvidia.com"), hostNetwork=True)]
    others = [pod(container(gpus=1), securityContext={"fsGroup": 1000}),
              pod(adding("NET_BIND_SERVICE")),
              pod(hostPID=True, metadata={"annotations": {"openshift.io/required-scc": "anyuid"}})]
    with proposing(cluster, values_of(["default"], {
            "namespaceSets": {"labs": LABS, "trusted": ["nvidia", "@labs"]}})):
        assert {account(cluster, manifest, "nvidia") for manifest in needy} == {ACCOUNT}
        assert {account(cluster, manifest, "nvidia") for manifest in others} == {"default"}
        assert account(cluster, pod(hostPID=True, serviceAccountName="other"), "nvidia") == "other"
        assert [name for name in NAMESPACES if account(cluster, ROOT, name) == ACCOUNT] == [
            "nvidia", "lab-a"]


def test_the_server_is_told_whether_it_runs(gpugate, tmp_path):
    for enabled in True, False:
        words = helm.mounted_arguments(
            helm.render({"mutatingAdmissionPolicy": {"enabled": enabled}}), "Deployment",
            tmp_path / str(enabled))
        merged = run(gpugate, "policy", *words[1:words.index("--listen")]).stdout
        assert ("accountProposals: true" in merged) == enabled


def generated_values(draw):
    def match():
        return {"namespaces": draw.sample(["nvidia", "lab-*", "@labs", "lab-b"], 2),
                **draw.choice([{}, {"labels": {"tier": "a"}}, {"containers": "all"}])}

    presets = draw.choice([["default"], ["openshift"], ["openshift-platform", "jetson"]])
    return values_of(presets + draw.choice([[], ["permissive"], ["permissive"]]), {
        "namespaceSets": {"labs": LABS, "trusted": draw.sample(["nvidia", "@labs"], 1)},
        "exempt": {"namespaces": draw.choice([[], [], ["@labs"], ["lab-b"]])},
        "profiles": [profile(name, match(), serviceAccountName=draw.choice([ACCOUNT, "other"]),
                             **draw.choice([{}, {"imagePullSecrets": [{"name": name}]}]))
                     for name in draw.sample(["first", "second"], draw.randint(0, 2))]})


def generated_pod(draw):
    def some(**choices):
        return {key: value for key, value in choices.items() if draw.random() < 0.25}

    context = draw.choice([PRIVILEGED, PRIVILEGED, {"capabilities": {"add": ["IPC_LOCK"]}}, {}])
    annotations = some(**{"gpugate.io/skip-profiles": "gpu-account", "note": "mine",
                          "openshift.io/required-scc": draw.choice(["privileged", "anyuid"])})
    return pod(container(gpus=draw.choice([0, 1, 1]), securityContext=context),
               metadata={"name": "pod", "annotations": annotations, **some(labels={"tier": "a"})},
               **some(volumes=HOST_PATH, nodeSelector={"kubernetes.io/arch": "arm64"},
                      serviceAccountName=draw.choice(["default", "other"]),
                      automountServiceAccountToken=False))


def stored(client, manifest, namespace):
    answer = client.create(manifest, namespace, dry_run=True)
    if not answer.ok:
        return answer.message
    kept = {"spec": answer.body["spec"],
            **{key: answer.body["metadata"].get(key) for key in ("labels", "annotations")}}
    return json.loads(re.sub(r"kube-api-access-\w+", "token", json.dumps(kept)))


@pytest.mark.parametrize("seed", range(POLICIES))
def test_the_stored_pod_is_the_same_with_and_without_it(cluster, gpugate, tmp_path, seed):
    draw = random.Random(seed)
    values = generated_values(draw)
    cases = [(generated_pod(draw), draw.choice([*NAMESPACES])) for _ in range(PODS)]
    with proposing(cluster, values):
        assert [case for case in cases if stored(cluster.tenant, *case) != stored(
            cluster.admin, *case)], "nothing was proposed"
        with installed(cluster, gpugate, tmp_path, values):
            for case in cases:
                assert stored(cluster.tenant, *case) == stored(cluster.admin, *case), (case, values)
