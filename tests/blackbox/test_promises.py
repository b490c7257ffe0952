"""Over generated pods and policies: mutation only adds and settles, never gets a pod refused or
exceeds the grants, and `check` agrees with the server.
"""

import collections
import itertools
import json
import random
from fnmatch import fnmatchcase

import jsonpatch

from blackbox.generate import EXPIRED, MODELS, POLICIES, SEED, Generator, keys_of
from blackbox.removals import containers, is_privileged, without_named_removals
from blackbox.scheduling import fits
from blackbox.webhook import Webhook
from support.pods import ARM64, GPU, VISIBLE, host_mounts, variables, with_spec

PODS = 50
CASES = ["changed", "unchanged", "exempt", "skipped", "account", "made privileged", "host mount",
         "read-only mount", "stamp removed", "user removed", "renamed", "hidden", "name taken",
         "granted", "refused", "allowed before", "rescued", "secret removed",
         "restored", "schedulerName replaced", "priority removed", "capability", "confined",
         "deadline", "allowedImages", "allowedPriorityClasses", "allowedTolerations",
         "requiredLabels", "maxPerGPU"]
GROUPS = {"baseline", "restricted"}
FOR_GPU_PODS = {"gpuLimit", "gpuPool", "gpuRuntime", "gpuRatio", "gpuBypass", "gpuEnvFrom"}


def capabilities(container):
    return container.get("securityContext", {}).get("capabilities", {}).get("add", [])


def keeps(after, before):
    """Whether `after` has all of `before`, with its lists in order."""
    if isinstance(before, dict):
        return all(keeps(after[key], value) if key in after else value == {}
                   for key, value in before.items())
    if isinstance(before, list):
        rest = iter(after)
        return all(any(keeps(each, item) for each in rest) for item in before)
    return before is None or before == after


def check_only_adds(before, after):
    kept, cases = without_named_removals(before, after)
    for key, default in ("serviceAccountName", "default"), ("schedulerName", "default-scheduler"):
        if kept["spec"].get(key) == default != after["spec"].get(key, default):
            del kept["spec"][key]
            cases.add(f"{key} replaced")
    assert keeps(after, kept)
    names = [volume["name"] for volume in after["spec"]["volumes"]]
    assert len(set(names)) == len(names)
    added = set(names[len(before["spec"]["volumes"]):])
    mounted = set()
    for old, new in zip(containers(before), containers(after)):
        mounts = new.get("volumeMounts") or []
        mounted |= {mount["name"] for mount in mounts}
        assert len({mount["mountPath"] for mount in mounts}) == len(mounts)
        assert len(variables(new)) == len(new.get("env", []))
        if is_privileged(new) and not is_privileged(old):
            assert new["securityContext"].get("allowPrivilegeEscalation") is not False
        if variables(new).get(VISIBLE) == "void" and VISIBLE not in variables(old):
            cases.add("hidden")
    assert added <= mounted
    if any(name.endswith("-2") for name in added):
        cases.add("name taken")
    return cases


class Grants:
    """The grants and settings of a merged policy, read independently of the server."""

    def __init__(self, policy):
        self.policy = policy
        self.sets, self.grants = policy.get("namespaceSets", {}), policy.get("grants", [])

    def among(self, name, patterns):
        return any(self.among(name, self.sets[each[1:]]) if each[0] == "@"
                   else fnmatchcase(name, each) for each in patterns)

    def settings(self, metadata):
        found = self.policy
        for tenant in self.policy.get("tenants", []):
            labels = tenant.get("pods", {}).get("matchLabels", {})
            if (self.among(metadata["namespace"], tenant["namespaces"])
                    and labels.items() <= metadata.get("labels", {}).items()
                    and tenant.get("expires") != EXPIRED):
                found = {**found, **tenant, "rules": {**found["rules"], **tenant["rules"]}}
        return {key: value for key, value in found.items() if value != "none"}

    def holding(self, manifest, spellings, among):
        """The grants for these rules that cover the containers `among`."""
        account = manifest["spec"].get("serviceAccountName", "default")
        return [grant for grant in self.grants
                if self.among(manifest["metadata"]["namespace"], grant["namespaces"])
                and self.among(account, grant["serviceAccounts"])
                and {"*", *spellings} & set(grant["allow"])
                and all(self.among(each["image"], grant.get("images", ["*"]))
                        and self.among(each["name"], grant.get("containers", ["*"]))
                        for each in among)
                and grant.get("expires") != EXPIRED]

    def cover_path(self, manifest, path, read_only):
        return any(f"{path}/".startswith(entry["path"].rstrip("/") + "/")
                   and (read_only or not entry.get("readOnly"))
                   for grant in self.holding(manifest, ["hostPath", "baseline"],
                                             containers(manifest))
                   for entry in grant.get("hostPaths", [{"path": "/"}]))


