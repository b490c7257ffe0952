"""What the chart's webhooks do to pods while gpugate runs."""

import base64
import http.server
import json
import ssl
import threading

import pytest

from support import node
from support.api import STRATEGIC_PATCH
from support.chart_pods import HOST_PATH, attempt, container, deployment, path_of, pod
from support.pods import PRIVILEGED
from support.process import eventually, run, wait_for

QUICK = {"server": {"shutdownDelaySeconds": 1}}
CAPABILITIES = {"name": "NVIDIA_DRIVER_CAPABILITIES", "value": "compute,utility"}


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
    eventually(lambda: attempt(release.cluster, pod(container(securityContext=PRIVILEGED)),
                               "team"), "refused")


@pytest.mark.parametrize("first", [{"gpus": 1}, {}], ids=["gpu-pod", "ordinary-pod"])
def test_a_sidecar_from_a_later_webhook_is_mutated_too(cluster, release, later_webhook, first):
    apply(release)
    manifest = pod(container(**first), metadata={"labels": {"sidecar": "yes"}})
    eventually(lambda: [each.get("env") for each in cluster.tenant.create(
        manifest, "team", dry_run=True).require()["spec"]["containers"]],
        [[CAPABILITIES] if first else None, [CAPABILITIES]])
    assert "NVIDIA_DRIVER_CAPABILITIES=compute,utility" in cluster.run_pod(manifest, "team")["late"]


def test_ordinary_pods_and_workloads_get_their_warnings(cluster, release):
    apply(release)
    for manifest, rule in ((pod(volumes=HOST_PATH), "hostPath"),
                           (deployment(container(securityContext=PRIVILEGED)), "privileged")):
        answer = cluster.tenant.create(manifest, "team", dry_run=True)
        assert answer.ok
        assert [warning for warning in answer.warnings if rule in warning]


def test_a_gpu_pod_with_a_toleration_of_its_own_can_be_applied_again(cluster, release):
    apply(release)
    manifest = pod(container(gpus=1), metadata={"name": "applied"},
                   tolerations=[{"key": "example.com/own", "operator": "Exists"}])
    for _ in range(2):
        cluster.kubectl("apply", "-n", "team", "-f", "-", input=manifest, user="tenant")
    stored = cluster.tenant.get("/api/v1/namespaces/team/pods/applied").require()
    assert {"example.com/own", "nvidia.com/gpu"} <= {
        each["key"] for each in stored["spec"]["tolerations"]}


def test_a_gpu_pod_is_refused_if_only_the_call_to_the_mutator_fails(cluster, release):
    def aim(path):
        cluster.admin.patch(
            "/apis/admissionregistration.k8s.io/v1/mutatingwebhookconfigurations/gpugate",
            {"webhooks": [{"name": "pods.mutate.gpugate.io",
                           "clientConfig": {"service": {"path": path}}}]},
            STRATEGIC_PATCH).require()

    apply(release)
    aim("/absent")
    try:
        eventually(lambda: attempt(cluster, pod(container(gpus=1)), "team"), "refused")
        assert attempt(cluster, pod(), "team") == "admitted"
    finally:
        aim("/mutate")
    eventually(lambda: attempt(cluster, pod(container(gpus=1)), "team"), "admitted")


def test_multi_tenant_hides_gpus_from_containers_that_ask_for_none(cluster, release):
    apply(release, {"policy": {"presets": ["default", "multi-tenant"]}})
    printed = cluster.run_pod(pod(container(gpus=1), container("sidecar")), "team")
    assert "NVIDIA_VISIBLE_DEVICES=void" in printed["sidecar"].splitlines()
    assert "NVIDIA_DRIVER_CAPABILITIES" in printed["main"]
    assert "NVIDIA_VISIBLE_DEVICES" not in printed["main"]
    assert attempt(cluster, pod(volumes=HOST_PATH), "team") == "refused"

    path = path_of(cluster.tenant.create(
        pod(container(gpus=1, command=["/bin/busybox", "sleep", "600"])), "team").require())
    cluster.tenant.patch(f"{path}/ephemeralcontainers", {
        "spec": {"ephemeralContainers": [container("debug")]}}, STRATEGIC_PATCH).require()
    wait_for(lambda: "NVIDIA_VISIBLE_DEVICES=void\n" in cluster.admin.get(
        f"{path}/log", container="debug").body, "the debug container to print its variables")


def test_a_teams_file_chooses_namespaces_by_label(cluster, release):
    apply(release, {"watchNamespaces": True, "policy": {"files": {"robots.yaml": {
        "namespaceSets": {"robots": {"matchLabels": {"team": "robots"}}},
        "profiles": [{"name": "robots", "match": {"namespaces": ["@robots"]}, "add": {
            "env": [{"name": "TEAM", "value": "robots"}]}}]}}}})
    cluster.namespace("labelled", {"team": "robots"})
    eventually(lambda: [cluster.tenant.create(pod(container(gpus=1)), namespace, dry_run=True)
                        .require()["metadata"]["annotations"]["gpugate.io/profiles"]
                        for namespace in ("labelled", "team")], ["gpu,robots", "gpu"])


def test_an_existing_secret_is_served(cluster, release, gpugate, tmp_path):
    run(gpugate, "certs", "--dns", "gpugate.gpugate.svc", "--out", tmp_path)
    cluster.kubectl("-n", "gpugate", "create", "secret", "generic", "ours",
                    f"--from-file={tmp_path}")
    apply(release, {"tls": {"mode": "existing", "existing": {"secretName": "ours"}},
                    "podSecurityContext": {"runAsUser": 1000680000}})
    assert {ssl.get_server_certificate((each["status"]["podIP"], 10250))
            for each in release.replicas()} == {(tmp_path / "tls.crt").read_text()}


def test_on_the_host_network(cluster, release):
    cluster.namespace("gpugate", {"pod-security.kubernetes.io/enforce": "privileged"})
    release.apply({"replicaCount": 1, "hostNetwork": True,
                   "server": {"shutdownDelaySeconds": 0, "port": 10260}})
    eventually(lambda: [each["status"]["podIP"] for each in release.replicas()], [node.ADDRESS])
    eventually(lambda: attempt(cluster, pod(container(securityContext=PRIVILEGED)), "team"),
               "refused")
