"""`gpugate lint`."""

import json

import pytest

from bench import large_policy
from support.pods import VISIBLE, env
from support.policies import grant, profile

PERMISSIVE = ["kops", "permissive"]
TEAM = {"namespaces": ["team"]}


def lint(cli, *policies):
    return json.loads(cli("lint", "-o", "json", policies=policies).stdout)


def checks(cli, *policies):
    return [each["check"] for each in lint(cli, *policies)["warnings"]]


@pytest.mark.parametrize("check, risky, mended", [
    ("profile-never-applies",
     {"profiles": [profile("p", {"namespaces": ["kube-system"]}, env=env(A="1"))]},
     {"profiles": [profile("p", TEAM, env=env(A="1"))]}),
    ("profile-always-skipped", {"profiles": [profile("p", TEAM, privileged=True)]},
     {"grants": [grant("g", "privileged")]}),
    ("profile-always-skipped",
     {"profiles": [profile("p", TEAM, serviceAccountName="a", privileged=True)],
      "grants": [grant("g", "privileged", account="b")]},
     {"grants": [grant("g", "privileged", account="a")]}),
    ("expired-grant", {"grants": [grant("g", "privileged", expires="2020-01-01")]},
     {"grants": [grant("g", "privileged", expires="2999-01-01")]}),
    ("hiding-without-bypass", {"hideUnrequestedGPUs": True}, {"rules": {"gpuBypass": "enforce"}}),
    ("hiding-without-bypass", {"tenants": [{**TEAM, "hideUnrequestedGPUs": True}]},
     {"rules": {"gpuBypass": "enforce"}}),
    ("visible-devices-added", {"profiles": [profile("p", env=env(**{VISIBLE: "all"}))]},
     {"profiles": [profile("p", env=env(**{VISIBLE: "void"}))]}),
    ("wildcard-namespace", {"grants": [grant("g", "privileged", namespace="team-*")]},
     {"grants": [grant("g", "privileged")]}),
    ("narrowing-not-enforced", {"grants": [grant("g", "hostPath", hostPaths=[{"path": "/a"}])]},
     {"tenants": [{**TEAM, "rules": {"hostPath": "enforce"}}]}),
    ("kube-system-not-exempt", {"namespaceSets": {"system": ["gpu-operator"]}},
     {"exempt": {"namespaces": ["kube-system"]}}),
    ("unused-set", {"namespaceSets": {"sytem": ["a"]}}, {"exempt": {"namespaces": ["@sytem"]}}),
], ids=lambda value: value if isinstance(value, str) else "")
def test_each_risk_is_found_until_it_is_mended(cli, check, risky, mended):
    assert checks(cli, *PERMISSIVE, risky) == [check]
    assert checks(cli, *PERMISSIVE, risky, mended) == []


@pytest.mark.parametrize("exempt, found", [
    ({"groups": ["system:serviceaccounts:kube-system"]}, ["controller-exempt"]),
    ({"users": ["system:serviceaccount:kube-system:job-*"]}, ["controller-exempt"]),
    ({"users": ["system:serviceaccount:ci:runner"], "groups": ["system:masters"]}, []),
])
def test_exempting_a_controller(cli, exempt, found):
    assert checks(cli, "kops", {"exempt": exempt}) == found


def test_presets_in_the_wrong_order(cli):
    assert checks(cli, "permissive", "kops") == ["preset-order"]
    assert checks(cli, {"rules": {"seccomp": "warn"}}, "kops") == ["preset-order"]
    assert checks(cli, "kops", "multi-tenant", {"rules": {"seccomp": "warn"}}) == []


def test_an_accepted_warning_does_not_fail_strict(cli):
    strict = ("lint", "--strict", "--ignore", "wildcard-namespace")
    cli(*strict, policies=["gke"])
    cli(*strict, policies=["gke", {"rules": {"gpuBypass": "warn"}}], status=1)


