"""What a tenant learns from the annotation gpugate.io/explain, and an admin from --explain."""

import pytest

from support.pods import PRODUCT, gpu_pod, pod, privileged
from support.policies import grant

EXPLAIN = {"gpugate.io/explain": "true"}


def team(name, number):
    """Every value is the team's own, so that it shows wherever it is told."""
    return {"name": f"{name}-entry", "namespaces": [name], "maxGPUsPerPod": number,
            "maxGPURuntime": f"{number}h", "gpuPool": {PRODUCT: [f"{name}-model"]},
            "gpuLimits": {f"nvidia.com/mig-{name}": number}, "maxClaimsPerPod": number,
            "gpuQuota": {"nvidia.com/gpu": number * 100}, "maxPerGPU": {"cpu": number * 3},
            "allowedImages": [f"{name}.example/*"], "allowedPriorityClasses": [f"{name}-class"],
            "allowedTolerations": [f"{name}.example/taint"],
            "requiredLabels": {"cost": {"value": f"{name}-centre"}}}


TEAMS = {"vision": 17, "speech": 29}
POLICY = {"tenants": [team(*each) for each in TEAMS.items()],
          "grants": [grant(f"{name}-grant", "privileged", namespace=name, account=f"{name}-agent",
                           owner=f"{name}-owner") for name in TEAMS]}


@pytest.fixture
def server(webhook):
    return webhook("default", POLICY)


def told(server, manifest, namespace, **request):
    return server.admit(manifest, namespace, dryRun=True, **request)


@pytest.mark.parametrize("build", [pod, gpu_pod])
@pytest.mark.parametrize("own, other", [("vision", "speech"), ("speech", "vision")])
def test_a_tenant_sees_their_own_limits_and_nothing_of_anothers(server, build, own, other):
    manifest = build(annotations=EXPLAIN)
    manifest["metadata"]["namespace"] = other  # the request's counts
    outcome = told(server, manifest, own)
    shown, number = "\n".join(outcome.warnings), TEAMS[own]
    assert [word for word in (
        *(team(own, number).keys() - {"name", "namespaces"}), f"{number}h", f"{number * 100}",
        f"{number * 3}", f"{own}-model", f"{own}.example/*", f"{own}-class",
        f"{own}.example/taint", f"{own}-centre") if word not in shown] == []
    assert [word for word in (other, str(TEAMS[other]), "policy-1.yaml")
            if word in shown + outcome.message] == []
    assert all(len(text) <= 256 and text.isprintable() for text in outcome.warnings)


def test_a_namespace_with_no_entry_sees_no_ones(server):
    shown = "\n".join(told(server, pod(annotations=EXPLAIN), "team").warnings)
    assert shown and "vision" not in shown and "speech" not in shown


def test_it_is_for_a_dry_run_that_asks_and_changes_no_verdict(server):
    assert server.admit(pod(annotations=EXPLAIN), "team").warnings == []
    assert told(server, pod(annotations={"gpugate.io/explain": "false"}), "team").warnings == []
    assert told(server, pod(privileged(), annotations=EXPLAIN), "team").refusals == ["privileged"]


def test_a_long_list_stays_within_the_api_servers_limits(webhook):
    server = webhook({"allowedImages": [f"registry.example/team-{n}/*" for n in range(500)],
                      "maxGPURuntime": "8h"})
    warnings = told(server, pod(annotations=EXPLAIN), "team").warnings
    assert sum(map(len, warnings)) <= 4096 and any("8h" in text for text in warnings)


def test_check_names_the_tenant_entries_that_apply(cli):
    site = {"tenants": [*POLICY["tenants"], {"namespaces": ["vision"], "maxGPUsPerPod": 1}]}
    shown = cli("check", "--explain", "-n", "vision", cli.write("pod.yaml", gpu_pod()),
                policies=["default", site], status=None).stdout
    why = [line for line in shown.splitlines() if "why: " in line and "applies" in line]
    assert sum("vision-entry" in line for line in why) == 1
    assert sum("tenant" in line for line in why) == 2 and "speech-entry" not in str(why)
