"""Where the offline commands get their policy and the namespaces' labels."""

import json
import re

import pytest
import yaml

from support.pods import container, hidden, pod, privileged
from support.policies import grant

LABS = {"namespaceSets": {"labs": {"matchLabels": {"tier": "lab"}, "labelsTrusted": True}},
        "grants": [grant("labs", "privileged", namespace="@labs", account="default")]}
POLICIES = ["default", "permissive", LABS]
ROOT_POD = {**pod(privileged()), "metadata": {"name": "root", "namespace": "team"}}
COMMANDS = ["check", "audit", "suggest"]


def namespace(name="team", **labels):
    return {"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": name, "labels": labels}}


def is_granted(cli, command, *words, **options):
    done = cli(command, *words, policies=POLICIES, status=None, **options)
    return not (yaml.safe_load(done.stdout)["grants"] if command == "suggest" else done.returncode)


@pytest.mark.parametrize("command", COMMANDS)
@pytest.mark.parametrize("tier", ["lab", "other"])
def test_labels_come_from_a_namespace_anywhere_in_the_input(cli, command, tier):
    labelled = namespace(tier=tier)
    listed = json.dumps({"apiVersion": "v1", "kind": "List", "items": [ROOT_POD, labelled]})
    assert [is_granted(cli, command, cli.write("before.yaml", labelled, ROOT_POD)),
            is_granted(cli, command, cli.write("a.yaml", ROOT_POD), cli.write("b.yaml", labelled)),
            is_granted(cli, command, "-", input=listed)] == [tier == "lab"] * 3


@pytest.mark.parametrize("command", COMMANDS)
def test_the_flag_is_for_namespaces_that_the_input_lacks(cli, command):
    alone, both = cli.write("a.yaml", ROOT_POD), cli.write("b.yaml", ROOT_POD, namespace())
    assert is_granted(cli, command, alone, "--namespace-labels", "a=,tier=lab")
    assert not is_granted(cli, command, alone, "--namespace-labels", "")
    assert not is_granted(cli, command, both, "--namespace-labels", "tier=lab")


@pytest.mark.parametrize("command", COMMANDS)
def test_unknown_labels_are_an_error_only_where_they_matter(cli, command):
    error = cli.error(command, cli.write("a.yaml", ROOT_POD), policies=POLICIES)
    assert re.search(r'a.yaml:1: .*labels of namespace "team".*--namespace-labels', error)
    cli(command, cli.write("b.yaml", pod(container())), policies=POLICIES)


@pytest.mark.parametrize("labels", ["tier", "=lab", "tier=a b", "tier=a=b"])
def test_malformed_labels(cli, labels):
    assert "KEY=VALUE" in cli.error("check", "--namespace-labels", labels, "-")


def test_a_label_that_is_not_text(cli):
    assert "quote it" in cli.error("check", cli.write("a.yaml", namespace(tier=True)),
                                   policies=POLICIES)


def test_labels_in_a_suite(cli):
    listed = {"apiVersion": "v1", "kind": "List", "items": [ROOT_POD, namespace(tier="lab")]}
    tests = [{"name": "a", "manifest": ROOT_POD, "namespaceLabels": {"tier": "lab"},
              "expect": {"allowed": True}},
             {"name": "b", "manifest": ROOT_POD, "namespaceLabels": {},
              "expect": {"allowed": False}},
             {"name": "c", "manifest": listed, "expect": {"allowed": True}}]
    cli("test", cli.write("a.test.yaml", {"policies": POLICIES, "tests": tests}))
    del tests[0]["namespaceLabels"]
    assert 'namespace "team"' in cli.error(
        "test", cli.write("a.test.yaml", {"policies": POLICIES, "tests": tests}))


@pytest.mark.parametrize("words", [*([command, "a.yaml"] for command in COMMANDS),
                                   ["lint"], ["policy"]], ids=lambda words: words[0])
def test_the_policy_is_named_on_standard_error(cli, words):
    cli.write("a.yaml", hidden(pod()), hidden(pod()))
    assert re.fullmatch(r"gpugate: policy default .* --installed-policy\n", cli(*words).stderr)
    policies = ["gke", cli.write("site.yaml", {})]
    digest = json.loads(cli("policy", "-o", "json", policies=policies).stdout)["digest"]
    assert cli(*words, policies=policies).stderr == (
        f"gpugate: policy gke + site.yaml ({digest[:19]})\n")


def test_lint_takes_files_as_words(cli):
    site = cli.write("site.yaml", {"hideUnrequestedGPUs": True})
    assert cli("lint", "kops", site).stdout == cli("lint", policies=["kops", site]).stdout
    assert "site.yaml:1: warning" in cli("lint", site).stdout
