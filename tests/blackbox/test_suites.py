"""`gpugate test`."""

import pytest

from support.pods import ARM64, DRIVER_CAPABILITIES, gpu_pod, pod, privileged
from support.policies import grant

BAD = pod(privileged(gpus=1), hostPID=True)
HOLDS = {"allowed": False, "changed": True, "profiles": ["gpu"], "skipped": [], "grants": [],
         "violations": ["hostNamespaces", "privileged"], "warnings": ["hostPID"],
         "contains": {"spec": {"containers": [{"env": [{"value": DRIVER_CAPABILITIES}]}]}}}


def suite(*tests, policies=("default", "permissive")):
    return {"policies": list(policies), "tests": [{"name": "a case", **each} for each in tests]}


def test_a_suite_that_holds(cli):
    done = cli("test", cli.write("a.test.yaml", suite({"manifest": BAD, "expect": HOLDS})))
    assert done.stdout.startswith("ok    a case") and done.stdout.endswith("1 passed, 0 failed\n")


@pytest.mark.parametrize("expect, failure", [
    ({"allowed": True}, "allowed: expected true, got false"),
    ({"changed": False}, "changed: expected false, got true"),
    ({"profiles": ["gpu", "tegra"]}, "profiles: expected [gpu, tegra], got [gpu]"),
    ({"profiles": []}, "profiles: expected [], got [gpu]"),
    ({"skipped": ["tegra"]}, "skipped: expected [tegra], got []"),
    ({"grants": ["g"]}, "grants: expected [g], got []"),
    ({"violations": ["privileged"]}, "got [hostNamespaces, privileged]"),
    ({"warnings": []}, "warnings: expected [], got [hostNamespaces"),
    ({"warnings": ["hostIPC"]}, 'expected one that holds "hostIPC"'),
    ({"contains": {"spec": {"hostPID": None}}}, "spec.hostPID: expected nothing, got true"),
    ({"contains": {"spec": {"tolerations": []}}}, "spec.tolerations: expected []"),
    ({"contains": {"spec": {"volumes": [{"name": "v"}]}}}, "spec.volumes: expected an entry"),
    ({"contains": {"spec": {"containers": [{"name": "app", "image": "b"}]}}},
     "spec.containers[app].image: expected b, got registry.example/app:1"),
], ids=lambda value: value if isinstance(value, str) else "")
def test_each_expectation_can_fail_and_says_how(cli, expect, failure):
    name = cli.write("a.test.yaml", suite({"manifest": BAD, "expect": expect},
                                          {"manifest": BAD, "expect": HOLDS}))
    shown = cli("test", name, status=1).stdout
    assert shown.startswith("FAIL  a case  (a.test.yaml:5)\n") and failure in shown
    assert shown.endswith("1 passed, 1 failed\n")


def test_folders_are_searched_and_paths_are_relative_to_the_suite(cli):
    cli.write("repo/site.yaml", "namespaceSets: {trusted: [robots]}")
    cli.write("repo/tests/pods.yaml", gpu_pod(name="arm", nodeSelector=ARM64), pod(name="plain"))
    cli.write("repo/tests/a.test.yaml", suite(
        {"file": "pods.yaml", "namespace": "robots", "object": "arm",
         "expect": {"profiles": ["gpu", "gpu-account", "tegra"]}},
        {"file": "pods.yaml", "expect": {"allowed": True}},
        {"file": "pods.yaml", "expect": {"changed": True}},
        policies=["default", "permissive", "../site.yaml"]))
    shown = cli("test", "repo", status=1).stdout
    assert "Pod default/plain" in shown and shown.endswith("2 passed, 1 failed\n")


def test_the_submitter_and_the_date(cli):
    policy = {"exempt": {"users": ["root"], "groups": ["operators"]},
              "grants": [grant("g", "privileged", account="default", expires="2020-06-30")]}
    cases = [({}, False), ({"as": "root"}, True), ({"groups": ["operators"]}, True),
             ({"date": "2020-06-30"}, True), ({"date": "2020-07-01"}, False)]
    name = cli.write("a.test.yaml", suite(
        *[{"manifest": BAD, "namespace": "team", "expect": {"allowed": allowed}, **fields}
          for fields, allowed in cases], policies=[policy]))
    assert cli("test", name).stdout.endswith("5 passed, 0 failed\n")


@pytest.mark.parametrize("content, cause", [
    (suite({"manifest": BAD, "expect": {"alowed": True}}), 'did you mean "allowed"'),
    (suite({"manifest": BAD, "expect": {}}), "nothing would be tested"),
    (suite(), "nothing would be tested"),
    (suite({"expect": HOLDS}), "file or manifest"),
    (suite({"manifest": BAD, "namespace": "team-*", "expect": HOLDS}), 'not "team-*"'),
    (suite({"file": "absent.yaml", "expect": HOLDS}), "absent.yaml"),
    (suite({"manifest": BAD, "object": "other", "expect": HOLDS}), '"other"'),
    (suite({"manifest": {"apiVersion": "v1", "kind": "Service"}, "expect": HOLDS}), "no pod"),
    (suite({"manifest": pod(hostPID="x"), "expect": {"allowed": False}}), "hostPID"),
    (suite({"manifest": BAD, "expect": HOLDS}, policies=["defualt"]), 'did you mean "default"'),
    ("", "no suite"),
], ids=lambda value: value if isinstance(value, str) else "")
def test_a_suite_that_tests_nothing_is_status_2(cli, content, cause):
    assert cause in cli.error("test", cli.write("a.test.yaml", content))


def test_a_folder_without_suites_is_status_2(cli):
    assert ".test.yaml" in cli.error("test", ".")
