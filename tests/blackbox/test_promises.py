"""Over generated pods and policies: mutation only adds and settles, never gets a pod refused or
exceeds the grants, and `check` agrees with the server.

GPUGATE_SEED and GPUGATE_POLICIES choose another or a longer run.
"""

import collections
import copy
import itertools
import json
import os
import random
from fnmatch import fnmatchcase

import jsonpatch

from blackbox.generate import DEFAULT_SECRETS, MODELS, OLD_GPU, RULES, VOID, Generator
from blackbox.scheduling import fits
from blackbox.webhook import Webhook
from support.pods import ARM64, GPU, VISIBLE, host_mounts, variables, with_spec

SEED = os.environ.get("GPUGATE_SEED", "1")
POLICIES = int(os.environ.get("GPUGATE_POLICIES", "30"))
PODS = 50
CASES = ["changed", "unchanged", "exempt", "skipped", "account", "made privileged", "host mount",
         "read-only mount", "stamp removed", "user removed", "renamed", "hidden", "name taken",
         "granted", "refused", "allowed before", "rescued", "void taken back", "secret removed",
         "restored", "scheduler replaced", "priority removed", "capability", "confined", "deadline",
         *RULES]


def containers(manifest):
    return manifest["spec"].get("initContainers", []) + manifest["spec"]["containers"]


def is_privileged(container):
    return container.get("securityContext", {}).get("privileged", False)


def capabilities(container):
    return container.get("securityContext", {}).get("capabilities", {}).get("add", [])


def has_gpu(container):
    return any(name.startswith(("nvidia.com/", "volcano.sh/")) and amount != "0"
               for name, amount in container.get("resources", {}).get("limits", {}).items())


def keeps(after, before):
    """Whether `after` has all of `before`, with its lists in order."""
    if isinstance(before, dict):
        return all(key in after and keeps(after[key], value) for key, value in before.items())
    if isinstance(before, list):
        rest = iter(after)
        return all(any(keeps(each, item) for each in rest) for item in before)
    return before is None or before == after


def without_named_removals(before, after):
    """`before` less what mutation may remove or replace, and the names of those that it did."""
    kept, removals = copy.deepcopy(before), set()
    annotations = kept["metadata"].get("annotations", {})
    annotations.pop("gpugate.io/profiles", None)
    for key, value, name in (("schedulerName", "default-scheduler", "scheduler replaced"),
                             ("priority", 0, "priority removed"),
                             ("preemptionPolicy", "PreemptLowerPriority", "priority removed")):
        if kept["spec"].get(key) == value != after["spec"].get(key):
            assert key == "schedulerName" or "priorityClassName" in after["spec"]
            del kept["spec"][key]
            removals.add(name)
    hidden = annotations.pop("gpugate.io/hidden", "").split(",")
    if kept["spec"].get("serviceAccountName", "default") == "default":
        kept["spec"].pop("serviceAccountName", None)
        if (kept["spec"].get("imagePullSecrets") == DEFAULT_SECRETS
                and after["spec"].get("serviceAccountName", "default") != "default"
                and "imagePullSecrets" not in after["spec"]):
            del kept["spec"]["imagePullSecrets"]
            removals.add("secret removed")
    for old, new in zip(containers(kept), containers(after)):
        if old["name"] in hidden and VOID in old.get("env", []) and has_gpu(new):
            old["env"].remove(VOID)
            removals.update(["void taken back"] * (VOID not in new["env"]))
        context = old.get("securityContext", {})
        removable = {"allowPrivilegeEscalation": "stamp removed"}
        if "openshift.io/scc" in annotations and not is_privileged(old) and context.get(
                "runAsUser", 0) >= 10 ** 9:
            removable.update(runAsUser="user removed", runAsNonRoot="user removed")
        for key, name in removable.items():
            if is_privileged(new) and key in context and key not in new["securityContext"]:
                del context[key]
                removals.add(name)
        for section, amounts in old.get("resources", {}).items():
            if OLD_GPU in amounts and OLD_GPU not in new["resources"][section]:
                assert GPU not in amounts
                amounts[GPU] = amounts.pop(OLD_GPU)
                removals.add("renamed")
    return kept, removals


def check_only_adds(before, after):
    kept, cases = without_named_removals(before, after)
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

    def settings(self, namespace):
        found = self.policy
        for tenant in self.policy.get("tenants", []):
            if self.among(namespace, tenant["namespaces"]):
                found = {**found, **tenant, "rules": {**found["rules"], **tenant["rules"]}}
        return found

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
                and grant.get("expires") != "2020-01-01"]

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
    settings = grants.settings(outcome.pod["metadata"]["namespace"])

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
    cases |= check_tenancy(grants, outcome)
    excused = {"gpuLimit", "gpuPool", "gpuRuntime"} if "renamed" in cases else set()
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
        generator = Generator(random.Random(f"{SEED}/{number}"))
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
    assert {case: seen[case] for case in CASES if seen[case] < 5} == {}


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
        generator = Generator(random.Random(f"{SEED}/templates/{number}"))
        policies = generator.policies(number + 1)
        # Only such a template may hold a deadline.
        pods = [with_spec(generator.pod(f"pod-{each}"), restartPolicy="Never")
                for each in range(PODS)]
        expected = fates(pods, policies)
        assert fates(map(in_ray_cluster, pods), policies) == expected, json.dumps(policies)
        verdicts |= {fate[0] for fate in expected}
    assert verdicts == {True, False}
