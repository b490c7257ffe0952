"""`gpugate audit -o json` under `multi-tenant`, on a List of 100,000 GPU pods in 1,000 namespaces.
Each is privileged and unmutated, so each has at least two findings."""

import json

from bench.cases import REVIEW
from bench.check_scaling import layouts
from support import tools
from support.process import run

PODS = 100_000
NAMESPACES = 1_000


def measure(binary, folder):
    pod = json.loads(REVIEW.read_text())["request"]["object"]
    pod["spec"]["containers"][0]["securityContext"] = {"privileged": True}
    pod["metadata"].update(name="pod-NUMBER", namespace="team-TEAM")
    owner = pod["metadata"].pop("ownerReferences")[0]
    owned = {**pod, "metadata": {**pod["metadata"],
                                 "ownerReferences": [{**owner, "name": "job-OWNER"}]}}
    rows = [["Input", "Pods to an owner", "Size", "Time", "Peak memory"]]
    path = folder / "pods"
    for name, manifest, replicas in (("JSON", owned, 10), ("JSON", owned, 1), ("JSON", pod, 0),
                                     ("YAML", owned, 10)):
        head, item, between, tail = layouts(manifest)[name]
        with open(path, "w") as file:
            file.write(head)
            for number in range(PODS):
                group = number // (replicas or 1)
                file.write((between if number else "") + item.replace("NUMBER", str(number))
                           .replace("OWNER", str(group)).replace("TEAM", str(group % NAMESPACES)))
            file.write(tail)
        done = run(tools.locate("time"), "--format", "%e %M", binary, "audit", "-o", "json",
                   "-p", "default", "-p", "multi-tenant", path, check=False)
        assert sum(each["pods"] for each in json.loads(done.stdout)["violations"]
                   if each["rule"] == "privileged") == PODS
        seconds, kibibytes = map(float, done.stderr.split()[-2:])
        rows.append([name, str(replicas or "no owner"), f"{path.stat().st_size / 1e6:,.0f} MB",
                     f"{seconds:.1f} s", f"{kibibytes * 1024 / 1e6:.1f} MB"])
    return rows
