"""What an installed chart does to a tenant's pods. The tenant has the role `edit`."""

import base64
import http.server
import json
import ssl
import threading

import pytest

from support import node
from support.api import STRATEGIC_PATCH
from support.chart_pods import (HOST_PATH, SLEEP, attempt, container, deployment, outcome, path_of,
                                pod)
from support.continuity import served, uids
from support.pods import PRIVILEGED
from support.process import eventually, run, wait_for

QUICK = {"server": {"shutdownDelaySeconds": 1}}
CAPABILITIES = {"name": "NVIDIA_DRIVER_CAPABILITIES", "value": "compute,utility,video,graphics"}
HIDDEN = {"name": "NVIDIA_VISIBLE_DEVICES", "value": "void"}
ROOT_POD = pod(container(securityContext=PRIVILEGED))
HOST_POD = pod(container(securityContext={"capabilities": {"add": ["ALL"]}},
                         volumeMounts=[{"name": "root", "mountPath": "/host"}]),
               volumes=HOST_PATH, hostPID=True)


class SidecarInjector(http.server.BaseHTTPRequestHandler):
    """Stands in for another product's webhook: it adds a container that asks for a GPU."""

    def do_POST(self):
        review = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        patch = [{"op": "add", "path": "/spec/containers/-", "value": container("late", gpus=1)}]
        review["response"] = {
            "uid": review.pop("request")["uid"], "allowed": True, "patchType": "JSONPatch",
            "patch": base64.b64encode(json.dumps(patch).encode()).decode()}
        body = json.dumps(review).encode()
        self.send_response(200)
        self.send_header("Content-Length", len(body))
        self.end_headers()
        self.wfile.write(body)


@pytest.fixture
def later_webhook(cluster, gpugate, tmp_path):
    run(gpugate, "certs", "--dns", "localhost", "--ip", "127.0.0.1", "--out", tmp_path)
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(tmp_path / "tls.crt", tmp_path / "tls.key")
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), SidecarInjector) as server:
        server.socket = tls.wrap_socket(server.socket, server_side=True)
        threading.Thread(target=server.serve_forever, daemon=True).start()
        cluster.admin.create({
            "apiVersion": "admissionregistration.k8s.io/v1", "kind": "MutatingWebhookConfiguration",
            "metadata": {"name": "zz-sidecar"},
            "webhooks": [{
                "name": "sidecar.example.com", "admissionReviewVersions": ["v1"],
                "sideEffects": "None", "objectSelector": {"matchLabels": {"sidecar": "yes"}},
                "rules": [{"apiGroups": [""], "apiVersions": ["v1"], "resources": ["pods"],
                           "operations": ["CREATE"]}],
                "clientConfig": {
                    "url": f"https://127.0.0.1:{server.server_port}",
                    "caBundle": base64.b64encode((tmp_path / "ca.crt").read_bytes()).decode()}}],
        }).require()
        yield
        cluster.kubectl("delete", "mutatingwebhookconfiguration", "zz-sidecar")
        server.shutdown()


def apply(release, values=None):
    """Applies values, and waits until only replicas that have them are left."""
    release.apply({**QUICK, **(values or {})})
    eventually(lambda: len(release.replicas()), 2)
    eventually(lambda: attempt(release.cluster, ROOT_POD, "team"), "refused")


@pytest.fixture(scope="module")
def defaults(release):
    """For the tests that come first. Of the default values only the shutdown delay is changed."""
    apply(release)


def test_no_tenant_gets_the_node(cluster, defaults):
    refusal = cluster.tenant.create(HOST_POD, "team")
    assert outcome(refusal) == "refused"
    assert all(f"- {rule}: " in refusal.message
               for rule in ("hostPath", "hostNamespaces", "capabilities"))
    answer = cluster.tenant.create(deployment(container(securityContext=PRIVILEGED)), "team",
                                   dry_run=True)
    assert answer.ok and [warning for warning in answer.warnings if "privileged" in warning]


def visible(printed):
    return [line.partition("=")[2] for line in printed.splitlines()
            if line.startswith("NVIDIA_VISIBLE_DEVICES=")]


