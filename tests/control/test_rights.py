"""What the writer's token cannot do, with every job on. The other files show what it can."""

import pytest

from support.api import JSON_PATCH
from support.helm import of_kind, render
from support.pods import pod
from support.writer import CONFIGURATIONS, OURS, SECRET

RBAC = "rbac.authorization.k8s.io"
ACCOUNT = {"kind": "ServiceAccount", "name": "nvidia-deviceplugin", "namespace": "default"}
OWNER = {"apiVersion": f"{RBAC}/v1", "kind": "ClusterRole", "name": "gpugate-control-scc",
         "uid": "0"}
BINDINGS = f"/apis/{RBAC}/v1/namespaces/default/rolebindings"
BINDING = {"metadata": {"name": "gpugate-control-scc", "labels": OURS, "ownerReferences": [OWNER]},
           "roleRef": {"kind": "ClusterRole", "name": "system:openshift:scc:privileged"},
           "subjects": [ACCOUNT]}


def assert_limited(answer):
    assert "gpugate's writer may" in answer.message, answer.body


def rights_of(client, namespace):
    rules = client.post("/apis/authorization.k8s.io/v1/selfsubjectrulesreviews",
                        {"spec": {"namespace": namespace}}).require()["status"]["resourceRules"]
    return {(verb, resource, name) for rule in rules for verb in rule["verbs"]
            for resource in rule["resources"] for name in rule.get("resourceNames", [None])}


def rights(verbs, resources, *names):
    return {(verb, resource, name) for verb in verbs.split() for resource in resources.split()
            for name in names or [None]}


def test_these_are_all_its_rights(cluster, writer):
    everywhere = (
        rights("list watch", "namespaces") | rights("list", "pods")
        | rights("list", "daemonsets deployments replicasets statefulsets jobs cronjobs")
        | rights("create", "serviceaccounts rolebindings resourcequotas policyreports reports")
        | rights("list watch update delete", "resourcequotas", "gpugate")
        | rights("list watch", "serviceaccounts")
        | rights("list watch delete", "rolebindings", "gpugate-control-scc")
        | rights("get", "clusterroles", "gpugate-control-scc", "gpugate-control-reports",
                 "gpugate-control-quotas")
        | rights("bind", "clusterroles", "system:openshift:scc:privileged")
        | rights("list update delete", "policyreports reports", "gpugate")
        | rights("get list watch update",
                 "mutatingwebhookconfigurations validatingwebhookconfigurations", "gpugate"))
    anyones = rights_of(cluster.tenant, "kube-system")
    assert rights_of(writer.client, "kube-system") - anyones == everywhere
    assert rights_of(writer.client, "gpugate") - anyones == everywhere | rights(
        "get list watch update", "secrets", "gpugate-tls-auto")


def test_rbac_refuses_the_rest(writer):
    secrets = "/api/v1/namespaces/gpugate/secrets"
    answers = [
        writer.client.get(secrets), writer.client.post(secrets, {"metadata": {"name": "x"}}),
        writer.client.create(pod(), "default"), writer.client.delete(CONFIGURATIONS[1]),
        writer.client.patch("/api/v1/namespaces/default", {"metadata": {"labels": {"a": "b"}}}),
        writer.client.post("/api/v1/namespaces/nvidia/serviceaccounts/nvidia-deviceplugin/token",
                           {"spec": {}}),
        writer.client.put("/api/v1/namespaces/nvidia/serviceaccounts/nvidia-deviceplugin", {})]
    assert {answer.status for answer in answers} == {403}


@pytest.mark.parametrize("values, roles", [
    ({}, []), ({"tls": {"mode": "auto"}}, ["certificates"]),
    ({"control": {"reports": True}}, ["reports"]), ({"control": {"accounts": True}}, ["accounts"]),
    ({"control": {"quotas": True}}, ["quotas"]),
    ({"control": {"accounts": True}, "openshift": {"enabled": True}}, ["accounts", "scc"]),
    ({"control": {"accounts": True}, "openshift": {"enabled": True}, "accounts": []},
     ["accounts"])])
def test_it_has_rights_only_for_the_jobs_that_are_on(values, roles):
    objects = render(values)

    def writers(kind):
        return sorted(each["metadata"]["name"] for each in of_kind(objects, kind)
                      if "-control" in each["metadata"]["name"])

    for kind in "ClusterRole", "ClusterRoleBinding", "ValidatingAdmissionPolicy":
        assert writers(kind) == [f"gpugate-control-{role}" for role in roles]
    assert len(writers("Role")) == roles.count("certificates")
    assert len(of_kind(objects, "Deployment")) == 1 + bool(roles)


def changed(cluster, writer, path, *operations):
    """The answer to a dry run in which the writer stores the object with this JSON patch."""
    wanted = cluster.admin.patch(path, [dict(zip(("op", "path", "value"), each))
                                        for each in operations], JSON_PATCH, dryRun="All")
    return writer.client.put(path, wanted.require(), dryRun="All")


METADATA_CHANGES = {
    "labels": {"a": "b"}, "annotations": {"a": "b"}, "finalizers": ["example.com/hold"],
    "ownerReferences": [OWNER]}
