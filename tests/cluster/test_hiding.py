"""hideUnrequestedGPUs through a real API server, on new pods and on `kubectl debug`."""

from cluster.gate import refusals, rules_in
from cluster.objects import debug
from support.pods import container, pod, pod_path, variables

VISIBLE = "NVIDIA_VISIBLE_DEVICES"


def visible_devices(stored):
    return {each["name"]: variables(each).get(VISIBLE)
            for key in ("initContainers", "containers", "ephemeralContainers")
            for each in stored["spec"].get(key, [])}


def test_every_container_without_a_gpu_is_hidden(cluster, gate):
    gate.use("default", "multi-tenant")
    cluster.tenant.create(pod(container("main", gpus=1), container("sidecar"), name="hidden",
                              initContainers=[container("init")]), "team").require()
    for name in ("first", "second"):
        cluster.kubectl("debug", "-n", "team", "hidden", "--image=registry.example/cuda:12",
                        f"--container={name}", "--profile=baseline", user="tenant")

    stored = cluster.tenant.get(pod_path("team", "hidden")).require()
    assert visible_devices(stored) == {"main": None, "sidecar": "void", "init": "void",
                                       "first": "void", "second": "void"}


def test_a_device_class_can_be_named_without_being_requested(cluster, gate):
    gate.use("default", "multi-tenant")
    name = "deviceclass.resource.kubernetes.io/gpu.nvidia.com"
    stored = cluster.tenant.create(pod(*[
        container(key, resources={"limits": {name: "1"}, "requests": {name: request}})
        for key, request in {"none": "0", "fraction": "1m", "whole": "1"}.items()],
        name="classes"), "team").require()
    assert visible_devices(stored) == {"none": "void", "fraction": "void", "whole": None}


def test_a_debug_container_cannot_ask_for_the_gpus(cluster, gate):
    gate.use("default", "multi-tenant")
    cluster.tenant.create(pod(name="probed"), "team").require()
    [line] = refusals(debug(cluster.tenant, "team", "probed",
                            container("sh", env=[{"name": VISIBLE, "value": "all"}])))
    assert line.startswith("gpuBypass: ") and f'ephemeralContainers[0].env["{VISIBLE}"]' in line


def test_a_pod_from_before_hiding_can_be_debugged(cluster, gate):
    gate.remove()
    cluster.tenant.create(pod(name="earlier"), "team").require()
    debug(cluster.tenant, "team", "earlier", container("before")).require()
    gate.use("default", "multi-tenant")
    stored = debug(cluster.tenant, "team", "earlier", container("after")).require()
    assert visible_devices(stored) == {"app": None, "before": None, "after": "void"}


def test_a_device_annotation_cannot_be_added_later(cluster, gate):
    gate.use("default", "multi-tenant")
    cluster.tenant.create(pod(name="annotated"), "team").require()
    answer = cluster.tenant.patch(pod_path("team", "annotated"), {"metadata": {"annotations": {
        "cdi.k8s.io/gpu": "nvidia.com/gpu=all"}}})
    assert rules_in(refusals(answer)) == {"gpuBypass"}
