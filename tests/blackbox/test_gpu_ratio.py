"""maxPerGPU. cluster/test_guard_rails.py compares its sums with Kubernetes' own."""

import pytest

from support.pods import CLAIM, GPU, container, limited, pod, workload

POLICY = {"maxPerGPU": {"cpu": 12, "memory": "96Gi"}}
SLICE = "nvidia.com/mig-1g.5gb"


@pytest.fixture
def server(webhook):
    return webhook("default", "kai", POLICY)


def asking(name="app", gpus=1, resource=GPU, restart=None, **requests):
    return container(name, restartPolicy=restart, resources={
        "requests": requests, "limits": {resource: str(gpus)} if gpus else {}})


def shared(cpu, **annotations):
    return pod(asking(gpus=0, cpu=cpu), schedulerName="kai-scheduler",
               annotations={"gpu-fraction": "0.25", **annotations})


def claiming(cpu, *names, gpus=0):
    return pod(asking(gpus=gpus, cpu=cpu), resourceClaims=[
        {"name": f"c{number}", "resourceClaimName": name} for number, name in enumerate(names)])


# Each makes a pod from an amount of CPU, and gives the most that passes.
SHAPES = {
    "one GPU": (lambda cpu: pod(asking(cpu=cpu)), 12),
    "eight": (lambda cpu: pod(asking(gpus=8, cpu=cpu)), 96),
    "a limit alone": (lambda cpu: pod(limited("app", {GPU: "1", "cpu": cpu})), 12),
    "a request under a high limit": (lambda cpu: pod(container(resources={
        "requests": {"cpu": cpu}, "limits": {GPU: "1", "cpu": "64"}})), 12),
    "a container with no GPU": (lambda cpu: pod(asking(cpu="4"), asking("b", 0, cpu=cpu)), 8),
    "an init container": (lambda cpu: pod(asking(cpu="12"), initContainers=[
        asking("init", 0, cpu=cpu)]), 12),
    "GPUs that an init container hands on": (lambda cpu: pod(asking(cpu=cpu), initContainers=[
        asking("init", 2)]), 24),
    "a sidecar": (lambda cpu: pod(asking(cpu="4"), initContainers=[
        asking("sidecar", 0, restart="Always", cpu=cpu)]), 8),
    "an init container after a sidecar": (lambda cpu: pod(asking(), initContainers=[
        asking("sidecar", 0, restart="Always", cpu="5"), asking("init", 0, cpu=cpu)]), 7),
    "an init container before a sidecar": (lambda cpu: pod(asking(), initContainers=[
        asking("init", 0, cpu=cpu), asking("sidecar", 0, restart="Always", cpu="5")]), 12),
    "overhead": (lambda cpu: pod(asking(cpu=cpu), overhead={"cpu": "2"}), 10),
    "the pod's request": (lambda cpu: pod(asking(cpu="1"), overhead={"cpu": "1"},
                                          resources={"requests": {"cpu": cpu}}), 11),
    "the pod's limit alone": (lambda cpu: pod(asking(), resources={"limits": {"cpu": cpu}}), 12),
    "the pod's limit over a request": (lambda cpu: pod(
        asking(cpu=cpu), resources={"limits": {"cpu": "64"}}), 12),
    "two MIG slices": (lambda cpu: pod(asking(gpus=2, resource=SLICE, cpu=cpu)), 24),
    "a time slice": (lambda cpu: pod(asking(resource=f"{GPU}.shared", cpu=cpu)), 12),
    "a fraction": (shared, 12),
    "a claim": (lambda cpu: pod(asking(gpus=0, cpu=cpu), resourceClaims=[CLAIM]), 12),
    "two claims": (lambda cpu: claiming(cpu, "a", "b"), 24),
    "one claim under three names": (lambda cpu: claiming(cpu, "a", "a", "a"), 12),
    "a claim beside a GPU": (lambda cpu: claiming(cpu, "network", gpus=1), 12)}


@pytest.mark.parametrize("shape", SHAPES)
def test_the_last_millicore_passes_and_the_next_is_refused(server, shape):
    make, most = SHAPES[shape]
    assert [server.admit(make(f"{most * 1000 + more}m")).refusals for more in (0, 1)] == [
        [], ["gpuRatio"]]


@pytest.mark.parametrize("memory, allowed", [
    ("96Gi", True), ("98304Mi", True), ("103G", True), (str(96 << 30), True),
    (str((96 << 30) + 1), False), ("104G", False), ("1e12", False), ("7Ei", False)])
def test_memory_is_compared_by_value(server, memory, allowed):
    assert server.admit(pod(asking(memory=memory))).refusals == ["gpuRatio"] * (not allowed)


def test_a_pod_with_no_gpu_is_not_held(server):
    assert server.admit(pod(limited("app", {GPU: "0", "cpu": "64", "memory": "500Gi"}))).allowed


def test_a_refusal_gives_each_amount_and_what_is_allowed(server):
    outcome = server.admit(pod(asking(cpu="64", memory="500Gi")))
    assert outcome.refusals == ["gpuRatio"] * 2
    assert "64 cpu for 1 GPU, and maxPerGPU allows 12 for each" in outcome.message
    assert "500Gi memory for 1 GPU, and maxPerGPU allows 96Gi for each" in outcome.message


@pytest.mark.parametrize("name, amount", [("memory", "500G"), ("cpu", "1024"), ("cpu", "12500m")])
def test_a_refusal_spells_an_amount_as_its_author_would(server, name, amount):
    assert f"requests {amount} {name}" in server.admit(pod(asking(**{name: amount}))).message


def test_a_template_is_counted_as_its_pod_will_be(server):
    [warning] = server.validate(workload("Job", pod(limited("app", {GPU: "1", "cpu": "13"})))
                                ).warnings
    assert "gpuRatio" in warning


@pytest.mark.parametrize("before, after, allowed", [
    (4, 12, True), (4, 13, False), (64, 32, True), (64, 64, True), (64, 65, False)])
def test_a_resize_may_not_take_a_pod_further_past_it(server, before, after, allowed):
    assert server.validate(pod(asking(cpu=str(after))), old=pod(asking(cpu=str(before))),
                           subResource="resize").refusals == ["gpuRatio"] * (not allowed)
