"""`gpugate check`: what it reads, and what it prints."""

import json
import os
import re
import select
import subprocess
from xml.etree import ElementTree

import jsonpatch
import pytest
import yaml

from blackbox.commands import read_screen
from support.pods import (ARM64, GPU_TOLERATION, WORKLOADS, container, env, gpu_pod, pod,
                          privileged, review, workload)
from support.policies import PRESETS
from support.samples import DATA, sample

SERVICE = {"apiVersion": "v1", "kind": "Service", "metadata": {"name": "web"}}
MIXED = [gpu_pod(name="gpu"), SERVICE, pod(privileged(), name="bad"), pod(name="pid", hostPID=True)]
LAX = ["default", "permissive"]  # under which the last is only warned of
VERDICTS = [("gpu", True), ("bad", False), ("pid", True)]
HOSTILE = "a\x1b[2J\x07\r\n\x00\x7f\u009b\u202e<&\"'"


def verdicts(results):
    return [(each["name"], each["allowed"]) for each in results]


def as_list(objects, kind="List"):
    return {"apiVersion": "v1", "items": objects, "kind": kind, "metadata": {}}


@pytest.mark.parametrize("text", [
    yaml.safe_dump_all(MIXED), yaml.safe_dump(as_list(MIXED)), json.dumps(as_list(MIXED), indent=4),
    json.dumps({"kind": "List", "apiVersion": "v1", "items": MIXED}),
    "\n".join(map(json.dumps, MIXED)), "\n---\n".join(map(json.dumps, MIXED)),
    yaml.safe_dump(as_list(MIXED), default_flow_style=True),
    yaml.safe_dump(as_list([as_list(MIXED[:2]), as_list([]), as_list(MIXED[2:])])),
    json.dumps(as_list([{"metadata": each["metadata"], "spec": each["spec"]}
                        for each in MIXED if each != SERVICE], "PodList")),
    "".join(f"---\n# Source: a/templates/a.yaml\n{yaml.safe_dump(each)}---\n# Source: empty\n"
            for each in MIXED),
], ids=["documents", "YAML List", "JSON List", "kind first", "JSON lines", "JSON documents", "flow",
        "nested Lists", "PodList", "helm"])
def test_forms_of_input(cli, text):
    assert verdicts(cli.results("-", input=text, policies=LAX, status=1)) == VERDICTS
    assert verdicts(cli.results(cli.write("pods.txt", text), policies=LAX, status=1)) == VERDICTS


def test_folders_are_searched_in_order_of_name(cli):
    cli.write("in/b/c.yml", pod(name="c"))
    cli.write("in/d.json", json.dumps(pod(name="d")))
    cli.write("in/a.yaml", pod(name="a"))
    cli.write("in/README.md", "* not: [yaml")
    (cli.folder / "in" / "loop").symlink_to(".")
    results = cli.results("in", "-", input=json.dumps(pod()), status=0)
    assert [each["source"] for each in results] == ["in/a.yaml", "in/b/c.yml", "in/d.json",
                                                    "<stdin>"]


def test_json_has_the_contracts_fields(cli):
    changed, refused, warned = cli.results(cli.write("pods.yaml", *MIXED), "-n", "team",
                                           policies=LAX)
    assert refused.items() >= {
        "source": "pods.yaml", "kind": "Pod", "namespace": "team", "name": "bad", "allowed": False,
        "profiles": [], "patch": [], "warnings": []}.items()
    violation, = refused["violations"]
    assert violation.items() >= {"rule": "privileged", "mode": "enforce",
                                 "field": "spec.containers[0].securityContext.privileged"}.items()
    assert 'container "app" is privileged' in violation["message"]
    assert changed["profiles"] == ["gpu"]
    assert [each["mode"] for each in warned["violations"]] == ["warn"] and warned["warnings"]


