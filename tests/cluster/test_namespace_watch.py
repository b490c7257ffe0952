"""`serve --watch-namespaces` against a real API server, well and failing."""

import contextlib
import json
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from cluster.gate import KINDS, chart_webhooks, registered
from support.namespaces import NAMESPACES, NamespaceCluster, Relay
from support.pods import container, gpu_pod, pod, review
from support.process import eventually, wait_for
from support.server import Server, send

SMALL, LARGE = {"size": "small"}, {"size": "large"}
POLICY = {"hideUnrequestedGPUs": False,
          "namespaceSets": {"small": {"matchLabels": SMALL}},
          "profiles": [{"name": "small", "match": {"namespaces": ["@small"]},
                        "add": {"env": [{"name": "SMALL", "value": "1"}]}}],
          "tenants": [{"namespaces": ["@small"], "maxGPUsPerPod": 1}]}
TWO_GPUS = pod(container(gpus=2))
AGE = "gpugate_namespace_cache_age_seconds"
MB = 1000 * 1000


@pytest.fixture(scope="module")
def api():
    # Without controllers, no namespace has the account that this plugin would ask for.
    with NamespaceCluster(["--disable-admission-plugins=ServiceAccount"]) as started:
        yield started


@pytest.fixture
def relay(api):
    with Relay(api.port) as running:
        yield running


@pytest.fixture
def server(gpugate, api, relay, tmp_path):
    with Server(gpugate, tmp_path, ["default", POLICY],
                api.watch_flags(tmp_path, port=relay.port)) as running:
        yield running


def ask(server, namespace, manifest=TWO_GPUS, path="/validate"):
    """On a connection of its own, so that threads may ask at once."""
    with contextlib.closing(server.connect()) as connection:
        send(connection, path, review(manifest, namespace))
        return json.load(connection.getresponse())["response"]


def size_of(server, namespace):
    """What the webhook takes the namespace for, or else why it does not know."""
    message = ask(server, namespace).get("status", {}).get("message")
    if not message:
        return "large"
    return "small" if "gpuLimit" in message else message


def fetches(server, result):
    return server.metrics()[f'gpugate_namespace_fetches_total{{result="{result}"}}']


def logged(server, start):
    return [line["msg"] for line in server.log() if line["msg"].startswith(start)]


def make_and_see_it_watched(api, server, name):
    cached = server.metrics()["gpugate_namespaces_cached"]
    api.make(name, SMALL)
    eventually(lambda: server.metrics()["gpugate_namespaces_cached"], cached + 1)
    return name


def test_a_pod_made_right_after_its_namespace(api, server):
    with contextlib.ExitStack() as stack:
        for kind in KINDS:
            stack.enter_context(registered(api, server, kind, "gpugate",
                                           chart_webhooks(kind, server)))
        for number in range(5):
            small = api.make(f"new-small-{number}", SMALL)
            assert "gpuLimit" in api.admin.create(TWO_GPUS, small, dry_run=True).message
            made = api.admin.create(gpu_pod(), small, dry_run=True).require()
            assert {"name": "SMALL", "value": "1"} in made["spec"]["containers"][0]["env"]
            assert api.admin.create(TWO_GPUS, api.make(f"new-{number}"), dry_run=True).ok


def test_changes_come_by_the_watch_and_not_by_polling(api, server):
    name = make_and_see_it_watched(api, server, "changing")
    assert size_of(server, name) == "small"
    for labels, size in (LARGE, "large"), (SMALL, "small"), ({"size": None}, "large"):
        api.label(name, labels)
        eventually(lambda: size_of(server, name), size)
    assert (fetches(server, "found"), len(logged(server, "listed"))) == (0, 1)


def test_a_namespace_that_is_made_again_has_only_its_new_labels(api, server):
    name = make_and_see_it_watched(api, server, "again")
    assert size_of(server, name) == "small"
    api.remove(name)
    eventually(lambda: "it does not exist" in size_of(server, name), True)
    api.make(name)
    assert size_of(server, name) == "large"


