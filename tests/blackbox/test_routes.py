"""HTTP's side of a review, and input that is not one."""

import json

import pytest

from support.pods import GPU, container, gpu_pod, hidden, pod, privileged, review

JSON = {"Content-Type": "application/json"}
GOOD = json.dumps(review(pod())).encode()
BAD = json.dumps(review(pod(privileged()))).encode()


@pytest.fixture
def server(webhook):
    """Fails the test unless the server goes on serving."""
    yield webhook()
    assert webhook().admit(gpu_pod()).changed


def fetch(server, method, path, body=None, **options):
    connection = server.connect()
    try:
        connection.request(method, path, body, JSON, **options)
        response = connection.getresponse()
        return response.status, response.headers, response.read()
    finally:
        connection.close()


def assert_one_line(answer, status, cause):
    assert answer[0] == status
    line, = answer[2].decode().splitlines()
    assert cause in line


@pytest.mark.parametrize("path", ["/mutate", "/validate"])
def test_the_answer_has_the_requests_uid(server, path):
    status, headers, body = server.post(f"{path}?timeout=5s", review(gpu_pod(), uid='a"é'))
    answer = json.loads(body)
    assert (status, headers["Content-Type"]) == (200, "application/json")
    assert (answer["apiVersion"], answer["kind"]) == ("admission.k8s.io/v1", "AdmissionReview")
    assert answer["response"]["uid"] == 'a"é'
    assert answer["response"].get("patchType") == ("JSONPatch" if path == "/mutate" else None)


def test_no_change_means_neither_patch_nor_patch_type(server):
    assert set(server.review("/mutate", review(hidden(pod())))) == {"uid", "allowed"}


def test_connections_are_kept(server):
    connection = server.connect()
    connection.connect()
    first = connection.sock
    for body in GOOD, b"{", GOOD:
        connection.request("POST", "/validate", body, JSON)
        connection.getresponse().read()
        assert connection.sock is first
    connection.close()


def test_a_chunked_body(server):
    status, _, body = fetch(server, "POST", "/validate", iter([BAD[:99], BAD[99:]]))
    assert status == 200 and "is privileged" in body.decode()


@pytest.mark.parametrize("path, secure, plain", [
    ("/healthz", 200, 200), ("/readyz", 200, 200), ("/metrics", 404, 200), ("/", 404, 404),
    ("/validate", 405, 404), ("/mutate", 405, 404), ("/validate/", 404, 404)])
def test_what_each_port_serves(server, path, secure, plain):
    assert (fetch(server, "GET", path)[0], server.get_plain(path)[0]) == (secure, plain)


def test_wrong_paths_methods_and_types_are_explained(server):
    assert_one_line(server.post("/admit", GOOD), 404, "/mutate")
    assert_one_line(server.post("/healthz", GOOD), 405, "GET")
    answer = fetch(server, "PUT", "/mutate", GOOD)
    assert_one_line(answer, 405, "POST")
    assert answer[1]["Allow"] == "POST"
    for media in "text/plain", "application/jsonp":
        assert_one_line(server.post("/mutate", GOOD, {"Content-Type": media}), 415,
                        "application/json")
    assert server.post("/mutate", GOOD,
                       {"Content-Type": "application/json; charset=utf-8"})[0] == 200


@pytest.mark.parametrize("path", ["/mutate", "/validate"])
@pytest.mark.parametrize("body, cause", [
    (b"", "not JSON"), (b"kind: AdmissionReview", "not JSON"), (GOOD[:-1], "not JSON"),
    (GOOD + GOOD, "not JSON"), (GOOD + b"\0", "not JSON"),
    (GOOD.replace(b"app", b"a\xffp"), "not JSON"),
    (b"[]", "AdmissionReview"), (b"null", "review"), (pod(), "AdmissionReview"),
    ({**review(pod()), "apiVersion": "admission.k8s.io/v1beta1"}, "apiVersion"),
    ({**review(pod()), "request": None}, "no request"),
    ({**review(pod()), "request": []}, "no request"),
    (review(pod(), uid=7), "uid"),
    (BAD.replace(b"true", b'true, "privileged": false'), "duplicate"),
], ids=lambda value: value if isinstance(value, str) else "")
def test_what_is_not_a_review_gets_400(server, path, body, cause):
    assert_one_line(server.post(path, body), 400, cause)


