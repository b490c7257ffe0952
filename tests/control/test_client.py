"""The API client, as `gpugate control --accounts` uses it against the real API server."""

import base64
import json
import os
import sys
from urllib.parse import parse_qs, urlsplit

import pytest

from support.policies import profile
from support.process import launcher, run, wait_for
from support.relay import Answer, relay
from support.server import policy_flags
from support.tunnel import tunnel
from support.writer import address_of, kubeconfig, running, token_of

PLUGIN_API = "client.authentication.k8s.io/v1"


@pytest.fixture(scope="module")
def token(cluster):
    cluster.kubectl("create", "serviceaccount", "client")
    cluster.kubectl("create", "clusterrolebinding", "client", "--clusterrole=cluster-admin",
                    "--serviceaccount=default:client")
    return token_of(cluster, "client", "default")


class Errand:
    """Has gpugate make one account in a new namespace."""

    def __init__(self, cluster, binary, folder, namespace):
        self._cluster = cluster
        self._folder = folder
        self.namespace = namespace
        policy = {"profiles": [profile("p", {"namespaces": [namespace]},
                                       serviceAccountName="made")]}
        self.command = [binary, "control", "--accounts", *policy_flags([policy], folder)]

    def run(self, cluster, user=None, **variables):
        return self.run_with("--kubeconfig", kubeconfig(self._folder / "config", cluster, user),
                             **variables)

    def run_with(self, *flags, **variables):
        return run(*self.command, "--once", *flags, check=False,
                   env={"PATH": os.environ["PATH"], **variables})

    def is_done(self):
        return self._cluster.admin.get(
            f"/api/v1/namespaces/{self.namespace}/serviceaccounts/made").ok

    def assert_done(self, done):
        assert (done.returncode, self.is_done()) == (0, True), done.stderr

    def assert_fails(self, done, cause):
        assert (done.returncode, self.is_done()) == (2, False)
        assert cause in done.stderr.replace('\\"', '"')


@pytest.fixture
def errand(cluster, gpugate, tmp_path, namespace):
    return Errand(cluster, gpugate, tmp_path, namespace("zz-client"))


def encoded(path):
    return base64.b64encode(path.read_bytes()).decode()


def test_pem_as_data(cluster, errand, client_authority):
    errand.assert_done(errand.run(
        {"server": f"https://127.0.0.1:{cluster.port}/",
         "certificate-authority-data": encoded(cluster.ca_file)},
        {"client-certificate-data": encoded(client_authority[0]),
         "client-key-data": encoded(client_authority[1])}))


def test_paths_start_at_the_kubeconfig(cluster, errand, client_authority, tmp_path):
    for name, source in zip(("crt", "key", "ca"), (*client_authority, cluster.ca_file)):
        (tmp_path / name).write_bytes(source.read_bytes())
    errand.assert_done(errand.run({**address_of(cluster), "certificate-authority": "ca"},
                                  {"client-certificate": "crt", "client-key": "key"}))


def test_the_server_is_verified(cluster, errand, token, client_authority):
    address, user = address_of(cluster), {"token": token}
    for wrong in ({"certificate-authority": str(client_authority[0])},
                  {"certificate-authority": None}, {"tls-server-name": "other.example"}):
        errand.assert_fails(errand.run({**address, **wrong}, user), "certificate")
    errand.assert_done(errand.run({**address, "tls-server-name": "kubernetes.default"}, user))


def test_verification_can_be_skipped(cluster, errand, token):
    errand.assert_done(errand.run(
        {"server": address_of(cluster)["server"], "insecure-skip-tls-verify": True},
        {"token": token}))


@pytest.mark.parametrize("scheme", ["socks5", "http"])
def test_proxy_url_resolves_the_name_whatever_no_proxy_says(cluster, errand, token, scheme):
    with tunnel(cluster.port) as (port, asked):
        errand.assert_done(errand.run(
            {**address_of(cluster), "server": "https://kubernetes.default:443",
             "proxy-url": f"{scheme}://127.0.0.1:{port}"}, {"token": token},
            NO_PROXY="*", no_proxy="*"))
    assert set(asked) == {"kubernetes.default"}


def test_a_user_who_acts_as_another_has_only_that_ones_rights(cluster, errand, token):
    errand.assert_fails(errand.run(address_of(cluster), {"token": token, "as": "nobody"}),
                        'User "nobody" cannot list resource "namespaces"')
    errand.assert_done(errand.run(
        address_of(cluster), {"token": token, "as": "nobody", "as-groups": ["system:masters"]}))


def test_the_first_file_of_kubeconfig_wins(cluster, errand, token, tmp_path):
    first = tmp_path / "first"
    first.write_text(f"users:\n- name: it\n  user:\n    token: {token}\nclusters: null\n")
    second = kubeconfig(tmp_path / "second", address_of(cluster), {"token": "wrong"})
    errand.assert_fails(errand.run_with(KUBECONFIG=f"{second}:{first}"), "status 401")
    errand.assert_done(errand.run_with(KUBECONFIG=f"{tmp_path}/absent:{first}::{second}"))


