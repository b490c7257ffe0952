"""`gpugate lint`, on limits, narrow grants, selectors and folders."""

import json

import pytest

from support.pods import GPU, VISIBLE, env
from support.policies import grant, profile

STRICT = ["kops", "multi-tenant"]
TEAM = {"namespaces": ["team"]}
POOL = {"gpuPool": {"model": ["t4"]}}
LABS = {"matchLabels": {"tier": "lab"}}
TRUSTED = {"namespaceSets": {"labs": {**LABS, "labelsTrusted": True}}}


def lint(cli, *policies):
    return json.loads(cli("lint", "-o", "json", policies=[*STRICT, *policies]).stdout)


def checks(cli, *policies):
    return [each["check"] for each in lint(cli, *policies)["warnings"]]


def profiles(match=None, **add):
    return {"profiles": [profile("p", match, **(add or {"env": env(A="1")}))]}


def grants(*allow, **narrowing):
    return {"grants": [grant("g", *allow, **narrowing)]}


@pytest.mark.parametrize("check, risky, mended", [
    ("grant-still-wide", grants("gpuEnvFrom", envFrom=["a"]), grants("gpuEnvFrom", envFrom=[])),
    ("grant-still-wide", grants("hostNamespaces", "hostPorts", hostPorts=[22]),
     grants("hostNamespaces", "hostPorts", hostPorts=[22], hostNamespaces=["ipc"])),
    ("no-effect", grants("privileged", variables=["A"]), grants("gpuBypass", variables=["A"])),
    ("no-effect", grants("privileged", containers=[]), grants("privileged", containers=["a"])),
    ("narrowing-not-enforced",
     {**grants("hostPorts", hostPorts=[22]), "rules": {"hostPorts": "warn"}},
     {"rules": {"hostPorts": "enforce"}}),
    ("narrowing-not-enforced",
     {**TRUSTED, **grants("hostPorts", namespace="@labs", hostPorts=[22]),
      "rules": {"hostPorts": "warn"}},
     {"tenants": [{"namespaces": ["@labs"], "rules": {"hostPorts": "enforce"}}]}),
    ("limit-not-enforced", {**POOL, "rules": {"gpuPool": "warn"}}, {"gpuPool": {}}),
    ("limit-not-enforced",
     {"rules": {"gpuRuntime": "audit"}, "tenants": [{**TEAM, "maxGPURuntime": "8h"}]},
     {"tenants": [{**TEAM, "rules": {"gpuRuntime": "enforce"}}]}),
    ("limit-without-hiding", {"hideUnrequestedGPUs": False, "tenants": [{**TEAM, **POOL}]},
     {"tenants": [{**TEAM, "hideUnrequestedGPUs": True}]}),
    ("claims-not-limited", {"gpuLimits": {"gpu.nvidia.com": 1}}, {"maxClaimsPerPod": 1}),
    ("claims-not-limited",
     {"gpuLimits": {"gpu.nvidia.com": 1, "nvidia.com/mig-*": 1}, "maxClaimsPerPod": 1},
     {"gpuLimits": {"mig.nvidia.com": 1}}),
    ("no-effect", {"gpuLimits": {"gpus": 0, GPU: 1}}, {"gpuDeviceClasses": ["gpus"]}),
    ("outside-pool", {**POOL, **profiles(nodeSelector={"model": "h100"})},
     profiles(nodeSelector={"model": "t4"})),
    ("system-priority", profiles(priorityClassName="system-node-critical"),
     profiles(priorityClassName="batch")),
    ("no-effect", profiles(schedulerName="default-scheduler"), profiles(schedulerName="other")),
    ("no-effect", profiles({"containers": "all", "resources": [GPU]}),
     profiles({"containers": "claiming", "resources": [GPU]})),
    ("no-effect", {**profiles(TEAM, privileged=True, capabilities=["IPC_LOCK"]),
                   **grants("privileged", "capabilities")}, profiles(TEAM, privileged=True)),
    ("profile-always-skipped", {**TRUSTED, **profiles({"namespaces": ["@labs"]},
                                                      capabilities=["IPC_LOCK"])},
     grants("capabilities")),
    ("profile-never-applies", profiles({"images": []}), profiles({"images": ["a"]})),
    ("profile-never-applies", profiles({"nodeLabels": {"a": "b"}, "unlessNodeLabels": ["a"]}),
     profiles({"nodeLabels": {"a": "b"}, "unlessNodeLabels": ["c"]})),
    ("untrusted-labels",
     {"namespaceSets": {"labs": LABS}, "tenants": [{"namespaces": ["a", "@labs"], **POOL}]},
     TRUSTED),
], ids=lambda value: value if isinstance(value, str) else "")
def test_each_risk_is_found_until_it_is_mended(cli, check, risky, mended):
    assert checks(cli, risky) == [check]
    assert checks(cli, risky, mended) == []


def test_under_kai_a_tenant_can_edit_the_config_map(cli):
    warning, = json.loads(cli("lint", "-o", "json", "kops", "kai", "multi-tenant").stdout)[
        "warnings"]
    assert warning["check"] == "editable-share" and "ConfigMap" in warning["message"]


@pytest.mark.parametrize("defined", [
    grants("privileged"), profiles(),
    {"namespaceSets": {"a": ["b"]}, "exempt": {"namespaces": ["@a"]}}],
    ids=["grant", "profile", "set"])
def test_two_files_of_a_folder_that_define_one_name(cli, defined):
    files = [cli.write("teams/a.yaml", defined, defined), cli.write("teams/b.yaml", defined)]
    warning, = lint(cli, "teams")["warnings"]
    assert (warning["check"], warning["place"].split(":")[0]) == ("duplicate-name", files[1])
    assert files[0] in warning["message"]
    assert checks(cli, *files) == []


def test_a_route_shows_the_selector_and_every_list(cli):
    policy = {**TRUSTED, **grants(
        "*", namespace="@labs", images=["i"], containers=["c"], capabilities=[],
        hostPaths=[{"path": "/a", "readOnly": True}], hostNamespaces=["pid"],
        hostPorts=[22, "80-90"], variables=[VISIBLE], envFrom=["s"], owner="ml", reason="RDMA")}
    assert lint(cli, policy)["privilege"][-1] == (
        "whoever creates pods in namespaces labelled tier=lab, as service account trusted, may "
        "use *, with images i, in containers that they name c; hostNamespaces only pid; hostPaths "
        "only /a (read-only); hostPorts only 22, 80-90; capabilities only none; variables only "
        f'{VISIBLE}, which opens every GPU; envFrom only s (grant "g", owned by ml: RDMA)')
