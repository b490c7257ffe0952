"""Whatever the policy loader lets a profile add, the API server accepts in a pod.

A value that it rejected would stop every matching pod. The candidates lie on both sides of what
Kubernetes allows: the loader may refuse any, and the API server judges the rest. The values of
annotations that Kubernetes itself parses are not checked by the loader, and so not here.
"""

import itertools
import json

import pytest

from cluster.objects import comparable
from support.pods import ADDED, container, pod
from support.policies import profile
from support.process import run

NAMES = ["a", "0", "a.b-c", "a" * 63, "a" * 64, "a" * 253, "a" * 254, "A", "a_b", "-a", "a-",
         "a..b", "a.-b", "a/b", "a b", "é", "a\n", "a\0", ""]
KEYS = [*NAMES, "example.com/a", "Example.com/a", "a/b/c", "/a", "a/", "a/" + "b" * 64,
        "a" * 253 + "/b", "a" * 254 + "/b"]
PATHS = ["/data", "/data/", "//data/./x", "/", "/.", "/a/../b", "/a/..", "/a..b", "/..a", "data",
         "/A_B", "/-", "/é", "/a b", "/a:b", "/a\nb", "/" + "x" * 300, "/" + "a/" * 60, "/dev/shm",
         "/scratch", "/scratch/", "/dev/block", "/dev/block/", "/dev/termination-log",
         "/var/run/secrets/kubernetes.io/serviceaccount", ""]
FIELDS = ["metadata.name", "metadata.namespace", "metadata.uid", "metadata.labels",
          "spec.nodeName", "spec.serviceAccountName", "spec.host", "status.hostIP",
          "status.hostIPs", "status.podIP", "status.podIPs", "status.phase",
          *(f"metadata.{part}['{key}']" for part in ("labels", "annotations") for key in KEYS)]
RESOURCES = [f"{part}.{name}" for part in ("limits", "requests")
             for name in ("cpu", "memory", "ephemeral-storage", "nvidia.com/gpu")]
SOURCES = [
    {}, *({"fieldRef": {"fieldPath": field}} for field in FIELDS),
    *({"fieldRef": {"apiVersion": version, "fieldPath": FIELDS[0]}} for version in ("v1", "v2")),
    *({"resourceFieldRef": {"resource": name}} for name in RESOURCES),
    *({"configMapKeyRef": {"name": name, "key": "k"}} for name in NAMES),
    *({"secretKeyRef": {"name": "s", "key": key, "optional": True}}
      for key in [*NAMES, ".", "..", "..a", ".a"])]


def present(**fields):
    return {key: value for key, value in fields.items() if value is not None}


CANDIDATES = {
    "env": [[variable] for variable in (
        *({"name": name, "value": "1"} for name in [*NAMES, ".", "..", "..a", ".a", "a=b"]),
        *({"name": "A", "value": value} for value in ("", None, 1, 1.5, True, "$(B)", "\0", "é\n")),
        *({"name": "A", "valueFrom": source} for source in SOURCES),
        {"name": "A", "value": "1", "valueFrom": SOURCES[1]})],
    "tolerations": [[toleration] for toleration in (
        *(present(key=key, operator=operator, value=value, effect=effect, tolerationSeconds=seconds)
          for key, operator, value, effect, seconds in itertools.product(
              ("k", ""), ("Exists", "Equal", None), ("v", None), ("NoExecute", "NoSchedule", None),
              (0, None))),
        *({"key": key, "operator": "Exists"} for key in KEYS),
        *({"key": "k", "value": value} for value in [*NAMES, 1, True]),
        *({"key": "k", "effect": "NoExecute", "tolerationSeconds": seconds}
          for seconds in (-1, "5", 1.5, 2**31, 2**63 - 1, 2**63)),
        {"key": "k", "operator": "exists"}, {"key": "k", "effect": "PreferNoSchedule"})],
    "nodeSelector": [*({key: "v"} for key in KEYS),
                     *({"k": value} for value in [*NAMES, 4, True, None])],
    "runtimeClassName": NAMES,
    "serviceAccountName": NAMES,
    "imagePullSecrets": [[{"name": name}] for name in NAMES] + [[{"name": "a"}] * 2],
    "privileged": [True, "true", 1, "maybe"],
    "hostMounts": [
        *([{"path": path}] for path in PATHS),
        *([{"path": "/data", "mountPath": path, "readOnly": True}] for path in PATHS),
        *([{"path": "/data", "type": name}] for name in (
            "", "Directory", "DirectoryOrCreate", "File", "FileOrCreate", "Socket", "CharDevice",
            "BlockDevice", "directory")),
        [{"path": "/a-b"}, {"path": "/a/b"}, {"path": "/A/B"}],
        [{"path": "/" + "x" * 100 + str(number)} for number in range(12)],
        [{"path": "/data"}, {"path": "/data/"}]],
    "labels": [*({key: "v"} for key in KEYS), *({"k": value} for value in [*NAMES, 4, None])],
    "annotations": [*({key: "v"} for key in KEYS), *({"k": value} for value in [*NAMES, 4, None]),
                    {"kubernetes.io/config.mirror": "1"},
                    {"controller.kubernetes.io/pod-deletion-cost": "1"}],
    "schedulerName": NAMES,
    "priorityClassName": NAMES,
    "capabilities": [[name] for name in ("IPC_LOCK", "SYS_ADMIN", "CAP_SYS_ADMIN", "ALL", "a b", "")
                     ] + [["IPC_LOCK"] * 2],
    "sharedMemory": ["2Gi", "1.5Gi", "1G", "1k", "1K", "1Ki", "1ki", "1e3", "1E3", "1E", "8Ei",
                     "99Ei", "1e100", "0.1", "0", "-1Gi", "100m", "2GB", "2 Gi", "007", 1024, 1.5],
}

