"""`control --reports`, with the rights and limits that the chart gives it."""

import datetime
import json
import re

import pytest

from support.pods import container, pod, pod_path, privileged, workload
from support.policies import grant
from support.process import eventually, run, wait_for
from support.relay import Answer
from support.writer import OURS

ONLY = {"only": "--reports"}
WORKING_GROUP = ("wgpolicyk8s.io", "v1alpha2", "PolicyReport", "policyreports")
OPEN = ("openreports.io", "v1alpha1", "Report", "reports")
DEFINITIONS = "/apis/apiextensions.k8s.io/v1/customresourcedefinitions"


def fields(required=(), **properties):
    return {"type": "object", "required": list(required), "properties": properties}


def definition(group, version, kind, plural):
    """Ours, not the projects' own: it has the fields and enums that their schemas are said to."""
    text = {"type": "string"}
    outcomes = ["pass", "fail", "warn", "error", "skip"]
    result = fields(
        ["policy"], policy=text, rule=text, source=text, message=text,
        result={**text, "enum": outcomes},
        severity={**text, "enum": ["critical", "high", "medium", "low", "info"]},
        properties={"type": "object", "additionalProperties": text},
        resources={"type": "array",
                   "items": fields(apiVersion=text, kind=text, namespace=text, name=text,
                                   uid=text)})
    return {"metadata": {"name": f"{plural}.{group}"}, "spec": {
        "group": group, "scope": "Namespaced", "names": {"kind": kind, "plural": plural},
        "versions": [{"name": version, "served": True, "storage": True, "schema": {
            "openAPIV3Schema": fields(
                results={"type": "array", "items": result},
                summary=fields(**{outcome: {"type": "integer"} for outcome in outcomes}))}}]}}


def serve(cluster, *apis):
    """Leaves the cluster with just these kinds of report."""
    for api in WORKING_GROUP, OPEN:
        group, version, _, plural = api
        if api in apis:
            cluster.admin.post(DEFINITIONS, definition(*api))
        else:
            cluster.admin.delete(f"{DEFINITIONS}/{plural}.{group}")
        eventually(lambda: (cluster.admin.get(f"/apis/{group}/{version}/{plural}").ok,
                            cluster.admin.get(f"{DEFINITIONS}/{plural}.{group}").ok),
                   (api in apis,) * 2)


def report_path(namespace, api=WORKING_GROUP):
    return f"/apis/{api[0]}/{api[1]}/namespaces/{namespace}/{api[3]}/gpugate"


def findings(cluster, namespace, api=WORKING_GROUP):
    return sorted((result["resources"][0]["name"], result["rule"], result["result"])
                  for result in cluster.admin.get(report_path(namespace, api)).body.get(
                      "results", []))


@pytest.fixture
def team(cluster, namespace):
    """A namespace with a privileged pod, which no webhook is running to refuse."""
    name = cluster.namespace(namespace("reported"))
    cluster.admin.create(pod(privileged(), name="bad"), name).require()
    yield name
    cluster.admin.delete(f"/api/v1/namespaces/{name}/pods").require()


def test_with_no_crd_it_says_so_once_and_serves_the_totals(cluster, writer, team):
    serve(cluster)
    cluster.admin.create(pod(container(gpus=2), name="gpu", nodeName="absent"), team).require()
    last_day = datetime.datetime.utcnow().date() + datetime.timedelta(10)
    writer.custom_policy.write_text(json.dumps({
        "rules": {"gpuBypass": "ignore"}, "maxGPUsPerPod": 1,
        "grants": [grant("soon", "hostPath", namespace=team, expires=str(last_day))],
        "tenants": [{"name": "soon", "namespaces": [team], "maxGPUsPerPod": 8,
                     "expires": str(last_day)}]}))
    success = 'gpugate_control_last_success_timestamp_seconds{task="reports"}'
    with writer.running("--interval=1", **ONLY) as started:
        first = started.metrics()
        wait_for(lambda: started.metrics()[success] > first[success], "another pass")
        assert sum("no CRD" in each for each in started.messages()) == 1
        assert {name: first[f'gpugate_audit_{name}{{namespace="{team}"}}'] for name in (
            "gpu_pods", "gpus", "privileged_pods", "refused_pods", "unmutated_pods")} == {
            "gpu_pods": 1, "gpus": 2, "privileged_pods": 1, "refused_pods": 1, "unmutated_pods": 2}
        ends = first['gpugate_audit_expiring_grant_timestamp_seconds{grant="soon"}']
        assert datetime.datetime.utcfromtimestamp(ends - 1).date() == last_day
        assert first['gpugate_audit_expiring_tenant_timestamp_seconds{tenant="soon"}'] == ends
        assert first['gpugate_audit_expiring_tenant_pods{tenant="soon"}'] == 1
        run("promtool", "check", "metrics", input=started.get("/metrics"))

        serve(cluster, WORKING_GROUP)
        eventually(lambda: findings(cluster, team), [("bad", "privileged", "fail")])


