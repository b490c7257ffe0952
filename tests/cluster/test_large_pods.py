"""The largest and oddest pods that a tenant can get a real API server to send."""

import json

import pytest

from cluster.gate import refusals, rules_in
from support.pods import (DRIVER_CAPABILITIES, GPU_TOLERATION, PRIVILEGED, container, pod, pod_path,
                          variables)

MIB = 2**20
PODS = "/api/v1/namespaces/team/pods"
CHART_MEMORY_LIMIT = 256 * MIB


@pytest.fixture(autouse=True)
def release_build(gate, gpugate_release):
    gate.use("default", "multi-tenant", binary=gpugate_release)
    yield
    assert gate.server.memory() < CHART_MEMORY_LIMIT


def create(cluster, manifest, **query):
    """Without spaces, to fit the API server's 3 MiB."""
    return cluster.tenant.post(PODS, json.dumps(manifest, separators=(",", ":")).encode(), **query)


def with_last_container(manifest, **fields):
    spec = manifest["spec"]
    return {**manifest, "spec": {**spec, "containers": [*spec["containers"],
                                                        container("last", **fields)]}}


def assert_judged_on_update(cluster, name):
    """An update's review holds the pod twice."""
    path = pod_path("team", name)
    cluster.tenant.patch(path, {"metadata": {"labels": {"seen": "yes"}}}).require()
    answer = cluster.tenant.patch(path, {"metadata": {"annotations": {"cdi.k8s.io/a": "all"}}})
    assert rules_in(refusals(answer)) == {"gpuBypass"}
    cluster.tenant.delete(path).require()


def escaped_pod(length):
    """The API server writes each `<` as six bytes."""
    return pod(container(gpus=1, env=[{"name": "BIG", "value": "<" * length}]), name="escaped")


def test_an_18_mb_review_is_mutated_and_judged(cluster, gate):
    manifest = escaped_pod(3_000_000)
    stored = create(cluster, manifest, dryRun="All").require()
    assert variables(stored["spec"]["containers"][0]) == {
        "NVIDIA_DRIVER_CAPABILITIES": DRIVER_CAPABILITIES, "BIG": "<" * 3_000_000}
    assert gate.server.memory() > 18_000_000, "the review was not as large as intended"
    answer = create(cluster, with_last_container(manifest, securityContext=PRIVILEGED))
    assert rules_in(refusals(answer)) == {"privileged"}


def test_a_stored_pod_with_17_mb_reviews_can_be_updated(cluster):
    create(cluster, escaped_pod(1_400_000)).require()
    assert_judged_on_update(cluster, "escaped")


def test_200000_empty_projected_sources(cluster):
    """Three times as many can be stored, but a busy API server then times out. The blackbox tests
    send those."""
    manifest = pod(container(gpus=1), name="projected", volumes=[
        {"name": "many", "projected": {"sources": [{}] * 200_000}}])
    stored = create(cluster, manifest).require()
    assert len(stored["spec"]["volumes"][0]["projected"]["sources"]) == 200_000
    assert GPU_TOLERATION in stored["spec"]["tolerations"]
    assert_judged_on_update(cluster, "projected")


def test_nul_in_keys_and_values(cluster):
    attributes = {"a\0b": "1", "a\0c": "\0", "a": "2", "a\ufdd0b": "3"}
    manifest = pod(container(gpus=1, env=[{"name": "A", "value": "x\0y"}]), name="nul", volumes=[
        {"name": "disk", "csi": {"driver": "csi.example", "volumeAttributes": attributes}}])
    answer = create(cluster, with_last_container(manifest, securityContext=PRIVILEGED))
    assert rules_in(refusals(answer)) == {"privileged"}

    stored = create(cluster, manifest).require()
    assert stored["spec"]["volumes"][0]["csi"]["volumeAttributes"] == attributes
    assert variables(stored["spec"]["containers"][0]) == {
        "NVIDIA_DRIVER_CAPABILITIES": DRIVER_CAPABILITIES, "A": "x\0y"}
    assert_judged_on_update(cluster, "nul")


def test_nul_does_not_end_a_value(cluster):
    hidden = container(env=[{"name": "NVIDIA_VISIBLE_DEVICES", "value": "void\0,all"}])
    assert rules_in(refusals(create(cluster, pod(hidden)))) == {"gpuBypass"}
