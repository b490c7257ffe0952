"""What the offline commands make of objects with several templates, and of unknown kinds."""

import json
import re
from xml.etree import ElementTree

import jsonpatch
import pytest
import yaml

from support.pods import GPU_TOLERATION, gpu_pod, pod, privileged

HEAD, WORKER = "spec.headGroupSpec.template", "spec.workerGroupSpecs[0].template"


def template(of):
    return {"spec": of["spec"]}


def ray(head, *workers):
    return {"apiVersion": "ray.io/v1", "kind": "RayCluster", "metadata": {"name": "ray"},
            "spec": {"headGroupSpec": {"template": template(head)},
                     "workerGroupSpecs": [{"template": template(each)} for each in workers]}}


def trainer(**spec):
    return {"apiVersion": "example.com/v1", "kind": "Trainer", "metadata": {"name": "t"},
            "spec": spec}


def test_each_template_has_a_result_that_names_it(cli):
    name = cli.write("ray.yaml", ray(gpu_pod(), pod(privileged())), pod())
    head, worker, bare = cli.results(name, status=1)
    assert [(each["template"], each["allowed"], each["profiles"]) for each in (head, worker)] == [
        (HEAD, True, ["gpu"]), (WORKER, False, [])]
    assert worker["violations"][0]["field"].startswith(f"{WORKER}.spec.containers[0]")
    assert "template" not in bare
    text = cli("check", name, status=1).stdout
    assert f"refused  RayCluster default/ray {WORKER}  (ray.yaml:1)" in text
    assert "3 checked: 2 allowed, 1 refused" in text
    suite = ElementTree.fromstring(cli("check", "-o", "junit", name, status=1).stdout)
    failed, = suite.findall("testsuite/testcase[failure]")
    assert (suite.get("tests"), failed.get("name")) == ("3", f"RayCluster default/ray {WORKER}")


def test_yaml_patches_every_template_in_place(cli):
    original = ray(gpu_pod(), pod(), gpu_pod())
    name = cli.write("ray.yaml", original)
    printed = yaml.safe_load(cli("check", "-o", "yaml", name).stdout)
    assert printed == jsonpatch.apply_patch(
        json.loads(json.dumps(original)),
        [operation for each in cli.results(name) for operation in each["patch"]])
    assert [group["template"]["spec"].get("tolerations")
            for group in [printed["spec"]["headGroupSpec"], *printed["spec"]["workerGroupSpecs"]]
            ] == [[GPU_TOLERATION], None, [GPU_TOLERATION]]


@pytest.mark.parametrize("command", ["check", "suggest"])
def test_an_unreadable_template_is_an_error_and_the_others_are_reported(cli, command):
    name = cli.write("ray.yaml", ray(pod(privileged()), pod(containers="none")))
    done = cli(command, name, status=2)
    assert f"ray.yaml:1: RayCluster default/ray {WORKER}: " in done.stderr
    assert "privileged" in done.stdout


def test_suggest_covers_every_template(cli):
    name = cli.write("ray.yaml", ray(pod(privileged(image="head")),
                                     pod(privileged(image="worker"), serviceAccountName="w")))
    cli("check", name, policies=["default", cli.write("g.yaml", cli("suggest", name).stdout)])


def test_a_suite_holds_for_each_template_or_for_one(cli):
    def suite(status, **test):
        return cli("test", cli.write("a.test.yaml", {"policies": ["default"], "tests": [
            {"name": "a", "manifest": ray(pod(), pod(privileged())), **test}]}), status=status)

    assert WORKER in suite(1, expect={"allowed": True}).stdout
    suite(0, template=HEAD, expect={"allowed": True})
    suite(0, template=WORKER, expect={"violations": ["privileged"]})
    assert "spec.other" in suite(2, template="spec.other", expect={"allowed": True}).stderr


def test_claims_are_counted_against_the_limits(cli):
    def claim(count):
        return {"apiVersion": "resource.k8s.io/v1", "kind": "ResourceClaim",
                "metadata": {"name": "c"}, "spec": {"devices": {"requests": [{
                    "name": "g",
                    "exactly": {"deviceClassName": "gpu.nvidia.com", "count": count}}]}}}

    name, policies = cli.write("claims.yaml", claim(2), claim(3)), [{"maxGPUsPerPod": 2}]
    assert [each["allowed"] for each in cli.results(name, policies=policies)] == [True, False]
    assert "maxGPUsPerPod: 3" in cli("suggest", name, policies=policies).stdout


