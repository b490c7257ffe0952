"""Every place where a built-in kind, or one of the policy's, keeps its pods."""

import json
import re

import jsonpatch
import pytest
import yaml

from support import tools
from support.kinds import KINDS, PLACES, T, custom, ray_cluster, template
from support.pods import GPU_TOLERATION, container, pod, privileged, workload
from support.process import run

TRAINER = {"workloads": [{"apiGroup": "example.com", "kind": "Trainer",
                          "templates": ["spec.workers.*.template"],
                          "podSpecs": ["spec.pod"], "containers": ["spec.helpers.*"]}]}


def check_each(cli, manifests, *words, status):
    """One run for all of them. Gives each one's results."""
    named = [{**each, "metadata": {"name": str(number)}} for number, each in enumerate(manifests)]
    results = cli.results(cli.write("all.yaml", *named), *words, status=status)
    return [[result for result in results if result["name"] == each["metadata"]["name"]]
            for each in named]


def fields(results):
    return [violation["field"] for result in results for violation in result["violations"]]


def test_the_table_has_every_built_in_custom_kind(cli):
    listed = json.loads(cli("policy", "--workloads", "-o", "json").stdout)
    assert {(each["apiGroup"], each["kind"]) for each in listed if "." in each["apiGroup"]} == {
        (version.partition("/")[0], kind) for version, kind in KINDS if "/" in version}


def test_check_finds_a_privileged_container_at_each_place(cli):
    found = check_each(cli, [place.holding(privileged()) for place in PLACES], status=1)
    for place, results in zip(PLACES, found):
        assert fields(results) == [f"{place.container_path}.securityContext.privileged"], place
        [path] = [result["template"] for result in results if not result["allowed"]]
        assert path == place.path if place.form == T else place.path.startswith(path), place


def test_a_plain_container_passes_at_each_place(cli):
    for results in check_each(cli, [place.holding(container()) for place in PLACES],
                              "-p", "default", "-p", "multi-tenant", status=0):
        assert results and not any(result["warnings"] for result in results)


def test_the_server_warns_of_each_place(webhook):
    server = webhook("default")
    for place in PLACES:
        outcome = server.validate(place.holding(privileged()))
        [warning] = outcome.warnings
        assert outcome.allowed and warning.startswith("its pods will be refused: privileged: ")
        assert place.path in warning


def test_an_unreadable_container_is_never_passed(cli, webhook):
    broken = [place.holding(container(securityContext={"privileged": "yes"})) for place in PLACES]
    for place, manifest, results in zip(PLACES, broken, check_each(cli, broken, status=2)):
        problem = f"{place.container_path}.securityContext.privileged must be true or false"
        assert [problem in result["error"] for result in results if "error" in result] == [True]
        outcome = webhook("default").validate(manifest)
        assert outcome.allowed and any(problem in warning for warning in outcome.warnings), place


@pytest.mark.parametrize("manifest, problem", [
    (ray_cluster("text"), "spec.headGroupSpec.template must be a map"),
    (ray_cluster(template(), {"spec": {}}), "workerGroupSpecs[0].template.spec.containers is"),
    (custom("ray.io/v1", "RayCluster", workerGroupSpecs=7), "must be a list or a map"),
    (custom("ray.io/v1", "RayCluster", headGroup={"template": template()}), "is missing or empty"),
    (custom("serving.kserve.io/v1beta1", "InferenceService", predicter=template()["spec"]),
     "spec holds containers, but at no path"),
    (custom("argoproj.io/v1alpha1", "Workflow", podSpecPatch={}), "spec.podSpecPatch must be text"),
])
def test_a_misshapen_workload_is_an_error(cli, webhook, manifest, problem):
    assert problem in cli("check", cli.write("work.yaml", manifest), status=2).stderr
    [warning] = webhook("default").validate(manifest).warnings
    assert warning.startswith("gpugate could not check") and problem in warning


def test_a_kind_is_matched_with_its_group(cli):
    both = {"template": template(privileged("batch")),
            "tasks": [{"template": template(privileged("volcano"))}]}
    found = check_each(cli, [custom(version, "Job", **both) for version in
                             ("batch/v1", "batch.volcano.sh/v1alpha1", "example.com/v1")], status=1)
    assert [[result["template"] for result in results] for results in found] == [
        ["spec.template"], ["spec.tasks[0].template"], []]


def test_yaml_patches_whole_templates_and_leaves_parts(cli):
    manifests = [place.holding(container(gpus=1)) for place in PLACES]
    name = cli.write("all.yaml", *manifests)
    printed = cli("check", "-o", "yaml", name).stdout
    found = check_each(cli, manifests, status=0)
    for place, before, after, results in zip(PLACES, manifests, yaml.safe_load_all(printed), found):
        is_whole = place.form == T or place.kind == "Notebook"
        assert (json.dumps(GPU_TOLERATION) in json.dumps(after)) == is_whole, place
        assert is_whole or after == before
        patch = [operation for result in results for operation in result["patch"]]
        assert jsonpatch.apply_patch(before, patch) == after, place
    assert cli("check", "-o", "yaml", cli.write("again.yaml", printed)).stdout == printed


