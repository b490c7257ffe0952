"""gpugate against the API server's own Pod Security admission, at each level and rule by rule."""

import collections
import json
import re
from concurrent.futures import ThreadPoolExecutor

import pytest

from cluster.gate import refusals, rules_in
from cluster.objects import debug
from cluster.pod_security_pods import CONFINED, Generator, RestrictedGenerator
from support.pods import container, pod
from support.policies import profile
from support.process import wait_for

SEED = 5
PODS = 400
EPHEMERAL = 150
EACH_WAY_MIN = 5
GENERATORS = {"baseline": Generator, "restricted": RestrictedGenerator}

# Pod Security's reasons. Its levels include `privileged`.
REASONS = {
    "privileged": "privileged", "host namespaces": "hostNamespaces", "hostPath volumes": "hostPath",
    "hostPort": "hostPorts", "non-default capabilities": "capabilities",
    "probe or lifecycle host": "hostProbes", "forbidden AppArmor profile": "appArmor",
    "forbidden AppArmor profiles": "appArmor", "seLinuxOptions": "seLinux",
    "procMount": "procMount", "seccompProfile": "seccomp", "forbidden sysctls": "sysctls",
    "hostProcess": "hostProcess", "restricted volume types": "volumeTypes",
    "allowPrivilegeEscalation != false": "privilegeEscalation",
    "runAsNonRoot != true": "runAsNonRoot", "runAsUser=0": "runAsNonRoot",
    "unrestricted capabilities": "dropCapabilities"}

# At Restricted, Pod Security has one check for each pair. gpugate keeps the name that grants use.
TWINS = {"baseline": {}, "restricted": {"hostPath": "volumeTypes", "seccomp": "seccompRequired",
                                        "capabilities": "dropCapabilities"}}

POLICY = {"exempt": {"namespaces": ["pod-security-*"]},
          "tenants": [{"namespaces": [f"gpugate-{level}"], "rules": {level: "enforce"}}
                      for level in GENERATORS],
          "profiles": [profile("defaults", {"labels": {"defaults": "yes"}, "containers": "all"},
                               restrictedDefaults=True)]}


@pytest.fixture(scope="module", autouse=True)
def namespaces(cluster, gate):
    """For each level, one that Pod Security guards and one that gpugate does."""
    gate.use(POLICY)
    target = pod(container(securityContext=CONFINED), name="target", hostUsers=False)
    for level in GENERATORS:
        theirs = cluster.namespace(f"pod-security-{level}", labels={
            "pod-security.kubernetes.io/enforce": level,
            "pod-security.kubernetes.io/enforce-version": "v1.34"})
        wait_for(lambda: not cluster.tenant.create(pod(hostPID=True), theirs, dry_run=True).ok,
                 "Pod Security to see the labels")
        for namespace in theirs, cluster.namespace(f"gpugate-{level}"):
            cluster.tenant.create(target, namespace).require()


def pod_security_rules(answer, level):
    if answer.ok:
        return set()
    _, found, reasons = answer.message.partition(f'violates PodSecurity "{level}:v1.34": ')
    assert found, answer.message
    return {REASONS[reason] for reason in re.sub(r" \([^()]*\)", "", reasons).split(", ")}


def compare(level, generated, submit, rules):
    """Fails too unless each of `rules` was often broken, and often come near and not broken."""
    def joined(names):
        return {TWINS[level].get(name, name) for name in names}

    def outcomes(made, touched):
        theirs = submit(made, f"pod-security-{level}")
        if theirs.status == 422:
            return []
        lines = refusals(submit(made, f"gpugate-{level}"))
        broken = rules_in(lines)
        assert joined(broken) == joined(pod_security_rules(theirs, level)), json.dumps(made)
        fields = [re.search(r"\(((?:spec|metadata)\.\S+)\)\. ", line)[1] for line in lines]
        assert len(set(fields)) == len(fields), lines
        return [(rule, rule in broken) for rule in touched]

    with ThreadPoolExecutor(3) as pool:
        hits = collections.Counter(
            hit for each in pool.map(outcomes, *zip(*generated)) for hit in each)
    assert [(rule, broken) for rule in rules for broken in (True, False)
            if hits[rule, broken] < EACH_WAY_MIN] == []
    return hits


@pytest.mark.parametrize("level", GENERATORS)
def test_generated_pods_break_the_same_rules(cluster, level):
    generator = GENERATORS[level](SEED)
    hits = compare(level, [generator.make_pod() for _ in range(PODS)],
                   lambda made, namespace: cluster.tenant.create(made, namespace, dry_run=True),
                   set(generator.RULES) - {"windows"})
    assert level == "baseline" or hits["windows", False] >= EACH_WAY_MIN


@pytest.mark.parametrize("level", GENERATORS)
def test_generated_ephemeral_containers_break_the_same_rules(cluster, level):
    generator = GENERATORS[level](SEED)
    compare(level, [generator.make_ephemeral() for _ in range(EPHEMERAL)],
            lambda made, namespace: debug(cluster.tenant, namespace, "target", made, dryRun="All"),
            generator.EPHEMERAL_RULES)


@pytest.mark.parametrize("spec", [
    {}, {"os": {"name": "windows"}}, {"securityContext": {"runAsUser": 7}},
    {"initContainers": [container("init"), container("sidecar", restartPolicy="Always")]}])
def test_pod_security_admits_what_restricted_defaults_makes(cluster, spec):
    stored = cluster.tenant.create(pod(labels={"defaults": "yes"}, **spec), "gpugate-restricted",
                                   dry_run=True).require()
    cluster.tenant.create(pod(**stored["spec"]), "pod-security-restricted", dry_run=True).require()


def test_restricted_defaults_reach_a_debug_container(cluster):
    cluster.tenant.create(pod(name="plain", labels={"defaults": "yes"}),
                          "gpugate-restricted").require()
    assert refusals(debug(cluster.tenant, "gpugate-restricted", "plain", container("debug"))) == []
