"""A pod records what gpugate added, so that it can be decided afresh."""

import copy
import json

import pytest

from blackbox.webhook import Webhook
from support.pods import (ADDED, ARM64, GPU_TOLERATION, PRODUCT, VISIBLE, affinity, as_stored,
                          container, env, gpu_pod, pod, privileged, variables, with_spec)
from support.policies import grant, profile
from support.process import eventually

ANNOTATIONS_MAX = 256 * 1024
TAGGED = ["registry.example/app:*"]
PINNED = "registry.example/app@sha256:" + "0" * 64
POLICY = {
    "tenants": [{"namespaces": ["team"], "gpuPool": {PRODUCT: ["T4"]}, "maxGPURuntime": "8h"},
                {"namespaces": ["lab"], "gpuPool": {PRODUCT: ["H100"]}, "maxGPURuntime": "1h"}],
    "profiles": [
        profile("all", {"namespaces": ["team"], "images": TAGGED}, capabilities=["IPC_LOCK"],
                env=env(FIRST="1", LAST="$(OWN)"), nodeSelector={"example.com/rdma": "yes"},
                labels={"queue": "team"}, annotations={"example.com/a": "c d\ne"},
                schedulerName="batch", priorityClassName="batch", runtimeClassName="nvidia",
                imagePullSecrets=[{"name": "site"}], sharedMemory="1Gi",
                hostMounts=[{"path": "/opt/lib"}], serviceAccountName="trusted")],
    "grants": [grant("rdma", "capabilities", "hostPath", images=TAGGED)]}
AUTHORED = [
    gpu_pod(),
    pod(container(gpus=1, env=env(OWN="1"), securityContext={"capabilities": {"add": ["CHOWN"]}}),
        container("sidecar"), initContainers=[container("init", gpus=1)], labels={"own": "1"},
        schedulerName="default-scheduler", imagePullSecrets=[{"name": "own"}],
        tolerations=[{"key": "own", "operator": "Exists"}], nodeSelector={"own": "1"},
        affinity=affinity([("zone", "In", ["a"])], [("zone", "In", ["b"])]))]


@pytest.fixture
def server(webhook):
    return webhook("default", POLICY)


@pytest.fixture(params=AUTHORED, ids=["bare", "with its own"])
def manifest(request):
    return request.param


def containers(manifest):
    return manifest["spec"]["containers"] + manifest["spec"].get("initContainers", [])


def pinned(manifest):
    edited = copy.deepcopy(manifest)
    for each in containers(edited):
        each["image"] = PINNED
    return edited


@pytest.mark.parametrize("namespace", ["lab", "free", "nvidia"])
def test_a_pod_restored_elsewhere_is_decided_afresh(server, manifest, namespace):
    first = server.admit(manifest)
    assert first.profiles == ["gpu", "all"] and first.spec["activeDeadlineSeconds"] == 8 * 3600
    restored = server.admit(first.pod, namespace)
    assert restored.allowed, restored.message
    assert as_stored(restored.pod) == as_stored(server.admit(manifest, namespace).pod)


def test_a_policy_that_adds_nothing_leaves_what_the_author_wrote(server, webhook, manifest):
    assert as_stored(webhook({}).admit(server.admit(manifest).pod).pod) == as_stored(manifest)


def test_what_was_for_an_image_goes_when_a_later_webhook_pins_it(server, manifest):
    outcome = server.admit(pinned(server.admit(manifest).pod))
    assert outcome.allowed and "IPC_LOCK" not in json.dumps(outcome.pod)
    assert as_stored(outcome.pod) == as_stored(server.admit(pinned(manifest)).pod)


def test_it_goes_by_name_and_not_by_place(server, webhook):
    def reordered(manifest):
        for each in containers(manifest):
            each.get("env", []).reverse()
        for key in "containers", "tolerations", "imagePullSecrets", "volumes":
            manifest["spec"].get(key, []).reverse()
        manifest["spec"]["containers"].insert(0, container("injected", env=env(FIRST="1")))
        return manifest

    assert as_stored(webhook({}).admit(reordered(server.admit(AUTHORED[1]).pod)).pod) == as_stored(
        reordered(copy.deepcopy(AUTHORED[1])))


def test_what_no_longer_stands_as_written_is_the_authors(server):
    edited = with_spec(server.admit(gpu_pod()).pod, activeDeadlineSeconds=60,
                       runtimeClassName="own")
    edited["spec"]["containers"][0]["env"] = env(FIRST="own")
    spec = server.admit(edited, "free").spec
    assert (spec["activeDeadlineSeconds"], spec["runtimeClassName"]) == (60, "own")
    assert variables(spec["containers"][0])["FIRST"] == "own"


def test_what_the_author_wrote_stays_though_a_profile_would_add_the_same(server, webhook):
    own = pod(container(gpus=1, env=env(FIRST="1")), tolerations=[GPU_TOLERATION],
              serviceAccountName="trusted", activeDeadlineSeconds=8 * 3600)
    assert as_stored(webhook({}).admit(server.admit(own).pod).pod) == as_stored(own)


