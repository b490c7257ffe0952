"""Loading and merging policies, `gpugate policy`, and the JSON Schema."""

import json
import re

import jsonschema
import pytest
import yaml

from support import ROOT
from support.pods import env
from support.policies import PRESETS, grant, profile

SCHEMA = ROOT / "packaging" / "policy.schema.json"
EVERY_KEY = yaml.safe_load("""
apiVersion: gpugate.io/v1
kind: Policy
namespaceSets:
  system: [kube-system]
  trusted: [nvidia]
  labelled:
    {matchLabels: {a: b}, matchExpressions: [{key: c, operator: Exists}], labelsTrusted: true}
workloads:
  - {apiGroup: a.io, kind: A, templates: [spec.a], podSpecs: [spec.b], containers: [spec.c.*]}
gpuDeviceClasses: [gpu.amd.com]
gpuShareResources: [a.io/memory]
gpuVariables: {A: ["0"]}
gpuAnnotations: {a.io/*: [scheduler]}
gpuMakers: [a.io]
kaiSchedulers: [kai-scheduler]
helpText: Ask.
gpuResources: [amd.com/gpu]
renameResources: {alpha.kubernetes.io/nvidia-gpu: nvidia.com/gpu}
hideUnrequestedGPUs: false
maxGPUsPerPod: 8
sccAdmission: true
accountProposals: true
exempt: {namespaces: ["@system", "openshift-*"], users: [root], groups: [operators]}
profiles:
  - name: tegra
    match:
      {namespaces: ["@trusted"], labels: {team: robots}, nodeLabels: {kubernetes.io/arch: arm64},
       resources: [nvidia.com/gpu], containers: requesting, unlessNodeLabels: [model],
       images: ["nvcr.io/*"]}
    add:
      env: [{name: A, value: "yes"}, {name: B, valueFrom: {secretKeyRef: {name: s, key: k}}}]
      tolerations: [{key: nvidia.com/gpu, operator: Exists, effect: NoSchedule}]
      nodeSelector: {pool: "010"}
      runtimeClassName: nvidia
      serviceAccountName: nvidia-deviceplugin
      imagePullSecrets: [{name: registry}]
      privileged: true
      runAsImageUser: true
      hostMounts: [{path: /dev/nvmap, type: CharDevice}, {path: /a, mountPath: /b, readOnly: true}]
      sharedMemory: 2Gi
      labels: {queue: a}
      annotations: {a.io/b: c d}
      schedulerName: volcano
      priorityClassName: batch
      capabilities: [IPC_LOCK]
      restrictedDefaults: true
rules: {privileged: enforce, baseline: warn}
tenants:
  - {namespaces: ["students-*"], rules: {baseline: enforce}, maxGPUsPerPod: 1,
     hideUnrequestedGPUs: true, gpuPool: {model: [t4]}, gpuLimits: {nvidia.com/gpu: 1},
     maxClaimsPerPod: 1, maxGPURuntime: 8h, helpText: Ask a tutor., name: students,
     expires: "2027-06-30", maxPerGPU: {cpu: 12}, allowedImages: ["registry.example/*"],
     allowedPriorityClasses: [batch], allowedTolerations: [a.io/spot],
     gpuQuota: {nvidia.com/gpu: 8},
     requiredLabels: {a: {value: b}, c: {oneOf: ["d*"]}, e: {fromNamespaceLabel: f}}}
  - {namespaces: [lab], pods: {matchLabels: {a: b}}, maxGPURuntime: none}
grants:
  - {name: gpu-workloads, namespaces: ["@trusted"], serviceAccounts: [nvidia-deviceplugin],
     allow: [privileged, baseline, "*"], hostPaths: [{path: /a, readOnly: true}],
     capabilities: [IPC_LOCK], images: ["nvcr.io/nvidia/*"], expires: "2027-06-30", owner: lab,
     reason: RDMA, hostNamespaces: [network], hostPorts: ["1-2", 22], containers: [a],
     variables: [NVIDIA_GDS], envFrom: [a], priorityClasses: [system-node-critical],
     tolerations: [a.io/spot]}
""")


def keys_of(schema):
    """The names of every key of a JSON Schema, but for those inside Kubernetes' own types."""
    if isinstance(schema, list):
        return set().union(*map(keys_of, schema))
    if not isinstance(schema, dict):
        return set()
    return set(schema.get("properties", ())) | keys_of(
        [value for key, value in schema.items() if key not in ("env", "tolerations")])


def adding(additions):
    return f"profiles: [{{name: p, match: {{namespaces: [a]}}, add: {{{additions}}}}}]"


def granting(fields):
    return f"grants: [{{namespaces: [a], serviceAccounts: [a], allow: [hostPath], {fields}}}]"