def test_a_container_that_was_given_no_gpu_sees_none(cluster, defaults):
    """The image says `all`. No device plugin runs, so the GPU container is left with that."""
    cluster.tenant.create({"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "gpus"},
                           "data": {"NVIDIA_VISIBLE_DEVICES": "0,1"}}, "team").require()
    sourced = container("sourced", envFrom=[{"configMapRef": {"name": "gpus"}}])
    printed = cluster.run_pod(pod(container("plain"), sourced), "team")
    assert [visible(each) for each in printed.values()] == [["void"], ["void"]]

    path = path_of(cluster.tenant.create(
        pod(container(gpus=1, command=["/bin/busybox", "sh", "-c", "env; exec sleep 600"]),
            container("sidecar"), initContainers=[container("init")],
            terminationGracePeriodSeconds=0), "team").require())
    cluster.tenant.patch(f"{path}/ephemeralcontainers", {
        "spec": {"ephemeralContainers": [container("debug")]}}, STRATEGIC_PATCH).require()
    expected = {"main": ["all"], "sidecar": ["void"], "init": ["void"], "debug": ["void"]}
    eventually(lambda: {name: visible(str(cluster.admin.get(f"{path}/log", container=name).body))
                        for name in expected}, expected)
    cluster.tenant.delete(path).require()


def test_neither_gpugate_nor_a_neighbour_is_evicted_by_priority(cluster, release, defaults):
    neighbour = path_of(cluster.tenant.create(
        pod(container(gpus=node.GPUS, command=SLEEP), terminationGracePeriodSeconds=0),
        cluster.namespace("neighbour")).require())
    eventually(lambda: cluster.admin.get(neighbour).body["status"]["phase"], "Running")
    replicas = uids(release)
    for name in "system-node-critical", "system-cluster-critical":
        refusal = cluster.tenant.create(pod(container(gpus=1), priorityClassName=name), "team")
        assert "- priorityClass: " in refusal.message

    # The highest class that an admin can make, on a pod that fits only in gpugate's place.
    cluster.kubectl("create", "priorityclass", "highest", "--value=1000000000")
    cpus = cluster.admin.get(f"/api/v1/nodes/{node.NAME}").body["status"]["allocatable"]["cpu"]
    greedy = path_of(cluster.tenant.create(pod(container(resources={"requests": {"cpu": cpus}}),
                                               priorityClassName="highest"), "team").require())
    [waiting] = wait_for(lambda: cluster.admin.get(greedy).body["status"].get("conditions"),
                         "the scheduler's verdict")
    assert "Insufficient cpu" in waiting["message"]
    survivors = [*release.replicas(), cluster.admin.get(neighbour).require()]
    assert not [each for each in survivors if "deletionTimestamp" in each["metadata"]]
    assert uids(release) == replicas
    for path in greedy, neighbour:
        cluster.tenant.delete(path).require()


def may_make_namespace(cluster, name):
    answer = cluster.tenant.post("/api/v1/namespaces", {"metadata": {"name": name}}, dryRun="All")
    return answer.ok or ("reserved" if "this name is reserved" in answer.message else False)


@pytest.fixture(scope="module")
def namespace_maker(cluster):
    cluster.kubectl("create", "clusterrole", "maker", "--verb=create", "--resource=namespaces")
    cluster.kubectl("create", "clusterrolebinding", "maker", "--clusterrole=maker", "--user=tenant")
    eventually(lambda: may_make_namespace(cluster, "mine"), True)


def test_a_reserved_namespace_cannot_be_made(cluster, defaults, namespace_maker):
    assert may_make_namespace(cluster, "gpu-operator") == "reserved"


@pytest.mark.parametrize("first", [{"gpus": 1}, {}], ids=["gpu-pod", "ordinary-pod"])
def test_a_sidecar_from_a_later_webhook_is_mutated_too(cluster, defaults, later_webhook, first):
    manifest = pod(container(**first), metadata={"labels": {"sidecar": "yes"}})
    eventually(lambda: [each.get("env") for each in cluster.tenant.create(
        manifest, "team", dry_run=True).require()["spec"]["containers"]],
        [[CAPABILITIES if first else HIDDEN], [CAPABILITIES]])


