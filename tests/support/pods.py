"""Builds pods, the workloads and reviews that carry them, and reads parts of them back."""

import copy

GPU = "nvidia.com/gpu"
VISIBLE = "NVIDIA_VISIBLE_DEVICES"
ADDED = "gpugate.io/added"
VOID = {"name": VISIBLE, "value": "void"}
DRIVER_CAPABILITIES = "compute,utility,video,graphics"
PRODUCT = "nvidia.com/gpu.product"
ARM64 = {"kubernetes.io/arch": "arm64"}
PRIVILEGED = {"privileged": True}
GPU_TOLERATION = {"key": GPU, "operator": "Exists", "effect": "NoSchedule"}
CLAIM = {"name": "gpu", "resourceClaimTemplateName": "one-gpu"}
WORKLOADS = {"Deployment": "apps/v1", "StatefulSet": "apps/v1", "DaemonSet": "apps/v1",
             "ReplicaSet": "apps/v1", "ReplicationController": "v1", "Job": "batch/v1",
             "CronJob": "batch/v1"}


def container(name="app", gpus=0, **fields):
    resources = {"resources": {"limits": {GPU: str(gpus)}}} if gpus else {}
    return {"name": name, "image": "registry.example/app:1", **resources, **fields}


def privileged(name="app", **fields):
    return container(name, securityContext={"privileged": True}, **fields)


def limited(name, limits, **fields):
    return container(name, resources={"limits": limits}, **fields)


def env(**values):
    return [{"name": name, "value": value} for name, value in values.items()]


def pod(*containers, name="pod", labels=None, annotations=None, **spec):
    metadata = {"name": name, "labels": labels, "annotations": annotations}
    return {"apiVersion": "v1", "kind": "Pod",
            "metadata": {key: value for key, value in metadata.items() if value is not None},
            "spec": {"containers": list(containers) or [container()], **spec}}


def gpu_pod(**fields):
    return pod(container(gpus=1), **fields)


def with_spec(manifest, **spec):
    """A copy with these fields of its spec replaced."""
    edited = copy.deepcopy(manifest)
    edited["spec"].update(spec)
    return edited


def hidden(manifest):
    """A copy whose author has hidden the GPUs from each container that requests nothing."""
    edited = copy.deepcopy(manifest)
    for key in "initContainers", "containers", "ephemeralContainers":
        for each in edited["spec"].get(key) or []:
            if "resources" not in each:
                each["env"] = [*(each.get("env") or []), dict(VOID)]
    return edited


def context_pod(**context):
    return pod(container(securityContext=context))


def host_path_pod(path, read_only=False, **fields):
    mount = {"name": "host", "mountPath": "/host", "readOnly": read_only}
    return pod(container(volumeMounts=[mount]),
               volumes=[{"name": "host", "hostPath": {"path": path}}], **fields)


FORGED = {"gpugate.io/profiles": "gpu"}


def affinity(*terms):
    """Required node affinity. Each term is a list of (key, operator, values)."""
    return {"nodeAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": {
        "nodeSelectorTerms": [
            {"matchExpressions": [{"key": key, "operator": operator, "values": values}
                                  for key, operator, values in term]} for term in terms]}}}


def pinned_to(node):
    """The affinity that the DaemonSet controller gives a pod."""
    return {"nodeAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": {
        "nodeSelectorTerms": [
            {"matchFields": [{"key": "metadata.name", "operator": "In", "values": [node]}]}]}}}


def workload(kind, of):
    """A workload that the API server accepts, named after the pod `of` and making such pods."""
    metadata = dict(of["metadata"])
    name = metadata.pop("name")
    metadata["labels"] = {"app": name, **metadata.get("labels", {})}
    spec = {"template": {"metadata": metadata, "spec": dict(of["spec"])}}
    if WORKLOADS[kind] == "apps/v1":
        spec["selector"] = {"matchLabels": {"app": name}}
    if WORKLOADS[kind] == "batch/v1":
        spec["template"]["spec"]["restartPolicy"] = "Never"
    if kind == "CronJob":
        spec = {"schedule": "0 3 * * *", "suspend": True, "jobTemplate": {"spec": spec}}
    return {"apiVersion": WORKLOADS[kind], "kind": kind, "metadata": {"name": name}, "spec": spec}


def review(manifest, namespace="team", old=None, user="tenant", groups=(), **request):
    """A review of a CREATE, or with `old` of an UPDATE. `request` adds or replaces fields."""
    group, _, version = manifest["apiVersion"].rpartition("/")
    return {"apiVersion": "admission.k8s.io/v1", "kind": "AdmissionReview", "request": {
        "uid": "5f1c1d0e-7a52-4c0b-9d57-0c6f0f1f8a11",
        "kind": {"group": group, "version": version, "kind": manifest["kind"]},
        "namespace": namespace,
        "operation": "CREATE" if old is None else "UPDATE",
        "userInfo": {"username": user, "groups": [*groups, "system:authenticated"]},
        "object": manifest, "oldObject": old, **request}}


def pod_path(namespace, name):
    return f"/api/v1/namespaces/{namespace}/pods/{name}"


def variables(of):
    """A container's variables by name. The API server leaves out an empty value."""
    return {entry["name"]: entry.get("value", "") for entry in of.get("env") or []}


def host_mounts(spec, of=None):
    """For each host path that the container `of`, or the first, mounts: whether read-only."""
    paths = {volume["name"]: volume["hostPath"]["path"]
             for volume in spec.get("volumes") or [] if "hostPath" in volume}
    return {paths[mount["name"]]: mount.get("readOnly", False)
            for mount in (of or spec["containers"][0]).get("volumeMounts") or []
            if mount["name"] in paths}


def as_stored(manifest):
    """A copy with one spelling for what the API server takes for the same: nothing that is null
    or empty, and no default account or scheduler."""
    def pruned(value):
        if isinstance(value, list):
            return [pruned(item) for item in value]
        if not isinstance(value, dict):
            return value
        members = {key: pruned(member) for key, member in value.items()}
        return {key: member for key, member in members.items() if member not in (None, {}, [])}

    defaults = [("serviceAccountName", "default"), ("serviceAccount", "default"),
                ("schedulerName", "default-scheduler")]
    return pruned({**manifest, "spec": {key: value for key, value in manifest["spec"].items()
                                        if (key, value) not in defaults}})
