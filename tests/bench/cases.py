"""The reviews and policies whose cost is measured."""

import contextlib
import functools
import json
from collections import namedtuple

from support import ROOT
from support.namespaces import NamespaceCluster
from support.server import Server, patched

REVIEW = ROOT / "tests/data/reviews/job-gpu-pod.json"
TEAMS = 200
NAMESPACES = 1000
RESTRICTED = {"runAsNonRoot": True, "allowPrivilegeEscalation": False,
              "capabilities": {"drop": ["ALL"]}, "seccompProfile": {"type": "RuntimeDefault"}}

Case = namedtuple("Case", "policy pod route server body")
shared = contextlib.ExitStack()


def recorded_pod():
    """The review's pod, as kubectl prints it."""
    pod = json.loads(REVIEW.read_text())["request"]["object"]
    del pod["metadata"]["managedFields"]
    return pod


def guarded_policy():
    """Each team has a set of namespaces by label, a grant, and an entry with every guard rail."""
    teams = [f"team-{number}" for number in range(TEAMS)]
    return {
        "namespaceSets": {team: {"matchLabels": {"team": team}, "labelsTrusted": True}
                          for team in teams},
        "tenants": [{"namespaces": [f"@{team}"], "rules": {"restricted": "enforce"},
                     "maxGPUsPerPod": 8, "gpuQuota": {"nvidia.com/gpu": 16},
                     "maxPerGPU": {"cpu": 12, "memory": "96Gi"},
                     "allowedImages": ["docker.io/library/*", "registry.example/*"],
                     "allowedPriorityClasses": ["batch"], "allowedTolerations": [team],
                     "requiredLabels": {"cost-centre": {"fromNamespaceLabel": "cost-centre"},
                                        "app": {"oneOf": ["train*"]}}} for team in teams],
        "profiles": [{"name": "restricted", "match": {"containers": "all"},
                      "add": {"restrictedDefaults": True}}],
        "grants": [{"name": team, "namespaces": [f"@{team}"], "serviceAccounts": ["trainer"],
                    "allow": ["hostPath"], "hostPaths": [{"path": f"/data/{team}"}]}
                   for team in teams]}


def labels(number):
    return {"team": f"team-{number % TEAMS}", "stage": "research", "cost-centre": str(number)}


def cases_of(policy, pod, server, folder):
    """/validate is sent the pod as /mutate left it."""
    review = json.loads(REVIEW.read_text())
    request = review["request"]
    spec = request["object"]["spec"]
    if pod == "Restricted":
        for container in spec["initContainers"] + spec["containers"]:
            container["securityContext"] = RESTRICTED
    for route in "mutate", "validate":
        body = folder / f"{policy}-{pod}-{route}.json"
        body.write_text(json.dumps(review, separators=(",", ":")))
        answer = server.review(f"/{route}", review)
        assert answer["allowed"] and "warnings" not in answer, answer
        assert ("patch" in answer) == (route == "mutate")
        request["object"] = patched(request["object"], answer)
        yield Case(policy, pod, f"/{route}", server, body)


def require_limit_by_label(server):
    greedy = json.loads(REVIEW.read_text())
    greedy["request"]["object"]["spec"]["containers"][0]["resources"] = {
        "limits": {"nvidia.com/gpu": 9}}
    assert "gpuLimit" in server.review("/validate", greedy)["status"]["message"]


@functools.cache
def labelled_cluster():
    """Filled once for all benchmarks. The review's own namespace belongs to the last team."""
    cluster = shared.enter_context(NamespaceCluster())
    cluster.fill(NAMESPACES - 1, labels)
    cluster.make(json.loads(REVIEW.read_text())["request"]["namespace"], labels(TEAMS - 1))
    return cluster


@contextlib.contextmanager
def serving(binary, folder, **options):
    """Gives each case. The first is /mutate under `default`."""
    flags, cluster = ["--shutdown-delay", "0"], labelled_cluster()
    with Server(binary, folder, flags=flags, **options) as plain, Server(
            binary, folder, ["default", "multi-tenant", guarded_policy()],
            [*flags, *cluster.watch_flags(folder)], **options) as guarded:
        require_limit_by_label(guarded)
        yield [case for pod in ("plain", "Restricted")
               for policy, server in (("default", plain), ("guard rails", guarded))
               for case in cases_of(policy, pod, server, folder)]
