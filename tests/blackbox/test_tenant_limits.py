"""gpuLimits, maxClaimsPerPod, maxGPURuntime and helpText."""

import pytest

from support.kinds import claim, devices
from support.pods import (CLAIM, GPU, container, gpu_pod, limited, pod, privileged, with_spec,
                          workload)
from support.policies import grant

SMALL, SMALL_ME, LARGE = (f"nvidia.com/mig-{name}" for name in ("1g.5gb", "1g.10gb.me", "3g.20gb"))
HOURS = 3600
POLICY = {
    "helpText": "See https://wiki.example/gpu",
    "tenants": [
        {"namespaces": ["slices"], "gpuLimits": {GPU: 0, "nvidia.com/mig-1g.*": 2},
         "helpText": "Ask your tutor."},
        {"namespaces": ["classes"], "gpuLimits": {"gpu.nvidia.com": 1}},
        {"namespaces": ["claims"], "maxClaimsPerPod": 1},
        {"namespaces": ["team"], "maxGPURuntime": "8h"}],
    "grants": [grant("more", "gpuLimit", "gpuRuntime", namespace="*")]}


@pytest.fixture
def server(webhook):
    return webhook("default", POLICY)


def slices(name, count, **fields):
    return limited(name, {SMALL: str(count)}, **fields)


@pytest.mark.parametrize("manifest, allowed", [
    (pod(slices("a", 2)), True),
    (pod(slices("a", 3)), False),
    (pod(slices("a", 1), slices("b", 2)), False),
    (pod(limited("a", {SMALL: "2", SMALL_ME: "1"})), False),
    (pod(slices("a", 2), initContainers=[slices("i", 2), slices("j", 2)]), True),
    (pod(slices("a", 1), initContainers=[slices("i", 3)]), False),
    (pod(slices("a", 2), initContainers=[slices("s", 1, restartPolicy="Always")]), False),
    (pod(container(resources={"requests": {SMALL: "3"}})), False),
    (pod(limited("a", {LARGE: "9"})), True),
    (pod(limited("a", {GPU: "0"})), True),
    (gpu_pod(), False),
])
def test_each_limit_is_counted_as_the_scheduler_does(server, manifest, allowed):
    assert server.admit(manifest, "slices").refusals == ["gpuLimit"] * (not allowed)


def test_a_refusal_gives_the_limit_and_what_is_allowed_instead(server):
    message = server.admit(pod(slices("a", 3)), "slices").message
    assert "requests 3 of nvidia.com/mig-1g.*" in message
    assert "2 of nvidia.com/mig-1g.*" in server.admit(gpu_pod(), "slices").message


def test_a_device_class_limits_its_resource_name(server):
    assert [server.admit(pod(limited("a", {
        "deviceclass.resource.kubernetes.io/gpu.nvidia.com": count})), "classes").refusals
        for count in "12"] == [[], ["gpuLimit"]]


def test_claims_are_counted(server):
    assert server.admit(pod(resourceClaims=[CLAIM]), "claims").allowed
    two = pod(resourceClaims=[CLAIM, {"name": "b", "resourceClaimName": "b"}])
    outcome = server.admit(two, "claims")
    assert outcome.refusals == ["gpuLimit"] and "maxClaimsPerPod is 1" in outcome.message
    assert server.admit(two, "other").allowed


@pytest.mark.parametrize("manifest, deadline", [
    (gpu_pod(), 8 * HOURS), (gpu_pod(activeDeadlineSeconds=None), 8 * HOURS),
    (gpu_pod(annotations={"gpugate.io/skip-profiles": "*"}), 8 * HOURS),
    (gpu_pod(activeDeadlineSeconds=60), 60), (gpu_pod(activeDeadlineSeconds=8 * HOURS), 8 * HOURS),
    (pod(resourceClaims=[CLAIM]), 8 * HOURS),
    (pod(), None), (pod(activeDeadlineSeconds=99 * HOURS), 99 * HOURS)])
def test_a_gpu_pod_gets_a_missing_deadline(server, manifest, deadline):
    outcome = server.admit(manifest)
    assert (outcome.spec.get("activeDeadlineSeconds"), outcome.refusals) == (deadline, [])


def test_a_longer_or_absent_deadline_is_refused_with_the_longest(server):
    for outcome in (server.admit(gpu_pod(activeDeadlineSeconds=8 * HOURS + 1)),
                    server.validate(gpu_pod())):
        assert outcome.refusals == ["gpuRuntime"]
        assert "maxGPURuntime is 8h" in outcome.message


@pytest.mark.parametrize("text, seconds", [("90s", 90), ("45m", 2700), ("1h30m", 5400)])
def test_durations(webhook, text, seconds):
    assert webhook({"maxGPURuntime": text}).admit(gpu_pod()).spec[
        "activeDeadlineSeconds"] == seconds


