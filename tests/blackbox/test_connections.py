"""Clients that are idle, slow or broken do not stop service."""

import contextlib
import json
import random
import resource
import socket
import struct
import time

import pytest

from blackbox.sockets import (BODY, Clients, assert_serves, client_hello, cpu_seconds, descriptors,
                              head, is_closed, read_response)
from blackbox.webhook import Webhook
from support.process import eventually
from support.samples import DATA

MIB = 1024 * 1024


@pytest.fixture
def server(gpugate, folder):
    with Webhook(gpugate, folder) as running:
        yield running


def assert_rests(server):
    """A loop that spins takes all of the CPU that it can get; waiting takes next to none."""
    def rests():
        before = cpu_seconds(server)
        time.sleep(1)
        return cpu_seconds(server) - before < 0.05

    eventually(rests, True, timeout=5)


@pytest.mark.parametrize("kind", ["silent", "idle", "trickling"])
def test_a_thousand_connections(gpugate_release, folder, kind):
    with Webhook(gpugate_release, folder) as server:
        with Clients(server) as clients:
            kept = clients.tls()
            assert_serves(kept)
            crowd = [(clients.tcp if kind == "silent" else clients.tls)() for _ in range(1000)]
            if kind == "trickling":
                # Only now, since a request that has begun has ten seconds to end.
                for connection in crowd:
                    connection.sendall(head(len(BODY)))
                clients.trickle([(connection, BODY) for connection in crowd], 0.5)
            eventually(lambda: server.metrics()["gpugate_open_connections"], 1001)
            for _ in range(10):
                assert_serves(kept)
                assert_serves(clients.tls())
                time.sleep(0.1)
            assert not any(map(is_closed, crowd))
            assert server.memory() < 256 * MIB
        eventually(lambda: server.metrics()["gpugate_open_connections"], 0)


def test_stalled_uploads_do_not_crowd_out_an_ordinary_update(server):
    update = json.loads((DATA / "reviews" / "job-gpu-pod.json").read_text())
    request = update["request"]
    request["object"]["spec"]["containers"][0]["args"] = ["x" * 30_000]
    request.update(operation="UPDATE", oldObject=request["object"])
    with Clients(server) as clients:
        stalled = [clients.tls() for _ in range(100)]
        for connection in stalled:
            connection.sendall(head(MIB) + b" " * 40_000)
        assert_rests(server)
        assert server.review("/validate", update)["allowed"]
        assert not any(map(is_closed, stalled))


def test_more_connections_than_the_limit_do_not_lock_the_api_server_out(gpugate_release, folder):
    with Webhook(gpugate_release, folder) as server, Clients(server) as clients:
        kept = clients.tls()
        assert_serves(kept)
        crowds = ([clients.tcp() for _ in range(3000)],
                  [clients.tcp(port=server.metrics_port) for _ in range(200)])
        eventually(lambda: [is_closed(crowd[0]) for crowd in crowds], [True, True])
        assert_serves(clients.tls())
        assert_serves(kept)
        assert server.get_plain("/healthz")[0] == 200


def test_stalled_handshakes_neither_block_nor_spin(server):
    hello = client_hello()
    with Clients(server) as clients:
        for length in 0, 1, 5, 60, len(hello) - 1, len(hello):
            for _ in range(5):
                clients.tcp(hello[:length])
        clients.tcp(hello[:60]).shutdown(socket.SHUT_WR)
        clients.tcp(hello).shutdown(socket.SHUT_WR)
        assert_serves(clients.tls())
        assert_rests(server)


def test_half_a_record_or_request_does_not_spin(server):
    with Clients(server) as clients:
        socket.socket.send(clients.tls(), b"\x17\x03\x03\x01\x00abc")
        clients.tls(b"POST /vali")
        clients.tls(head(100) + b"{")
        assert_serves(clients.tls())
        assert_rests(server)


def test_broken_handshakes_and_requests_leak_nothing(server):
    hello, noise = client_hello(), random.Random(1)
    before = descriptors(server)
    with Clients(server) as clients:
        for _ in range(20):
            cut = noise.randrange(len(hello))
            for first in (head(2) + b"{}", noise.randbytes(600), hello[:cut], hello,
                          hello[:cut] + noise.randbytes(len(hello) - cut)):
                connection = clients.tcp(first)
                if noise.random() < 0.5:
                    connection.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER,
                                          struct.pack("ii", 1, 0))
                connection.close()
        for first in (noise.randbytes(600), head(-1), head("x"), head(9) + b"{",
                      head(len(BODY)) + BODY, b"GET /" + b"a" * 100_000):
            with contextlib.suppress(OSError):
                clients.tls(first).close()
        assert_serves(clients.tls())
    eventually(lambda: descriptors(server) <= before, True)
    assert_rests(server)


@pytest.mark.parametrize("when", ["from the start", "while running"])
def test_running_out_of_descriptors(gpugate_release, folder, when):
    def lower(pid=0):
        resource.prlimit(pid, resource.RLIMIT_NOFILE, (64, 64))

    early = when == "from the start"
    with Webhook(gpugate_release, folder, preexec_fn=lower if early else None) as server, \
            Clients(server) as clients:
        kept = clients.tls()
        assert_serves(kept)
        if not early:
            lower(server.process.pid)
        for _ in range(300):
            clients.tcp()
        assert_serves(clients.tls())
        assert_serves(kept)
        assert server.get_plain("/readyz")[0] == 200
        assert_rests(server)


def test_a_request_that_trickles_in_is_cut_off(server):
    request = head(len(BODY), f"Padding: {'x' * 400}\r\n")
    with Clients(server) as clients:
        used = clients.tls()
        assert_serves(used)
        streams = {"handshake": (clients.tcp(), client_hello()),
                   "request line": (clients.tls(b"POST /validate?"), b"x" * 1000),
                   "second request line": (used, b"POST /validate?" + b"x" * 1000),
                   "headers": (clients.tls(request[:60]), request[60:]),
                   "body": (clients.tls(request), BODY),
                   "metrics port": (clients.tcp(port=server.metrics_port), request)}
        clients.trickle(streams.values(), 0.25)
        eventually(lambda: [name for name, (connection, _) in streams.items()
                            if not is_closed(connection)], [], timeout=40)
        assert_serves(clients.tls())


def test_a_request_may_begin_before_the_last_is_answered(server):
    with Clients(server) as clients:
        connection = clients.tls(head(len(BODY)) + BODY + head(len(BODY))[:20])
        assert read_response(connection)[0] == 200
        connection.sendall(head(len(BODY))[20:] + BODY)
        assert read_response(connection)[0] == 200


@pytest.mark.slow
def test_idle_connections_outlive_the_api_servers_90_seconds_and_then_end(server):
    with Clients(server) as clients:
        used, unused, abandoned = clients.tls(), clients.tls(), clients.tls()
        assert_serves(used)
        time.sleep(95)
        assert_serves(used)
        assert_serves(unused)
        eventually(lambda: is_closed(abandoned), True)
