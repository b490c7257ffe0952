"""--mutate-workloads, with the real Deployment, ReplicaSet and Job controllers."""

import copy

import pytest

from cluster.installed import installed
from cluster.objects import pods_of
from cluster.stand_in import stand_in
from support.api import collection
from support.pods import ADDED, GPU_TOLERATION, container, gpu_pod, pod, privileged, workload
from support.process import wait_for

NAMESPACE = "nvidia"
ACCOUNT = "nvidia-deviceplugin"
OWN = {"key": "spot", "operator": "Exists"}
VALUES = {"policy": {"presets": ["openshift"]}, "webhook": {"mutateWorkloads": True}}
APPLY = {"client": [], "server": ["--server-side"]}


def needy(**fields):
    """On OpenShift a template gets the account only if its pods need a grant."""
    return pod(privileged(gpus=1), **fields)


def declaring(kind, name):
    """Its manifest sets both fields that gpugate adds to, so each apply takes the additions out."""
    return workload(kind, needy(name=name, serviceAccountName="default", tolerations=[OWN]))


def apply(cluster, manifest, how="client"):
    cluster.kubectl("apply", "-n", NAMESPACE, "-f", "-", *APPLY[how], user="tenant", input=manifest)
    return cluster.tenant.get(path_of(manifest)).require()


def path_of(manifest):
    return (f"{collection(manifest['apiVersion'], manifest['kind'], NAMESPACE)}/"
            f"{manifest['metadata']['name']}")


def additions(stored):
    spec = stored["spec"].get("jobTemplate", stored)["spec"]["template"]["spec"]
    return spec.get("serviceAccountName"), spec.get("tolerations")


def replica_sets(cluster, manifest):
    """Once the controller has seen the Deployment as it is now."""
    def status():
        stored = cluster.tenant.get(path_of(manifest)).require()
        seen = stored["status"].get("observedGeneration") == stored["metadata"]["generation"]
        return seen and stored["status"].get("updatedReplicas") and stored["status"]

    assert "collisionCount" not in wait_for(status, "the Deployment's controller")
    return cluster.tenant.get(
        collection("apps/v1", "ReplicaSet", NAMESPACE),
        labelSelector=f"app={manifest['metadata']['name']}").require()["items"]


@pytest.fixture(scope="module", autouse=True)
def older(cluster, gpugate, tmp_path_factory):
    """Turns the feature on, and gives its `serving` and the workloads, by kind, made before."""
    manifests = {kind: declaring(kind, f"older-{kind.lower()}") for kind in ("Deployment", "Job")}
    for manifest in manifests.values():
        apply(cluster, manifest)
    replica_sets(cluster, manifests["Deployment"])
    with installed(cluster, gpugate, tmp_path_factory.mktemp("gate"), VALUES) as serving:
        yield {**manifests, "serving": serving}
        cluster.kubectl("delete", "-n", NAMESPACE, "deployments,jobs,cronjobs", "--all",
                        "--wait=false")


def test_a_suspended_job_has_the_toleration_for_kueue_to_see(cluster):
    manifest = workload("Job", gpu_pod(name="queued"))
    manifest["spec"]["suspend"] = True
    stored = cluster.tenant.create(manifest, "team", dry_run=True).require()
    spec = stored["spec"]["template"]["spec"]
    assert spec["tolerations"] == [GPU_TOLERATION]
    assert "env" not in spec["containers"][0]


def test_a_privileged_deployment_has_its_account_before_any_pod_exists(cluster):
    """That is what OpenShift's SCC admission needs. It does not run here."""
    manifest = workload("Deployment", pod(privileged(gpus=1), name="privileged"))
    answer = cluster.tenant.create(manifest, NAMESPACE)
    assert additions(answer.require())[0] == ACCOUNT and "OpenShift" not in str(answer.warnings)
    [made] = pods_of(cluster, NAMESPACE, "privileged")
    assert made["spec"]["serviceAccountName"] == ACCOUNT


def test_one_that_needs_no_grant_stays_out_of_the_privileged_scc(cluster):
    manifest = workload("Deployment", gpu_pod(securityContext={"fsGroup": 1000}))
    assert additions(cluster.tenant.create(manifest, NAMESPACE, dry_run=True).require()) == (
        None, [GPU_TOLERATION])