def test_the_flag_then_the_variable_then_home(cluster, errand, token, tmp_path):
    (tmp_path / ".kube").mkdir()
    good = kubeconfig(tmp_path / ".kube/config", address_of(cluster), {"token": token})
    bad = kubeconfig(tmp_path / "bad", address_of(cluster), {"token": "wrong"})
    errand.assert_fails(errand.run_with(), "no cluster to ask")
    errand.assert_fails(errand.run_with(KUBECONFIG="/absent", HOME=tmp_path), "no file that exists")
    errand.assert_fails(errand.run_with("--kubeconfig", bad, KUBECONFIG=good), "status 401")
    errand.assert_fails(errand.run_with(KUBECONFIG=bad, HOME=tmp_path), "status 401")
    errand.assert_done(errand.run_with(HOME=tmp_path))


@pytest.mark.parametrize("text, cause", [
    ("", "no current-context"), ("[1, 2]", "no current-context"), ("a: [", "config:"),
    ("current-context: x", 'no context "x"'),
    ("{current-context: x, contexts: [7, {name: x}]}", 'no cluster ""'),
    ("{current-context: x, contexts: [{name: x, context: {cluster: c}}], clusters: [{name: c,"
     " cluster: {server: 'ftp://127.0.0.1'}}]}", "must start with https://")])
def test_a_bad_kubeconfig(errand, tmp_path, text, cause):
    (tmp_path / "config").write_text(text)
    errand.assert_fails(errand.run_with("--kubeconfig", tmp_path / "config"), cause)


@pytest.mark.parametrize("user, cause", [
    ({"auth-provider": {"name": "oidc"}}, "auth-provider is not supported"),
    ({"client-key-data": "*"}, "client-key-data is not base64"),
    ({"tokenFile": "/absent"}, "/absent: No such file"),
    ({"as": "a\r\nHost: b"}, "one line"),
    ({"exec": {"command": "x"}}, "needs a command and an apiVersion"),
    ({"exec": {"apiVersion": PLUGIN_API, "command": "absent-plugin", "installHint": "Get it."}},
     '"absent-plugin" cannot run: No such file or directory. Get it.'),
    ({"exec": {"apiVersion": PLUGIN_API, "command": "false"}}, "exited with status 1"),
    ({"exec": {"apiVersion": PLUGIN_API, "command": "yes"}}, "printed too much"),
    ({"exec": {"apiVersion": PLUGIN_API, "command": "true"}}, "did not print an ExecCredential"),
    ({"exec": {"apiVersion": PLUGIN_API, "command": "true", "interactiveMode": "Always"}},
     "needs a terminal")])
def test_a_bad_user(cluster, errand, user, cause):
    errand.assert_fails(errand.run(address_of(cluster), user), cause)


def plugin(folder, *statuses, **fields):
    """A user whose plugin gives these in turn, then the last again, and records its calls."""
    launcher(folder / "plugin", sys.executable, "-c", f"""
import json, os, sys
with open({str(folder / "calls")!r}, "a+") as calls:
    calls.write(json.dumps([sys.argv[1:], os.environ["SITE"],
                            json.loads(os.environ["KUBERNETES_EXEC_INFO"])]) + "\\n")
    calls.seek(0)
    status = {statuses!r}[:len(calls.readlines())][-1]
print(json.dumps({{"apiVersion": {PLUGIN_API!r}, "kind": "ExecCredential", "status": status}}))
""")
    return {"exec": {"apiVersion": PLUGIN_API, "command": "./plugin", "args": ["a b", "$HOME"],
                     "env": [{"name": "SITE", "value": "west"}], **fields}}


def calls(folder):
    return [json.loads(line) for line in (folder / "calls").read_text().splitlines()]


def test_a_plugin_runs_once_and_is_told_what_kubectl_tells(cluster, errand, token, tmp_path):
    user = plugin(tmp_path, {"token": token, "expirationTimestamp": "2999-01-01T00:00:00.5+02:00"},
                  provideClusterInfo=True, interactiveMode="IfAvailable")
    errand.assert_done(errand.run(address_of(cluster), user))
    cluster.kubectl("get", "--raw=/api", f"--kubeconfig={tmp_path / 'config'}", user="it")
    ours, kubectls = calls(tmp_path)
    for _, _, told in ours, kubectls:
        told["spec"]["cluster"] = {key: value for key, value in told["spec"]["cluster"].items()
                                   if value}
    assert ours == kubectls


def test_a_plugin_runs_again_after_a_401_and_at_expiry(cluster, errand, token, tmp_path):
    user = plugin(tmp_path, {"token": "revoked"},
                  {"token": token, "expirationTimestamp": "2001-01-01T00:00:00Z"}, {"token": token})
    errand.assert_done(errand.run(address_of(cluster), user))
    assert len(calls(tmp_path)) == 3


