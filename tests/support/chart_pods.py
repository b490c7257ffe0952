"""Pods for the tests of the chart. On a test node, each container prints its environment."""

from support.image import BUSYBOX

GPU = {"resources": {"limits": {"nvidia.com/gpu": "1"}}}
PRIVILEGED = {"securityContext": {"privileged": True}}
HOST_PATH = [{"name": "root", "hostPath": {"path": "/"}}]


def container(name="main", **fields):
    return {"name": name, "image": BUSYBOX, "command": ["/bin/busybox", "env"], **fields}


def limited(resource, amount="1"):
    return container(resources={"limits": {resource: amount}})


def pod(*containers, metadata=None, **spec):
    return {"apiVersion": "v1", "kind": "Pod",
            "metadata": {"generateName": "test-", **(metadata or {})},
            "spec": {"restartPolicy": "Never", "containers": list(containers) or [container()],
                     **spec}}


def deployment(*containers):
    labels = {"app": "test"}
    return {"apiVersion": "apps/v1", "kind": "Deployment", "metadata": {"generateName": "test-"},
            "spec": {"selector": {"matchLabels": labels}, "template": {
                "metadata": {"labels": labels}, "spec": {"containers": list(containers)}}}}


def path_of(stored):
    return "/api/v1/namespaces/{namespace}/pods/{name}".format(**stored["metadata"])


def outcome(answer):
    """"admitted", "refused" by gpugate, "unreachable", or the message of any other failure."""
    if answer.ok:
        return "admitted"
    if 'gpugate.io" denied the request' in answer.message:
        return "refused"
    if 'failed calling webhook "pods.' in answer.message:
        return "unreachable"
    return answer.message


def attempt(cluster, manifest, namespace):
    """The outcome of a dry run by the tenant."""
    return outcome(cluster.tenant.create(manifest, namespace, dry_run=True))
