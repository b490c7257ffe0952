"""A running `gpugate serve` on loopback, and a client for it."""

import base64
import http.client
import json
import ssl
from pathlib import Path

import jsonpatch

from support.process import Daemon, free_port, run


def policy_flags(policies, folder):
    """--policy flags for presets, paths, and maps, which are written to files in `folder`."""
    flags = []
    for number, policy in enumerate(policies):
        if isinstance(policy, dict):
            path = Path(folder) / f"policy-{number}.yaml"
            path.write_text(json.dumps(policy))
            policy = path
        flags += ["--policy", str(policy)]
    return flags


def patched(manifest, response):
    """A copy of `manifest` with the response's patch applied by an independent library."""
    return jsonpatch.apply_patch(manifest, json.loads(base64.b64decode(response.get("patch", ""))
                                                      or "[]"))


def send(connection, path, review):
    """Posts a review, and leaves the answer to be read or abandoned."""
    connection.request("POST", path, json.dumps(review), {"Content-Type": "application/json"})


def memory_of(process, key="VmHWM"):
    """Bytes of peak resident memory, or of another key of /proc/PID/status."""
    for line in Path(f"/proc/{process.pid}/status").read_text().splitlines():
        if line.startswith(f"{key}:"):
            return int(line.split()[1]) * 1024
    raise KeyError(key)


class Server:
    """Use in a `with`. Leaving it fails unless SIGTERM gives status 0, so a crash or a
    sanitizer's report fails the test."""

    def __init__(self, binary, folder, policies=(), flags=(), probe="/readyz", **options):
        self.folder = Path(folder)
        self.port, self.metrics_port = free_port(), free_port()
        self.ca = self.folder / "ca.crt"
        if not self.ca.exists():
            run(binary, "certs", "--dns", "localhost", "--ip", "127.0.0.1", "--out", self.folder)
        self.tls = ssl.create_default_context(cafile=self.ca)
        self.url = f"https://127.0.0.1:{self.port}"
        self._connection = None
        self.daemon = Daemon(
            [binary, "serve", *policy_flags(policies, self.folder),
             "--listen", f"127.0.0.1:{self.port}",
             "--metrics-listen", f"127.0.0.1:{self.metrics_port}",
             "--tls-cert", self.folder / "tls.crt", "--tls-key", self.folder / "tls.key", *flags],
            self.folder / f"gpugate-{self.port}.log", **options)
        self.process = self.daemon.process
        self.daemon.wait_for(lambda: self._answers(probe), "gpugate to serve")

    def _answers(self, path):
        try:
            return self.get_plain(path)[0] == 200
        except OSError:
            return False

    def __enter__(self):
        return self

    def __exit__(self, failure, *_):
        if self._connection:
            self._connection.close()
        self.process.terminate()
        try:
            status = self.process.wait(60)
        finally:
            self.daemon.stop()
        assert failure or status == 0, f"status {status}; the log ends:\n{self.daemon.tail(60)}"

    def connect(self, tls=None):
        return http.client.HTTPSConnection("127.0.0.1", self.port, timeout=60,
                                           context=tls or self.tls)

    def post(self, path, body, headers=None):
        """Sends bytes, or a value as JSON, on a kept connection. Gives (status, headers, body)."""
        self._connection = self._connection or self.connect()
        self._connection.request("POST", path,
                                 body if isinstance(body, bytes) else json.dumps(body),
                                 headers or {"Content-Type": "application/json"})
        response = self._connection.getresponse()
        return response.status, response.headers, response.read()

    def review(self, path, review):
        """The `response` of the AdmissionReview that answers `review`."""
        status, _, body = self.post(path, review)
        assert status == 200, body
        return json.loads(body)["response"]

    def get_plain(self, path):
        connection = http.client.HTTPConnection("127.0.0.1", self.metrics_port, timeout=60)
        try:
            connection.request("GET", path)
            response = connection.getresponse()
            return response.status, response.read().decode()
        finally:
            connection.close()

    def metrics(self):
        """Values by series, spelt as served: 'gpugate_build_info{version="0.1.0"}'."""
        lines = self.get_plain("/metrics")[1].splitlines()
        return {line.rpartition(" ")[0]: float(line.rpartition(" ")[2])
                for line in lines if not line.startswith("#")}

    def validations_counted(self):
        return sum(count for name, count in self.metrics().items()
                   if name.startswith('gpugate_reviews_total{webhook="validate"'))

    def mean_review_seconds(self):
        """By the server's own clock: one call of /mutate plus one of /validate."""
        metrics = self.metrics()
        return sum(metrics[f'gpugate_review_duration_seconds_sum{{webhook="{name}"}}']
                   / metrics[f'gpugate_review_duration_seconds_count{{webhook="{name}"}}']
                   for name in ("mutate", "validate"))

    def log(self):
        """The whole lines written so far."""
        return [json.loads(line) for line in self.daemon.log.read_text().split("\n")[:-1]]

    def memory(self, key="VmHWM"):
        return memory_of(self.process, key)
