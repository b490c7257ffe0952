"""`gpugate lint`, on allow-lists, tenant entries, grants that amount to root, and a trial."""

import json

import pytest

from blackbox.generate import keys_of
from support.pods import GPU
from support.policies import grant, profile

TEAM = {"namespaces": ["team"]}
NOTEBOOKS = {**TEAM, "pods": {"matchLabels": {"kind": "notebook"}}}
LABS = {"namespaceSets": {"labs": {"labelsTrusted": True, "matchExpressions": [
    {"key": "tier", "operator": "In", "values": ["lab"]}, {"key": "team", "operator": "Exists"}]}}}
# For each setting of a rule: a value, a tighter one and a looser one.
SETTINGS = {
    "allowedPriorityClasses": (["a-*"], ["a-1"], ["a-1", "b"]),
    "allowedImages": (["r.example/*"], [], ["*"]),
    "allowedTolerations": (["a", "b"], ["b"], ["c"]),
    "requiredLabels": ({"a": {"oneOf": ["p-*"]}}, {"a": {"value": "p-1"}}, {"a": {"value": "q"}}),
    "maxGPUsPerPod": (2, 1, 10),
    "gpuLimits": ({GPU: 2}, {"nvidia.com/mig-*": 9}, {GPU: "none"}),
    "maxClaimsPerPod": (1, 0, "none"),
    "maxPerGPU": ({"memory": "1Gi"}, {"memory": "900Mi"}, {"memory": "1Ti"}),
    "gpuPool": ({"model": ["t4", "l4"]}, {"model": ["t4"], "zone": ["a"]}, {"zone": ["a"]}),
    "maxGPURuntime": ("8h", "90m", "1d"),
}


def lint(cli, *policies):
    return json.loads(cli("lint", "-o", "json", policies=["kops", *policies]).stdout)


def checks(cli, *policies):
    return [each["check"] for each in lint(cli, *policies)["warnings"]]


def named(*entries):
    return {"tenants": [{"name": f"t{number}", **entry} for number, entry in enumerate(entries)]}


def paths(*allow, path=None, **more):
    listed = {"hostPaths": [{"path": path, **more}]} if path else {}
    return {"grants": [grant("g", *allow, **listed)]}


@pytest.mark.parametrize("policy, found", [
    (paths("hostPath"), "root-path"), (paths("baseline"), "root-path"),
    (paths("hostPath", path="/", readOnly=True), "root-path"),
    (paths("hostPath", path="/run/containerd", readOnly=True), "root-path"),
    (paths("hostPath", path="/var/run/*.sock"), "root-path"),
    (paths("hostPath", path="/etc"), "root-path"),
    (paths("hostPath", path="/etc", readOnly=True), None), (paths("hostPath", path="/data"), None),
    (paths("privileged", "hostPath"), None),
    (paths("restricted"), "restricted-granted"), (paths("runAsNonRoot"), None)])
def test_a_grant_that_gives_more_than_it_says(cli, policy, found):
    assert checks(cli, policy) == ([found] if found else [])


@pytest.mark.parametrize("pattern, in_list, as_text", [
    ("registry.example*", True, True), ("registry.example*/team/*", True, True),
    ("*.example.com/*", False, True), ("registry.example/*", False, False),
    ("nginx:1.*", False, False), ("*/dcgm-exporter:4.*", False, False)])
def test_an_image_pattern_that_reaches_other_registries(cli, pattern, in_list, as_text):
    found = lint(cli, cli.write("list.yaml", {"allowedImages": [pattern],
                                              **named({**TEAM, "allowedImages": [pattern]})}),
                 cli.write("text.yaml", {"grants": [grant("g", "seccomp", images=[pattern])],
                                         "profiles": [profile("p", {"images": [pattern]},
                                                              labels={"a": "b"})]}))["warnings"]
    assert [(each["check"], each["place"][:4]) for each in found] == (
        [("wildcard-registry", "list")] * 2 * in_list
        + [("wildcard-registry", "text")] * 2 * as_text)


ONE = {"maxGPUsPerPod": 1}


@pytest.mark.parametrize("earlier, later, is_shadowed", [
    ({**TEAM, **ONE}, {"namespaces": ["te*"], **ONE, "helpText": "a"}, True),
    ({**NOTEBOOKS, **ONE}, {**TEAM, **ONE}, True),
    ({"namespaces": ["@labs"], **ONE}, {"namespaces": ["a", "@labs"], **ONE}, True),
    ({"namespaces": ["@labs", "a-*"], **ONE}, {"namespaces": ["*"], **ONE}, True),
    ({**TEAM, "rules": {"seccomp": "warn"}}, {**TEAM, "rules": {"baseline": "audit"}}, True),
    ({**TEAM, "maxPerGPU": {"cpu": 1}}, {**TEAM, "maxPerGPU": "none"}, True),
    ({**TEAM, "maxPerGPU": {"cpu": 1}}, {**TEAM, "maxPerGPU": {"memory": 1}}, False),
    ({**TEAM, "maxPerGPU": "none"}, {**TEAM, "maxPerGPU": {"cpu": 1}}, False),
    ({**TEAM, "rules": {"seccomp": "audit"}}, {**TEAM, "rules": {"restricted": "ignore"}}, False),
    ({**TEAM, **ONE, "helpText": "a"}, {**TEAM, **ONE}, False),
    ({"namespaces": ["team", "b"], **ONE}, {**TEAM, **ONE}, False),
    ({"namespaces": ["te*"], **ONE}, {**TEAM, **ONE}, False),
    ({**TEAM, **ONE}, {**NOTEBOOKS, **ONE}, False),
    ({**TEAM, **ONE}, {**TEAM, **ONE, "expires": "2999-01-01"}, False)])
