"""The log and the metrics."""

import contextlib
import json
import os
import subprocess

import pytest

from blackbox.volume import Volume
from blackbox.webhook import Webhook
from support.pods import ARM64, VISIBLE, container, env, gpu_pod, pod, privileged, review, workload
from support.policies import profile
from support.process import eventually, run
from support.tools import require

LAX = ["default", "permissive"]  # so that some pods are only warned of
DROPPED = "gpugate_log_lines_dropped_total"


def decisions(server):
    """Call once the server has stopped, when the log is whole."""
    return [line for line in server.log() if "decision" in line]


def test_one_line_for_each_decision_that_changed_warned_or_refused(gpugate, folder):
    with Webhook(gpugate, folder, [*LAX, {"rules": {"hostPorts": "audit"}}]) as server:
        server.admit(pod(name="plain"))
        server.admit(pod(privileged(), name="exempt"), "kube-system")
        server.admit(gpu_pod(name="changed"), "nvidia")
        server.admit(pod(name="warned", hostPID=True))
        server.admit(pod(container(ports=[{"hostPort": 1}]), name="audited"))
        server.admit(pod(privileged(), name="refused"), user="alice", uid="u-1")
    lines = decisions(server)
    assert [(line["name"], line["webhook"], line["decision"]) for line in lines] == [
        ("changed", "mutate", "mutated"), ("warned", "validate", "warned"),
        ("audited", "validate", "allowed"), ("refused", "validate", "refused")]
    assert lines[0]["profiles"] == ["gpu", "gpu-account"]
    assert lines[3].items() >= {"uid": "u-1", "user": "alice", "namespace": "team",
                                "serviceAccount": "default", "operation": "CREATE"}.items()
    assert [(each["rule"], each["mode"]) for line in lines[1:] for each in line["violations"]] == [
        ("hostNamespaces", "warn"), ("hostPorts", "audit"), ("privileged", "enforce")]


@pytest.mark.parametrize("level, logged", [
    ("debug", ["allowed", "warned", "refused"]), ("warn", ["refused"]), ("error", [])])
def test_log_levels(gpugate, folder, level, logged):
    with Webhook(gpugate, folder, LAX, ["--log-level", level]) as server:
        for manifest in pod(), pod(hostPID=True), pod(privileged()):
            server.validate(manifest)
    assert [line["decision"] for line in decisions(server)] == logged


def test_no_variables_value_is_logged(gpugate, folder):
    secret = "8675309"
    policy = {"profiles": [profile("adds", env=env(TOKEN=secret)),
                           profile("skipped", env=env(**{VISIBLE: secret}))]}
    leaky = pod(privileged(gpus=1, env=env(PASSWORD=secret, **{VISIBLE: secret})))
    text = json.dumps(review(leaky)).encode()
    with Webhook(gpugate, folder, ["default", "multi-tenant", policy],
                 ["--log-level", "debug"]) as server:
        assert server.admit(leaky).refusals == ["privileged", "gpuBypass"]
        server.admit(workload("Job", leaky))
        for malformed in [{"name": "A", "value": int(secret)}], [f"A={secret}"], f"A={secret}":
            assert not server.admit(pod(container(env=malformed))).allowed
        for broken in secret.encode() + b'"x', secret.encode() + b"\xff", b"\\ud800" + b"8675309":
            assert server.post("/validate", text.replace(secret.encode(), broken))[0] in (200, 400)
    assert len(decisions(server)) >= 6
    assert secret not in server.daemon.log.read_text()


def test_a_tenant_cannot_forge_or_bloat_a_line(gpugate, folder):
    name = '"}\n{"decision": "allowed"}\x1b[2J\0\u009b' + "x" * 100_000
    with Webhook(gpugate, folder) as server:
        server.validate(pod(*[privileged(name)] * 50, name=name), user=name)
    assert [line["decision"] for line in decisions(server)] == ["refused"]
    for line in server.daemon.log.read_text().split("\n"):
        assert line.isprintable() and len(line) < 16_384


