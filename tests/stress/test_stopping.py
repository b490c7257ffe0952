"""Stopping while the workers are busy, with one side slowed so that the other wins any race."""

import contextlib
import http.client

import pytest

from support.namespaces import NamespaceCluster
from support.pods import container, pod, review
from support.process import launcher, wait_for
from support.server import Server, send

pytestmark = pytest.mark.slow

BY_LABEL = {"namespaceSets": {"small": {"matchLabels": {"size": "small"}}},
            "tenants": [{"namespaces": ["@small"], "maxGPUsPerPod": 1}]}


def has_exited_after_a_request(server):
    with contextlib.suppress(OSError, http.client.HTTPException), \
            contextlib.closing(server.connect()) as connection:
        connection.request("GET", "/healthz")
        connection.getresponse().read()
    return server.process.poll() is not None


def test_it_exits_with_0_while_clients_keep_coming(gpugate_release, tmp_path):
    slowed = launcher(tmp_path / "gpugate", "strace", "-D", "-qq", "-e", "signal=none",
                      "-e", "trace=epoll_ctl", "-e", "inject=epoll_ctl:delay_enter=300000",
                      gpugate_release)
    with Server(slowed, tmp_path, flags=["--threads", "2"]) as server:
        server.process.terminate()
        wait_for(lambda: has_exited_after_a_request(server), "it to exit", timeout=60, interval=0)
        assert server.process.returncode == 0, server.daemon.tail(5)
    assert "(DELAYED)" in server.daemon.log.read_text()


def test_a_review_that_is_resumed_by_the_stop_is_decided_once(gpugate_release, tmp_path):
    """The worker wakes only after libmicrohttpd has been told to stop, so the answer is dropped.
    The library then asks for it again, if no other connection is open."""
    slowed = launcher(tmp_path / "gpugate", "strace", "-D", "-f", "-qq", "-e", "signal=none",
                      "-o", tmp_path / "trace", "-e", "trace=epoll_wait",
                      "-e", "inject=epoll_wait:delay_exit=200000", gpugate_release)
    with NamespaceCluster() as api, Server(
            slowed, tmp_path, ["default", BY_LABEL],
            ["--threads", "1", "--shutdown-delay", "0", *api.watch_flags(tmp_path)]) as server:
        waiting, other = server.connect(), server.connect()
        for connection in waiting, other:
            send(connection, "/validate", review(pod(), "default"))
            connection.getresponse().read()
        with api.stalled(), contextlib.closing(waiting):
            send(waiting, "/validate", review(pod(container(gpus=2)), "unknown"))
            other.request("GET", "/healthz", headers={"Connection": "close"})
            other.getresponse().read()
            server.process.terminate()
            wait_for(lambda: "shutting down" in server.daemon.tail(5), "it to drain")
            server.process.terminate()
            assert server.process.wait(60) == 0, server.daemon.tail(5)
    assert sum(line.get("namespace") == "unknown" for line in server.log()) <= 1
    assert "(DELAYED)" in (tmp_path / "trace").read_text()