# Faults that a JSON Schema can express, and then those that it need not.
BAD_SHAPES = [
    ("profile: []", 'did you mean "profiles"'),
    ("maxGpusPerPod: 1", 'did you mean "maxGPUsPerPod"'),
    ("rules: {privilged: warn}", 'did you mean "privileged"'),
    ("rules: {privileged: Enforce}", 'did you mean "enforce"'),
    ("rules: {privileged: off}", "mode"),
    ("apiVersion: gpugate.io/v2", "gpugate.io/v1"),
    ("kind: Pod", "Pod"),
    ("maxGPUsPerPod: -1", "-1"),
    ("maxGPUsPerPod: 1.5", "1.5"),
    ("hideUnrequestedGPUs: maybe", "maybe"),
    ("exempt: {namespaces: kube-system}", "list"),
    ("exempt: {namespaces: [Kube_System]}", "Kube_System"),
    ("profiles: [{add: {}}]", "name"),
    ("profiles: [{name: 'a,b'}]", "a,b"),
    ("profiles: [{name: p, match: {containers: some}}]", "some"),
    ("tenants: [{namespaces: [a], grants: []}]", "grants"),
    ("grants: [{namespaces: [a], serviceAccounts: [a], allow: [hostpath]}]", '"hostPath"'),
    ("grants: [{namespaces: [a], serviceAccounts: ['a:b'], allow: []}]", "a:b"),
    (granting("hostPaths: null"), "hostPaths"),
    (granting("hostPaths: [{path: dev}]"), "dev"),
    (granting("hostPaths: [{path: /a, readonly: true}]"), 'did you mean "readOnly"'),
    (granting("expires: 30/06/2027"), "30/06/2027"),
    (adding("privilege: true"), 'did you mean "privileged"'),
    (adding("env: [{name: A=B}]"), "A=B"),
    (adding("env: [{value: a}]"), "name"),
    (adding("tolerations: [{key: a, effect: NoShedule}]"), 'did you mean "NoSchedule"'),
    (adding("nodeSelector: {a: 'b c'}"), "b c"),
    (adding("serviceAccountName: Trainer"), "Trainer"),
    (adding("hostMounts: [{path: /a, type: Char}]"), "Char"),
    (adding("sharedMemory: 2GB"), "2GB"),
]
BAD_MEANINGS = [
    ("exempt: {namespaces: ['@absent']}", "@absent"),
    ("namespaceSets: {a: ['@b'], b: ['@a']}", "@?[ab]"),
    *[(f"profiles: [{{name: p, add: {{{power}}}}}]", "match.namespaces")
      for power in ("privileged: true", "serviceAccountName: a", "hostMounts: [{path: /a}]")],
    ("profiles: [{name: a, add: {nodeSelector: {pool: x}}}, "
     "{name: b, match: {nodeLabels: {pool: x}}}]", "pool"),
    ("renameResources: {a.io/a: a.io/b, a.io/b: a.io/c}", "a.io/b"),
    ("profiles: [{name: twin}, {name: twin}]", "twin"),
    ("rules: {privileged: enforce, privileged: ignore}", "privileged"),
    ("tenants: [{rules: {}}]", "namespaces"),
    ("grants: [{serviceAccounts: [a], allow: []}]", "namespaces"),
    ("grants: [{namespaces: [a], allow: []}]", "serviceAccounts"),
    ("grants: [{namespaces: [a], serviceAccounts: [a]}]", "allow"),
    (granting("expires: 2027-02-30"), "2027-02-30"),
    (adding("hostMounts: [{path: /a/../etc}]"), r"\.\."),
    (adding("hostMounts: [{path: /a}, {path: /b, mountPath: /a/}]"), "/a"),
    (adding("tolerations: [{key: a, operator: Exists, value: b}]"), "value"),
    (adding("tolerations: [{value: b}]"), "Exists"),
    (adding("tolerations: [{key: a, effect: NoSchedule, tolerationSeconds: 1}]"), "NoExecute"),
    (adding("env: [{name: A, value: a, valueFrom: {secretKeyRef: {name: s, key: k}}}]"),
     "valueFrom"),
]


def merged(cli, *policies):
    return json.loads(cli("policy", "-o", "json", policies=policies).stdout)


@pytest.fixture(scope="module")
def validator():
    schema = json.loads(SCHEMA.read_text())
    kind = jsonschema.validators.validator_for(schema)
    kind.check_schema(schema)
    return kind(schema)


@pytest.mark.parametrize("text, cause", BAD_SHAPES + BAD_MEANINGS)
def test_a_fault_is_given_with_its_file_and_line(cli, text, cause):
    name = cli.write("site.yaml", f"# a site\ngpuResources: []\n{text}\n")
    assert re.match(f"gpugate: site.yaml:3: .*{cause}", cli.error("policy", "-p", name))


@pytest.mark.parametrize("words", [["lint"], ["check", "-"], ["suggest", "-"]], ids=" ".join)
def test_every_command_stops_at_a_bad_policy(cli, words):
    assert 'did you mean "jetson"' in cli.error(*words, "-p", "jetsen")


