"""Stopping while the workers are busy, with the main thread slowed so that they win any race."""

import contextlib
import http.client
import time

import pytest

from support.server import Server

pytestmark = pytest.mark.slow


def test_it_exits_with_0_while_clients_keep_coming(gpugate_release, tmp_path):
    launcher = tmp_path / "gpugate"
    launcher.write_text("#!/bin/sh\nexec strace -D -qq -e signal=none -e trace=epoll_ctl "
                        f'-e inject=epoll_ctl:delay_enter=300000 "{gpugate_release}" "$@"\n')
    launcher.chmod(0o755)
    with Server(launcher, tmp_path, flags=["--threads", "2"]) as server:
        server.process.terminate()
        deadline = time.monotonic() + 60
        while server.process.poll() is None and time.monotonic() < deadline:
            with contextlib.suppress(OSError, http.client.HTTPException), \
                    contextlib.closing(server.connect()) as connection:
                connection.request("GET", "/healthz")
                connection.getresponse().read()
        assert server.process.returncode == 0, server.daemon.tail(5)
    assert "(DELAYED)" in server.daemon.log.read_text()
