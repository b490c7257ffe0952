"""What gpugate adds must not get a pod rejected by the API server, then or later."""

import pytest

from cluster.gate import refusals, rules_in
from cluster.stand_in import stand_in
from support.pods import (ARM64, DRIVER_CAPABILITIES, GPU, GPU_TOLERATION, VISIBLE, container, env,
                          gpu_pod, limited, pod, pod_path, variables)
from support.policies import profile
from support.process import eventually

ANNOTATIONS_MAX = 256 * 1024
SITE = {"profiles": [profile("site", nodeSelector={"pool": "gpu"}, sharedMemory="1Gi",
                             imagePullSecrets=[{"name": "site"}], env=env(LATE="$(OWN)"))]}


@pytest.mark.parametrize("how", ["client", "server"])
def test_a_pod_can_be_applied_again(cluster, gate, how):
    gate.use("default", "multi-tenant", SITE)
    name = f"applied-{how}"
    manifest = pod(
        container(gpus=1, env=env(OWN="1"), volumeMounts=[{"name": "own", "mountPath": "/own"}]),
        container("sidecar", env=env(OWN="1")), name=name, nodeSelector=ARM64,
        tolerations=[{"key": "dedicated", "operator": "Exists"}],
        volumes=[{"name": "own", "emptyDir": {}}], imagePullSecrets=[{"name": "own"}])

    def apply():
        cluster.kubectl("apply", "-n", "nvidia", f"--server-side={how == 'server'}", "-f", "-",
                        *["--force-conflicts"] * (how == "server"), user="tenant", input=manifest)
        stored = cluster.tenant.get(pod_path("nvidia", name)).require()
        stored["spec"]["tolerations"].sort(key=lambda each: each["key"])
        return stored

    first = apply()
    assert GPU_TOLERATION in first["spec"]["tolerations"]
    assert apply()["spec"] == first["spec"]
    manifest["metadata"]["labels"] = {"round": "3"}
    last = apply()
    assert (last["spec"], last["metadata"]["labels"]) == (first["spec"], {"round": "3"})


def test_a_container_that_a_later_webhook_gives_a_gpu_is_not_left_hidden(cluster, gate, gpugate,
                                                                         tmp_path):
    def give_gpu(manifest):
        assert variables(manifest["spec"]["containers"][0])[VISIBLE] == "void"
        manifest["spec"]["containers"][0]["resources"] = {"limits": {GPU: "1"}}

    gate.use("default", "multi-tenant")
    with stand_in(cluster, gpugate, tmp_path, "later", give_gpu):
        answer = cluster.tenant.create(pod(container(), container("sidecar")), "team", dry_run=True)
    assert [variables(each) for each in answer.require()["spec"]["containers"]] == [
        {"NVIDIA_DRIVER_CAPABILITIES": DRIVER_CAPABILITIES}, {VISIBLE: "void"}]
    assert answer.warnings == []


def test_the_api_server_fills_in_the_new_accounts_pull_secret(cluster, gate):
    gate.use("default", {"namespaceSets": {"trusted": ["pulls"]}})
    cluster.namespace("pulls", accounts=["nvidia-deviceplugin"])
    for account in "nvidia-deviceplugin", "default":
        cluster.admin.patch(f"/api/v1/namespaces/pulls/serviceaccounts/{account}", {
            "imagePullSecrets": [{"name": f"{account}-dockercfg-x7k2p"}]}).require()

    def secrets(manifest):
        manifest["metadata"]["annotations"] = {"openshift.io/scc": "restricted-v2"}
        return cluster.tenant.create(manifest, "pulls", dry_run=True).require()["spec"].get(
            "imagePullSecrets")

    eventually(lambda: secrets(pod()), [{"name": "default-dockercfg-x7k2p"}])
    assert secrets(gpu_pod()) == [{"name": "nvidia-deviceplugin-dockercfg-x7k2p"}]


