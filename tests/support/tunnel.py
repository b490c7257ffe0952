"""A stand-in for a SOCKS5 or HTTP proxy, which leads every name to one loopback port."""

import contextlib
import select
import socket
import socketserver
import threading

SOCKS_VERSION, SOCKS_BY_NAME = 5, 3


def _greet_socks(stream):
    stream.read(stream.read(1)[0])
    stream.write(bytes([SOCKS_VERSION, 0]))
    assert stream.read(4)[3] == SOCKS_BY_NAME
    name = stream.read(stream.read(1)[0] + 2)[:-2]
    stream.write(bytes([SOCKS_VERSION, 0, 0, 1, *[0] * 6]))
    return name


def _greet_http(stream):
    name = stream.readline().split()[1].partition(b":")[0]
    while stream.readline().strip():
        pass
    stream.write(b"HTTP/1.1 200 OK\r\n\r\n")
    return name


@contextlib.contextmanager
def tunnel(port):
    """Gives its own port, and a list of the names that it has been asked for."""
    asked = []

    class Handler(socketserver.BaseRequestHandler):
        def handle(self):
            stream = self.request.makefile("rwb", buffering=0)
            greet = _greet_socks if stream.read(1)[0] == SOCKS_VERSION else _greet_http
            asked.append(greet(stream).decode())
            with socket.create_connection(("127.0.0.1", port)) as far, \
                    contextlib.suppress(ConnectionError):
                other = {far: self.request, self.request: far}
                while data := (end := select.select(other, [], [])[0][0]).recv(65536):
                    other[end].sendall(data)

    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.02], daemon=True).start()
        try:
            yield server.server_address[1], asked
        finally:
            server.shutdown()