WEBHOOK_CHANGES = {
    "name": "other.gpugate.io", "rules": [], "sideEffects": "NoneOnDryRun", "timeoutSeconds": 1,
    "namespaceSelector": {"matchLabels": {"a": "b"}}, "objectSelector": {"matchLabels": {"a": "b"}},
    "matchConditions": [{"name": "never", "expression": "false"}], "matchPolicy": "Exact",
    "failurePolicy": "Fail", "admissionReviewVersions": ["v1beta1"], "reinvocationPolicy": "Never",
    "clientConfig": {"url": "https://127.0.0.1:1/"}}


@pytest.mark.parametrize("path", CONFIGURATIONS, ids=["mutating", "validating"])
def test_it_may_change_only_a_configurations_bundles(cluster, writer, path):
    assert changed(cluster, writer, path, ("add", "/webhooks/0/clientConfig/caBundle", "eA==")).ok

    schemas = cluster.admin.get("/openapi/v3/apis/admissionregistration.k8s.io/v1").require()
    kind = "MutatingWebhook" if "mutating" in path else "ValidatingWebhook"
    fields = schemas["components"]["schemas"][f"io.k8s.api.admissionregistration.v1.{kind}"]
    first = cluster.admin.get(path).require()["webhooks"][0]
    for operation in [
            *(("add", f"/webhooks/0/{key}", WEBHOOK_CHANGES[key]) for key in fields["properties"]),
            *(("add", f"/metadata/{key}", value) for key, value in METADATA_CHANGES.items()),
            ("add", "/webhooks/0/clientConfig/service/name", "other"), ("remove", "/webhooks/0"),
            ("remove", "/webhooks"), ("add", "/webhooks/-", {**first, "name": "more.gpugate.io"})]:
        assert_limited(changed(cluster, writer, path, operation))


def test_it_may_change_only_the_secrets_data(cluster, writer):
    assert changed(cluster, writer, SECRET, ("add", "/data", {"a": "eA=="})).ok
    assert_limited(changed(cluster, writer, SECRET, ("add", "/immutable", True)))
    for key, value in METADATA_CHANGES.items():
        assert_limited(changed(cluster, writer, SECRET, ("add", f"/metadata/{key}", value)))


def test_it_may_make_only_bare_accounts_of_the_policys_names(writer):
    def make(metadata=(), **fields):
        return writer.client.post("/api/v1/namespaces/default/serviceaccounts", {
            "metadata": {"name": "bucket-reader", "labels": OURS, **dict(metadata)}, **fields},
            dryRun="All")

    assert make().ok
    for key, value in {"name": "other", **METADATA_CHANGES}.items():
        assert_limited(make({key: value}))
    assert_limited(make(secrets=[{"name": "x"}]))
    assert_limited(make(imagePullSecrets=[{"name": "x"}]))


def test_it_may_bind_only_our_accounts(writer):
    assert writer.client.post(BINDINGS, BINDING, dryRun="All").ok
    for subject in ({"kind": "User", "name": "nvidia-deviceplugin"},
                    {"kind": "Group", "name": "system:authenticated"},
                    {**ACCOUNT, "name": "default"}, {**ACCOUNT, "name": "bucket-reader"},
                    {**ACCOUNT, "namespace": "other"}):
        assert_limited(writer.client.post(BINDINGS, {**BINDING, "subjects": [ACCOUNT, subject]},
                                          dryRun="All"))
    for key, value in {**METADATA_CHANGES, "name": "other", "ownerReferences": []}.items():
        assert_limited(writer.client.post(
            BINDINGS, {**BINDING, "metadata": {**BINDING["metadata"], key: value}}, dryRun="All"))
    assert_limited(writer.client.post(BINDINGS, {**BINDING, "roleRef": {
        "kind": "ClusterRole", "name": "gpugate-control-reports"}}, dryRun="All"))


def test_it_may_not_delete_a_binding_that_is_not_ours(cluster, writer, namespace):
    path = f"/apis/{RBAC}/v1/namespaces/{namespace('team')}/rolebindings"
    cluster.admin.post(path, {**BINDING, "metadata": {"name": "gpugate-control-scc"}}).require()
    assert_limited(writer.client.delete(f"{path}/gpugate-control-scc"))


def test_it_may_write_only_its_own_quota_and_only_for_devices(cluster, writer, namespace):
    path = f"/api/v1/namespaces/{namespace('team')}/resourcequotas"
    metadata = {"name": "gpugate", "labels": OURS,
                "ownerReferences": [{**OWNER, "name": "gpugate-control-quotas"}]}
    hard = {"requests.nvidia.com/gpu": "1"}

    def make(more=(), **spec):
        return writer.client.post(path, {"metadata": {**metadata, **dict(more)},
                                         "spec": {"hard": hard, **spec}}, dryRun="All")

    assert make().ok
    for key, value in {**METADATA_CHANGES, "name": "other"}.items():
        assert_limited(make({key: value}))
    for key in "pods", "requests.cpu", "count/secrets", "requests.storage":
        assert_limited(make(hard={**hard, key: "0"}))
    assert_limited(make(scopes=["Terminating"]))

    for name in "gpugate", "other":
        theirs = cluster.admin.post(path, {"metadata": {"name": name},
                                           "spec": {"hard": hard}}).require()
        del theirs["metadata"]["resourceVersion"]
        answers = [writer.client.put(f"{path}/{name}", theirs),
                   writer.client.delete(f"{path}/{name}")]
        for answer in answers:
            assert answer.status == 403 if name == "other" else "writer may" in answer.message
        assert writer.client.put(f"{path}/{name}/status", theirs).status == 403
    assert {writer.client.get(path).status, writer.client.delete(path).status} == {403}
