"""--mutate-workloads. Kueue does not run here: it picks a flavour and a priority from a suspended
Job's template, so these tests read that template."""

import copy

import pytest

from blackbox.scheduling import fits
from blackbox.webhook import Webhook
from support.kinds import ray_cluster, template
from support.pods import (ADDED, GPU_TOLERATION, PRODUCT, affinity, as_stored, container, gpu_pod,
                          pod, workload)
from support.policies import profile

ACCOUNT = "nvidia-deviceplugin"
OWN = {"key": "own", "operator": "Exists"}
POLICY = {"tenants": [{"namespaces": ["queued"], "gpuPool": {PRODUCT: ["T4", "L4"]}}],
          "profiles": [profile("batch", {"namespaces": ["queued"]}, priorityClassName="batch")]}


@pytest.fixture(scope="module")
def server(gpugate, tmp_path_factory):
    with Webhook(gpugate, tmp_path_factory.mktemp("templates"), ["default", POLICY],
                 ["--mutate-workloads"]) as running:
        yield running


def template_of(manifest):
    spec = manifest["spec"]
    if "workerGroupSpecs" in spec:
        return spec["workerGroupSpecs"][0]["template"]
    return spec.get("jobTemplate", manifest)["spec"]["template"]


def suspended(of):
    job = workload("Job", of)
    job["spec"]["suspend"] = True
    return job


def as_kueue_sees(manifest):
    spec = template_of(manifest)["spec"]
    return ([model for model in ("T4", "L4", "H100") if fits(spec, {PRODUCT: model, "zone": "a"})],
            spec.get("priorityClassName"), GPU_TOLERATION in spec.get("tolerations", []))


@pytest.mark.parametrize("manifest", [
    suspended(gpu_pod()), suspended(gpu_pod(affinity=affinity([("zone", "In", ["a"])]))),
    workload("CronJob", gpu_pod()), workload("Deployment", gpu_pod()),
    ray_cluster(template(), template(container(gpus=1)))], ids=lambda manifest: manifest["kind"])
def test_a_queue_sees_the_pool_the_class_and_the_toleration(server, manifest):
    outcome = server.admit(manifest, "queued")
    assert as_kueue_sees(outcome.pod) == (["T4", "L4"], "batch", True) and not outcome.warnings
    made = server.admit({**pod(), "spec": template_of(outcome.pod)["spec"]}, "queued")
    assert made.allowed and not made.warnings


def test_so_it_does_for_a_suspended_job_that_gains_a_gpu(server):
    old = server.admit(suspended(pod()), "queued").pod
    models, _, tolerates = as_kueue_sees(server.admit(suspended(gpu_pod()), "queued", old=old).pod)
    assert (models, tolerates) == (["T4", "L4"], True)


def test_a_flavour_inside_the_pool_starts_the_job_untouched(server):
    old = server.admit(suspended(gpu_pod()), "queued").pod
    started = copy.deepcopy(old)
    started["spec"]["suspend"] = False
    template_of(started)["spec"]["nodeSelector"] = {PRODUCT: "L4"}
    outcome = server.admit(started, "queued", old=old)
    assert outcome.pod["spec"] == started["spec"] and not outcome.warnings


def test_where_the_pool_cannot_go_into_the_template_a_queued_job_is_warned(webhook):
    job = suspended(gpu_pod())
    job["metadata"]["labels"] = {"kueue.x-k8s.io/queue-name": "gpus"}
    outcome = webhook("default", POLICY).admit(job, "queued")
    [warning] = outcome.warnings
    assert not outcome.changed and "pool" in warning.lower()
    template_of(job)["spec"]["nodeSelector"] = {PRODUCT: "T4"}
    assert webhook("default", POLICY).admit(job, "queued").warnings == []


def test_the_next_apply_mends_a_workload_that_lost_our_additions(server):
    manifest = workload("Deployment", gpu_pod(tolerations=[OWN]))
    whole = server.admit(manifest, "queued").pod
    stripped = copy.deepcopy(whole)
    template_of(stripped)["spec"]["tolerations"] = [OWN]
    assert server.admit(stripped, "queued", old=stripped).pod == whole


def annotated_by_0_1_0(manifest, path):
    """As that version stored it. Its lines name the template, and not the field."""
    stored = copy.deepcopy(manifest)
    spec = template_of(stored)["spec"]
    spec.update(serviceAccountName=ACCOUNT, tolerations=[*spec.get("tolerations", []),
                                                         GPU_TOLERATION])
    stored["metadata"]["annotations"] = {ADDED: (
        f'{path} "{ACCOUNT}"\n'
        f'{path} {{"effect":"NoSchedule","key":"nvidia.com/gpu","operator":"Exists"}}')}
    return stored


EARLIER = pytest.mark.parametrize("manifest, path", [
    (workload("Deployment", gpu_pod(tolerations=[OWN])), "spec.template"),
    (workload("CronJob", gpu_pod(tolerations=[OWN])), "spec.jobTemplate.spec.template"),
    (ray_cluster(template(), template(container(gpus=1), tolerations=[OWN])),
     "spec.workerGroupSpecs[0].template")], ids=["Deployment", "CronJob", "RayCluster"])


@EARLIER
def test_a_workload_of_the_last_release_does_not_roll(server, manifest, path):
    old = annotated_by_0_1_0(manifest, path)
    labelled, applied = copy.deepcopy(old), copy.deepcopy(old)
    labelled["metadata"]["labels"] = {"edited": "yes"}
    template_of(applied)["spec"]["tolerations"] = [OWN]
    for new in labelled, applied:
        assert server.admit(new, "nvidia", old=old).pod["spec"] == old["spec"]


@EARLIER
@pytest.mark.parametrize("edits_first", [0, 1])
def test_and_loses_what_that_release_added_with_its_gpu(server, manifest, path, edits_first):
    old = annotated_by_0_1_0(manifest, path)
    for _ in range(edits_first):
        new = copy.deepcopy(old)
        template_of(new)["spec"]["containers"][0]["image"] = "registry.example/app:2"
        old = server.admit(new, "nvidia", old=old).pod
    new = copy.deepcopy(old)
    template_of(new)["spec"]["containers"] = [container()]
    outcome = server.admit(new, "nvidia", old=old)
    assert as_stored(template_of(outcome.pod))["spec"].items() >= {"tolerations": [OWN]}.items()
    assert ACCOUNT not in str(outcome.pod) and ADDED not in outcome.annotations


def test_the_author_is_told_that_defaults_pull_secrets_do_not_follow(server):
    outcome = server.admit(workload("Deployment", gpu_pod()), "nvidia")
    [warning] = outcome.warnings
    assert template_of(outcome.pod)["spec"]["serviceAccountName"] == ACCOUNT
    assert "pull secret" in warning.lower() and ACCOUNT in warning
    assert server.admit(outcome.pod, "nvidia", old=outcome.pod).warnings == []
