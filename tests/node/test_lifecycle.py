"""From `helm install` to `helm uninstall`, on a real kubelet."""

import contextlib
import os
import re
from pathlib import Path

import pytest
import yaml

from support import image, released, tools
from support.chart_pods import HOST_PATH, SLEEP, attempt, container, pod
from support.cluster import MUTATING_POLICY_FLAGS
from support.continuity import pods_being_created, served, uids
from support.helm import VERSIONS, Release
from support.node import NodeCluster
from support.pods import PRIVILEGED, workload
from support.process import eventually, run

QUICK = {"server": {"shutdownDelaySeconds": 0}}
SITE_POLICY = "profiles: [{name: site, add: {env: [{name: SITE, value: west}]}}]\n"


@pytest.fixture(scope="module")
def cluster():
    """A node that holds the last release's image too."""
    with NodeCluster([image.build(), image.build(source=released.source())],
                     MUTATING_POLICY_FLAGS) as started:
        started.namespace("team")
        yield started


def variables(cluster):
    """The names that a GPU pod would be given."""
    answer = cluster.tenant.create(pod(container(gpus=1)), "team", dry_run=True)
    return answer.ok and {each["name"] for each in answer.body["spec"]["containers"][0].get(
        "env", [])}


def follow(cluster, notes, start):
    """Runs the command from the release's notes that has `start` in it."""
    [line] = [line for line in notes.splitlines() if re.match(f"  kubectl .*{start}", line)]
    return run("sh", "-c", line, check=False, env={
        "PATH": f"{Path(tools.require('kubectl')).parent}:{os.environ['PATH']}",
        "HOME": str(cluster.directory), "KUBECONFIG": str(cluster.kubeconfig)})


@contextlib.contextmanager
def agent(cluster, name, main=None, **spec):
    """A DaemonSet with a ready pod, in a namespace of the same name."""
    manifest = workload("DaemonSet", pod(
        container(command=SLEEP, **main or {}), metadata={"name": name}, restartPolicy="Always",
        volumes=HOST_PATH, terminationGracePeriodSeconds=0, **spec))
    cluster.admin.create(manifest, cluster.namespace(name)).require()
    cluster.kubectl("-n", name, "rollout", "status", f"daemonset/{name}")
    try:
        yield
    finally:
        cluster.kubectl("-n", name, "delete", "daemonset", name)


def restart(cluster, name):
    for action in ("restart",), ("status", "--timeout=60s"):
        cluster.kubectl("-n", name, "rollout", *action, f"daemonset/{name}")


def hook_log(cluster):
    return cluster.kubectl("logs", "-n", "gpugate", "job/gpugate-lint").stdout


def assert_no_right_is_left(cluster):
    assert "preflight" not in cluster.kubectl(
        "get", "clusterroles,clusterrolebindings,serviceaccounts", "-A", "--output=name").stdout


def stopped(release, values, *arguments):
    """What the hook printed when it stopped the release."""
    done = release.apply(values, *arguments, check=False)
    assert done.returncode != 0
    assert_no_right_is_left(release.cluster)
    log = hook_log(release.cluster)
    assert log.splitlines()[-1].partition('"')[0] in done.stderr  # Helm 4 escapes quotes
    return log


def registered(cluster):
    return cluster.kubectl("get", "mutatingwebhookconfigurations,validatingwebhookconfigurations",
                           "--output=name").stdout != ""


@pytest.mark.parametrize("version", VERSIONS)
def test_install_beside_a_network_plugin_upgrade_and_uninstall(cluster, version, tmp_path):
    site = tmp_path / "site.yaml"
    with (agent(cluster, "network", {"securityContext": PRIVILEGED}, hostNetwork=True),
          Release(cluster, image.build(), version) as release):
        log = stopped(release, QUICK)
        assert "DaemonSet network/network" in log and not registered(cluster)
        values = {**QUICK, **yaml.safe_load(log)}
        notes = release.apply(values).stdout
        assert_no_right_is_left(cluster)
        assert "successfully rolled out" in follow(cluster, notes, "rollout status").stdout
        eventually(lambda: variables(cluster), {"NVIDIA_DRIVER_CAPABILITIES"})
        assert "serviceAccountName: nvidia-deviceplugin" in follow(cluster, notes, "run gpu").stdout
        assert "denied the request" in follow(cluster, notes, "run root").stderr
        restart(cluster, "network")

        site.write_text(SITE_POLICY.replace("add:", "ad:"))
        assert "custom.yaml:1" in stopped(release, values, f"--set-file=policy.custom={site}")
        assert cluster.admin.get("/api/v1/namespaces/gpugate/configmaps/gpugate-policy").require()[
            "data"]["custom.yaml"] == "{}"

    assert not registered(cluster)
    eventually(lambda: attempt(cluster, pod(container(securityContext=PRIVILEGED)),
                               "team"), "admitted")
    eventually(release.replicas, [])
    assert cluster.admin.get("/api/v1/namespaces/nvidia").require()["status"]["phase"] == "Active"


