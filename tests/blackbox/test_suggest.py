"""`gpugate suggest`."""

import itertools
import json
import random

import pytest
import yaml

from blackbox.baseline import BREAKING
from blackbox.generate import Generator
from support.pods import (ARM64, VISIBLE, container, context_pod, env, host_path_pod, pod,
                          privileged, variables)
from support.policies import PRESETS, grant
from support.samples import DATA

STRICT = ["default", "multi-tenant"]
PERMISSIVE = ["default", "permissive"]
IMAGE = container()["image"]


def suggest(cli, pods, *flags, policies=STRICT, status=0):
    """Writes pods.yaml and grants.yaml, and returns the grants without their names."""
    printed = cli("suggest", "-n", "team", cli.write("pods.yaml", *pods), *flags,
                  policies=policies, status=status).stdout
    cli.write("grants.yaml", printed)
    return [{key: value for key, value in each.items() if key != "name"}
            for each in yaml.safe_load(printed)["grants"]]


def admitted(cli, *pods, policies=STRICT):
    return [each["allowed"] for each in cli.results(
        "-n", "team", cli.write("other.yaml", *pods), policies=[*policies, "grants.yaml"])]


def test_grants_are_narrow_and_merged_for_each_account(cli):
    pods = [host_path_pod("/data//a/"), host_path_pod("/lib", True), host_path_pod("/data/a", True),
            context_pod(capabilities={"add": ["IPC_LOCK", "CHOWN"]}), pod(),
            pod(privileged(), container("other", image="busybox"), serviceAccountName="driver")]
    assert suggest(cli, pods) == [
        {"namespaces": ["team"], "serviceAccounts": ["default"],
         "allow": ["hostPath", "capabilities"], "capabilities": ["IPC_LOCK"], "images": [IMAGE],
         "hostPaths": [{"path": "/data/a"}, {"path": "/lib", "readOnly": True}]},
        {"namespaces": ["team"], "serviceAccounts": ["driver"], "allow": ["privileged"],
         "images": [IMAGE]}]
    assert all(admitted(cli, *pods))
    assert not any(admitted(
        cli, host_path_pod("/data"), host_path_pod("/lib"), pod(privileged()),
        context_pod(capabilities={"add": ["SYS_ADMIN"]}),
        pod(privileged(image="busybox"), serviceAccountName="driver")))


def test_pods_that_pass_need_nothing(cli):
    assert suggest(cli, [pod(hostPID=True)], policies=PERMISSIVE) == []
    assert admitted(cli, pod(), pod(privileged())) == [True, False]


def test_all_modes_and_any_image(cli):
    assert suggest(cli, [pod(hostPID=True)], "--all-modes", "--any-image",
                   policies=PERMISSIVE) == [
        {"namespaces": ["team"], "serviceAccounts": ["default"], "allow": ["hostNamespaces"],
         "hostNamespaces": ["pid"]}]


def test_a_second_suggestion_does_not_replace_the_first(cli):
    suggest(cli, [pod(privileged())])
    first = cli.write("first.yaml", (cli.folder / "grants.yaml").read_text())
    suggest(cli, [pod(hostPID=True)], policies=[*STRICT, first])
    assert all(admitted(cli, pod(privileged()), pod(hostPID=True), policies=[*STRICT, first]))


def test_the_grant_is_for_the_account_that_mutation_gives(cli):
    manifest = pod(container(gpus=1), hostIPC=True, nodeSelector=ARM64)
    manifest["metadata"]["namespace"] = "nvidia"
    needed, = suggest(cli, [manifest])
    assert needed["serviceAccounts"] == ["nvidia-deviceplugin"]
    assert needed["allow"] == ["hostNamespaces"]


@pytest.mark.parametrize("tenant, victim", [
    (host_path_pod("/*"), host_path_pod("/etc")),
    (pod(privileged(image="*")), pod(privileged())),
    (context_pod(capabilities={"add": ["*"]}), context_pod(capabilities={"add": ["SYS_ADMIN"]})),
    (pod(privileged(), serviceAccountName="*"), pod(privileged()))],
    ids=["path", "image", "capability", "account"])
