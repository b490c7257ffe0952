"""A container that was hidden, and is then given a GPU by another webhook, must see it."""

import pytest

from support.pods import DRIVER_CAPABILITIES, GPU, VISIBLE, container, env, pod, variables

VOID = env(**{VISIBLE: "void"})


@pytest.fixture
def server(webhook):
    return webhook("default", "multi-tenant")


def give_gpu(of, resource=GPU):
    of["resources"] = {"limits": {resource: "1"}}


@pytest.mark.parametrize("resource", [GPU, "nvidia.com/mig-1g.5gb"])
@pytest.mark.parametrize("key", ["containers", "initContainers"])
def test_our_void_is_taken_back(server, key, resource):
    hidden = server.admit(pod(**{key: [container("late", env=env(A="1")), container("other")]})).pod
    assert variables(hidden["spec"][key][0])[VISIBLE] == "void"
    give_gpu(hidden["spec"][key][0], resource)
    hidden["spec"][key][0]["env"] += env(B="2")

    outcome = server.admit(hidden)
    late, other = outcome.spec[key]
    assert late["env"] == env(NVIDIA_DRIVER_CAPABILITIES=DRIVER_CAPABILITIES, A="1", B="2")
    assert other["env"] == VOID
    assert outcome.allowed and outcome.warnings == []


@pytest.mark.parametrize("policies", [["default"], ["default", "multi-tenant"]], ids="+".join)
@pytest.mark.parametrize("value", ["void", ""])
def test_an_author_who_wrote_the_pair_keeps_it_and_is_warned(webhook, policies, value):
    outcome = webhook(*policies).admit(pod(container(gpus=1, env=env(**{VISIBLE: value}))))
    assert outcome.allowed and variables(outcome.first)[VISIBLE] == value
    [warning] = outcome.warnings
    assert VISIBLE in warning and '"app"' in warning


def test_the_authors_void_stays_when_the_gpu_comes_later(server):
    manifest = server.admit(pod(container(env=VOID), container("other"))).pod
    give_gpu(manifest["spec"]["containers"][0])
    outcome = server.admit(manifest)
    assert variables(outcome.first)[VISIBLE] == "void"
    assert [VISIBLE in warning for warning in outcome.warnings] == [True]


def test_claiming_to_be_hidden_opens_nothing(server):
    claim = server.admit(pod()).annotations
    for own in [], VOID:
        assert server.admit(pod(container(env=own), annotations=claim)).first["env"] == VOID
    assert server.validate(pod(annotations=claim)).refusals == ["gpuBypass"]
    outcome = server.admit(pod(container(gpus=1, env=env(**{VISIBLE: "all"})), annotations=claim))
    assert outcome.refusals == ["gpuBypass"]
