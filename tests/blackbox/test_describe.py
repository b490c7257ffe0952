"""`gpugate describe`."""

import json

import pytest

from blackbox.commands import read_screen
from support import ROOT
from support.pods import container, pod
from support.policies import PRESETS, grant

SITE = """\
maxGPUsPerPod: 1
maxGPURuntime: 24h
maxPerGPU:
  cpu: 8
  memory: 64Gi
  ephemeral-storage: 1Ti
tenants:
  - name: teams
    namespaces: ["team-*"]
    rules: {restricted: warn}
    maxGPUsPerPod: 2
    maxPerGPU: {cpu: 12, ephemeral-storage: none}
  - name: notebooks
    namespaces: ["team-*"]
    pods: {matchExpressions: [{key: notebook-name, operator: Exists}]}
    maxGPURuntime: 8h
  - name: deadline
    namespaces: [team-a]
    expires: 2999-03-31
    maxGPUsPerPod: 8
    maxGPURuntime: none
  - {name: over, namespaces: [team-a], expires: 2020-01-01, maxGPUsPerPod: 16}
grants:
  - {name: rdma, namespaces: [team-a], serviceAccounts: [trainer], allow: [capabilities]}
  - {name: old, namespaces: [team-a], serviceAccounts: [a], allow: ["*"], expires: 2020-01-01}
  - {name: theirs, namespaces: [team-b], serviceAccounts: [a], allow: [privileged]}
"""
BY_LABEL = {"namespaceSets": {"labs": {"matchLabels": {"tier": "lab"}}},
            "tenants": [{"namespaces": ["@labs"], "maxGPUsPerPod": 3,
                         "requiredLabels": {"cost": {"fromNamespaceLabel": "cost"}}}]}


@pytest.fixture
def site(cli):
    return ["default", cli.write("site.yaml", SITE)]


def describe(cli, namespace, policies, *flags):
    return json.loads(cli("describe", "-n", namespace, "-o", "json", *flags,
                          policies=policies).stdout)


def text(cli, namespace, policies, *flags):
    """Each run of blanks becomes one."""
    return " ".join(cli("describe", "-n", namespace, *flags, policies=policies).stdout.split())


@pytest.mark.parametrize("namespace, value, source", [
    ("other", 1, "site.yaml:1"), ("team-b", 2, "site.yaml:11, tenant entry teams"),
    ("team-a", 8, "site.yaml:20, tenant entry deadline")])
def test_a_value_has_its_source_and_is_what_admission_holds_to(cli, site, namespace, value, source):
    setting = describe(cli, namespace, site)["settings"]["maxGPUsPerPod"]
    assert (setting["value"], setting["source"]) == (value, source)
    pods = cli.write("pods.yaml", *(pod(container(gpus=count)) for count in (value, value + 1)))
    assert [each["allowed"] for each in cli.results("-n", namespace, pods, policies=site)] == [
        True, False]


def test_each_key_of_a_map_has_its_own_source(cli, site):
    setting = describe(cli, "team-a", site)["settings"]["maxPerGPU"]
    teams = "site.yaml:12, tenant entry teams"
    assert setting["value"] == {"cpu": "12", "memory": "64Gi"}
    assert setting["keys"] == {"cpu": {"value": "12", "source": teams},
                               "memory": {"value": "64Gi", "source": "site.yaml:5"},
                               "ephemeral-storage": {"value": None, "source": teams}}


def test_what_is_lifted_expires_or_is_for_some_pods(cli, site):
    found = describe(cli, "team-a", site)
    runtime = found["settings"]["maxGPURuntime"]
    assert (runtime["value"], runtime["expires"]) == (None, "2999-03-31")
    assert [[each["name"] for each in found[key]] for key in ("podEntries", "profiles", "grants")
            ] == [["notebooks"], ["gpu"], ["rdma"]]
    shown = text(cli, "team-a", site)
    for line in ("maxGPUsPerPod: 8, through 2999-03-31 site.yaml:20, tenant entry deadline",
                 "maxPerGPU memory: 64Gi site.yaml:5",
                 "notebooks: pods labelled notebook-name; maxGPURuntime: 8h site.yaml:13",
                 "rdma: account trainer may use capabilities site.yaml:24",
                 "baseline: enforce preset default:"):
        assert line in shown


