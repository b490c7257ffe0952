"""`gpugate control` outside the cluster, with the arguments and the account that the chart gave."""

import base64
import contextlib
import json
import queue
import signal
import urllib.error
import urllib.request

from support.api import Client, collection
from support.helm import mounted_arguments
from support.process import Daemon, free_port, run, wait_for
from support.relay import relay

NAME = "gpugate-control"
SECRET = "/api/v1/namespaces/gpugate/secrets/gpugate-tls-auto"
REGISTRATION = "/apis/admissionregistration.k8s.io/v1"
CONFIGURATIONS = [f"{REGISTRATION}/{kind}webhookconfigurations/gpugate"
                  for kind in ("mutating", "validating")]
OURS = {"app.kubernetes.io/managed-by": "gpugate"}
JOBS = {"--accounts", "--certificates", "--quotas", "--reports"}
RENEW = {"metadata": {"annotations": {"gpugate.io/renew": "now"}}}


def kubeconfig(path, cluster, user=None):
    """Writes one from the fields of a cluster and a user."""
    path.write_text(json.dumps({
        "apiVersion": "v1", "kind": "Config", "current-context": "it",
        "clusters": [{"name": "it", "cluster": cluster}],
        "users": [{"name": "it", "user": user or {}}],
        "contexts": [{"name": "it", "context": {"cluster": "it", "user": "it"}}]}))
    return path


def address_of(cluster):
    return {"server": f"https://127.0.0.1:{cluster.port}",
            "certificate-authority": str(cluster.ca_file)}


def token_of(cluster, account=NAME, namespace="gpugate"):
    return cluster.admin.post(f"/api/v1/namespaces/{namespace}/serviceaccounts/{account}/token",
                              {"spec": {}}).require()["status"]["token"]


def secret_data(cluster):
    return {key: base64.b64decode(value).decode()
            for key, value in cluster.admin.get(SECRET).require().get("data", {}).items()}


def bundles(cluster):
    """The distinct caBundles of all webhooks."""
    return {base64.b64decode(webhook["clientConfig"].get("caBundle", "")).decode()
            for path in CONFIGURATIONS for webhook in cluster.admin.get(path).require()["webhooks"]}


def log_lines(text):
    return [json.loads(line) for line in text.split("\n")[:-1] if line.startswith("{")]


class Running:
    """A writer that has been started."""

    def __init__(self, daemon, port):
        self.daemon = daemon
        self._port = port

    def get(self, path):
        """The text, or None unless the status is 200."""
        direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        with contextlib.suppress(urllib.error.URLError):
            return direct.open(f"http://127.0.0.1:{self._port}{path}").read().decode()

    def metrics(self):
        return {line.rpartition(" ")[0]: float(line.rpartition(" ")[2])
                for line in self.get("/metrics").splitlines() if not line.startswith("#")}

    def messages(self):
        return [line["msg"] for line in log_lines(self.daemon.log.read_text())]


@contextlib.contextmanager
def running(command, log, ready=True):
    """Fails at the end unless SIGTERM gives status 0, as a sanitizer's report would not."""
    port = free_port()
    with Daemon([*command, f"--metrics-listen=127.0.0.1:{port}"], log) as daemon:
        started = Running(daemon, port)
        daemon.wait_for(lambda: started.get("/readyz" if ready else "/healthz"), "the writer")
        yield started
        daemon.process.terminate()
        assert daemon.process.wait(60) == 0, daemon.tail(60)


class Writer:
    """The writer of the installed release."""

    def __init__(self, cluster, binary, folder):
        self.folder = folder
        self._binary = binary
        token = token_of(cluster)
        self.client = Client(cluster.port, cluster.ca_file, token)
        self.kubeconfig = kubeconfig(folder / "kubeconfig", address_of(cluster), {"token": token})

        installed = [{**each, "kind": kind} for version, kind in (("v1", "ConfigMap"),
                                                                  ("apps/v1", "Deployment"))
                     for each in cluster.admin.get(
                         collection(version, kind, "gpugate")).require()["items"]]
        self._arguments = [word for word in mounted_arguments(installed, "Deployment", folder, NAME)
                           if not word.startswith("--metrics-listen")]
        self.custom_policy = folder / "etc/gpugate/policy/custom.yaml"

    def command(self, *flags, only=None):
        """`only` keeps one of the jobs that are on."""
        others = JOBS - {only} if only else ()
        return [self._binary, *(word for word in self._arguments if word not in others),
                "--kubeconfig", self.kubeconfig, *flags]

    def once(self, *flags, only=None):
        """What a run that succeeds logs."""
        return log_lines(run(*self.command("--once", *flags, only=only)).stderr)

    def relayed(self, hook, *flags, only=None):
        """A run that may fail, each of whose requests goes to a relay's hook."""
        with relay(self.client, hook) as url:
            config = kubeconfig(self.folder / "relayed", {"server": url})
            return run(*self.command("--once", "--kubeconfig", config, *flags, only=only),
                       check=False)

    def running(self, *flags, only=None):
        return running(self.command(*flags, only=only), self.folder / f"{free_port()}.log")

    def running_at_end_of(self, day, binary, only):
        """Its clock has seconds of that day left. Sanitizers do not go with faketime."""
        clock = run("faketime", "-m", "--exclude-monotonic", "-f", f"@{day} 23:59:58", "env",
                    env={"TZ": "UTC"}).stdout.split("\n")
        settings = [each for each in clock if each and not each.startswith("FAKETIME_SHARED")]
        return running(["env", *settings, binary, *self.command(only=only)[1:]],
                       self.folder / "midnight.log")


def await_limits(cluster, client, duties):
    """Waits until the API server, which learns of them late, enforces the writer's policies."""
    def refuses(answer):
        return "gpugate's writer may" in answer.message

    def change_a_configuration():
        found = cluster.admin.get(CONFIGURATIONS[0]).require()
        found["metadata"]["labels"]["probe"] = "probe"
        return client.put(CONFIGURATIONS[0], found, dryRun="All")

    probes = {
        "certificates": change_a_configuration,
        "accounts": lambda: client.post("/api/v1/namespaces/default/serviceaccounts",
                                        {"metadata": {"name": "probe"}}, dryRun="All"),
        "quotas": lambda: client.post("/api/v1/namespaces/default/resourcequotas",
                                      {"metadata": {"name": "probe"}}, dryRun="All"),
        "scc": lambda: client.post(
            "/apis/rbac.authorization.k8s.io/v1/namespaces/default/rolebindings",
            {"metadata": {"name": "probe"},
             "roleRef": {"kind": "ClusterRole", "name": "system:openshift:scc:privileged"}},
            dryRun="All")}
    for duty in duties:
        wait_for(lambda: refuses(probes[duty]()), f"the policy for {duty}")


def killed_after_one_write(writer, *flags):
    """Runs the writer once, and kills it as soon as the API server has stored a write, before it
    can hear so. Returns whether it wrote."""
    started = queue.Queue()

    def hook(request, forward):
        answer = forward()
        if request.method != "GET":
            answer.require()
            started.get().stop()
        return answer

    with relay(writer.client, hook) as url:
        config = kubeconfig(writer.folder / "relayed", {"server": url})
        command = writer.command("--once", "--kubeconfig", config, *flags, only="--certificates")
        with Daemon(command, writer.folder / "killed.log") as daemon:
            started.put(daemon)
            status = daemon.process.wait(60)
            assert status in (0, -signal.SIGKILL), daemon.tail()
    return status != 0
