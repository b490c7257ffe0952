"""What the guard rails share: modes, previews, layering, tenant entries and load errors."""

import datetime

import pytest

from support.kinds import claim, devices
from support.pods import GPU, container, gpu_pod, limited, pod, with_spec, workload
from support.policies import grant

HOURS = 3600
SLICE = "nvidia.com/mig-7g.80gb"

# By rule: a setting, its value, and a pod that breaks only that.
RAILS = {
    "image": ("allowedImages", ["other.example/*"], pod()),
    "priorityClass": ("allowedPriorityClasses", ["batch"], pod(priorityClassName="urgent")),
    "toleration": ("allowedTolerations", ["a"], pod(tolerations=[{"key": "b"}])),
    "label": ("requiredLabels", {"project": {"oneOf": ["p-*"]}}, pod()),
    "gpuRatio": ("maxPerGPU", {"cpu": 1}, pod(limited("app", {GPU: "1", "cpu": "2"}))),
    "gpuLimit": ("gpuQuota", {GPU: 1}, pod(limited("app", {SLICE: "1"})))}


def entry(namespace, name=None, **settings):
    return {"namespaces": [namespace], **({"name": name} if name else {}), **settings}


def rules_warned(outcome):
    return [rule for line in outcome.warnings for rule in RAILS if f"{rule}: " in line]


@pytest.fixture(params=RAILS)
def rail(request, webhook):
    """A rule, its pod, and a server with a namespace for each thing that can be done to it."""
    key, _, manifest = RAILS[request.param]
    tenants = []
    for rule, (other, value, _) in RAILS.items():
        tenants += [entry(f"{other.lower()}-*", **{other: value}),
                    entry(f"{other.lower()}-none", **{other: "none"})]
        tenants += [entry(f"*-{mode}", rules={rule: mode}) for mode in ("warn", "audit", "ignore")]
    server = webhook("default", {"tenants": tenants,
                                 "grants": [grant("all", *RAILS, namespace="*")]})
    return request.param, manifest, server, key.lower()


def test_a_setting_is_off_unless_set_and_enforced_once_set_and_none_lifts_it(rail):
    rule, manifest, server, prefix = rail
    assert [server.admit(manifest, namespace).refusals
            for namespace in ("team", f"{prefix}-set", f"{prefix}-none")] == [[], [rule], []]


def test_modes_apply(rail):
    rule, manifest, server, prefix = rail
    outcomes = [server.admit(manifest, f"{prefix}-{mode}") for mode in ("warn", "audit", "ignore")]
    assert [(each.allowed, rules_warned(each), rule in str(each.audit)) for each in outcomes] == [
        (True, [rule], True), (True, [], True), (True, [], False)]


def test_a_grant_lifts_it_and_a_workload_is_warned(rail):
    rule, manifest, server, prefix = rail
    assert server.admit(with_spec(manifest, serviceAccountName="trusted"), f"{prefix}-set").allowed
    preview = server.validate(workload("CronJob", manifest), f"{prefix}-set")
    assert preview.allowed and rules_warned(preview) == [rule]


EVERYTHING = pod(limited("app", {SLICE: "1", "cpu": "2"}), priorityClassName="urgent",
                 tolerations=[{"key": "b"}])
TOP = {key: value for key, value, _ in RAILS.values()}
LISTS = {"allowedImages": ["registry.example/*"], "allowedPriorityClasses": ["urgent"],
         "allowedTolerations": ["b"]}
EMPTY = dict.fromkeys(LISTS, [])
OF_LISTS = ["priorityClass", "image", "toleration"]


@pytest.mark.parametrize("earlier, later, rules", [
    (TOP, {}, list(RAILS)), (TOP, dict.fromkeys(TOP, "none"), []),
    (LISTS, {}, []), (EMPTY, LISTS, []), ({}, EMPTY, OF_LISTS), (LISTS, EMPTY, OF_LISTS),
    (LISTS, {key: TOP[key] for key in LISTS}, OF_LISTS),
    ({"maxPerGPU": {"cpu": 1}}, {"maxPerGPU": {"memory": "1Gi"}}, ["gpuRatio"]),
    (TOP, {**LISTS, "maxPerGPU": {"cpu": "none"}, "requiredLabels": {"project": "none"},
           "gpuQuota": {SLICE: 1}}, [])])
