"""Reviews at and over the limits of size, memory and nesting."""

import concurrent.futures
import contextlib
import json
import time

import pytest

from blackbox.sockets import Clients, assert_serves, head, read_response, unread_bytes
from blackbox.webhook import Webhook
from support.pods import ARM64, container, env, gpu_pod, pod, privileged, review, workload
from support.process import eventually
from support.server import patched

MIB = 1024 * 1024
MEMORY_LIMIT = 256 * MIB
# So that a pod is judged the same whether or not it was mutated first.
UNHIDDEN = {"hideUnrequestedGPUs": False}
JSON = {"Content-Type": "application/json"}


def as_go_writes(value):
    return json.dumps(value, separators=(",", ":")).replace("<", "\\u003c").encode()


def long_strings(count, length, **fields):
    values = env(**{f"V{number}": "<" * length for number in range(count)})
    return pod(container(gpus=1, env=values, **fields))


def with_raw(key, text, **request):
    """A review of a privileged pod whose spec has `key`, with the JSON `text` as its value."""
    return as_go_writes(review(pod(privileged(), **{key: "HERE"}), **request)).replace(
        b'"HERE"', text)


def empty_objects(count):
    return b"[" + b"{}," * (count - 1) + b"{}]"


def refusal(server, body):
    response = server.review("/validate", body)
    assert not response["allowed"]
    return response["status"]["message"]


@pytest.fixture(scope="module")
def server(gpugate_release, tmp_path_factory):
    """Sanitizers change what fits in memory, so these use the optimised binary."""
    with Webhook(gpugate_release, tmp_path_factory.mktemp("large"), ["default", UNHIDDEN],
                 flags=["--threads", "4"]) as running:
        yield running


@pytest.fixture(autouse=True)
def within_memory(server):
    yield
    assert server.admit(gpu_pod()).changed
    assert server.memory() < MEMORY_LIMIT


@pytest.mark.parametrize("count, length", [(1, 3_000_000), (3000, 1000)])
def test_an_18_mb_review_gets_the_right_answer(server, count, length):
    manifest = long_strings(count, length, securityContext={"privileged": True})
    body = as_go_writes(review(manifest))
    assert len(body) > 18_000_000
    result = patched(manifest, server.review("/mutate", body))
    assert len(result["spec"]["containers"][0]["env"]) == count + 1
    assert "is privileged" in refusal(server, body)
    assert server.review("/validate", as_go_writes(review(long_strings(count, length))))["allowed"]


def test_a_large_update_is_read_under_the_sanitizers(webhook):
    manifest = long_strings(1, 1_400_000, securityContext={"privileged": True})
    assert webhook().review("/validate", as_go_writes(review(manifest, old=manifest)))["allowed"]


def test_32_mib_is_the_limit(server):
    body = as_go_writes(review(pod(privileged())))
    assert "is privileged" in refusal(server, body.ljust(32 * MIB))
    status, _, text = server.post("/validate", body.ljust(32 * MIB + 1))
    assert status == 413 and b"32 MiB" in text and text.count(b"\n") == 1


def test_the_limit_holds_for_a_chunked_body(server):
    with contextlib.closing(server.connect()) as connection:
        connection.request("POST", "/validate", iter([b" " * MIB] * 40), JSON)
        assert connection.getresponse().status == 413


@pytest.mark.parametrize("length, more", [(40 * MIB, "Expect: 100-continue\r\n"), (2 ** 40, "")])
def test_an_announced_excess_is_refused_before_it_is_sent(server, length, more):
    with Clients(server) as clients:
        assert read_response(clients.tls(head(length, more)))[0] == 413


def test_a_storable_pod_of_empty_objects_gets_the_right_answer(server):
    volumes = [{"name": "v", "projected": {"sources": [{}] * 600_000}}]
    body = as_go_writes(review(pod(privileged(), volumes=volumes), old=pod(volumes=volumes)))
    assert "is privileged" in refusal(server, body)


@pytest.mark.parametrize("key", ["tolerations", "initContainers", "volumes", "unknown"])
def test_megabytes_of_empty_objects_are_judged_or_name_the_limit(server, key):
    body = with_raw(key, empty_objects(3_000_000))
    message = refusal(server, body)
    assert "is privileged" in message or "limit of 72 MiB" in message
    assert "patch" not in server.review("/mutate", body)