@pytest.mark.parametrize("room", [0, 10, 25, 40, 60, 100, 200])
def test_annotations_near_their_limit(cluster, gate, room):
    """The pod would get three: for its profiles, a skipped one, and the record."""
    gate.use("default", "multi-tenant")
    cluster.namespace("nvidia", accounts=["own"])
    own = {"a": "x" * (ANNOTATIONS_MAX - 1 - room)}
    stored = cluster.tenant.create(
        pod(container(gpus=1), container("sidecar"), annotations=own, nodeSelector=ARM64,
            serviceAccountName="own"), "nvidia", dry_run=True).require()
    assert stored["metadata"]["annotations"]["a"] == own["a"]
    assert GPU_TOLERATION in stored["spec"]["tolerations"]
    assert variables(stored["spec"]["containers"][1]) == {VISIBLE: "void"}


@pytest.mark.parametrize("amounts", [["10E"], ["5E", "5E"]], ids="+".join)
def test_an_amount_that_the_api_server_stores_and_no_node_holds(cluster, gate, amounts):
    manifest = pod(*[limited(f"c{number}", {GPU: each}) for number, each in enumerate(amounts)])
    gate.use("default")
    assert cluster.admin.create(manifest, "kube-system", dry_run=True).ok
    assert rules_in(refusals(cluster.tenant.create(manifest, "team"))) == {"gpuLimit"}


def test_a_binding_writes_annotations_that_no_review_sees(cluster, gate):
    """As the threat model says: only RBAC keeps this route from tenants."""
    gate.use("default", "multi-tenant")
    cluster.tenant.create(pod(name="bound"), "team").require()
    binding = {"apiVersion": "v1", "kind": "Binding", "target": {"name": "node-1"},
               "metadata": {"name": "bound", "annotations": {"cdi.k8s.io/a": "nvidia.com/gpu=0"}}}
    path = pod_path("team", "bound")
    for route in f"{path}/binding", "/api/v1/namespaces/team/bindings":
        assert cluster.tenant.post(route, binding).status == 403
    cluster.admin.post(f"{path}/binding", binding).require()
    assert "cdi.k8s.io/a" in cluster.tenant.get(path).require()["metadata"]["annotations"]
    cluster.admin.delete(path, gracePeriodSeconds=0).require()


def test_what_the_manual_warns_of_an_account_and_a_runtime_class(cluster, gate):
    gate.use({"profiles": [
        profile("account", {"namespaces": ["team"]}, serviceAccountName="tokenless"),
        profile("runtime", {"labels": {"runtime": "absent"}}, runtimeClassName="absent")]})
    cluster.admin.create({"apiVersion": "v1", "kind": "ServiceAccount",
                          "metadata": {"name": "tokenless"},
                          "automountServiceAccountToken": False}, "team").require()

    def create(**fields):
        return cluster.tenant.create(gpu_pod(**fields), "team", dry_run=True)

    assert "volumes" not in create(serviceAccountName="tokenless").require()["spec"]
    spec = create().require()["spec"]
    assert spec["serviceAccountName"] == "tokenless" and "projected" in spec["volumes"][0]
    assert 'RuntimeClass "absent" not found' in create(labels={"runtime": "absent"}).message


@pytest.mark.parametrize("withheld", [True, False])
def test_a_token_that_default_withholds_does_not_come_with_our_account(cluster, gate, withheld):
    gate.use("default", {"namespaceSets": {"trusted": ["tokens"]}})
    cluster.namespace("tokens", accounts=["nvidia-deviceplugin"])
    cluster.admin.patch("/api/v1/namespaces/tokens/serviceaccounts/default",
                        {"automountServiceAccountToken": not withheld}).require()

    def account_and_token(manifest):
        spec = cluster.tenant.create(manifest, "tokens", dry_run=True).require()["spec"]
        return spec["serviceAccountName"], "serviceAccountToken" in str(spec.get("volumes"))

    eventually(lambda: account_and_token(pod()), ("default", not withheld))
    assert account_and_token(gpu_pod()) == ("nvidia-deviceplugin", not withheld)
    for wanted in True, False:
        assert account_and_token(gpu_pod(automountServiceAccountToken=wanted)) == (
            "nvidia-deviceplugin", wanted)