def test_a_later_file_and_a_later_entry_replace_a_list_and_overlay_a_map(
        cli, earlier, later, rules):
    cli.write("pod.yaml", EVERYTHING)
    for policies in ([earlier or {"kind": "Policy"}, later or {"kind": "Policy"}],
                     [{**earlier, "tenants": [entry("team", **later)]}]):
        [result] = cli.results("-n", "team", "pod.yaml", policies=policies)
        assert sorted(each["rule"] for each in result["violations"]) == sorted(rules)


def day(offset):
    """The offset from today. Midnight may pass during a test, so today counts from a later hour."""
    now = datetime.datetime.now(datetime.timezone.utc) + datetime.timedelta(hours=offset >= 0)
    return str(now.date() + datetime.timedelta(days=offset))


NOTEBOOKS = {"matchExpressions": [{"key": "notebook-name", "operator": "Exists"}]}
YESTERDAY = day(-1)
EARLIER = {"maxGPUsPerPod": 2, "tenants": [
    entry("*", "teams", maxGPURuntime="72h"),
    entry("replaced", "old", maxGPUsPerPod=8, maxGPURuntime="1h"),
    entry("moved", "moving", maxGPUsPerPod=8),
    entry("disabled", "dropped", maxGPUsPerPod=8),
    entry("*", "notebooks", pods=NOTEBOOKS, maxGPURuntime="8h"),
    entry("due", "paper", expires=day(0), maxGPUsPerPod=8, maxGPURuntime="none"),
    entry("past", "last-paper", expires=YESTERDAY, maxGPUsPerPod=8, maxGPURuntime="none"),
    entry("quota", gpuQuota={GPU: 4, "mig.nvidia.com": 2}),
    entry("no-gpus", gpuQuota={})]}
LATER = {"tenants": [entry("replaced", "old", maxGPURuntime="24h"),
                     entry("elsewhere", "moving", maxGPUsPerPod=8),
                     {"name": "dropped", "disabled": True}]}


@pytest.fixture
def server(webhook):
    return webhook("default", EARLIER, LATER)


@pytest.mark.parametrize("namespace, may_take_eight, job, notebook", [
    ("team", False, 72, 8), ("replaced", False, 24, 8), ("moved", False, 72, 8),
    ("elsewhere", True, 72, 8), ("disabled", False, 72, 8), ("due", True, 0, 0),
    ("past", False, 72, 8)])
def test_entries_by_name_pods_and_day(server, namespace, may_take_eight, job, notebook):
    assert server.admit(pod(container(gpus=8)), namespace).allowed == may_take_eight
    assert [server.admit(gpu_pod(labels=labels), namespace).spec.get("activeDeadlineSeconds", 0)
            for labels in (None, {"notebook-name": "a"})] == [job * HOURS, notebook * HOURS]


def test_a_refusal_names_the_entry_that_ran_out(server):
    assert f'"last-paper" expired after {YESTERDAY}' in server.admit(
        pod(container(gpus=8)), "past").message
    assert "expired" not in server.admit(pod(container(gpus=8))).message


def test_a_preview_goes_by_the_templates_labels(server):
    def warnings(labels):
        return server.validate(workload("Job", gpu_pod(
            labels=labels, activeDeadlineSeconds=9 * HOURS))).warnings

    assert warnings({}) == [] and "maxGPURuntime is 8h" in warnings({"notebook-name": "a"})[0]


def test_an_explanation_names_the_entries(cli):
    shown = cli("check", "--explain", "-n", "past", cli.write("pod.yaml", gpu_pod()),
                policies=[EARLIER]).stdout
    for name, verdict in (("teams", "applies"), ("notebooks", "only for pods"),
                          ("last-paper", "expired")):
        assert any(f'"{name}"' in line and verdict in line for line in shown.splitlines()), shown


