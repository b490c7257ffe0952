"""`gpugate usage` on dumps."""

import contextlib
import csv
import json
import os
import random

import pytest

from support.holdings import claim, device_slice, holder, node, quota, thing
from support.pods import GPU, PRODUCT, container, workload

HARD = f"requests.{GPU}"
MIG = "nvidia.com/mig-1g.5gb"


def cluster():
    """Made anew for each test, since its pods' hours count from now."""
    return [
        node("n1", {GPU: 8, "cpu": 64}, {PRODUCT: "A100"}), node("n2", {GPU: 4}, {PRODUCT: "T4"}),
        node("n3", {GPU: 4}, {PRODUCT: "T4"}, unschedulable=True),
        holder("small", 1, "n2", hours=3), holder("small", 2, None), holder("plain", 0),
        holder("vision", 4, hours=10), holder("vision", 2, "n2", hours=1),
        holder("speech", 2, hours=5), holder("speech", 8, status={"phase": "Succeeded"}),
        quota("vision", {HARD: 8}), quota("speech", {HARD: 2}), quota("idle", {HARD: 4}),
        *(thing("Namespace", name, labels=labels) for name, labels in {
            "vision": {"team": "ai"}, "speech": {"team": "ai"}, "idle": {"team": "ops"},
            "small": None}.items())]


@pytest.fixture
def usage(cli):
    def answer(objects, *words, **options):
        return json.loads(cli("usage", "-o", "json", cli.write("dump.yaml", *objects), *words,
                              **options).stdout)
    return answer


def columns(items, *keys):
    return [tuple(item[key] for key in keys) for item in items]


def test_the_table(cli):
    assert cli("usage", cli.write("dump.yaml", *cluster())).stdout == """\
NAMESPACE  GPUS  WAITING  PODS  GPU-HOURS  QUOTA  MODELS
vision        6        0     2         42    6/8  A100 (4), T4 (2)
speech        2        0     1         10    2/2  A100 (2)
small         1        2     1          3      -  T4 (1)
idle          0        0     0          0    0/4
(total)       9        2     4         55      -

MODEL  TOTAL  HELD  FREE
A100       8     6     2
T4         8     3     1  and 4 on nodes that are cordoned or not ready
"""


def test_a_terminal_gets_bars_and_one_screen(cli):
    cli.write("dump.yaml", *cluster(), *(quota(f"more-{n}", {HARD: 1}) for n in range(30)))
    shown = b""
    with cli.on_terminal("usage", "dump.yaml", NO_COLOR="1") as (_, screen):
        with contextlib.suppress(OSError):
            while more := os.read(screen, 4096):
                shown += more
    for part in "6/8 [#######...]  A100", "2/2 [##########]", "0/4 [..........]", "(15 others)":
        assert part in shown.decode()


def test_json_is_the_same_in_any_order(usage):
    answer = usage(cluster())
    assert answer["rows"][0] == {
        "group": "vision", "gpus": 6, "migSlices": 0, "shares": 0, "claimed": 0, "waiting": 0,
        "pods": 2, "quota": 8, "quotaUsed": 6, "quotas": {GPU: {"hard": 8, "used": 6}},
        "models": {"A100": 4, "T4": 2}, "gpuHours": pytest.approx(42, abs=2)}
    assert (answer["missing"], answer["notes"]) == ([], [])
    shuffled = usage(random.Random(1).sample(cluster(), len(cluster())))
    for each in answer["rows"] + shuffled["rows"]:
        del each["gpuHours"]
    assert shuffled == answer


def test_by_a_label(usage, cli):
    assert columns(usage(cluster(), "--by=team")["rows"], "group", "gpus", "quota") == [
        ("ai", 8, 10), (None, 1, None), ("ops", 0, 4)]
    unbounded = [thing("Namespace", "loose", labels={"team": "ai"}), holder("loose", 1)]
    assert usage(cluster() + unbounded, "--by=team")["rows"][0]["quota"] is None
    assert '--by needs the labels of namespace "a"' in cli.error(
        "usage", "--by=team", cli.write("pods.yaml", holder("a", 1)))


@pytest.mark.parametrize("value, cell", [
    ("007", "007"), ("1e5", "1e5"), ('a,"b"', 'a,"b"'), ("=1+1", "'=1+1"), (" @x", "' @x"),
    ("-2", "'-2"), ("a\n\x1b[2J", r"a\u000a\u001b[2J")])