def test_a_report_is_written_only_when_its_findings_change(cluster, writer, team, namespace):
    serve(cluster, WORKING_GROUP)
    clean = cluster.namespace(namespace("clean"))
    cluster.admin.create(pod(), clean).require()
    writer.once(**ONLY)
    assert cluster.admin.get(report_path(team)).require()["metadata"]["labels"] == OURS
    assert cluster.admin.get(report_path(clean)).status == 404

    cluster.admin.create(pod(name="harmless"), team).require()
    assert writer.once(**ONLY) == []

    cluster.admin.create(pod(name="nosy", hostPID=True), team).require()
    cluster.admin.delete(pod_path(team, "bad")).require()
    assert [line["msg"] for line in writer.once(**ONLY)] == ["report updated"]
    assert findings(cluster, team) == [("nosy", "hostNamespaces", "fail")]

    cluster.admin.patch(report_path(team), {"results": None}).require()
    writer.once(**ONLY)
    assert len(findings(cluster, team)) == 1

    cluster.admin.delete(pod_path(team, "nosy")).require()
    writer.once(**ONLY)
    assert cluster.admin.get(report_path(team)).status == 404


def test_reports_and_metrics_say_what_a_restart_would_do(cluster, writer, namespace):
    """The template of `mended` was put right after its pod was made, and that of `broken` broke."""
    serve(cluster, WORKING_GROUP)
    team = cluster.namespace(namespace("restarted"))
    uids = {}
    for name, before, after in (("mended", privileged(), container()),
                                ("broken", container(), privileged()),
                                ("stuck", privileged(), privileged())):
        made = workload("StatefulSet", pod(before, name=name))
        made["spec"]["updateStrategy"] = {"type": "OnDelete"}
        uids[name] = cluster.admin.create(made, team).require()["metadata"]["uid"]
        wait_for(lambda: cluster.admin.get(pod_path(team, f"{name}-0")).ok, "its pod")
        cluster.admin.patch(f"/apis/apps/v1/namespaces/{team}/statefulsets/{name}", {
            "spec": {"template": {"spec": {"containers": [after]}}}}).require()
    with writer.running(**ONLY) as started:
        metrics = started.metrics()
    results = cluster.admin.get(report_path(team)).require()["results"]
    assert {(each["resources"][0]["uid"], each["properties"]["restart"]) for each in results} == {
        (uids["mended"], "mends"), (uids["stuck"], "refused")}
    assert [metrics[f'gpugate_audit_{name}_pods{{namespace="{team}"}}']
            for name in ("refused", "blocked")] == [2, 2]


def test_a_server_that_ignores_field_selectors(cluster, writer, team):
    serve(cluster, WORKING_GROUP)
    theirs = cluster.admin.create({"apiVersion": "wgpolicyk8s.io/v1alpha2", "kind": "PolicyReport",
                                   "metadata": {"name": "other", "labels": OURS}}, team).require()

    def hook(request, forward):
        if "fieldSelector" in request.path and "policyreports" in request.path:
            return cluster.admin.get(re.sub(r"\?.*", "", request.path))
        return forward()

    assert writer.relayed(hook, **ONLY).returncode == 0
    assert findings(cluster, team) == [("bad", "privileged", "fail")]
    assert cluster.admin.get(report_path(team).replace("gpugate", "other")).require() == theirs


@pytest.mark.parametrize("conflicts, status", [(4, 0), (5, 2)])
def test_once_tries_five_times(cluster, writer, team, conflicts, status):
    serve(cluster, WORKING_GROUP)
    answers = [Answer(409)] * conflicts
    done = writer.relayed(lambda request, forward: (
        answers.pop() if request.method == "POST" and f"/{team}/" in request.path and answers
        else forward()), **ONLY)
    assert (done.returncode, "keeps changing" in done.stderr) == (status, status != 0)


def test_two_releases_keep_to_their_own_namespaces(cluster, writer, team, gpugate, namespace,
                                                   tmp_path):
    serve(cluster, WORKING_GROUP)
    piloted = cluster.namespace(namespace("piloted", {"pilot": "yes"}))
    cluster.admin.create(pod(privileged(), name="bad"), piloted).require()
    cluster.admin.post("/apis/rbac.authorization.k8s.io/v1/clusterroles",
                       {"metadata": {"name": "pilot-control-reports"}}).require()

    def sending(operator):
        (tmp_path / operator).write_text(json.dumps({"skipped": [], "namespaceSelector": {
            "matchExpressions": [{"key": "pilot", "operator": operator}]}}))
        return f"--registration={tmp_path / operator}"

    def pilot():
        return run(gpugate, "control", "--reports", "--once", "--name=pilot", sending("Exists"),
                   "--kubeconfig", cluster.kubeconfig).stderr

    pilot()
    assert cluster.admin.get(report_path(team)).status == 404
    writer.once(sending("DoesNotExist"), **ONLY)
    assert (pilot(), writer.once(sending("DoesNotExist"), **ONLY)) == ("", [])
    assert [cluster.admin.get(report_path(each)).require()["metadata"]["ownerReferences"][0]["name"]
            for each in (team, piloted)] == ["gpugate-control-reports", "pilot-control-reports"]
    cluster.admin.delete(pod_path(piloted, "bad")).require()
    pilot()