def test_a_star_in_a_pod_does_not_become_a_wildcard(cli, tenant, victim):
    suggest(cli, [tenant], status=1)
    assert admitted(cli, victim) == [False]


def test_every_rule_can_be_granted(cli):
    pods = [manifest for manifests in BREAKING.values() for manifest in manifests]
    pods.append(pod(container(gpus=2, envFrom=[{}]), annotations={"cdi.k8s.io/a": "b"}))
    policies = [*STRICT, {"maxGPUsPerPod": 1, "grants": [grant("g", "*", expires="2020-01-01")]}]
    suggest(cli, pods, policies=policies)
    assert all(admitted(cli, *pods, policies=policies))


@pytest.mark.parametrize("preset", PRESETS)
def test_the_samples_pass_with_the_suggestion(cli, preset):
    words, policies = ["-n", "nvidia", DATA / "samples"], [preset, "multi-tenant"]
    cli("check", *words, policies=policies, status=1)
    grants = cli.write("grants.yaml", cli("suggest", *words, policies=policies).stdout)
    cli("check", *words, policies=[*policies, grants])


def test_generated_pods_pass_with_the_suggestion(cli):
    refused = 0
    for number in range(8, 16):
        generator = Generator(cli.binary, random.Random(number))
        policies = generator.policies(number)
        pods = "\n".join(json.dumps(generator.pod(f"pod-{each}")) for each in range(40))
        refused += sum(not each["allowed"] for each in cli.results("-", input=pods,
                                                                   policies=policies))
        grants = cli.write("grants.yaml", cli("suggest", "-", input=pods, policies=policies).stdout)
        results = cli.results("-", input=pods, policies=[*policies, grants])
        assert [each["violations"] for each in results if not each["allowed"]] == [], number
    assert refused > 50


def test_a_broken_file_is_status_2(cli):
    assert "bad.yaml:" in cli.error("suggest", cli.write("bad.yaml", "a: ["))


def test_one_images_rule_is_not_given_to_another(cli):
    adds = {"capabilities": {"add": ["IPC_LOCK"]}}
    seen = pod(privileged("a", image="a"), privileged("b", image="b"),
               container("c", image="c", securityContext=adds))
    assert [(each["allow"], each["images"]) for each in suggest(cli, [seen])] == [
        (["privileged"], ["a", "b"]), (["capabilities"], ["c"])]
    assert admitted(cli, seen, pod(privileged(image="c")),
                    pod(container(image="a", securityContext=adds))) == [True, False, False]


def holding(account, image, what):
    """A pod of one container that needs one thing."""
    kind, item = what
    manifest = {
        "capability": lambda: context_pod(capabilities={"add": [item]}),
        "read": lambda: host_path_pod(item, True),
        "write": lambda: host_path_pod(item),
        "context": lambda: context_pod(**json.loads(item)),
        "port": lambda: pod(container(ports=[{"containerPort": 80, "hostPort": item}])),
        "variable": lambda: pod(container(env=env(**{item: "enabled"}))),
        "source": lambda: pod(container(gpus=1, envFrom=[{"configMapRef": {"name": item}}])),
        "pod": lambda: pod(**{item: True}),
    }[kind]()
    manifest["spec"]["serviceAccountName"] = account
    manifest["spec"]["containers"][0]["image"] = image
    return manifest


NEEDS = [("capability", "IPC_LOCK"), ("capability", "SYS_ADMIN"), ("read", "/a"), ("write", "/a"),
         ("read", "/a-b"), ("write", "/a-b"), ("context", '{"privileged": true}'),
         ("context", '{"procMount": "Unmasked"}'), ("pod", "hostPID"), ("pod", "hostIPC"),
         ("port", 22), ("port", 8080), ("variable", "NVIDIA_GDRCOPY"), ("variable", VISIBLE),
         ("source", "first"), ("source", "second")]