def test_a_labels_value_stays_text(cli, value, cell):
    cli.write("dump.yaml", json.dumps({"apiVersion": "v1", "kind": "List", "items": [
        thing("Namespace", "a", labels={"team": value}), holder("a", 3)]}))
    heading, line = cli("usage", "--by=team", "-o", "csv", "dump.yaml").stdout.splitlines()
    row = dict(zip(heading.split(","), *csv.reader([line], quoting=csv.QUOTE_NONNUMERIC)))
    assert (row["group"], row["gpus"], row["quota"]) == (cell, 3, "")
    assert "\x1b" not in cli("usage", "--by=team", "dump.yaml").stdout


def test_containers_count_as_for_the_scheduler(usage):
    sidecar = container("side", gpus=1, restartPolicy="Always")
    assert columns(usage([holder("a", 2, initContainers=[sidecar, container("init", gpus=4)]),
                          holder("b", 2, initContainers=[container("init", gpus=1), sidecar])])[
                              "rows"], "gpus") == [(5,), (3,)]


@pytest.mark.parametrize("resource, labels, unit, model", [
    (MIG, {PRODUCT: "A100"}, "migSlices", "A100-MIG-1g.5gb"),
    (MIG, {f"{MIG}.product": "H100-MIG-1g.5gb"}, "migSlices", "H100-MIG-1g.5gb"),
    (MIG, None, "migSlices", MIG),
    (GPU, {PRODUCT: "A100-MIG-1g.5gb"}, "migSlices", "A100-MIG-1g.5gb"),
    (GPU, {PRODUCT: "T4-SHARED"}, "shares", "T4-SHARED"),
    (f"{GPU}.shared", {PRODUCT: "T4"}, "shares", "T4-SHARED"),
    (GPU, {"cloud.google.com/gke-accelerator": "l4"}, "gpus", "l4"),
    (GPU, {"cloud.google.com/gke-accelerator": "l4",
           "cloud.google.com/gke-gpu-sharing-strategy": "time-sharing"}, "shares", "l4-SHARED"),
    ("amd.com/gpu", {PRODUCT: "T4"}, "gpus", "amd.com/gpu")])
def test_each_counts_for_what_it_is(usage, resource, labels, unit, model):
    answer = usage([holder("a", {resource: 2}), node("n1", {resource: 7}, labels)],
                   policies=["default", {"gpuResources": ["amd.com/gpu"]}])
    [row] = answer["rows"]
    assert {key: row[key] for key in ("gpus", "migSlices", "shares") if row[key]} == {unit: 2}
    assert row["models"] == {model: 2}
    assert answer["free"] == [{"model": model, "unit": unit, "total": 7, "held": 2, "free": 5}]


def test_the_shares_of_kai_and_hami(usage):
    answer = usage([
        node("n1", {GPU: 4}, {PRODUCT: "L4"}), holder("kai-resource-reservation", 1),
        holder("kai", {}, annotations={"gpu-fraction": "0.5"}, schedulerName="kai-scheduler"),
        holder("hami", {GPU: 2, "nvidia.com/gpumem": 3000}, "n2")],
        policies=["default", "kai", "hami"])
    assert columns(answer["rows"], "group", "gpus", "shares") == [
        ("kai-resource-reservation", 1, 0), ("hami", 0, 2), ("kai", 0, 1)]
    assert columns(answer["free"], "model", "free") == [("L4", 3)]


def using(namespace, name, on="n1", **fields):
    return holder(namespace, {}, on, resourceClaims=[{"name": "c", "resourceClaimName": name}],
                  **fields)


def test_claims(usage):
    whole = {f"gpu-{n}": {"productName": "NVIDIA H100", "type": "gpu"} for n in range(5)}
    sliced = {"mig-0": {"productName": "NVIDIA H100", "type": "mig", "profile": "1g.10gb"}}
    answer = usage([
        device_slice({"gone": {}}), device_slice({**whole, **sliced}, generation=2),
        using("a", "both", hours=1), claim("a", "both", ["gpu-0", "gpu-1"]),
        using("a", "both", hours=5), claim("a", "watch", ["gpu-0"], adminAccess=True),
        claim("a", "unused", count=8), claim("a", "next", count=3), using("a", "next", None),
        claim("a", "net", ["nic"], device_class="net.example", driver="net.example"),
        using("a", "net"),
        claim("b", "made", ["mig-0"], device_class="mig.nvidia.com"),
        holder("b", {}, resourceClaims=[{"name": "c", "resourceClaimTemplateName": "t"}],
               status={"resourceClaimStatuses": [{"name": "c", "resourceClaimName": "made"}]}),
        claim("c", "schedulers", ["gpu-2"]),
        holder("c", 1, status={"extendedResourceClaimStatus": {
            "resourceClaimName": "schedulers", "requestMappings": [{"resourceName": GPU}]}})])
    assert columns(answer["rows"], "group", "gpus", "migSlices", "claimed", "waiting", "pods") == [
        ("a", 2, 0, 2, 3, 2), ("c", 1, 0, 1, 0, 1), ("b", 0, 1, 1, 0, 1)]
    assert round(answer["rows"][0]["gpuHours"]) == 10
    assert columns(answer["free"], "model", "total", "free") == [
        ("NVIDIA-H100", 5, 2), ("NVIDIA-H100-MIG-1g.10gb", 1, 0)]


