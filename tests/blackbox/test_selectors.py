"""Namespace sets that select by label, and which labels a policy may trust."""

import pytest

from support.pods import env, gpu_pod, pod, privileged
from support.policies import grant, profile

SET = {"namespaces": ["@chosen"]}
BY_LABEL = {"matchLabels": {"tier": "gold"}}
TRUSTED = {**BY_LABEL, "labelsTrusted": True}
POWERFUL = {
    "exempt": {"exempt": SET},
    "grant": {"grants": [grant("g", "hostPorts", namespace="@chosen")]},
    "account": {"profiles": [profile("p", SET, serviceAccountName="a")]},
    "privilege": {"profiles": [profile("p", SET, privileged=True)]},
    "mounts": {"profiles": [profile("p", SET, hostMounts=[{"path": "/a"}])]},
    "capabilities": {"profiles": [profile("p", SET, capabilities=["IPC_LOCK"])]}}


def namespace(name, **labels):
    return {"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": name, "labels": labels}}


NAMESPACES = [namespace("gold", tier="gold", site="a"), namespace("silver", tier="silver"),
              namespace("empty", tier=""), namespace("bare")]


def results(cli, policies, manifest, *flags):
    """By namespace."""
    pods = [{**manifest, "metadata": {"name": "pod", "namespace": each["metadata"]["name"]}}
            for each in NAMESPACES]
    return {each["namespace"]: each for each in cli.results(
        cli.write("dump.yaml", *pods, *NAMESPACES), *flags, policies=policies)}


def requiring(key, operator, *values):
    return {"matchExpressions": [{"key": key, "operator": operator,
                                  **({"values": list(values)} if values else {})}]}


@pytest.mark.parametrize("selector, chosen", [
    (BY_LABEL, ["gold"]),
    ({"matchLabels": {"tier": "gold", "site": "b"}}, []),
    ({"matchLabels": {"tier": ""}}, ["empty"]),
    ({"matchLabels": {"kubernetes.io/metadata.name": "bare"}}, ["bare"]),
    (requiring("tier", "In", "gold", "silver"), ["gold", "silver"]),
    (requiring("tier", "NotIn", "gold"), ["silver", "empty", "bare"]),
    (requiring("tier", "Exists"), ["gold", "silver", "empty"]),
    (requiring("tier", "DoesNotExist"), ["bare"]),
    ({**requiring("site", "DoesNotExist"), **BY_LABEL}, []),
], ids=str)
def test_a_selector_means_what_it_does_in_kubernetes(cli, selector, chosen):
    policy = {"namespaceSets": {"chosen": selector},
              "profiles": [profile("p", SET, env=env(A="1"))]}
    assert [name for name, result in results(cli, [policy], gpu_pod()).items()
            if result["profiles"]] == chosen


@pytest.mark.parametrize("use", [
    {"exempt": {"namespaces": ["@mixed"]}},
    {"grants": [grant("g", "privileged", account="default", namespace="@mixed")]},
    {"tenants": [{"namespaces": ["@mixed"], "rules": {"privileged": "warn"}}]},
], ids=lambda use: next(iter(use)))
def test_it_works_wherever_a_set_does_and_beside_names(cli, use):
    sets = {"namespaceSets": {"chosen": TRUSTED, "mixed": ["@chosen", "bare"]}}
    assert [name for name, result in results(cli, [sets, use], pod(privileged())).items()
            if result["allowed"]] == ["gold", "bare"]


@pytest.mark.parametrize("use", POWERFUL.values(), ids=POWERFUL)
def test_power_rests_only_on_trusted_labels(cli, use):
    cli("policy", policies=[{"namespaceSets": {"chosen": TRUSTED}}, use])
    for sets in ({"chosen": BY_LABEL}, {"chosen": {**BY_LABEL, "labelsTrusted": False}},
                 {"chosen": ["a", "@inner"], "inner": BY_LABEL},
                 {"chosen": ["@safe", "@inner"], "safe": TRUSTED, "inner": BY_LABEL}):
        assert "labelsTrusted" in cli.error("policy", policies=[{"namespaceSets": sets}, use])


def test_a_later_file_cannot_inherit_the_trust(cli):
    for policies in (["default", {"namespaceSets": {"trusted": BY_LABEL}}],
                     ["default", {"namespaceSets": {"trusted": TRUSTED}},
                      {"namespaceSets": {"trusted": {"matchLabels": {"a": "b"}}}}]):
        assert "labelsTrusted" in cli.error("policy", policies=policies)


@pytest.mark.parametrize("selector", [
    {}, {"labelsTrusted": True}, {"matchLabels": {}}, {"matchLabels": {"a": "b*"}},
    {"matchlabels": {"a": "b"}}, requiring("a", "In"), requiring("a", "Exists", "b"),
    requiring("a", "Gt", "1")], ids=str)
def test_a_selector_that_is_empty_or_invalid_does_not_load(cli, selector):
    assert "policy-0.yaml:1: " in cli.error("policy",
                                            policies=[{"namespaceSets": {"chosen": selector}}])


def test_unknown_labels_stop_only_a_pod_that_needs_them(cli):
    policies = ["default", {"namespaceSets": {"chosen": BY_LABEL},
                            "tenants": [{**SET, "maxGPUsPerPod": 0}]}]
    gpu, plain = cli.write("gpu.yaml", gpu_pod()), cli.write("plain.yaml", pod())
    assert '"team"' in cli("check", "-n", "team", gpu, policies=policies, status=2).stderr
    cli("check", "-n", "team", plain, policies=policies)
    cli("check", "-n", "kube-system", gpu, policies=policies)
    for tier, status in ("gold", 1), ("silver", 0):
        cli("check", "-n", "team", f"--namespace-labels=tier={tier}", gpu, policies=policies,
            status=status)


def test_explain_names_the_labels_that_decided(cli):
    policy = {"namespaceSets": {"chosen": BY_LABEL},
              "profiles": [profile("p", SET, env=env(A="1"))]}
    for tier in "gold", "silver":
        shown = cli("check", "--explain", f"--namespace-labels=tier={tier}",
                    cli.write("gpu.yaml", gpu_pod()), policies=[policy]).stdout
        assert [line for line in shown.splitlines() if "why:" in line and "tier" in line], shown
