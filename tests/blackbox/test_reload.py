"""The policy and the certificate change while the server runs."""

import datetime
import json
import signal
import ssl

import pytest

from blackbox.pki import issue
from blackbox.sockets import Clients, assert_serves
from blackbox.volume import Volume
from blackbox.webhook import Webhook
from support.pods import pod, privileged
from support.process import eventually

STRICT, LENIENT = b"rules: {privileged: enforce}\n", b"rules: {privileged: warn}\n"


@pytest.fixture(scope="module")
def root():
    return issue("root")


def pair(identity):
    return {"tls.crt": identity.pem, "tls.key": identity.key_pem()}


@pytest.fixture
def volume(tmp_path, root):
    return Volume(tmp_path, {"ca.crt": root.pem, "policy.yaml": STRICT,
                             **pair(issue("first", root))})


@pytest.fixture
def server(gpugate, volume):
    with Webhook(gpugate, volume.folder, ["default", volume.folder / "policy.yaml"]) as running:
        yield running


def admits_privilege(server):
    return server.admit(pod(privileged())).allowed


def served(server):
    with Clients(server) as clients:
        return clients.tls().getpeercert(binary_form=True)


def reloads(server, kind, result):
    return server.metrics()[f'gpugate_reloads_total{{kind="{kind}",result="{result}"}}']


def is_current(server, kind):
    return server.metrics()[f'gpugate_last_reload_successful{{kind="{kind}"}}']


def errors(server):
    return [json.dumps(line) for line in server.log() if line["level"] == "error"]


def test_the_policy_follows_a_symlink_swap(server, volume, cli):
    assert not admits_privilege(server)
    volume.update({"policy.yaml": LENIENT})
    eventually(lambda: reloads(server, "policy", "success"), 1)
    assert admits_privilege(server)
    digest = json.loads(cli("policy", "-o", "json",
                            policies=["default", "policy.yaml"]).stdout)["digest"]
    assert [name for name in server.metrics() if name.startswith("gpugate_policy_info")] == [
        f'gpugate_policy_info{{digest="{digest}"}}']
    assert reloads(server, "certificate", "success") == 0


def test_a_policy_edited_in_place_to_the_same_size(server, volume):
    (volume.folder / "policy.yaml").write_bytes(LENIENT.ljust(len(STRICT)))
    eventually(lambda: admits_privilege(server), True)


@pytest.mark.parametrize("content, cause", [
    (b"rules:\n  privileged: wran\n", "policy.yaml:2"), (None, "No such file"), (b"", "policy.yaml")
], ids=["typo", "missing", "truncated"])
def test_a_bad_policy_leaves_the_last_good_one(server, volume, content, cause):
    volume.update({"policy.yaml": LENIENT})
    eventually(lambda: admits_privilege(server), True)
    volume.update({"policy.yaml": content})
    eventually(lambda: [cause in line for line in errors(server)], [True], timeout=20)
    assert (reloads(server, "policy", "failure"), is_current(server, "policy")) == (1, 0)
    assert admits_privilege(server) and server.get_plain("/readyz")[0] == 200

    volume.update({"policy.yaml": LENIENT})
    eventually(lambda: is_current(server, "policy"), 1)


def test_files_come_and_go_in_a_folder(gpugate, folder):
    volume = Volume(folder / "policy", {"b.yaml": STRICT})
    with Webhook(gpugate, folder, ["default", volume.folder]) as server:
        steps = [({"c.yaml": LENIENT}, True), ({"c.yaml": None, "a.yaml": LENIENT}, False),
                 ({"b.yaml": None}, True), ({"a.yaml": STRICT, "d.yaml": b"{}"}, False)]
        for count, (changes, admitted) in enumerate(steps, 1):
            volume.update(changes)
            eventually(lambda: reloads(server, "policy", "success"), count)
            assert admits_privilege(server) == admitted
        assert not errors(server)

        volume.update({"a.yaml": LENIENT, "team.yaml": b"rules:\n  privileged: wran\n"})
        eventually(lambda: ["policy/team.yaml:2" in line for line in errors(server)], [True])
        assert not admits_privilege(server)
        volume.update({"team.yaml": None, "renamed.yaml": volume.files["team.yaml"]})
        eventually(lambda: ["renamed.yaml:2" in line for line in errors(server)], [False, True])
        volume.update({"renamed.yaml": None})
        eventually(lambda: admits_privilege(server), True)


def test_a_selector_is_not_reloaded_without_the_watch(server, volume):
    volume.update({"policy.yaml": b"namespaceSets: {a: {matchLabels: {a: b}}}\n"
                                  b"tenants: [{namespaces: ['@a'], maxGPUsPerPod: 1}]\n" + LENIENT})
    eventually(lambda: ["--watch-namespaces" in line for line in errors(server)], [True])
    assert not admits_privilege(server)


def test_the_certificate_follows_a_symlink_swap(server, volume, root):
    second = issue("second", root, algorithm="rsa", days=(-1, 60))
    with Clients(server) as clients:
        kept = clients.tls()
        volume.update(pair(second))
        eventually(lambda: served(server), second.der)
        assert_serves(kept)
    expiry = second.certificate.not_valid_after.replace(tzinfo=datetime.timezone.utc)
    assert server.metrics()["gpugate_certificate_expiry_timestamp_seconds"] == expiry.timestamp()


def test_a_bad_certificate_leaves_the_last_good_one(server, volume, root):
    first = ssl.PEM_cert_to_DER_cert(volume.files["tls.crt"].decode())
    second = issue("second", root)
    faults = [{"tls.crt": second.pem}, {"tls.crt": second.pem[:200]},
              pair(issue("expired", root, days=(-9, -2))), {**pair(second), "tls.key": None}]
    for count, files in enumerate(faults, 1):
        volume.update(files)
        eventually(lambda: len(errors(server)), count, timeout=20)
        assert reloads(server, "certificate", "failure") == count
        assert served(server) == first and not is_current(server, "certificate")
    volume.update(pair(second))
    eventually(lambda: (served(server), is_current(server, "certificate")), (second.der, 1))


SECONDS = 1 / 86400


@pytest.mark.parametrize("early", ["leaf", "middle"])
def test_a_certificate_waits_until_it_is_valid(server, volume, root, early):
    first = served(server)
    days = {"leaf": (-1, 30), "middle": (-1, 30), early: (6 * SECONDS, 30)}
    middle = issue("middle", root, authority=True, days=days["middle"])
    leaf = issue("leaf", middle, days=days["leaf"])
    volume.update({**pair(leaf), "tls.crt": leaf.pem + middle.pem})
    server.process.send_signal(signal.SIGHUP)
    eventually(lambda: ["not valid until" in line for line in errors(server)], [True])
    assert served(server) == first
    # The client checks the dates, so each of these fails if the change comes too soon.
    eventually(lambda: served(server), leaf.der)
    eventually(lambda: is_current(server, "certificate"), 1)
    assert len(errors(server)) == 1


def test_an_expired_chain_replaces_only_a_certificate_that_is_no_better(server, volume, root):
    brief, lasting = issue("brief", root, days=(-1, 6 * SECONDS)), issue("lasting", root)
    volume.update(pair(brief))
    eventually(lambda: served(server), brief.der)
    lapsed = issue("lapsed", root, authority=True, days=(-9, -2))
    volume.update({**pair(lasting), "tls.crt": lasting.pem + lapsed.pem})
    server.process.send_signal(signal.SIGHUP)
    eventually(lambda: ["expired on" in line for line in errors(server)], [True])
    eventually(lambda: reloads(server, "certificate", "success"), 2)
    assert served(server) == lasting.der
