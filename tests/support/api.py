"""A small client for the Kubernetes API that keeps its connection open."""

import http.client
import json
import re
import select
import ssl
import threading
from dataclasses import dataclass
from urllib.parse import urlencode

MERGE_PATCH = "application/merge-patch+json"
STRATEGIC_PATCH = "application/strategic-merge-patch+json"
JSON_PATCH = "application/json-patch+json"

_WARNING = re.compile(r'299 - "((?:[^"\\]|\\.)*)"')


@dataclass
class Response:
    status: int
    body: object  # parsed if it is JSON, else text
    warnings: list

    @property
    def ok(self):
        return 200 <= self.status < 300

    @property
    def message(self):
        """Why the request failed."""
        return self.body.get("message", "") if isinstance(self.body, dict) else self.body

    def require(self):
        """The body of a request that must have succeeded."""
        if not self.ok:
            raise AssertionError(f"the API server answered {self.status}: {self.message}")
        return self.body


def collection(api_version, kind, namespace=None):
    """The path of a kind's objects, such as /apis/apps/v1/namespaces/a/deployments."""
    root = "/apis" if "/" in api_version else "/api"
    scope = f"/namespaces/{namespace}" if namespace else ""
    plural = re.sub("y$", "ie", re.sub("s$", "se", kind.lower())) + "s"
    return f"{root}/{api_version}{scope}/{plural}"


class Client:
    """One user's access. Threads may share it: each gets a connection of its own."""

    def __init__(self, port, ca_file, token):
        self._port = port
        self._tls = ssl.create_default_context(cafile=ca_file)
        self._token = token
        self._local = threading.local()

    def _connection(self):
        if not hasattr(self._local, "connection"):
            self._local.connection = http.client.HTTPSConnection(
                "127.0.0.1", self._port, context=self._tls, timeout=60)
        connection = self._local.connection
        # An idle socket is readable only if the server hung up. Once closed, it reconnects.
        if connection.sock:
            idle = select.poll()
            idle.register(connection.sock, select.POLLIN)
            if idle.poll(0):
                connection.close()
        return connection

    def request(self, method, path, body=None, content_type="application/json", headers=None,
                **query):
        """Sends `body` as JSON, or as it is if it is bytes. Other keywords form the query."""
        if body is not None and not isinstance(body, bytes):
            body = json.dumps(body).encode()
        connection = self._connection()
        try:
            connection.request(method, f"{path}?{urlencode(query)}" if query else path, body, {
                "Authorization": f"Bearer {self._token}", "Content-Type": content_type,
                **(headers or {})})
            answer = connection.getresponse()
            text = answer.read().decode()
        except (OSError, http.client.HTTPException):
            connection.close()
            raise
        warnings = [re.sub(r"\\(.)", r"\1", quoted.encode("latin-1").decode())
                    for header in answer.headers.get_all("Warning", [])
                    for quoted in _WARNING.findall(header)]
        is_json = answer.headers.get_content_type() == "application/json"
        return Response(answer.status, json.loads(text) if is_json else text, warnings)

    def get(self, path, **query):
        return self.request("GET", path, **query)

    def post(self, path, body, **query):
        return self.request("POST", path, body, **query)

    def put(self, path, body, **query):
        return self.request("PUT", path, body, **query)

    def patch(self, path, body, content_type=MERGE_PATCH, **query):
        return self.request("PATCH", path, body, content_type, **query)

    def delete(self, path, **query):
        return self.request("DELETE", path, **query)

    def create(self, manifest, namespace=None, dry_run=False):
        """Creates an object in `namespace`, or else where its metadata says."""
        namespace = namespace or manifest.get("metadata", {}).get("namespace")
        path = collection(manifest["apiVersion"], manifest["kind"], namespace)
        return self.post(path, manifest, **({"dryRun": "All"} if dry_run else {}))
