"""The routes to a GPU past the scheduler, and the limit on GPUs."""

import re

import pytest

from support.pods import (GPU, GPU_TOLERATION, VISIBLE, container, env, gpu_pod, host_path_pod,
                          limited, pod, privileged, variables)
from support.policies import grant

DEVICES = "/var/run/nvidia-container-devices"
SOURCE = {"configMapRef": {"name": "settings"}}


@pytest.fixture
def server(webhook):
    return webhook("default", "multi-tenant", {
        "maxGPUsPerPod": 4,
        "tenants": [{"namespaces": ["students"], "maxGPUsPerPod": 1},
                    {"namespaces": ["none"], "maxGPUsPerPod": 0},
                    {"namespaces": ["open"], "hideUnrequestedGPUs": False}],
        "grants": [grant("g", "gpuBypass", "gpuEnvFrom", "gpuLimit", "gpuToleration")]})


@pytest.mark.parametrize("gpus", [0, 1])
@pytest.mark.parametrize("variable", [
    *[{"name": VISIBLE, "value": value} for value in (
        "all", "none", "0,1", "GPU-3f2a", "nvidia.com/gpu=all", "VOID", "$(OTHER)", "void\0all")],
    *[{"name": VISIBLE, "valueFrom": {source: {"name": "a", "key": "b"}}}
      for source in ("configMapKeyRef", "secretKeyRef", "fieldRef", "fileKeyRef")],
    *env(DOCKER_RESOURCE_GPU="all", NVIDIA_MIG_CONFIG_DEVICES="all", NVIDIA_IMEX_CHANNELS="0",
         NVIDIA_MIG_MONITOR_DEVICES="all", NVIDIA_GDS="enabled", NVIDIA_MOFED="enabled",
         NVIDIA_GDRCOPY="enabled", NVIDIA_NVSWITCH="enabled"),
    *env(NVIDIA_GDS="$(OTHER)"),
    *[{"name": "NVIDIA_REQUIRE_JETPACK", "value": value}
      for value in ("csv-mounts=all", "$(OTHER)")],
], ids=lambda variable: f"{variable['name']}={variable.get('value') or variable['valueFrom']!r}")
def test_variables_that_open_devices(server, variable, gpus):
    assert server.admit(pod(container(gpus=gpus, env=[variable]))).refusals == ["gpuBypass"]


@pytest.mark.parametrize("values", [["void", "all"], ["all", "void"]])
def test_a_repeated_variable_is_judged_each_time(server, values):
    repeated = [{"name": VISIBLE, "value": value} for value in values]
    assert server.admit(pod(container(env=repeated))).refusals == ["gpuBypass"]


@pytest.mark.parametrize("variable", [
    {"name": VISIBLE}, {"name": VISIBLE, "value": ""}, {"name": VISIBLE, "value": "void"},
    *env(NVIDIA_GDS="disabled", CUDA_VISIBLE_DEVICES="0", NVIDIA_DRIVER_CAPABILITIES="all",
         NVIDIA_REQUIRE_JETPACK="csv-mounts=base")],
    ids=str)
def test_harmless_variables(server, variable):
    assert server.admit(pod(container(env=[variable]))).refusals == []


@pytest.mark.parametrize("manifest", [
    pod(), pod(container(env=env(CUDA_VERSION="9.0"))), pod(container(envFrom=[SOURCE])),
    pod(runtimeClassName="nvidia")], ids=["image", "legacy", "envFrom", "runtime"])
def test_routes_that_hiding_closes(server, manifest):
    outcome = server.admit(manifest)
    assert outcome.allowed and outcome.first["env"][-1] == {"name": VISIBLE, "value": "void"}


def test_a_container_that_escaped_hiding_is_refused(server):
    assert server.validate(pod()).refusals == ["gpuBypass"]
    assert server.validate(pod(), "open").allowed
    assert variables(server.admit(pod(), "open").first) == {}


