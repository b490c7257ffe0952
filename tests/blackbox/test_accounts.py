"""Which account a pod gets, and when a profile is skipped for want of a grant."""

import pytest

from support.pods import VISIBLE, container, env, gpu_pod, pod, privileged, variables
from support.policies import grant, profile

TEAM = {"namespaces": ["team"]}
MOUNT = [{"path": "/dev/nvmap"}]


@pytest.mark.parametrize("own, final", [
    ({}, "first"), ({"serviceAccountName": ""}, "first"),
    ({"serviceAccountName": "default", "serviceAccount": "default"}, "first"),
    ({"serviceAccountName": "own"}, "own"), ({"serviceAccount": "own"}, None)], ids=str)
def test_only_the_default_account_is_replaced(webhook, own, final):
    server = webhook({"profiles": [profile(name, TEAM, serviceAccountName=name)
                                   for name in ("first", "second")]})
    spec = server.admit(gpu_pod(**own)).spec
    assert spec.get("serviceAccountName") == final
    assert spec.get("serviceAccount") != "default"


def test_the_account_is_settled_before_earlier_profiles_are_tested(webhook):
    outcome = webhook({
        "profiles": [profile("power", TEAM, privileged=True),
                     profile("account", TEAM, serviceAccountName="trusted")],
        "grants": [grant("g", "privileged")]}).admit(gpu_pod())
    assert outcome.profiles == ["power", "account"]
    assert outcome.allowed and outcome.first["securityContext"] == {"privileged": True}


def test_the_account_comes_from_a_profile_that_passes_under_it(webhook):
    outcome = webhook({"profiles": [
        profile("ungranted", TEAM, serviceAccountName="first", privileged=True),
        profile("plain", TEAM, serviceAccountName="second")]}).admit(gpu_pod())
    assert (outcome.account, outcome.profiles) == ("second", ["plain"])


def test_an_account_that_would_cost_a_grant_is_not_given(webhook):
    server = webhook({
        "profiles": [profile(name, TEAM, serviceAccountName=name) for name in ("poor", "rich")],
        "grants": [grant(name, "privileged", account=name) for name in ("default", "rich")]})
    needy = server.admit(pod(privileged(gpus=1)))
    assert (needy.account, needy.allowed) == ("rich", True)
    assert server.admit(gpu_pod()).account == "poor"


@pytest.mark.parametrize("mode", ["enforce", "warn", "audit", "ignore"])
def test_power_needs_a_grant_whatever_the_mode(webhook, mode):
    server = webhook({
        "rules": {"privileged": mode, "hostPath": mode},
        "profiles": [profile("power", TEAM, privileged=True, env=env(A="1")),
                     profile("mount", TEAM, hostMounts=MOUNT, runtimeClassName="nvidia"),
                     profile("plain", env=env(B="1"))],
        "grants": [grant("g", "privileged", "hostPath")]})
    outcome = server.admit(gpu_pod())
    assert outcome.spec == pod(container(gpus=1, env=env(B="1")))["spec"]
    advice = "set serviceAccountName to trusted"
    power = f'service account "default" has no grant for privileged; {advice}'
    mount = f'service account "default" has no grant for hostPath "/dev/nvmap"; {advice}'
    assert outcome.warnings == [f'profile "power" is skipped: {power}',
                                f'profile "mount" is skipped: {mount}']
    assert outcome.unrecorded == {"gpugate.io/profiles": "plain",
                                  "gpugate.io/skipped": f"power: {power}; mount: {mount}"}
    assert outcome.audit == {"profiles": "plain", "skipped": "power,mount"}
    assert outcome.allowed

    granted = server.admit(gpu_pod(serviceAccountName="trusted"))
    assert granted.profiles == ["power", "mount", "plain"]


@pytest.mark.parametrize("mode, applies", [("enforce", False), ("warn", True)])
def test_a_profile_that_breaks_an_enforced_rule_is_skipped(webhook, mode, applies):
    outcome = webhook({"rules": {"gpuBypass": mode},
                       "profiles": [profile("all", env=env(**{VISIBLE: "all"}))]}).admit(gpu_pod())
    assert (VISIBLE in variables(outcome.first)) == applies
    assert ("gpugate.io/skipped" in outcome.annotations) != applies
    assert outcome.allowed


@pytest.mark.parametrize("narrowing", [
    {"images": ["nvcr.io/*"]}, {"expires": "2020-01-01"}, {"hostPaths": [{"path": "/dev/other"}]},
    {"hostPaths": [{"path": "/dev/nvmap", "readOnly": True}]}], ids=str)
def test_a_profile_gets_no_more_than_a_narrow_grant_allows(webhook, narrowing):
    outcome = webhook({
        "profiles": [profile("mount", TEAM, hostMounts=MOUNT, serviceAccountName="trusted")],
        "grants": [grant("g", "hostPath", **narrowing)]}).admit(gpu_pod())
    assert outcome.spec == gpu_pod()["spec"]
    assert outcome.audit == {"skipped": "mount"}
