"""Which pods an outage refuses. With no node, every replica is always down."""

import pytest

from support.api import STRATEGIC_PATCH, collection
from support.chart_pods import (HOST_PATH, attempt, container, deployment, limited, outcome,
                                path_of, pod)
from support.helm import Release
from support.pods import PRIVILEGED
from support.process import eventually

FORGED = {"gpugate.io/profiles": "gpu", "gpugate.io/added": ""}
OWN_LABELS = {"labels": {"app.kubernetes.io/name": "gpugate"}}
PODS = {
    "plain": pod(),
    "cpu": pod(container(resources={"requests": {"cpu": "1"}})),
    "unprivileged": pod(container(securityContext={"privileged": False})),
    "host-path": pod(volumes=HOST_PATH),
    "own-labels": pod(metadata=OWN_LABELS),
    "plain-forged": pod(metadata={"annotations": FORGED}),
    "zero-gpus": pod(limited("nvidia.com/gpu", "0")),
    "huge-pages": pod(container(resources={"limits": {"cpu": "1", "hugepages-2Mi": "2Mi"}})),
    "gpu": pod(container("first"), container(gpus=1)),
    "gpu-init": pod(initContainers=[container("init", gpus=1)]),
    "gpu-forged": pod(container(gpus=1), metadata={**OWN_LABELS, "annotations": FORGED}),
    "device-class": pod(limited("deviceclass.resource.kubernetes.io/gpu.nvidia.com")),
    "claim": pod(resourceClaims=[{"name": "gpu", "resourceClaimName": "gpu"}]),
    "amd": pod(limited("amd.com/gpu")),
    "old-name": pod(container(resources={"requests": {"alpha.kubernetes.io/nvidia-gpu": "1"}})),
    "privileged": pod(container(securityContext=PRIVILEGED), metadata=OWN_LABELS),
    "privileged-init": pod(initContainers=[container("init", securityContext=PRIVILEGED)]),
}
ALL = set(PODS)
NONE = set()
GPU_OR_PRIVILEGED = {"gpu", "gpu-init", "gpu-forged", "device-class", "claim", "amd", "old-name",
                     "privileged", "privileged-init"}
NARROWED = {"failClosedFor": "gpu-and-privileged"}
PILOT = {"namespaceSelector": {"matchLabels": {"pilot": "yes"}}}
PILOT_SET = {**PILOT["namespaceSelector"], "labelsTrusted": True}


def presets(*names, **values):
    return {"policy": {"presets": list(names)}, **values}


# Values, and the pods that an outage must refuse in each namespace.
CASES = {
    "default": ({}, {"team": ALL, "nvidia": ALL, "openshift-dns": ALL, "default": ALL,
                     "kube-system": NONE, "gpu-operator": NONE, "gpugate": NONE}),
    "openshift": (presets("openshift"), {
        "openshift": NONE, "openshift-dns": NONE, "not-openshift-dns": ALL}),
    "on-openshift": ({"openshift": {"enabled": True}}, {"team": ALL, "openshift-dns": NONE}),
    "files": (
        {"policy": {"custom": {"namespaceSets": {"system": ["kube-system", "calico-*"]}},
                    "files": {"a.yaml": "exempt: {namespaces: [storage]}"}}},
        {"gpu-operator": ALL, "calico-system": NONE, "storage": NONE}),
    "narrowed": (presets("gke", webhook=NARROWED), {
        "team": GPU_OR_PRIVILEGED, "training": GPU_OR_PRIVILEGED, "gke-managed-cim": NONE}),
    "selector": (
        {"policy": {"custom": {"namespaceSets": {"ours": PILOT_SET},
                               "exempt": {"namespaces": ["@ours", "storage"]}}},
         "watchNamespaces": True}, {"pilot": ALL, "storage": NONE}),
    "pilot": ({"webhook": PILOT}, {"pilot": ALL, "team": NONE}),
}


def unreachable(cluster, namespace):
    outcomes = {name: attempt(cluster, manifest, namespace) for name, manifest in PODS.items()}
    assert set(outcomes.values()) <= {"admitted", "unreachable"}, outcomes
    return {name for name, seen in outcomes.items() if seen == "unreachable"}


def expect(cluster, refused):
    for namespace in refused:
        cluster.namespace(namespace, {"pilot": "yes"} if namespace == "pilot" else None)
    eventually(lambda: {name: unreachable(cluster, name) for name in refused}, refused)


@pytest.mark.parametrize("case", CASES)
def test_an_outage_refuses_only(cluster, case):
    values, refused = CASES[case]
    with Release(cluster) as release:
        release.apply(values)
        expect(cluster, refused)


def claim(version, template):
    request = {"deviceClassName": "gpu.nvidia.com"}
    spec = {"devices": {"requests": [
        {"name": "gpu", **(request if version == "v1beta1" else {"exactly": request})}]}}
    return {"apiVersion": f"resource.k8s.io/{version}", "metadata": {"name": "gpu"},
            "kind": "ResourceClaimTemplate" if template else "ResourceClaim",
            "spec": {"spec": spec} if template else spec}


