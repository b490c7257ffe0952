"""What the API server enforces by itself. There is no node, so gpugate is down throughout."""

import pytest

from support.chart_pods import container, path_of, pod
from support.helm import Release
from support.process import eventually

YEAR = 365 * 86400
POLICY = {"presets": ["gke", "kai"],
          "files": {"site.yaml": {"exempt": {"namespaces": ["storage"], "users": ["installer-*"],
                                             "groups": ["operators"]}}}}


def grant(cluster, name, subject, **rule):
    kind = {"apiVersion": "rbac.authorization.k8s.io/v1", "metadata": {"name": name}}
    cluster.admin.create({**kind, "kind": "ClusterRole", "rules": [rule]}).require()
    cluster.admin.create({**kind, "kind": "ClusterRoleBinding", "subjects": [subject],
                          "roleRef": {"kind": "ClusterRole", "name": name}}).require()


def acting_as(user, group="people"):
    return {"headers": {"Impersonate-User": user, "Impersonate-Group": group}, "dryRun": "All"}


@pytest.fixture(scope="module")
def pods(cluster):
    """Installs the chart, and gives the paths of pods that were running before."""
    made = {name: path_of(cluster.tenant.create(
        pod(container(gpus=1), nodeName="any", **spec), cluster.namespace(namespace)).require())
        for name, namespace, spec in (
            ("bounded", "team", {"activeDeadlineSeconds": 60}), ("unbounded", "team", {}),
            ("patient", "team", {"activeDeadlineSeconds": 60,
                                 "terminationGracePeriodSeconds": 7200}),
            ("exempt", "gke-managed-a", {"activeDeadlineSeconds": 60}))}
    grant(cluster, "makers", {"kind": "Group", "name": "system:authenticated"},
          apiGroups=[""], resources=["namespaces"], verbs=["create"])
    grant(cluster, "owner", {"kind": "User", "name": "owner"}, verbs=["delete"],
          apiGroups=["admissionregistration.k8s.io"], resourceNames=["gpugate"],
          resources=["validatingwebhookconfigurations"])
    grant(cluster, "drainer", {"kind": "User", "name": "drainer"}, apiGroups=[""],
          resources=["pods", "pods/eviction"], verbs=["create", "delete"])
    with Release(cluster) as release:
        release.apply({"policy": POLICY})
        eventually(lambda: may_make(cluster, {"name": "storage"}), False)
        eventually(lambda: may_end(cluster, made["bounded"], "delete", YEAR), False)
        yield made
    cluster.kubectl("delete", "clusterrolebinding", "makers")


def verdict(answer, refusal):
    assert answer.ok or (answer.status == 403 and refusal in answer.message), answer.message
    return answer.ok


def may_make(cluster, metadata, user="tenant", group="people"):
    answer = cluster.admin.post("/api/v1/namespaces", {"metadata": metadata},
                                **acting_as(user, group))
    return answer.status == 409 or verdict(answer, "this name is reserved")


def may_end(cluster, path, way, seconds, user="tenant"):
    options = {"dryRun": ["All"], **({} if seconds is None else {"gracePeriodSeconds": seconds})}
    collection, _, name = path.rpartition("/")
    client, who = cluster.admin, acting_as(user)
    return verdict({
        "delete": lambda: client.request("DELETE", path, options, **who),
        "query": lambda: client.delete(path, **{**options, **who}),
        "collection": lambda: client.request("DELETE", collection, options, **who,
                                             fieldSelector=f"metadata.name={name}"),
        "evict": lambda: client.post(f"{path}/eviction", {
            "apiVersion": "policy/v1", "kind": "Eviction", "metadata": {"name": name},
            "deleteOptions": options}, **who)}[way](), "at most 3600 seconds")


@pytest.mark.parametrize("metadata", [
    {"name": "gpu-operator"}, {"name": "gke-managed-mine"}, {"generateName": "gke-managed-"},
    {"name": "training"}, {"name": "kai-resource-reservation"}, {"name": "storage"},
    {"name": "gpugate"}], ids=str)
def test_only_an_admin_makes_a_reserved_namespace(cluster, pods, metadata):
    assert not may_make(cluster, metadata)
    assert may_make(cluster, metadata, "owner")
    assert may_make(cluster, metadata, "installer-1")
    assert may_make(cluster, metadata, group="operators")


def test_anyone_who_may_makes_another(cluster, pods):
    for name in "vision", "gpu-operator-2", "my-training", "gke-managed":
        assert may_make(cluster, {"name": name})


@pytest.mark.parametrize("way", ["delete", "query", "collection", "evict"])
def test_a_tenant_cannot_stretch_a_run_time_by_ending_the_pod(cluster, pods, way):
    assert [may_end(cluster, pods["bounded"], way, seconds)
            for seconds in (None, 0, 3600, 3601, YEAR)] == [True, True, True, False, False]
    assert not may_end(cluster, pods["patient"], way, 7201)
    assert may_end(cluster, pods["exempt"], way, YEAR)


def test_other_grace_periods_are_left_alone(cluster, pods):
    assert may_end(cluster, pods["unbounded"], "delete", YEAR)
    assert may_end(cluster, pods["patient"], "delete", 7200)
    for way in "delete", "evict":
        assert may_end(cluster, pods["bounded"], way, YEAR, "drainer")
