"""Small pods, and the reviews that carry them."""

GPU = "nvidia.com/gpu"


def container(name="app", gpus=0, **fields):
    resources = {"resources": {"limits": {GPU: str(gpus)}}} if gpus else {}
    return {"name": name, "image": "registry.example/app:1", **resources, **fields}


def pod(*containers, name="pod", labels=None, annotations=None, **spec):
    metadata = {"name": name, "labels": labels, "annotations": annotations}
    return {"apiVersion": "v1", "kind": "Pod",
            "metadata": {key: value for key, value in metadata.items() if value is not None},
            "spec": {"containers": list(containers) or [container()], **spec}}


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
