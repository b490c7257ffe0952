"""The commands that read a whole cluster, on a dump of 150,000 GPU pods and on one of 15,000."""

import json

from bench.cases import recorded_pod
from bench.timing import alternate, peak, ratio, seconds
from support.pods import GPU

SIZES = (15_000, 150_000)
PODS_PER_NAMESPACE = PODS_PER_NODE = 30
ROUNDS = 1

# Each with its flags, and the pods that its JSON accounts for.
COMMANDS = {
    "diff": (["--from", "none"], lambda found: sum(each["pods"] for each in found["refused"])),
    "usage": ([], lambda found: sum(each["pods"] for each in found["rows"])),
    "audit": ([], lambda found: sum(each["pods"] for each in found["violations"]
                                    if each["rule"] == "privileged"))}


def patterns(has_owner):
    """The JSON of a namespace, a node, a Job and a pod, with @WORDS to fill in."""
    pod = recorded_pod()
    pod["spec"]["containers"][0]["securityContext"] = {"privileged": True}
    job = {"apiVersion": "batch/v1", "kind": "Job",
           "metadata": {"name": "job-@JOB", "namespace": "team-@TEAM", "uid": "uid-@JOB"},
           "spec": {"template": {"spec": dict(pod["spec"])}}}
    owner = pod["metadata"].pop("ownerReferences")[0]
    if has_owner:
        pod["metadata"]["ownerReferences"] = [{**owner, "name": "job-@JOB", "uid": "uid-@JOB"}]
    pod["metadata"].update(name="pod-@POD", namespace="team-@TEAM", uid="pod-uid-@POD",
                           creationTimestamp="2025-01-01T00:00:00Z")
    pod["spec"]["nodeName"] = "node-@TEAM"
    pod["status"] = {"phase": "Running", "startTime": "2025-01-01T00:00:00Z"}
    namespace = {"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": "team-@TEAM"}}
    node = {"apiVersion": "v1", "kind": "Node", "status": {"allocatable": {GPU: "32"}},
            "metadata": {"name": "node-@TEAM", "labels": {"nvidia.com/gpu.product": "A100"}}}
    return [json.dumps(each, separators=(",", ":")) for each in (namespace, node, job, pod)]


def write_dump(path, count, replicas):
    """One List. With `replicas` 0, no pod has an owner."""
    namespace, node, job, pod = patterns(replicas > 0)
    steps = [(namespace, PODS_PER_NAMESPACE), (node, PODS_PER_NODE), (job, replicas), (pod, 1)]
    items = (pattern.replace("@POD", str(number)).replace("@JOB", str(number // (replicas or 1)))
             .replace("@TEAM", str(number // PODS_PER_NAMESPACE))
             for pattern, step in steps if step for number in range(0, count, step))
    with open(path, "w") as file:
        file.write('{"apiVersion":"v1","items":[' + next(items))
        file.writelines(",\n" + item for item in items)
        file.write('],"kind":"List"}\n')


def measure(binary, folder):
    rows = [["Command", "Pods to a Job", *(f"{size:,} pods" for size in SIZES), "Ratio",
             "Peak memory"]]
    paths = [folder / f"dump-{size}.json" for size in SIZES]
    for replicas in 10, 0:
        for size, path in zip(SIZES, paths):
            write_dump(path, size, replicas)
        for command, (flags, count_pods) in COMMANDS.items():
            small, large = alternate(ROUNDS, *([binary, command, "-o", "json", "-p", "default",
                                                *flags, path] for path in paths))
            assert count_pods(json.loads(large[0].stdout)) == SIZES[1]
            rows.append([f"`{command}`", str(replicas or "no Job"), seconds(small), seconds(large),
                         ratio(large, small), peak(large)])
    return rows
