"""`control --certificates`, with the rights and limits that the chart gives it."""

import base64
import datetime
import time

import pytest
import yaml
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

from support.api import JSON_PATCH
from support.helm import VERSIONS, Release, one, template
from support.process import eventually, run, wait_for
from support.writer import (CONFIGURATIONS, RENEW, SECRET, bundles, killed_after_one_write,
                            secret_data)

HOST = "gpugate.gpugate.svc"
ONLY = {"only": "--certificates"}
AT_REST = {"ca.crt", "tls.crt", "tls.key"}


def pair(days_ago=1, days_left=99, host=HOST):
    """A Secret's data, with a certificate that is its own authority."""
    key = ec.generate_private_key(ec.SECP256R1())
    name = x509.Name.from_rfc4514_string("CN=planted")
    now = datetime.datetime.utcnow()
    certificate = x509.CertificateBuilder(
        name, name, key.public_key(), x509.random_serial_number(),
        now - datetime.timedelta(days_ago), now + datetime.timedelta(days_left)
    ).add_extension(x509.SubjectAlternativeName([x509.DNSName(host)]), False).sign(
        key, hashes.SHA256()).public_bytes(serialization.Encoding.PEM).decode()
    return {"ca.crt": certificate, "tls.crt": certificate, "tls.key": key.private_bytes(
        serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8,
        serialization.NoEncryption()).decode()}


def encode(text):
    return base64.b64encode(text.encode()).decode()


def set_bundles(cluster, bundle):
    for path in CONFIGURATIONS:
        count = len(cluster.admin.get(path).require()["webhooks"])
        cluster.admin.patch(path, [
            {"op": "add", "path": f"/webhooks/{at}/clientConfig/caBundle", "value": encode(bundle)}
            for at in range(count)], JSON_PATCH, fieldManager="gpugate").require()


def plant(cluster, data, bundle=None):
    cluster.admin.patch(SECRET, [{"op": "add", "path": "/data", "value": {
        key: encode(text) for key, text in data.items()}}], JSON_PATCH).require()
    set_bundles(cluster, data.get("ca.crt", "") if bundle is None else bundle)
    return data


def verifies(bundle, certificate, folder):
    (folder / "bundle").write_text(bundle)
    return run("openssl", "verify", "-CAfile", folder / "bundle", "-purpose", "sslserver",
               "-verify_hostname", HOST, input=certificate, check=False).returncode == 0


def without_bundles(cluster):
    found = [cluster.admin.get(path).require() for path in CONFIGURATIONS]
    for each in found:
        for key in "resourceVersion", "generation", "managedFields":
            del each["metadata"][key]
        for webhook in each["webhooks"]:
            webhook["clientConfig"].pop("caBundle", None)
    return found


def test_the_first_certificate(cluster, writer, tmp_path):
    plant(cluster, {})
    before = without_bundles(cluster)
    writer.once("--days=30", **ONLY)
    data = secret_data(cluster)
    assert (set(data), bundles(cluster)) == (AT_REST, {data["ca.crt"]})
    assert verifies(data["ca.crt"], data["tls.crt"], tmp_path)
    left = x509.load_pem_x509_certificate(data["tls.crt"].encode()).not_valid_after - \
        datetime.datetime.utcnow()
    assert left.days == 29
    assert without_bundles(cluster) == before
    assert writer.once(**ONLY) == []


@pytest.mark.parametrize("days_left, renews", [(31, False), (29, True)])
def test_renewal_begins_with_a_third_of_the_time_left(cluster, writer, days_left, renews):
    old = plant(cluster, pair(90 - days_left, days_left))
    writer.once(**ONLY)
    data = secret_data(cluster)
    assert ("next-tls.crt" in data, data["tls.crt"]) == (renews, old["tls.crt"])
    assert bundles(cluster) == {old["ca.crt"] + data.get("next-ca.crt", "")}


