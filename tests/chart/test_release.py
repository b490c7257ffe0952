"""The chart's objects and Helm's handling of them, on a real API server with no node."""

import base64

import pytest
import yaml

from support import helm
from support.api import STRATEGIC_PATCH, collection
from support.helm import Release
from support.process import eventually

PEM = "-----BEGIN CERTIFICATE-----\nAAAA\n-----END CERTIFICATE-----\n"
REGISTRATION = "/apis/admissionregistration.k8s.io/v1"
VALIDATORS = f"{REGISTRATION}/validatingwebhookconfigurations/gpugate"
SECRET = "/api/v1/namespaces/gpugate/secrets/gpugate-tls-helm"
# Their definitions come with cert-manager and the Prometheus operator, which are not at hand.
CUSTOM_KINDS = {"Issuer", "Certificate", "ServiceMonitor", "PrometheusRule"}


def bundle(cluster):
    webhook = cluster.admin.get(VALIDATORS).require()["webhooks"][0]
    return base64.b64decode(webhook["clientConfig"].get("caBundle", "")).decode()


@pytest.mark.parametrize("mode, presets", [
    ("helm", ["default"]), ("cert-manager", ["gke", "multi-tenant"]),
    ("openshift", ["openshift"]), ("existing", ["kops", "jetson"])])
def test_the_api_server_accepts_every_object_at_the_restricted_level(
        cluster, version, mode, presets):
    cluster.namespace("strict", {"pod-security.kubernetes.io/warn": "restricted"})
    cluster.namespace("team")
    on = {"enabled": True}
    objects = helm.render(
        {"tls": {"mode": mode, "existing": {"secretName": "a", "caBundle": PEM}, "clientCA": PEM},
         "policy": {"presets": presets}, "accounts": [{"namespace": "team", "name": "gpu"}],
         "mutatingAdmissionPolicy": on, "server": {"threads": 2},
         "networkPolicy": {**on, "metricsFrom": [{"namespaceSelector": {}}]},
         "metrics": {"serviceMonitor": on, "prometheusRule": on, "dashboard": on}},
        "--api-versions=admissionregistration.k8s.io/v1beta1/MutatingAdmissionPolicy",
        name=53 * "n", namespace="strict", version=version)
    assert {"MutatingAdmissionPolicy", "NetworkPolicy", "Job"} <= {o["kind"] for o in objects}
    for found in objects:
        if found["kind"] in CUSTOM_KINDS:
            continue
        answer = cluster.admin.post(
            collection(found["apiVersion"], found["kind"], found["metadata"].get("namespace")),
            found, dryRun="All", fieldValidation="Strict")
        assert answer.ok or (found["kind"], answer.status) == ("Namespace", 409), answer.message
        assert answer.warnings == []


def test_the_certificate_is_kept_until_its_generation_is_raised(cluster, version):
    def secret():
        return {name: base64.b64decode(data).decode()
                for name, data in cluster.admin.get(SECRET).require()["data"].items()}

    with Release(cluster, version=version) as release:
        release.apply()
        first = secret()
        release.apply({"replicaCount": 3})
        assert (secret(), bundle(cluster)) == (first, first["ca.crt"])

        release.apply({"tls": {"helm": {"generation": 2}}})
        second = secret()
        assert second["tls.key"] != first["tls.key"]
        assert bundle(cluster) == second["ca.crt"] + first["ca.crt"]

        release.apply({"tls": {"helm": {"generation": 3}}})
        assert bundle(cluster) == secret()["ca.crt"] + second["ca.crt"]

        trusted = bundle(cluster)
        cluster.admin.delete(SECRET).require()
        release.apply({"tls": {"helm": {"generation": 3}}})
        assert bundle(cluster) == secret()["ca.crt"] + trusted


def test_an_upgrade_keeps_an_injected_bundle(cluster, version):
    with Release(cluster, version=version) as release:
        release.apply({"tls": {"mode": "openshift"}})
        cluster.admin.patch(VALIDATORS, {"webhooks": [{
            "name": "pods.validate.gpugate.io",
            "clientConfig": {"caBundle": base64.b64encode(PEM.encode()).decode()}}]},
            STRATEGIC_PATCH, fieldManager="injector").require()
        release.apply({"tls": {"mode": "openshift"}, "webhook": {"timeoutSeconds": 7}})
        assert bundle(cluster) == PEM


def test_leaving_an_injected_bundle_takes_one_flag_under_helm_4(cluster, version):
    flags = ["--force-conflicts"] if version == "helm4" else []
    with Release(cluster, version=version) as release:
        release.apply({"tls": {"mode": "openshift"}})
        cluster.admin.patch(VALIDATORS, {"webhooks": [
            {"name": webhook["name"],
             "clientConfig": {"caBundle": base64.b64encode(PEM.encode()).decode()}}
            for webhook in cluster.admin.get(VALIDATORS).require()["webhooks"]]},
            STRATEGIC_PATCH, fieldManager="injector").require()
        release.apply({"tls": {"mode": "openshift"}, "webhook": {"failClosedFor": "all"}})
        if flags:
            assert "conflict" in release.apply(check=False).stderr
        release.apply({}, *flags)
        assert bundle(cluster) == base64.b64decode(
            cluster.admin.get(SECRET).require()["data"]["ca.crt"]).decode() + PEM
        release.apply({"tls": {"mode": "openshift"}})
        assert bundle(cluster) == ""


