"""ThreadSanitizer watches a server that does everything at once."""

import collections
import http.client
import json
import os
import signal
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from support import ROOT
from support.namespaces import NamespaceCluster, Relay
from support.pods import container, pod, review
from support.policies import grant
from support.process import launcher, run, wait_for
from support.server import Server, patched, send

pytestmark = pytest.mark.slow

RELOADS = 15
ANSWERS_PER_RELOAD = 10
TWO_GPUS = pod(container(gpus=2))
GPU_POD = pod(container(gpus=1))
PRIVILEGED = container(securityContext={"privileged": True})
# Draws on the pool of large bodies, and needs the gate for its arena.
LARGE_POD = pod(PRIVILEGED, annotations={"padding": "x" * 5_000_000})


@pytest.fixture(scope="module")
def watched_binary(tmp_path_factory):
    folder = ROOT / "build" / "thread"
    run("cmake", "-S", ROOT, "-B", folder, "-DCMAKE_BUILD_TYPE=Debug", "-DGPUGATE_SANITIZE=thread")
    run("cmake", "--build", folder, "--parallel", os.cpu_count(), timeout=1800)
    binary = folder / "gpugate"
    if run("setarch", "-R", "true", check=False).returncode != 0:
        return binary
    # ThreadSanitizer's memory map does not fit the widest address randomisation.
    return launcher(tmp_path_factory.mktemp("thread") / "gpugate", "setarch", "-R", binary)


def write_policy(path, number):
    """Both variables hold the number, so an answer shows whether it came from one policy."""
    profiles = [{"name": name.lower(), "add": {"env": [{"name": name, "value": str(number)}]}}
                for name in "AB"]
    path.with_suffix(".new").write_text(json.dumps({
        "hideUnrequestedGPUs": False,
        "profiles": profiles, "namespaceSets": {"small": {"matchLabels": {"size": "small"}}},
        "tenants": [{"namespaces": ["@small"], "maxGPUsPerPod": 1}],
        "grants": [grant(f"grant-{number % 3}", "privileged")]}))
    path.with_suffix(".new").replace(path)


def post(connection, path, manifest, namespace="team"):
    """The review's response, or None if the server asks for it to be sent again."""
    send(connection, path, review(manifest, namespace))
    response = connection.getresponse()
    body = response.read()
    assert response.status == 200 or (response.status == 503 and manifest is LARGE_POD), body
    return json.loads(body)["response"] if response.status == 200 else None


class Load:
    """Clients of each kind. Until `stopping` is set, a lost connection is a failure."""

    def __init__(self, server, api, relay):
        self.api, self.relay = api, relay
        self.server = server
        self.stopping = threading.Event()
        self.answers = collections.Counter()
        self.policies_seen = set()

    def mutate(self, connection):
        mutated = patched(GPU_POD, post(connection, "/mutate", GPU_POD))
        values = {item["name"]: item["value"] for item in mutated["spec"]["containers"][0]["env"]}
        assert values["A"] == values["B"]
        self.policies_seen.add(int(values["A"]))

    def refuse(self, connection):
        namespace = f"team-{self.answers['refuse'] % 50}"
        assert not post(connection, "/validate", pod(PRIVILEGED), namespace)["allowed"]

    def use_grant(self, connection):
        assert post(connection, "/validate",
                    pod(PRIVILEGED, serviceAccountName="trusted"))["allowed"]

    def change_namespaces(self, connection):
        """Each review races the watch, and sometimes finds it cut off."""
        number = self.answers["change_namespaces"]
        if number % 5 == 0:
            self.relay.cut()
        name = self.api.make(f"new-{number}", {"size": "small"})
        assert not post(connection, "/validate", TWO_GPUS, name)["allowed"]
        self.api.label(name, {"size": "large"})
        self.api.remove(name)

    def miss(self, connection):
        assert not post(connection, "/validate", TWO_GPUS, "absent")["allowed"]

    def hang_up_waiting(self, connection):
        send(connection, "/validate", review(TWO_GPUS, "gone"))
        connection.close()

    def reconnect(self, connection):
        self.mutate(connection)
        connection.close()

    def send_large(self, connection):
        response = post(connection, "/validate", LARGE_POD)
        assert response is None or not response["allowed"]

    def hang_up(self, connection):
        connection.request("POST", "/mutate", "{",
                           {"Content-Type": "application/json", "Content-Length": "1000"})
        connection.close()

    def scrape(self, _):
        assert self.server.get_plain("/metrics")[0] == 200

    def repeat(self, action):
        connection = self.server.connect()
        try:
            while self.server.process.poll() is None:
                action(connection)
                self.answers[action.__name__] += 1
        except (OSError, http.client.HTTPException):
            if not self.stopping.is_set():
                raise
        finally:
            connection.close()


def reloads(server, kind):
    return sum(line["msg"] == f"{kind} reloaded" for line in server.log())


def reload_repeatedly(load, policy, pairs, is_broken):
    server = load.server
    for number in range(1, RELOADS + 1):
        wanted = load.answers["reconnect"] + ANSWERS_PER_RELOAD
        write_policy(policy, number)
        (server.folder / "next").symlink_to(pairs[number % 2])
        (server.folder / "next").replace(server.folder / "current")
        server.process.send_signal(signal.SIGHUP)
        wait_for(lambda: is_broken() or (
            number in load.policies_seen and reloads(server, "certificate") == number
            and load.answers["reconnect"] >= wanted), f"reload {number} to be in use")


@pytest.fixture
def api():
    with NamespaceCluster() as started:
        started.make("team")
        yield started


def test_no_race_under_load_reloads_and_shutdown(watched_binary, api, tmp_path):
    pairs = [tmp_path / "first", tmp_path / "second"]
    for pair in pairs:
        run(watched_binary, "certs", "--dns", "localhost", "--ip", "127.0.0.1", "--out", pair)
    (tmp_path / "ca.crt").write_text("".join((pair / "ca.crt").read_text() for pair in pairs))
    (tmp_path / "current").symlink_to(pairs[0])
    for name in "tls.crt", "tls.key":
        (tmp_path / name).symlink_to(f"current/{name}")
    policy = tmp_path / "policy.yaml"
    write_policy(policy, 0)

    options = f"log_path={tmp_path / 'race'}"
    with ThreadPoolExecutor(16) as pool, Relay(api.port) as relay, Server(
            watched_binary, tmp_path, ["default", policy],
            ["--threads", "4", "--shutdown-delay", "1",
             *api.watch_flags(tmp_path, port=relay.port)],
            env={**os.environ, "TSAN_OPTIONS": options}) as server:
        load = Load(server, api, relay)
        actions = [load.mutate, load.refuse, load.reconnect, load.send_large, load.miss] * 2
        actions += [load.hang_up, load.hang_up_waiting, load.scrape, load.use_grant,
                    load.change_namespaces]
        clients = [pool.submit(load.repeat, action) for action in actions]

        def is_broken():
            return any(client.done() for client in clients)

        reload_repeatedly(load, policy, pairs, is_broken)
        wait_for(lambda: is_broken() or all(load.answers[action.__name__] >= ANSWERS_PER_RELOAD
                                            for action in actions), "answers of every kind")
        load.stopping.set()
        server.process.terminate()
        server.process.wait(120)
        reports = "".join(report.read_text() for report in tmp_path.glob("race.*"))
        if reports:
            pytest.fail(reports, pytrace=False)
        for client in clients:
            client.result()
    print(dict(load.answers))