def test_the_objects_namespace_wins_over_the_flag(cli):
    placed = pod()
    placed["metadata"]["namespace"] = "own"
    name = cli.write("pods.yaml", placed, pod())
    assert [each["namespace"] for each in cli.results(name)] == ["own", "default"]
    assert [each["namespace"] for each in cli.results(name, "-n", "flag")] == ["own", "flag"]


@pytest.mark.parametrize("flags, status", [
    ([], 1), (["--as", "root"], 0), (["--as", "alice"], 1), (["--as-group", "operators"], 0),
    (["--as", "system:serviceaccount:ci:runner"], 0)], ids=str)
def test_the_submitter(cli, flags, status):
    cli("check", cli.write("pod.yaml", pod(privileged())), *flags, status=status, policies=[
        {"exempt": {"users": ["root"], "groups": ["operators", "system:serviceaccounts:ci"]}}])


def test_a_workload_is_reported_as_its_pods_would_be(cli):
    template = pod(privileged(gpus=1))
    objects = [workload(kind, template) for kind in WORKLOADS]
    as_pod, *results = cli.results(cli.write("all.yaml", template, *objects), status=1)
    mutated = jsonpatch.apply_patch(template, as_pod["patch"])
    for manifest, result in zip(objects, results, strict=True):
        assert (result["kind"], result["allowed"]) == (manifest["kind"], False)
        assert jsonpatch.apply_patch(manifest, result["patch"]) == workload(result["kind"], mutated)


def test_recorded_reviews_keep_their_namespace_user_and_old_object(cli):
    bad = pod(privileged())
    name = cli.write("reviews.yaml", review(bad), review(bad, "kube-system"), review(bad, old=bad),
                     review(bad, user="system:serviceaccount:openshift-infra:build-controller"))
    assert [each["allowed"] for each in cli.results(name, "-n", "other", "-p", "openshift")] == [
        False, True, True, True]
    assert [each["profiles"][0] for each in cli.results(DATA / "reviews")] == ["gpu", "gpu"]


def test_the_api_servers_defaults_count(cli):
    name = cli.write("pods.yaml",
                     pod(container(ports=[{"containerPort": 80}]), hostNetwork=True),
                     pod(privileged(), serviceAccount="nvidia-deviceplugin"))
    ports, alias = cli.results(name, "-n", "nvidia", status=1)
    assert [each["rule"] for each in ports["violations"]] == ["hostNamespaces", "hostPorts"]
    assert alias["violations"] == []


@pytest.mark.parametrize("preset", PRESETS)
def test_yaml_output_is_every_object_mutated_and_settled(cli, preset):
    flags = ["-n", "nvidia", "-p", preset, "-p", "multi-tenant"]
    objects = [each for path in sorted((DATA / "samples").iterdir()) for each in sample(path.stem)]
    patches = iter(each["patch"] for each in cli.results(DATA / "samples", *flags))
    printed = cli("check", "-o", "yaml", DATA / "samples", *flags, status=None).stdout
    assert list(yaml.safe_load_all(printed)) == [
        each if each["kind"] == "Service" else jsonpatch.apply_patch(each, next(patches))
        for each in objects]
    assert not any(each["patch"] for each in cli.results("-", *flags, input=printed))


def test_yaml_output_quotes_what_would_change_type(cli):
    values = ["yes", "No", "on", "y", "null", "~", "", "1", "010", "0x1f", "1e3", "1_000", "1:30",
              ".inf", "2026-01-01", "<<", "=", " a", "a: b", "#", "a\nb\n", "é😀", HOSTILE]
    manifest = pod(container(args=values), annotations={value: "a" for value in values})
    printed = cli("check", "-o", "yaml", "-", input=json.dumps(manifest), policies=LAX).stdout
    assert yaml.safe_load(printed) == manifest


