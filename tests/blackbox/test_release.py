"""What users wrote for the first release still loads, and means what it meant.

tests/data/release/policies holds its presets and their suites. Those files are never edited.
"""

import pytest
import yaml

from support.samples import DATA

RELEASE = DATA / "release" / "policies"
NAMES = ["default", "gke", "jetson", "kops", "multi-tenant", "openshift"]


def suite_of(name):
    return RELEASE / "tests" / f"{name}.test.yaml"


def assert_passes(cli, suite):
    (cli.folder / "pods").symlink_to(RELEASE / "tests" / "pods")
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
    suite["policies"] = [str(RELEASE / f"{preset}.yaml") for preset in suite["policies"]]
    assert_passes(cli, suite)