def test_a_report_that_is_not_ours_is_left_alone(cluster, writer, team):
    serve(cluster, WORKING_GROUP)
    theirs = cluster.admin.create({"apiVersion": "wgpolicyk8s.io/v1alpha2", "kind": "PolicyReport",
                                   "metadata": {"name": "gpugate"}}, team).require()
    assert any("is not gpugate's" in line["msg"] for line in writer.once(**ONLY))
    assert cluster.admin.get(report_path(team)).require() == theirs

    assert "gpugate's writer may" in writer.client.delete(report_path(team)).message
    assert "gpugate's writer may" in writer.client.create(
        {**theirs, "metadata": {"name": "other", "labels": OURS}}, team).message
    cluster.admin.delete(report_path(team)).require()


def test_findings_that_do_not_fit_are_counted(cluster, writer, team):
    serve(cluster, WORKING_GROUP)
    for number in range(3):
        cluster.admin.create(pod(*(privileged(f"c{at}") for at in range(300)), name=f"p{number}"),
                             team).require()
    writer.once(**ONLY)
    report = cluster.admin.get(report_path(team)).require()
    omitted = int(report["results"][-1]["properties"]["omitted"])
    assert len(report["results"]) - 1 + omitted == report["summary"]["fail"] == 901
    assert len(json.dumps(report)) < 2**20 and writer.once(**ONLY) == []


def test_odd_pods_do_not_hide_the_others(cluster, writer, team):
    serve(cluster, WORKING_GROUP)
    deep = {}
    for _ in range(150):
        deep = {"f:a": deep}
    odd = pod(privileged(), name="an-odd-one", annotations={"nul": "a\0b"})
    cluster.admin.create(odd, team).require()
    stored = cluster.admin.patch(pod_path(team, "an-odd-one"), {"metadata": {"managedFields": [
        {"manager": "deep", "operation": "Update", "apiVersion": "v1", "fieldsType": "FieldsV1",
         "fieldsV1": deep}]}}).require()
    assert stored["metadata"]["managedFields"][0]["fieldsV1"] == deep
    writer.once(**ONLY)
    assert [name for name, *_ in findings(cluster, team)] == ["an-odd-one", "bad"]


def test_a_failed_audit_deletes_no_report(cluster, writer, team):
    serve(cluster, WORKING_GROUP)
    writer.once(**ONLY)
    done = writer.relayed(lambda request, forward: (
        Answer(200, b'{"metadata": {"resourceVersion": "1"}, "items": []}', cut=2)
        if request.path.startswith("/api/v1/pods") else forward()), **ONLY)
    assert (done.returncode, len(findings(cluster, team))) == (2, 1)


def test_a_namespace_made_during_an_audit_is_judged_by_its_labels(cluster, writer, namespace):
    serve(cluster, WORKING_GROUP)
    late = []

    def hook(request, forward):
        if request.path.startswith("/api/v1/pods"):
            for labels in {"gpugate.io/trusted": "true"}, None:
                late.append(cluster.namespace(namespace("late", labels),
                                              accounts=["nvidia-deviceplugin"]))
                cluster.admin.create(pod(privileged(), serviceAccountName="nvidia-deviceplugin"),
                                     late[-1]).require()
        return forward()

    done = writer.relayed(hook, **ONLY)
    assert done.returncode == 0 and "cannot be judged" not in done.stderr
    assert [len(findings(cluster, each)) for each in late] == [0, 1]


def test_a_namespace_that_is_being_deleted_is_no_failure(cluster, writer, namespace):
    serve(cluster, WORKING_GROUP)
    going = cluster.namespace(namespace("going"))
    held = pod(privileged())
    held["metadata"]["finalizers"] = ["example.com/hold"]
    cluster.admin.create(held, going).require()
    cluster.admin.delete(f"/api/v1/namespaces/{going}").require()
    wait_for(lambda: "terminated" in cluster.admin.create(pod(name="x"), going, True).message,
             "the namespace to refuse new objects")
    assert [line for line in writer.once(**ONLY) if going in json.dumps(line)] == []


def test_openreports_is_used_where_only_it_is_served(cluster, writer, team):
    serve(cluster, OPEN)
    writer.once(**ONLY)
    assert findings(cluster, team, OPEN) == [("bad", "privileged", "fail")]
    serve(cluster, OPEN, WORKING_GROUP)
    writer.once(**ONLY)
    assert (len(findings(cluster, team)), findings(cluster, team, OPEN)) == (1, [])