def test_a_gpu_pod_with_a_toleration_of_its_own_can_be_applied_again(cluster, defaults):
    manifest = pod(container(gpus=1), metadata={"name": "applied"},
                   tolerations=[{"key": "example.com/own", "operator": "Exists"}])
    for _ in range(2):
        cluster.kubectl("apply", "-n", "team", "-f", "-", input=manifest, user="tenant")
    stored = cluster.tenant.get("/api/v1/namespaces/team/pods/applied").require()
    assert {"example.com/own", "nvidia.com/gpu"} <= {
        each["key"] for each in stored["spec"]["tolerations"]}


def test_an_outage_admits_none_of_it_and_ends_by_itself(cluster, release, defaults,
                                                        namespace_maker):
    """tests/chart has the finer cases."""
    held = path_of(cluster.tenant.create(
        pod(container(gpus=1), metadata={"finalizers": ["example.com/hold"]}), "team").require())
    cluster.kubectl("-n", "gpugate", "scale", "deployment", "gpugate", "--replicas=0")
    eventually(release.replicas, [])
    for manifest in (HOST_POD, ROOT_POD, pod(), pod(container(gpus=1)),
                     pod(priorityClassName="system-node-critical")):
        assert attempt(cluster, manifest, "team") == "unreachable"
    assert may_make_namespace(cluster, "gpu-operator") == "reserved"

    assert attempt(cluster, deployment(container(securityContext=PRIVILEGED)), "team") == "admitted"
    assert "HOSTNAME=" in cluster.run_pod(pod(), cluster.namespace("kube-system"))["main"]
    cluster.tenant.delete(held).require()
    cluster.tenant.patch(held, {"metadata": {"finalizers": None}}).require()
    eventually(lambda: cluster.tenant.get(held).status, 404)

    cluster.kubectl("-n", "gpugate", "scale", "deployment", "gpugate", "--replicas=2")
    eventually(lambda: attempt(cluster, ROOT_POD, "team"), "refused")
    assert attempt(cluster, pod(container(gpus=1)), "team") == "admitted"


def test_an_existing_secret_and_a_teams_file_that_chooses_by_label(cluster, release, gpugate,
                                                                   tmp_path):
    run(gpugate, "certs", "--dns", "gpugate.gpugate.svc", "--out", tmp_path)
    cluster.kubectl("-n", "gpugate", "create", "secret", "generic", "ours",
                    f"--from-file={tmp_path}")
    apply(release, {
        "tls": {"mode": "existing", "existing": {"secretName": "ours"}},
        "podSecurityContext": {"runAsUser": 1000680000},
        "watchNamespaces": True, "policy": {"files": {"robots.yaml": {
            "namespaceSets": {"robots": {"matchLabels": {"team": "robots"}}},
            "profiles": [{"name": "robots", "match": {"namespaces": ["@robots"]}, "add": {
                "env": [{"name": "TEAM", "value": "robots"}]}}]}}}})
    assert served(release) == {(tmp_path / "tls.crt").read_text()}
    cluster.namespace("labelled", {"team": "robots"})
    eventually(lambda: [cluster.tenant.create(pod(container(gpus=1)), namespace, dry_run=True)
                        .require()["metadata"]["annotations"]["gpugate.io/profiles"]
                        for namespace in ("labelled", "team")], ["gpu,robots", "gpu"])


def test_on_the_host_network(cluster, release):
    cluster.namespace("gpugate", {"pod-security.kubernetes.io/enforce": "privileged"})
    release.apply({"replicaCount": 1, "hostNetwork": True,
                   "server": {"shutdownDelaySeconds": 0, "port": 10260}})
    eventually(lambda: [each["status"]["podIP"] for each in release.replicas()], [node.ADDRESS])
    eventually(lambda: attempt(cluster, ROOT_POD, "team"), "refused")