@pytest.mark.parametrize("change, cause", [
    ({"object": None}, "no object"),
    ({"object": "pod"}, "object"),
    ({"object": {}}, "spec"),
    ({"operation": "UPDATE"}, "oldObject"),
    ({"operation": "UPDATE", "oldObject": pod(containers=7)}, "oldObject.spec.containers"),
    ({"operation": "CONNECT"}, "CONNECT"),
    ({"operation": None}, "operation"),
    ({"namespace": ""}, "namespace"),
    ({"kind": {"group": "", "version": "v1", "kind": "Service"}}, "Service"),
    ({"kind": {"group": "example.com", "version": "v1", "kind": "Deployment"}}, "example.com"),
    ({"kind": {"group": "apps", "version": "v1", "kind": "Deployment"}}, "Pod"),
    ({"userInfo": {"groups": "system:nodes"}}, "groups"),
    ({"object": pod(containers={"0": privileged()})}, "spec.containers"),
    ({"object": pod(containers=["app"])}, "spec.containers[0]"),
    ({"object": pod(initContainers="none")}, "spec.initContainers"),
    ({"object": pod(container(securityContext={"privileged": "true"}))}, "privileged"),
    ({"object": pod(container(securityContext={"privileged": 1}))}, "privileged"),
    ({"object": pod(container(securityContext=[{"privileged": True}]))}, "securityContext"),
    ({"object": pod(container(gpus=1, env={"A": "1"}))}, "env"),
    ({"object": pod(container(resources={"limits": {GPU: "many"}}))}, GPU),
    ({"object": pod(hostPID="yes")}, "hostPID"),
    ({"object": pod(serviceAccountName=["a"])}, "serviceAccountName"),
    ({"object": pod(volumes=[{"name": "v", "hostPath": "/"}])}, "hostPath"),
], ids=lambda value: value if isinstance(value, str) else "")
def test_what_cannot_be_read_is_left_alone_and_refused(server, change, cause):
    request = review(pod(), **change)
    mutation, validation = server.review("/mutate", request), server.review("/validate", request)
    assert mutation["allowed"] and "patch" not in mutation
    assert not validation["allowed"]
    assert validation["status"]["code"] == 403 and cause in validation["status"]["message"]


def test_null_lists_are_empty(server):
    assert not server.admit(pod(containers=None)).changed
    outcome = server.admit(pod(privileged(env=None, ports=None, volumeMounts=None), volumes=None,
                               initContainers=None, ephemeralContainers=None, tolerations=None))
    assert outcome.refusals == ["privileged"]


@pytest.mark.parametrize("old, new", [
    (b'"privileged"', rb'"privil\u0065ged"'),
    (b'"securityContext"', rb'"\u0073ecurityContext"'),
    (b'"privileged": true', rb'"privileged": true, "privileged\u0000": false'),
    (b'"spec"', rb'"status": "\\", "a": "\"managedFields\": [", "spec"'),
    (b'"name": "pod"', rb'"managedFields": [{"a": "]}\"", "b": {"spec": []}}]'),
])
def test_spelling_does_not_hide_a_field(server, old, new):
    assert old in BAD
    response = server.review("/validate", BAD.replace(old, new))
    assert not response["allowed"] and "privileged" in response["status"]["message"]


def test_nul_in_values_and_keys_is_read_and_kept(server):
    manifest = pod(container(gpus=1, env=[{"name": "A", "value": "a\0b"}]), annotations={"a": "\0"},
                   volumes=[{"name": "v", "csi": {"volumeAttributes": {"k\0": "1", "k": "2"}}}])
    outcome = server.admit(manifest)
    assert outcome.allowed and outcome.changed
    assert outcome.first["env"][-1]["value"] == "a\0b"
    assert outcome.spec["volumes"] == manifest["spec"]["volumes"]
