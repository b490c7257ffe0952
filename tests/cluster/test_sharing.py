"""Presets kai, hami and volcano under multi-tenant, on a real API server.

The schedulers' webhooks are stand-ins, written from their sources. No scheduler or GPU runs.
"""

import json

import pytest

from cluster.gate import refusals, rules_in
from cluster.installed import installed
from cluster.stand_in import stand_in
from support.pods import GPU, GPU_TOLERATION, VISIBLE, container, env, limited, pod

# Configurations are called in the order of their names.
ORDERS = {"before": "a-scheduler", "after": "z-scheduler"}
FRACTION = {"annotations": {"gpu-fraction": "0.5"}, "schedulerName": "kai-scheduler"}
VOID = {"name": VISIBLE, "value": "void"}


def everything_in(spec):
    return spec.get("initContainers", []) + spec["containers"]


def from_map(name, config_map):
    return {"name": name, "valueFrom": {"configMapKeyRef": {"name": config_map, "key": name}}}


def kai(manifest):
    spec, annotations = manifest["spec"], manifest["metadata"].get("annotations", {})
    asks = "gpu-fraction" in annotations or "gpu-memory" in annotations
    if spec["schedulerName"] != "kai-scheduler" or not asks:
        return
    prefix = annotations.setdefault("runai/shared-gpu-configmap", "pod-abcdefg-shared-gpu")
    wanted = annotations.get("gpu-fraction-container-name", spec["containers"][0]["name"])
    [(chosen, config_map)] = [
        (each, f"{prefix}-{mark}{number}")
        for key, mark in (("containers", ""), ("initContainers", "i"))
        for number, each in enumerate(spec.get(key, [])) if each["name"] == wanted]
    names = (VISIBLE, "GPU_PORTION", "RUNAI_NUM_OF_GPUS")
    chosen["env"] = [entry for entry in chosen.get("env", []) if entry["name"] not in names] + [
        from_map(name, config_map) for name in names]
    source = {"configMapRef": {"name": f"{config_map}-evar", "optional": False}}
    if source not in chosen.setdefault("envFrom", []):
        chosen["envFrom"].append(source)
        spec["volumes"].append({"name": f"{config_map}-vol", "configMap": {"name": config_map}})
    spec.setdefault("runtimeClassName", "nvidia")


def hami(manifest):
    """With overwriteEnv."""
    if manifest["metadata"].get("labels", {}).get("hami.io/webhook") == "ignore":
        return
    for each in manifest["spec"]["containers"]:
        limits = each["resources"].get("limits", {})
        if any(name.startswith(GPU) for name in limits):
            limits.setdefault(GPU, "1")
            manifest["spec"]["schedulerName"] = "hami-scheduler"
        else:
            each.setdefault("env", []).append({"name": VISIBLE, "value": "none"})


def volcano(manifest):
    """Volcano's webhook does nothing for a vGPU, but any change has gpugate called again."""
    manifest["metadata"].setdefault("labels", {})["seen"] = "yes"


@pytest.fixture(scope="module", params=ORDERS)
def order(request):
    return ORDERS[request.param]


def scheduler_fixture(mutate, **settings):
    @pytest.fixture(scope="class")
    def create(self, cluster, gpugate, tmp_path_factory, order):
        values = {"policy": {"presets": ["default", mutate.__name__, "multi-tenant"],
                             "custom": json.dumps({"maxGPUsPerPod": 2})}}
        with installed(cluster, gpugate, tmp_path_factory.mktemp("gate"), values), stand_in(
                cluster, gpugate, tmp_path_factory.mktemp("other"), order, mutate, **settings):
            yield lambda manifest: cluster.tenant.create(manifest, "team", dry_run=True)

    return create


def with_others(main, **fields):
    return pod(main, container("sidecar"), initContainers=[container("init")], **fields)


def seen_by(answer):
    """For each container of an admitted GPU pod: the entry that decides what it sees, or None."""
    stored = answer.require()
    # The API server remarks on HAMi's `none` after gpugate's `void`.
    assert all("hides previous definition" in warning for warning in answer.warnings)
    assert stored["metadata"]["annotations"]["gpugate.io/profiles"] == "gpu"
    assert GPU_TOLERATION in stored["spec"]["tolerations"]
    return {each["name"]: {entry["name"]: entry for entry in each.get("env", [])}.get(VISIBLE)
            for each in everything_in(stored["spec"])}


