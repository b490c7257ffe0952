"""requiredLabels. cluster/test_guard_rails.py takes one from a real namespace."""

import pytest

from support.pods import ADDED, gpu_pod, hidden, pod, workload
from support.policies import profile

POLICY = {
    "requiredLabels": {"tier": {"value": "research"}, "project": {"oneOf": ["p-*", "shared"]},
                       "billed-to": {"fromNamespaceLabel": "kubernetes.io/metadata.name"}},
    "tenants": [{"namespaces": ["team"], "pods": {"matchLabels": {"tier": "research"}},
                 "maxGPURuntime": "1h"}],
    "profiles": [profile("cheap", labels={"tier": "free"})]}
CHOSEN = {"project": "p-1"}
WHOLE = {**CHOSEN, "tier": "research", "billed-to": "team"}


@pytest.fixture
def server(webhook):
    return webhook("default", POLICY)


@pytest.mark.parametrize("annotations", [
    None, {"gpugate.io/skip-profiles": "*"}, {ADDED: '/metadata/labels/tier "research"'}])
@pytest.mark.parametrize("labels", [CHOSEN, WHOLE])
def test_a_fixed_label_is_added_and_cannot_be_declined(server, labels, annotations):
    outcome = server.admit(pod(labels=labels, annotations=annotations))
    assert outcome.allowed and outcome.pod["metadata"]["labels"] == WHOLE


def test_a_pod_that_the_mutator_missed_is_refused(server):
    assert server.validate(hidden(pod(labels=CHOSEN))).refusals == ["label"] * 2


@pytest.mark.parametrize("labels, allowed", [
    ({**CHOSEN, "tier": "free"}, '"research"'), ({**CHOSEN, "tier": ""}, '"research"'),
    ({**CHOSEN, "tier": "Research"}, '"research"'), ({**CHOSEN, "billed-to": "other"}, '"team"'),
    (None, "p-*, shared"), ({"project": "q-1"}, "p-*, shared"), ({"project": ""}, "p-*, shared")])
def test_another_value_is_refused_with_those_that_pass(server, labels, allowed):
    outcome = server.admit(pod(labels=labels))
    assert outcome.refusals == ["label"] and allowed in outcome.message


def test_a_fixed_label_wins_over_a_profiles_and_selects_tenant_entries(server):
    outcome = server.admit(gpu_pod(labels=CHOSEN))
    assert outcome.allowed and outcome.pod["metadata"]["labels"] == WHOLE
    assert outcome.spec["activeDeadlineSeconds"] == 3600


def test_a_copy_in_another_namespace_is_billed_there(server):
    outcome = server.admit(server.admit(pod(labels=CHOSEN)).pod, "other")
    assert outcome.allowed and outcome.pod["metadata"]["labels"]["billed-to"] == "other"


@pytest.mark.parametrize("before, after, allowed", [
    (WHOLE, {**WHOLE, "more": "x"}, True), (WHOLE, {**WHOLE, "project": "shared"}, True),
    (WHOLE, {**WHOLE, "tier": "free"}, False), (WHOLE, {**WHOLE, "project": "q"}, False),
    (WHOLE, {**CHOSEN, "tier": "research"}, False), (WHOLE, None, False),
    # Pods from before the rule.
    (None, {"more": "x"}, True), (None, WHOLE, True), (None, {"tier": "free"}, False),
    ({"tier": "free"}, {"tier": "free", "more": "x"}, True),
    ({"tier": "free"}, {"tier": "cheap"}, False), ({"tier": "free"}, None, False)])
def test_an_edit_may_not_make_a_label_wrong(server, before, after, allowed):
    outcome = server.validate(hidden(pod(labels=after)), old=hidden(pod(labels=before)))
    assert set(outcome.refusals) == (set() if allowed else {"label"})


def test_a_preview_warns_only_of_what_the_author_must_write(server):
    assert server.validate(workload("Deployment", pod(labels=CHOSEN))).warnings == []
    [warning] = server.validate(workload("Deployment", pod())).warnings
    assert "label" in warning and "project" in warning
