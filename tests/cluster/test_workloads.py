"""A workload's author is warned of what its pods will meet, and is never blocked."""

import pytest

from support.pods import ARM64, PRIVILEGED, WORKLOADS, container, pod, workload
from support.process import wait_for

WARNING = 'its pods will be refused: privileged: container "app" is privileged'


def privileged(kind, name):
    return workload(kind, pod(container(securityContext=PRIVILEGED), name=name))


def apply(cluster, manifest):
    return cluster.kubectl("apply", "-n", "team", "-f", "-", user="tenant", input=manifest)


@pytest.mark.parametrize("kind", ["Deployment", "CronJob"])
def test_kubectl_apply_shows_the_warning(cluster, gate, kind):
    gate.use("default")
    harmless = apply(cluster, workload(kind, pod(name="edited")))
    assert harmless.stderr == ""
    for name, verb in (("new", "created"), ("edited", "configured")):
        done = apply(cluster, privileged(kind, name))
        assert done.stdout.endswith(f"/{name} {verb}\n")
        assert done.stderr.startswith(f"Warning: {WARNING}")


def test_the_warning_comes_true(cluster, gate):
    gate.use("default")
    cluster.tenant.create(privileged("ReplicaSet", "doomed"), "team").require()
    [condition] = wait_for(
        lambda: cluster.tenant.get("/apis/apps/v1/namespaces/team/replicasets/doomed")
        .require()["status"].get("conditions"), "the controller to try")
    assert '- privileged: container "app" is privileged' in condition["message"]


@pytest.mark.parametrize("kind", WORKLOADS)
def test_every_kind_is_judged_as_its_pods_will_be_once_mutated(cluster, gate, kind):
    gate.use("default")
    manifest = workload(kind, pod(container(gpus=1, securityContext=PRIVILEGED),
                                  nodeSelector=ARM64))
    trusted, other = (cluster.tenant.create(manifest, namespace, dry_run=True)
                      for namespace in ("nvidia", "team"))
    assert (trusted.ok, trusted.warnings) == (True, [])
    assert other.require()["metadata"]["name"] == "pod"
    [warning] = other.warnings
    assert warning.startswith(WARNING)


def test_many_warnings_fit_the_api_servers_limits(cluster, gate):
    """Past 4,096 characters the API server would cut them short, and drop the last."""
    gate.use("default", "permissive")
    containers = [container(f"{'c' * 50}-{number}", securityContext=PRIVILEGED)
                  for number in range(200)]
    answer = cluster.tenant.create(workload("Deployment", pod(*containers, hostPID=True)), "team",
                                   dry_run=True)
    assert answer.ok
    *shown, last = answer.warnings
    assert last == f"and {201 - len(shown)} more; `gpugate check` lists them all"
    assert any(warning.startswith("hostNamespaces: ") for warning in shown)


def test_an_outage_blocks_pods_but_no_workload(cluster, gate):
    gate.use("default")
    gate.stop()
    assert "failed calling webhook" in cluster.tenant.create(pod(), "team", dry_run=True).message
    for kind in ("Deployment", "CronJob"):
        done = apply(cluster, privileged(kind, "in-outage"))
        assert done.stdout.endswith("/in-outage created\n") and done.stderr == ""
