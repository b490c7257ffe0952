"""The stand-alone presets, laid over each other in any order, each keep doing their job."""

import itertools
import re

import pytest

from support.pods import ARM64, container, gpu_pod, pod, privileged
from support.policies import PRESETS, grant, profile

ACCOUNT = "nvidia-deviceplugin"
JETPACK = "gpugate.io/jetpack"


def placed(namespace, manifest):
    return {**manifest, "metadata": {**manifest["metadata"], "namespace": namespace}}


# For each preset: pods, and the profile that each must get or None where it must be exempt.
JOBS = {
    "default": [(placed("nvidia", gpu_pod()), "gpu-account")],
    "openshift": [(placed("nvidia", gpu_pod(labels={"gpugate.io/privileged": "true"})),
                   "privileged"),
                  (placed("openshift-dns", pod(privileged())), None)],
    "gke": [(placed("training", pod(privileged())), "training-account"),
            (placed("gmp-system", pod(privileged())), None)],
    "kops": [(placed("team", gpu_pod()), "nvidia-runtime")],
    "jetson": [(placed("nvidia", pod(nodeSelector={JETPACK: version})), name)
               for version, name in (("4", "tegra"), ("5", "jetpack-5"), ("6", "jetpack-6"))],
}
POWERFUL = [placed("nvidia", manifest) for manifest in (
    pod(privileged(), serviceAccountName=ACCOUNT), pod(nodeSelector={JETPACK: "6"}),
    gpu_pod(labels={"gpugate.io/privileged": "true"}))]
BOTH = [["jetson", "openshift"], ["openshift", "jetson"]]


def check(cli, policies, pods):
    return cli.results(cli.write("pods.yaml", *pods), policies=policies)


def skipped(result):
    return re.findall(r'profile "(.*?)" is skipped', " ".join(result["warnings"]))


@pytest.mark.parametrize("presets", [pair for pair in itertools.permutations(PRESETS, 2)
                                     if set(pair) != {"gke", "openshift"}], ids="+".join)
def test_each_does_its_job_under_multi_tenant(cli, presets):
    """No cluster is both GKE and OpenShift, and their presets each have a set `platform`."""
    jobs = [job for preset in presets for job in JOBS[preset]]
    results = check(cli, [*presets, "multi-tenant"], [manifest for manifest, _ in jobs])
    for (_, name), result in zip(jobs, results, strict=True):
        assert result["allowed"] and not skipped(result), result
        assert name in result["profiles"] if name else result["exempt"], result


@pytest.mark.parametrize("presets", [["default", "openshift"], ["openshift", "default"]],
                         ids="+".join)
def test_the_default_presets_tegra_survives_openshift(cli, presets):
    [result] = check(cli, presets, [placed("nvidia", gpu_pod(nodeSelector=ARM64))])
    assert "tegra" in result["profiles"]


@pytest.mark.parametrize("presets", itertools.permutations(["default", "openshift", "jetson"], 2),
                         ids="+".join)
def test_only_jetson_grants_any_path(webhook, presets):
    manifest = pod(container(), serviceAccountName=ACCOUNT,
                   volumes=[{"name": "root", "hostPath": {"path": "/etc"}}])
    assert webhook(*presets).admit(manifest, "nvidia").refusals == (
        [] if "jetson" in presets else ["hostPath"])


@pytest.mark.parametrize("presets", BOTH, ids="+".join)
@pytest.mark.parametrize("entry", [
    {"name": "gpu-workloads", "disabled": True},
    grant("gpu-workloads", "hostPorts", account=ACCOUNT, namespace="nvidia")],
    ids=["disabled", "replaced"])
def test_a_site_file_governs_all_of_gpu_workloads(cli, presets, entry):
    before = check(cli, presets, POWERFUL)
    assert [(each["allowed"], skipped(each)) for each in before] == [(True, [])] * 3
    by_hand, tegra, labelled = check(cli, [*presets, {"grants": [entry]}], POWERFUL)
    assert not by_hand["allowed"]
    assert (skipped(tegra), skipped(labelled)) == (["jetpack-6"], ["privileged"])


@pytest.mark.parametrize("presets", BOTH, ids="+".join)
def test_a_site_file_governs_all_of_gpu_account(webhook, presets):
    own = profile("gpu-account", {"namespaces": ["robots"]}, serviceAccountName="own")
    server = webhook(*presets, {"profiles": [own]})
    assert [server.admit(manifest, "nvidia").account for manifest in (pod(), gpu_pod())] == [
        "default"] * 2
    assert server.admit(gpu_pod(), "robots").account == "own"
