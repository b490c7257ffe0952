"""`gpugate check` against `kyverno apply`, on 2,000 pods as YAML under Baseline."""

import copy
import itertools
import json
import re
from pathlib import Path

import yaml

from bench.cases import recorded_pod
from bench.timing import alternate, peak, ratio, seconds
from blackbox.baseline import BREAKING
from support import tools
from support.pods import context_pod
from support.process import run
from support.server import policy_flags

PODS = 2000
ROUNDS = 3
BASELINE = {"rules": {"privileged": "enforce", "baseline": "enforce"}}
FORMS = {"twelve rules": "kyverno-rules.yaml", "one `podSecurity` rule": "kyverno-level.yaml"}


def with_fault(pod, faulty):
    pod, spec = copy.deepcopy(pod), copy.deepcopy(faulty["spec"])
    first = pod["spec"]["containers"][0]
    first.update(spec.pop("containers")[0], image=first["image"])
    pod["spec"]["volumes"] += spec.pop("volumes", [])
    pod["spec"].update(spec)
    pod["metadata"].update(faulty["metadata"])
    return pod


def write_pods(path):
    """Every tenth breaks a rule, each rule in turn. Gives the names of those."""
    pod = recorded_pod()
    pod["metadata"]["name"] = "pod"
    faults = [context_pod(privileged=True), *itertools.chain(*BREAKING.values())]
    plain, *faulty = (re.sub(r"(?m)^  name: .*", "  name: NAME", yaml.safe_dump(each))
                      for each in (pod, *(with_fault(pod, fault) for fault in faults)))
    path.write_text("".join(
        "---\n" + (plain if number % 10 else faulty[number // 10 % len(faulty)]).replace(
            "name: NAME", f"name: pod-{number}") for number in range(PODS)))
    return {f"pod-{number}" for number in range(0, PODS, 10)}


def measure(binary, folder):
    path, kyverno = folder / "pods.yaml", tools.locate("kyverno")
    faulty = write_pods(path)
    own, *others = alternate(
        ROUNDS, [binary, "check", "-o", "json", *policy_flags([BASELINE], folder), path],
        *([kyverno, "apply", Path(__file__).with_name(name), "--resource", path]
          for name in FORMS.values()))
    results = json.loads(own[0].stdout)["results"]
    assert len(results) == PODS and faulty == {
        each["name"] for each in results if not each["allowed"]}
    version = run(kyverno, "version").stdout.split()[1]
    rows = [["Program", "Time", "Times gpugate's", "CPU time", "Times gpugate's", "Peak memory"],
            ["gpugate", seconds(own, "elapsed"), "", seconds(own), "", peak(own)]]
    for form, runs in zip(FORMS, others):
        assert "error: 0" in runs[0].stdout
        refused = set(re.findall(r"/Pod/(\S+) failed", runs[0].stdout))
        assert refused == faulty, sorted(refused ^ faulty)
        rows.append([f"Kyverno {version}, {form}", seconds(runs, "elapsed"),
                     ratio(runs, own, "elapsed"), seconds(runs), ratio(runs, own), peak(runs)])
    return rows
