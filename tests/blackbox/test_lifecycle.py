"""Starting and stopping the server."""

import signal
import socket

import pytest

from blackbox.pki import issue
from blackbox.sockets import BODY, Clients, assert_serves, client_hello, head, read_response
from blackbox.webhook import Webhook
from support.process import eventually, free_port


def serve(cli, **changes):
    flags = {"listen": f"127.0.0.1:{free_port()}", "tls_cert": "tls.crt", "tls_key": "tls.key",
             **changes}
    return cli.error("serve", *[f"--{name.replace('_', '-')}={value}"
                                for name, value in flags.items() if value is not None], timeout=60)


@pytest.mark.parametrize("changes, cause", [
    ({"policy": "typo.yaml"}, 'typo.yaml:2: unknown rule "privilged"'),
    ({"policy": "absent.yaml"}, "absent.yaml: No such file"),
    ({"policy": "selector.yaml"}, "--watch-namespaces"),
    ({"kubeconfig": "absent"}, "--watch-namespaces"),
    ({"tls_cert": None}, "--tls-cert"),
    ({"tls_key": None}, "--tls-key"),
    ({"tls_cert": "absent.crt"}, "absent.crt: No such file"),
    ({"tls_cert": "typo.yaml"}, "typo.yaml"),
    ({"tls_cert": "."}, "directory"),
    ({"tls_key": "tls.crt"}, "key"),
    ({"tls_key": "other.key"}, "other.key"),
    ({"tls_cert": "other.crt", "tls_key": "locked.key"}, "locked.key"),
    ({"client_ca": "typo.yaml"}, "typo.yaml"),
    ({"listen": "127.0.0.1"}, "127.0.0.1"),
    ({"listen": "127.0.0.1:70000"}, "70000"),
    ({"threads": "0"}, "--threads"),
    ({"shutdown_delay": "soon"}, "soon"),
    ({"log_level": "loud"}, "loud"),
], ids=lambda value: value if isinstance(value, str) else "")
def test_a_bad_start_is_one_line_and_status_2(cli, folder, changes, cause):
    other = issue("other")
    cli.write("other.crt", other.pem)
    cli.write("other.key", other.key_pem())
    cli.write("locked.key", other.key_pem(password=b"secret"))
    cli.write("typo.yaml", "rules:\n  privilged: warn\n")
    cli.write("selector.yaml", "namespaceSets: {a: {matchLabels: {a: b}}}\n"
                               "tenants: [{namespaces: ['@a'], maxGPUsPerPod: 1}]\n")
    assert cause in serve(cli, **changes)


def test_the_watch_needs_a_cluster(cli, folder):
    assert "absent: No such file" in cli.error(
        "serve", "--tls-cert=tls.crt", "--tls-key=tls.key", f"--listen=127.0.0.1:{free_port()}",
        "--watch-namespaces", "--kubeconfig=absent", timeout=60)


@pytest.mark.parametrize("flag", ["listen", "metrics_listen"])
def test_a_busy_port(cli, folder, flag):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        address = "%s:%d" % taken.getsockname()
        line = serve(cli, **{flag: address})
    assert address in line and "in use" in line


def test_sigterm_drains(gpugate, folder):
    with Webhook(gpugate, folder, flags=["--shutdown-delay", "5"]) as server, \
            Clients(server) as clients:
        kept = clients.tls()
        assert_serves(kept)
        server.process.terminate()
        eventually(lambda: server.get_plain("/readyz")[0], 503)
        assert server.get_plain("/healthz")[0] == 200
        for connection in kept, clients.tls():
            connection.sendall(head(len(BODY)) + BODY)
            status, headers, _ = read_response(connection)
            assert (status, headers["Connection"]) == (200, "close")
        assert server.process.wait(60) == 0


def test_a_request_in_progress_is_finished(gpugate, folder):
    with Webhook(gpugate, folder) as server, Clients(server) as clients:
        connection = clients.tls(head(len(BODY), "Expect: 100-continue\r\n"))
        assert connection.recv(100).startswith(b"HTTP/1.1 100")
        lines = len(server.log())
        server.process.terminate()
        eventually(lambda: any("shut" in str(line) for line in server.log()[lines:]), True)
        connection.sendall(BODY)
        assert read_response(connection)[0] == 200
        assert server.process.wait(60) == 0


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGINT], ids=str)
def test_open_connections_do_not_keep_it_from_stopping(gpugate, folder, number):
    with Webhook(gpugate, folder) as server, Clients(server) as clients:
        clients.tcp()
        clients.tcp(client_hello()[:50])
        assert_serves(clients.tls())
        server.process.send_signal(number)
        assert server.process.wait(60) == 0