def test_it_says_what_a_dump_lacks(usage, cli):
    answer = usage([holder("a", 1), using("a", "absent"), device_slice({"gpu-0": {}})])
    assert columns(answer["missing"], "kind") == [("Node",), ("ResourceClaim",), ("ResourceQuota",)]
    assert (answer["rows"][0]["gpus"], answer["free"]) == (1, [])
    assert "No Node was read, so models and free GPUs are unknown" in cli(
        "usage", "dump.yaml").stdout


def test_the_lowest_quota_for_all_pods_is_the_namespaces(usage):
    counted = {**quota("a", {HARD: "1k"}), "status": {"used": {HARD: "7"}}}
    [row] = usage([holder("a", 1), quota("a", {HARD: 2000}), counted,
                   quota("a", {HARD: 1}, scopes=["BestEffort"]),
                   quota("a", {f"requests.{MIG}": 3, "requests.rdma/hca": 1, "cpu": 4})])["rows"]
    assert (row["quota"], row["quotaUsed"], set(row["quotas"])) == (1000, 7, {GPU, MIG})


def test_the_policys_quota_stands_in_for_those_that_were_not_read(usage):
    policies = ["default", {"gpuQuota": {GPU: 4}}]
    pods = [holder("a", 2), holder("a", 1, None), holder("kube-system", 1)]
    assert columns(usage(pods, policies=policies)["rows"], "quota", "quotaUsed") == [
        (4, 3), (None, None)]
    answer = usage([*pods, quota("a", {HARD: 8})], policies=policies)
    assert (answer["rows"][0]["quota"], answer["notes"]) == (
        8, ["a: no ResourceQuota holds it to its gpuQuota; is control.quotas on?"])


@pytest.mark.parametrize("scope", [
    {"scopes": ["NotTerminating"]},
    {"scopeSelector": {"matchExpressions": [
        {"scopeName": "NotTerminating", "operator": "Exists"}]}}])
def test_a_quota_that_a_deadline_escapes_is_flagged(usage, scope):
    theirs = quota("a", {HARD: 1}, **scope)
    assert usage([theirs, holder("a", 1)])["notes"] == []
    for answer in (usage([theirs, holder("a", 1, activeDeadlineSeconds=60)]),
                   usage([theirs, holder("a", 1)], policies=["default", {"maxGPURuntime": "8h"}])):
        [note] = answer["notes"]
        assert note.startswith('a: the ResourceQuota "gpus" has the scope NotTerminating')


@pytest.mark.parametrize("key", [GPU, f"limits.{GPU}"])
def test_a_key_that_limits_nothing_is_flagged(usage, key):
    answer = usage([quota("a", {key: 1}), holder("a", 4)])
    assert (answer["rows"][0]["quota"], answer["notes"]) == (
        None, [f'a: in the ResourceQuota "gpus", "{key}" limits nothing; write "{HARD}"'])


def test_sums_do_not_overflow(usage):
    assert usage([holder("a", "9e18", None)] * 3)["rows"][0]["waiting"] == 2**63 - 1


@pytest.mark.parametrize("bad, cause", [
    (holder("a", "many"), 'dump.yaml:1: Pod "pod": spec.containers[0].resources.limits'),
    (node("n1", {GPU: "lots"}), 'Node "n1": status.allocatable'),
    (quota("a", {HARD: "some"}), 'ResourceQuota "gpus": spec.hard'),
    (claim("a", "c", [7]), 'ResourceClaim "c": status.allocation.devices.results[0].device'),
    (holder(7, 1), "metadata.namespace must be text"), ({**holder("a", 1), "kind": "pod"}, "Pod"),
    (workload("Job", holder("a", 1)), "the input holds no pod, claim or node")])
def test_bad_input_gives_no_total(cli, bad, cause):
    done = cli("usage", cli.write("dump.yaml", bad), status=2)
    assert cause in done.stderr and done.stdout == ""


def test_a_namespace_past_a_new_gpu_quota_is_named_before_it_holds(usage):
    def notes(total):
        found = usage(cluster(), policies=["default", {"gpuQuota": {GPU: total}}])["notes"]
        return [each for each in found if "created again" in each]
    assert notes(5) == [f'vision: its pods ask for 6 "{GPU}" and gpuQuota is 5, so not all could '
                        "be created again"]
    assert notes(6) == []