def check_within_grants(grants, before, after):
    cases = set()
    for old, new in zip(containers(before), containers(after)):
        if is_privileged(new) and not is_privileged(old):
            assert grants.holding(after, ["privileged"], [new])
            cases.add("made privileged")
        for name in set(capabilities(new)) - {*capabilities(old), "CHOWN"}:
            assert any(name in grant.get("capabilities", [name])
                       for grant in grants.holding(after, ["capabilities", "baseline"], [new]))
            cases.add("capability")
        added = (new.get("volumeMounts") or [])[len(old.get("volumeMounts") or []):]
        for mount in added:
            for path, read_only in host_mounts(after["spec"], {"volumeMounts": [mount]}).items():
                assert grants.cover_path(after, path, read_only)
                cases.add("read-only mount" if read_only else "host mount")
    return cases


def check_tenancy(grants, outcome):
    """An admitted GPU pod is within its pool and its run time, unless a grant may lift them."""
    spec, cases = outcome.spec, set()
    if not outcome.allowed or "exempt" in outcome.audit or not ("resourceClaims" in spec or any(
            each.get("resources", {}).get("limits", {}).get(GPU, "0") != "0"
            for each in containers(outcome.pod))):
        return cases
    settings = grants.settings(outcome.pod["metadata"])

    def holds(rule, key):
        return (key in settings and settings["rules"][rule] == "enforce"
                and not grants.holding(outcome.pod, [rule], []))

    if holds("gpuPool", "gpuPool"):
        for model, zone in itertools.product([*MODELS, None], repeat=2):
            node = {**(spec.get("nodeSelector") or {}), **ARM64, "metadata.name": "node",
                    "model": model, "zone": zone}
            assert model in settings["gpuPool"]["model"] or not fits(spec, node)
        cases.add("confined")
    if holds("gpuRuntime", "maxGPURuntime"):
        assert spec["activeDeadlineSeconds"] <= int(settings["maxGPURuntime"][:-1]) * 3600
        cases.add("deadline")
    return cases


def check_rails(grants, outcome):
    """An admitted pod is within each list that holds for it, unless a grant may lift that."""
    if not outcome.allowed or "exempt" in outcome.audit:
        return set()
    metadata, spec = outcome.pod["metadata"], outcome.spec
    settings, labels = grants.settings(metadata), metadata.get("labels", {})
    limits = [each.get("resources", {}).get("limits", {}) for each in spec["containers"]]
    given = {each.get("key") for profile in grants.policy.get("profiles", [])
             for each in profile.get("add", {}).get("tolerations", [])}
    within = {
        ("image", "allowedImages"): lambda allowed: all(
            grants.among(each["image"], allowed) for each in containers(outcome.pod)),
        ("priorityClass", "allowedPriorityClasses"): lambda allowed: (
            spec.get("priorityClassName") in [None, *allowed]),
        ("toleration", "allowedTolerations"): lambda allowed: "nodeName" not in spec and all(
            each.get("key") in [*allowed, *given, GPU] for each in spec.get("tolerations", [])),
        ("label", "requiredLabels"): lambda required: all(
            grants.among(labels.get(key, ""), each.get("oneOf") or [each["value"]])
            for key, each in required.items()),
        ("gpuRatio", "maxPerGPU"): lambda _: (
            "initContainers" in spec or [set(each) for each in limits] != [{GPU, "cpu"}]
            or not 0 < int(limits[0][GPU]) < int(limits[0]["cpu"]))}
    cases = set()
    for (rule, key), holds in within.items():
        if (key in settings and settings["rules"][rule] == "enforce"
                and not grants.holding(outcome.pod, [rule], [])):
            assert holds(settings[key]), key
            cases.add(key)
    return cases


def check_agreement(result, before, outcome):
    assert result["allowed"] == outcome.allowed
    assert jsonpatch.apply_patch(before, result["patch"]) == outcome.pod
    assert ",".join(result["profiles"]) == outcome.audit.get("profiles", "")
    assert [line for line in outcome.message.splitlines()[1:] if line != "Ask."] == [
        f"- {each['rule']}: {each['message']}" for each in result["violations"]
        if each["mode"] == "enforce"]
    assert result["warnings"] == outcome.warnings


