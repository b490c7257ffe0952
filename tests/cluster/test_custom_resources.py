"""Warnings on custom resources, through the chart's own registration."""

import json

import pytest

from cluster.definitions import defined
from cluster.installed import installed
from support.kinds import KINDS, PLACES, custom, ray_cluster, template
from support.pods import GPU_TOLERATION, container, privileged

TRAINER = ("example.com/v1", "Trainer")
VALUES = {
    # The pattern gives the webhooks a condition on the namespace, which some kinds lack.
    "policy": {"custom": json.dumps({
        "exempt": {"namespaces": ["infra-*"]},
        "workloads": [{"apiGroup": "example.com", "kind": "Trainer",
                       "templates": ["spec.workers.*.template"]}]})},
    "webhook": {"mutateWorkloads": True,
                "extraWorkloads": [{"apiGroup": "example.com", "resources": ["trainers"]}]}}


@pytest.fixture(scope="module", autouse=True)
def serving(cluster, gpugate, tmp_path_factory):
    with defined(cluster, [TRAINER, *(kind for kind in KINDS if "/" in kind[0])]), \
            installed(cluster, gpugate, tmp_path_factory.mktemp("gate"), VALUES) as server:
        yield server


def create(cluster, manifest):
    namespace = None if manifest["kind"].startswith("Cluster") else "team"
    answer = cluster.admin.create(manifest, namespace, dry_run=True)
    answer.require()
    return answer


@pytest.mark.parametrize("kind", KINDS, ids=lambda kind: kind[1])
def test_each_place_of_each_kind_gets_a_warning(cluster, kind):
    for place in (place for place in PLACES if place[:2] == kind):
        [warning] = create(cluster, place.holding(privileged())).warnings
        assert warning.startswith("its pods will be refused: privileged: ")
        assert create(cluster, place.holding(container(gpus=1))).warnings == []


def test_kubectl_names_the_template_that_is_at_fault(cluster):
    manifest = ray_cluster(template(), template(container(resources=[])), template(privileged()))
    unread, refused = cluster.kubectl("apply", "-n", "team", "-f", "-", "--dry-run=server",
                                      input=manifest).stderr.splitlines()
    assert "spec.workerGroupSpecs[0].template.spec.containers[0].resources must be" in unread
    assert "will be refused: privileged" in refused and "workerGroupSpecs[1].template" in refused


def test_an_admins_kind_is_warned_of_and_mutated(cluster):
    answer = create(cluster, custom(*TRAINER, workers={"a": {
        "template": template(privileged(gpus=1))}}))
    [warning] = answer.warnings
    assert "spec.workers.a.template" in warning
    assert answer.body["spec"]["workers"]["a"]["template"]["spec"]["tolerations"] == [
        GPU_TOLERATION]


def test_only_whole_templates_that_can_hold_it_get_the_toleration(cluster):
    for place in PLACES:
        stored = create(cluster, place.holding(container(gpus=1))).body
        is_whole = place.form == "template" or place.kind == "Notebook"
        can_hold = place.kind not in ("Service", "ClusterTrainingRuntime")
        assert ("tolerations" in json.dumps(stored)) == (is_whole and can_hold), place


def test_an_outage_blocks_no_custom_resource(cluster, serving):
    serving.close()
    assert create(cluster, ray_cluster(template(privileged()))).warnings == []
