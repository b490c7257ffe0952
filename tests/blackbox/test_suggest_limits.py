"""`gpugate suggest`, for limits, allow-lists and the restricted rules."""

import itertools
import json
import random

import pytest
import yaml

from support.pods import (CLAIM, GPU, affinity, container, context_pod, gpu_pod, host_path_pod,
                          limited, pod, privileged, variables, workload)

TEAM = {"namespaces": ["team"]}
TEAMS = {"namespaces": ["team", "other"]}
MIG = "nvidia.com/mig-1g.5gb"
RESTRICTED = {"rules": {"restricted": "enforce"}, "profiles": [
    {"name": "safe", "match": {"containers": "all"}, "add": {"restrictedDefaults": True}}]}


def verdicts(cli, policies, pods, namespace="team"):
    return [each["allowed"] for each in cli.results(
        "-n", namespace, cli.write("asked.yaml", *pods), policies=policies)]


def suggest(cli, site, pods, *more):
    """The suggestion without its names, and the whole policy, which has admitted the pods."""
    policies = ["default", *more, cli.write("site.yaml", site)]
    printed = cli("suggest", "-n", "team", cli.write("pods.yaml", *pods), policies=policies).stdout
    policies.append(cli.write("suggested.yaml", printed))
    assert all(verdicts(cli, policies, pods))
    document = yaml.safe_load(printed)
    return {key: [{name: value for name, value in entry.items() if name != "name"}
                  for entry in document.get(key, [])]
            for key in ("grants", "tenants", "profiles")}, policies


def gpus(count, **fields):
    return pod(container(gpus=count), **fields)


def sized(**amounts):
    return pod(limited("app", {GPU: "2", **amounts}))


def tolerating(*keys, **fields):
    return pod(tolerations=[{"key": key, "operator": "Exists"} for key in keys], **fields)


def claims(count):
    return pod(resourceClaims=[{**CLAIM, "name": f"c{number}"} for number in range(count)])


@pytest.mark.parametrize("site, seen, entry, greedy", [
    ({"maxGPUsPerPod": 1}, [gpus(4), gpus(2)], {"maxGPUsPerPod": 4}, gpus(5)),
    ({"gpuLimits": {GPU: 1, MIG: 1}}, [gpus(2)], {"gpuLimits": {GPU: 2}},
     pod(limited("app", {MIG: "2"}))),
    ({"maxClaimsPerPod": 0}, [claims(2)], {"maxClaimsPerPod": 2}, claims(3)),
    ({"maxPerGPU": {"cpu": 1, "memory": "1Gi"}}, [sized(cpu="9", memory="2Gi"), sized(cpu="20")],
     {"maxPerGPU": {"cpu": "10"}}, sized(cpu="20001m")),
    ({"maxPerGPU": {"memory": "1Gi"}}, [sized(memory="1Ti"), sized(memory="6Gi")],
     {"maxPerGPU": {"memory": "512Gi"}}, sized(memory="1025Gi")),
    ({"maxGPURuntime": "1h"}, [gpu_pod(activeDeadlineSeconds=each) for each in (36000, 5400)],
     {"maxGPURuntime": "10h"}, gpu_pod(activeDeadlineSeconds=36001)),
    ({"allowedImages": ["r.example/*"]}, [pod(container(image="nginx:1"))] * 2,
     {"allowedImages": ["r.example/*", "docker.io/library/nginx"]}, pod(container(image="redis"))),
    ({"allowedImages": ["registry.example/*"]},
     [pod(volumes=[{"name": "v", "image": {"reference": "models.example/a:1"}}])],
     {"allowedImages": ["registry.example/*", "models.example/a"]},
     pod(container(image="models.example/b"))),
    ({"allowedPriorityClasses": ["low"]}, [pod(priorityClassName="none")],
     {"allowedPriorityClasses": ["low", "none"]}, pod(priorityClassName="high")),
    ({"allowedTolerations": []}, [tolerating("a"), tolerating("b", "a")],
     {"allowedTolerations": ["a", "b"]}, tolerating("c")),
    ({"gpuPool": {"model": ["t4"], "zone": ["a"]}},
     [gpu_pod(nodeSelector={"model": "l4"}),
      gpu_pod(affinity=affinity([("model", "In", ["a100", "t4", "h100"])]))],
     {"gpuPool": {"model": ["t4", "l4", "a100", "h100"], "zone": ["a"]}},
     gpu_pod(nodeSelector={"model": "b200"})),
    ({"gpuQuota": {MIG: 8}}, [gpus(2), gpus(3), workload("Job", gpus(3))], {"gpuQuota": {GPU: 5}},
     pod(limited("app", {"nvidia.com/mig-7g.40gb": "1"}))),
], ids=lambda value: next(iter(value)) if isinstance(value, dict) else "")
def test_a_limit_is_raised_to_what_runs_and_no_further(cli, site, seen, entry, greedy):
    suggested, policies = suggest(cli, site, seen)
    assert suggested == {"grants": [], "tenants": [{**TEAM, **entry}], "profiles": []}
    assert verdicts(cli, policies, [greedy]) == [False]
    assert verdicts(cli, policies, seen[:1], "other") == [False]
    cli("lint", "--strict", policies=policies)