def test_an_entry_that_a_later_one_wholly_shadows(cli, earlier, later, is_shadowed):
    found = set(checks(cli, LABS, named(earlier, later))) - {"unused-set"}
    assert found == ({"shadowed-tenant"} if is_shadowed else set())


def test_every_setting_of_a_rule_is_tried_here(cli):
    assert set(keys_of(cli.binary).settings) - set(SETTINGS) == {
        "rules", "gpuQuota", "hideUnrequestedGPUs", "helpText"}


@pytest.mark.parametrize("key", SETTINGS)
def test_pods_may_tighten_a_limit_but_not_loosen_it(cli, key):
    held, tighter, looser = SETTINGS[key]
    base = named({**TEAM, key: held})
    pods = {**NOTEBOOKS, "namespaces": ["other", "team"]}
    assert checks(cli, base, {"tenants": [{**pods, key: tighter}]}) == []
    warning, = lint(cli, base, {"tenants": [{**pods, key: looser}]})["warnings"]
    assert warning["check"] == "pods-loosen-limit" and key in warning["message"]


def test_pods_may_not_relax_a_rule_or_hiding(cli):
    for relaxed in {"rules": {"privileged": "warn"}}, {"hideUnrequestedGPUs": False}:
        assert checks(cli, named({**NOTEBOOKS, **relaxed})) == ["pods-loosen-limit"]


def test_a_setting_whose_rule_is_not_enforced(cli):
    settings = {"gpuQuota": {GPU: 1}, **{key: values[0] for key, values in SETTINGS.items()}}
    rules = dict.fromkeys(["priorityClass", "image", "toleration", "label", "gpuLimit", "gpuRatio",
                           "gpuPool", "gpuRuntime"], "ignore")
    found = lint(cli, {**settings, "rules": rules})["warnings"]
    assert {(each["check"], each["message"].split()[0]) for each in found} == {
        ("limit-not-enforced", key) for key in settings}
    assert checks(cli, settings, named({**TEAM, "rules": rules})) == []
    assert checks(cli, settings, named({**TEAM, **dict.fromkeys(settings, "none")})) == []
    assert checks(cli, {**settings, "rules": rules},
                  named({**TEAM, "rules": dict.fromkeys(rules, "enforce")})) == []


def test_an_entry_expires_as_a_grant_does(cli):
    entry = {**TEAM, "rules": {"privileged": "warn"}}
    over, lasting = (lint(cli, named({**entry, "expires": day}))
                     for day in ("2020-01-01", "2999-01-01"))
    assert [each["check"] for each in over["warnings"]] == ["expired-tenant"]
    assert over["privilege"] == lint(cli)["privilege"]
    assert lasting["warnings"] == [] and "through 2999-01-01" in lasting["privilege"][-1]


LOW = {"allowedPriorityClasses": ["low"]}
HIGH = {"allowedPriorityClasses": ["high"]}


@pytest.mark.parametrize("where, site, is_skipped", [
    (None, LOW, True), (["team"], named({**TEAM, **LOW}), True),
    (["@labs"], {**LABS, **named({"namespaces": ["@labs"], **LOW})}, True),
    (["team"], named({"namespaces": ["*"], **HIGH}, {**TEAM, **LOW}), True),
    (["team"], {**LOW, **named({"namespaces": ["other"], **HIGH})}, True),
    (None, {"requiredLabels": {"tier": {"value": "b"}}}, True),
    (None, {"requiredLabels": {"tier": {"fromNamespaceLabel": "tier"}}}, False),
    (None, named({**TEAM, **LOW}), False), (["team", "other"], named({**TEAM, **LOW}), False),
    (["te*"], {**LOW, **named({**TEAM, **HIGH})}, False),
    (None, {**LOW, "grants": [grant("g", "priorityClass")]}, False),
    (None, {"allowedImages": [], "allowedTolerations": [], "rules": {"restricted": "enforce"}},
     False)])
def test_a_profile_that_an_allow_list_always_skips(cli, where, site, is_skipped):
    added = profile("p", where and {"namespaces": where}, priorityClassName="high",
                    labels={"tier": "a"})
    assert checks(cli, site, {"profiles": [added]}) == ["profile-always-skipped"] * is_skipped


def test_a_trial_is_said_once_and_changes_no_warning(cli):
    site = {**{key: values[0] for key, values in SETTINGS.items()},
            **named({**TEAM, "rules": {"baseline": "enforce"}}),
            **paths("hostPath", path="/"), "profiles": [profile("p", priorityClassName="b")]}
    enforced, tried = lint(cli, site), lint(cli, site, "trial")
    assert tried["warnings"] == enforced["warnings"] and len(tried["warnings"]) == 2
    said, = set(tried["privilege"]) ^ set(enforced["privilege"])
    assert "on trial" in said


@pytest.mark.parametrize("jobs, found", [([], ["quota-not-kept"]), (["quotas"], [])])
def test_a_quota_that_no_job_keeps(cli, jobs, found):
    registration = cli.write("registration.json", json.dumps({"skipped": [], "jobs": jobs}))
    done = cli("lint", "--strict", "-o", "json", "--registration", registration, status=len(found),
               policies=["kops", named({**TEAM, "gpuQuota": {GPU: 4}})])
    assert [each["check"] for each in json.loads(done.stdout)["warnings"]] == found
