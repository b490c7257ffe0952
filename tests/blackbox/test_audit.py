"""`gpugate audit`, on dumps."""

import datetime
import json
import os
import re
import select

import pytest
import yaml

from blackbox.commands import read_screen
from support.pods import WORKLOADS, container, gpu_pod, host_path_pod, pod, privileged, workload
from support.policies import grant

# Under it a pod that gpugate has not seen is no violation in itself.
LOOSE = ["default", "permissive"]


def stored(manifest, namespace="team", owner=None, phase="Running", **metadata):
    """The pod as a cluster would return it. `owner` is "Kind/name"."""
    if owner:
        kind, name = owner.split("/")
        metadata["ownerReferences"] = [
            {"apiVersion": WORKLOADS.get(kind, "v1"), "kind": kind, "name": name,
             "controller": True}]
    return {**manifest, "status": {"phase": phase}, "metadata": {
        **manifest["metadata"], "namespace": namespace, "resourceVersion": "1", **metadata}}


def replicas(count, manifest, owner="DaemonSet/agent", **options):
    return [stored(manifest, owner=owner, name=f"pod-{number}", **options)
            for number in range(count)]


def owning(kind, manifest, name=None, owner=None, **fields):
    """A workload as a cluster would return it."""
    made = stored(workload(kind, manifest), owner=owner, **({"name": name} if name else {}))
    return {**made, **fields}


def dump(pods):
    return json.dumps({"apiVersion": "v1", "kind": "List", "items": pods})


def audit(cli, pods, policies=LOOSE, **options):
    return json.loads(cli("audit", "-o", "json", "-", input=dump(pods), policies=policies,
                          **options).stdout)


def day(ahead):
    return str(datetime.datetime.now(datetime.timezone.utc).date() + datetime.timedelta(ahead))


def test_a_pod_is_judged_as_it_runs_and_check_points_there(cli):
    pods = [stored(pod(privileged(gpus=1)), "nvidia")]
    assert "`gpugate audit`" in cli("check", "-", input=dump(pods)).stderr
    found = audit(cli, pods, status=1)
    violation, = found["violations"]
    assert "set serviceAccountName to nvidia-deviceplugin" in violation.pop("message")
    assert violation == {
        "namespace": "nvidia", "owner": "Pod/pod", "pods": 1, "rule": "privileged",
        "mode": "enforce", "field": "spec.containers[0].securityContext.privileged",
        "restart": "mends"}
    assert found["privilege"] == []
    assert "audit" not in cli("check", cli.write("new.yaml", pod())).stderr


def test_replicas_are_grouped_and_finished_pods_left_out(cli):
    bad = pod(privileged())
    pods = [*replicas(2, bad), *replicas(2, bad, namespace="other"), stored(bad, name="bare"),
            *replicas(1, bad), stored(pod(), owner="DaemonSet/agent"),
            *replicas(2, bad, phase="Succeeded"), stored(bad, phase="Failed")]
    assert [(each["namespace"], each["owner"], each["pods"])
            for each in audit(cli, pods, status=1)["violations"]] == [
        ("other", "DaemonSet/agent", 2), ("team", "DaemonSet/agent", 3), ("team", "Pod/bare", 1)]


def test_restart_says_what_the_replacement_would_meet(cli):
    policy = {"rules": {"hostNamespaces": "warn"}}
    root = pod(privileged(gpus=1))
    objects = [stored(pod(), name="unhidden"), stored(root, name="root"),
               stored(pod(privileged(gpus=1), hostPID=True), "nvidia", name="warned"),
               owning("DaemonSet", pod(), "mended"), stored(root, owner="DaemonSet/mended"),
               owning("DaemonSet", root, "spoilt"), *replicas(3, gpu_pod(), "DaemonSet/spoilt")]
    found = audit(cli, objects, policies=["default", policy], status=1)
    assert found == audit(cli, objects[::-1], policies=["default", policy], status=1)
    assert [(each["owner"], each["rule"], each["restart"]) for each in found["violations"]] == [
        ("Pod/warned", "privileged", "mends"), ("Pod/warned", "hostNamespaces", "stays"),
        ("DaemonSet/mended", "privileged", "mends"), ("Pod/root", "privileged", "refused"),
        ("Pod/unhidden", "gpuBypass", "mends")]
    assert found["blocked"] == [
        {"namespace": "team", "owner": owner, "pods": pods, "rules": ["privileged"]}
        for owner, pods in (("DaemonSet/spoilt", 3), ("Pod/root", 1))]
    text = cli("audit", "-", input=dump(objects), policies=["default", policy], status=1).stdout
    again = text.partition("Create them again:")[2].partition("\n\n")[0]
    assert "mended" in again and "spoilt" not in again and "root" not in again


