"""--policy DIR in the offline commands."""

import json

from support.pods import pod, privileged
from support.policies import grant


def merged(cli, *policies):
    return json.loads(cli("policy", "-o", "json", policies=policies).stdout)


def test_its_files_are_merged_in_name_order(cli):
    files = [cli.write(f"site/{name}", {"maxGPUsPerPod": number, "exempt": {"users": [name]}})
             for number, name in enumerate(["b.yaml", "10-a.yml", "c.json", "09-z.yaml"])]
    cli.write("site/c.json", json.dumps({"maxGPUsPerPod": 7, "exempt": {"users": ["c.json"]}}))
    result = merged(cli, "default", "site")
    assert result["policy"]["exempt"]["users"] == ["09-z.yaml", "10-a.yml", "b.yaml", "c.json"]
    assert result["policy"]["maxGPUsPerPod"] == 7
    assert result["digest"] == merged(cli, "default", *sorted(files))["digest"]


def test_what_is_no_policy_is_passed_over(cli):
    alone = merged(cli, cli.write("site/a.yaml", {"maxGPUsPerPod": 1}))
    for name in "README.md", ".a.yaml.swp", ".hidden.yaml", "a.yaml~", "tests/b.yaml":
        cli.write(f"site/{name}", "not: [a policy")
    assert merged(cli, "site")["digest"] == alone["digest"]


def test_lint_warns_of_a_folder_that_gives_nothing(cli):
    cli.write("repo/site/a.yaml", {"maxGPUsPerPod": 1})
    for folder, warned in ("repo", True), ("repo/site", False):
        found = json.loads(cli("lint", "-o", "json", policies=["default", folder]).stdout)
        assert ("empty-folder" in [warning["check"] for warning in found["warnings"]]) == warned


def test_a_mounted_config_map_is_read_once(cli):
    cli.write("site/..2030_01_01/team.yaml", {"tenants": [{"namespaces": ["a"]}]})
    (cli.folder / "site/..data").symlink_to("..2030_01_01")
    (cli.folder / "site/team.yaml").symlink_to("..data/team.yaml")
    assert merged(cli, "site")["policy"]["tenants"] == [{"namespaces": ["a"]}]


def test_an_error_names_the_file(cli):
    cli.write("site/a.yaml", {"maxGPUsPerPod": 1})
    cli.write("site/b.yaml", "rules:\n  privileged: wran\n")
    assert "site/b.yaml:2: " in cli.error("policy", "-p", "site")


def test_a_suite_may_name_a_folder(cli):
    cli.write("repo/site/a.yaml", {"grants": [grant("g", "privileged", account="default")]})
    cli.write("repo/a.test.yaml", {"policies": ["default", "site"], "tests": [
        {"name": "granted", "namespace": "team", "manifest": pod(privileged()),
         "expect": {"grants": ["g"]}}]})
    assert cli("test", "repo/a.test.yaml").stdout.endswith("1 passed, 0 failed\n")