@pytest.mark.parametrize("spoilt", [
    lambda: pair(90, -1), lambda: pair(host="other.svc"),
    lambda: {**pair(), "tls.key": pair()["tls.key"]}, lambda: {**pair(), "ca.crt": "junk"}],
    ids=["expired", "another name", "another key", "junk"])
def test_a_pair_that_cannot_serve_is_replaced_at_once(cluster, writer, spoilt, tmp_path):
    plant(cluster, spoilt())
    writer.once(**ONLY)
    [bundle] = bundles(cluster)
    assert verifies(bundle, secret_data(cluster)["tls.crt"], tmp_path) and "junk" not in bundle


def test_what_was_trusted_before_stays_trusted_until_the_first_renewal(cluster, writer):
    earlier = pair()["ca.crt"]
    plant(cluster, {}, bundle=earlier)
    with writer.running("--overlap=1", **ONLY):
        first = secret_data(cluster)
        assert "next-step-at" not in first
        assert [earlier in each and first["ca.crt"] in each for each in bundles(cluster)] == [True]
        cluster.admin.patch(SECRET, RENEW).require()
        eventually(lambda: set(secret_data(cluster)), AT_REST)
        assert bundles(cluster) == {secret_data(cluster)["ca.crt"]}
    assert secret_data(cluster)["tls.crt"] != first["tls.crt"]


def test_a_writer_that_is_killed_after_each_write(cluster, writer, tmp_path):
    """The certificate in use is trusted throughout, and the old one for a while after."""
    old = plant(cluster, pair())
    cluster.admin.patch(SECRET, RENEW).require()
    states = []
    while not states or states[-1] != (False, False, False):
        if not killed_after_one_write(writer, "--overlap=1"):
            time.sleep(0.3)
            continue
        data, trusted = secret_data(cluster), bundles(cluster)
        assert all(verifies(bundle, data["tls.crt"], tmp_path) for bundle in trusted)
        states.append((data["tls.crt"] == old["tls.crt"], "next-step-at" in data,
                       any(old["ca.crt"] in bundle for bundle in trusted)))
        assert len(states) <= 8
    assert states == [(True, False, True)] * 3 + [(True, True, True)] + [
        (False, True, True)] * 2 + [(False, True, False), (False, False, False)]
    assert set(data) == AT_REST


@pytest.mark.parametrize("backup", [
    pair, lambda: pair(80, 10),
    lambda: {**pair(), "previous-ca.crt": pair()["ca.crt"], "next-step-at": "1"}],
    ids=["at rest", "due for renewal", "in mid-rotation"])
def test_a_restored_secret_fails_no_review(cluster, writer, backup):
    """Replicas go on serving the certificate that they have, until the kubelet brings the other."""
    serving = pair()
    restored = plant(cluster, backup(), bundle=serving["ca.crt"])
    while killed_after_one_write(writer):
        assert all(serving["ca.crt"] in bundle for bundle in bundles(cluster))
    [bundle] = bundles(cluster)
    assert restored["ca.crt"] in bundle
    assert int(secret_data(cluster)["next-step-at"]) > time.time() + 800

    for _ in range(2):
        cluster.admin.patch(SECRET, {"data": {"next-step-at": encode("1")}}).require()
        writer.once(**ONLY)
    assert bundles(cluster) == {secret_data(cluster)["ca.crt"]}


def test_a_deleted_secret_is_made_again_by_whoever_may(cluster, writer):
    serving = plant(cluster, pair())
    metadata = cluster.admin.get(SECRET).require()["metadata"]
    cluster.admin.delete(SECRET).require()
    done = run(*writer.command("--once", **ONLY), check=False)
    writer.once("--kubeconfig", cluster.kubeconfig, **ONLY)
    cluster.admin.patch(SECRET, {"metadata": {
        key: metadata[key] for key in ("labels", "annotations")}}).require()
    assert done.returncode == 2
    assert "`kubectl -n gpugate create secret generic gpugate-tls-auto`" in done.stderr
    assert bundles(cluster) == {serving["ca.crt"] + secret_data(cluster)["ca.crt"]}