@pytest.mark.parametrize("how", APPLY)
@pytest.mark.parametrize("kind", ["Deployment", "Job", "CronJob"])
def test_applying_again_changes_nothing(cluster, kind, how):
    manifest = declaring(kind, f"{kind.lower()}-{how}")
    first = apply(cluster, manifest, how)
    assert additions(first) == (ACCOUNT, [OWN, GPU_TOLERATION])
    again = apply(cluster, manifest, how)
    assert (again["spec"], again["metadata"]["generation"]) == (first["spec"], 1)
    cluster.kubectl("diff", "-n", NAMESPACE, "-f", "-", *APPLY[how], user="tenant", input=manifest)
    if kind == "Deployment":
        assert len(replica_sets(cluster, manifest)) == 1


@pytest.mark.parametrize("kind", ["Deployment", "Job"])
def test_an_older_workload_keeps_its_template_through_other_edits(cluster, older, kind):
    path = path_of(older[kind])
    cluster.tenant.patch(path, {"metadata": {"labels": {"edited": "yes"}}}).require()
    cluster.tenant.patch(path, {"spec": {"replicas" if kind == "Deployment" else "parallelism": 2}}
                         ).require()
    assert additions(apply(cluster, older[kind])) == ("default", [OWN])
    if kind == "Deployment":
        assert len(replica_sets(cluster, older[kind])) == 1


def test_an_older_deployment_gets_them_with_its_next_rollout(cluster, older):
    edited = copy.deepcopy(older["Deployment"])
    edited["spec"]["template"]["spec"]["containers"][0]["image"] = "registry.example/app:2"
    assert additions(apply(cluster, edited)) == (ACCOUNT, [OWN, GPU_TOLERATION])
    assert len(replica_sets(cluster, edited)) == 2


def test_a_controllers_replica_set_is_left_alone(cluster):
    """Its Deployment would take a changed one for another's, and make more without end."""
    manifest = workload("ReplicaSet", needy(name="owned"))
    assert additions(cluster.tenant.create(manifest, NAMESPACE, dry_run=True).require())[0]
    # So many owners that the chart's condition does not look, and gpugate must.
    owners = [{"apiVersion": "apps/v1", "kind": "Deployment", "name": f"d{number}",
               "uid": str(number), "controller": number == 0} for number in range(40)]
    for count in (1, 40):
        manifest["metadata"]["ownerReferences"] = owners[:count]
        stored = cluster.tenant.create(manifest, NAMESPACE, dry_run=True).require()
        assert additions(stored) == (None, None)


@pytest.mark.parametrize("how", APPLY)
def test_what_was_added_goes_with_the_gpu(cluster, how):
    name = f"dropped-{how}"
    assert ADDED in apply(cluster, workload("Deployment", needy(name=name)), how)[
        "metadata"]["annotations"]
    stored = apply(cluster, workload("Deployment", pod(name=name)), how)
    assert additions(stored) == (None, None)
    assert ADDED not in stored["metadata"].get("annotations", {})


def test_what_the_author_wrote_stays_without_the_gpu(cluster):
    own = {"name": "authored", "serviceAccountName": ACCOUNT, "tolerations": [GPU_TOLERATION]}
    apply(cluster, workload("Deployment", gpu_pod(**own)))
    assert additions(apply(cluster, workload("Deployment", pod(container(), **own)))) == (
        ACCOUNT, [GPU_TOLERATION])


def test_a_second_call_keeps_the_record(cluster, gpugate, tmp_path):
    rules = [{"apiGroups": ["apps"], "apiVersions": ["v1"], "resources": ["deployments"],
              "operations": ["CREATE"]}]
    with stand_in(cluster, gpugate, tmp_path, "later",
                  lambda stored: stored["metadata"].update(labels={"later": "yes"}), rules=rules):
        stored = cluster.tenant.create(workload("Deployment", needy()), NAMESPACE,
                                       dry_run=True).require()
    assert stored["metadata"]["labels"] and ACCOUNT in stored["metadata"]["annotations"][ADDED]


def test_an_outage_never_changes_a_workload_that_gpugate_changed(cluster, older):
    """It comes last, since the server does not return."""
    manifests = [declaring(kind, f"outage-{kind.lower()}") for kind in ("Deployment", "Job")]
    before = [apply(cluster, manifest)["spec"] for manifest in manifests]
    older["serving"].close()
    for manifest, spec in zip(manifests, before):
        cluster.kubectl("apply", "-n", NAMESPACE, "-f", "-", user="tenant", input=manifest,
                        check=False)
        assert cluster.tenant.get(path_of(manifest)).require()["spec"] == spec
    assert len(replica_sets(cluster, manifests[0])) == 1
