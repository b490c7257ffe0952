"""A cluster with a real kubelet and containerd, which runs pods. Needs root.

It lives in a network namespace of its own. The thread that enters the `with` block joins that
namespace, with the threads and programs that it starts there, and so can reach nothing else.
"""

import contextlib
import ctypes
import json
import os
from pathlib import Path

from support import image, tools
from support.cluster import Cluster
from support.process import run, wait_for

NAME = "node1"
ADDRESS = "192.0.2.1"
GPUS = 4
API_ADDRESS = "198.51.100.1"  # the Service `kubernetes`

_CLONE_NEWNET = 0x40000000
_CNI_PLUGINS = Path("/usr/lib/cni")


@contextlib.contextmanager
def _private_network():
    libc = ctypes.CDLL(None, use_errno=True)
    with open("/proc/thread-self/ns/net") as home:
        if libc.unshare(_CLONE_NEWNET) != 0:
            tools.unavailable(f"cannot make a network namespace: {os.strerror(ctypes.get_errno())}")
        try:
            for command in ("link set lo up", "link add br0 type bridge",
                            # Else the bridge's address changes as pods come and go.
                            "link set br0 address 02:00:00:00:00:01",
                            f"address add {ADDRESS}/24 dev br0", "link set br0 up",
                            f"address add {API_ADDRESS}/32 dev br0"):
                run("ip", *command.split())
            yield
        finally:
            if libc.setns(home.fileno(), _CLONE_NEWNET) != 0:
                raise OSError(ctypes.get_errno(), "cannot leave the network namespace")


def _remove_cgroups(containers):
    """The cgroups of containers that died with the node are all that would outlive it."""
    def removed(folder):
        with contextlib.suppress(OSError):
            folder.rmdir()
        return not folder.exists()

    for container in containers:
        for pattern in (f"k8s.io/{container}", f"*/k8s.io/{container}"):
            for folder in Path("/sys/fs/cgroup").glob(pattern):
                wait_for(lambda: removed(folder), f"{folder} to empty")


class NodeCluster(Cluster):
    """A Cluster with a scheduler, and one node that holds `images` and image.BUSYBOX.

    The node's GPUs are counted like real ones, but no device or NVIDIA runtime is behind them.
    """

    def __init__(self, images=(), apiserver_flags=()):
        super().__init__(["--kubelet-preferred-address-types=InternalIP", *apiserver_flags])
        self._images = list(images)

    def _start(self):
        for program in ("kubelet", "kube-scheduler", "containerd", "ctr", "runc", "ip"):
            tools.require(program)
        if not (_CNI_PLUGINS / "bridge").exists():
            tools.unavailable(f"{_CNI_PLUGINS} is missing; scripts/test --all installs it")
        self._images.append(image.busybox())
        self._cleanup.enter_context(_private_network())
        super()._start()
        self.start("kube-scheduler", f"--kubeconfig={self.kubeconfig}", "--leader-elect=false",
                   "--secure-port=0")
        # There is no kube-proxy to lead pods to the API server.
        self.start("busybox", "nc", "-ll", "-p", "443", "-e", "busybox", "nc", "127.0.0.1",
                   str(self.port))
        self._start_node()

    def _write_node_settings(self, socket):
        (self.directory / "cni").mkdir()
        (self.directory / "cni" / "pods.conflist").write_text(json.dumps({
            "cniVersion": "1.0.0", "name": "pods", "plugins": [{
                "type": "bridge", "bridge": "br0", "ipam": {"type": "host-local", "ranges": [[
                    {"subnet": "192.0.2.0/24", "rangeStart": "192.0.2.10",
                     "gateway": ADDRESS}]],
                    "routes": [{"dst": f"{API_ADDRESS}/32", "gw": ADDRESS}]}}]}))
        (self.directory / "containerd.toml").write_text(f"""
            version = 2
            disabled_plugins = ["io.containerd.internal.v1.opt"]
            grpc.address = "{socket}"
            [plugins."io.containerd.grpc.v1.cri"]
            sandbox_image = "{image.BUSYBOX}"
            restrict_oom_score_adj = true
            disable_apparmor = true
            cni.bin_dir = "{_CNI_PLUGINS}"
            cni.conf_dir = "{self.directory / 'cni'}"
            """)
        (self.directory / "kubelet.json").write_text(json.dumps({
            "apiVersion": "kubelet.config.k8s.io/v1beta1", "kind": "KubeletConfiguration",
            "containerRuntimeEndpoint": f"unix://{socket}",
            "authentication": {"anonymous": {"enabled": True}, "webhook": {"enabled": False}},
            "authorization": {"mode": "AlwaysAllow"},
            "cgroupsPerQOS": False, "enforceNodeAllocatable": [], "failSwapOn": False,
            "oomScoreAdj": 0, "makeIPTablesUtilChains": False, "resolvConf": "",
            "volumePluginDir": "/var/lib/volume-plugins",
            "syncFrequency": "3s", "nodeStatusUpdateFrequency": "2s",
            "evictionHard": {"nodefs.available": "1%"}, "imageGCHighThresholdPercent": 100}))

    def _start_node(self):
        socket = self.directory / "containerd.sock"
        self._write_node_settings(socket)
        containers = []
        self._cleanup.callback(_remove_cgroups, containers)
        node = self.start(
            "unshare", "--mount", "--pid", "--fork", "--kill-child", "--mount-proc",
            Path(__file__).with_name("node-init"), tools.require("kubelet"),
            "--config=kubelet.json", f"--kubeconfig={self.kubeconfig}",
            f"--hostname-override={NAME}", f"--node-ip={ADDRESS}")
        node.wait_for(socket.exists, "containerd")
        ctr = ("ctr", "--address", socket, "--namespace", "k8s.io")
        self._cleanup.callback(lambda: containers.extend(
            run(*ctr, "containers", "list", "--quiet", check=False).stdout.split()))
        for number, name in enumerate(self._images):
            archive = self.directory / f"image-{number}.tar"
            image.export(name, archive)
            run(*ctr, "images", "import", archive)

        path = f"/api/v1/nodes/{NAME}"
        node.wait_for(lambda: self.admin.get(path).ok, "the node to register")
        self.admin.patch(f"{path}/status",
                         {"status": {"capacity": {"nvidia.com/gpu": str(GPUS)}}}).require()

        def schedulable():
            found = self.admin.get(path).body
            return "nvidia.com/gpu" in found["status"]["allocatable"] and not found["spec"].get(
                "taints")

        node.wait_for(schedulable, "the node to be ready")

    def run_pod(self, pod, namespace, client=None):
        """Creates a pod, as the tenant by default, and gives each container's output at its end."""
        created = (client or self.tenant).create(pod, namespace).require()
        path = f"/api/v1/namespaces/{namespace}/pods/{created['metadata']['name']}"

        def status():
            return self.admin.get(path).require()["status"]

        with contextlib.suppress(TimeoutError):
            wait_for(lambda: status()["phase"] in ("Succeeded", "Failed"), "the pod")
        assert status()["phase"] == "Succeeded", json.dumps(status(), indent=1)
        return {container["name"]: self.admin.get(f"{path}/log",
                                                  container=container["name"]).require()
                for container in created["spec"]["containers"]}
