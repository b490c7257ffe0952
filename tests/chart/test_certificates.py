"""What the chart renders for each source of the certificate, with no cluster."""

import base64

import pytest

from support import helm
from support.helm import of_kind, one, render
from support.process import run

CONFIGURATIONS = ("MutatingWebhookConfiguration", "ValidatingWebhookConfiguration")
PEM = "-----BEGIN CERTIFICATE-----\nAAAA\n-----END CERTIFICATE-----\n"
FOR_AKS = {"admissions.enforcer/disabled": "true"}


def bundles(objects):
    return {hook["clientConfig"].get("caBundle")
            for kind in CONFIGURATIONS for hook in one(objects, kind)["webhooks"]}


def secret_mounted(objects):
    volumes = one(objects, "Deployment")["spec"]["template"]["spec"]["volumes"]
    [name] = [volume["secret"]["secretName"] for volume in volumes if "secret" in volume]
    return name


def test_tls_from_helm_is_one_authority_for_the_service(version, tmp_path):
    objects = render(version=version)
    secret = one(objects, "Secret", secret_mounted(objects))["data"]
    assert bundles(objects) == {secret["ca.crt"]}
    for name, data in secret.items():
        (tmp_path / name).write_bytes(base64.b64decode(data))
    run("openssl", "verify", "-CAfile", "ca.crt", "-purpose", "sslserver",
        "-verify_hostname", "gpugate.gpugate.svc", "tls.crt", cwd=tmp_path)


@pytest.mark.parametrize("issuer", [None, {"kind": "ClusterIssuer", "name": "site"}])
def test_tls_from_cert_manager(issuer):
    objects = render({"tls": {"mode": "cert-manager", "certManager": {"issuerRef": issuer or {}}}})
    certificate = one(objects, "Certificate", "gpugate")["spec"]
    assert certificate["secretName"] == secret_mounted(objects)
    assert certificate["dnsNames"] == ["gpugate.gpugate.svc"]
    assert bundles(objects) == {None}
    for kind in CONFIGURATIONS:
        assert one(objects, kind)["metadata"]["annotations"] == {
            **FOR_AKS, "cert-manager.io/inject-ca-from": "gpugate/gpugate"}
    if issuer:
        assert certificate["issuerRef"] == issuer
        assert not of_kind(objects, "Issuer")
    else:
        authority = one(objects, "Certificate", "gpugate-ca")["spec"]
        assert one(objects, "Issuer", certificate["issuerRef"]["name"])["spec"] == {
            "ca": {"secretName": authority["secretName"]}}
        assert one(objects, "Issuer", authority["issuerRef"]["name"])["spec"] == {"selfSigned": {}}


def test_tls_from_openshift():
    objects = render({"tls": {"mode": "openshift"}})
    assert one(objects, "Service")["metadata"]["annotations"] == {
        "service.beta.openshift.io/serving-cert-secret-name": secret_mounted(objects)}
    assert bundles(objects) == {None}
    for kind in CONFIGURATIONS:
        assert one(objects, kind)["metadata"]["annotations"] == {
            **FOR_AKS, "service.beta.openshift.io/inject-cabundle": "true"}


def test_tls_from_an_existing_secret():
    objects = render({"tls": {"mode": "existing",
                              "existing": {"secretName": "ours", "caBundle": PEM}}})
    assert secret_mounted(objects) == "ours"
    assert bundles(objects) == {base64.b64encode(PEM.encode()).decode()}
    injected = render({"tls": {"mode": "existing", "existing": {"secretName": "ours"}},
                       "webhook": {"annotations": {"cert-manager.io/inject-ca-from": "a/b"}}})
    assert bundles(injected) == {None}


@pytest.mark.parametrize("mode", ["cert-manager", "openshift", "existing"])
def test_the_modes_for_argo_cd_render_the_same_every_time(mode):
    values = {"tls": {"mode": mode, "existing": {"secretName": "ours", "caBundle": PEM}},
              "policy": {"presets": ["openshift"]}, "mutatingAdmissionPolicy": {"enabled": True}}
    assert helm.template(values).stdout == helm.template(values).stdout