@pytest.mark.parametrize("path, refused", [
    (f"{DEVICES}/all", True), (f"{DEVICES}/cdi/nvidia.com/gpu/0", True), (f"{DEVICES}all", True),
    ("/var//run/./nvidia-container-devices/0", True), (f"/tmp/..{DEVICES}/0", True),
    (f"{DEVICES[1:]}/0", True), ("/var/run/nvidia", False), (f"/data{DEVICES}", False)])
def test_mounts_that_ask_for_devices(server, path, refused):
    outcome = server.admit(pod(container(volumeMounts=[{"name": "v", "mountPath": path}]),
                               volumes=[{"name": "v", "emptyDir": {}}]))
    assert outcome.refusals == ["gpuBypass"] * refused


@pytest.mark.parametrize("key, refused", [
    ("cdi.k8s.io/any", True), ("nvidia.cdi.k8s.io", True), ("nvidia.cdi.k8s.io/pod", True),
    ("nvidia.cdi.k8s.io/container.app", True), ("devices.gke.io/container.app", True),
    ("io.kubernetes.cri-o.Devices", True), ("devices.crio.io", True),
    *[(f"{kind}.{domain}{target}", True)
      for kind in ("cdi-devices", "devices", "mounts", "sysctl", "network-devices")
      for domain in ("nri.io", "noderesource.dev") for target in ("", "/pod", "/container.app")],
    ("example.com/cdi.k8s.io", False), ("example.com/devices.nri.io", False),
    ("devices.example.com/pod", False)])
def test_annotations_that_ask_for_devices(server, key, refused):
    annotated = gpu_pod(annotations={key: "nvidia.com/gpu=all"})
    assert server.admit(annotated).refusals == ["gpuBypass"] * refused
    assert server.admit(annotated, old=gpu_pod()).refusals == ["gpuBypass"] * refused


@pytest.mark.parametrize("manifest, rules", [
    (host_path_pod("/dev/nvidia0"), ["hostPath", "gpuBypass"]),
    (host_path_pod("//dev/./nvidiactl"), ["hostPath", "gpuBypass"]),
    (host_path_pod("/dev"), ["hostPath"]), (host_path_pod("/"), ["hostPath"]),
    (pod(privileged()), ["privileged"])])
def test_routes_through_the_host(server, manifest, rules):
    assert server.admit(manifest).refusals == rules


@pytest.mark.parametrize("prefix, refused", [
    (None, True), ("", True), ("N", True), ("NVIDIA_VISIBLE_", True), ("DOCKER_RESOURCE_G", True),
    ("APP_", False), ("NVIDIA_APP_", False)])
def test_env_from_on_a_gpu_container(server, prefix, refused):
    outcome = server.admit(pod(container(gpus=1, envFrom=[{**SOURCE, "prefix": prefix}])))
    assert outcome.refusals == ["gpuEnvFrom"] * refused
    assert bool(re.search(r"\. List .* under env\b.* prefix", outcome.message)) == refused


@pytest.mark.parametrize("toleration, warns", [
    (GPU_TOLERATION, True), ({"key": GPU, "value": "present"}, True),
    ({"operator": "Exists"}, True), ({"key": "other", "operator": "Exists"}, False),
    ({"key": "node.kubernetes.io/not-ready", "operator": "Exists", "effect": "NoExecute"}, False),
], ids=str)
def test_tolerating_a_gpu_taint_without_a_gpu(server, toleration, warns):
    outcome = server.admit(pod(tolerations=[toleration]))
    assert outcome.allowed
    assert [text.partition(":")[0] for text in outcome.warnings] == ["gpuToleration"] * warns
    assert server.admit(gpu_pod(tolerations=[toleration])).warnings == []


def sidecar(gpus):
    return container("sidecar", gpus, restartPolicy="Always")


