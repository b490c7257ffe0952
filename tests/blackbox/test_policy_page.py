"""docs/policy.md grows one policy, and the README shows one pod. Both are as the pages say."""

import json
import re

import pytest
import yaml

from support import ROOT
from support.pods import container, pod
from support.process import run


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", (ROOT / page).read_text(), re.M | re.S)


@pytest.fixture
def check(gpugate, tmp_path):
    """The pod as the whole example policy leaves it, or the rules that refuse it."""
    site = tmp_path / "site.yaml"
    site.write_text("".join(blocks("docs/policy.md", "yaml")))

    def answer(namespace, manifest):
        words = (gpugate, "check", "-p", "default", "-p", site, "-n", namespace,
                 "--namespace-labels", "", "-")
        done = run(*words, "-o", "json", input=json.dumps(manifest), check=False)
        [result] = json.loads(done.stdout)["results"]
        if not result["allowed"]:
            return [violation["rule"] for violation in result["violations"]]
        return yaml.safe_load(run(*words, "-o", "yaml", input=json.dumps(manifest)).stdout)["spec"]

    return answer


def test_the_tenant_entries_apply_in_order(check):
    one = container(gpus=1)
    assert check("research", pod(one))["activeDeadlineSeconds"] == 72 * 3600
    notebook = pod(one, labels={"notebook-name": "a"})
    assert check("research", notebook)["activeDeadlineSeconds"] == 8 * 3600
    assert check("course-1", pod(container(gpus=2))) == ["gpuLimit"]


def test_the_profile_rests_on_the_grant(check):
    spec = check("vision", pod(container(gpus=1), labels={"app": "trainer"}))
    assert spec["serviceAccountName"] == "trainer"
    assert spec["containers"][0]["securityContext"] == {"capabilities": {"add": ["IPC_LOCK"]}}


def test_the_readmes_pod_before_and_after(gpugate):
    [shown] = blocks("README.md", "diff")
    before, after = (yaml.safe_load("\n".join(line[1:] for line in shown.splitlines()
                                              if line[0] in kept)) for kept in (" ", " +"))
    done = run(gpugate, "check", "-o", "yaml", "-", input=json.dumps(pod(**before)))
    assert yaml.safe_load(done.stdout)["spec"] == after
