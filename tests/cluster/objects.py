"""Sends objects to the cluster, and reads them back."""

import copy

from support.api import STRATEGIC_PATCH
from support.pods import ADDED, pod_path
from support.process import wait_for


def submit(cluster, manifest, namespace):
    """A tenant's dry run, in `namespace` unless the manifest names its own."""
    return cluster.tenant.create(manifest, manifest["metadata"].get("namespace", namespace),
                                 dry_run=True)


def pods_of(cluster, namespace, app):
    """Waits for a controller to make the pods of workload()."""
    return wait_for(lambda: cluster.tenant.get(
        f"/api/v1/namespaces/{namespace}/pods", labelSelector=f"app={app}").require()["items"],
        f"the pods of {app}")


def debug(client, namespace, name, container, **query):
    """Adds an ephemeral container to a stored pod."""
    return client.patch(f"{pod_path(namespace, name)}/ephemeralcontainers",
                        {"spec": {"ephemeralContainers": [container]}}, STRATEGIC_PATCH, **query)


def comparable(stored):
    """A pod from the API server, less what differs at each creation.

    The token's volume has a random name. It and the default tolerations come before gpugate's
    additions when the webhook makes them, and after when the manifest already holds them. Only the
    API server's pod has a `default` for the record to note.
    """
    def without_token(entries):
        return [entry for entry in entries if not entry["name"].startswith("kube-api-access-")]

    spec = copy.deepcopy(stored["spec"])
    spec["volumes"] = without_token(spec.get("volumes", []))
    for container in spec["containers"] + spec.get("initContainers", []):
        container["volumeMounts"] = without_token(container.get("volumeMounts", []))
    spec["tolerations"].sort(key=lambda entry: entry.get("key", "").startswith("node.kubernetes"))
    metadata = {key: copy.copy(stored["metadata"].get(key)) for key in ("labels", "annotations")}
    if ADDED in (metadata["annotations"] or {}):
        metadata["annotations"][ADDED] = [line.removesuffix(" default")
                                          for line in metadata["annotations"][ADDED].splitlines()]
    return {"spec": spec, **metadata}