def test_warnings_have_a_place_and_fail_only_when_strict(cli):
    policies = [*PERMISSIVE, cli.write("site.yaml", "\nhideUnrequestedGPUs: true\n")]
    assert "\nsite.yaml:2: warning: hideUnrequestedGPUs" in cli("lint", policies=policies).stdout
    cli("lint", "--strict", policies=policies, status=1)
    cli("lint", "--strict", policies=["kops"])


@pytest.mark.parametrize("policy, words", [
    ({"grants": [grant("g", "privileged", account="driver")]}, ["team", "driver", '"g"']),
    ({"grants": [grant("g", "hostPath", account="driver")]}, ["team", "driver", "hostPath"]),
    ({"exempt": {"users": ["alice"]}}, ["alice"]),
    ({"exempt": {"groups": ["operators"]}}, ["operators"]),
    ({"exempt": {"namespaces": ["infra"]}}, ["infra"]),
    ({"rules": {"privileged": "warn"}}, ["any namespace", "privileged"]),
    ({"tenants": [{"namespaces": ["lab"], "rules": {"privileged": "audit"}}]},
     ["lab", "privileged"])])
def test_who_can_get_privilege(cli, policy, words):
    closed = lint(cli, "kops", "multi-tenant")["privilege"]
    route, = set(lint(cli, "kops", "multi-tenant", policy)["privilege"]) - set(closed)
    assert [word for word in words if word not in route] == []
    assert route in cli("lint", policies=["kops", "multi-tenant", policy]).stdout


@pytest.mark.parametrize("check, site", [
    ("wildcard-namespace", {"exempt": {"namespaces": ["infra-*"]}}),
    ("wildcard-namespace", {"namespaceSets": {"system": ["kube-*"]}}),
    ("wildcard-namespace", {"namespaceSets": {"trusted": ["robots-*"]}}),
    ("hiding-without-bypass",
     {"tenants": [{"namespaces": ["team"], "rules": {"gpuBypass": "warn"}}]}),
    ("narrowing-not-enforced", {"rules": {"hostPath": "warn"}}),
    ("narrowing-not-enforced",
     {"tenants": [{"namespaces": ["nvidia"], "rules": {"hostPath": "warn"}}]}),
    ("profile-never-applies", {"namespaceSets": {"trusted": []}}),
    ("profile-never-applies", {"exempt": {"namespaces": ["nvidia"]}}),
    ("profile-always-skipped", {"grants": [{"name": "gpu-workloads", "disabled": True}]}),
    ("controller-exempt", {"exempt": {"groups": ["system:authenticated"]}}),
], ids=lambda value: value if isinstance(value, str) else "")
def test_a_warning_names_the_file_that_caused_it(cli, check, site):
    files = [cli.write("before.yaml", {"exempt": {"namespaces": ["a"]}}),
             cli.write("site.yaml", site), cli.write("after.yaml", {"exempt": {"users": ["b"]}})]
    assert {(each["check"], each["place"].split(":")[0]) for each in
            lint(cli, "default", "multi-tenant", *files)["warnings"]} == {(check, "site.yaml")}


def test_many_grants_that_share_a_large_set(cli):
    policy = {"namespaceSets": {"teams": [f"team-{number}" for number in range(2000)]},
              "grants": [grant(f"g{number}", "hostPath", namespace="@teams", hostPaths=[])
                         for number in range(1000)]}
    assert checks(cli, "kops", "multi-tenant", policy) == []


@pytest.mark.parametrize("by_label", [False, True], ids=["by name", "by label"])
def test_among_thousands_of_teams_the_one_without_a_grant_is_found(cli, by_label):
    policy = large_policy.policy(1500, by_label)
    del policy["grants"][1234]
    warning, = lint(cli, "default", cli.write("teams.json", json.dumps(policy)))["warnings"]
    assert warning["message"].startswith('profile "team-1234" would always be skipped')