@pytest.mark.parametrize("manifest, allowed", [
    (gpu_pod(), True), (pod(), True), (pod(limited("app", {SLICE: "0"})), True),
    (pod(limited("app", {"example.com/nic": "1"})), True),
    (claim(devices("mig.nvidia.com")), True), (claim(devices("nic.example.com")), True),
    (pod(limited("app", {SLICE: "1"})), False),
    (pod(limited("app", {f"{GPU}.shared": "1"})), False),
    (pod(initContainers=[limited("init", {SLICE: "1"})]), False),
    (pod(limited("app", {"deviceclass.resource.kubernetes.io/gpu.nvidia.com": "1"})), False),
    (claim(devices()), False), (claim(devices(), kind="ResourceClaimTemplate"), False)])
def test_a_quota_refuses_each_gpu_that_it_would_not_count(server, manifest, allowed):
    outcome = server.admit(manifest, "quota")
    assert outcome.refusals == ["gpuLimit"] * (not allowed)
    assert allowed or f"only 4 of {GPU}, 2 of mig.nvidia.com" in outcome.message


def test_an_empty_quota_allows_no_gpu(server):
    assert "gpuQuota allows no GPU" in server.admit(gpu_pod(), "no-gpus").message


@pytest.mark.parametrize("line, named", [
    ("allowedImages: registry.example/*", "allowedImages"),
    ("allowedImages:", "allowedImages"),
    ("allowedImages: [https://registry.example/*]", "https://registry.example/*"),
    ("allowedImages: [registry.example/]", "registry.example/"),
    ("allowedImages: [registry.example]", "registry.example"),
    ("allowedImages: ['registry.example:5000']", "registry.example:5000"),
    ("allowedImages: [registry.example/Team/*]", "Team"),
    ("allowedPriorityClasses: [Batch]", "Batch"),
    ("allowedPriorityClasses: [system-node-critical]", "system-node-critical"),
    ("allowedTolerations: [spot=true]", "spot=true"),
    ("allowedTolerations: ['']", "allowedTolerations"),
    ("maxPerGPU: {cpus: 12}", "cpus"),
    ("maxPerGPU: {cpu: -1}", "-1"),
    ("maxPerGPU: {memory: 96GB}", "96GB"),
    ("maxPerGPU: {memory: 99Ei}", "99Ei"),
    ("requiredLabels: {tier: research}", "tier"),
    ("requiredLabels: {tier: {}}", "exactly one"),
    ("requiredLabels: {tier: {value: a, oneOf: [b]}}", "exactly one"),
    ("requiredLabels: {tier: {oneOf: []}}", "oneOf"),
    ("requiredLabels: {tier: {value: a b}}", "a b"),
    ("requiredLabels: {a b: {value: a}}", "a b"),
    ("requiredLabels: {tier: {fromNamespaceLabel: a/b/c}}", "a/b/c"),
    ("gpuQuota: {nvidia.com/mig-*: 1}", "nvidia.com/mig-*"),
    ("gpuQuota: {requests.nvidia.com/gpu: 1}", "requests.nvidia.com/gpu"),
    ("gpuQuota: {nvidia.com/gpu: 1.5}", "1.5"),
    ("gpuQuota: {nvidia.com/gpu: 1}\n    pods: {matchLabels: {a: b}}", "beside pods"),
    ("pods: {notebook: 'yes'}", "notebook"),
    ("pods: {matchExpressions: [{key: a, operator: Has}]}", "Has"),
    ("expires: 2030-02-30", "2030-02-30"),
    ("expires: March", "March"),
    ("maxGPURuntime: None", "None"),
    ("name: a b", "a b")])
def test_a_bad_value_is_a_load_error_with_its_file_and_line(cli, line, named):
    cli.write("bad.yaml", f"tenants:\n  - namespaces: [team]\n    {line}\n")
    error = cli.error("policy", policies=["bad.yaml"])
    assert "bad.yaml:3:" in error and named in error


def test_a_name_stands_once_in_a_file(cli):
    cli.write("bad.yaml", "tenants:\n" + "  - {name: a, namespaces: [team]}\n" * 2)
    assert "bad.yaml:3:" in cli.error("policy", policies=["bad.yaml"])
