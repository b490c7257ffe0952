"""A million reviews leave the server no larger than the first tenth of them did."""

import json
import os
import signal
from pathlib import Path

import pytest

from support import ROOT
from support.pods import VOID, container, pod, review
from support.process import run, wait_for
from support.server import Server

pytestmark = pytest.mark.slow

REVIEWS = 1_000_000
# Under one byte a review, so that the least leak in any of them shows.
GROWTH_MAX = 768 * 1024


def write_reviews(folder):
    reviews = {
        "tegra": review(pod(container(gpus=1), nodeSelector={"kubernetes.io/arch": "arm64"}),
                        "nvidia"),
        "refused": review(pod(container(securityContext={"privileged": True}))),
        "warned": review(pod(container(gpus=1, env=[VOID]))),
        "unreadable": review(pod(hostPID="yes")),
    }
    for name, body in reviews.items():
        (folder / f"{name}.json").write_text(json.dumps(body))
    return [ROOT / "tests/data/reviews/job-gpu-pod.json",
            *(folder / f"{name}.json" for name in reviews)]


def total(server, metric):
    return sum(value for series, value in server.metrics().items() if series.startswith(metric))


def test_memory_is_flat_over_a_million_reviews(gpugate_release, tmp_path):
    files = write_reviews(tmp_path)
    policy = tmp_path / "policy.yaml"
    policy.write_text("{}")
    samples = []
    answered = 0
    with Server(gpugate_release, tmp_path, ["default", policy]) as server:
        descriptors = Path(f"/proc/{server.process.pid}/fd")
        idle = len(os.listdir(descriptors))
        # Each round has new connections and a new policy.
        while answered < REVIEWS:
            report = run("wrk", "--threads=1", "--connections=16", "--duration=2s", "--timeout=60s",
                         "--script", Path(__file__).with_name("soak.lua"), server.url,
                         "--", *files).stdout
            assert "Non-2xx" not in report and "Socket errors" not in report, report
            before, answered = answered, total(server, "gpugate_reviews_total")
            assert answered > before
            samples.append((int(answered), server.memory("VmRSS")))
            os.truncate(server.daemon.log, 0)
            policy.write_text(f"maxGPUsPerPod: {100 + len(samples)}")
            server.process.send_signal(signal.SIGHUP)
        wait_for(lambda: len(os.listdir(descriptors)) <= idle, "every connection to be closed")
        assert total(server, "gpugate_reloads_total") > 0

    warm = next(memory for count, memory in samples if count >= REVIEWS / 10)
    most = max(memory for count, memory in samples if count >= REVIEWS / 10)
    print(f"{answered:.0f} reviews in {len(samples)} rounds; resident KiB: {warm // 1024} after "
          f"a tenth, {most // 1024} at most, {samples[-1][1] // 1024} at the end")
    assert most - warm <= GROWTH_MAX, samples
