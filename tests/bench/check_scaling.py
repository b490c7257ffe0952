"""`gpugate check -o json` on one List of pods, laid out as kubectl prints it."""

import json
import textwrap

import yaml

from bench.cases import REVIEW
from support import tools
from support.process import run

SIZES = (10_000, 100_000)


def layouts(pod):
    """For each format: what comes before, each item, what is between items, and what is after."""
    pod["metadata"].pop("managedFields", None)  # as kubectl does
    return {
        "YAML": ("apiVersion: v1\nitems:\n", yaml.safe_dump([pod]), "", "kind: List\n"),
        "JSON": ('{\n    "apiVersion": "v1",\n    "items": [\n',
                 textwrap.indent(json.dumps(pod, indent=4), " " * 8), ",\n",
                 '\n    ],\n    "kind": "List"\n}\n')}


def pod_list():
    """As the API server sends it: on one line, with managedFields, and no kind in its items."""
    pod = json.loads(REVIEW.read_text())["request"]["object"]
    del pod["apiVersion"], pod["kind"]
    return ('{"kind":"PodList","apiVersion":"v1","items":[',
            json.dumps(pod, separators=(",", ":")), ",", "]}\n")


def measure(binary, folder):
    rows = [["Input", "Pods", "Size", "Time", "Peak memory"]]
    pod = json.loads(REVIEW.read_text())["request"]["object"]
    path = folder / "pods"
    inputs = [(name, layout, SIZES) for name, layout in layouts(pod).items()]
    for name, (head, item, between, tail), sizes in *inputs, ("A raw PodList", pod_list(), [5000]):
        for count in sizes:
            with open(path, "w") as file:
                file.writelines([head, item, *[between + item] * (count - 1), tail])
            done = run(tools.locate("time"), "--format", "%e %M",
                       binary, "check", "-o", "json", path)
            assert len(json.loads(done.stdout)["results"]) == count
            seconds, kibibytes = map(float, done.stderr.split()[-2:])
            rows.append([name, f"{count:,}", f"{path.stat().st_size / 1e6:,.0f} MB",
                         f"{seconds:.1f} s", f"{kibibytes * 1024 / 1e6:.1f} MB"])
    return rows