def test_text_output(cli):
    done = cli("check", cli.write("pods.yaml", *MIXED), "-n", "team", policies=LAX, status=1)
    assert re.fullmatch(r"gpugate: policy default .*\n", done.stderr)
    shown = re.sub(r".*gpugate.io/added.*\n", "", done.stdout)
    assert re.sub(r"pods.yaml:\d+", "pods.yaml", shown) == """\
allowed  Pod team/gpu  (pods.yaml)
  + spec.containers[0].env[0]: {name: NVIDIA_DRIVER_CAPABILITIES, \
value: 'compute,utility,video,graphics'}  # gpu
  + spec.tolerations[]: {key: nvidia.com/gpu, operator: Exists, effect: NoSchedule}  # gpu
  + metadata.annotations["gpugate.io/profiles"]: gpu  # gpugate
refused  Pod team/bad  (pods.yaml)
  privileged (enforce): container "app" is privileged \
(spec.containers[0].securityContext.privileged). Remove the field, or ask an admin for a grant.
allowed  Pod team/pid  (pods.yaml)
  hostNamespaces (warn): the pod sets hostPID (spec.hostPID). \
Remove the field, or ask an admin for a grant.

NAMESPACE  RULE            MODE     OBJECTS
team       privileged      enforce  1
team       hostNamespaces  warn     1

3 checked: 2 allowed, 1 refused, 1 changed, 1 with warnings, 1 of other kinds passed through.
"""
    quiet = cli("check", "--quiet", "pods.yaml", "-n", "team", policies=LAX, status=1).stdout
    assert quiet.splitlines() == shown.splitlines()[4:]


def test_the_diff_shows_removals(cli):
    shown = cli("check", "-p", "kops", DATA / "samples" / "kops-accelerators.yaml").stdout
    assert re.search(r"^  - .*alpha.kubernetes.io/nvidia-gpu.*# renameResources$", shown, re.M)


@pytest.mark.parametrize("manifest, namespace, reasons", [
    (gpu_pod(nodeSelector=ARM64), "team",
     ['profile "gpu" applies', 'profile "tegra" does not match: namespace "team" is not among']),
    (gpu_pod(), "nvidia", ["confines the pod to kubernetes.io/arch=arm64"]),
    (pod(privileged()), "nvidia", ["no container requests a GPU",
                                   'grant "gpu-workloads" is not for service account "default"']),
    (pod(privileged()), "team", ['grant "gpu-workloads" is not for namespace "team"']),
    (gpu_pod(nodeSelector=ARM64, serviceAccountName="own"), "nvidia",
     ["the pod names its own", 'profile "tegra" is skipped']),
    (pod(privileged(gpus=1)), "nvidia", ['grant "gpu-workloads" covers it']),
])
def test_explain(cli, manifest, namespace, reasons):
    words = ["check", cli.write("pod.yaml", manifest), "-n", namespace]
    lines = cli(*words, "--explain", status=None).stdout.splitlines()
    why = "\n".join(line for line in lines if line.startswith("  why: "))
    assert [reason for reason in reasons if reason not in why] == []
    assert "why:" not in cli(*words, status=None).stdout


def test_junit(cli):
    done = cli("check", "-o", "junit", cli.write("pods.yaml", *MIXED, pod(name=HOSTILE)),
               cli.write("broken.yaml", "a: ["), policies=LAX, status=2)
    suite = ElementTree.fromstring(done.stdout).find("testsuite")
    assert [suite.get(key) for key in ("tests", "failures", "errors")] == ["5", "1", "1"]
    failed, = suite.findall("testcase[failure]")
    assert "bad" in failed.get("name") and "is privileged" in failed.findtext("failure")
    assert len(suite.findall("testcase")) == 5 and len(suite.findall("testcase[error]")) == 1


@pytest.mark.parametrize("words", [
    ["check", "--explain"], ["check", "-o", "json"], ["check", "-o", "yaml"],
    ["check", "-o", "junit"], ["suggest", "--all-modes"]], ids=" ".join)