@contextlib.contextmanager
def nobody_is_bound(cluster):
    """Takes the hook's right away: an admission policy empties each new ClusterRoleBinding."""
    head = {"apiVersion": "admissionregistration.k8s.io/v1beta1", "metadata": {"name": "unbind"}}
    objects = {"apiVersion": "v1", "kind": "List", "items": [
        {**head, "kind": "MutatingAdmissionPolicyBinding", "spec": {"policyName": "unbind"}},
        {**head, "kind": "MutatingAdmissionPolicy", "spec": {
            "reinvocationPolicy": "Never",
            "matchConstraints": {"resourceRules": [{
                "apiGroups": ["*"], "apiVersions": ["v1"], "resources": ["clusterrolebindings"],
                "operations": ["CREATE"]}]},
            "mutations": [{"patchType": "JSONPatch", "jsonPatch": {
                "expression": "[JSONPatch{op: 'remove', path: '/subjects'}]"}}]}}]}
    cluster.kubectl("create", "-f", "-", input=objects)
    eventually(lambda: cluster.kubectl(
        "create", "clusterrolebinding", "probe", "--clusterrole=view", "--user=a",
        "--dry-run=server", "--output=jsonpath={.subjects}").stdout, "")
    yield
    cluster.kubectl("delete", "-f", "-", input=objects)


def test_a_preflight_that_cannot_list_says_so_and_a_trial_passes_it(cluster):
    values = {**QUICK, "policy": {"presets": ["default", "trial"],
                                  "files": {"strict.yaml": {"rules": {"hostPath": "enforce"}}}}}
    with agent(cluster, "storage"), Release(cluster, image.build()) as release:
        with nobody_is_bound(cluster):
            log = stopped(release, values)
        assert "cannot list" in log and "--set preflight=false" in log
        release.apply(values)
        eventually(lambda: [warning.split(": ")[:2] for warning in cluster.tenant.create(
            pod(volumes=HOST_PATH), "team", dry_run=True).warnings],
            [["would be refused", "hostPath"]])
    eventually(release.replicas, [])


@pytest.mark.parametrize("policy", [{}, {
    "presets": ["default", "multi-tenant"],
    "custom": {"exempt": {"namespaces": ["exporter"]}, "maxGPURuntime": "8h"}}],
    ids=["default", "strict"])
def test_an_upgrade_from_the_last_release_refuses_no_pod(cluster, policy):
    """The old image under the old chart, with a node exporter that only its defaults admit."""
    values = {"server": {"shutdownDelaySeconds": 3}, "policy": policy}
    cluster.namespace("nvidia")
    with (Release(cluster, image.build()) as release, agent(cluster, "exporter", hostPID=True)):
        Release(cluster, image.build(source=released.source()), hooks=False).apply(
            values, chart=released.source() / "chart")
        old, certificate = uids(release), served(release)
        grants = {} if policy else yaml.safe_load(stopped(release, {}, "--reuse-values"))
        with pods_being_created(cluster, released.ADMITTED):
            release.apply(grants, "--reuse-values")
            eventually(lambda: uids(release) & old, set())
        assert served(release) == certificate
        assert attempt(cluster, pod(volumes=HOST_PATH), "team") == "refused"
        restart(cluster, "exporter")
    eventually(release.replicas, [])


def test_installed_in_default_it_guards_default_and_can_be_switched_off_and_on(cluster):
    cluster.namespace("default")

    def privileged():
        return attempt(cluster, pod(container(securityContext=PRIVILEGED)), "default")

    with Release(cluster, image.build(), namespace="default") as release:
        notes = release.apply(QUICK).stdout
        eventually(privileged, "refused")
        assert follow(cluster, notes, "delete").returncode == 0
        eventually(privileged, "admitted")
        release.apply(QUICK, "--no-hooks")
        eventually(privileged, "refused")
