"""A real API server for a webhook that watches namespaces, and ways to make it fail."""

import contextlib
import select
import signal
import socket
import threading
from concurrent.futures import ThreadPoolExecutor

from support.cluster import Cluster
from support.process import wait_for
from support.writer import address_of, kubeconfig

NAMESPACES = "/api/v1/namespaces"
RBAC = "rbac.authorization.k8s.io"


class NamespaceCluster(Cluster):
    """etcd and kube-apiserver alone. With no controllers, a namespace costs one write."""

    def start(self, program, *arguments):
        daemon = super().start(program, *arguments)
        if program == "kube-apiserver":
            self._apiserver = daemon
        return daemon

    def _start_apiserver(self, etcd):
        self._etcd = etcd
        super()._start_apiserver(etcd)

    def _start_controllers(self):
        pass

    @contextlib.contextmanager
    def down(self):
        self._apiserver.stop()
        try:
            yield
        finally:
            self._start_apiserver(self._etcd)

    @contextlib.contextmanager
    def stalled(self):
        self._apiserver.process.send_signal(signal.SIGSTOP)
        try:
            yield
        finally:
            self._apiserver.process.send_signal(signal.SIGCONT)

    def make(self, name, labels=None, **metadata):
        self.admin.create({"apiVersion": "v1", "kind": "Namespace",
                           "metadata": {"name": name, "labels": labels, **metadata}}).require()
        return name

    def fill(self, count, labels):
        """Makes tenant-0 and onwards. `labels(number)` gives each its own."""
        with ThreadPoolExecutor(4) as pool:
            list(pool.map(lambda number: self.make(f"tenant-{number}", labels(number)),
                          range(count)))

    def label(self, name, labels):
        self.admin.patch(f"{NAMESPACES}/{name}", {"metadata": {"labels": labels}}).require()

    def remove(self, name):
        """Does the namespace controller's part too."""
        ending = self.admin.delete(f"{NAMESPACES}/{name}").require()
        self.admin.put(f"{NAMESPACES}/{name}/finalize", {**ending, "spec": {}}).require()
        assert self.admin.get(f"{NAMESPACES}/{name}").status == 404

    def allow(self, account, verbs=("get", "list", "watch")):
        """Gives an account these rights on namespaces, and no others. Returns a token of its."""
        accounts = f"{NAMESPACES}/default/serviceaccounts"
        objects = {
            accounts: {"apiVersion": "v1", "kind": "ServiceAccount"},
            f"/apis/{RBAC}/v1/clusterroles": {
                "apiVersion": f"{RBAC}/v1", "kind": "ClusterRole",
                "rules": [{"apiGroups": [""], "resources": ["namespaces"], "verbs": verbs}]},
            f"/apis/{RBAC}/v1/clusterrolebindings": {
                "apiVersion": f"{RBAC}/v1", "kind": "ClusterRoleBinding",
                "roleRef": {"apiGroup": RBAC, "kind": "ClusterRole", "name": account},
                "subjects": [{"kind": "ServiceAccount", "namespace": "default", "name": account}]}}
        wait_for(lambda: self.admin.get(f"{NAMESPACES}/default").ok, "the namespace default")
        for path, manifest in objects.items():
            self.admin.patch(f"{path}/{account}", {**manifest, "metadata": {"name": account}},
                             "application/apply-patch+yaml", fieldManager="tests").require()
        return self.admin.post(f"{accounts}/{account}/token", {}).require()["status"]["token"]

    def watch_flags(self, folder, token=None, port=None):
        """For `serve`. The token is read from the file `token` in `folder`."""
        (folder / "token").write_text(token or self.allow("gpugate"))
        address = {**address_of(self), "server": f"https://127.0.0.1:{port or self.port}"}
        return ["--watch-namespaces", "--kubeconfig",
                kubeconfig(folder / "kubeconfig", address, {"tokenFile": str(folder / "token")})]


class Relay:
    """Passes loopback connections on to a port, as a network that can fail. Use in a `with`."""

    def __init__(self, target):
        self._target = target
        self._listener = socket.create_server(("127.0.0.1", 0))
        self.port = self._listener.getsockname()[1]
        self.refusing = False
        self._peers = {}
        self._frozen = set()
        self._lock = threading.Lock()
        self._running = True
        self._thread = threading.Thread(target=self._run)

    def __enter__(self):
        self._thread.start()
        return self

    def __exit__(self, *_):
        self._running = False
        self._thread.join()
        self.cut()
        self._listener.close()

    def freeze(self):
        """The connections that are open now fall silent. New ones work."""
        with self._lock:
            self._frozen = set(self._peers)

    def cut(self):
        with self._lock:
            for end in self._peers:
                end.close()
            self._peers.clear()

    def _accept(self):
        client = self._listener.accept()[0]
        with contextlib.suppress(ConnectionError):
            if not self.refusing:
                server = socket.create_connection(("127.0.0.1", self._target))
                self._peers.update({client: server, server: client})
                return
        client.close()

    def _pass_on(self, source):
        with contextlib.suppress(OSError):
            if data := source.recv(65536):
                self._peers[source].sendall(data)
                return
        for end in source, self._peers[source]:
            del self._peers[end]
            end.close()

    def _run(self):
        while self._running:
            # cut() may close a socket at any time until the lock is taken.
            with contextlib.suppress(OSError, ValueError):
                ready = select.select([self._listener, *set(self._peers) - self._frozen], [], [],
                                      0.05)[0]
                with self._lock:
                    for source in ready:
                        if source is self._listener:
                            self._accept()
                        elif source in self._peers and source not in self._frozen:
                            self._pass_on(source)
