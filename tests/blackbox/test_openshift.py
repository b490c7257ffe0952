"""Pods as OpenShift's SCC admission hands them to a webhook. SCC admission itself is not run."""

import pytest

from support.pods import (ARM64, container, gpu_pod, host_mounts, host_path_pod, pod, privileged,
                          workload)
from support.policies import PRESETS, TEGRA_MOUNTS, grant, profile

SCC, REQUIRED = "openshift.io/scc", "openshift.io/required-scc"
ACCOUNT = "nvidia-deviceplugin"
BY_LABEL = {"gpugate.io/privileged": "true"}
STAMPED_UID = 1000650000
BUILDER = "system:serviceaccount:openshift-infra:build-controller"
OLD_SECRET = {"name": "default-dockercfg-x7k2p"}


@pytest.mark.parametrize("preset", PRESETS)
def test_the_platform_is_exempt_over_any_preset(webhook, preset):
    server = webhook(preset, "openshift-platform")
    for sender in ({"namespace": "openshift"}, {"namespace": "openshift-multus"}, {"user": BUILDER},
                   {"namespace": "kube-system"}):
        assert "exempt" in server.admit(pod(privileged()), **sender).audit
    assert server.admit(pod(privileged()), "openshifty").refusals == ["privileged"]


def test_the_platforms_preset_costs_gke_none_of_its_own_exemptions(webhook):
    assert webhook("gke", "openshift-platform").admit(pod(privileged()), "gmp-system").allowed


@pytest.mark.parametrize("scc, user, kept", [
    ("restricted-v2", STAMPED_UID, False), ("restricted", STAMPED_UID, False),
    ("nonroot-v2", 1234, True), ("nonroot", 1234, True), ("anyuid", 1234, True),
    ("privileged", 1234, True), ("hostmount-anyuid", 1234, True),
    ("nonroot-v2", STAMPED_UID, True), ("restricted-v2", 1234, True)])
def test_only_a_user_that_an_scc_stamped_is_dropped(webhook, scc, user, kept):
    own = {"runAsUser": user, "runAsNonRoot": True}
    outcome = webhook("openshift").admit(pod(container(gpus=1, securityContext=own),
                                             labels=BY_LABEL, annotations={SCC: scc}), "nvidia")
    assert outcome.first["securityContext"] == {"privileged": True, **(own if kept else {})}


@pytest.mark.parametrize("preset, selector", [
    ("default", ARM64), *[("jetson", {"gpugate.io/jetpack": version}) for version in "456"]])
def test_a_tegra_pod_runs_as_its_images_user(webhook, preset, selector):
    stamps = {"runAsUser": STAMPED_UID, "runAsNonRoot": True, "allowPrivilegeEscalation": False}
    outcome = webhook(preset).admit(pod(container(gpus=1, securityContext=stamps),
                                        nodeSelector=selector,
                                        annotations={SCC: "restricted-v2"}), "nvidia")
    assert outcome.first["securityContext"] == {"privileged": True}


@pytest.mark.parametrize("scc", ["restricted-v2", "restricted", "nonroot-v2", "anyuid"])
@pytest.mark.parametrize("power", [{"privileged": True}, {"hostMounts": [{"path": "/data"}]}],
                         ids=lambda power: next(iter(power)))
def test_a_profile_that_the_pinned_scc_would_reject_is_skipped(webhook, scc, power):
    outcome = webhook("default", {
        "profiles": [profile("power", {"namespaces": ["team"]}, **power)],
        "grants": [grant("g", "*", account="default")]}).admit(
        gpu_pod(annotations={SCC: scc, REQUIRED: scc}))
    assert outcome.audit == {"profiles": "gpu", "skipped": "power"}
    [warning] = outcome.warnings
    assert REQUIRED in warning and scc in warning
    assert "securityContext" not in outcome.first and "volumes" not in outcome.spec


def test_a_pod_that_pins_the_privileged_scc_gets_the_profile(webhook):
    outcome = webhook("default").admit(
        gpu_pod(nodeSelector=ARM64, annotations={SCC: "privileged", REQUIRED: "privileged"}),
        "nvidia")
    assert host_mounts(outcome.spec) == TEGRA_MOUNTS


@pytest.mark.parametrize("namespace, account, secrets, kept", [
    ("nvidia", "default", [OLD_SECRET], False),
    ("nvidia", "default", [OLD_SECRET, {"name": "own"}], True),
    ("nvidia", "default", [{"name": "own"}], True),
    ("nvidia", "own", [OLD_SECRET], True),
    ("team", "default", [OLD_SECRET], True)], ids=str)
def test_only_the_replaced_accounts_lone_pull_secret_goes(webhook, namespace, account, secrets,
                                                          kept):
    outcome = webhook("default").admit(gpu_pod(serviceAccountName=account, imagePullSecrets=secrets,
                                               annotations={SCC: "restricted-v2"}), namespace)
    assert outcome.spec.get("imagePullSecrets") == (secrets if kept else None)


@pytest.mark.parametrize("policies", [["openshift"], ["default", "openshift-platform"]],
                         ids="+".join)
@pytest.mark.parametrize("kind", ["Deployment", "CronJob"])
def test_a_template_that_scc_admission_will_reject_first_is_warned_of(webhook, policies, kind):
    def warnings(manifest, server=webhook(*policies)):
        outcome = server.admit(workload(kind, manifest), "nvidia")
        assert outcome.allowed
        return [text for text in outcome.warnings if "OpenShift will reject" in text]

    [warning] = warnings(pod(privileged(gpus=1)))
    assert ACCOUNT in warning
    assert warnings(pod(privileged(gpus=1), serviceAccountName=ACCOUNT)) == []
    assert warnings(gpu_pod(labels=BY_LABEL, nodeSelector=ARM64)) == []
    assert warnings(pod(privileged(gpus=1)), webhook("default")) == []


def test_so_is_a_host_path_that_needs_the_account(webhook):
    manifest = host_path_pod("/dev/nvmap")
    manifest["spec"]["containers"].append(container("gpu", gpus=1))
    [warning] = webhook("default", "openshift-platform").admit(workload("Job", manifest),
                                                               "nvidia").warnings
    assert "OpenShift will reject" in warning and "/dev/nvmap" in warning


def test_no_warning_where_the_account_is_proposed_before_scc_admission(webhook):
    manifest = workload("Deployment", pod(privileged(gpus=1)))
    assert webhook("openshift", {"accountProposals": True}).admit(manifest, "nvidia").warnings == []


@pytest.mark.parametrize("scc, account", [
    ("restricted", "default"), ("nonroot-v2", "default"), ("site-own", "default"),
    ("privileged", ACCOUNT)])
def test_a_pod_that_pins_an_scc_keeps_the_account_that_may_use_it(webhook, scc, account):
    outcome = webhook("openshift").admit(gpu_pod(annotations={SCC: scc, REQUIRED: scc}), "nvidia")
    assert outcome.allowed and outcome.account == account


def test_a_stamped_user_goes_beside_the_authors_run_as_non_root_false(webhook):
    own = {"runAsUser": STAMPED_UID, "runAsNonRoot": False}
    manifest = pod(container(gpus=1, securityContext=own), labels=BY_LABEL,
                   annotations={SCC: "restricted-v2"})
    manifest["metadata"]["managedFields"] = [{"fieldsV1": {"f:spec": {"f:containers": {
        'k:{"name":"app"}': {"f:securityContext": {"f:runAsNonRoot": {}}}}}}}]
    assert webhook("openshift").admit(manifest, "nvidia").first["securityContext"] == {
        "privileged": True, "runAsNonRoot": False}
