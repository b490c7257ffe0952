"""Stopping while the workers are busy, with the main thread slowed so that they win any race."""

import contextlib
import http.client

import pytest

from support.process import launcher, wait_for
from support.server import Server

pytestmark = pytest.mark.slow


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