def test_numbers_and_booleans_are_text_where_text_is_expected(cli, validator):
    text = adding("env: [{name: A, value: 1}, {name: B, value: true}, {name: C, value: 1.10}]")
    policy = merged(cli, cli.write("site.yaml", text))["policy"]
    assert policy["profiles"][0]["add"]["env"] == env(A="1", B="true", C="1.10")
    validator.validate(yaml.safe_load(text))


def test_merging(cli):
    first = {"namespaceSets": {"s": ["a"], "t": ["t"]}, "maxGPUsPerPod": 1,
             "hideUnrequestedGPUs": True, "exempt": {"users": ["a"]}, "gpuResources": ["a.io/a"],
             "profiles": [profile(name, env=env(OLD="1")) for name in "abc"],
             "grants": [grant(name, "privileged", images=["a"]) for name in "ab"],
             "tenants": [{"namespaces": ["a"]}]}
    second = {"namespaceSets": {"s": ["b"]}, "maxGPUsPerPod": 2, "exempt": {"users": ["b"]},
              "gpuResources": ["a.io/b"], "tenants": [{"namespaces": ["b"]}],
              "profiles": [profile("d"), {"name": "b", "disabled": True},
                           profile("a", runtimeClassName="new")],
              "grants": [{"name": "a", "disabled": True}, grant("b", "hostPath")]}
    assert merged(cli, first, second)["policy"].items() >= {
        "namespaceSets": {"s": ["b"], "t": ["t"]}, "maxGPUsPerPod": 2, "hideUnrequestedGPUs": True,
        "exempt": {"users": ["a", "b"]}, "gpuResources": ["a.io/a", "a.io/b"],
        "profiles": [profile("a", runtimeClassName="new"), first["profiles"][2], profile("d")],
        "grants": [grant("b", "hostPath")],
        "tenants": [{"namespaces": ["a"]}, {"namespaces": ["b"]}]}.items()


def test_each_entry_shows_its_origin(cli):
    site = cli.write("site.yaml", "# robots\nnamespaceSets:\n  trusted: [robots]\n")
    shown = cli("policy", policies=["default", site]).stdout
    assert "  trusted: [robots]  # site.yaml:3\n" in shown
    assert re.search(r"# preset default:\d+\n  - name: tegra\n", shown)


@pytest.mark.parametrize("policies", [[EVERY_KEY], *[[each, "multi-tenant"] for each in PRESETS]],
                         ids=["every key", *PRESETS])
def test_the_printed_policy_is_a_policy_with_the_same_digest(cli, validator, policies):
    printed = cli("policy", policies=policies).stdout
    original, again = merged(cli, *policies), merged(cli, cli.write("merged.yaml", printed))
    assert (again["digest"], again["policy"]) == (original["digest"], original["policy"])
    assert original["digest"] in printed
    assert merged(cli, *policies, {"maxGPUsPerPod": 3})["digest"] != original["digest"]
    validator.validate(original["policy"])


@pytest.mark.parametrize("preset", [*PRESETS, "multi-tenant"])
def test_a_preset_is_its_file(cli, validator, preset):
    path = ROOT / "policies" / f"{preset}.yaml"
    assert merged(cli, preset)["digest"] == merged(cli, path)["digest"]
    validator.validate(yaml.safe_load(path.read_text()))


def test_the_manual_shows_a_policy_that_loads_and_names_every_key(cli):
    page = (ROOT / "docs" / "policy.md").read_text()
    cli("policy", policies=[cli.write("a.yaml", re.search(r"```yaml\n(.*?)```", page, re.S)[1])])
    keys = keys_of(json.loads(SCHEMA.read_text()))
    assert "gpuPool" in keys and keys - set(re.findall(r"\w+", page)) == set()


def test_the_shipped_schema_is_the_loaders(cli):
    assert cli("policy", "--schema").stdout == SCHEMA.read_text(), (
        "run: gpugate policy --schema > packaging/policy.schema.json")


def test_the_schema_rejects_what_the_loader_does(validator):
    assert [text for text, _ in BAD_SHAPES if validator.is_valid(yaml.safe_load(text))] == []


def edits(value):
    """Copies of `value` with one part of another type, or one unknown key."""
    if isinstance(value, dict):
        yield {**value, "un known": {}}
        yield from ({**value, key: edit} for key in value for edit in edits(value[key]))
    elif isinstance(value, list):
        yield from ([edit, *value[1:]] for edit in edits(value[0]))
    yield "text" if isinstance(value, (dict, list)) else []
    yield None


def test_the_schema_and_the_loader_agree_on_every_field(gpugate_release, cli, validator):
    cli.binary = gpugate_release
    validator.validate(EVERY_KEY)
    sets = cli.write("sets.yaml", {"namespaceSets": EVERY_KEY["namespaceSets"]})
    for key, value in EVERY_KEY.items():
        for edit in edits(value):
            policy = {key: edit}
            cli("policy", policies=[sets, policy], status=0 if validator.is_valid(policy) else 2)
