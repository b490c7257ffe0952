"""gpugate against the API server's own Pod Security admission at `baseline`, rule by rule."""

import collections
import json
import re

from cluster.baseline_pods import Generator
from cluster.gate import refusals, rules_in
from cluster.objects import debug
from support.pods import pod
from support.process import wait_for

SEED = 4
VALID_PODS = 800
VALID_EPHEMERAL = 200
EACH_WAY_MIN = 10

# Pod Security's reasons. Its baseline includes `privileged`.
RULES = {
    "privileged": "privileged", "host namespaces": "hostNamespaces", "hostPath volumes": "hostPath",
    "hostPort": "hostPorts", "non-default capabilities": "capabilities",
    "probe or lifecycle host": "hostProbes", "forbidden AppArmor profile": "appArmor",
    "forbidden AppArmor profiles": "appArmor", "seLinuxOptions": "seLinux",
    "procMount": "procMount", "seccompProfile": "seccomp", "forbidden sysctls": "sysctls",
    "hostProcess": "hostProcess"}

POLICY = {"rules": {"privileged": "enforce", "baseline": "enforce"},
          "exempt": {"namespaces": ["pod-security"]}}


def pod_security_rules(answer):
    if answer.ok:
        return set()
    _, found, reasons = answer.message.partition('violates PodSecurity "baseline:v1.34": ')
    assert found, answer.message
    return {RULES[reason] for reason in re.sub(r" \([^()]*\)", "", reasons).split(", ")}


def compare(make, submit, count):
    """Counts, by (rule, whether broken), the valid objects that set a field of that rule."""
    hits = collections.Counter()
    compared = 0
    for _ in range(2 * count):
        made, touched = make()
        theirs = submit(made, "pod-security")
        if theirs.status == 422:
            continue
        broken = rules_in(refusals(submit(made, "team")))
        assert broken == pod_security_rules(theirs), json.dumps(made)
        hits.update((rule, rule in broken) for rule in touched)
        compared += 1
        if compared == count:
            return hits
    raise AssertionError(f"only {compared} generated objects were valid")


def rarely_hit(hits, rules):
    return [(rule, broken) for rule in rules for broken in (True, False)
            if hits[rule, broken] < EACH_WAY_MIN]


def prepare(cluster, gate):
    gate.use(POLICY)
    cluster.namespace("pod-security", labels={
        "pod-security.kubernetes.io/enforce": "baseline",
        "pod-security.kubernetes.io/enforce-version": "v1.34"})
    wait_for(lambda: not cluster.tenant.create(pod(hostPID=True), "pod-security", dry_run=True).ok,
             "Pod Security to see the labels")


def test_generated_pods_break_the_same_rules(cluster, gate):
    prepare(cluster, gate)
    hits = compare(Generator(SEED).make_pod,
                   lambda made, namespace: cluster.tenant.create(made, namespace, dry_run=True),
                   VALID_PODS)
    assert rarely_hit(hits, set(RULES.values())) == []


def test_generated_ephemeral_containers_break_the_same_rules(cluster, gate):
    prepare(cluster, gate)
    for namespace in ("pod-security", "team"):
        cluster.tenant.create(pod(name="target", hostUsers=False), namespace).require()
    hits = compare(
        Generator(SEED).make_ephemeral,
        lambda made, namespace: debug(cluster.tenant, namespace, "target", made, dryRun="All"),
        VALID_EPHEMERAL)
    assert rarely_hit(hits, Generator.EPHEMERAL_RULES) == []
