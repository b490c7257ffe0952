"""Shows that no pod creation fails on a node while gpugate changes, and what changed."""

import contextlib
import ssl
import threading

from support.chart_pods import container, path_of, pod
from support.pods import with_spec
from support.process import eventually, wait_for

CREATORS = 3
PODS_AFTERWARDS = 30


@contextlib.contextmanager
def pods_being_created(cluster, others=()):
    """Creates GPU pods for as long as the block lasts. Each must be stored, and mutated.

    Between them come the `others`, each a pod and its namespace. Each must be stored, and then take
    a label and an annotation.
    """
    # The gate keeps thousands of pods away from the scheduler and the node.
    gated = {"schedulingGates": [{"name": "example.com/hold"}]}
    manifest = pod(container(gpus=1), **gated)
    eventually(lambda: cluster.tenant.create(manifest, "team", dry_run=True).message, "")
    created, failures, stop = [], [], threading.Event()

    def create_other(other, namespace):
        path = path_of(cluster.tenant.create(with_spec(other, **gated), namespace).require())
        for key in "labels", "annotations":
            cluster.tenant.patch(path, {"metadata": {key: {"edited": "yes"}}}).require()
        cluster.tenant.delete(path).require()

    def create():
        while not stop.wait(0.05):
            try:
                stored = cluster.tenant.create(manifest, "team").require()
                assert "gpugate.io/profiles" in stored["metadata"]["annotations"]
                cluster.tenant.delete(path_of(stored)).require()
                created.append(stored)
                if others:
                    create_other(*others[len(created) % len(others)])
            except Exception as error:
                failures.append(repr(error))

    threads = [threading.Thread(target=create) for _ in range(CREATORS)]
    for thread in threads:
        thread.start()
    try:
        yield created
        enough = len(created) + PODS_AFTERWARDS
        wait_for(lambda: failures or len(created) >= enough, "more pods")
    finally:
        stop.set()
        for thread in threads:
            thread.join()
    print(f"{len(created)} pods were created, and {len(failures)} failed")
    assert not failures, "\n".join(sorted(set(failures))[:10])


def uids(release):
    return {each["metadata"]["uid"] for each in release.replicas()}


def served(release):
    """The certificates that the replicas present."""
    return {ssl.get_server_certificate((each["status"]["podIP"], 10250))
            for each in release.replicas()}