@pytest.mark.parametrize("site, seen, narrowing, greedy", [
    ({}, pod(priorityClassName="system-node-critical"),
     {"allow": ["priorityClass"], "priorityClasses": ["system-node-critical"]},
     pod(priorityClassName="system-cluster-critical")),
    ({"allowedTolerations": []}, tolerating("", "a"),
     {"allow": ["toleration"], "tolerations": ["*"]}, pod(nodeName="node")),
    ({"allowedTolerations": []}, tolerating("a", nodeName="node"), {"allow": ["toleration"]},
     tolerating("a", serviceAccountName="other")),
    (RESTRICTED, pod(privileged()), {"allow": ["privileged"]}, context_pod(runAsUser=0)),
    (RESTRICTED, pod(privileged(), securityContext={"runAsUser": 0}), {"allow": ["privileged"]},
     pod(securityContext={"runAsUser": 0})),
    (RESTRICTED, context_pod(capabilities={"add": ["SYS_ADMIN", "CHOWN"]}),
     {"allow": ["capabilities"], "capabilities": ["CHOWN", "SYS_ADMIN"]},
     context_pod(capabilities={"add": ["SETUID"]})),
    (RESTRICTED, context_pod(runAsUser=0), {"allow": ["runAsNonRoot"]}, pod(hostPID=True)),
    ({**RESTRICTED, "rules": {"restricted": "enforce", "hostPath": "warn"}}, host_path_pod("/a"),
     {"allow": ["hostPath"], "hostPaths": [{"path": "/a"}]}, host_path_pod("/b")),
], ids=lambda value: "+".join(value.get("allow", "")) if isinstance(value, dict) else "")
def test_one_narrow_grant_and_nothing_that_it_already_covers(cli, site, seen, narrowing, greedy):
    suggested, policies = suggest(cli, site, [seen])
    assert suggested == {"tenants": [], "profiles": [], "grants": [
        {**TEAM, "serviceAccounts": ["default"], "images": [container()["image"]], **narrowing}]}
    assert verdicts(cli, policies, [greedy]) == [False]
    cli("lint", "--strict", policies=policies)


def test_a_label_is_lifted_only_for_the_values_in_use(cli):
    site = {"requiredLabels": {"tier": {"value": "research"}, "project": {"oneOf": ["p-*"]}}}
    _, policies = suggest(cli, site, [pod(labels={"tier": "old"})])
    assert verdicts(cli, policies, [pod(labels={"tier": "new"}), pod(labels={"project": "x"})]) == [
        False, False]
    plain = cli("check", "-n", "team", "-o", "yaml", cli.write("p.yaml", pod()), policies=policies)
    assert yaml.safe_load(plain.stdout)["metadata"]["labels"] == {"tier": "research"}
    cli("lint", "--strict", policies=policies)


def test_a_raised_exception_ends_with_the_exception(cli):
    suggested, _ = suggest(cli, {"maxGPUsPerPod": 1, "maxClaimsPerPod": 0, "tenants": [
        {**TEAMS, "expires": "2999-01-01", "maxGPUsPerPod": 4},
        {**TEAMS, "expires": "2020-01-01", "maxClaimsPerPod": 9}]}, [gpus(8), claims(1)])
    assert suggested["tenants"] == [{**TEAM, "maxClaimsPerPod": 1},
                                    {**TEAM, "expires": "2999-01-01", "maxGPUsPerPod": 8}]


