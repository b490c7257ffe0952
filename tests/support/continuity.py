"""Shows that no pod creation fails on a node while gpugate changes, and what changed."""

import contextlib
import ssl
import threading

from support.chart_pods import container, path_of, pod
from support.process import eventually, wait_for

CREATORS = 3
PODS_AFTERWARDS = 30


@contextlib.contextmanager
def pods_being_created(cluster):
    """Creates GPU pods for as long as the block lasts. Each must be stored, and mutated."""
    # The gate keeps thousands of pods away from the scheduler and the node.
    manifest = pod(container(gpus=1), schedulingGates=[{"name": "example.com/hold"}])
    eventually(lambda: cluster.tenant.create(manifest, "team", dry_run=True).message, "")
    created, failures, stop = [], [], threading.Event()

    def create():
        while not stop.wait(0.05):
            try:
                stored = cluster.tenant.create(manifest, "team").require()
                assert "gpugate.io/profiles" in stored["metadata"]["annotations"]
                cluster.tenant.delete(path_of(stored)).require()
                created.append(stored)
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
    assert failures == []


def uids(release):
    return {each["metadata"]["uid"] for each in release.replicas()}


def served(release):
    """The certificates that the replicas present."""
    return {ssl.get_server_certificate((each["status"]["podIP"], 10250))
            for each in release.replicas()}
