"""What a scheduler that shares GPUs reads from a pod, a tenant may not write.

No such scheduler runs here. The names are those that their sources read.
"""

import pytest

from support.pods import VISIBLE, container, env, gpu_pod, pod, workload

ACCOUNT = "system:serviceaccount:"
# By preset: its annotations, and the users that write them.
ANNOTATIONS = {
    "hami": ([f"hami.io/{name}" for name in (
        "vgpu-devices-to-allocate", "vgpu-devices-allocated", "vgpu-mig-allocations", "vgpu-node",
        "bind-phase", "bind-time")],
        [f"{ACCOUNT}kube-system:hami-scheduler", f"{ACCOUNT}kube-system:hami-device-plugin"]),
    "volcano": ([f"volcano.sh/{name}" for name in (
        "devices-to-allocate", "vgpu-node", "vgpu-time", "vgpu-ids-new", "bind-phase")],
        [f"{ACCOUNT}volcano-system:volcano-scheduler",
         f"{ACCOUNT}kube-system:volcano-device-plugin"]),
    "kai": (["nvidia.com/container.app.gpus.devices"], [f"{ACCOUNT}kai-scheduler:binder"])}
IMPOSTORS = ["tenant", f"{ACCOUNT}team:hami-scheduler", f"{ACCOUNT}team:volcano-scheduler",
             f"{ACCOUNT}team:binder", f"{ACCOUNT}kube-system:job-controller"]


@pytest.mark.parametrize("preset, key", [(preset, key) for preset, (keys, _) in ANNOTATIONS.items()
                                         for key in keys])
def test_only_the_scheduler_writes_what_hands_out_a_gpu(webhook, preset, key):
    server = webhook("default", preset)
    bare, first, second = (gpu_pod(annotations=each) for each in ({}, {key: "0"}, {key: "1"}))

    def refusals(user):
        return [server.validate(new, old=old, user=user).refusals
                for old, new in ((None, first), (bare, first), (first, second), (first, bare))]

    for user in IMPOSTORS:
        assert refusals(user) == [["gpuBypass"]] * 4, user
    for user in ANNOTATIONS[preset][1]:
        assert refusals(user) == [[]] * 4, user
    assert "gpuBypass" in server.admit(workload("Job", first)).warnings[0]
    assert webhook("default").admit(first).allowed


def test_a_tenant_can_still_update_a_pod_that_the_scheduler_annotated(webhook):
    bound = {"annotations": {"hami.io/bind-phase": "success"}, "nodeName": "gpu-1"}
    upgraded = pod(container(gpus=1, image="registry.example/app:2"), labels={"a": "b"}, **bound)
    assert webhook("default", "hami").admit(upgraded, old=gpu_pod(**bound)).allowed


def test_a_site_names_its_own_scheduler(webhook):
    server = webhook("default", "hami", {"gpuAnnotations": {"hami.io/vgpu-node": ["placer"]}})
    manifest = gpu_pod(annotations={"hami.io/vgpu-node": "gpu-1"})
    assert [server.admit(manifest, user=user).allowed for user in ("placer", "tenant")] == [
        True, False]


@pytest.mark.parametrize("preset, name, value, refused", [
    *[(preset, *row) for preset in ("hami", "volcano") for row in (
        *[("GPU_CORE_UTILIZATION_POLICY", value, value not in ("force", "FORCE", "default"))
          for value in ("disable", "DISABLE", "$(A)", "force", "FORCE", "default")],
        ("CUDA_DEVICE_MEMORY_SHARED_CACHE", "/tmp/own.cache", True))],
    ("gke", "CUDA_MPS_ACTIVE_THREAD_PERCENTAGE", "100", True),
    ("gke", "CUDA_MPS_PINNED_DEVICE_MEM_LIMIT", "0=80G", True)])
def test_a_variable_cannot_lift_a_share(webhook, preset, name, value, refused):
    server = webhook("default", preset)
    assert server.admit(pod(container(gpus=1, env=env(**{name: value})))).refusals == [
        "gpuBypass"] * refused
    indirect = {"name": name, "valueFrom": {"configMapKeyRef": {"name": "a", "key": "b"}}}
    assert server.admit(pod(container(gpus=1, env=[indirect]))).refusals == ["gpuBypass"]


def from_map(name, config_map="pod-shared-gpu-0"):
    return {"name": name, "valueFrom": {"configMapKeyRef": {"name": config_map, "key": name}}}


def fraction(*variables, scheduler="kai-scheduler"):
    return pod(container(env=[from_map(VISIBLE), *variables]), schedulerName=scheduler,
               annotations={"gpu-fraction": "0.5", "runai/shared-gpu-configmap": "pod-shared-gpu"})


def test_kai_may_take_hamis_limit_from_its_own_config_map(webhook):
    server, limit = webhook("default", "kai", "hami"), "CUDA_DEVICE_MEMORY_LIMIT"
    assert server.admit(fraction(from_map(limit))).allowed
    for own in from_map(limit, "own"), {"name": limit, "value": "80g"}:
        assert server.admit(fraction(own)).refusals == ["gpuBypass"]
    assert server.admit(pod(container(gpus=1, env=[from_map(limit)]))).refusals == ["gpuBypass"]


@pytest.mark.parametrize("scheduler, allowed", [
    ("kai-scheduler", True), ("runai-scheduler", True), ("default-scheduler", False)])
def test_the_schedulers_that_fill_in_a_fraction(webhook, scheduler, allowed):
    assert webhook("default", "kai").admit(fraction(scheduler=scheduler)).allowed == allowed