@pytest.mark.parametrize("namespace", ["team", "free"])
def test_a_later_container_that_mounts_our_volume_keeps_it(server, namespace):
    """Else the API server would reject the pod, for a mount of no volume."""
    copied = server.admit(gpu_pod()).pod
    copied["spec"]["containers"].append(container("debug", volumeMounts=[
        mount for mount in copied["spec"]["containers"][0]["volumeMounts"]
        if mount["mountPath"] == "/dev/shm"]))
    spec = server.admit(copied, namespace).spec
    assert {volume["name"] for volume in spec.get("volumes", [])} == {
        mount["name"] for each in spec["containers"] for mount in each.get("volumeMounts", [])}


def test_a_record_earns_nothing_that_it_lists(webhook):
    server = webhook("default")
    tegra = server.admit(pod(container(gpus=1), nodeSelector=ARM64), "nvidia").pod
    assert set(server.validate(tegra).refusals) == {"privileged", "hostPath"}
    assert as_stored(server.admit(tegra).pod) == as_stored(
        server.admit(gpu_pod(nodeSelector=ARM64)).pod)


@pytest.mark.parametrize("record", [
    "", " ", "\n\n", "spec", "spec null", 'spec.containers [] default', "\0", "[" * 100_000,
    "spec.containers[app] {}", "metadata {}\n" * 5000], ids=lambda text: repr(text[:20]))
def test_a_broken_record_changes_no_verdict(server, record):
    for manifest in gpu_pod(), pod(privileged()), pod(hostPID=True):
        honest = server.admit(manifest)
        manifest["metadata"]["annotations"] = {ADDED: record}
        forged = server.admit(manifest)
        assert (forged.spec, forged.refusals) == (honest.spec, honest.refusals)


def test_it_stays_small(webhook):
    def size(manifest, namespace):
        return len(webhook("default").admit(manifest, namespace).annotations[ADDED])

    assert size(pod(), "team") < 150 and size(gpu_pod(), "team") < 300
    assert size(gpu_pod(nodeSelector=ARM64), "nvidia") < 3000


@pytest.mark.parametrize("room", [0, 1, 15, 30, 60, 200, 400, 800, 1600, 3200])
def test_it_never_takes_a_pod_past_the_limit_on_annotations(server, room):
    crowded = copy.deepcopy(AUTHORED[1])
    crowded["metadata"]["annotations"] = {"a": "x" * (ANNOTATIONS_MAX - 1 - room)}
    outcome = server.admit(crowded)
    assert sum(len((key + value).encode())
               for key, value in outcome.annotations.items()) <= ANNOTATIONS_MAX
    assert outcome.allowed and outcome.spec["activeDeadlineSeconds"] == 8 * 3600
    assert variables(outcome.spec["containers"][1]) == {VISIBLE: "void"}


def test_an_update_may_drop_gpugates_annotations(webhook):
    server = webhook("default")
    offender = server.admit(pod(container(gpus=1, env=env(**{VISIBLE: "all"})))).pod
    earlier = copy.deepcopy(offender)
    earlier["metadata"]["annotations"] = {"gpugate.io/env-offsets": "app=1",
                                          "gpugate.io/hidden": ""}
    for old in offender, earlier:
        assert server.admit({**old, "metadata": {"name": "pod"}}, old=old).allowed


def dump_of(server, manifest, namespace):
    stored = with_spec(server.admit(manifest, namespace).pod, nodeName="gpu-1")
    stored["metadata"].update(namespace=namespace, uid="1", resourceVersion="7")
    return stored


def test_check_on_a_dump_does_not_count_on_an_account_that_would_not_be_given(server, cli):
    dump = cli.write("dump.yaml", dump_of(server, pod(privileged(gpus=1)), "nvidia"))
    cli("check", dump, policies=["default"])
    [result] = cli.results(dump, status=1, policies=[
        "default", {"profiles": [{"name": "gpu-account", "disabled": True}]}])
    assert [each["rule"] for each in result["violations"]] == ["privileged"]


def test_a_dump_is_not_blamed_for_our_old_deadline_or_pool(server, cli):
    dump = cli.write("dump.yaml", dump_of(server, gpu_pod(), "team"))
    stricter = ["default", {"maxGPURuntime": "1h", "gpuPool": {PRODUCT: ["L4"]}}]
    cli("check", dump, policies=stricter)
    suggested = cli("suggest", dump, policies=stricter).stdout
    assert [rule for rule in ("gpuRuntime", "gpuPool", "IPC_LOCK") if rule in suggested] == []


def test_a_new_replica_gives_an_older_ones_pods_time_to_lack_hiding(gpugate, folder):
    with Webhook(gpugate, folder, ["default"], ["--settle", "3600"]) as server:
        assert server.validate(pod()).allowed
        assert variables(server.admit(pod()).first) == {VISIBLE: "void"}
        recorded = server.admit(gpu_pod()).pod
        recorded["spec"]["containers"].append(container("late"))
        for manifest in recorded, pod(container(env=env(**{VISIBLE: "all"}))):
            assert server.validate(manifest).refusals == ["gpuBypass"]
        assert server.validate(pod(privileged())).refusals == ["privileged"]
    with Webhook(gpugate, folder, ["default"], ["--settle", "1"]) as server:
        eventually(lambda: server.validate(pod()).refusals, ["gpuBypass"])
