"""--help, --version, wrong usage, and `gpugate certs`."""

import datetime
import ipaddress
import re
import stat

import pytest
from cryptography import x509

from support.process import run

FLAGS = {
    "serve": "--policy --listen --tls-cert --tls-key --metrics-listen --client-ca "
             "--shutdown-delay --threads --log-level",
    "certs": "--dns --ip --out", "check": "--policy -n --as -o --explain", "policy": "--policy",
    "lint": "--policy", "test": "PATH", "suggest": "--policy PATH",
    "control": "--policy --accounts --certificates --reports --once --kubeconfig",
    "diff": "--from --policy --kubeconfig -o PATH",
    "describe": "-n --policy --installed-policy --namespace-labels -o",
    "usage": "--by --policy --kubeconfig -o PATH",
    "preflight": "--policy --registration --kubeconfig",
    "audit": "--policy --installed-policy --kubeconfig -o PATH"}


def test_help_and_version(cli):
    done = cli("--help")
    assert done.stderr == ""
    assert set(re.findall(r"^  (\w+) ", done.stdout, re.M)) == set(FLAGS)
    assert re.fullmatch(r"gpugate \d+\.\d+\.\d+\n", cli("--version").stdout)


@pytest.mark.parametrize("command", FLAGS)
def test_each_command_has_help(cli, command):
    done = cli(command, "--help")
    assert f"Usage: gpugate {command}" in done.stdout and done.stderr == ""
    assert set(FLAGS[command].split()) <= set(re.findall(r"[-\w]+", done.stdout))


@pytest.mark.parametrize("words, cause", [
    ("", "Usage"), ("chek", '"check"'), ("test", "PATH"), ("check --polcy x -", "--polcy"),
    ("check -o xml -", "xml"), ("check - -o", "-o"), ("lint site.yaml", "site.yaml"),
    ("check -n Nvidia -", '--namespace must be a name'), ("suggest -n a,b -", '"a,b"'),
    (f"check -n {'a' * 64} -", "up to 63"),
    ("certs --out d", "--dns"), ("certs --dns a", "--out"),
    ("certs --dns a,DNS:b --out d", "a,DNS:b"), ("certs --dns a --ip 1.2.3 --out d", "1.2.3"),
    ("certs --dns a --days 0 --out d", "--days")])
def test_wrong_usage_is_status_2_on_standard_error(cli, words, cause):
    done = cli(*words.split(), status=2)
    assert done.stdout == "" and cause in done.stderr
    assert list(cli.folder.iterdir()) == []


def test_certs(cli):
    names = ["gpugate.gpugate.svc", "a" * 63 + "." + "b" * 63 + ".svc"]
    cli("certs", "--dns", names[0], "--dns", names[1], "--ip", "127.0.0.1", "--ip", "::1",
        "--days", "10", "--out", "new/certs")
    out = cli.folder / "new" / "certs"
    assert sorted(path.name for path in out.iterdir()) == ["ca.crt", "tls.crt", "tls.key"]
    assert stat.S_IMODE((out / "tls.key").stat().st_mode) == 0o600
    run("openssl", "verify", "-x509_strict", "-purpose", "sslserver", "-CAfile", out / "ca.crt",
        out / "tls.crt")

    certificate = x509.load_pem_x509_certificate((out / "tls.crt").read_bytes())
    extension = certificate.extensions.get_extension_for_class
    assert [each.value for each in extension(x509.SubjectAlternativeName).value] == [
        *names, ipaddress.ip_address("127.0.0.1"), ipaddress.ip_address("::1")]
    assert not extension(x509.BasicConstraints).value.ca
    assert (certificate.not_valid_after - certificate.not_valid_before
            ) // datetime.timedelta(1) == 10


def test_certs_replaces_a_readable_key_with_a_private_one(cli):
    cli.write("tls.key", "old")
    (cli.folder / "tls.key").chmod(0o644)
    cli("certs", "--dns", "localhost", "--out", ".")
    assert "PRIVATE KEY" in (cli.folder / "tls.key").read_text()
    assert stat.S_IMODE((cli.folder / "tls.key").stat().st_mode) == 0o600


def test_certs_names_a_folder_that_it_cannot_make(cli):
    assert "file/d" in cli.error("certs", "--dns", "a", "--out", cli.write("file", "") + "/d")