def test_the_runs_of_a_cron_job_are_one_finding(cli):
    root = pod(privileged())
    pods = [stored(root, owner=f"Job/nightly-{run}", name=f"p{run}") for run in range(3)]
    jobs = [owning("Job", root, f"nightly-{run}", "CronJob/nightly") for run in range(3)]
    for objects in [*pods, *jobs], pods:
        found = audit(cli, [*objects, owning("CronJob", root, "nightly")], status=1)
        assert [(each["owner"], each["pods"]) for each in found["violations"]] == [
            ("CronJob/nightly", 3)]


def test_overdue_pods(cli):
    def started(manifest, name, hours):
        since = datetime.datetime.now(datetime.timezone.utc) - datetime.timedelta(hours=hours)
        return {**stored(manifest, name=name),
                "status": {"phase": "Pending", "startTime": since.strftime("%Y-%m-%dT%H:%M:%SZ")}}

    bounded = gpu_pod(activeDeadlineSeconds=7200)
    pods = [started(bounded, "stuck", 3), started(bounded, "young", 1), started(pod(), "cpu", 3),
            started(gpu_pod(serviceAccountName="trusted"), "granted", 3), stored(bounded)]
    pods.append(started(gpu_pod(labels={"long": "yes"}), "selected", 3))
    policies = [*LOOSE, {"maxGPURuntime": "2h", "grants": [grant("long", "gpuRuntime")],
                         "tenants": [{"namespaces": ["team"], "maxGPURuntime": "none",
                                      "pods": {"matchLabels": {"long": "yes"}}}]}]
    assert audit(cli, pods, policies)["overdue"] == [
        {"namespace": "team", "owner": "Pod/stuck", "pods": 1, "maxGPURuntime": "2h"}]
    assert "maxGPURuntime:\n  Pod team/stuck: 2h\n" in cli(
        "audit", "-", input=dump(pods), policies=policies).stdout


def test_a_device_class_whose_resource_no_limit_counts(cli):
    def device_class(name, resource, driver):
        return {"apiVersion": "resource.k8s.io/v1", "kind": "DeviceClass",
                "metadata": {"name": name},
                "spec": {"extendedResourceName": resource,
                         "selectors": [{"cel": {"expression": f"device.driver == '{driver}'"}}]}}

    classes = [device_class("gpu.nvidia.com", "nvidia.com/gpu", "gpu.nvidia.com"),
               device_class("large", "example.com/large", "gpu.nvidia.com"),
               device_class("card", "example.com/card", "net.example.com")]
    assert audit(cli, classes)["uncountedResources"] == [
        {"deviceClass": "large", "resource": "example.com/large"}]
    assert "example.com/large" in cli("audit", "-", input=dump(classes)).stdout
    listed = [*LOOSE, {"gpuResources": ["example.com/large"]}]
    assert audit(cli, classes, listed)["uncountedResources"] == []


def test_only_an_enforced_rule_fails(cli):
    found = audit(cli, [stored(pod(hostPID=True)), stored(pod(privileged()), "kube-system")])
    assert [(each["rule"], each["mode"]) for each in found["violations"]] == [
        ("hostNamespaces", "warn")]


def test_a_mirror_pod_is_exempt(cli):
    mirror = stored(pod(privileged()), owner="Node/one", uid="1",
                    annotations={"kubernetes.io/config.mirror": "a"})
    assert audit(cli, [mirror])["namespaces"][0]["exemptPods"] == 1


