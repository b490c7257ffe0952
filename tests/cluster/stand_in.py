"""A stand-in for another product's mutating webhook, called by a real API server."""

import base64
import contextlib
import copy
import http.server
import json
import ssl
import threading
from types import SimpleNamespace

import jsonpatch

from cluster.gate import client_config, registered
from support.process import run


def _handler(mutate):
    class Handler(http.server.BaseHTTPRequestHandler):
        def do_POST(self):
            review = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            if self.path.partition("?")[0] != "/mutate":
                return self.send_error(404)
            request = review.pop("request")
            changed = copy.deepcopy(request["object"])
            mutate(changed)
            patch = jsonpatch.make_patch(request["object"], changed).to_string()
            body = json.dumps({**review, "response": {
                "uid": request["uid"], "allowed": True, "patchType": "JSONPatch",
                "patch": base64.b64encode(patch.encode()).decode()}}).encode()
            self.send_response(200)
            self.send_header("Content-Length", len(body))
            self.end_headers()
            self.wfile.write(body)

    return Handler


@contextlib.contextmanager
def stand_in(cluster, gpugate, folder, name, mutate, **settings):
    """While the block lasts, `mutate(pod)` edits each new pod in place.

    The API server calls configurations in the order of their `name`. `settings` are fields of the
    webhook, such as reinvocationPolicy.
    """
    run(gpugate, "certs", "--dns", "localhost", "--ip", "127.0.0.1", "--out", folder)
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(folder / "tls.crt", folder / "tls.key")
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), _handler(mutate)) as server:
        server.socket = tls.wrap_socket(server.socket, server_side=True)
        threading.Thread(target=server.serve_forever, daemon=True).start()
        address = SimpleNamespace(url=f"https://127.0.0.1:{server.server_port}",
                                  ca=folder / "ca.crt")
        webhook = {"name": f"{name}.tests.example", "admissionReviewVersions": ["v1"],
                   "sideEffects": "None", "clientConfig": client_config(address, "/mutate"),
                   "rules": [{"apiGroups": [""], "apiVersions": ["v1"], "resources": ["pods"],
                              "operations": ["CREATE"]}], **settings}
        try:
            with registered(cluster, address, "MutatingWebhookConfiguration", name, [webhook]):
                yield
        finally:
            server.shutdown()
