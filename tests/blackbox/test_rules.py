"""`privileged` and the Baseline rules, their modes, and the wording of a refusal."""

import pytest

from blackbox.baseline import BREAKING
from support.pods import container, context_pod, host_path_pod, pod, privileged, with_spec
from support.policies import grant

MODES = ["enforce", "warn", "audit", "ignore"]
POLICY = {
    "tenants": [{"namespaces": [mode], "rules": {"baseline": mode, "privileged": mode}}
                for mode in MODES],
    "grants": [grant(rule, rule, account=rule.lower(), namespace="enforce") for rule in BREAKING]
    + [grant("baseline", "baseline", account="baseline", namespace="enforce"),
       grant("anything", "*", account="anything", namespace="enforce")]}
CASES = [pytest.param(rule, manifest, id=f"{rule}-{number}")
         for rule, manifests in BREAKING.items() for number, manifest in enumerate(manifests)]


@pytest.fixture
def server(webhook):
    return webhook(POLICY)


def under(account, manifest):
    return with_spec(manifest, serviceAccountName=account)


@pytest.mark.parametrize("rule, manifest", [*CASES, ("privileged", pod(privileged()))])
def test_the_four_modes(server, rule, manifest):
    enforce, warn, audit, ignore = (server.validate(manifest, mode) for mode in MODES)
    assert (enforce.refusals, enforce.warnings) == ([rule], [])
    assert warn.allowed and [text.partition(":")[0] for text in warn.warnings] == [rule]
    assert audit.allowed and not audit.warnings
    assert ignore.allowed and not ignore.warnings
    assert [each.audit.get("violations") for each in (enforce, warn, audit, ignore)] == [
        f"{rule}=enforce", f"{rule}=warn", f"{rule}=audit", None]


@pytest.mark.parametrize("rule, manifest", CASES)
def test_each_rule_yields_to_its_grant_and_no_other(server, rule, manifest):
    admitted = [name for name in [*BREAKING, "baseline", "anything"]
                if server.validate(under(name.lower(), manifest), "enforce").allowed]
    assert admitted == [rule, "baseline", "anything"]


def test_baseline_does_not_include_privileged(server):
    assert server.validate(under("baseline", pod(privileged())), "enforce").refusals == [
        "privileged"]


def test_only_privileged_is_enforced_by_default(server):
    assert server.validate(pod(privileged())).refusals == ["privileged"]
    for manifests in BREAKING.values():
        outcome = server.validate(manifests[0])
        assert outcome.allowed and outcome.audit == {}


@pytest.mark.parametrize("manifest", [
    pod(hostNetwork=False, hostPID=False, volumes=[{"name": "v", "emptyDir": {}}]),
    pod(container(ports=[{"containerPort": 80, "hostPort": 0}])),
    pod(container(livenessProbe={"httpGet": {"host": "", "port": 80}})),
    context_pod(privileged=False, procMount="Default", windowsOptions={"hostProcess": False}),
    context_pod(capabilities={"add": ["CHOWN", "NET_BIND_SERVICE"], "drop": ["SYS_ADMIN"]}),
    context_pod(seLinuxOptions={"type": "container_t", "level": "s0:c1,c2"}),
    context_pod(seccompProfile={"type": "Localhost"}, appArmorProfile={"type": "RuntimeDefault"}),
    pod(annotations={"container.apparmor.security.beta.kubernetes.io/app": "localhost/mine"}),
    pod(securityContext={"sysctls": [{"name": "net.ipv4.tcp_syncookies", "value": "1"}]}),
])
def test_harmless_values_pass(server, manifest):
    assert server.validate(manifest, "enforce").refusals == []


@pytest.mark.parametrize("key", ["initContainers", "containers", "ephemeralContainers"])
def test_every_list_of_containers_is_judged(server, key):
    bad = container("bad", securityContext={"privileged": True, "procMount": "Unmasked"})
    outcome = server.validate(pod(**{key: [container("good"), bad]}), "enforce")
    assert outcome.refusals == ["privileged", "procMount"]
    assert f"(spec.{key}[1].securityContext.privileged)" in outcome.message


def test_annotations_do_not_turn_rules_off(server):
    claims = {"gpugate.io/skip-profiles": "*", "gpugate.io/profiles": "tegra"}
    assert server.admit(pod(privileged(), annotations=claims)).refusals == ["privileged"]


def test_a_named_rule_wins_over_baseline_and_later_maps_over_earlier(webhook):
    server = webhook(
        {"rules": {"hostPorts": "ignore"}},
        {"rules": {"hostPath": "warn", "baseline": "enforce"}, "tenants": [
            {"namespaces": ["lab-*"], "rules": {"baseline": "audit", "seccomp": "enforce"}},
            {"namespaces": ["lab-2"], "rules": {"seccomp": "warn"}}]})

    def modes(namespace):
        return [server.validate(BREAKING[rule][0], namespace).audit["violations"].split("=")[1]
                for rule in ("hostPath", "hostPorts", "seccomp")]

    assert modes("team") == ["warn", "enforce", "enforce"]
    assert modes("lab-1") == ["audit", "audit", "enforce"]
    assert modes("lab-2") == ["audit", "audit", "warn"]


def test_the_wording_of_a_refusal(webhook):
    server = webhook({"rules": {"baseline": "enforce"}, "grants": [
        grant("a", "privileged", account="driver"), grant("b", "privileged", account="profiler"),
        grant("c", "*", account="secret", namespace="elsewhere")]})
    manifest = host_path_pod("/etc", hostPID=True, initContainers=[privileged("setup")])
    manifest["spec"]["containers"].append(
        container("tool", securityContext={"capabilities": {"add": ["CHOWN", "SYS_ADMIN"]}}))
    assert server.validate(manifest).validation["status"] == {
        "status": "Failure", "code": 403, "reason": "Forbidden", "message": "\n".join([
            'refused for service account "default" in namespace "team" '
            '(privileged: init container "setup" is privileged; and 3 more):',
            '- privileged: init container "setup" is privileged '
            '(spec.initContainers[0].securityContext.privileged). '
            'Remove the field, or set serviceAccountName to driver or profiler.',
            '- hostNamespaces: the pod sets hostPID (spec.hostPID). '
            'Remove the field, or ask an admin for a grant.',
            '- hostPath: container "app" mounts host path "/etc" (spec.volumes[0].hostPath). '
            'Use an emptyDir or a PersistentVolumeClaim, or ask an admin for a grant.',
            '- capabilities: container "tool" adds capability "SYS_ADMIN" '
            '(spec.containers[1].securityContext.capabilities.add[1]). '
            'Do not add it, or ask an admin for a grant.'])}


def test_a_name_cannot_forge_a_line_of_the_refusal(server):
    outcome = server.validate(pod(privileged("a\n- hostPath: \x1b[2J")))
    assert outcome.refusals == ["privileged"]
    assert "\x1b" not in outcome.message


def test_a_refusal_names_every_violation(server):
    outcome = server.validate(pod(*[privileged(f"c{number}") for number in range(200)]))
    assert outcome.refusals == ["privileged"] * 200
