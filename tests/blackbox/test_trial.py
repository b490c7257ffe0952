"""The preset `trial` refuses and hides nothing, and warns of just what would be refused."""

import collections
import json
import random
import re

import pytest

from blackbox.generate import POLICIES, SEED, Generator
from blackbox.removals import containers
from blackbox.webhook import Webhook
from support.pods import (PRODUCT, VISIBLE, VOID, container, gpu_pod, pod, privileged, variables,
                          workload)

PODS = 30
LIMITS = {"gpuPool": {PRODUCT: ["T4"]}, "maxGPURuntime": "8h",
          "requiredLabels": {"cost": {"value": "lab"}}}
OUTSIDE = gpu_pod(nodeSelector={PRODUCT: "H100"}, activeDeadlineSeconds=10 ** 6,
                  labels={"cost": "other"})
STRICT = {"hideUnrequestedGPUs": True, "rules": {"privileged": "enforce", "baseline": "enforce"}}


def foretold(outcome):
    return {found[1] for text in outcome.warnings
            if (found := re.match(r"would be refused: (\w+): ", text))}


def check_trial(server, policies, manifest, enforced):
    """`enforced` is the result of `check` under the same policies without the trial."""
    outcome = server.admit(manifest, manifest["metadata"]["namespace"])
    assert outcome.allowed
    assert foretold(outcome) == {each["rule"] for each in enforced["violations"]
                                 if each["mode"] == "enforce"}
    for key in "affinity", "activeDeadlineSeconds":
        assert outcome.spec.get(key) == manifest["spec"].get(key)
    if json.dumps(VOID) not in json.dumps(policies):
        for old, new in zip(containers(manifest), containers(outcome.pod)):
            assert VISIBLE in variables(old) or variables(new).get(VISIBLE) != "void"
    return "clean" if enforced["allowed"] else "warned"


def test_it_comes_clean_exactly_when_enforcing_would_refuse_nothing(gpugate, folder, cli):
    seen = collections.Counter()
    for number in range(0, POLICIES, 2):
        generator = Generator(gpugate, random.Random(f"{SEED}/trial/{number}"))
        policies = generator.policies(number)
        pods = [generator.pod(f"pod-{each}") for each in range(PODS)]
        results = cli.results("-", input="\n".join(map(json.dumps, pods)), policies=policies)
        policies.insert(generator.random.randint(0, len(policies)), "trial")
        with Webhook(gpugate, folder, policies) as server:
            for manifest, result in zip(pods, results, strict=True):
                try:
                    seen[check_trial(server, policies, manifest, result)] += 1
                except AssertionError:
                    print(f"seed {SEED}/trial/{number}", json.dumps(policies),
                          json.dumps(manifest), sep="\n\n")
                    raise
    assert min(seen["clean"], seen["warned"]) >= 50, seen


@pytest.mark.parametrize("later", [
    "default", STRICT, {"trial": False}, {"tenants": [{"namespaces": ["*"], **STRICT}]}], ids=str)
def test_no_file_that_follows_ends_it(webhook, later):
    outcome = webhook("default", "trial", later).admit(pod(privileged(), hostPID=True))
    assert outcome.allowed and not outcome.changed
    assert foretold(outcome) == {"privileged", "hostNamespaces"}


@pytest.mark.parametrize("lax", [
    "trial", {"rules": dict.fromkeys(["gpuPool", "gpuRuntime", "label"], "warn")}], ids=str)
def test_what_enforcing_would_add_by_itself_is_no_warning(webhook, lax):
    server = webhook("default", LIMITS, lax)
    for manifest in gpu_pod(), workload("Job", gpu_pod()):
        assert server.admit(manifest).warnings == []
    assert sorted(re.findall(r"\b(gpuPool|gpuRuntime|label): ",
                             " ".join(server.admit(OUTSIDE).warnings))) == [
        "gpuPool", "gpuRuntime", "label"]


def test_a_container_that_would_be_hidden_is_no_warning(webhook):
    outcome = webhook("default", "trial").admit(pod(container(gpus=1), container("sidecar")))
    assert outcome.profiles == ["gpu"] and outcome.warnings == []
    assert outcome.spec["containers"][1] == container("sidecar")
