"""The suites and the worked examples under policies/."""

import json

from support import ROOT

POLICIES = ROOT / "policies"


def test_every_suite_passes(cli):
    shown = cli("test", POLICIES).stdout
    assert "university.test.yaml" in shown and shown.endswith(" passed, 0 failed\n")


def test_lint_finds_in_the_university_only_that_the_host_network_is_wide(cli):
    done = cli("lint", "-o", "json", policies=[
        "jetson", "multi-tenant", POLICIES / "examples" / "university" / "policy"])
    [warning] = json.loads(done.stdout)["warnings"]
    assert "nccl" in warning["message"]
