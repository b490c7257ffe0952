"""The MutatingAdmissionPolicy and the webhook, each alone, give the account to the same pods."""

from support import node
from support.chart_pods import container, limited, pod
from support.pods import PRIVILEGED
from support.process import eventually

ACCOUNT = "nvidia-deviceplugin"
POLICY = {"presets": ["openshift"], "custom": {
    "namespaceSets": {"trusted": ["nvidia", "robots", "openshift-gpu"]},
    "gpuResources": ["amd.com/gpu"],
    "renameResources": {"alpha.kubernetes.io/nvidia-gpu": "nvidia.com/gpu"},
    "exempt": {"groups": ["system:masters"]},
    "profiles": [{"name": "by-label", "add": {"serviceAccountName": "labelled"},
                  "match": {"namespaces": ["team"], "labels": {"want": "account"}}}]}}


def gpu_pod(annotations=None, **spec):
    return pod(container(gpus=1), metadata={"annotations": annotations or {}}, **spec)


# The namespace, the pod, and the account that it must end up with.
CASES = {
    "gpu": ("nvidia", gpu_pod(), ACCOUNT),
    "second-namespace": ("robots", gpu_pod(), ACCOUNT),
    "privileged": ("nvidia", pod(container(gpus=1, securityContext=PRIVILEGED)), ACCOUNT),
    "names-default": ("nvidia", gpu_pod(serviceAccountName="default"), ACCOUNT),
    "init-container": ("nvidia", pod(initContainers=[container("init", gpus=1)]), ACCOUNT),
    "mig": ("nvidia", pod(limited("nvidia.com/mig-1g.5gb")), ACCOUNT),
    "shared": ("nvidia", pod(limited("nvidia.com/gpu.shared", "1e0")), ACCOUNT),
    "added-resource": ("nvidia", pod(limited("amd.com/gpu")), ACCOUNT),
    "renamed": ("nvidia", pod(limited("alpha.kubernetes.io/nvidia-gpu")), ACCOUNT),
    "declines-another": ("nvidia", gpu_pod({"gpugate.io/skip-profiles": "gpu"}), ACCOUNT),
    "declines": ("nvidia", gpu_pod({"gpugate.io/skip-profiles": "gpu, gpu-account"}), "default"),
    "declines-many": ("nvidia", gpu_pod({"gpugate.io/skip-profiles": "(, gpu-*"}), "default"),
    "pins-restricted": ("nvidia", gpu_pod({"openshift.io/required-scc": "restricted-v2"}), ACCOUNT),
    "pins-anyuid": ("nvidia", gpu_pod({"openshift.io/required-scc": "anyuid"}), "default"),
    "own-account": ("nvidia", gpu_pod(serviceAccountName="own"), "own"),
    "no-gpu": ("nvidia", pod(), "default"),
    "zero-gpus": ("nvidia", pod(limited("nvidia.com/gpu", "0")), "default"),
    "look-alike": ("nvidia", pod(limited("nvidia.com/gpumem")), "default"),
    "two-names": ("nvidia", pod(container(resources={"limits": {
        "alpha.kubernetes.io/nvidia-gpu": "1", "nvidia.com/gpu": "0"}})), "default"),
    "mirror": ("nvidia", gpu_pod({"kubernetes.io/config.mirror": "x"}, nodeName=node.NAME), None),
    "without-the-label": ("team", gpu_pod(), "default"),
    "untrusted": ("default", gpu_pod(), "default"),
    "exempt-namespace": ("openshift-gpu", gpu_pod(), "default"),
    "exempt-group": ("nvidia", gpu_pod(), "default"),
}


def test_both_give_the_same_accounts(cluster, release):
    for namespace, _, _ in CASES.values():
        cluster.namespace(namespace, accounts=["own"])

    def account(name):
        namespace, manifest, _ = CASES[name]
        client = cluster.admin if name == "exempt-group" else cluster.tenant
        answer = client.create(manifest, namespace, dry_run=True)
        return answer.body["spec"].get("serviceAccountName") if answer.ok else answer.message

    def wrong():
        return {name: seen for name, case in CASES.items() if (seen := account(name)) != case[2]}

    def pull_secrets():
        return cluster.tenant.create(gpu_pod(), "robots", dry_run=True).require()["spec"][
            "imagePullSecrets"]

    cluster.namespace("robots", accounts=[ACCOUNT])
    for name in "default", ACCOUNT:
        cluster.admin.patch(f"/api/v1/namespaces/robots/serviceaccounts/{name}",
                            {"imagePullSecrets": [{"name": f"{name}-dockercfg-a"}]}).require()

    values = {"policy": POLICY, "server": {"shutdownDelaySeconds": 0}}
    release.apply({**values, "mutatingAdmissionPolicy": {"enabled": False}})
    eventually(wrong, {})

    release.apply({**values, "mutatingAdmissionPolicy": {"enabled": False}, "replicaCount": 0,
                   "webhook": {"failurePolicy": "Ignore"}})
    eventually(lambda: account("gpu"), "default")
    eventually(release.replicas, [])
    release.apply({**values, "replicaCount": 0, "webhook": {"failurePolicy": "Ignore"}})
    eventually(wrong, {})
    assert pull_secrets() == [{"name": f"{ACCOUNT}-dockercfg-a"}]

    release.apply(values)
    eventually(wrong, {})
