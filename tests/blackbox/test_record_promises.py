"""Over generated pods and policies: a pod's past does not decide its future, and its record earns
it nothing. That a second mutation gives no patch, admit() checks in every test."""

import collections
import copy
import json
import random

from blackbox.generate import DEFAULT_SECRETS, NAMESPACES, POLICIES, SEED, Generator
from blackbox.removals import without_named_removals
from blackbox.webhook import Webhook
from support.pods import ADDED, as_stored, with_spec

PODS = 25
CASES = ["taken off", "added afresh", "the same", "forged and refused", "forged and admitted",
         "forgery took something off", "proposal kept", "proposal withdrawn"]


def with_record(manifest, record):
    edited = copy.deepcopy(manifest)
    annotations = edited["metadata"].setdefault("annotations", {})
    annotations.pop(ADDED, None)
    annotations.update({ADDED: record} if record is not None else {})
    return edited


def check_afresh(server, original, earlier, namespace):
    """`earlier` is what another policy made of `original`, maybe in another namespace."""
    kept, _ = without_named_removals(original, earlier)
    again, expected = server.admit(earlier, namespace), server.admit(kept, namespace)
    for spec in again.spec, expected.spec:  # only a pod's first mutation removes this one
        spec["imagePullSecrets"] = [each for each in spec.get("imagePullSecrets", [])
                                    if each not in DEFAULT_SECRETS]
    assert as_stored(again.pod) == as_stored(expected.pod)
    assert again.refusals == expected.refusals
    before, after = (set(each["metadata"].get("annotations", {}).get(ADDED, "").splitlines())
                     for each in (earlier, again.pod))
    return {"taken off": before - after, "added afresh": after - before, "the same": before & after}


def check_proposal(server, original, account, namespace):
    """What the chart's MutatingAdmissionPolicy does first leaves no trace of its own."""
    if original["spec"].get("serviceAccountName", "default") != "default":
        return {}
    plain = with_spec(original, serviceAccountName="default", serviceAccount="default")
    proposed = with_record(with_spec(plain, serviceAccountName=account, serviceAccount=account),
                           f"/spec/serviceAccountName {account} default")
    outcome = server.admit(proposed, namespace)
    assert as_stored(outcome.pod) == as_stored(server.admit(plain, namespace).pod)
    return {"proposal kept": outcome.account == account,
            "proposal withdrawn": outcome.account == "default"}


def forge(generator, lines):
    """Lines that some pod had, whole or damaged."""
    def damaged(line):
        cut = generator.random.randrange(len(line) + 1)
        return generator.one([line] * 8 + [line[:cut], line[cut:], f"{line} default",
                                           f"{line[:cut]}\0{line[cut:]}"])

    return "\n".join(damaged(line) for line in lines if generator.chance(0.7))


def check_forged(server, manifest, record, namespace):
    def verdict(new, **request):
        outcome = server.validate(new, namespace, **request)
        return outcome.allowed, outcome.audit.get("violations")

    forged, plain = with_record(manifest, record), with_record(manifest, None)
    assert verdict(forged) == verdict(plain)
    upgraded = copy.deepcopy(forged)
    upgraded["spec"]["containers"][0]["image"] += "-next"
    assert verdict(upgraded, old=forged) == verdict(with_record(upgraded, None), old=plain)
    outcome = server.admit(forged, namespace)
    assert outcome.allowed == verdict(with_record(outcome.pod, None))[0]
    return {"forged and refused": not outcome.allowed, "forged and admitted": outcome.allowed,
            "forgery took something off": outcome.spec != server.admit(plain, namespace).spec}


def test_the_record_keeps_its_promises(gpugate, folder):
    seen, earlier_policies, earlier_pods = collections.Counter(), None, []
    for number in range(0, POLICIES, 2):
        generator = Generator(gpugate, random.Random(f"{SEED}/record/{number}"))
        policies = generator.policies(number)
        lines = sorted({line for _, each in earlier_pods for line in each["metadata"].get(
            "annotations", {}).get(ADDED, "").splitlines()})
        with Webhook(gpugate, folder, policies) as server:
            for original, earlier in earlier_pods:
                namespace, record = generator.one(NAMESPACES), forge(generator, lines)
                try:
                    shown = {**check_afresh(server, original, earlier, namespace),
                             **check_proposal(server, original, "nvidia-deviceplugin", namespace),
                             **check_forged(server, earlier, record, namespace)}
                except AssertionError:
                    print(f"seed {SEED}/record/{number}, in {namespace}", *map(json.dumps, (
                        earlier_policies, policies, original, earlier, record)), sep="\n\n")
                    raise
                seen.update(case for case, holds in shown.items() if holds)
            pods = [generator.pod(f"pod-{each}") for each in range(PODS)]
            for each in pods:
                del each["metadata"]["namespace"]
                for key in ADDED, "gpugate.io/profiles":
                    each["metadata"].get("annotations", {}).pop(key, None)
            earlier_pods = [(each, server.admit(each, generator.one(NAMESPACES)).pod)
                            for each in pods]
        earlier_policies = policies
    assert {case: seen[case] for case in CASES if seen[case] < 10} == {}
