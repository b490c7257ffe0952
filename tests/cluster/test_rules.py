"""Each rule's example, through a real API server, in each mode and with grants."""

import json
import re

import pytest
import yaml

from cluster.gate import refusals, rules_in
from cluster.pages import blocks, sections, unwrapped
from support.pods import PRODUCT, pod
from support.policies import grant
from support.process import run, wait_for

EXAMPLES = {heading: dict(blocks(text))
            for page in ("rules.md", "../tests/data/rule_examples.md")
            for heading, text in sections(page).items() if blocks(text)}
# Other examples would break these, so each holds only for its own, which a label tells.
OWN_SETTINGS = {"image": {"allowedImages": ["registry.example/*"]},
                "toleration": {"allowedTolerations": ["example.com/spot"]},
                "label": {"requiredLabels": {"project": {"oneOf": ["p-*"]}}}}
OWN_MODE = ("volumeTypes", "privilegeEscalation", "runAsNonRoot", "seccompRequired",
            "dropCapabilities")
# So that an example breaks only its own rule, also in modes that add no pool or deadline.
WITHIN = {"nodeSelector": {PRODUCT: "Tesla-T4"}, "activeDeadlineSeconds": 60}
MODES = ("enforce", "warn", "audit", "ignore")


def holder(rule):
    return rule.lower()


def lacker(rule):
    return f"all-but-{rule.lower()}"


def shown_lines(rule):
    return [unwrapped(line) for line in f"\n{EXAMPLES[rule]['text']}".split("\n- ")[1:]]


def own_grant(account, allow):
    return grant(account, *sorted(allow), account=account, namespace="granted")


def setting(mode):
    return {rule: mode for rule in EXAMPLES if rule not in OWN_MODE}


def only_for(rule, namespace, **settings):
    return {"namespaces": [namespace], "pods": {"matchLabels": {"example": rule}}, **settings}


POLICY = {
    "maxGPUsPerPod": 2, "maxGPURuntime": "8h", "maxPerGPU": {"cpu": 12},
    "gpuPool": {PRODUCT: ["Tesla-T4", "NVIDIA-L4"]},
    "rules": setting("enforce"),
    "tenants": [*({"namespaces": [mode], "rules": setting(mode)} for mode in MODES),
                *(only_for(rule, "*", **settings) for rule, settings in OWN_SETTINGS.items()),
                *(only_for(rule, "granted", rules={rule: "enforce"}) for rule in OWN_MODE),
                *(only_for(rule, mode, rules={rule: mode}) for rule in OWN_MODE for mode in MODES)],
    "grants": [*(own_grant(holder(rule), rules_in(shown_lines(rule))) for rule in EXAMPLES),
               *(own_grant(lacker(rule), EXAMPLES.keys() - {rule}) for rule in EXAMPLES)],
}


@pytest.fixture(scope="module")
def submit(cluster, gate):
    gate.use(POLICY)
    for mode in MODES:
        cluster.namespace(mode)
    cluster.namespace("granted", accounts=[each["name"] for each in POLICY["grants"]])

    def send(rule, namespace, **spec):
        manifest = pod(name=rule.lower(), labels={"example": rule},
                       **{**WITHIN, **yaml.safe_load(EXAMPLES[rule]["yaml"])}, **spec)
        return cluster.tenant.create(manifest, namespace, dry_run=True)

    return send


def audited_violations(cluster, rule, namespace):
    [event] = wait_for(lambda: [
        event for event in cluster.audit_events()
        if (event["objectRef"]["namespace"], event["objectRef"].get("name"))
        == (namespace, rule.lower())], "the audit event")
    return event["annotations"].get("pods.validate.gpugate.io/violations", "").split(",")


def test_every_rule_has_an_example_and_a_place_in_the_manual(gpugate):
    schema = json.loads(run(gpugate, "policy", "--schema").stdout)
    rules, _null = schema["properties"]["rules"]["anyOf"]
    names = set(rules["propertyNames"]["enum"])
    assert {*EXAMPLES, "baseline", "restricted"} == names
    page = sections("rules.md")
    tabled = re.findall(r"^\| `(\w+)` \|", page["baseline"] + page["restricted"], re.MULTILINE)
    assert {*filter(lambda heading: heading[:1].islower(), page), *tabled} == names


@pytest.mark.parametrize("rule", EXAMPLES)
def test_refuses_with_the_message_shown(submit, rule):
    assert rule in rules_in(shown_lines(rule))
    assert refusals(submit(rule, "enforce")) == shown_lines(rule)


@pytest.mark.parametrize("rule", EXAMPLES)
def test_warns(submit, rule):
    answer = submit(rule, "warn")
    # One that the API server might cut short leaves out its field, and keeps its remedy.
    fitted = [line if len(line) <= 256 else re.sub(r" \(spec\S*\)", "", line)
              for line in shown_lines(rule)]
    assert (refusals(answer), answer.warnings) == ([], fitted)


@pytest.mark.parametrize("rule", EXAMPLES)
def test_audit_and_ignore_differ_only_in_the_record(cluster, gate, submit, rule):
    for mode in ("audit", "ignore"):
        answer = submit(rule, mode)
        assert (refusals(answer), answer.warnings) == ([], [])
    assert f"{rule}=audit" in audited_violations(cluster, rule, "audit")
    assert audited_violations(cluster, rule, "ignore") == [""]
    assert {mode for series in gate.server.metrics() for mode in ("audit", "ignore")
            if f'rule="{rule}"' in series and f'namespace="{mode}"' in series} == {"audit"}


@pytest.mark.parametrize("rule", EXAMPLES)
def test_yields_to_its_own_grant_and_to_no_other(submit, rule):
    granted = submit(rule, "granted", serviceAccountName=holder(rule))
    assert (refusals(granted), granted.warnings) == ([], [])
    [line] = refusals(submit(rule, "granted", serviceAccountName=lacker(rule)))
    assert line.startswith(f"{rule}: ") and "set serviceAccountName to " in line
