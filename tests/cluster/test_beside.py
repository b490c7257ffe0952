"""What docs/kyverno.md says to run beside gpugate, taken from the page."""

import pytest

from cluster.gate import refusals, rules_in
from cluster.pages import Reader, sections
from support.pods import container, pod
from support.process import wait_for

STUDENTS = "students-ml101"


def service(**spec):
    return {"apiVersion": "v1", "kind": "Service", "metadata": {"name": "notebook"},
            "spec": {"ports": [{"port": 80}], **spec}}


@pytest.fixture(scope="module", autouse=True)
def followed(cluster, gate, gpugate, tmp_path_factory):
    folder = tmp_path_factory.mktemp("beside")
    cluster.namespace(STUDENTS)
    reader = Reader(cluster, gate, gpugate, folder)
    assert reader.follow(sections("kyverno.md")["What to run beside it"]) == 2
    yield
    cluster.kubectl("delete", "-n", STUDENTS, "-f", folder)


def test_the_limit_range_gives_the_ratio_something_to_count(cluster, gate):
    gate.use("default", {"maxPerGPU": {"memory": "1Gi"}})
    silent = pod(container("a", gpus=1), container("b"))
    assert cluster.tenant.create(silent, "team", dry_run=True).ok
    refused = wait_for(lambda: refusals(cluster.tenant.create(silent, STUDENTS, dry_run=True)),
                       "the LimitRange")
    assert rules_in(refused) == {"gpuRatio"} and "2Gi memory" in refused[0]


def test_the_admission_policy_keeps_students_services_inside(cluster):
    def is_refused(answer):
        assert answer.ok or "port-forward" in answer.message, answer.message
        return not answer.ok

    def attempt(namespace=STUDENTS, **spec):
        return is_refused(cluster.tenant.create(service(**spec), namespace, dry_run=True))

    wait_for(lambda: attempt(type="NodePort"), "the policy")
    assert attempt(type="LoadBalancer") and attempt(externalIPs=["192.0.2.1"])
    assert not attempt("team", type="NodePort")
    cluster.tenant.create(service(), STUDENTS).require()
    assert is_refused(cluster.tenant.patch(f"/api/v1/namespaces/{STUDENTS}/services/notebook",
                                           {"spec": {"type": "NodePort"}}))