def test_a_group_that_raises_nothing_is_not_the_source_of_a_mode(cli, site):
    rules = describe(cli, "team-a", site)["rules"]
    assert rules["runAsNonRoot"] == {"mode": "warn", "source": "site.yaml:10, tenant entry teams"}
    assert rules["hostPath"]["mode"] == "enforce"
    assert rules["hostPath"]["source"].startswith("preset default:")


def test_an_exempt_namespace_has_nothing_else(cli, site):
    policies = [*site, cli.write("more.yaml", "exempt:\n  namespaces: [other, 'team-*']\n")]
    found = describe(cli, "team-a", policies)
    assert (found["exempt"], found["settings"], found["grants"]) == (
        {"source": "more.yaml:2"}, {}, [])
    assert "exempt" in text(cli, "kube-system", site)


def test_what_is_set_but_not_enforced_says_so(cli, site):
    quota = {"gpuQuota": {"nvidia.com/gpu": 4}, "rules": {"gpuLimit": "warn"}}

    def enforced(*more):
        settings = describe(cli, "other", [*site, quota, *more])["settings"]
        return {name for name, setting in settings.items() if setting["enforced"]}

    assert enforced() == {"gpuQuota", "maxPerGPU", "maxGPURuntime", "hideUnrequestedGPUs"}
    assert "maxGPUsPerPod: 1 (not enforced)" in text(cli, "other", [*site, quota])
    assert enforced("trial") == set()
    assert text(cli, "other", [*site, "trial"]).count("on trial") == 1
    rule = describe(cli, "other", [*site, "trial"])["rules"]["privileged"]
    assert (rule["mode"], rule["onTrial"]) == ("warn", True)


def test_labels_are_asked_for_only_where_the_answer_needs_them(cli):
    policies = ["default", BY_LABEL]
    assert "--namespace-labels" in cli.error("describe", "-n", "a", policies=policies)
    assert describe(cli, "kube-system", policies)["exempt"]
    assert "maxGPUsPerPod" not in text(cli, "a", policies, "--namespace-labels", "")
    assert 'here "c-7"' in text(cli, "a", policies, "--namespace-labels", "tier=lab,cost=c-7")
    assert "namespace lacks" in text(cli, "a", policies, "--namespace-labels", "tier=lab")


@pytest.mark.parametrize("words", [[], ["-n", "Team"], ["-n", "a", "b"]])
def test_bad_usage(cli, words):
    cli("describe", *words, status=2)


def test_an_admins_text_cannot_steer_the_terminal(cli):
    evil = "a\x1b[2J\nb"
    policy = {"helpText": evil, "exempt": {"users": [evil]},
              "grants": [grant("g", "hostPath", reason=evil, hostPaths=[{"path": f"/{evil}"}])]}
    shown = cli("describe", "-n", "team", policies=[cli.write("\x1b.yaml", policy)]).stdout
    assert "\x1b" not in shown and "\nb" not in shown


@pytest.mark.parametrize("policies, namespace", [
    *(([preset], "nvidia") for preset in PRESETS),
    (["jetson", "multi-tenant", ROOT / "policies/examples/university/policy"], "vision")])
def test_it_fits_a_screen(cli, policies, namespace):
    assert len(cli("describe", "-n", namespace, "--namespace-labels", "",
                   policies=policies).stdout.splitlines()) <= 50


def test_a_terminal_gets_the_start_of_a_long_list(cli):
    name = cli.write("many.yaml", {"allowedImages": [f"r.example/i{n}" for n in range(100)],
                                   "grants": [grant(f"g{n}", "seccomp") for n in range(100)]})
    with cli.on_terminal("describe", "-n", "team", "-p", name) as (_, screen):
        shown = read_screen(screen)
    assert " ".join(shown.split()).count("and 93 more") == 2 and len(shown.splitlines()) < 25
    assert "g99" in text(cli, "team", [name])