def test_a_plugin_may_give_a_certificate(cluster, errand, client_authority, tmp_path):
    user = plugin(tmp_path, {"token": "revoked"},
                  {"clientCertificateData": client_authority[0].read_text(),
                   "clientKeyData": client_authority[1].read_text()})
    errand.assert_done(errand.run(address_of(cluster), user))


def test_a_plugin_that_hangs_does_not_delay_stopping(cluster, errand, tmp_path):
    config = kubeconfig(tmp_path / "config", address_of(cluster), {"exec": {
        "apiVersion": PLUGIN_API, "command": "sh",
        "args": ["-c", f"touch {tmp_path}/began; exec sleep 300"]}})
    with running([*errand.command, "--kubeconfig", config], tmp_path / "log", ready=False):
        wait_for((tmp_path / "began").exists, "the plugin")


def test_a_token_file_is_read_again(cluster, errand, token, tmp_path):
    (tmp_path / "token").write_text("expired\n")
    config = kubeconfig(tmp_path / "config", address_of(cluster), {"tokenFile": "token"})
    with running([*errand.command, "--kubeconfig", config], tmp_path / "log", False) as writer:
        wait_for(lambda: any("status 401" in each for each in writer.messages()), "a 401")
        assert writer.get("/readyz") is None
        (tmp_path / "token").write_text(token + "\n")
        wait_for(lambda: writer.get("/readyz"), "readiness")
    assert errand.is_done()


def test_no_credential_goes_over_plain_http(cluster, errand):
    seen = []
    with relay(cluster.admin, lambda request, forward: seen.append(request) or forward()) as url:
        errand.assert_done(errand.run({"server": url}, {"token": "secret"}))
    assert seen and not any("Authorization" in request.headers for request in seen)


@pytest.mark.parametrize("status", [429, 503])
def test_it_comes_back_when_told_to(cluster, errand, status):
    busy = [Answer(status, headers=[("Retry-After", "1")])]
    with relay(cluster.admin, lambda _, forward: busy.pop() if busy else forward()) as url:
        errand.assert_done(errand.run({"server": url}))


@pytest.mark.parametrize("spoil, cause", [
    (lambda body: Answer(200, body, cut=2), "the answer was cut short"),
    (lambda body: Answer(200, body[:-2]), "invalid JSON"),
    (lambda _: Answer(200, b"<html>Log in</html>"), "not a list of namespaces"),
    (lambda _: Answer(200, b'{"a": 1}'), "not a list of namespaces"),
    (lambda _: Answer(502, b"Bad \x1b[2Jgateway"), "status 502"),
    (lambda _: Answer(429, headers=[("Retry-After", "3600")]), "status 429")])
def test_a_list_that_is_not_whole_is_not_acted_on(cluster, errand, spoil, cause):
    with relay(cluster.admin, lambda _, forward: spoil(json.dumps(forward().body).encode())) as url:
        done = errand.run({"server": url})
    errand.assert_fails(done, cause)
    assert "\x1b" not in done.stderr


def test_a_list_goes_on_after_its_history_is_compacted(cluster, errand, namespace):
    """The relay only shortens the pages and holds one back. The 410 is the API server's."""
    statuses = []

    def hook(request, forward):
        url = urlsplit(request.path)
        if url.path != "/api/v1/namespaces":
            return forward()
        request.path = request.path.replace("limit=500", "limit=3")
        if "continue" in parse_qs(url.query) and 410 not in statuses:
            wait_for(lambda: namespace("churn") and forward().status == 410, "compaction",
                     interval=1)
        answer = forward()
        statuses.append(answer.status)
        return answer

    with relay(cluster.admin, hook) as url:
        errand.assert_done(errand.run({"server": url}))
    assert statuses[:3] == [200, 410, 200]


@pytest.mark.parametrize("name", ["..", "a/b", "a%2Fb"])
def test_a_name_cannot_lead_to_another_path(cluster, gpugate, tmp_path, name):
    seen = []
    with relay(cluster.admin, lambda request, forward: seen.append(request) or forward()) as url:
        done = run(gpugate, "control", "--certificates", "--once", "--name", name, "--kubeconfig",
                   kubeconfig(tmp_path / "config", {"server": url}), check=False)
    assert (done.returncode, seen) == (2, [])
    assert "cannot be the name of an object" in done.stderr


def test_a_name_is_escaped(cluster, gpugate, tmp_path):
    seen = []
    with relay(cluster.admin, lambda request, forward: seen.append(request) or forward()) as url:
        run(gpugate, "control", "--certificates", "--once", "--name", "a?watch=1 #é",
            "--kubeconfig", kubeconfig(tmp_path / "config", {"server": url}), check=False)
    assert [request.path.rpartition("/")[2] for request in seen] == ["a%3Fwatch%3D1%20%23%C3%A9"]
