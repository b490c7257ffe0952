"""What the chart registers, and with how many conditions."""

import json

import pytest
import yaml

from support import released
from support.helm import CHART, one, render
from support.process import run


def webhooks(values=None, **options):
    objects = render(values, **options)
    return {webhook["name"].removesuffix(".gpugate.io"): webhook
            for kind in ("Mutating", "Validating")
            for webhook in one(objects, f"{kind}WebhookConfiguration")["webhooks"]}


def resources(webhook):
    return {(group, resource) for rule in webhook["rules"]
            for group in rule["apiGroups"] for resource in rule["resources"]}


def arguments(values):
    return one(render(values), "Deployment")["spec"]["template"]["spec"]["containers"][0]["args"]


def conditions_on_creation(values):
    return {name: len(webhook.get("matchConditions", []))
            for name, webhook in webhooks(values).items()
            if any("pods" in rule["resources"] and "CREATE" in rule["operations"]
                   for rule in webhook["rules"])}


def test_a_new_pod_meets_one_mutator_and_one_validator_with_no_condition():
    assert conditions_on_creation({}) == {"pods.mutate": 0, "pods.validate": 0}
    assert {webhooks()[name]["failurePolicy"] for name in conditions_on_creation({})} == {"Fail"}


@pytest.mark.parametrize("closed", ["all", "gpu-and-privileged"])
def test_the_registration_does_not_depend_on_the_policy(closed):
    values = {"webhook": {"failClosedFor": closed}, "tls": {"mode": "openshift"}}
    assert webhooks(values) == webhooks({**values, "watchNamespaces": True, "policy": {
        "presets": ["kops", "jetson", "dra", "hami", "volcano", "multi-tenant", "permissive"],
        "custom": "namespaceSets: {a: {matchLabels: {a: b}}}\n<<: {gpuResources: [amd.com/gpu]}",
        "files": {"a.yaml": {"helpText": "Ask.", "exempt": {"users": ["installer"]}}}}})


def test_every_built_in_workload_is_registered_and_fails_open(gpugate):
    listed = run(gpugate, "policy", "--workloads", "-o", "json").stdout
    registered = webhooks()
    assert resources(registered["workloads.validate"]) == {
        (kind["apiGroup"], kind["plural"]) for kind in json.loads(listed)}
    assert registered["workloads.validate"]["failurePolicy"] == "Ignore"
    assert "workloads.mutate" not in registered


def test_more_workloads_and_their_mutation():
    values = {"webhook": {"mutateWorkloads": True, "extraWorkloads": [
        {"apiGroup": "example.com", "resources": ["trainers"]}]}}
    registered = webhooks(values)
    for name in "workloads.validate", "workloads.mutate":
        assert {("example.com", "trainers"), ("batch", "jobs")} <= resources(registered[name])
        assert registered[name]["failurePolicy"] == "Ignore"
    assert "--mutate-workloads" in arguments(values)
    assert "--mutate-workloads" not in arguments({})


def test_the_last_releases_values_give_todays_defaults(version):
    """`helm upgrade --reuse-values` brings those, and none of the values that are newer."""
    def absent(today, then):
        return {key: absent(value, then[key]) if isinstance(then.get(key), dict) else then.get(key)
                for key, value in {**today, **then}.items()}

    stored = absent(*(yaml.safe_load((chart / "values.yaml").read_text())
                      for chart in (CHART, released.source() / "chart")))
    assert stored["preflight"] is None
    chosen = ("--set=tls.mode=openshift,image.repository=r",)
    assert render(stored, *chosen, version=version) == render({}, *chosen, version=version)


def test_a_first_policy_of_ones_own_restarts_nothing():
    assert arguments({"policy": {"custom": {"maxGPUsPerPod": 1}}}) == arguments({})