def test_an_outage_refuses_claims_but_for_the_schedulers(cluster):
    claims = [claim(version, template)
              for version in ("v1", "v1beta2", "v1beta1") for template in (False, True)]

    def outcomes(namespace):
        return {attempt(cluster, manifest, cluster.namespace(namespace)) for manifest in claims}

    with Release(cluster) as release:
        release.apply({"webhook": NARROWED})
        eventually(lambda: outcomes("team"), {"unreachable"})
        assert outcomes("kube-system") == {"admitted"}
        cluster.admin.post(
            collection("resource.k8s.io/v1", "ResourceClaim", "team"), claims[0], dryRun="All",
            headers={"Impersonate-User": "system:kube-scheduler",
                     "Impersonate-Group": "system:masters"}).require()


def test_a_pod_too_large_for_the_conditions_fails_closed(cluster):
    def large(containers, names):
        limits = {f"example.com/r{number}": "0" for number in range(names)}
        return attempt(cluster, pod(*(container(f"c{number}", resources={"limits": limits})
                                      for number in range(containers))), "team")

    cluster.namespace("team")
    with Release(cluster) as release:
        release.apply({"webhook": NARROWED})
        eventually(lambda: attempt(cluster, PODS["gpu"], "team"), "unreachable")
        assert large(100, 32) == "admitted"
        assert {large(101, 1), large(1, 33), large(1, 12_000)} == {"unreachable"}


def test_ignore_fails_open_for_every_pod(cluster):
    with Release(cluster) as release:
        release.apply()
        expect(cluster, {"team": ALL})
        release.apply({"webhook": {"failurePolicy": "Ignore"}})
        expect(cluster, {"team": NONE})


def test_an_install_in_default_lets_through_only_pods_like_its_own(cluster):
    with Release(cluster, namespace="default") as release:
        release.apply()
        expect(cluster, {"default": ALL - {"own-labels"}, "team": ALL})


@pytest.mark.parametrize("values, ordinary", [
    ({"webhook": NARROWED}, "admitted"), ({}, "unreachable")])
def test_what_may_change_in_an_outage(cluster, values, ordinary):
    cluster.namespace("team")
    held = {"finalizers": ["example.com/hold"], "annotations": {"a": "1"}}
    eventually(lambda: attempt(cluster, PODS["privileged"], "team"), "admitted")
    plain, root = (
        path_of(cluster.tenant.create(pod(container(resources={"requests": {"cpu": "1"}}, **fields),
                                          metadata=held), "team").require())
        for fields in ({}, {"securityContext": PRIVILEGED}))
    new_image = {"spec": {"containers": [{"name": "main", "image": "other"}]}}
    more_cpu = {"spec": {"containers": [{"name": "main", "resources": {"requests": {"cpu": "2"}}}]}}

    def change(path, patch):
        return outcome(cluster.admin.patch(path, patch, STRATEGIC_PATCH, dryRun="All"))

    def debug(**fields):
        return change(f"{plain}/ephemeralcontainers",
                      {"spec": {"ephemeralContainers": [container("debug", **fields)]}})

    with Release(cluster) as release:
        release.apply(values)
        eventually(lambda: change(root, new_image), "unreachable")
        assert change(root, {"metadata": {"annotations": {"a": "2"}}}) == "unreachable"
        assert change(root, {"metadata": {"labels": {"a": "2"}}}) == "admitted"
        assert change(plain, new_image) == ordinary
        assert change(f"{plain}/resize", more_cpu) == ordinary
        assert change(f"{root}/resize", more_cpu) == "unreachable"
        assert debug() == ordinary
        assert debug(securityContext=PRIVILEGED) == "unreachable"
        assert attempt(cluster, deployment(container(gpus=1, securityContext=PRIVILEGED)),
                       "team") == "admitted"

        for path in root, plain:
            cluster.tenant.delete(path).require()
            cluster.tenant.patch(path, {"metadata": {"finalizers": None}}).require()
            assert cluster.tenant.get(path).status == 404


def test_an_outage_never_changes_a_workload_that_gpugate_changed(cluster):
    cluster.namespace("team")
    eventually(lambda: attempt(cluster, PODS["gpu"], "team"), "admitted")
    ours, other = (
        collection("apps/v1", "Deployment", "team") + "/" + cluster.tenant.create(
            {**deployment(container()), "metadata": {"generateName": "a-", "annotations": noted}},
            "team").require()["metadata"]["name"]
        for noted in ({"gpugate.io/added": "/spec/template/spec/tolerations {}"}, {}))
    applied_again = {"spec": {"template": {"spec": {"tolerations": [{"operator": "Exists"}]}}}}

    def change(path, patch):
        return outcome(cluster.tenant.patch(path, patch, dryRun="All"))

    with Release(cluster) as release:
        release.apply({"webhook": {"mutateWorkloads": True}})
        eventually(lambda: change(ours, applied_again), "unreachable")
        assert change(ours, {"metadata": {"annotations": None}}) == "unreachable"
        assert change(ours, {"metadata": {"labels": {"a": "b"}}}) == "admitted"
        assert change(f"{ours}/scale", {"spec": {"replicas": 0}}) == "admitted"
        assert change(other, applied_again) == "admitted"
        assert attempt(cluster, deployment(container(gpus=1)), "team") == "admitted"
    for path in ours, other:
        cluster.tenant.delete(path).require()