def test_lints_findings_are_logged_on_load(gpugate, folder, cli):
    policies = ["openshift", "permissive", {"hideUnrequestedGPUs": True}]
    linted = json.loads(cli("lint", "-o", "json", policies=policies).stdout)
    with Webhook(gpugate, folder, policies) as server:
        pass
    assert [line["lint"] for line in server.log() if "lint" in line] == [
        each["check"] for each in linted["warnings"]] == [
        "wildcard-namespace", "hiding-without-bypass"]
    assert [line["privilege"] for line in server.log() if "privilege" in line] == [
        linted["privilege"]]


def test_a_name_that_two_files_of_a_folder_define_is_logged(gpugate, folder):
    same = json.dumps({"profiles": [profile("same", env=env(A="1"))]}).encode()
    volume = Volume(folder / "teams", {"a.yaml": same, "b.yaml": same})
    with Webhook(gpugate, folder, ["default", volume.folder]) as server:
        pass
    line, = [line for line in server.log() if line.get("lint") == "duplicate-name"]
    assert "a.yaml" in line["msg"] and "b.yaml" in line["place"]


@pytest.mark.parametrize("reader", ["stalled", "gone"])
def test_a_full_or_closed_log_pipe_does_not_stop_service(gpugate, folder, reader):
    os.mkfifo(folder / "log")
    with contextlib.ExitStack() as stack:
        pipe = stack.enter_context(open(os.open(folder / "log", os.O_RDONLY | os.O_NONBLOCK)))
        wrapper = folder / "with-pipe"
        wrapper.write_text(f'#!/bin/sh\nexec "{gpugate}" "$@" >"{folder}/log" 2>&1\n')
        wrapper.chmod(0o755)
        server = stack.enter_context(Webhook(wrapper, folder))
        if reader == "gone":
            pipe.close()
        wordy = pod(*[privileged("c" * 150)] * 20)
        for _ in range(300):
            assert not server.validate(wordy).allowed
        eventually(lambda: server.metrics()[DROPPED] > 0, True)


def check_with_promtool(server):
    run(require("promtool"), "check", "metrics", input=server.get_plain("/metrics")[1])


def test_metrics(gpugate, folder):
    with Webhook(gpugate, folder, LAX) as server:
        server.review("/mutate", review(gpu_pod(nodeSelector=ARM64, serviceAccountName="own"),
                                        "nvidia"))
        for manifest in pod(), pod(hostPID=True), pod(privileged()), pod(privileged()):
            server.validate(manifest)
        server.validate(pod(), "kube-system")
        server.post("/validate", b"{")
        metrics = server.metrics()
        check_with_promtool(server)

    version = subprocess.check_output([gpugate, "--version"], text=True).split()[1]
    expected = {
        'reviews_total{webhook="mutate",decision="mutated"}': 1,
        **{f'reviews_total{{webhook="validate",decision="{decision}"}}': count
           for decision, count in dict(allowed=1, warned=1, refused=2, exempt=1, invalid=1,
                                       mutated=0).items()},
        'review_duration_seconds_count{webhook="validate"}': 6,
        'review_duration_seconds_bucket{webhook="validate",le="+Inf"}': 6,
        'violations_total{rule="privileged",mode="enforce",namespace="team"}': 2,
        'violations_total{rule="hostNamespaces",mode="warn",namespace="team"}': 1,
        'profiles_applied_total{profile="gpu"}': 1,
        'profiles_skipped_total{profile="tegra"}': 1,
        f'build_info{{version="{version}"}}': 1}
    assert {name: metrics.get(f"gpugate_{name}") for name in expected} == expected
    assert 'gpugate_review_duration_seconds_bucket{webhook="mutate",le="0.00025"}' in metrics


def test_series_are_bounded_and_lose_no_count(gpugate_release, folder):
    namespaces = ['a"b\\c\nd', "é" * 999, "\0", *[f"n{number}" for number in range(1500)]]
    with Webhook(gpugate_release, folder, LAX) as server:
        for namespace in namespaces:
            server.validate(pod(privileged()), namespace)
        counts = [count for name, count in server.metrics().items()
                  if name.startswith("gpugate_violations_total")]
        check_with_promtool(server)
    assert len(counts) <= 1001 and sum(counts) == len(namespaces)