@pytest.mark.parametrize("seed", range(6))
def test_each_kind_of_pod_keeps_a_limit_of_its_own(cli, seed):
    chance = random.Random(seed)
    limits = {"": chance.randint(1, 4), **{key: chance.choice([1, 2, 4, "none"]) for key in "ab"}}
    site = {"gpuLimits": {GPU: limits[""]}, "tenants": [
        {**TEAMS, "pods": {"matchLabels": {key: "x"}}, "gpuLimits": {GPU: limits[key]}}
        for key in "ab"]}
    every = list(itertools.product(["", "a", "b", "ab"], range(1, 9)))
    seen = chance.sample(every, 3)
    for labels, count in seen:
        if limits[labels[-1:]] != "none":
            limits[labels[-1:]] = max(limits[labels[-1:]], count)

    def pods(cases):
        return [gpus(count, labels=dict.fromkeys(labels, "x")) for labels, count in cases]

    _, policies = suggest(cli, site, pods(seen))
    assert verdicts(cli, policies, pods(every)) == [
        limits[labels[-1:]] == "none" or count <= limits[labels[-1:]] for labels, count in every]


@pytest.mark.parametrize("site, seen", [
    ({"allowedTolerations": []}, tolerating("*")),
    ({"allowedImages": []}, pod(container(image="*"))),
    ({"allowedPriorityClasses": []}, pod(priorityClassName="*"))], ids=["key", "image", "class"])
def test_a_star_in_a_pod_does_not_get_into_a_list(cli, site, seen):
    done = cli("suggest", cli.write("pod.yaml", seen), policies=["default", site], status=1)
    assert "*" not in done.stdout and "exactly" in done.stderr


def test_a_trial_gets_the_suggestion_for_when_it_ends(cli):
    site = {"maxGPUsPerPod": 1, "rules": {"hostPorts": "warn"}}
    pods = [gpus(2), pod(privileged()), pod(container(image="r.example/dcgm-exporter")),
            pod(container(ports=[{"containerPort": 80, "hostPort": 80}]))]
    enforced, _ = suggest(cli, site, pods)
    assert all(enforced.values()) and "hostPorts" not in json.dumps(enforced)
    assert suggest(cli, site, pods, "trial")[0] == enforced


def test_what_an_earlier_policy_added_lifts_nothing(cli):
    old = {"maxGPURuntime": "72h", "gpuPool": {"model": ["h100"]},
           "requiredLabels": {"tier": {"value": "a"}}, "profiles": [
               {"name": "p", "add": {"priorityClassName": "high",
                                     "tolerations": [{"key": "old", "operator": "Exists"}]}}]}
    stored = yaml.safe_load(cli("check", "-n", "team", "-o", "yaml", cli.write("p.yaml", gpu_pod()),
                                policies=["default", old]).stdout)
    assert stored["spec"]["activeDeadlineSeconds"] and variables(stored["spec"]["containers"][0])
    stored["metadata"].update(uid="u", resourceVersion="1")
    stored["spec"]["nodeName"] = "node"
    new = {"maxGPURuntime": "8h", "gpuPool": {"model": ["t4"]}, "allowedPriorityClasses": [],
           "allowedTolerations": [], "requiredLabels": {"tier": {"value": "b"}}}
    assert not any(suggest(cli, new, [stored])[0].values())


@pytest.mark.parametrize("entry, is_dropped", [
    ({}, True), ({"expires": "2999-01-01"}, True), (TEAMS, False), ({"namespaces": ["te*"]}, False),
    ({"maxGPURuntime": "1h"}, False), ({"rules": {"hostPath": "warn"}}, False),
    ({"gpuLimits": {GPU: 1, MIG: 1}}, False), ({"gpuLimits": {GPU: 1}}, True)], ids=str)
def test_an_entry_that_is_wholly_replaced_is_dropped(cli, entry, is_dropped):
    site = {"tenants": [{"name": "small", **TEAM, "maxGPUsPerPod": 1, **entry}]}
    suggested, policies = suggest(cli, site, [gpus(2)])
    assert ({"disabled": True} in suggested["tenants"]) == is_dropped
    assert verdicts(cli, policies, [gpus(3)]) == [False]
    cli("lint", "--strict", policies=policies)
