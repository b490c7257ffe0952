"""A cluster's worth of pods is never held in memory at once."""

import json
import subprocess
import textwrap

import pytest
import yaml

from support.samples import DATA

PODS = 10_000
MEMORY_MAX = 32 * 1024 * 1024
POD = json.loads((DATA / "reviews" / "job-gpu-pod.json").read_text())["request"]["object"]
del POD["metadata"]["managedFields"]


def as_yaml_list():
    return "apiVersion: v1\nitems:\n" + yaml.safe_dump([POD]) * PODS + "kind: List\n"


def as_json_list():
    item = textwrap.indent(json.dumps(POD, indent=4), " " * 8)
    return '{"apiVersion": "v1", "items": [\n' + ",\n".join([item] * PODS) + '], "kind": "List"}'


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
    assert (done.returncode, done.stderr) == (0, "")
    assert done.stdout.count(each) == PODS
