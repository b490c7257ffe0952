"""Making and reading the objects that these tests send."""

import copy

import yaml

from support import ROOT
from support.api import STRATEGIC_PATCH
from support.process import wait_for

SAMPLES = ROOT / "tests/data/samples"

PRIVILEGED = {"privileged": True}
GPU_TOLERATION = {"key": "nvidia.com/gpu", "operator": "Exists", "effect": "NoSchedule"}
ARM64 = {"kubernetes.io/arch": "arm64"}

# What the Tegra profile mounts, and whether read-only.
TEGRA_MOUNTS = {
    **{f"/dev/{name}": False for name in ("nvhost-ctrl", "nvhost-ctrl-gpu", "nvhost-prof-gpu",
                                          "nvmap", "nvhost-gpu", "nvhost-as-gpu")},
    "/usr/lib/aarch64-linux-gnu/tegra": True, "/usr/local/cuda/lib64": True}

WORKLOADS = {"Deployment": "apps/v1", "StatefulSet": "apps/v1", "DaemonSet": "apps/v1",
             "ReplicaSet": "apps/v1", "ReplicationController": "v1", "Job": "batch/v1",
             "CronJob": "batch/v1"}


def objects_in(text):
    return [found for found in yaml.safe_load_all(text) if found]


def sample(name):
    return objects_in((SAMPLES / f"{name}.yaml").read_text())


def submit(cluster, manifest, namespace):
    """A tenant's dry run, in `namespace` unless the manifest names its own."""
    return cluster.tenant.create(manifest, manifest["metadata"].get("namespace", namespace),
                                 dry_run=True)


def workload(kind, pod):
    """A workload with the name and the spec of `pod`."""
    name = pod["metadata"]["name"]
    spec = {"template": {"metadata": {"labels": {"app": name}}, "spec": dict(pod["spec"])}}
    if WORKLOADS[kind] == "apps/v1":
        spec["selector"] = {"matchLabels": {"app": name}}
    if WORKLOADS[kind] == "batch/v1":
        spec["template"]["spec"]["restartPolicy"] = "Never"
    if kind == "CronJob":
        spec = {"schedule": "0 3 * * *", "suspend": True, "jobTemplate": {"spec": spec}}
    return {"apiVersion": WORKLOADS[kind], "kind": kind, "metadata": {"name": name}, "spec": spec}


def pods_of(cluster, namespace, app):
    """Waits for a controller to make the pods of workload()."""
    return wait_for(lambda: cluster.tenant.get(
        f"/api/v1/namespaces/{namespace}/pods", labelSelector=f"app={app}").require()["items"],
        f"the pods of {app}")


def pod_path(namespace, name):
    return f"/api/v1/namespaces/{namespace}/pods/{name}"


def debug(client, namespace, name, container, **query):
    """Adds an ephemeral container to a stored pod."""
    return client.patch(f"{pod_path(namespace, name)}/ephemeralcontainers",
                        {"spec": {"ephemeralContainers": [container]}}, STRATEGIC_PATCH, **query)


def variables(container):
    return {entry["name"]: entry.get("value", "") for entry in container.get("env", [])}


def host_mounts(pod):
    """Whether read-only, by host path, for the first container."""
    paths = {volume["name"]: volume["hostPath"]["path"]
             for volume in pod["spec"].get("volumes", []) if "hostPath" in volume}
    return {paths[mount["name"]]: mount.get("readOnly", False)
            for mount in pod["spec"]["containers"][0].get("volumeMounts", [])
            if mount["name"] in paths}


def comparable(stored):
    """A pod from the API server, less what differs at each creation.

    The token's volume has a random name. It and the default tolerations come before gpugate's
    additions when the webhook makes them, and after when the manifest already holds them.
    """
    def without_token(entries):
        return [entry for entry in entries if not entry["name"].startswith("kube-api-access-")]

    spec = copy.deepcopy(stored["spec"])
    spec["volumes"] = without_token(spec.get("volumes", []))
    for container in spec["containers"] + spec.get("initContainers", []):
        container["volumeMounts"] = without_token(container.get("volumeMounts", []))
    spec["tolerations"].sort(key=lambda entry: entry.get("key", "").startswith("node.kubernetes"))
    return {"spec": spec, **{key: stored["metadata"].get(key) for key in ("labels", "annotations")}}