def test_a_namespace_that_the_watch_missed_is_fetched_once(api, server, relay):
    make_and_see_it_watched(api, server, "before-missed")
    relay.freeze()
    name = api.make("missed", SMALL)
    with ThreadPoolExecutor(8) as pool:
        assert set(pool.map(lambda _: size_of(server, name), range(24))) == {"small"}
    assert fetches(server, "found") == 1


def test_labels_over_the_limit_are_not_kept(api, server):
    name = api.make("wordy", {f"label-{number}": "x" * 63 for number in range(300)})
    assert "limit of 16 KiB" in size_of(server, name)


@pytest.mark.parametrize("name", ["..", "default/../default", "default?x=", "default%00", "x" * 64])
def test_a_name_cannot_stand_for_another(server, name):
    assert "labels" in size_of(server, name) and fetches(server, "found") == 0


def test_a_stalled_api_server_holds_up_only_the_reviews_that_need_it(gpugate, api, tmp_path):
    known = api.make("before-stall", SMALL)
    with Server(gpugate, tmp_path, ["default", POLICY],
                ["--threads", "1", *api.watch_flags(tmp_path)]) as server, api.stalled():
        waiting = [server.connect() for _ in range(20)]
        for connection in waiting:
            connection.connect()
        for number, connection in enumerate(waiting):
            send(connection, "/mutate" if number % 2 else "/validate",
                 review(TWO_GPUS, f"unknown-{number}"))
        assert size_of(server, known) == "small"
        assert ask(server, "unknown", pod())["allowed"]
        for connection in waiting:
            response = json.load(connection.getresponse())["response"]
            assert not response["allowed"] and "labels" in response["status"]["message"]
            connection.close()
        # They did not each wait out a request of their own.
        assert fetches(server, "failed") < len(waiting) / 2
        assert server.metrics()[AGE] >= 2 and server.get_plain("/readyz")[0] == 200
        eventually(lambda: len(logged(server, "review")), 21)
        assert next(line for line in server.log() if "decision" in line)["namespace"] == known


def test_stopping_does_not_wait_for_a_stalled_api_server(api, server):
    with api.stalled(), contextlib.closing(server.connect()) as connection:
        send(connection, "/validate", review(TWO_GPUS, "unknown"))
        assert ask(server, "unknown", pod())["allowed"]
        server.process.terminate()
        assert not json.load(connection.getresponse())["response"]["allowed"]
        assert server.process.wait(60) == 0


def test_a_restart_that_loses_the_history(api, server, relay):
    changed, removed = (make_and_see_it_watched(api, server, name)
                        for name in ("changed", "removed"))
    relay.refusing = True
    relay.cut()
    api.label(changed, LARGE)
    api.remove(removed)
    added = api.make("added", SMALL)
    with api.down():
        assert size_of(server, changed) == "small" and "labels" in size_of(server, added)
        assert server.get_plain("/readyz")[0] == 200 and fetches(server, "failed") == 1
    assert server.metrics()["gpugate_namespace_watch_failures_total"] > 0

    # It no longer has the version that the watch resumes from, and says 410.
    back = time.monotonic()
    relay.refusing = False
    eventually(lambda: len(logged(server, "listed")), 2)
    assert (size_of(server, changed), size_of(server, added)) == ("large", "small")
    assert "it does not exist" in size_of(server, removed)
    assert server.metrics()[AGE] < time.monotonic() - back
    api.label(changed, SMALL)
    eventually(lambda: size_of(server, changed), "small")


def test_an_outage_is_tried_often_and_logged_seldom(api, server, relay):
    """With pauses that kept doubling, the tenth try would come after half a minute."""
    name = make_and_see_it_watched(api, server, "awaited")
    relay.refusing = True
    relay.cut()
    api.label(name, LARGE)
    wait_for(lambda: server.metrics()["gpugate_namespace_watch_failures_total"] >= 10, "ten tries",
             timeout=20)
    assert len(logged(server, "cannot follow")) < 5
    relay.refusing = False
    eventually(lambda: size_of(server, name), "large")


