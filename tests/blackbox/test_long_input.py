"""A cluster's worth of pods is never held in memory at once."""

import json
import subprocess
import textwrap

import pytest
import yaml

from support.samples import DATA

PODS = 10_000
MIB = 1024 * 1024
MEMORY_MAX = 32 * MIB
POD = json.loads((DATA / "reviews" / "job-gpu-pod.json").read_text())["request"]["object"]
del POD["metadata"]["managedFields"]


def as_yaml_list():
    return "apiVersion: v1\nitems:\n" + yaml.safe_dump([POD]) * PODS + "kind: List\n"


def as_json_list():
    item = textwrap.indent(json.dumps(POD, indent=4), " " * 8)
    return '{"apiVersion": "v1", "items": [\n' + ",\n".join([item] * PODS) + '], "kind": "List"}'


def as_pod_list(dump, item, order):
    """As the API server sends it, with no kind in its items. Tools that sort keys put it last."""
    bare = {key: value for key, value in POD.items() if key not in ("apiVersion", "kind")}
    whole = {"kind": "PodList", "apiVersion": "v1", "items": ["HERE"]}
    return dump(whole, sort_keys=order == "sorted").replace(*item(bare))


def json_items(bare):
    return '"HERE"', ",".join([json.dumps(bare)] * (PODS // 2))


def yaml_items(bare):
    return "- HERE\n", yaml.safe_dump([bare]) * (PODS // 2)


def as_documents():
    return ("---\n" + yaml.safe_dump(POD)) * PODS


@pytest.mark.parametrize("make, output, each", [
    (as_yaml_list, "text", "allowed  Pod "), (as_json_list, "json", '"source":'),
    (as_json_list, "junit", "<testcase "), (as_documents, "yaml", "\nkind: Pod\n")],
    ids=["YAML List", "JSON List", "JUnit", "documents"])
def test_ten_thousand_pods_fit_in_32_mib(gpugate_release, make, output, each):
    done = subprocess.run(
        ["prlimit", f"--as={MEMORY_MAX}", gpugate_release, "check", "-o", output, "-"],
        input=make(), capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert done.stdout.count(each) == PODS


@pytest.mark.parametrize("dump, items, order", [
    (json.dumps, json_items, "raw"), (json.dumps, json_items, "sorted"),
    (yaml.safe_dump, yaml_items, "sorted")], ids=["raw", "kind last", "YAML"])
def test_a_pod_list_of_five_thousand_needs_under_8_mib_of_data(gpugate_release, dump, items, order):
    done = subprocess.run(["prlimit", f"--data={8 * MIB}", gpugate_release, "check", "-"],
                          input=as_pod_list(dump, items, order), capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert done.stdout.count("allowed  Pod ") == PODS // 2


def test_an_audit_of_ten_thousand_owners_needs_under_12_mib_of_data(gpugate_release):
    def owned(number):
        owner = {**POD["metadata"]["ownerReferences"][0], "name": f"job-{number}"}
        return {**POD, "metadata": {**POD["metadata"], "ownerReferences": [owner]},
                "spec": {**POD["spec"], "hostPID": True}}

    done = subprocess.run(
        ["prlimit", f"--data={12 * MIB}", gpugate_release, "audit", "-o", "json", "-",
         "--policy", "default", "--policy", "permissive"],
        input="\n".join(json.dumps(owned(number)) for number in range(PODS)),
        capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert len(json.loads(done.stdout)["violations"]) == PODS
