"""From `helm install` to `helm uninstall`, on a real kubelet."""

import os
import re
from pathlib import Path

import pytest

from support import image, tools
from support.chart_pods import attempt, container, pod
from support.helm import VERSIONS, Release
from support.pods import PRIVILEGED
from support.process import eventually, run

SITE_POLICY = "profiles: [{name: site, add: {env: [{name: SITE, value: west}]}}]\n"


def variables(cluster):
    """The names that a GPU pod would be given."""
    answer = cluster.tenant.create(pod(container(gpus=1)), "team", dry_run=True)
    return answer.ok and {each["name"] for each in answer.body["spec"]["containers"][0].get(
        "env", [])}


def follow(cluster, notes, start):
    """Runs the command from the release's notes that has `start` in it."""
    [line] = [line for line in notes.splitlines() if re.match(f"  kubectl .*{start}", line)]
    return run("sh", "-c", line, check=False, env={
        "PATH": f"{Path(tools.require('kubectl')).parent}:{os.environ['PATH']}",
        "HOME": str(cluster.directory), "KUBECONFIG": str(cluster.kubeconfig)})


@pytest.mark.parametrize("version", VERSIONS)
def test_install_upgrade_and_uninstall(cluster, version, tmp_path):
    site = tmp_path / "site.yaml"
    with_site = ({}, "--set-file", f"policy.custom={site}")
    with Release(cluster, image.build(), version) as release:
        notes = release.apply().stdout
        assert "successfully rolled out" in follow(cluster, notes, "rollout status").stdout
        eventually(lambda: variables(cluster), {"NVIDIA_DRIVER_CAPABILITIES"})
        assert "serviceAccountName: nvidia-deviceplugin" in follow(cluster, notes, "run gpu").stdout
        assert "denied the request" in follow(cluster, notes, "run root").stderr
        printed = cluster.run_pod(pod(container(gpus=1)), "team")["main"].splitlines()
        assert "NVIDIA_DRIVER_CAPABILITIES=compute,utility" in printed

        site.write_text(SITE_POLICY.replace("add:", "ad:"))
        failed = release.apply(*with_site, check=False)
        assert failed.returncode != 0
        assert "custom.yaml:1" in cluster.kubectl("logs", "-n", "gpugate",
                                                  "job/gpugate-lint").stdout
        assert cluster.admin.get("/api/v1/namespaces/gpugate/configmaps/gpugate-policy").require()[
            "data"]["custom.yaml"] == "{}"

        before = {each["metadata"]["uid"] for each in release.replicas()}
        site.write_text(SITE_POLICY)
        release.apply(*with_site)
        eventually(lambda: variables(cluster), {"NVIDIA_DRIVER_CAPABILITIES", "SITE"})
        assert {each["metadata"]["uid"] for each in release.replicas()} <= before

    assert cluster.kubectl("get", "mutatingwebhookconfigurations,validatingwebhookconfigurations",
                           "--output=name").stdout == ""
    eventually(lambda: attempt(cluster, pod(container(securityContext=PRIVILEGED)),
                               "team"), "admitted")
    eventually(release.replicas, [])
    assert cluster.admin.get("/api/v1/namespaces/nvidia").require()["status"]["phase"] == "Active"


def test_installed_in_default_it_guards_default_and_can_be_switched_off_and_on(cluster):
    values = {"policy": {"presets": ["default", "multi-tenant"]}}
    cluster.namespace("default")

    def privileged():
        return attempt(cluster, pod(container(securityContext=PRIVILEGED)), "default")

    with Release(cluster, image.build(), namespace="default") as release:
        notes = release.apply(values).stdout
        eventually(privileged, "refused")
        assert follow(cluster, notes, "delete").returncode == 0
        eventually(privileged, "admitted")
        release.apply(values)
        eventually(privileged, "refused")