@pytest.mark.parametrize("manifest, counted", [
    (pod(container("a", 2), container("b", 2)), 4),
    (pod(container("a", 2), container("b", 3)), 5),
    (pod(container("a", 4), initContainers=[container("i", 4), container("j", 4)]), 4),
    (pod(container("a", 1), initContainers=[container("i", 5)]), 5),
    (pod(container("a", 3), initContainers=[sidecar(2)]), 5),
    (pod(container("a", 1), initContainers=[sidecar(2), container("i", 3)]), 5),
    (pod(container("a", 1), initContainers=[container("i", 3), sidecar(2)]), 3),
    (pod(limited("a", {GPU: "3", "nvidia.com/mig-1g.5gb": "2"})), 5),
    (pod(limited("a", {GPU: "1k"})), 1000),
    (pod(limited("a", {GPU: "5"}), limited("b", {GPU: "-4"})), 5),
])
def test_gpus_are_counted_as_the_scheduler_does(server, manifest, counted):
    outcome = server.admit(manifest)
    assert outcome.refusals == ["gpuLimit"] * (counted > 4)
    assert (f"requests {counted} GPUs, and maxGPUsPerPod is 4" in outcome.message) == (counted > 4)


@pytest.mark.parametrize("amount", [str(2 ** 63 - 1), str(2 ** 64 + 1), "1e30", "8Ei"])
def test_a_huge_count_does_not_wrap(server, amount):
    manifest = pod(*[limited(name, {GPU: amount}) for name in "ab"])
    assert server.admit(manifest).refusals == ["gpuLimit"]


@pytest.mark.parametrize("namespace, most", [("team", 4), ("students", 1), ("none", 0)])
def test_tenants_have_their_own_limit(server, namespace, most):
    assert server.admit(pod(container(gpus=most)), namespace).allowed
    assert server.admit(pod(container(gpus=most + 1)), namespace).refusals == ["gpuLimit"]


def test_the_gpu_rules_yield_to_a_grant(server):
    greedy = container(gpus=9, envFrom=[SOURCE], env=env(**{VISIBLE: "all"}))
    assert server.admit(pod(greedy)).refusals == ["gpuBypass", "gpuEnvFrom", "gpuLimit"]
    assert server.admit(pod(greedy, serviceAccountName="trusted")).allowed
    assert not server.admit(pod(tolerations=[GPU_TOLERATION],
                                serviceAccountName="trusted")).warnings


@pytest.mark.parametrize("limits, refusals", [
    ({"nvidia.com/mig-absent": "1"}, ["gpuBypass"]),
    ({"nvidia.com/gpu.shared": "1", GPU: "0"}, ["gpuBypass"]),
    ({"nvidia.com/mig-absent": "0"}, []),
    ({GPU: "1"}, ["gpuBypass"]),
    ({GPU: "1", "nvidia.com/mig-absent": "1"}, ["gpuBypass"]),
    ({"nvidia.com/pgpu": "1"}, ["gpuBypass"]),
    ({"deviceclass.resource.kubernetes.io/gpu.nvidia.com": "1"}, ["gpuBypass"]),
    ({"cpu": "1"}, []),
], ids=str)
def test_a_named_node_may_not_offer_the_gpu(server, limits, refusals):
    named = pod(limited("app", limits), nodeName="gpu-1")
    outcome = server.admit(named)
    assert outcome.refusals == refusals and ("nodeSelector" in outcome.message) == bool(refusals)
    assert server.admit(pod(initContainers=[limited("init", limits)],
                            nodeName="gpu-1")).refusals == refusals
    assert server.admit(pod(limited("app", limits))).refusals == []


def test_a_node_that_the_scheduler_chose_is_no_bypass(server, cli):
    scheduled = pod(limited("app", {"nvidia.com/mig-1g.5gb": "1"}), nodeName="gpu-1")
    upgraded = pod({**scheduled["spec"]["containers"][0], "image": "new"}, nodeName="gpu-1")
    assert server.validate(upgraded, old=scheduled).allowed

    policies = ["default", "multi-tenant"]
    cli("check", cli.write("new.yaml", scheduled), policies=policies, status=1)
    scheduled["metadata"]["resourceVersion"] = "7"
    dumped = cli("check", "-o", "yaml", cli.write("dump.yaml", scheduled), policies=policies)
    assert "nodeName: gpu-1" in dumped.stdout


def test_an_exponent_that_kubernetes_wraps_is_not_read_as_one_gpu(server):
    outcome = server.validate(pod(limited("app", {GPU: "8e-4294967296"})), "students")
    assert not outcome.allowed and "must be a quantity" in outcome.message
