"""What a matching profile adds, and what the pod keeps."""

import pytest

from support.pods import (GPU, GPU_TOLERATION, VISIBLE, container, env, gpu_pod, host_mounts,
                          limited, pod, variables)
from support.policies import grant, profile

OLD = "alpha.kubernetes.io/nvidia-gpu"
STAMPS = {"allowPrivilegeEscalation": False, "runAsUser": 1000650000, "runAsNonRoot": True,
          "capabilities": {"drop": ["ALL"]}}


def within(namespace):
    return {"namespaces": [namespace]}


POLICY = {
    "renameResources": {OLD: GPU},
    "tenants": [{"namespaces": ["hidden"], "hideUnrequestedGPUs": True}],
    "grants": [grant("all", "*", account="*", namespace="*")],
    "profiles": [
        profile("first", within("values"), env=env(A="first", LATE="$(OWN)/x", B="first"),
                nodeSelector={"pool": "first", "example.com/a": "b"},
                runtimeClassName="first", imagePullSecrets=[{"name": "one"}]),
        profile("second", within("values"), env=env(A="second", C="second"),
                nodeSelector={"pool": "second", "zone": "second"}, runtimeClassName="second",
                imagePullSecrets=[{"name": "one"}, {"name": "two"}]),
        profile("tolerate", within("team"), tolerations=[GPU_TOLERATION]),
        profile("mounts", within("mounts"), sharedMemory="2Gi", hostMounts=[
            {"path": "/dev/nvmap", "type": "CharDevice"},
            {"path": "/opt/lib", "mountPath": "/lib64", "readOnly": True}]),
        profile("rival", within("mounts"), sharedMemory="1Gi",
                hostMounts=[{"path": "/opt/other", "mountPath": "/lib64"}]),
        profile("privilege", within("privilege"), privileged=True),
        profile("image-user", within("image-user"), privileged=True, runAsImageUser=True),
    ]}


@pytest.fixture
def server(webhook):
    return webhook(POLICY)


def test_the_first_profile_wins(server):
    outcome = server.admit(gpu_pod(), "values")
    assert outcome.profiles == ["first", "second"]
    assert variables(outcome.first)["A"] == "first"
    assert outcome.spec["nodeSelector"] == {"pool": "first", "example.com/a": "b", "zone": "second"}
    assert outcome.spec["runtimeClassName"] == "first"
    assert outcome.spec["imagePullSecrets"] == [{"name": "one"}, {"name": "two"}]


def test_the_pods_own_values_win(server):
    own = [{"name": "A"}, {"name": "B", "valueFrom": {"secretKeyRef": {"name": "s", "key": "k"}}}]
    outcome = server.admit(
        pod(container(gpus=1, env=own), nodeSelector={"pool": ""}, runtimeClassName="own",
            imagePullSecrets=[{"name": "two"}, {"name": "own"}]), "values")
    assert [each for each in outcome.first["env"] if each["name"] in ("A", "B")] == own
    assert outcome.spec["nodeSelector"]["pool"] == ""
    assert outcome.spec["runtimeClassName"] == "own"
    assert [each["name"] for each in outcome.spec["imagePullSecrets"]] == ["two", "own", "one"]


def test_variables_go_first_unless_they_refer_to_others(server):
    outcome = server.admit(pod(container(gpus=1, env=env(OWN="$(A)"))), "values")
    assert list(variables(outcome.first)) == ["A", "B", "C", "OWN", "LATE"]


def test_null_lists_and_maps_are_filled(server):
    manifest = pod(container(gpus=1, env=None), nodeSelector=None, imagePullSecrets=None,
                   initContainers=None, runtimeClassName=None)
    manifest["metadata"]["annotations"] = None
    outcome, clean = server.admit(manifest, "values"), server.admit(gpu_pod(), "values")
    assert outcome.spec.pop("initContainers") is None
    assert outcome.pod == clean.pod


def test_unknown_fields_are_kept(server):
    outcome = server.admit(pod(container(gpus=1, future={"a": [1.5]}), later=2 ** 63 - 1), "values")
    assert (outcome.first["future"], outcome.spec["later"]) == ({"a": [1.5]}, 2 ** 63 - 1)


@pytest.mark.parametrize("own, covers", [
    (GPU_TOLERATION, True),
    ({"key": GPU, "operator": "Exists"}, True),
    ({"operator": "Exists"}, True),
    ({"operator": "Exists", "effect": "NoSchedule"}, True),
    ({"operator": "Exists", "effect": "NoExecute"}, False),
    ({"key": GPU, "operator": "Equal", "value": "true", "effect": "NoSchedule"}, False),
    ({"key": GPU, "effect": "NoSchedule"}, False),
    ({"key": "other", "operator": "Exists"}, False),
], ids=str)
def test_a_toleration_is_added_unless_covered(server, own, covers):
    outcome = server.admit(gpu_pod(tolerations=[own]))
    assert outcome.spec["tolerations"] == [own] + [GPU_TOLERATION] * (not covers)
    assert outcome.changed != covers


def sources(outcome, of):
    volumes = {volume["name"]: volume for volume in outcome.spec["volumes"]}
    assert len(volumes) == len(outcome.spec["volumes"])
    return {mount["mountPath"]: {key: value for key, value in volumes[mount["name"]].items()
                                 if key != "name"} for mount in of["volumeMounts"]}


