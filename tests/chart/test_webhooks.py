"""What the chart registers, and with how many conditions."""

import json
from pathlib import Path

from support.helm import mounted_arguments, one, render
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


def test_a_new_pod_meets_one_condition_at_most():
    assert conditions_on_creation({}) == {
        "pods.mutate": 0, "pods.validate": 1, "other-pods.validate": 0}
    assert conditions_on_creation({"webhook": {"failClosedFor": "all"}}) == {
        "pods.mutate": 0, "pods.validate": 0}


def test_where_the_mutator_fails_open_the_validator_requires_its_work(tmp_path):
    for webhook, policy, required in (({}, "Ignore", True),
                                      ({"failClosedFor": "all"}, "Fail", False),
                                      ({"failurePolicy": "Ignore"}, "Ignore", False)):
        assert webhooks({"webhook": webhook})["pods.mutate"]["failurePolicy"] == policy
        objects = render({"webhook": webhook})
        words = mounted_arguments(objects, "Deployment", tmp_path / str(webhook))
        assert Path(words[words.index("--require-mutation-unless") + 1]).exists() != required


def test_with_all_the_mutator_fails_closed_in_default_too():
    registered = webhooks({"webhook": {"failClosedFor": "all"}}, namespace="default")
    assert registered["pods.mutate"]["failurePolicy"] == "Fail"
    assert registered["other-pods.mutate"]["failurePolicy"] == "Ignore"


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


def test_values_that_are_newer_than_a_release_may_be_absent(version):
    """So it is after `helm upgrade --reuse-values`."""
    absent = {"control": None, "watchNamespaces": None, "extraArgs": None, "hostNetwork": None,
              "policy": {"files": None}, "webhook": {"extraWorkloads": None},
              "tls": {"mode": "openshift"}}
    assert render(absent, version=version) == render({"tls": absent["tls"]}, version=version)


def test_a_first_policy_of_ones_own_restarts_nothing():
    assert arguments({"policy": {"custom": {"maxGPUsPerPod": 1}}}) == arguments({})
