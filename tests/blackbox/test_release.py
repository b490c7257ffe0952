"""What users wrote for the first release still loads, and means what it meant."""

import pytest
import yaml

from support import released

NAMES = ["default", "gke", "jetson", "kops", "multi-tenant", "openshift"]


def policies():
    return released.source() / "policies"


def suite_of(name):
    return policies() / "tests" / f"{name}.test.yaml"


def assert_passes(cli, suite):
    (cli.folder / "pods").symlink_to(policies() / "tests" / "pods")
    assert cli("test", cli.write("copy.test.yaml", suite)).stdout.endswith(
        f"\n{len(suite['tests'])} passed, 0 failed\n")


@pytest.mark.parametrize("name", NAMES)
def test_its_suites_pass_under_todays_presets_with_permissive(cli, name):
    """The one other change is that GPU containers get video and graphics too."""
    suite = yaml.safe_load(suite_of(name).read_text().replace(
        "compute,utility", "compute,utility,video,graphics"))
    if name != "multi-tenant":
        suite["policies"].append("permissive")
    assert_passes(cli, suite)


@pytest.mark.parametrize("name", NAMES)
def test_its_suites_pass_under_a_copy_of_its_own_presets(cli, name):
    suite = yaml.safe_load(suite_of(name).read_text())
    suite["policies"] = [str(policies() / f"{preset}.yaml") for preset in suite["policies"]]
    assert_passes(cli, suite)