def test_a_history_that_is_compacted(gpugate, tmp_path):
    """Without its own cache, the API server resumes a watch from what etcd still has."""
    with NamespaceCluster(["--watch-cache=false", "--etcd-compaction-interval=1s"]) as api, \
            Relay(api.port) as relay, Server(gpugate, tmp_path, ["default", POLICY],
                                             api.watch_flags(tmp_path, port=relay.port)) as server:
        name = make_and_see_it_watched(api, server, "compacted")
        relay.refusing = True
        relay.cut()
        api.label(name, LARGE)
        later = api.admin.get(NAMESPACES).require()["metadata"]["resourceVersion"]
        api.make("after-that")
        eventually(lambda: api.admin.get(NAMESPACES, resourceVersion=later,
                                         resourceVersionMatch="Exact").status, 410)
        assert size_of(server, name) == "small"
        relay.refusing = False
        eventually(lambda: size_of(server, name), "large")
        eventually(lambda: len(logged(server, "listed")), 2)


@pytest.mark.slow
def test_a_watch_that_falls_silent_is_opened_again(api, server, relay):
    name = make_and_see_it_watched(api, server, "silenced")
    relay.freeze()
    api.label(name, LARGE)
    assert size_of(server, name) == "small"
    wait_for(lambda: size_of(server, name) == "large", "a new watch", timeout=120, interval=1)
    assert "no answer" in "".join(logged(server, "cannot follow"))


def test_a_token_that_is_replaced(gpugate, api, relay, tmp_path):
    name = api.make("rotated", SMALL)
    with Server(gpugate, tmp_path, ["default", POLICY],
                api.watch_flags(tmp_path, api.allow("first"), relay.port)) as server:
        api.allow("first", ["create"])
        eventually(lambda: "forbidden" in size_of(server, "absent"), True)
        (tmp_path / "token").write_text(api.allow("second"))
        relay.cut()
        api.label(name, LARGE)
        eventually(lambda: size_of(server, name), "large")
        assert "it does not exist" in size_of(server, "absent")


@pytest.mark.parametrize("missing", ["get", "list", "watch"])
def test_a_missing_right_is_named_and_the_server_is_not_ready(gpugate, api, tmp_path, missing):
    account = f"cannot-{missing}"
    token = api.allow(account, [verb for verb in ("get", "list", "watch") if verb != missing])
    with Server(gpugate, tmp_path, ["default", POLICY], api.watch_flags(tmp_path, token),
                probe="/healthz") as server:
        wait_for(lambda: f'cannot {missing} resource "namespaces"' in "".join(
            logged(server, "cannot follow")), "the missing right to be named")
        assert server.get_plain("/readyz") == (503, "the namespaces have not been listed yet\n")
        if missing == "get":
            assert "cannot get" in size_of(server, "default")
        api.allow(account)
        eventually(lambda: server.get_plain("/readyz")[0], 200)


def test_a_burst_of_unknown_namespaces(api, server):
    known = make_and_see_it_watched(api, server, "in-a-burst")
    cached = server.metrics()["gpugate_namespaces_cached"]
    names = [known if number % 4 == 0 else f"unknown-{number}" for number in range(400)]
    with ThreadPoolExecutor(50) as pool:
        for name, size in zip(names, pool.map(lambda name: size_of(server, name), names)):
            assert size == "small" if name == known else f'namespace "{name}"' in size
    assert 0 < fetches(server, "absent") <= 300
    assert server.metrics()["gpugate_namespaces_cached"] == cached


@pytest.mark.slow
def test_the_memory_of_ten_thousand_namespaces(gpugate_release, api, tmp_path):
    def peak():
        with Server(gpugate_release, tmp_path, ["default", POLICY],
                    ["--threads", "4", *api.watch_flags(tmp_path)]) as server:
            assert "it does not exist" in size_of(server, "absent")
            assert {size_of(server, "default") for _ in range(100)} == {"large"}
            return server.metrics()["gpugate_namespaces_cached"], server.memory()

    few, before = peak()
    api.fill(10_000, lambda number: {
        **SMALL, "app.kubernetes.io/part-of": "kubeflow-profile", "istio-injection": "enabled",
        "pipelines.kubeflow.org/enabled": "true", "example.com/owner": f"user-{number}"})
    many, after = peak()
    print(f"{before / MB:.1f} MB with {few:.0f} namespaces, {after / MB:.1f} MB with {many:.0f}")
    assert many == few + 10_000 and after - before < 10 * MB and before < 16 * MB