def test_control_characters_never_come_out_raw(cli, words):
    hostile = pod(privileged(HOSTILE, gpus=1, image=HOSTILE, env=env(A=HOSTILE)), name=HOSTILE,
                  tolerations=[GPU_TOLERATION], volumes=[
                      {"name": HOSTILE, "hostPath": {"path": f"/{HOSTILE}"}}])
    elsewhere = {**hostile, "metadata": {"namespace": HOSTILE}}
    objects = [hostile, elsewhere, pod(container(resources={"limits": {HOSTILE: []}})),
               {**pod(), "apiVersion": HOSTILE}, {"kind": HOSTILE}]
    name = cli.write("a\x1b[2J.json", "\n".join(map(json.dumps, objects)))
    done = subprocess.run([cli.binary, *words, name, "b\x1b[2J"], cwd=cli.folder,
                          capture_output=True)
    assert done.returncode == 2
    assert re.findall("[\0-\t\x0b-\x1f\x7f-\x9f\u202e]", (done.stdout + done.stderr).decode()) == []


@pytest.mark.parametrize("flags, variables, coloured", [
    ([], {}, True), ([], {"NO_COLOR": "1"}, False), ([], {"TERM": "dumb"}, False),
    (["-o", "json"], {}, False), (["-o", "yaml"], {}, False)], ids=str)
def test_colour_on_a_terminal(cli, flags, variables, coloured):
    name = cli.write("pods.yaml", *MIXED)
    with cli.on_terminal("check", name, *flags, **variables) as (_, screen):
        shown = read_screen(screen)
    assert ("\x1b" in shown) == coloured
    piped = cli("check", name, *flags, status=1)
    plain = re.sub(r"\x1b\[\d+m|\r\d+ objects read|\r +\r|\r", "", shown)
    assert sorted(plain.splitlines()) == sorted((piped.stdout + piped.stderr).splitlines())


@pytest.mark.parametrize("presets, noted", [([], True), (["-p", "default"], False)])
def test_a_person_is_told_when_the_preset_is_missing(cli, presets, noted):
    site = cli.write("site.yaml", "namespaceSets: {trusted: [robots]}")
    with cli.on_terminal("check", *presets, "-p", site, cli.write("a.yaml", pod())) as (_, screen):
        assert ("--policy default --policy FILE" in read_screen(screen)) == noted


def test_progress_on_a_terminal_stays_out_of_the_results(cli):
    batch, sent, shown = (json.dumps(pod()) + "\n").encode() * 100, 0, b""
    with open(cli.folder / "out", "w") as out, \
            cli.on_terminal("check", "-o", "json", "-", stdout=out) as (process, screen):
        while not re.search(rb"\r\d+ objects read", shown):
            assert sent < 20_000, "no progress was shown"
            process.stdin.write(batch)
            process.stdin.flush()
            sent += 100
            if select.select([screen], [], [], 0.1)[0]:
                shown += os.read(screen, 4096)
        process.stdin.close()
        assert re.search(r"\r +\r$", shown.decode() + read_screen(screen)), "it was not erased"
    assert len(json.loads((cli.folder / "out").read_text())["results"]) == sent


def test_a_full_disk_is_an_error(cli):
    with open("/dev/full", "w") as full:
        done = subprocess.run([cli.binary, "check", "-o", "yaml", DATA / "samples" / "jetson.yaml"],
                              stdout=full, stderr=subprocess.PIPE, text=True)
    assert done.returncode == 2 and "cannot write the output" in done.stderr


@pytest.mark.parametrize("stored, allowed", [({"uid": "1"}, True), ({}, False)])
def test_only_a_stored_mirror_pod_counts_as_sent_by_its_node(cli, stored, allowed):
    mirror = pod(privileged(), annotations={"kubernetes.io/config.mirror": "x"})
    mirror["metadata"].update(stored, ownerReferences=[{"kind": "Node", "name": "node-1"}])
    [result] = cli.results(cli.write("dump.yaml", mirror))
    assert result["allowed"] == allowed


def test_hidden_files_and_folders_are_left_out(cli):
    for name in "pods/.git/a.yaml", "pods/.b.yaml", "pods/c.yaml":
        cli.write(name, pod())
    assert [result["source"] for result in cli.results("pods")] == ["pods/c.yaml"]
