"""Builds the objects that `gpugate usage` reads."""

import datetime

from support.pods import GPU, limited, pod

DRIVER = "gpu.nvidia.com"


def thing(kind, name, namespace=None, version="v1", labels=None, **fields):
    metadata = {"name": name, "namespace": namespace, "labels": labels}
    return {"apiVersion": version, "kind": kind, **fields,
            "metadata": {key: value for key, value in metadata.items() if value is not None}}


def holder(namespace, amounts, node="n1", hours=0, name="pod", status=(), **fields):
    """A pod as it is stored. With no `node` it waits."""
    amounts = amounts if isinstance(amounts, dict) else {GPU: amounts}
    made = pod(limited("app", {key: str(count) for key, count in amounts.items()}), name=name,
               **({"nodeName": node} if node else {}), **fields)
    made["metadata"]["namespace"] = namespace
    start = datetime.datetime.utcnow() - datetime.timedelta(hours=hours)
    running = {"phase": "Running", "startTime": start.strftime("%Y-%m-%dT%H:%M:%SZ")}
    return {**made, "status": {**(running if node else {"phase": "Pending"}), **dict(status)}}


def node(name, amounts, labels=None, **spec):
    return thing("Node", name, labels=labels, spec=spec,
                 status={"allocatable": {key: str(count) for key, count in amounts.items()}})


def quota(namespace, hard, name="gpus", **spec):
    return thing("ResourceQuota", name, namespace,
                 spec={"hard": {key: str(count) for key, count in hard.items()}, **spec})


def claim(namespace, name, devices=(), count=1, device_class=DRIVER, **result):
    """With `devices`, it is allocated."""
    made = thing("ResourceClaim", name, namespace, "resource.k8s.io/v1", spec={"devices": {
        "requests": [{"name": "gpus", "exactly": {"deviceClassName": device_class,
                                                  "count": len(devices) or count}}]}})
    results = [{"request": "gpus", "driver": DRIVER, "pool": "pool", "device": device, **result}
               for device in devices]
    return {**made, "status": {"allocation": {"devices": {"results": results}}} if devices else {}}


def device_slice(devices, on="n1", generation=1):
    """`devices` has the attributes of each, by name."""
    return thing("ResourceSlice", f"slice-{generation}", version="resource.k8s.io/v1", spec={
        "driver": DRIVER, "nodeName": on,
        "pool": {"name": "pool", "generation": generation, "resourceSliceCount": 1},
        "devices": [{"name": name, "attributes": {
            key: {"string": value} for key, value in attributes.items()}}
            for name, attributes in devices.items()]})
