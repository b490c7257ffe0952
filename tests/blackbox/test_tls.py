"""Keys, chains, protocol versions, and --client-ca."""

import json
import ssl

import pytest
from cryptography.hazmat.primitives.serialization import PrivateFormat
from cryptography.x509 import ExtendedKeyUsageOID

from blackbox.pki import issue
from blackbox.sockets import BODY, Clients, assert_serves, head, read_response
from blackbox.webhook import Webhook
from support.process import run

VERSIONS = [ssl.TLSVersion.TLSv1_2, ssl.TLSVersion.TLSv1_3]


def context(server, version):
    tls = ssl.create_default_context(cafile=server.ca)
    tls.minimum_version = tls.maximum_version = version
    return tls


@pytest.mark.parametrize("algorithm", ["rsa", "ecdsa"])
@pytest.mark.parametrize("form", [PrivateFormat.PKCS8, PrivateFormat.TraditionalOpenSSL], ids=str)
def test_the_whole_chain_is_served_with_either_kind_of_key(gpugate, tmp_path, algorithm, form):
    root = issue("root")
    middle = issue("middle", root, authority=True)
    leaf = issue("leaf", middle, algorithm=algorithm)
    (tmp_path / "ca.crt").write_bytes(root.pem)
    (tmp_path / "tls.crt").write_bytes(leaf.pem + middle.pem)
    (tmp_path / "tls.key").write_bytes(leaf.key_pem(form))
    with Webhook(gpugate, tmp_path) as server, Clients(server) as clients:
        for version in VERSIONS:
            connection = clients.tls(context=context(server, version))
            assert connection.getpeercert(binary_form=True) == leaf.der
            assert_serves(connection)


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
@pytest.mark.parametrize("version", [ssl.TLSVersion.TLSv1, ssl.TLSVersion.TLSv1_1], ids=str)
def test_old_versions_are_refused(webhook, version):
    tls = context(webhook(), version)
    tls.set_ciphers("ALL:@SECLEVEL=0")
    with Clients(webhook()) as clients, pytest.raises(OSError) as failure:
        clients.tls(context=tls)
    assert "NO_PROTOCOLS" not in str(failure.value), "the client did not even try"


def test_a_client_that_prefers_http2_is_served(webhook):
    server = webhook()
    done = run("curl", "--silent", "--fail", "--noproxy", "*", "--http2", "--cacert", server.ca,
               "--header", "Content-Type: application/json", "--data-binary", "@-",
               f"{server.url}/validate", input=BODY.decode())
    assert json.loads(done.stdout)["response"]["allowed"] is False


@pytest.mark.parametrize("version", VERSIONS, ids=str)
def test_client_ca(gpugate, folder, version):
    root, for_clients = issue("clients"), ExtendedKeyUsageOID.CLIENT_AUTH
    middle = issue("middle", root, authority=True)
    (folder / "clients.crt").write_bytes(issue("unrelated").pem + root.pem)
    chains = {
        "right": [issue("apiserver", root, usage=for_clients)],
        "through an intermediate": [issue("apiserver", middle, usage=for_clients), middle],
        "none": [],
        "self-signed": [issue("apiserver")],
        "same name, other key": [issue("apiserver", issue("clients"), usage=for_clients)],
        "expired": [issue("apiserver", root, days=(-9, -2), usage=for_clients)],
        "for servers": [issue("apiserver", root, usage=ExtendedKeyUsageOID.SERVER_AUTH)]}
    served = []
    with Webhook(gpugate, folder, flags=["--client-ca", folder / "clients.crt"]) as server, \
            Clients(server) as clients:
        for name, chain in chains.items():
            tls = context(server, version)
            if chain:
                (folder / "client.pem").write_bytes(
                    b"".join([chain[0].key_pem(), *[each.pem for each in chain]]))
                tls.load_cert_chain(folder / "client.pem")
            connection = clients.tls(b"GET /readyz HTTP/1.1\r\nHost: a\r\n\r\n", tls)
            assert read_response(connection)[0] == 200, name
            connection.sendall(head(len(BODY)) + BODY)
            status, _, body = read_response(connection)
            if status == 200:
                served.append(name)
            else:
                assert status == 403 and b"client certificate" in body
    assert served == ["right", "through an intermediate"]