def test_the_totals_of_a_namespace(cli):
    pods = [*replicas(2, pod(container("a", gpus=2), container("b", gpus=1), nodeName="one")),
            stored(pod(container(gpus=8)), phase="Pending"),
            stored(pod(privileged("a"), privileged("b")), name="root")]
    assert audit(cli, pods, status=1)["namespaces"] == [
        {"namespace": "team", "pods": 4, "exemptPods": 0, "gpuPods": 3, "gpus": 6,
         "privilegedPods": 1, "violations": 2}]


def test_unmutated_pods(cli):
    mutated = yaml.safe_load(cli("check", "-o", "yaml", "-", input=json.dumps(gpu_pod())).stdout)
    pods = [*replicas(2, gpu_pod(), "ReplicaSet/outage"), stored(mutated), stored(pod())]
    assert audit(cli, pods)["unmutated"] == [
        {"namespace": "team", "owner": "ReplicaSet/outage", "pods": 2, "lacks": ["gpu"],
         "restart": "mends"}]


def test_who_holds_what_and_which_grants_can_go(cli):
    policy = {"grants": [
        grant("soon", "privileged", "hostPath", expires=day(29)),
        grant("later", "hostNamespaces", expires=day(32)),
        grant("idle", "seccomp"), grant("gone", "privileged", expires=day(-2))]}
    pods = [*replicas(2, pod(privileged("a"), privileged("b"), serviceAccountName="trusted")),
            stored(host_path_pod("/a", serviceAccountName="trusted", hostPID=True))]
    found = audit(cli, pods, policies=["kops", "permissive", policy])
    who = {"namespace": "team", "serviceAccount": "trusted"}
    assert found["privilege"] == [
        {**who, "grant": "soon", "rules": ["privileged", "hostPath"], "pods": 3},
        {**who, "grant": "later", "rules": ["hostNamespaces"], "pods": 1}]
    assert [each["name"] for each in found["unusedGrants"]] == ["idle", "gone"]
    assert found["expiringGrants"] == [{
        "name": "soon", "owner": "", "expires": day(29), "pods": 3, "dependents": [
            {"namespace": "team", "owner": "DaemonSet/agent", "pods": 2},
            {"namespace": "team", "owner": "Pod/pod", "pods": 1}]}]


def test_an_expiring_tenant_entry_names_the_pods_that_need_it(cli):
    def entry(name, ahead, **limits):
        return {"name": name, "namespaces": ["team"], "expires": day(ahead), **limits}

    policies = [*LOOSE, {"maxGPUsPerPod": 2, "tenants": [
        entry("gone", -1, maxGPUsPerPod=9), entry("paper", 29, maxGPUsPerPod=8),
        entry("idle", 3, maxClaimsPerPod=4), entry("later", 32, maxClaimsPerPod=2)]}]
    pods = [*replicas(2, pod(container(gpus=8))), stored(gpu_pod())]
    assert audit(cli, pods, policies)["expiringTenants"] == [
        {"name": "paper", "owner": "", "expires": day(29), "pods": 2,
         "dependents": [{"namespace": "team", "owner": "DaemonSet/agent", "pods": 2}]},
        {"name": "idle", "owner": "", "expires": day(3), "pods": 0, "dependents": []}]
    assert f"last day {day(29)}: 2 pods\n    DaemonSet team/agent" in cli(
        "audit", "-", input=dump(pods), policies=policies).stdout


def test_where_no_rule_keeps_a_pod_from_root_the_text_says_so(cli):
    objects = [stored(pod()), {"apiVersion": "rbac.authorization.k8s.io/v1", "kind": "RoleBinding",
                               "metadata": {"name": "any", "namespace": "team"}}]
    for policies, says in (LOOSE, True), (["default"], False):
        text = cli("audit", "-", input=dump(objects), policies=policies, status=None).stdout
        assert ("In 1 namespace privileged or hostPath is not enforced" in text) == says


