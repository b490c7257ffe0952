"""The shared pods, made to run on a test node: each container prints its environment."""

from support import pods
from support.image import BUSYBOX

SLEEP = ["/bin/busybox", "sleep", "600"]
HOST_PATH = [{"name": "root", "hostPath": {"path": "/"}}]


def container(name="main", **fields):
    return pods.container(name, **{"image": BUSYBOX, "command": ["/bin/busybox", "env"], **fields})


def limited(resource, amount="1"):
    return container(resources={"limits": {resource: amount}})


def pod(*containers, metadata=None, **spec):
    return {**pods.pod(*containers or [container()], **{"restartPolicy": "Never", **spec}),
            "metadata": {"generateName": "test-", **(metadata or {})}}


def deployment(*containers):
    return {**pods.workload("Deployment", pods.pod(*containers, name="test")),
            "metadata": {"generateName": "test-"}}


def path_of(stored):
    return pods.pod_path(stored["metadata"]["namespace"], stored["metadata"]["name"])


def outcome(answer):
    """"admitted", "refused" by gpugate, "unreachable", or the message of any other failure."""
    if answer.ok:
        return "admitted"
    if 'gpugate.io" denied the request' in answer.message:
        return "refused"
    if 'failed calling webhook "' in answer.message:
        return "unreachable"
    return answer.message


def attempt(cluster, manifest, namespace):
    """The outcome of a dry run by the tenant."""
    return outcome(cluster.tenant.create(manifest, namespace, dry_run=True))
