"""`gpugate preflight` against a real API server. With no node, the tests make pods ready."""

import json

import pytest
import yaml

from blackbox.commands import Commands
from support import helm
from support.pods import container, host_path_pod, pod, privileged, workload
from support.process import wait_for

NAMESPACE = "preflown"
PODS = f"/api/v1/namespaces/{NAMESPACE}/pods"
EXPORTER = pod(name="exporter", hostPID=True)


@pytest.fixture
def start(cluster, gate):
    """start(KIND, POD) makes a workload, and has its pod be ready."""
    gate.remove()
    cluster.namespace(NAMESPACE, labels={"preflown": "yes"})

    def made(kind, manifest, ready=True):
        cluster.admin.create(workload(kind, manifest), NAMESPACE).require()
        selector = f"app={manifest['metadata']['name']}"
        first, = wait_for(lambda: cluster.admin.get(PODS, labelSelector=selector).body["items"],
                          "its pod")
        cluster.admin.patch(f"{PODS}/{first['metadata']['name']}/status", {"status": {
            "phase": "Running", "conditions": [{"type": "Ready", "status": str(ready)}]}}).require()

    yield made
    cluster.kubectl("delete", "deployments,statefulsets,replicasets,pods", "--all", "-n", NAMESPACE)
    wait_for(lambda: not cluster.admin.get(PODS).body["items"], "the pods to go")


@pytest.fixture
def preflight(cluster, gpugate, tmp_path_factory):
    """Runs the command of the chart's hook, for a release of this namespace alone."""
    def run(values=None, status=0, kubeconfig=cluster.kubeconfig, label="yes"):
        folder = tmp_path_factory.mktemp("hook")
        objects = helm.render({**(values or {}), "webhook": {
            "namespaceSelector": {"matchLabels": {"preflown": label}}}})
        words = helm.mounted_arguments(objects, "Job", folder)
        return Commands(gpugate, folder)("preflight", *words[1:], "--kubeconfig", kubeconfig,
                                         status=status)
    return run


def test_what_it_prints_makes_the_next_try_pass(start, preflight):
    start("Deployment", EXPORTER)
    start("Deployment", pod(privileged(), name="unready"), ready=False)
    first = preflight(status=1)
    assert f"#   Deployment {NAMESPACE}/exporter (1 pod): hostNamespaces\n" in first.stdout
    assert "unready" not in first.stdout and first.stderr == ""
    values = yaml.safe_load(first.stdout)
    preflight(values)

    start("StatefulSet", pod(privileged(image="registry.example/disk:1"), name="disk"))
    more = yaml.safe_load(preflight(values, status=1).stdout)["policy"]["files"]
    preflight({"policy": {"files": {**values["policy"]["files"], **more}}})


def test_a_raised_limit_follows_the_file_that_set_it(start, preflight):
    files = {"team.yaml": {"tenants": [
        {"name": "small", "namespaces": [NAMESPACE], "maxGPUsPerPod": 1}]}}
    for gpus in 2, 3:
        start("Deployment", pod(container(gpus=gpus), name=f"needs-{gpus}"))
        printed = preflight({"policy": {"files": files}}, status=1).stdout
        files.update(yaml.safe_load(printed)["policy"]["files"])
        preflight({"policy": {"files": files}})


def test_it_passes_where_nothing_would_be_refused(start, preflight):
    start("Deployment", EXPORTER)
    preflight({"policy": {"presets": ["default", "permissive"]}})
    preflight(label="another-pilot")


def test_a_tenant_cannot_stop_it_by_editing_templates(cluster, start, preflight):
    """With its ReplicaSet edited too, the Deployment takes the old pod for one of the new kind."""
    start("Deployment", pod(container(), name="web"))
    edit = json.dumps({"spec": {"template": {"spec": {"hostPID": True}}}})
    revision = cluster.kubectl("get", "replicasets", "-n", NAMESPACE, "-o", "name").stdout.strip()
    for name in revision, "deployment/web":
        cluster.kubectl("patch", name, "-n", NAMESPACE, "-p", edit, user="tenant")
    preflight()


def test_nor_slip_a_grant_in_among_those_that_are_needed(cluster, start, preflight):
    start("Deployment", host_path_pod("/sys", read_only=True, name="reader"))
    greedy = {"hostPID": True, "initContainers": [privileged("init", image="evil.example/a")]}
    cluster.kubectl("patch", "deployment/reader", "-n", NAMESPACE, "--type=merge", "-p",
                    json.dumps({"spec": {"template": {"spec": greedy}}}), user="tenant")
    values = yaml.safe_load(preflight(status=1).stdout)
    grants = values["policy"]["files"]["preflight.yaml"]["grants"]
    assert "evil" not in str(grants)
    assert [(each["allow"], each["hostPaths"]) for each in grants] == [
        (["hostPath"], [{"path": "/sys", "readOnly": True}])]
    preflight(values)


def test_if_it_cannot_list_it_says_how_to_go_without(cluster, preflight, tmp_path):
    config = json.loads(cluster.kubeconfig.read_text())
    config["contexts"][0]["context"]["user"] = "tenant"
    (tmp_path / "tenant").write_text(json.dumps(config))
    said = preflight(status=2, kubeconfig=tmp_path / "tenant").stderr
    assert "cannot list resource" in said and "--set preflight=false" in said