def test_the_wait_starts_again_if_a_bundle_loses_the_next_authority(cluster, writer):
    old = plant(cluster, pair(80, 10))
    writer.once(**ONLY)
    cluster.admin.patch(SECRET, {"data": {"next-step-at": encode("1")}}).require()
    set_bundles(cluster, old["ca.crt"])
    writer.once(**ONLY)
    data = secret_data(cluster)
    assert data["tls.crt"] == old["tls.crt"] and int(data["next-step-at"]) > time.time()


def test_two_writers_agree_and_mend_a_bundle(cluster, writer):
    old = plant(cluster, pair())
    with writer.running("--overlap=1", **ONLY) as a, writer.running("--overlap=1", **ONLY) as b:
        set_bundles(cluster, "")
        eventually(lambda: bundles(cluster), {old["ca.crt"]})
        cluster.admin.patch(SECRET, RENEW).require()
        wait_for(lambda: secret_data(cluster)["ca.crt"] != old["ca.crt"], "a new certificate")
        eventually(lambda: bundles(cluster), {secret_data(cluster)["ca.crt"]})
        assert (a.messages() + b.messages()).count("next certificate made") == 1
        assert a.metrics()["gpugate_control_certificate_expiry_timestamp_seconds"] > time.time()


def test_a_configuration_that_does_not_ask_is_left_alone(cluster, writer):
    key = "gpugate.io/inject-ca-from"
    plant(cluster, {})
    value = cluster.admin.get(CONFIGURATIONS[1]).require()["metadata"]["annotations"][key]
    cluster.admin.patch(CONFIGURATIONS[1], {"metadata": {"annotations": {key: None}}}).require()
    done = run(*writer.command("--once", **ONLY), check=False)
    cluster.admin.patch(CONFIGURATIONS[1], {"metadata": {"annotations": {key: value}}}).require()
    assert done.returncode == 2 and f"lacks the annotation {key}" in done.stderr
    assert (secret_data(cluster), bundles(cluster)) == ({}, {""})


def test_two_renders_are_the_same_and_hold_no_certificate():
    first, second = (template({"tls": {"mode": "auto"}}).stdout for _ in range(2))
    objects = [each for each in yaml.safe_load_all(first) if each]
    assert first == second and "caBundle:" not in first
    assert set(one(objects, "Secret")) == {"apiVersion", "kind", "metadata", "type"}


@pytest.mark.parametrize("version", VERSIONS)
def test_helm_never_disturbs_the_bundles_of_a_release_that_moves(cluster, gpugate, version):
    name = f"moving-{version}"
    values = {"fullnameOverride": name, "accounts": [], "webhook": {
        "failurePolicy": "Ignore",
        "namespaceSelector": {"matchLabels": {"another-release": "yes"}}}}

    def versions():
        """A configuration's generation counts every change to its webhooks."""
        return [cluster.admin.get(path.replace("/gpugate", f"/{name}")).require()["metadata"][
            "generation"] for path in CONFIGURATIONS], cluster.admin.get(
            f"/api/v1/namespaces/{name}/secrets/{name}-tls-auto").body.get("data")

    with Release(cluster, version=version, namespace=name) as moving:
        moving.apply(values)
        before = versions()
        moving.apply({**values, "tls": {"mode": "auto"}})
        assert versions() == before
        run(gpugate, "control", "--certificates", "--once", "--name", name, "--namespace", name,
            "--kubeconfig", cluster.kubeconfig)
        written = versions()
        moving.apply({**values, "tls": {"mode": "auto"}})
        assert versions() == written != before
        copies = "caBundle:" in moving.helm("get", "manifest", "gpugate").stdout
        assert copies == (version == "helm3")
