"""The commands and `--installed-policy`, reading a real API server."""

import contextlib
import json
import re

import pytest
import yaml

from blackbox.commands import Commands
from cluster.definitions import defined
from support import helm, released
from support.api import collection
from support.pods import gpu_pod, pod, privileged, workload
from support.policies import grant


@pytest.fixture
def live(cluster, gpugate, tmp_path):
    cli = Commands(gpugate, tmp_path)
    return lambda *words, **options: cli(*words, "--kubeconfig", cluster.kubeconfig, **options)


@pytest.fixture(scope="module", autouse=True)
def running(cluster, gate):
    """Pods made in an outage, and one made with gpugate in place."""
    cluster.namespace("audited", labels={"tier": "lab"})
    cluster.admin.create(pod(privileged(), name="root"), "audited").require()
    cluster.admin.create(gpu_pod(name="early"), "audited").require()
    gate.use("default")
    cluster.admin.create(gpu_pod(name="late"), "audited").require()
    gate.remove()
    yield
    cluster.kubectl("delete", "pods", "--all", "-n", "audited", "--wait=false")


@contextlib.contextmanager
def installed(cluster, namespace="gpugate", kinds=("ConfigMap", "Deployment"), selector=None,
              chart=helm.CHART, **policy):
    """Some of the chart's objects. With no node, its pods never run."""
    cluster.namespace(namespace)
    objects = helm.render(namespace=namespace, chart=chart, values={
        "policy": policy, "watchNamespaces": "namespaceSets" in policy.get("custom", {}),
        "webhook": {"failurePolicy": "Ignore", "namespaceSelector": selector or {}}})
    with contextlib.ExitStack() as stored:
        for each in (each for kind in kinds for each in helm.of_kind(objects, kind)):
            metadata = cluster.admin.create(each).require()["metadata"]
            path = collection(each["apiVersion"], each["kind"], metadata.get("namespace"))
            stored.callback(cluster.admin.delete, f"{path}/{metadata['name']}")
        yield


def test_the_cluster_and_its_dump_give_the_same_audit(cluster, live):
    found = json.loads(live("audit", "-n", "audited", "-o", "json", status=1).stdout)
    assert {each["owner"] for each in found["violations"]} == {"Pod/root"}
    assert [each["owner"] for each in found["unmutated"]] == ["Pod/early", "Pod/root"]
    assert found["unusedGrants"] == found.pop("rootAccess") == []
    dump = cluster.kubectl("get", "pods", "-n", "audited", "-o", "yaml").stdout
    offline = json.loads(live("audit", "-o", "json", "-", input=dump, status=1).stdout)
    assert {**offline, "unusedGrants": []} == found


def test_labels_come_from_the_cluster(live):
    policy = {"namespaceSets": {"labs": {"matchLabels": {"tier": "lab"}, "labelsTrusted": True}},
              "grants": [grant("labs", "privileged", namespace="@labs", account="default")]}
    found = json.loads(live("audit", "-o", "json", policies=["default", policy],
                            status=None).stdout)
    assert [each for each in found["privilege"] if each["grant"] == "labs"] == [
        {"namespace": "audited", "serviceAccount": "default", "grant": "labs",
         "rules": ["privileged"], "pods": 1}]


def test_a_missing_right_is_named_and_no_report_is_printed(cluster, gpugate, tmp_path):
    cli = Commands(gpugate, tmp_path)
    config = json.loads(cluster.kubeconfig.read_text())
    config["contexts"][0]["context"]["user"] = "tenant"
    done = cli("audit", "--kubeconfig", cli.write("tenant.yaml", config), status=2)
    assert 'cannot list resource "pods"' in done.stderr and done.stdout == ""


def test_another_context(live):
    assert 'no context "absent"' in live("audit", "--context", "absent", status=2).stderr


def test_the_installed_policy_is_the_servers(cluster, live):
    custom, files = {"maxGPUsPerPod": 2}, {"b.yaml": {"maxGPUsPerPod": 4},
                                           "a.yaml": {"maxGPUsPerPod": 3}}
    assert "not installed" in live("policy", "--installed-policy", status=2).stderr
    with installed(cluster, presets=["gke", "multi-tenant"], custom=yaml.safe_dump(custom),
                   files={name: yaml.safe_dump(each) for name, each in files.items()}):
        done = live("policy", "--installed-policy", "-o", "json")
        assert "policy installed as gpugate/gpugate (" in done.stderr
        assert json.loads(done.stdout)["digest"] == json.loads(live(
            "policy", "-o", "json",
            policies=["gke", "multi-tenant", custom, files["a.yaml"], files["b.yaml"]]
        ).stdout)["digest"]
        live("audit", "--installed-policy", "-n", "audited", status=1)
        live("audit", "--installed-policy", "-n", "audited",
             policies=[{"exempt": {"namespaces": ["audited"]}}])
        with installed(cluster, "second"):
            assert "gpugate/gpugate, second/gpugate" in live(
                "lint", "--installed-policy", status=2).stderr


def test_installed_presets_combine_as_the_built_in_ones_do(cluster, live):
    with installed(cluster, presets=["jetson", "openshift"]):
        found = json.loads(live("policy", "--installed-policy", "-o", "json").stdout)["policy"]
    meant = json.loads(live("policy", "-o", "json", policies=["jetson", "openshift"]).stdout)
    assert all(found[key] == meant["policy"][key] for key in ("grants", "profiles"))


def test_before_an_upgrade_diff_starts_from_the_installed_versions_presets(cluster, live):
    with installed(cluster, chart=released.source() / "chart"):
        done = live("diff", "-", input=json.dumps(pod(hostPID=True)), status=1)
    assert done.stdout.endswith("1 newly refused.\n")