@pytest.mark.parametrize("text", [
    "maxGPURuntime: 8", "maxGPURuntime: 0s", "maxGPURuntime: 8 hours", "maxGPURuntime: -1h",
    "maxGPURuntime: 999999999h", "maxClaimsPerPod: -1", "gpuLimits: {nvidia.com/gpu: many}",
    "gpuPool: {a: []}", "gpuPool: {a: b}", "gpuPool: {a: ['b c']}", "gpuPool: {'a b': [c]}",
    "gpuPool: {a: ['T*']}"])
def test_a_value_that_could_not_hold_does_not_load(cli, text):
    assert "site.yaml:2: " in cli.error("policy", "-p", cli.write("site.yaml", f"\n{text}\n"))


def test_a_pod_from_before_the_limit_is_not_given_a_deadline_by_an_update(server):
    old = gpu_pod(nodeName="a")
    outcome = server.admit(with_spec(old, tolerations=[{"operator": "Exists"}]), old=old)
    assert outcome.allowed and not outcome.changed


def test_a_deployments_author_is_told_that_its_pods_will_be_ended(server):
    [warning] = server.admit(workload("Deployment", gpu_pod())).warnings
    assert "will be ended after 8h" in warning


def test_a_grant_lifts_the_limits(server):
    assert server.admit(gpu_pod(serviceAccountName="trusted"), "slices").allowed
    assert server.admit(gpu_pod(serviceAccountName="trusted",
                                activeDeadlineSeconds=99 * HOURS)).allowed


def test_help_text_ends_each_refusal(server):
    for manifest in pod(privileged()), pod(hostPID="unreadable"):
        assert server.admit(manifest).message.endswith("See https://wiki.example/gpu")
        assert server.admit(manifest, "slices").message.endswith("Ask your tutor.")
    assert "wiki" not in str(server.admit(pod(hostPID=True)).warnings)


@pytest.mark.parametrize("limits, allowed", [
    ({GPU: 1}, False), ({"nvidia.com/gpu*": 1}, False), ({"nvidia.com/*": 1}, False),
    ({"nvidia.com/*": 1, "gpu.nvidia.com": 2}, True), ({"*": 1, "gpu.nvidia.com": 2}, False),
    ({"nvidia.com/mig-*": 1}, True)], ids=str)
def test_what_limits_whole_gpus_limits_their_class(cli, limits, allowed):
    objects = cli.write("two.yaml", claim(devices(count=2)), pod(limited("a", {
        "deviceclass.resource.kubernetes.io/gpu.nvidia.com": "2"})))
    results = cli.results(objects, policies=[{"gpuLimits": limits}])
    assert [result["allowed"] for result in results] == [allowed] * 2


def stopping_slowly(seconds, gpus=1):
    """A pod for each place where a grace period can stand."""
    grace = {"terminationGracePeriodSeconds": seconds}
    return [pod(container(gpus=gpus), **grace),
            *[pod(container(gpus=gpus, **{probe: grace}))
              for probe in ("livenessProbe", "startupProbe")],
            pod(container(gpus=gpus), initContainers=[
                container("sidecar", restartPolicy="Always", livenessProbe=grace)])]


def test_a_grace_period_cannot_outlast_the_run_time(server):
    for manifest in stopping_slowly(365 * 24 * HOURS) + stopping_slowly(8 * HOURS + 1):
        outcome = server.admit(manifest)
        assert outcome.refusals == ["gpuRuntime"], manifest
        assert "terminationGracePeriodSeconds)" in outcome.message
        assert server.admit(manifest, "other").allowed
    for manifest in stopping_slowly(120) + stopping_slowly(365 * 24 * HOURS, gpus=0):
        assert server.admit(manifest).allowed, manifest


@pytest.mark.parametrize("text", [
    "\u0645\u06cc\u200c\u062e\u0648\u0627\u0647\u0645",
    "Ask \U0001f469\u200d\U0001f4bb", "é" * 500],
    ids=["Persian", "emoji", "500 characters"])
def test_help_text_is_shown_as_written(webhook, tmp_path, text):
    (tmp_path / "site.yaml").write_text(f"helpText: {text}")
    assert webhook(str(tmp_path / "site.yaml")).admit(pod(privileged())).message.endswith(
        f"\n{text}")


def test_help_text_has_a_limit_and_cannot_turn_the_line_around(webhook, cli):
    assert "500" in cli.error("policy", policies=[{"helpText": "é" * 501}])
    assert "\u202e" not in webhook({"helpText": "a\u202eb"}).admit(pod(privileged())).message