@pytest.mark.parametrize("seed", range(8))
def test_exactly_what_was_seen_is_admitted(cli, seed):
    every = list(itertools.product(["one", "two"], ["a", "b", "c"], NEEDS))
    seen = random.Random(seed).sample(every, 25)
    suggest(cli, [holding(*each) for each in seen])
    implied = {(account, image, ("read", item))
               for account, image, (kind, item) in seen if kind == "write"}
    verdicts = admitted(cli, *(holding(*each) for each in every))
    assert set(itertools.compress(every, verdicts)) == {*seen, *implied}


def test_two_pods_host_fields_do_not_admit_a_mix_of_their_images(cli):
    first, second = container("a", image="a"), container("b", image="b")
    suggest(cli, [pod(first, hostPID=True), pod(second, hostPID=True)])
    assert admitted(cli, pod(first, hostPID=True), pod(first, second, hostPID=True)) == [
        True, False]


def test_a_path_below_another_is_listed_only_if_it_needs_more(cli):
    pods = [host_path_pod(path, read_only) for path, read_only in [
        ("/a", True), ("/a-b", True), ("/a/b", False), ("/a/b/c", False), ("/a/c", True)]]
    assert suggest(cli, pods)[0]["hostPaths"] == [
        {"path": "/a-b", "readOnly": True}, {"path": "/a", "readOnly": True}, {"path": "/a/b"}]
    assert suggest(cli, [*pods, host_path_pod("/")])[0]["hostPaths"] == [{"path": "/"}]


def test_finished_pods_are_left_out(cli):
    pods = [{**pod(privileged(image=phase)), "status": {"phase": phase}}
            for phase in ("Succeeded", "Failed", "Pending", "Running")]
    assert [each["images"] for each in suggest(cli, pods)] == [["Pending", "Running"]]


def test_a_long_host_path(cli):
    long = host_path_pod("/a" * 300_000)
    assert suggest(cli, [long])[0]["hostPaths"] == [{"path": "/a" * 300_000}]
    assert admitted(cli, long) == [True]


@pytest.mark.parametrize("agent", [
    host_path_pod("/var/lib/kubelet/device-plugins"),
    pod(container(image="registry.example/nvidia/dcgm-exporter:4"))], ids=["mount", "image"])
def test_an_agent_that_relies_on_its_images_variable_is_not_hidden(cli, agent):
    bystander = pod(container(image="busybox"))
    suggest(cli, [agent, bystander])
    flags = {"policies": [*STRICT, "grants.yaml"]}
    copycat = {**agent, "spec": {**agent["spec"], "serviceAccountName": "other", "volumes": []}}
    printed = cli("check", "-n", "team", "-o", "yaml",
                  cli.write("pods.yaml", agent, bystander, copycat), **flags).stdout
    assert [variables(each["spec"]["containers"][0])[VISIBLE]
            for each in yaml.safe_load_all(printed)] == ["all", "void", "void"]
    cli("lint", "--strict", **flags)


def test_no_grant_is_suggested_for_what_none_can_lift(cli):
    assert suggest(cli, [pod(container(gpus="10E"))], status=1) == []


def test_each_list_is_written(cli):
    ports = [{"containerPort": number} for number in (8080, 22)]
    needed, = suggest(cli, [pod(container(gpus=1, ports=ports, env=env(NVIDIA_GDRCOPY="enabled"),
                                          envFrom=[{"secretRef": {"name": "s"}}]),
                                hostNetwork=True)])
    assert [needed[key] for key in ("hostNamespaces", "hostPorts", "variables", "envFrom")] == [
        ["network"], [22, 8080], ["NVIDIA_GDRCOPY"], ["s"]]


@pytest.mark.parametrize("flags", [[], ["--any-image"]])
def test_containers_are_named_where_their_image_does_not_tell_them_apart(cli, flags):
    seen = pod(privileged("driver"), container("logs"))
    assert [each["containers"] for each in suggest(cli, [seen], *flags)] == [["driver"]]
    assert admitted(cli, seen, pod(privileged("driver"), privileged("logs"))) == [True, False]
    assert "containers" not in suggest(cli, [pod(privileged("a"), privileged("b"))], *flags)[0]