def test_a_grant_that_only_a_profile_needs_is_not_unused(cli):
    policy = {"profiles": [{"name": "p", "match": {"namespaces": ["team"]},
                            "add": {"hostMounts": [{"path": "/a"}]}}],
              "grants": [grant("g", "hostPath", account="default")]}
    mutated = cli("check", "-n", "team", "-o", "yaml", "-", input=json.dumps(gpu_pod()),
                  policies=[policy]).stdout
    assert audit(cli, [stored(yaml.safe_load(mutated))], policies=[policy])["unusedGrants"] == []


def test_text(cli):
    pods = [*replicas(2, pod(privileged())), stored(gpu_pod(), "lab"),
            stored(pod(privileged()), "kube-system"), stored(pod(), phase="Failed"),
            stored(pod(privileged(), serviceAccountName="trusted"), name="driver")]
    site = cli.write("site.yaml", {"grants": [grant("g", "privileged", expires=day(3))]})
    done = cli("audit", "-", input=dump(pods), policies=[*LOOSE, site], status=1)
    assert re.sub(r"\(preset.*\)", "(PRESET)", done.stdout) == f"""\
NAMESPACE      PODS  GPU PODS   GPUS  PRIVILEGED  VIOLATIONS
team              3         0      0           3           2
kube-system       1         0      0           1           0  exempt
lab               1         1      1           0           0
(total)           5         1      1           4           2

Do not delete these pods. Their replacements would be refused:
  DaemonSet team/agent (2 pods): privileged

Violations of those pods:
  DaemonSet team/agent (2 pods)
    privileged (enforce): container "app" is privileged \
(spec.containers[0].securityContext.privileged). Remove the field, or set serviceAccountName to \
trusted.

Privilege held through grants:
  service account team/trusted (1 pod): privileged, by grant "g"

Pods that lack what the policy would add today. Create them again:
  Pod lab/pod: gpu

Grants that no running pod uses. Remove them, unless a later job needs one:
  "gpu-workloads" (PRESET)

Grants that expire within 30 days. Renew them, or mend their pods:
  "g" (site.yaml:2), last day {day(3)}: 1 pod
    Pod team/driver

5 pods audited: 2 in breach of an enforced rule, 2 that cannot be replaced, 1 unmutated, \
1 exempt, 1 finished and left out.
"""


def test_the_table_fits_a_screen_and_puts_the_worst_first(cli):
    pods = [stored(pod(), f"team-{number}") for number in range(100)]
    table = cli("audit", "-", input=dump([*pods, stored(pod(privileged()), "zoo")]),
                status=1).stdout.split("\n\n")[0].splitlines()
    assert len(table) == 22
    assert [re.split("  +", table[row])[:2] for row in (1, -2, -1)] == [
        ["zoo", "1"], ["(82 others)", "82"], ["(total)", "101"]]


def reports(cli, pods):
    return list(yaml.safe_load_all(cli("audit", "-o", "policyreport", "-", input=dump(pods),
                                       policies=LOOSE, status=1).stdout))


def test_policy_reports_hold_only_failures_in_a_fixed_order(cli):
    pods = [*replicas(2, pod(privileged())), stored(pod(hostPID=True)), stored(pod(), "clean")]
    report, = reports(cli, pods)
    assert reports(cli, pods[::-1]) == [report]
    assert (report["apiVersion"], report["kind"], report["metadata"]["namespace"]) == (
        "wgpolicyk8s.io/v1alpha2", "PolicyReport", "team")
    assert report["summary"] == {"pass": 0, "fail": 1, "warn": 1, "error": 0, "skip": 0}
    assert [(each["rule"], each["result"], each["resources"][0]["name"], each["properties"]["pods"])
            for each in report["results"]] == [("privileged", "fail", "agent", "2"),
                                               ("hostNamespaces", "warn", "pod", "1")]