def test_an_unknown_kind_is_counted_with_the_entry_that_adds_it(cli):
    name = cli.write("t.yaml", trainer(workers=[{"template": template(pod(privileged()))}]),
                     trainer(launcher=template(pod())),
                     {"apiVersion": "v1", "kind": "Service", "metadata": {"name": "s"}})
    text = cli("check", name).stdout
    assert "2 not judged, 1 of other kinds passed through" in text
    assert json.loads(cli("check", "-o", "json", name).stdout)["notJudged"] == [
        {"apiGroup": "example.com", "kind": "Trainer", "objects": 2,
         "templates": ["spec.workers.*.template", "spec.launcher"]}]
    for words in (["check", "-o", "yaml"], ["check", "-o", "junit"], ["suggest"]):
        assert 'not judged: 2 of kind "Trainer"' in cli(*words, name).stderr
    entry = cli.write("entry.yaml", re.search(r"workloads: .*", text)[0])
    assert [each["allowed"] for each in cli.results(name, policies=["default", entry])] == [
        False, True]


@pytest.mark.parametrize("spec, paths", [
    ({"containers": [privileged()]}, "podSpecs: [spec.inner]"),
    ({"step": {"container": privileged()}}, "containers: [spec.inner.step.container]"),
    ({"servers": [privileged(gpus=1)]}, "containers: [spec.inner.servers.*]")])
def test_the_entry_for_a_partial_pod_gets_it_judged(cli, spec, paths):
    name = cli.write("t.yaml", trainer(inner=spec))
    entry = re.search(r"workloads: .*", cli("check", name).stdout)[0]
    assert paths in entry
    [result] = cli.results(name, policies=["default", cli.write("entry.yaml", entry)])
    assert [each["rule"] for each in result["violations"]] == ["privileged"]


@pytest.mark.parametrize("spec", [{"containers": {"type": "array"}}, {"image": "a"}])
def test_what_does_not_seem_to_hold_containers(cli, spec):
    assert "not judged" not in cli("check", cli.write("t.yaml", trainer(inner=spec))).stdout


@pytest.mark.parametrize("version, kind, meant", [
    ("v1", "pod", "Pod"), ("ray.io/v1", "Raycluster", "RayCluster"), ("v1", "Job", "Job")])
def test_a_near_miss_is_counted_as_unreadable(cli, version, kind, meant):
    done = cli("check", cli.write("a.yaml", {**pod(), "apiVersion": version, "kind": kind}),
               status=2)
    assert f'did you mean "{meant}"' in done.stderr and "1 could not be read" in done.stdout


def test_policy_lists_the_kinds(cli):
    added = {"apiGroup": "example.com", "kind": "Trainer", "templates": ["spec.a"]}
    policies = [{"workloads": [added]}]
    listed = json.loads(cli("policy", "--workloads", "-o", "json", policies=policies).stdout)
    kinds = {(each["apiGroup"], each["kind"]): each.get("plural") for each in listed}
    assert kinds["batch", "Job"] == kinds["batch.volcano.sh", "Job"] == "jobs"
    assert kinds["example.com", "Trainer"] is None and ("", "Pod") not in kinds
    table = cli("policy", "--workloads", policies=policies).stdout.splitlines()
    assert len(table) == len(listed) + 1
    assert ["ray.io", "RayCluster", "rayclusters"] in [line.split() for line in table]


def test_quiet_prints_replicas_once(cli):
    def replica(number, of):
        return {**of, "metadata": {"name": f"agent-{number}", "ownerReferences": [
            {"kind": "DaemonSet", "name": "agent", "controller": True}]}}

    name = cli.write("pods.yaml", *(replica(number, pod(privileged())) for number in range(5)),
                     replica(5, pod(hostPID=True)), pod(privileged()), pod(privileged()))
    text = cli("check", "-q", name, status=1).stdout
    assert re.findall(r"Pod default/(\S+)", text) == ["agent-0", "agent-5", "pod", "pod"]
    assert "4 more pods of DaemonSet default/agent are like agent-0" in text
    assert "8 checked: 0 allowed, 8 refused" in text
    assert cli("check", name, status=1).stdout.count("refused  Pod") == 8


def test_a_thousand_templates(cli):
    name = cli.write("ray.json", json.dumps(ray(*[pod(privileged(gpus=1))] * 1000)))
    results = cli.results(name, status=1)
    assert len({each["template"] for each in results}) == 1000
    assert {(len(each["violations"]), *each["profiles"]) for each in results} == {(1, "gpu")}


def test_suggest_says_what_a_partial_pod_leaves_open(cli):
    model = {"apiVersion": "serving.kserve.io/v1beta1", "kind": "InferenceService",
             "spec": {"predictor": {"model": {"securityContext": {"privileged": True}}}}}
    runtime = {"apiVersion": "serving.kserve.io/v1alpha1", "kind": "ClusterServingRuntime",
               "spec": {"containers": [privileged()]}}
    name = cli.write("model.yaml", model)
    assert "--any-image" in cli("suggest", name, status=1).stderr
    cli("suggest", "--any-image", name)
    name = cli.write("runtime.yaml", runtime)
    assert "the namespaces that use it" in cli("suggest", name, status=1).stderr
    assert "\n(cluster)  privileged" in cli("check", name, status=1).stdout
