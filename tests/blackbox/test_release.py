"""What users wrote for release 0.1.0 still loads, and means what it meant.

tests/data/release/policies holds its presets and their suites. Those files are never edited.
"""

import pytest
import yaml

from support.samples import DATA

RELEASE = DATA / "release" / "policies"
NAMES = ["default", "gke", "jetson", "kops", "multi-tenant", "openshift"]


def suite_of(name):
    return RELEASE / "tests" / f"{name}.test.yaml"


def assert_passes(cli, path, name):
    count = len(yaml.safe_load(suite_of(name).read_text())["tests"])
    assert cli("test", path).stdout.endswith(f"\n{count} passed, 0 failed\n")


@pytest.mark.parametrize("name", NAMES)
def test_its_suites_pass_under_todays_presets(cli, name):
    assert_passes(cli, suite_of(name), name)


@pytest.mark.parametrize("name", NAMES)
def test_its_suites_pass_under_a_copy_of_its_own_presets(cli, name):
    suite = yaml.safe_load(suite_of(name).read_text())
    suite["policies"] = [str(RELEASE / f"{preset}.yaml") for preset in suite["policies"]]
    (cli.folder / "pods").symlink_to(RELEASE / "tests" / "pods")
    assert_passes(cli, cli.write("copy.test.yaml", suite), name)
