"""The main job, through a real API server, as a user who is not an admin."""

import base64
import json

import pytest

from cluster.gate import refusals, rules_in
from cluster.objects import comparable, debug, pods_of
from cluster.stand_in import stand_in
from support import ROOT
from support.api import JSON_PATCH
from support.pods import (ARM64, DRIVER_CAPABILITIES, GPU_TOLERATION, PRIVILEGED, container,
                          hidden, host_mounts, pod, pod_path, review, variables, workload)
from support.policies import TEGRA_MOUNTS
from support.process import wait_for
from support.server import patched


def jetson_pod(name):
    return pod(container(gpus=1), name=name, nodeSelector=ARM64)


def audit_annotations(cluster, name):
    def find():
        return [event["annotations"] for event in cluster.audit_events()
                if event["verb"] == "create" and event["objectRef"].get("name") == name]

    return wait_for(find, f"the audit event of {name}")[0]


def test_a_deployments_gpu_pod_is_stored_ready_to_run(cluster, gate):
    gate.use("default")
    applied = cluster.kubectl("apply", "-n", "nvidia", "-f", "-", user="tenant",
                              input=workload("Deployment", jetson_pod("infer")))
    assert applied.stderr == ""

    [stored] = pods_of(cluster, "nvidia", "infer")
    [app] = stored["spec"]["containers"]
    assert variables(app) == {
        "NVIDIA_DRIVER_CAPABILITIES": DRIVER_CAPABILITIES,
        "LD_LIBRARY_PATH": "/usr/lib/aarch64-linux-gnu/tegra:/usr/local/cuda/lib64"}
    assert GPU_TOLERATION in stored["spec"]["tolerations"]
    assert stored["spec"]["serviceAccountName"] == "nvidia-deviceplugin"
    assert app["securityContext"] == PRIVILEGED
    assert host_mounts(stored["spec"]) == TEGRA_MOUNTS
    assert stored["metadata"]["annotations"]["gpugate.io/profiles"] == "gpu,gpu-account,tegra"


@pytest.mark.parametrize("namespace, remedy", [
    ("team", "ask an admin for a grant"),
    ("nvidia", "set serviceAccountName to nvidia-deviceplugin")])
def test_a_privileged_pod_is_refused_with_a_remedy(cluster, gate, namespace, remedy):
    gate.use("default")
    done = cluster.kubectl("create", "-n", namespace, "-f", "-", user="tenant", check=False,
                           input=pod(container(securityContext=PRIVILEGED), name="root"))
    assert done.returncode == 1
    assert done.stderr.endswith(
        f'denied the request: refused for service account "default" in namespace "{namespace}" '
        '(privileged: container "app" is privileged):\n'
        '- privileged: container "app" is privileged '
        f'(spec.containers[0].securityContext.privileged). Remove the field, or {remedy}.\n')
    assert cluster.admin.get(pod_path(namespace, "root")).status == 404


def test_an_account_of_the_granted_name_gives_nothing_in_another_namespace(cluster, gate):
    gate.use("default")
    cluster.namespace("team", accounts=["nvidia-deviceplugin"])
    manifest = pod(container(securityContext=PRIVILEGED), serviceAccountName="nvidia-deviceplugin")
    assert cluster.tenant.create(manifest, "nvidia", dry_run=True).ok
    assert rules_in(refusals(cluster.tenant.create(manifest, "team"))) == {"privileged"}


def test_kubectl_debug_may_add_a_container_but_not_a_privileged_one(cluster, gate):
    gate.use("default")
    cluster.tenant.create(pod(name="debugged"), "team").require()

    def kubectl_debug(profile):
        return cluster.kubectl("debug", "-n", "team", "debugged", "--image=registry.example/sh:1",
                               f"--container={profile}", f"--profile={profile}",
                               user="tenant", check=False)

    refused = kubectl_debug("sysadmin")
    assert refused.returncode == 1
    assert "spec.ephemeralContainers[0].securityContext.privileged" in refused.stderr
    assert kubectl_debug("baseline").returncode == 0
    stored = cluster.tenant.get(pod_path("team", "debugged")).require()
    assert [each["name"] for each in stored["spec"]["ephemeralContainers"]] == ["baseline"]


def test_a_pod_with_no_gpu_is_only_hidden(cluster, gate):
    gate.remove()
    unseen = cluster.tenant.create(hidden(pod(name="unseen", nodeSelector=ARM64)), "nvidia")
    gate.use("default")
    answer = cluster.tenant.create(pod(name="seen", nodeSelector=ARM64), "nvidia")
    assert comparable(answer.require())["spec"] == comparable(unseen.require())["spec"]
    assert answer.warnings == []


