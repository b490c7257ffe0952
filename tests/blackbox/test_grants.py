"""How a grant is narrowed."""

import datetime

import pytest

from support.pods import container, host_path_pod, pod, privileged
from support.policies import grant

NVCR = "nvcr.io/nvidia/cuda:12"
POLICY = {"rules": {"baseline": "enforce"}, "grants": [
    grant("plain", "privileged"),
    grant("patterns", "privileged", account="ci-*", namespace="lab-*"),
    grant("paths", "hostPath", account="paths", hostPaths=[
        {"path": "/data/"}, {"path": "/opt/lib", "readOnly": True}, {"path": "/mnt/disk*/cache"}]),
    grant("capabilities", "capabilities", account="capabilities", capabilities=["IPC_LOCK"]),
    grant("images", "privileged", "hostNamespaces", account="images", images=["nvcr.io/nvidia/*"]),
    grant("empty", "hostPath", "capabilities", account="empty", hostPaths=[], capabilities=[]),
    grant("no-images", "*", account="empty", images=[]),
    grant("old", "privileged", account="old", expires="2020-02-29"),
    grant("any-image", "hostPath", account="pool", hostPaths=[{"path": "/a"}]),
    grant("any-path", "hostPath", account="pool", images=[NVCR]),
    grant("other-rule", "privileged", account="pool", hostPaths=[{"path": "/b"}]),
    grant("lapsed", "hostPath", account="pool", expires="2020-01-01"),
]}


@pytest.fixture
def server(webhook):
    return webhook(POLICY)


def adding(*names, account):
    return pod(container(securityContext={"capabilities": {"add": list(names)}}),
               serviceAccountName=account)


@pytest.mark.parametrize("namespace, account, allowed", [
    ("team", "trusted", True), ("other", "trusted", False), ("team", "trusted2", False),
    ("team", "trusted\0", False), ("team\0", "trusted", False), ("lab-1", "ci-a", True),
    ("lab-1", "trusted", False), ("team", "ci-a", False), ("team", "*", False)], ids=repr)
def test_namespace_and_account_must_both_match(server, namespace, account, allowed):
    outcome = server.validate(pod(privileged(), serviceAccountName=account), namespace)
    assert outcome.allowed == allowed


def test_the_account_is_the_pods_and_not_the_requesters(server):
    assert not server.validate(pod(privileged()), user="system:serviceaccount:team:trusted").allowed
    assert not server.validate(
        pod(privileged(), serviceAccountName="other", serviceAccount="trusted")).allowed


def test_the_audit_log_names_the_grant(server):
    assert server.validate(pod(privileged(), serviceAccountName="trusted")).audit == {
        "grants": "plain"}


@pytest.mark.parametrize("path, allowed", [
    ("/data", True), ("/data/", True), ("//data/./a", True), ("/data/a/b", True),
    ("/database", False), ("/", False), ("/data/../etc", False), ("/data/..", False),
    ("/data\0/x", False), ("", False), ("/Data", False),
    ("/mnt/disk1/cache/a", True), ("/mnt/disk1", False), ("/mnt/disk1/a/cache", False)], ids=repr)
def test_paths_are_cleaned_and_cut_at_slashes(server, path, allowed):
    assert server.validate(host_path_pod(path, serviceAccountName="paths")).allowed == allowed


@pytest.mark.parametrize("key", ["initContainers", "containers", "ephemeralContainers"])
@pytest.mark.parametrize("mode", [{}, {"readOnly": False}, {"readOnly": True}], ids=str)
def test_read_only_holds_for_every_mount(server, key, mode):
    old, new = (host_path_pod("/opt/lib", True, serviceAccountName="paths") for _ in range(2))
    new["spec"].setdefault(key, []).append(
        container("second", volumeMounts=[{"name": "host", "mountPath": "/x", **mode}]))
    request = {"old": old, "subResource": key.lower()} if key == "ephemeralContainers" else {}
    outcome = server.validate(new, **request)
    assert outcome.allowed == mode.get("readOnly", False)
    assert outcome.allowed or "only with readOnly mounts" in outcome.message


def test_capabilities(server):
    assert server.validate(adding("IPC_LOCK", "CHOWN", account="capabilities")).allowed
    outcome = server.validate(adding("IPC_LOCK", "SYS_ADMIN", "ALL", account="capabilities"))
    assert outcome.refusals == ["capabilities"] * 2
    assert "IPC_LOCK" not in outcome.message


@pytest.mark.parametrize("image, allowed", [
    (NVCR, True), ("nvcr.io/nvidia/k8s/dcgm@sha256:00", True), ("nvcr.io/nvidia-x/a", False),
    ("registry.example/nvcr.io/nvidia/cuda", False)])
def test_a_containers_field_needs_its_own_image(server, image, allowed):
    manifest = pod(privileged(image=image), container("other"), serviceAccountName="images")
    assert server.validate(manifest).allowed == allowed


@pytest.mark.parametrize("key", [None, "initContainers", "containers", "ephemeralContainers"])
def test_a_pods_field_needs_every_image(server, key):
    manifest = pod(container(image=NVCR), hostPID=True, serviceAccountName="images")
    if key:
        manifest["spec"].setdefault(key, []).append(container("other"))
    assert server.validate(manifest).refusals == ["hostNamespaces"] * bool(key)


def test_an_empty_list_allows_nothing(server):
    assert not server.validate(host_path_pod("/a", serviceAccountName="empty")).allowed
    assert not server.validate(adding("IPC_LOCK", account="empty")).allowed
    assert not server.validate(pod(privileged(), serviceAccountName="empty")).allowed


def test_grants_do_not_pool_their_parts(server):
    assert server.validate(host_path_pod("/a", serviceAccountName="pool")).allowed
    manifest = host_path_pod("/b", serviceAccountName="pool")
    assert server.validate(manifest).refusals == ["hostPath"]
    manifest["spec"]["containers"][0]["image"] = NVCR
    assert server.validate(manifest).audit == {"grants": "any-path"}


def test_an_expired_grant_is_named_and_not_recommended(server):
    outcome = server.validate(pod(privileged(), serviceAccountName="old"))
    assert outcome.message.endswith('Remove the field, or set serviceAccountName to trusted or pool'
                                    ' (grant "old" expired after 2020-02-29).')


def test_a_grant_holds_through_its_last_day(webhook):
    def today():
        return datetime.datetime.now(datetime.timezone.utc).date()

    day = today()
    server = webhook({"grants": [
        grant(name, "privileged", account=name, expires=str(day - datetime.timedelta(days)))
        for days, name in enumerate(["today", "yesterday"])]})
    assert not server.validate(pod(privileged(), serviceAccountName="yesterday")).allowed
    assert server.validate(pod(privileged(), serviceAccountName="today")).allowed or today() != day


@pytest.mark.parametrize("key", ["initContainers", "containers", "ephemeralContainers"])
def test_the_refusal_names_the_image_that_the_grant_does_not_cover(server, key):
    manifest = pod(container(image=NVCR), hostPID=True, serviceAccountName="images")
    manifest["spec"].setdefault(key, []).append(container("helper", image="helpers.example/a:1"))
    message = server.validate(manifest).message
    assert "helpers.example/a:1" in message and NVCR not in message