def test_mounts_and_shared_memory(server):
    outcome = server.admit(pod(container("a", gpus=1), container("b", gpus=1), container("c")),
                           "mounts")
    a, b, c = outcome.spec["containers"]
    assert sources(outcome, a) == sources(outcome, b) == {
        "/dev/nvmap": {"hostPath": {"path": "/dev/nvmap", "type": "CharDevice"}},
        "/lib64": {"hostPath": {"path": "/opt/lib"}},
        "/dev/shm": {"emptyDir": {"medium": "Memory", "sizeLimit": "2Gi"}}}
    assert host_mounts(outcome.spec, a) == {"/dev/nvmap": False, "/opt/lib": True}
    assert len(outcome.spec["volumes"]) == 3
    assert c == container("c")


def test_no_volume_is_added_where_the_pod_has_the_path(server):
    own = container(gpus=1, volumeDevices=[{"name": "disk", "devicePath": "/dev/nvmap"}],
                    volumeMounts=[{"name": "own", "mountPath": "/dev/shm/"},
                                  {"name": "own", "mountPath": "/lib64"}])
    assert not server.admit(pod(own, volumes=[{"name": "own", "emptyDir": {}}]), "mounts").changed


def test_the_users_volume_names_are_not_reused(server):
    usual = server.admit(gpu_pod(), "mounts")
    own = [{"name": volume["name"], "secret": {"secretName": "s"}}
           for volume in usual.spec["volumes"]]
    outcome = server.admit(gpu_pod(volumes=own), "mounts")
    assert outcome.spec["volumes"][:3] == own
    assert sources(outcome, outcome.first) == sources(usual, usual.first)


def test_a_mount_of_an_undefined_volume_does_not_capture_a_host_path(server):
    names = [volume["name"] for volume in server.admit(gpu_pod(), "mounts").spec["volumes"]]
    other = container("other", volumeMounts=[{"name": name, "mountPath": f"/{name}"}
                                             for name in names])
    spec = server.admit(pod(container(gpus=1), other), "mounts").spec
    assert host_mounts(spec) == {"/dev/nvmap": False, "/opt/lib": True}
    assert host_mounts(spec, other) == {}


def test_a_later_sidecar_shares_the_volumes(server):
    manifest = server.admit(gpu_pod(), "mounts").pod
    manifest["spec"]["containers"].append(container("late", gpus=1))
    outcome = server.admit(manifest, "mounts")
    assert outcome.spec["volumes"] == manifest["spec"]["volumes"]
    assert outcome.spec["containers"][1]["volumeMounts"] == outcome.first["volumeMounts"]


@pytest.mark.parametrize("namespace, annotated, own, removed", [
    ("privilege", True, {}, {"allowPrivilegeEscalation"}),
    ("image-user", False, {}, {"allowPrivilegeEscalation"}),
    ("image-user", True, {}, {"allowPrivilegeEscalation", "runAsUser", "runAsNonRoot"}),
    ("image-user", True, {"privileged": True}, {"allowPrivilegeEscalation"}),
    ("image-user", True, {"privileged": False}, set()),
])
def test_privilege_removes_only_the_named_stamps(server, namespace, annotated, own, removed):
    outcome = server.admit(
        pod(container(gpus=1, securityContext={**STAMPS, **own}),
            container("other", securityContext=STAMPS),
            annotations={"openshift.io/scc": "restricted-v2"} if annotated else None), namespace)
    kept = {key: value for key, value in STAMPS.items() if key not in removed}
    assert outcome.first["securityContext"] == {"privileged": True, **kept, **own}
    assert outcome.spec["containers"][1]["securityContext"] == STAMPS


def test_a_windows_pod_is_not_made_privileged(server):
    outcome = server.admit(gpu_pod(os={"name": "windows"}), "privilege")
    assert "securityContext" not in outcome.first
    assert outcome.audit == {"skipped": "privilege"}


def test_renaming_comes_before_matching(server):
    outcome = server.admit(pod(container(resources={"limits": {OLD: "2", "cpu": "1"},
                                                    "requests": {OLD: "2"}})))
    assert outcome.first["resources"] == {"limits": {GPU: "2", "cpu": "1"}, "requests": {GPU: "2"}}
    assert outcome.profiles == ["tolerate"]
    assert outcome.warnings == [f"resource {OLD} was renamed to {GPU}; update the manifest"]


@pytest.mark.parametrize("resources", [{"limits": {OLD: "2", GPU: "1"}},
                                       {"limits": {GPU: "1"}, "requests": {OLD: "2"}}])
def test_a_container_with_both_names_keeps_them(server, resources):
    assert server.admit(pod(container(resources=resources))).first["resources"] == resources


def test_two_old_names_for_one_resource_are_both_kept(webhook):
    limits = {OLD: "1", "example.com/gpu": "2"}
    server = webhook({"renameResources": dict.fromkeys(limits, GPU)})
    assert not server.admit(pod(limited("app", limits))).changed
    assert server.admit(pod(limited("app", {OLD: "1"}))).changed


def test_hiding(server):
    outcome = server.admit(pod(
        container("gpu", gpus=1), container("plain", env=env(OWN="1")),
        limited("zero", {GPU: "0"}), container("own", env=env(**{VISIBLE: "all"})),
        limited("renamed", {OLD: "1"}), initContainers=[container("init")],
        annotations={"gpugate.io/skip-profiles": "*"}), "hidden")
    void = env(**{VISIBLE: "void"})
    assert [each.get("env") for each in outcome.spec["containers"]] == [
        None, env(OWN="1") + void, void, env(**{VISIBLE: "all"}), None]
    assert outcome.spec["initContainers"][0]["env"] == void
    assert outcome.annotations["gpugate.io/profiles"] == ""