def unordered(manifest):
    """The API server holds tolerations to no order, and does not count their seconds."""
    return with_spec(manifest, tolerations={
        json.dumps({**each, "tolerationSeconds": None}, sort_keys=True)
        for each in manifest["spec"].get("tolerations", [])})


def check_restoring(server, manifest, stored):
    """Applying `manifest` again replaces these whole. They must end up as they are stored."""
    replaced = {key: manifest["spec"][key] for key in ("tolerations", "nodeSelector", "affinity")
                if manifest["spec"].get(key)}
    again = server.admit(with_spec(stored, **replaced), manifest["metadata"]["namespace"],
                         old=stored)
    assert unordered(again.pod) == unordered(stored) and again.allowed
    return {"restored"} if again.changed else set()


def check_pod(server, grants, manifest, result):
    """Checks the promises for one pod, and returns the names of the cases that it shows."""
    namespace = manifest["metadata"]["namespace"]
    before, outcome = server.validate(manifest, namespace), server.admit(manifest, namespace)
    cases = check_only_adds(manifest, outcome.pod)
    cases |= check_within_grants(grants, manifest, outcome.pod)
    cases |= check_tenancy(grants, outcome) | check_rails(grants, outcome)
    excused = FOR_GPU_PODS if "renamed" in cases else set()
    if before.allowed:
        assert set(outcome.refusals) <= excused, outcome.message
    check_agreement(result, manifest, outcome)
    cases |= check_restoring(server, manifest, outcome.pod)

    shown = {"changed": outcome.changed, "unchanged": not outcome.changed,
             "exempt": "exempt" in outcome.audit, "skipped": "skipped" in outcome.audit,
             "granted": "grants" in outcome.audit, "account": outcome.account != before.account,
             "refused": not outcome.allowed, "allowed before": before.allowed and outcome.changed,
             "rescued": outcome.allowed and not before.allowed}
    return cases | {name for name, holds in shown.items() if holds} | {
        each["rule"] for each in result["violations"]}


def test_the_promises_hold(gpugate, folder, cli):
    seen = collections.Counter()
    for number in range(POLICIES):
        generator = Generator(gpugate, random.Random(f"{SEED}/{number}"))
        policies = generator.policies(number)
        pods = [generator.pod(f"pod-{each}") for each in range(PODS)]
        grants = Grants(json.loads(cli("policy", "-o", "json", policies=policies).stdout)["policy"])
        results = cli.results("-", input="\n".join(map(json.dumps, pods)), policies=policies)
        assert len(results) == PODS
        with Webhook(gpugate, folder, policies) as server:
            for manifest, result in zip(pods, results):
                try:
                    seen.update(check_pod(server, grants, manifest, result))
                except AssertionError:
                    print(f"seed {SEED}/{number}", json.dumps(policies), json.dumps(manifest),
                          json.dumps(result), sep="\n\n")
                    raise
    print(dict(seen))
    wanted = {*CASES, *keys_of(gpugate).rules} - GROUPS
    assert {case: seen[case] for case in wanted if seen[case] < 5} == {}


def in_ray_cluster(manifest):
    template = {"metadata": manifest["metadata"], "spec": manifest["spec"]}
    return {"apiVersion": "ray.io/v1", "kind": "RayCluster", "metadata": manifest["metadata"],
            "spec": {"workerGroupSpecs": [{"template": template}]}}


def test_a_template_is_given_the_fate_of_its_pods(cli):
    def fates(objects, policies):
        results = cli.results("-", input="\n".join(map(json.dumps, objects)), policies=policies)
        return [(each["allowed"], each["profiles"], each["grants"],
                 [(found["rule"], found["mode"]) for found in each["violations"]])
                for each in results]

    verdicts = set()
    for number in range(0, POLICIES, 2):
        generator = Generator(cli.binary, random.Random(f"{SEED}/templates/{number}"))
        policies = generator.policies(number + 1)
        # Only such a template may hold a deadline.
        pods = [with_spec(generator.pod(f"pod-{each}"), restartPolicy="Never")
                for each in range(PODS)]
        expected = fates(pods, policies)
        assert fates(map(in_ray_cluster, pods), policies) == expected, json.dumps(policies)
        verdicts |= {fate[0] for fate in expected}
    assert verdicts == {True, False}