def test_what_exists_is_left_alone_and_what_is_made_is_kept(cluster, version):
    old, new = f"old-{version}", f"new-{version}"
    cluster.namespace(old, {"owner": "team"}, accounts=["gpu"])
    paths = {name: [f"/api/v1/namespaces/{name}", f"/api/v1/namespaces/{name}/serviceaccounts/gpu"]
             for name in (old, new)}

    def read(name):
        return [cluster.admin.get(path).require() for path in paths[name]]

    def bindings():
        return cluster.kubectl("get", "rolebindings", "--all-namespaces", "--output=name",
                               "--selector=app.kubernetes.io/name=gpugate").stdout.split()

    before = read(old)
    values = {"accounts": [{"namespace": name, "name": "gpu"} for name in paths],
              "openshift": {"enabled": True}}
    with Release(cluster, version=version) as release:
        release.apply(values)
        made = [found["metadata"]["uid"] for found in read(new)]
        release.apply(values)
        release.helm("rollback", "gpugate", "1", "--no-hooks")
        assert len(bindings()) == 2
        release.apply({"accounts": []})
        assert bindings() == []
        release.apply(values)
        release.uninstall()
        assert bindings() == []
        release.apply(values)
    assert read(old) == before
    assert [found["metadata"]["uid"] for found in read(new)] == made
    assert read(new)[0]["status"]["phase"] == "Active"


def test_a_second_release_needs_a_selector_that_keeps_it_apart(cluster):
    def selecting(*requirements, **labels):
        return {"accounts": [], "webhook": {"namespaceSelector": {
            "matchLabels": labels, "matchExpressions": [
                {"key": key, "operator": operator, "values": values}
                for key, operator, *values in requirements]}}}

    def installs(values):
        done = second.apply({**values, "fullnameOverride": "second"}, "--dry-run=server",
                            check=False)
        assert done.returncode == 0 or "the release gpugate/gpugate" in done.stderr, done.stderr
        return done.returncode == 0

    second = Release(cluster, namespace="second")
    with Release(cluster) as first:
        first.apply(selecting(("tier", "In", "a", "b"), ("old", "DoesNotExist"), pilot="yes"))
        assert not any(map(installs, [
            {}, selecting(tier="b"), selecting(other="c"), selecting(("tier", "NotIn", "a")),
            selecting(("old", "NotIn", "a")), selecting(("pilot", "Exists"))]))
        assert all(map(installs, [
            selecting(pilot="no"), selecting(("tier", "NotIn", "a", "b", "c")),
            selecting(("tier", "DoesNotExist")), selecting(("old", "Exists")),
            selecting(**{"kubernetes.io/metadata.name": "kube-system"})]))
        with second:
            second.apply({**selecting(pilot="no"), "fullnameOverride": "second"})
            assert not installs({})


def test_the_policy_api_is_detected(cluster, version):
    with Release(cluster, version=version) as release:
        release.apply({"policy": {"presets": ["openshift"]}})
        stored = yaml.safe_load_all(release.helm("get", "manifest", "gpugate").stdout)
        assert helm.one(filter(None, stored), "MutatingAdmissionPolicy")["apiVersion"].endswith(
            "/v1beta1")


def test_the_notes_warn_of_an_account_that_may_be_missing(cluster):
    with Release(cluster) as release:
        assert "WARNING" not in release.apply().stdout
        notes = release.apply({"policy": {"custom": {"namespaceSets": {"trusted": ["ml-*"]}}}})
        assert "assigns the account nvidia-deviceplugin in ml-*" in notes.stdout


def test_the_notes_warn_of_a_quota_that_nothing_keeps(cluster):
    policy = {"files": {"a.yaml": "tenants: [{namespaces: [a], gpuQuota: {nvidia.com/gpu: 4}}]"}}
    for on in True, False:
        notes = Release(cluster).apply({"policy": policy, "control": {"quotas": on}},
                                       "--dry-run=server").stdout.partition("\nNOTES:")[2]
        assert "gpugate is installed" in notes and ("control.quotas=true" in notes) != on


def test_only_with_watch_namespaces_may_the_server_read_them_and_nothing_else(cluster):
    def rights():
        review = {"apiVersion": "authorization.k8s.io/v1", "kind": "SelfSubjectRulesReview",
                  "spec": {"namespace": "gpugate"}}
        status = cluster.admin.post(
            collection(review["apiVersion"], review["kind"]), review,
            headers={"Impersonate-User": "system:serviceaccount:gpugate:gpugate"},
        ).require()["status"]
        return {(verb, resource) for rule in status["resourceRules"] for verb in rule["verbs"]
                for resource in rule["resources"] if not resource.startswith("selfsubject")}

    with Release(cluster) as release:
        release.apply()
        before = rights()
        assert not [right for right in before if "namespaces" in right]
        release.apply({"watchNamespaces": True})
        eventually(lambda: rights() - before,
                   {(verb, "namespaces") for verb in ("get", "list", "watch")})