def test_an_old_privileged_pod_can_lose_its_finalizer_but_not_change_its_image(cluster, gate):
    gate.remove()
    old = pod(container(securityContext=PRIVILEGED), name="old")
    old["metadata"]["finalizers"] = ["example.com/keep"]
    cluster.tenant.create(old, "team").require()
    gate.use("default")
    path = pod_path("team", "old")

    new_image = [{"op": "replace", "path": "/spec/containers/0/image", "value": "other"}]
    assert rules_in(refusals(cluster.tenant.patch(path, new_image, JSON_PATCH))) == {"privileged"}
    assert rules_in(refusals(debug(cluster.tenant, "team", "old", container("sh")))) == {
        "privileged"}
    cluster.tenant.patch(path, {"metadata": {"labels": {"state": "old"}}}).require()
    cluster.tenant.delete(path).require()
    cluster.tenant.patch(path, {"metadata": {"finalizers": None}}).require()
    wait_for(lambda: cluster.tenant.get(path).status == 404, "the pod to go")


def test_a_tenant_cannot_pass_a_pod_off_as_a_mirror_pod(cluster, gate):
    gate.use("default")
    mirror = hidden(pod(container(securityContext=PRIVILEGED), nodeName="node-1",
                        annotations={"kubernetes.io/config.mirror": "1"}))
    assert rules_in(refusals(cluster.tenant.create(mirror, "team"))) == {"privileged"}


def test_the_audit_log_says_what_decided(cluster, gate):
    gate.use("default")
    privileged = container(securityContext=PRIVILEGED)
    cluster.tenant.create(jetson_pod("audit-granted"), "nvidia").require()
    cluster.tenant.create(pod(privileged, name="audit-refused", hostPID=True), "team")
    cluster.admin.create(pod(privileged, name="audit-exempt"), "kube-system").require()

    granted = audit_annotations(cluster, "audit-granted")
    assert granted["pods.mutate.gpugate.io/profiles"] == "gpu,gpu-account,tegra"
    assert granted["pods.validate.gpugate.io/grants"] == "gpu-workloads"
    refused = audit_annotations(cluster, "audit-refused")
    assert refused["pods.validate.gpugate.io/violations"] == (
        "privileged=enforce,hostNamespaces=enforce")
    assert "namespace" in audit_annotations(cluster, "audit-exempt")[
        "pods.validate.gpugate.io/exempt"]


def test_a_second_invocation_gives_no_patch(cluster, gate, gpugate, tmp_path):
    """The API server calls again because a later webhook changed the pod."""
    gate.use("default", "multi-tenant")
    manifest = pod(container(gpus=1), container("sidecar"), name="twice", nodeSelector=ARM64)
    with stand_in(cluster, gpugate, tmp_path, "later",
                  lambda sent: sent["spec"]["nodeSelector"].update(pool="gpu")):
        stored = cluster.tenant.create(manifest, "nvidia").require()

    assert stored["spec"]["nodeSelector"] == {**ARM64, "pool": "gpu"}
    calls = [json.loads(value) for key, value in sorted(audit_annotations(cluster, "twice").items())
             if key.startswith("mutation.webhook.admission.k8s.io/round_")]
    assert [call["mutated"] for call in calls if call["configuration"] == "gpugate"] == [
        True, False]


def test_a_pod_that_openshift_stamped_is_valid_once_privileged(cluster, gate, gpugate, tmp_path):
    recorded = json.loads((ROOT / "tests/data/reviews/openshift-gpu-pod.json").read_text())
    stamped = recorded["request"]["object"]
    stamped["metadata"]["labels"] = {"gpugate.io/privileged": "true"}
    gate.use("openshift")
    result = patched(stamped, gate.server.review("/mutate", recorded))
    again = gate.server.review("/mutate", review(result, "nvidia"))
    assert base64.b64decode(again.get("patch", "")) == b""

    stored = cluster.tenant.create(result, dry_run=True).require()
    [cuda] = stored["spec"]["containers"]
    assert cuda["securityContext"] == {"privileged": True, "capabilities": {"drop": ["ALL"]}}
    assert variables(cuda)["NVIDIA_VISIBLE_DEVICES"] == "all"
    assert stored["spec"]["serviceAccountName"] == "nvidia-deviceplugin"

    # The same fields are the author's if the client sends them, and stamps if admission adds them.
    [own] = cluster.tenant.create(stamped, dry_run=True).require()["spec"]["containers"]
    assert own["securityContext"]["runAsUser"] == 1000680000
    stamps = stamped["spec"]["containers"][0].pop("securityContext")
    with stand_in(cluster, gpugate, tmp_path, "a-stamper",
                  lambda sent: sent["spec"]["containers"][0].update(securityContext=stamps)):
        made = cluster.tenant.create(stamped, dry_run=True).require()
    assert comparable(made) == comparable(stored)


def test_an_invalid_pod_gets_the_api_servers_own_message(cluster, gate):
    gate.use("default", "multi-tenant")
    for spec in ({"containers": None}, {"containers": [container(gpus="500m")]},
                 {"containers": [container(gpus=-1)]}):
        answer = cluster.tenant.create({**pod(), "spec": spec}, "nvidia", dry_run=True)
        assert answer.status == 422 and "gpugate" not in answer.message, answer.message
