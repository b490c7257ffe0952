"""Clients that misbehave below the level of a review, and what they cost the server."""

import contextlib
import http.client
import json
import os
import resource
import select
import socket
import ssl
import threading
from pathlib import Path

from support.pods import pod, privileged, review

BODY = json.dumps(review(pod(privileged()))).encode()


def head(length, more=""):
    return ("POST /validate HTTP/1.1\r\nHost: localhost\r\nContent-Type: application/json\r\n"
            f"{more}Content-Length: {length}\r\n\r\n").encode()


def read_response(connection):
    response = http.client.HTTPResponse(connection)
    response.begin()
    return response.status, response.headers, response.read()


def assert_serves(connection):
    connection.sendall(head(len(BODY)) + BODY)
    status, _, body = read_response(connection)
    assert status == 200 and b"is privileged" in body


def client_hello():
    outgoing = ssl.MemoryBIO()
    client = ssl.create_default_context().wrap_bio(ssl.MemoryBIO(), outgoing,
                                                   server_hostname="localhost")
    with contextlib.suppress(ssl.SSLWantReadError):
        client.do_handshake()
    return outgoing.read()


def is_closed(connection):
    """Whether the server has closed its end."""
    poll = select.poll()
    poll.register(connection, select.POLLRDHUP)
    return bool(poll.poll(0))


def cpu_seconds(server):
    fields = Path(f"/proc/{server.process.pid}/stat").read_text().rpartition(")")[2].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


def descriptors(server):
    return len(os.listdir(f"/proc/{server.process.pid}/fd"))


def unread_bytes(server):
    """What is still in the kernel's queues, on either side of the server's connections."""
    port = f":{server.port:04X}"
    rows = [line.split() for line in Path("/proc/net/tcp").read_text().splitlines()[1:]]
    return sum(int(queue, 16) for row in rows for queue, end in zip(row[4].split(":"), row[2:0:-1])
               if end.endswith(port))


class Clients(contextlib.ExitStack):
    """Connections to a server, all closed on leaving the `with`."""

    def __init__(self, server):
        super().__init__()
        self.server = server
        most = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
        resource.setrlimit(resource.RLIMIT_NOFILE, (min(most, 8192), most))

    def tcp(self, first=b"", port=None):
        connection = socket.create_connection(("127.0.0.1", port or self.server.port), 60)
        connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self.enter_context(connection).sendall(first)
        return connection

    def tls(self, first=b"", context=None):
        connection = (context or self.server.tls).wrap_socket(self.tcp(),
                                                              server_hostname="127.0.0.1")
        self.enter_context(connection).sendall(first)
        return connection

    def trickle(self, streams, interval):
        """From now on, sends each (connection, bytes) one byte every `interval` seconds."""
        stop = threading.Event()

        def send():
            position = 0
            while not stop.wait(interval):
                for connection, data in streams:
                    with contextlib.suppress(OSError):
                        connection.sendall(data[position:position + 1])
                position += 1

        thread = threading.Thread(target=send)
        thread.start()
        self.callback(thread.join)
        self.callback(stop.set)
