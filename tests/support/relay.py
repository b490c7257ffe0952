"""Plain HTTP in front of the real API server, for the faults that it cannot show on cue."""

import contextlib
import http.server
import json
import threading
from dataclasses import dataclass

from support.api import Response


@dataclass
class Request:
    method: str
    path: str  # with its query
    headers: dict
    body: bytes


@dataclass
class Answer:
    """What a hook may return instead of the API server's Response."""
    status: int
    body: bytes = b"{}"
    headers: tuple = ()
    cut: int = 0  # bytes that are promised and never sent


@contextlib.contextmanager
def relay(client, hook):
    """Gives a URL. `hook(request, forward)` answers each request; forward() asks as `client`."""
    class Handler(http.server.BaseHTTPRequestHandler):
        def respond(self):
            body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            request = Request(self.command, self.path, dict(self.headers), body)
            answer = hook(request, lambda: client.request(
                request.method, request.path, body or None,
                headers={"Accept": self.headers["Accept"]}))
            if isinstance(answer, Response):
                answer = Answer(answer.status, json.dumps(answer.body).encode())
            with contextlib.suppress(ConnectionError):
                self.send_response(answer.status)
                for header in (("Content-Length", len(answer.body)), *answer.headers):
                    self.send_header(*header)
                self.end_headers()
                self.wfile.write(answer.body[:len(answer.body) - answer.cut])

        do_GET = do_POST = do_PUT = do_DELETE = respond

        def log_message(self, *_):
            pass

    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.02], daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()
