"""DRA where no API server is needed: malformed claims, grants, and the pods' side."""

import pytest

from support.kinds import CLAIM_KINDS, CLAIM_VERSIONS, claim, devices
from support.pods import CLAIM, VISIBLE, container, env, limited, pod
from support.policies import grant

CLASS = "deviceclass.resource.kubernetes.io/gpu.nvidia.com"
LIMITED = ["default", {"maxGPUsPerPod": 2, "maxClaimsPerPod": 1,
                       "gpuDeviceClasses": ["gpu.example.com"]}]
EVERY_FORM = pytest.mark.parametrize("form", [
    {"version": version, "kind": kind} for version in CLAIM_VERSIONS for kind in CLAIM_KINDS],
    ids=lambda form: " ".join(form.values()))


@pytest.mark.parametrize("manifest, problem", [
    (claim(devices(count="4")), "spec.devices.requests[0].exactly.count must be a whole number"),
    (claim({"count": 4}), "spec.devices.requests[0] names no deviceClassName"),
    ({**claim(devices(count=4)), "kind": "ResourceClaimTemplate"}, "spec.spec is missing")])
def test_an_unreadable_claim_is_not_admitted(cli, webhook, manifest, problem):
    assert problem in cli("check", cli.write("claim.yaml", manifest), status=2).stderr
    outcome = webhook(*LIMITED).validate(manifest)
    assert not outcome.allowed and problem in outcome.message


@pytest.mark.parametrize("manifest", [
    claim(devices(count=2**63 - 1), devices(count=2**63 - 1)),
    claim(devices(allocationMode="AsManyAsFit")),
    pod(resourceClaims=[CLAIM, {**CLAIM, "name": "second"}]),
    pod(limited("app", {"deviceclass.resource.kubernetes.io/gpu.example.com": "3"})),
], ids=["sum past 64 bits", "unknown mode", "claims of a pod", "class as a resource"])
def test_what_is_over_a_limit(webhook, manifest):
    assert webhook(*LIMITED).admit(manifest).refusals == ["gpuLimit"]


def test_a_claim_from_before_the_limit_can_still_be_released(webhook):
    held = claim(devices(count=4))
    assert webhook(*LIMITED).validate(held, old=held).allowed


@pytest.mark.parametrize("account, allowed", [("*", True), ("default", False)])
def test_only_a_grant_to_every_account_covers_a_claim(webhook, account, allowed):
    server = webhook(*LIMITED, {"grants": [grant("large", "gpuLimit", account=account)]})
    assert server.validate(claim(devices(count=4))).allowed == allowed


@pytest.mark.parametrize("resources, hidden", [
    ({"limits": {CLASS: "1"}}, False), ({"limits": {CLASS: "1000m"}}, False),
    ({"limits": {CLASS: "2"}, "requests": {CLASS: "1"}}, False),
    ({"limits": {CLASS: "1"}, "requests": {CLASS: "0"}}, True),
    ({"limits": {CLASS: "1"}, "requests": {CLASS: "1m"}}, True),
    ({"limits": {CLASS: "1500m"}}, True), ({"limits": {CLASS: 0.5}}, True)], ids=str)
def test_an_amount_of_a_class_that_is_no_device_is_hidden(webhook, resources, hidden):
    server, manifest = webhook("default", "multi-tenant"), pod(container(resources=resources))
    outcome = server.admit(manifest)
    assert outcome.allowed and (env(**{VISIBLE: "void"})[0] in outcome.first["env"]) == hidden
    assert server.validate(manifest).refusals == ["gpuBypass"] * hidden


def test_a_class_can_be_refused_as_a_resource_and_still_be_claimed(webhook):
    server = webhook("default", {"gpuLimits": {CLASS: 0}})
    assert server.admit(pod(limited("app", {CLASS: "1"}))).refusals == ["gpuLimit"]
    assert server.validate(claim(devices())).allowed


@EVERY_FORM
def test_admin_access_would_reach_gpus_that_others_hold(webhook, form):
    server = webhook("default")
    outcome = server.validate(claim(devices(), devices(adminAccess=True), **form))
    assert outcome.refusals == ["gpuBypass"] and ".adminAccess)" in outcome.message
    assert server.validate(claim(devices("own.example", adminAccess=True), **form)).refusals == [
        "gpuBypass"]
    assert server.validate(claim(devices(adminAccess=False), **form)).allowed
    assert server.validate(claim(devices(adminAccess=True), **form), "gpu-operator").allowed


@EVERY_FORM
def test_a_claim_is_no_way_round_a_taint(webhook, form):
    def refusals(*requests):
        return webhook("default", {"rules": {"gpuToleration": "enforce"}}).validate(
            claim(*requests, **form)).refusals

    anything = devices(tolerations=[{"operator": "Exists"}])
    assert refusals() == refusals(anything) == refusals([devices(), anything]) == ["gpuToleration"]
    assert refusals(devices(tolerations=[{"key": "example.com/slow", "operator": "Exists"}])) == []