class TestKai:
    create = scheduler_fixture(kai, reinvocationPolicy="IfNeeded")

    @pytest.mark.parametrize("annotations, chosen, index", [
        ({"gpu-fraction": "0.5"}, "app", "0"),
        ({"gpu-memory": "2000", "gpu-fraction-container-name": "sidecar"}, "sidecar", "1"),
        ({"gpu-fraction": "0.5", "gpu-fraction-container-name": "init"}, "init", "i0")])
    def test_only_the_fractions_container_sees_it(self, create, annotations, chosen, index):
        manifest = with_others(container(), **{**FRACTION, "annotations": annotations})
        assert seen_by(create(manifest)) == {
            "app": VOID, "sidecar": VOID, "init": VOID,
            chosen: from_map(VISIBLE, f"pod-abcdefg-shared-gpu-{index}")}

    def test_its_shape_is_refused_where_no_binder_will_fill_it(self, create):
        made = with_others(container(), **FRACTION, volumes=[])
        kai(made)
        assert create(made).ok
        for change in ({"nodeName": "gpu-1"}, {"schedulerName": "default-scheduler"}):
            assert "gpuBypass" in rules_in(refusals(create({
                **made, "spec": {**made["spec"], **change}})))
        made["spec"]["containers"][1]["env"] = made["spec"]["containers"][0]["env"]
        [line] = refusals(create(made))
        assert line.startswith('gpuBypass: container "sidecar"')

    @pytest.mark.parametrize("count", ["3", "0" * 30 + "3"])
    def test_fractions_count_as_gpus(self, create, count):
        many = {"gpu-fraction": "0.5", "gpu-fraction-num-devices": count}
        assert rules_in(refusals(create(pod(**{**FRACTION, "annotations": many})))) == {"gpuLimit"}


class TestHami:
    create = scheduler_fixture(hami)

    @pytest.mark.parametrize("limits", [
        {GPU: "1", "nvidia.com/gpumem": "3000"}, {"nvidia.com/gpumem": "3000"},
        {"nvidia.com/gpumem-percentage": "50"}, {"nvidia.com/gpucores": "30"}])
    def test_the_device_plugin_decides_what_a_share_sees(self, create, limits):
        assert seen_by(create(with_others(limited("app", limits)))) == {
            "app": None, "sidecar": {"name": VISIBLE, "value": "none"}, "init": VOID}

    def test_a_share_that_goes_round_the_webhook_stays_hidden(self, create):
        manifest = pod(limited("app", {"nvidia.com/gpumem": "1"}),
                       labels={"hami.io/webhook": "ignore"})
        assert seen_by(create(manifest)) == {"app": VOID}

    @pytest.mark.parametrize("name, value, refused", [
        ("CUDA_DISABLE_CONTROL", "true", True), ("CUDA_DISABLE_CONTROL", "false", False),
        ("CUDA_DEVICE_MEMORY_LIMIT_0", "80g", True), ("CUDA_DEVICE_SM_LIMIT", "100", True),
        ("CUDA_OVERSUBSCRIBE", "true", True), (VISIBLE, "all", True)])
    def test_a_shares_limits_cannot_be_switched_off(self, create, name, value, refused):
        answer = create(pod(container(gpus=1, env=env(**{name: value}))))
        assert rules_in(refusals(answer)) == ({"gpuBypass"} if refused else set())


class TestVolcano:
    create = scheduler_fixture(volcano)
    SHARE = {"volcano.sh/vgpu-number": "1", "volcano.sh/vgpu-memory": "3000"}

    def test_the_device_plugin_decides_what_a_share_sees(self, create):
        manifest = with_others(limited("app", self.SHARE), schedulerName="volcano")
        assert seen_by(create(manifest)) == {"app": None, "sidecar": VOID, "init": VOID}

    @pytest.mark.parametrize("name", ["CUDA_DISABLE_CONTROL", "CUDA_DEVICE_MEMORY_LIMIT_0",
                                      "CUDA_DEVICE_SM_LIMIT", "CUDA_OVERSUBSCRIBE"])
    def test_a_shares_limits_cannot_be_switched_off(self, create, name):
        answer = create(pod(limited("app", self.SHARE, env=env(**{name: "false"}))))
        assert rules_in(refusals(answer)) == {"gpuBypass"}
