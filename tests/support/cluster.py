"""A real, throw-away Kubernetes control plane on loopback. It needs no root.

    with Cluster() as cluster:
        cluster.namespace("team-a")
        answer = cluster.tenant.create(pod, "team-a", dry_run=True)
        cluster.kubectl("get", "pods", "-n", "team-a", user="tenant")
"""

import contextlib
import http.client
import json
import secrets
import tempfile
from pathlib import Path

from support import tools
from support.api import Client
from support.process import Daemon, free_port, run, wait_for

# API server flags for MutatingAdmissionPolicy, which is off by default before Kubernetes 1.36.
MUTATING_POLICY_FLAGS = ("--feature-gates=MutatingAdmissionPolicy=true",
                         "--runtime-config=admissionregistration.k8s.io/v1beta1=true")

_GROUPS = {"admin": "system:masters", "tenant": "tenants"}
_RBAC = "rbac.authorization.k8s.io"


class Cluster:
    """etcd, kube-apiserver and kube-controller-manager, while the `with` block lasts.

    `admin` and `tenant` are API clients. The tenant has no rights but those that namespace()
    gives. Every program's log is in `directory`.
    """

    def __init__(self, apiserver_flags=(), audit=False):
        """With `audit`, the API server records writes to pods: see audit_events()."""
        self._apiserver_flags = list(apiserver_flags)
        self._audit = audit
        self._cleanup = contextlib.ExitStack()

    def __enter__(self):
        for program in ("etcd", "kube-apiserver", "kube-controller-manager", "kubectl", "openssl"):
            tools.require(program)
        try:
            self.directory = Path(self._cleanup.enter_context(
                tempfile.TemporaryDirectory(prefix="gpugate-cluster-")))
            self.kubeconfig = self.directory / "kubeconfig"
            self.ca_file = self.directory / "certs" / "apiserver.crt"
            self.port = free_port()
            self._tokens = {user: secrets.token_hex(16) for user in _GROUPS}
            self._start()
        except BaseException:
            self._cleanup.close()
            raise
        return self

    def __exit__(self, *_):
        self._cleanup.close()

    def start(self, program, *arguments):
        """Runs one more program in `directory` until the cluster stops."""
        return self._cleanup.enter_context(Daemon(
            [tools.require(program), *arguments], self.directory / f"{program}.log",
            cwd=self.directory))

    def _start(self):
        self._write_credentials()
        self._start_apiserver(self._start_etcd())
        self._start_controllers()

    def _write_credentials(self):
        run("openssl", "genrsa", "-out", self.directory / "accounts.key", "2048")
        (self.directory / "tokens.csv").write_text("".join(
            f"{token},{user},{user},{_GROUPS[user]}\n" for user, token in self._tokens.items()))
        self.kubeconfig.touch(0o600)
        self.kubeconfig.write_text(json.dumps({
            "apiVersion": "v1", "kind": "Config", "current-context": "test",
            "clusters": [{"name": "test", "cluster": {
                "server": f"https://127.0.0.1:{self.port}",
                "certificate-authority": str(self.ca_file)}}],
            "users": [{"name": user, "user": {"token": token}}
                      for user, token in self._tokens.items()],
            "contexts": [{"name": "test", "context": {"cluster": "test", "user": "admin"}}]}))

    def _start_etcd(self):
        clients, peers = (f"http://127.0.0.1:{free_port()}" for _ in range(2))
        self.start("etcd", "--data-dir=etcd", "--unsafe-no-fsync",
                   f"--listen-client-urls={clients}", f"--advertise-client-urls={clients}",
                   f"--listen-peer-urls={peers}", f"--initial-advertise-peer-urls={peers}",
                   f"--initial-cluster=default={peers}")
        return clients

    def _audit_flags(self):
        if not self._audit:
            return []
        (self.directory / "audit-policy.json").write_text(json.dumps({
            "apiVersion": "audit.k8s.io/v1", "kind": "Policy", "omitStages": ["RequestReceived"],
            "rules": [{"level": "Metadata", "verbs": ["create", "update", "patch"],
                       "resources": [{"group": "", "resources": ["pods", "pods/*"]}]}]}))
        return ["--audit-policy-file=audit-policy.json", "--audit-log-path=audit.jsonl"]

    def _start_apiserver(self, etcd):
        apiserver = self.start(
            "kube-apiserver", f"--etcd-servers={etcd}", "--cert-dir=certs",
            "--bind-address=127.0.0.1", f"--secure-port={self.port}",
            "--advertise-address=127.0.0.1", "--endpoint-reconciler-type=none",
            "--service-cluster-ip-range=198.51.100.0/24", "--allow-privileged",
            "--token-auth-file=tokens.csv", "--authorization-mode=RBAC",
            "--service-account-key-file=accounts.key",
            "--service-account-signing-key-file=accounts.key",
            "--service-account-issuer=https://kubernetes.default.svc",
            # Dials a Service's pods itself: there is no kube-proxy, and nothing leaves the machine.
            "--enable-aggregator-routing",
            *self._audit_flags(), *self._apiserver_flags)

        def ready():
            try:
                self.admin, self.tenant = (Client(self.port, self.ca_file, self._tokens[user])
                                           for user in ("admin", "tenant"))
                return self.admin.get("/readyz").ok
            except (OSError, http.client.HTTPException):
                return False

        apiserver.wait_for(ready, "the API server")

    def _start_controllers(self):
        controllers = self.start(
            "kube-controller-manager", f"--kubeconfig={self.kubeconfig}", "--leader-elect=false",
            "--secure-port=0", "--use-service-account-credentials", "--kube-api-qps=200",
            "--kube-api-burst=400", "--flex-volume-plugin-dir=volume-plugins",
            "--service-account-private-key-file=accounts.key", f"--root-ca-file={self.ca_file}")
        controllers.wait_for(
            lambda: self._has_default_account("default")
            and self.admin.get(f"/apis/{_RBAC}/v1/clusterroles/edit").body.get("rules"),
            "the controllers")

    def _has_default_account(self, namespace):
        return self.admin.get(f"/api/v1/namespaces/{namespace}/serviceaccounts/default").ok

    def kubectl(self, *arguments, user="admin", input=None, check=True):
        """Runs kubectl and returns its CompletedProcess. `input` is text, or an object."""
        if input is not None and not isinstance(input, str):
            input = json.dumps(input)
        return run(tools.require("kubectl"), f"--kubeconfig={self.kubeconfig}", f"--user={user}",
                   f"--cache-dir={self.directory / 'kubectl-cache'}", *arguments,
                   input=input, check=check)

    def _ensure(self, manifest, namespace=None):
        answer = self.admin.create(manifest, namespace)
        if answer.status != 409:
            answer.require()

    def namespace(self, name, labels=None, accounts=()):
        """Makes sure of a namespace and its accounts. The tenant may edit and debug there."""
        self._ensure({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": name}})
        if labels:
            self.admin.patch(f"/api/v1/namespaces/{name}",
                             {"metadata": {"labels": labels}}).require()
        for account in accounts:
            self._ensure({"apiVersion": "v1", "kind": "ServiceAccount",
                          "metadata": {"name": account}}, name)
        self._ensure({
            "apiVersion": f"{_RBAC}/v1", "kind": "Role", "metadata": {"name": "debug"},
            "rules": [{"apiGroups": [""], "resources": ["pods/ephemeralcontainers"],
                       "verbs": ["get", "patch", "update"]}]}, name)
        for kind, role in (("ClusterRole", "edit"), ("Role", "debug")):
            self._ensure({
                "apiVersion": f"{_RBAC}/v1", "kind": "RoleBinding",
                "metadata": {"name": f"tenant-{role}"},
                "roleRef": {"apiGroup": _RBAC, "kind": kind, "name": role},
                "subjects": [{"apiGroup": _RBAC, "kind": "User", "name": "tenant"}]}, name)
        wait_for(lambda: self._has_default_account(name) and self.tenant.get(
            f"/api/v1/namespaces/{name}/pods/absent/ephemeralcontainers").status == 404,
            f"the namespace {name}", interval=0.02)
        return name

    def audit_events(self):
        """The audit log so far. An event is written just after its request is answered."""
        lines = (self.directory / "audit.jsonl").read_text().splitlines(keepends=True)
        return [json.loads(line) for line in lines if line.endswith("\n")]