# It holds what an addition could clash with.
CROWDED = pod(
    container(gpus=1, env=[{"name": "B", "value": "1"}],
              securityContext={"allowPrivilegeEscalation": False},
              volumeMounts=[{"name": "gpugate-data", "mountPath": "/scratch"}],
              volumeDevices=[{"name": "gpugate-shm", "devicePath": "/dev/block"}]),
    initContainers=[container("init", gpus=1)],
    volumes=[{"name": "gpugate-data", "emptyDir": {}},
             {"name": "gpugate-shm", "persistentVolumeClaim": {"claimName": "disk"}}])

GRANT = {"namespaces": ["additions"], "serviceAccounts": ["*"], "allow": ["*"]}


def adding(name, kind, value):
    match = {"namespaces": ["additions"], "labels": {"profile": name}}
    return profile(name, match, **{kind: value})


def additions_in(stored):
    """All that a profile could have added to."""
    parts = comparable(stored)
    del parts["labels"]["profile"]
    for key in ADDED, "gpugate.io/profiles":
        (parts["annotations"] or {}).pop(key, None)
    return [part or None for part in parts.values()]


def loads(binary, folder, policy):
    path = folder / "candidate.yaml"
    path.write_text(json.dumps(policy))
    done = run(binary, "policy", "--policy", path, check=False)
    assert done.returncode in (0, 2), done.stderr
    return done.returncode == 0


def create_what_is_named(cluster, kind, name):
    if kind == "serviceAccountName":
        cluster.namespace("additions", accounts=[name])
    if kind == "priorityClassName":
        cluster.admin.create({"apiVersion": "scheduling.k8s.io/v1", "kind": "PriorityClass",
                              "metadata": {"name": name}, "value": 1}).require()
    if kind == "runtimeClassName":
        cluster.admin.create({"apiVersion": "node.k8s.io/v1", "kind": "RuntimeClass",
                              "metadata": {"name": name}, "handler": "runc"}).require()


@pytest.mark.parametrize("kind", CANDIDATES)
def test_values_that_load_give_valid_pods(cluster, gate, gpugate_release, tmp_path, kind):
    cluster.namespace("additions")
    candidates = [adding(f"p{number}", kind, value)
                  for number, value in enumerate(CANDIDATES[kind])]
    accepted = [each for each in candidates
                if loads(gpugate_release, tmp_path, {"profiles": [each]})]
    assert 0 < len(accepted) < len(candidates)
    for each in accepted:
        create_what_is_named(cluster, kind, each["add"][kind])
    gate.use({"profiles": accepted, "grants": [GRANT]})

    def submit(manifest, name):
        labelled = {**manifest, "metadata": {"name": "pod", "labels": {"profile": name}}}
        return cluster.tenant.create(labelled, "additions", dry_run=True)

    plain = pod(container(gpus=1), automountServiceAccountToken=False)
    untouched = additions_in(submit(plain, "none").require())
    faults = []
    for each in accepted:
        answers = [submit(manifest, each["name"]) for manifest in (plain, CROWDED)]
        faults += [(each["add"], answer.message) for answer in answers if not answer.ok]
        if answers[0].ok and additions_in(answers[0].body) == untouched:
            faults.append((each["add"], "nothing was added"))
    assert not faults, "\n".join(map(str, faults))