def test_a_result_has_its_owners_uid_and_what_a_restart_meets(cli):
    root = pod(privileged())
    agent = owning("DaemonSet", pod(), "agent")
    agent["metadata"]["uid"] = "of-the-agent"
    report, = reports(cli, [agent, *replicas(2, root), stored(root, uid="of-the-pod")])
    assert [(each["resources"][0]["uid"], each["properties"]["restart"])
            for each in report["results"]] == [("of-the-agent", "mends"), ("of-the-pod", "refused")]


def test_a_policy_report_counts_what_does_not_fit(cli):
    pods = [stored(pod(privileged(), hostPID=True), name=f"p{number}") for number in range(2000)]
    report, = reports(cli, pods)
    *listed, rest = report["results"]
    assert len(json.dumps(report, separators=(",", ":"))) < 256 * 1024
    assert {each["result"] for each in report["results"]} == {"fail"}
    assert len(listed) + int(rest["properties"]["omitted"]) == 4000
    assert (report["summary"]["fail"], report["summary"]["warn"]) == (2000, 2000)


@pytest.mark.parametrize("broken, cause", [
    (pod(containers=3), "Pod team/pod: spec.containers"),
    ({**pod(), "kind": "pod"}, 'did you mean "Pod"')])
def test_an_unreadable_pod_is_an_error_and_no_grant_is_called_unused(cli, broken, cause):
    done = cli("audit", "-o", "json", "-", input=dump([stored(broken), stored(pod())]), status=2)
    assert re.search(rf"<stdin>:1: .*{cause}", done.stderr)
    found = json.loads(done.stdout)
    assert (found["namespaces"][0]["pods"], found["unusedGrants"]) == (1, [])


def test_workloads_are_left_out_with_a_note(cli):
    done = cli("audit", "-", input=dump([workload("Deployment", pod(privileged()))]))
    assert "leaves out 1 workload" in done.stderr and "0 pods audited" in done.stdout
    assert "gpu-workloads" not in done.stdout


@pytest.mark.parametrize("output", ["text", "json", "policyreport"])
def test_control_characters_never_come_out_raw(cli, output):
    hostile = "a\x1b[2J\u202e\nb"
    policy = {"grants": [grant("g", "hostNamespaces", namespace="*", account="*", expires=day(1))]}
    manifest = pod(privileged(hostile, gpus=1), serviceAccountName=hostile, hostPID=True)
    done = cli("audit", "-o", output, "-", policies=["default", policy], status=1,
               input=dump([stored(manifest, hostile, f"{hostile}/{hostile}")]))
    assert not re.search("[\x1b\u202e]|^b", done.stdout, re.M)


def test_a_long_run_shows_progress_on_a_terminal(cli):
    batch, sent, shown = (json.dumps(stored(pod())) + "\n").encode() * 100, 0, b""
    with cli.on_terminal("audit", "-") as (process, screen):
        while not re.search(rb"\r\d+ objects read", shown):
            assert sent < 20_000, "no progress was shown"
            process.stdin.write(batch)
            process.stdin.flush()
            sent += 100
            if select.select([screen], [], [], 0.1)[0]:
                shown += os.read(screen, 4096)
        process.stdin.close()
        assert re.search(rf"\r +\rgpugate: policy .*\n{sent} pods audited",
                         shown.decode() + read_screen(screen), re.S)


@pytest.mark.parametrize("lax, restarts", [
    ("trial", {}),
    ({"rules": {"gpuPool": "warn", "gpuRuntime": "audit"}},
     {"gpuPool": "stays", "gpuRuntime": "stays", "gpuBypass": "mends"})], ids=["trial", "modes"])
def test_no_restart_is_advised_for_what_only_enforcing_adds(cli, lax, restarts):
    policies = ["default", {"gpuPool": {"model": ["t4"]}, "maxGPURuntime": "8h"}, lax]
    found = audit(cli, [stored(pod(container(gpus=1), container("sidecar")))], policies,
                  status=None)
    assert {each["rule"]: each["restart"] for each in found["violations"]} == restarts
    assert found["namespaces"][0]["violations"] == len(restarts)
    assert [each["lacks"] for each in found["unmutated"]] == [
        ["gpu", "hideUnrequestedGPUs"] if restarts else ["gpu"]]