@pytest.mark.parametrize("workers, path", [
    ([{"template": template(privileged())}], "spec.workers[0].template"),
    ({"a/b~c": {"template": template(privileged())}}, "spec.workers.a/b~c.template")])
def test_a_policy_adds_a_kind(cli, webhook, workers, path):
    manifest = custom("example.com/v1", "Trainer", workers=workers, pod={"hostPID": True},
                      helpers=[privileged("helper")])
    results = cli.results(cli.write("work.yaml", manifest), policies=["default", TRAINER], status=1)
    expected = [f"{path}.spec.containers[0].securityContext.privileged", "spec.pod.hostPID",
                "spec.helpers[0].securityContext.privileged"]
    assert fields(results) == expected
    warnings = webhook("default", TRAINER).validate(manifest).warnings
    assert all(any(field in warning for warning in warnings) for field in expected)


def test_an_absent_place_of_an_added_kind_is_no_pod(cli, webhook):
    manifest = custom("example.com/v1", "Trainer", preset="small")
    [result] = cli.results(cli.write("work.yaml", manifest), policies=[TRAINER], status=0)
    assert result["allowed"] and "error" not in result
    assert webhook("default", TRAINER).validate(manifest).warnings == []


def test_an_entry_adds_to_a_built_in_kind(cli):
    """The places that it repeats are judged once, and the kind stays without a namespace."""
    entry = {"apiGroup": "serving.kserve.io", "kind": "ClusterServingRuntime",
             "podSpecs": ["spec"], "containers": ["spec.builtInAdapter", "spec.helper"]}
    manifest = custom("serving.kserve.io/v1alpha1", "ClusterServingRuntime",
                      containers=[privileged()], workerSpec={"containers": [privileged()]},
                      builtInAdapter=privileged(), helper=privileged())
    results = cli.results(cli.write("work.yaml", manifest), status=1,
                          policies=["default", {"workloads": [entry]}])
    assert [(each["template"], each["namespace"]) for each in results] == [
        ("spec", ""), ("spec.workerSpec", ""), ("spec.builtInAdapter", ""), ("spec.helper", "")]


def test_an_added_kind_can_be_cluster_wide(cli):
    name = cli.write("work.yaml", custom("example.com/v1", "Trainer", helpers=[container()]))
    entry = {**TRAINER["workloads"][0], "clusterWide": True}
    assert [each["namespace"] for each in cli.results(name, policies=[{"workloads": [entry]}])] == [
        ""]
    assert "a Job has a namespace" in cli.error(
        "policy", policies=[{"workloads": [{**entry, "apiGroup": "batch", "kind": "Job"}]}])


def test_a_kind_that_the_server_does_not_know_gets_a_warning(webhook):
    outcome = webhook("default").validate(custom("example.com/v1", "Trainer"))
    [warning] = outcome.warnings
    assert outcome.allowed and 'kind "Trainer" of group "example.com"' in warning


@pytest.mark.parametrize("group, kind", [("resource.k8s.io", "ResourceClaim"), ("", "Pod")])
def test_what_is_refused_cannot_be_made_a_workload(cli, group, kind):
    entry = {"apiGroup": group, "kind": kind, "templates": ["spec.template"]}
    assert "policy-0.yaml" in cli.error("policy", policies=[{"workloads": [entry]}])


def test_an_app_wrapper_is_opened(cli):
    inner = custom("example.com/v1", "Trainer", groups=[{"pod": template(privileged())}])
    wrapper = custom("workload.codeflare.dev/v1beta2", "AppWrapper", components=[
        {"template": workload("Job", pod(privileged()))},
        {"template": inner, "podSets": [{"path": "template.spec.groups[0].pod"}]},
        {"template": inner},
        {"template": {"apiVersion": "v1", "kind": "ConfigMap", "data": {"containers": "3"}}}])
    job, located, unknown = cli.results(cli.write("work.yaml", wrapper), status=1)
    assert (job["template"], job["allowed"]) == ("spec.components[0].template.spec.template", False)
    assert (located["template"], located["allowed"]) == (
        "spec.components[1].template.spec.groups[0].pod", False)
    assert 'does not know kind "Trainer"' in unknown["warnings"][0]


def instructions(binary, folder, manifest):
    path = folder / "work.json"
    path.write_text(json.dumps(manifest))
    done = run(tools.require("valgrind"), "--tool=callgrind", "--callgrind-out-file=/dev/null",
               binary, "check", "-p", "default", "-p", "multi-tenant", "-o", "json", path,
               check=False)
    assert done.returncode == 1, done.stderr
    return int(re.search(r"Collected : (\d+)", done.stderr)[1])


@pytest.mark.parametrize("make", [
    lambda count: ray_cluster(*[template(privileged(gpus=1))] * count),
    lambda count: custom("argoproj.io/v1alpha1", "Workflow", templates=[
        {"container": privileged(gpus=1), "podSpecPatch": "hostPID: true"}] * count),
], ids=["whole", "partial"])
def test_ten_times_the_templates_is_ten_times_the_work(gpugate_release, tmp_path, make):
    one, small, large = (instructions(gpugate_release, tmp_path, make(count))
                         for count in (1, 100, 1000))
    assert (large - one) / (small - one) < 11