def test_a_tenants_deployment_does_not_pass_for_the_installed_one(cluster, live):
    with installed(cluster, "audited"), installed(
            cluster, kinds=["ConfigMap", "Deployment", "ValidatingWebhookConfiguration"]):
        assert "installed as gpugate/gpugate (" in live("lint", "--installed-policy").stderr


def test_the_installed_policy_leaves_out_what_the_api_server_never_sends(cluster, live):
    cluster.namespace("piloted", labels={"pilot": "yes", "tier": "lab"})
    cluster.namespace("opted-out", labels={"pilot": "yes", "tier": "lab", "legacy": "yes"})
    cluster.namespace("gpugate", labels={"pilot": "yes"})
    selector = {"matchLabels": {"pilot": "yes"},
                "matchExpressions": [{"key": "legacy", "operator": "DoesNotExist"}]}
    with installed(cluster, kinds=["ConfigMap", "Deployment", "ValidatingWebhookConfiguration"],
                   selector=selector):
        for namespace, status in ("piloted", 1), ("opted-out", 0), ("audited", 0), ("gpugate", 0):
            live("check", "--installed-policy", "-n", namespace, "-", status=status,
                 input=json.dumps(pod(privileged())))
        exempt = json.loads(live("lint", "--installed-policy", "-o", "json").stdout)["privilege"][0]
        assert all(part in exempt for part in (" gpugate", "pilot notin (yes)", "legacy"))
        assert "not-sent" not in live("policy", "--installed-policy").stdout


def test_describe_and_lint_ask_the_cluster(cluster, live):
    cluster.namespace("described", labels={"tier": "described"})
    custom = {"namespaceSets": {"labs": {"matchLabels": {"tier": "described"}}},
              "tenants": [{"namespaces": ["@labs"], "gpuQuota": {"nvidia.com/gpu": 3}}]}
    with installed(cluster, custom=custom):
        describe = ("describe", "--installed-policy", "-o", "json", "-n")
        quota = json.loads(live(*describe, "described").stdout)["settings"]["gpuQuota"]
        assert quota["value"] == {"nvidia.com/gpu": 3} and "custom.yaml:" in quota["source"]
        assert "no such namespace" in live(*describe, "absent", status=2).stderr
        assert "[quota-not-kept]" in live("lint", "--installed-policy").stdout


def test_check_and_suggest_read_workloads_and_pods(cluster, live):
    root = pod(privileged())
    cron = workload("CronJob", root)
    trainer = {"apiVersion": "example.com/v2", "kind": "Trainer", "metadata": {"name": "big"},
               "spec": {"template": {"spec": {**root["spec"], "serviceAccountName": "trainer"}}}}
    site = {"workloads": [
        {"apiGroup": "example.com", "kind": "Trainer", "templates": ["spec.template"]}]}
    cluster.namespace("listed")
    with defined(cluster, [("example.com/v2", "Trainer")]):
        for manifest in root, cron, trainer:
            cluster.admin.create(manifest, "listed").require()
        flags = {"policies": ["default", site]}
        found = json.loads(live("check", "-n", "listed", "-o", "json", status=1, **flags).stdout)
        assert [(each["kind"], each["allowed"]) for each in found["results"]] == [
            ("CronJob", False), ("Trainer", False), ("Pod", False)]
        grants = live("suggest", "-n", "listed", **flags).stdout
        live("check", "-n", "listed", policies=["default", site, yaml.safe_load(grants)])
    cluster.kubectl("delete", "pods,cronjobs", "--all", "-n", "listed")


def test_the_role_view_is_enough_for_diff(cluster, gpugate, tmp_path):
    cli = Commands(gpugate, tmp_path)
    cluster.kubectl("create", "clusterrolebinding", "ci", "--clusterrole=view", "--user=ci")
    config = json.loads(cluster.kubeconfig.read_text())
    next(user for user in config["users"] if user["name"] == "admin")["user"]["as"] = "ci"
    with installed(cluster):
        done = cli("diff", "-n", "audited", "--kubeconfig", cli.write("ci.yaml", config),
                   policies=["default", {"maxGPUsPerPod": 0}], status=1)
    assert "2 newly refused, 1 refused as before." in done.stdout and "listed" not in done.stderr


def test_a_kind_that_cannot_be_listed_is_named_and_is_no_pass(cluster, gpugate, tmp_path):
    cli = Commands(gpugate, tmp_path)
    cluster.namespace("narrow")
    cluster.kubectl("create", "role", "pods", "--verb=list", "--resource=pods", "-n", "narrow")
    cluster.kubectl("create", "rolebinding", "pods", "--role=pods", "--user=viewer", "-n", "narrow")
    config = json.loads(cluster.kubeconfig.read_text())
    next(user for user in config["users"] if user["name"] == "admin")["user"]["as"] = "viewer"
    flags = "-n", "narrow", "--kubeconfig", cli.write("viewer.yaml", config)
    assert re.search("cannot be listed: .*CronJob.batch", cli("check", *flags, status=2).stderr)
    changes = cli("diff", "--from", "none", "-o", "json", *flags, status=2).stdout
    assert "CronJob.batch" in json.loads(changes)["notListed"]
    assert "rootAccess" not in json.loads(cli("audit", "-o", "json", *flags).stdout)


@pytest.mark.parametrize("command", ["audit", "check", "usage", "suggest", "diff --from none"])
def test_a_misspelt_namespace_does_not_pass_in_silence(live, command):
    assert 'nothing was found in namespace "adited"' in live(
        *command.split(), "-n", "adited").stderr
    assert "nothing was found" not in live(*command.split(), "-n", "audited", status=None).stderr
