"""`gpugate diff`, on dumps and manifests."""

import json
import re

import pytest
import yaml

from blackbox.test_audit import dump, owning, replicas, stored
from support.pods import GPU, container, gpu_pod, limited, pod, privileged, with_spec, workload
from support.policies import grant, profile

ROOT_POD = pod(privileged(), name="web")
OPEN = {"grants": [grant("open", "privileged", namespace="*", account="*")]}


def diff(cli, objects, old, new, *flags, status=None):
    sources = [word for number, each in enumerate(old) for word in (
        "--from", each if isinstance(each, str) else cli.write(f"old-{number}.yaml", each))]
    return cli("diff", *sources, *flags, "-", input=dump(objects), policies=new, status=status)


def found(cli, objects, old=("default", OPEN), new=("default",), **options):
    """The same in whichever order the objects come."""
    answer, backwards = (json.loads(diff(cli, each, old, new, "-o", "json", **options).stdout)
                         for each in (objects, objects[::-1]))
    assert answer == backwards
    return answer


def owners(items):
    return [(item["owner"], item["pods"]) for item in items]


def test_pods_are_counted_under_what_their_author_wrote(cli):
    objects = [
        owning("Deployment", ROOT_POD), owning("ReplicaSet", ROOT_POD, "web-1", "Deployment/web"),
        *replicas(3, ROOT_POD, "ReplicaSet/web-1"), owning("CronJob", ROOT_POD, "nightly"),
        stored(ROOT_POD, name="bare"), *replicas(2, ROOT_POD, "Unknown/thing"),
        stored(ROOT_POD, name="done", phase="Succeeded"), stored(pod(), name="fine"),
        owning("Job", ROOT_POD, "over", status={
            "conditions": [{"type": "Complete", "status": "True"}]})]
    answer = found(cli, objects, status=1)
    assert answer == {"admitted": [], "changed": [], "refused": [
        {"namespace": "team", "owner": owner, "pods": pods, "rules": ["privileged"]}
        for owner, pods in [("CronJob/nightly", 0), ("Deployment/web", 3), ("Pod/bare", 1),
                            ("Unknown/thing", 2)]]}
    back = found(cli, objects, ["default"], ["default", OPEN], status=0)
    assert back == {"admitted": answer["refused"], "changed": [], "refused": []}


def test_the_template_speaks_for_its_pods(cli):
    mended = [owning("DaemonSet", pod(name="agent")), *replicas(2, ROOT_POD)]
    assert found(cli, mended, status=0)["refused"] == []
    spoilt = [owning("DaemonSet", ROOT_POD, "agent"), *replicas(2, pod())]
    assert owners(found(cli, spoilt, status=1)["refused"]) == [("DaemonSet/agent", 2)]


def test_an_old_revision_counts_only_while_it_has_pods(cli):
    old = owning("ReplicaSet", ROOT_POD, "web-1", "Deployment/web")
    new = owning("Deployment", pod(name="web"))
    pods = replicas(1, ROOT_POD, "ReplicaSet/web-1")
    assert owners(found(cli, [new, old, *pods])["refused"]) == [("Deployment/web", 1)]
    old["spec"]["replicas"] = 0
    assert found(cli, [new, old])["refused"] == []


def test_a_dump_without_replica_sets(cli):
    objects = [owning("Deployment", ROOT_POD), *replicas(2, ROOT_POD, "ReplicaSet/web-5d4f")]
    assert owners(found(cli, objects)["refused"]) == [("Deployment/web", 2)]


def test_a_container_that_another_webhook_adds_is_judged(cli):
    objects = [owning("DaemonSet", pod(name="agent")),
               *replicas(2, pod(initContainers=[privileged("mesh-init")]))]
    assert owners(found(cli, objects)["refused"]) == [("DaemonSet/agent", 2)]


def test_one_name_twice_and_owners_in_a_circle(cli):
    objects = [owning("Deployment", ROOT_POD), owning("Deployment", pod(name="web")),
               owning("StatefulSet", ROOT_POD, "loop", "StatefulSet/loop")]
    assert owners(found(cli, objects)["refused"]) == [
        ("Deployment/web", 0), ("StatefulSet/loop", 0)]


def test_what_was_refused_already_is_no_news(cli):
    done = diff(cli, [stored(ROOT_POD)], ["default"], ["default", {"maxGPUsPerPod": 1}], status=0)
    assert done.stdout == "0 newly refused, 1 refused as before.\n"


def test_a_deadline_is_a_change_even_where_the_template_cannot_hold_it(cli):
    objects = [owning("Deployment", gpu_pod()), stored(gpu_pod(nodeName="one")), stored(pod())]
    assert found(cli, objects, ["default"], ["default", {"maxGPURuntime": "1h"}])["changed"] == [
        {"namespace": "team", "owner": owner, "pods": pods,
         "fields": ["spec.activeDeadlineSeconds"]}
        for owner, pods in [("Deployment/pod", 0), ("Pod/pod", 1)]]