def test_a_workload_over_the_limit_is_warned_and_not_refused(server):
    body = as_go_writes(review(workload("Job", pod(tolerations="HERE"))))
    response = server.review("/validate", body.replace(b'"HERE"', empty_objects(3_000_000)))
    assert response["allowed"] and "limit" in response["warnings"][0]


def test_a_refusal_of_very_many_violations_can_be_stored(server):
    message = refusal(server, as_go_writes(review(
        pod(*[privileged(f"c{number}") for number in range(15_000)]))))
    listed = message.count("\n- privileged")
    assert len(message) < MIB and message.endswith(f"and {15_000 - listed} more")


def test_a_pod_too_large_to_mutate_is_refused_and_not_half_set_up(server):
    crowd = pod(*[container(f"c{number}", gpus=1) for number in range(15_000)], nodeSelector=ARM64)
    response = server.review("/mutate", review(crowd, "nvidia"))
    assert not response["allowed"] and "limit of 72 MiB" in response["status"]["message"]


@pytest.mark.parametrize("opening, closing", [(b"[", b"]"), (b'{"a":', b"}")])
def test_nesting(webhook, opening, closing):
    def nested(depth):
        return with_raw("unknown", opening * depth + b"1" + closing * depth)

    assert "is privileged" in refusal(webhook(), nested(90))
    for depth in 101, 1_000_000:
        assert "limit of 100 levels" in refusal(webhook(), nested(depth))
    assert webhook().post("/validate", opening * 1_000_000)[0] == 400


def send(server, body, attempts):
    """The response, or None if each attempt got 503. It waits between them as it is told to."""
    for _ in range(attempts):
        with contextlib.closing(server.connect()) as connection:
            connection.request("POST", "/validate", body, JSON)
            response = connection.getresponse()
            text = response.read()
        if response.status != 503:
            assert response.status == 200, text
            return json.loads(text)["response"]
        time.sleep(int(response.headers["Retry-After"]))
    return None


@pytest.mark.parametrize("attempts, answered", [
    (1, 1), pytest.param(200, 20, marks=pytest.mark.slow)], ids=["once", "until answered"])
@pytest.mark.parametrize("make", [
    lambda: as_go_writes(review(long_strings(1, 3_000_000, securityContext={"privileged": True}))),
    lambda: with_raw("tolerations", empty_objects(300_000))], ids=["18 MB", "empty objects"])
def test_twenty_at_once(server, make, attempts, answered):
    body, small = make(), 0
    with concurrent.futures.ThreadPoolExecutor(20) as pool:
        answers = [pool.submit(send, server, body, attempts) for _ in range(20)]
        while concurrent.futures.wait(answers, 0.05).not_done:
            assert "privileged" in server.validate(pod(privileged())).refusals
            small += 1
    responses = [answer.result() for answer in answers if answer.result()]
    assert small and len(responses) >= answered
    assert not any(response["allowed"] for response in responses)


@pytest.mark.parametrize("clients, stalled, size",
                         [(21, 16 * MIB // 21, 40_000), (3, 30 * MIB, 30 * MIB)],
                         ids=["medium", "large"])
def test_a_review_takes_the_room_of_stalled_uploads(server, clients, stalled, size):
    body = as_go_writes(review(pod(privileged())))
    with Clients(server) as crowd:
        connections = [crowd.tls(head(stalled) + body.ljust(stalled - 1)) for _ in range(clients)]
        eventually(lambda: unread_bytes(server), 0)
        assert not send(server, body.ljust(size), 1)["allowed"]
        for connection in connections:
            connection.sendall(b" ")
        answers = {(status, headers["Retry-After"])
                   for status, headers, _ in map(read_response, connections)}
    assert (503, "1") in answers and answers <= {(200, None), (503, "1")}


def test_abandoned_bodies_free_their_room(server):
    body = as_go_writes(review(pod(privileged()))).ljust(30 * MIB)
    with Clients(server) as clients:
        clients.tls(head(len(body)) + body[:-1])
        assert_serves(clients.tls())
        assert server.validate(long_strings(1, 200_000)).allowed
    assert not send(server, body, 30)["allowed"]