def test_what_the_old_policy_added_is_not_held_against_a_pod(cli):
    """Nor in its favour: the account that it gave would not be given again."""
    def admitted(manifest, policy):
        made = cli("check", "-n", "team", "-o", "yaml", "-", input=json.dumps(manifest),
                   policies=["default", policy]).stdout
        return stored(with_spec(yaml.safe_load(made), nodeName="one"))

    long, short = {"maxGPURuntime": "9h"}, {"maxGPURuntime": "1h"}
    timed = [admitted(gpu_pod(), long)]
    answer = found(cli, timed, ["default", long], ["default", short], status=0)
    assert answer["changed"][0]["fields"] == ["spec.activeDeadlineSeconds"]
    cli("check", "-", input=dump(timed), policies=["default", short])
    suggested = cli("suggest", "-", input=dump(timed), policies=["default", short]).stdout
    assert "gpuRuntime" not in suggested and "maxGPURuntime" not in suggested

    granting = {"grants": [grant("g", "privileged")]}
    giving = {**granting, "profiles": [
        profile("p", {"namespaces": ["team"]}, serviceAccountName="trusted")]}
    given = [admitted(pod(privileged(gpus=1)), giving)]
    assert owners(found(cli, given, ["default", giving], ["default", granting],
                        status=1)["refused"]) == [("Pod/pod", 1)]
    cli("check", "-", input=dump(given), policies=["default", granting], status=1)


def test_an_exemption_that_ends_and_a_cluster_without_gpugate(cli):
    objects = [stored(ROOT_POD), stored(gpu_pod(nodeName="one")), stored(ROOT_POD, "kube-system")]
    answer = found(cli, objects, ["none"], status=1)
    assert answer == found(cli, objects, ["default", {"exempt": {"namespaces": ["team"]}}])
    assert owners(answer["refused"]) == [("Pod/web", 1)]
    assert answer["changed"][0]["fields"] == [
        "spec.containers[*].env[NVIDIA_DRIVER_CAPABILITIES]", "spec.tolerations"]


def test_a_pod_would_wait_for_a_claim_that_is_refused(cli):
    requests = [{"name": "gpus", "exactly": {"deviceClassName": "gpu.nvidia.com", "count": 4}}]
    four = stored({"apiVersion": "resource.k8s.io/v1", "kind": "ResourceClaimTemplate",
                   "metadata": {"name": "four"},
                   "spec": {"spec": {"devices": {"requests": requests}}}})
    limit = {"gpuLimits": {"gpu.nvidia.com": 2}}
    assert found(cli, [four], ["none"], ["default", limit], status=1)["refused"] == [
        {"namespace": "team", "owner": "ResourceClaimTemplate/four", "pods": 0,
         "rules": ["gpuLimit"]}]
    assert diff(cli, [four], ["none"], ["default"]).stdout == "0 newly refused, 1 unchanged.\n"


def test_guard_rails_show_in_diff_and_in_suites(cli):
    rails = {"rules": {"restricted": "enforce"}, "maxPerGPU": {"cpu": 4},
             "allowedImages": ["docker.io/*"], "allowedPriorityClasses": [],
             "allowedTolerations": [], "requiredLabels": {"project": {"oneOf": ["p-*"]}}}
    greedy = pod(limited("app", {GPU: "1", "cpu": "64"}), priorityClassName="high",
                 tolerations=[{"key": "spot"}])
    objects = [owning("Deployment", greedy)]
    refused, = found(cli, objects, ["default"], ["default", rails])["refused"]
    assert {"gpuRatio", "image", "priorityClass", "toleration", "label",
            "privilegeEscalation"} < set(refused["rules"])
    assert found(cli, [stored(greedy)], ["default"], ["default", "trial", rails])["refused"] == []
    cli("test", cli.write("rails.test.yaml", {"policies": ["default", rails], "tests": [
        {"name": "all", "manifest": greedy, "expect": {"violations": refused["rules"]}}]}))


def test_text_leads_with_refusals_and_groups_like_changes(cli):
    objects = [owning("DaemonSet", ROOT_POD, "agent"), *replicas(2, ROOT_POD), stored(pod()),
               *(stored(pod(container(f"c{each}", gpus=1)), name=f"p{each}") for each in range(7))]
    assert diff(cli, objects, ["default", OPEN, {"maxGPURuntime": "2h"}],
                ["default", {"maxGPURuntime": "1h"}], status=1).stdout == """\
Would be refused: 1 workload with 2 pods
  privileged
    DaemonSet team/agent (2 pods): container "app" is privileged

Would change: 7 workloads with 7 pods
  - spec.activeDeadlineSeconds: 7200
  + spec.activeDeadlineSeconds: 3600
    Pod team/p0
    Pod team/p1
    Pod team/p2
    Pod team/p3
    Pod team/p4
    and 2 more

1 newly refused, 7 changed, 1 unchanged.
"""


def test_text_fits_a_comment_and_stays_text(cli):
    hostile = "a\x1b[2J\u202e\nb" + "x" * 300
    policy = {"tenants": [{"namespaces": [f"t{each}"], "maxGPURuntime": f"{each + 1}h"}
                          for each in range(100)]}
    objects = [stored(manifest, f"t{each % 100}", name=f"{hostile}{each}") for each in range(800)
               for manifest in (gpu_pod(), pod(privileged(hostile)))]
    text = diff(cli, objects, ["none"], ["default", policy], status=1).stdout
    assert len(text) < 20_000 and "and 720 workloads with 720 pods in other ways" in text
    assert not re.search("[\x1b\u202e]|^b", text, re.M)


@pytest.mark.parametrize("broken, cause", [
    (pod(containers=3), "Pod team/pod: spec.containers"),
    ({**workload("Deployment", pod()), "spec": {}}, "Deployment team/pod: "),
    ({**pod(), "kind": "pod"}, 'did you mean "Pod"')])
def test_what_cannot_be_read_is_an_error(cli, broken, cause):
    assert cause in diff(cli, [stored(broken), stored(pod())], ["none"], [], status=2).stderr


def test_with_no_cluster_it_says_what_to_start_from(cli):
    empty = cli.write("kubeconfig", "{}")
    assert "--from none" in cli.error("diff", "--kubeconfig", empty, cli.write("pod.yaml", pod()))
