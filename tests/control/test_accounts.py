"""`control --accounts`, with the rights and limits that the chart gives it."""

import datetime
import json

import pytest

from support.policies import grant, profile
from support.process import eventually, run, wait_for
from support.relay import Answer
from support.writer import OURS, running

ACCOUNT = "nvidia-deviceplugin"
TRUSTED = {"gpugate.io/trusted": "true"}
ONLY = {"only": "--accounts"}


def account_path(namespace, name=ACCOUNT):
    return f"/api/v1/namespaces/{namespace}/serviceaccounts/{name}"


def binding_path(namespace):
    return (f"/apis/rbac.authorization.k8s.io/v1/namespaces/{namespace}"
            "/rolebindings/gpugate-control-scc")


def may_use_scc(cluster, namespace, name=ACCOUNT):
    """The question that OpenShift's SCC admission asks of RBAC."""
    return cluster.admin.post("/apis/authorization.k8s.io/v1/subjectaccessreviews", {"spec": {
        "user": f"system:serviceaccount:{namespace}:{name}",
        "resourceAttributes": {"group": "security.openshift.io", "name": "privileged",
                               "resource": "securitycontextconstraints", "verb": "use",
                               "namespace": namespace}}}).require()["status"]["allowed"]


def make_account(cluster, namespace):
    return cluster.admin.post(f"/api/v1/namespaces/{namespace}/serviceaccounts",
                              {"metadata": {"name": ACCOUNT}}).require()


def test_each_matching_namespace_gets_its_account(cluster, writer, namespace):
    by_name, by_label = namespace("robots"), namespace("team", TRUSTED)
    cloud, other = namespace("cloud"), namespace("team")
    exempt = cluster.namespace("robots-exempt")
    writer.once(**ONLY)

    for each in by_name, by_label:
        assert cluster.admin.get(account_path(each)).require()["metadata"]["labels"] == OURS
        eventually(lambda: may_use_scc(cluster, each), True)
    assert cluster.admin.get(account_path(cloud, "bucket-reader")).ok
    for each in cloud, other, exempt:
        assert cluster.admin.get(account_path(each)).status == 404
        assert cluster.admin.get(binding_path(each)).status == 404
    assert [line for line in writer.once(**ONLY) if "resource" in line] == []


def test_the_charts_own_account_is_left_in_silence(cluster, writer):
    before = cluster.admin.get(account_path("nvidia")).require()
    assert [line for line in writer.once(**ONLY) if "nvidia/" in line["msg"]] == []
    assert cluster.admin.get(account_path("nvidia")).require() == before
    assert cluster.admin.get(binding_path("nvidia")).status == 404


def test_it_follows_namespaces_as_they_come_and_lose_trust(cluster, writer, namespace):
    with writer.running(**ONLY):
        team = namespace("team", TRUSTED)
        eventually(lambda: may_use_scc(cluster, team), True)

        for path in binding_path(team), account_path(team):
            old = cluster.admin.get(path).require()["metadata"]["uid"]
            cluster.admin.delete(path).require()
            wait_for(lambda: cluster.admin.get(path).body["metadata"].get("uid", old) != old, path)

        cluster.admin.patch(f"/api/v1/namespaces/{team}",
                            {"metadata": {"labels": {"gpugate.io/trusted": None}}}).require()
        eventually(lambda: may_use_scc(cluster, team), False)
    assert cluster.admin.get(account_path(team)).ok


def test_it_follows_the_policy_and_keeps_a_good_one(cluster, writer, namespace):
    robots = namespace("robots")
    with writer.running(**ONLY) as started:
        eventually(lambda: may_use_scc(cluster, robots), True)
        writer.custom_policy.write_text("profiles: 7")
        eventually(lambda: started.metrics()["gpugate_control_policy_reload_failing"], 1)
        later = namespace("robots")
        eventually(lambda: may_use_scc(cluster, later), True)

        writer.custom_policy.write_text("{}")
        eventually(lambda: [may_use_scc(cluster, each) for each in (robots, later)], [False] * 2)


def with_grant(writer, team, *allow, **fields):
    """Assigns the account in `team`, with this one grant."""
    writer.custom_policy.write_text(json.dumps({
        "profiles": [profile("own", {"namespaces": [team]}, serviceAccountName=ACCOUNT)],
        "grants": [grant("own", *allow, **{"account": ACCOUNT, "namespace": team, **fields})]}))


def test_a_binding_lasts_only_while_a_grant_does(cluster, writer, namespace):
    team = namespace("granted")
    for allow, fields in [("privileged", {"expires": "2020-01-01"}), ("gpuLimit", {}),
                          ("privileged", {"account": "other"}), ("hostPath", {"namespace": "x"})]:
        with_grant(writer, team, "hostPath", account="nvidia-*")
        writer.once(**ONLY)
        assert cluster.admin.get(binding_path(team)).ok
        with_grant(writer, team, allow, **fields)
        writer.once(**ONLY)
        assert cluster.admin.get(binding_path(team)).status == 404
    assert cluster.admin.get(account_path(team)).ok


def test_a_binding_goes_when_its_grant_ends_at_midnight(cluster, writer, namespace,
                                                        gpugate_release):
    team = namespace("granted")
    last_day = datetime.date.today() + datetime.timedelta(2)
    with_grant(writer, team, "privileged", expires=str(last_day))
    writer.once(**ONLY)
    with writer.running_at_end_of(last_day, gpugate_release, **ONLY):
        eventually(lambda: cluster.admin.get(binding_path(team)).status, 404)


def test_an_account_that_it_did_not_make_is_neither_taken_nor_bound(cluster, writer, namespace):
    robots = namespace("robots")
    theirs = make_account(cluster, robots)
    with writer.running(**ONLY) as started:
        later = namespace("robots")
        eventually(lambda: may_use_scc(cluster, later), True)
        assert started.metrics()['gpugate_control_accounts{state="foreign"}'] >= 1
        assert [each for each in started.messages() if f"{robots}/" in each] == [
            f"the account {robots}/{ACCOUNT} is not gpugate's, so it is left alone and not bound "
            "to the SCC"]
    assert cluster.admin.get(account_path(robots)).require() == theirs
    assert cluster.admin.get(binding_path(robots)).status == 404


def test_an_account_that_was_swapped_loses_its_binding(cluster, writer, namespace):
    robots = namespace("robots")
    writer.once(**ONLY)
    cluster.admin.delete(account_path(robots)).require()
    make_account(cluster, robots)
    assert cluster.admin.get(binding_path(robots)).ok
    writer.once(**ONLY)
    assert cluster.admin.get(binding_path(robots)).status == 404


def test_a_binding_is_mended_only_if_it_is_ours(cluster, writer, namespace):
    ours, theirs = namespace("robots"), namespace("robots")
    writer.once(**ONLY)
    subjects = [{"kind": "User", "name": "someone", "apiGroup": "rbac.authorization.k8s.io"}]
    cluster.admin.patch(binding_path(ours), {"subjects": subjects}).require()
    kept = cluster.admin.patch(binding_path(theirs),
                               {"subjects": subjects, "metadata": {"labels": None}}).require()
    writer.once(**ONLY)
    assert cluster.admin.get(binding_path(ours)).require()["subjects"] == [
        {"kind": "ServiceAccount", "name": ACCOUNT, "namespace": ours}]
    assert cluster.admin.get(binding_path(theirs)).require() == kept


def test_a_namespace_that_is_being_deleted_is_passed_over(cluster, writer, namespace):
    going = namespace("robots", finalizers=["example.com/hold"])
    cluster.admin.delete(f"/api/v1/namespaces/{going}").require()
    assert [line for line in writer.once(**ONLY) if going in json.dumps(line)] == []


def test_one_failure_does_not_stop_the_rest(cluster, writer, namespace):
    full = namespace("robots-a")
    cluster.kubectl("-n", full, "create", "quota", "none", "--hard=count/serviceaccounts=0")
    wait_for(lambda: not cluster.admin.post(f"/api/v1/namespaces/{full}/serviceaccounts",
                                            {"metadata": {"name": "x"}}, dryRun="All").ok, "quota")
    later = namespace("robots-b")
    with writer.running(**ONLY) as started:
        assert cluster.admin.get(binding_path(later)).ok
        assert started.metrics()['gpugate_control_failing{task="accounts"}'] == 1
        assert any("quota" in each for each in started.messages())
        cluster.kubectl("-n", full, "delete", "quota", "none")
        eventually(lambda: started.metrics()['gpugate_control_failing{task="accounts"}'], 0)
    assert cluster.admin.get(binding_path(full)).ok


def test_accounts_that_cannot_be_listed_do_not_prolong_trust(cluster, writer, namespace):
    kept, dropped = namespace("robots"), namespace("robots")
    writer.once(**ONLY)
    before = cluster.admin.get(binding_path(kept)).require()
    writer.custom_policy.write_text(json.dumps({"namespaceSets": {"trusted": [kept]}}))
    done = writer.relayed(lambda request, forward: (
        Answer(500, b'{"message": "not now"}') if "/serviceaccounts" in request.path
        else forward()), **ONLY)
    assert done.returncode == 2 and "not now" in done.stderr
    assert cluster.admin.get(binding_path(dropped)).status == 404
    assert cluster.admin.get(binding_path(kept)).require() == before


def test_100_names_take_no_more_descriptors_than_one(cluster, gpugate, namespace, tmp_path):
    team = namespace("many")
    names = {f"name-{number}" for number in range(100)}
    (tmp_path / "site.yaml").write_text(json.dumps({"profiles": [
        profile(name, {"namespaces": [team]}, serviceAccountName=name) for name in names]}))
    command = ["prlimit", "--nofile=64", gpugate, "control", "--accounts",
               "--policy", tmp_path / "site.yaml", "--kubeconfig", cluster.kubeconfig]
    with running(command, tmp_path / "log") as started:
        assert names == {each["metadata"]["name"] for each in cluster.admin.get(
            f"/api/v1/namespaces/{team}/serviceaccounts").require()["items"]} - {"default"}
        cluster.admin.delete(account_path(team, "name-99")).require()
        eventually(lambda: started.metrics()['gpugate_control_writes_total{task="accounts"}'], 101)
    assert run(*command, "--once").stderr == ""


@pytest.mark.parametrize("preset, bound", [("openshift", True), ("default", False)])
def test_by_hand_the_presets_decide(cluster, gpugate, namespace, tmp_path, preset, bound):
    team = namespace("by-hand")
    (tmp_path / "site.yaml").write_text(json.dumps({
        "namespaceSets": {"trusted": [team]},
        "profiles": [profile("site", {"namespaces": [team]}, serviceAccountName="site")]}))
    run(gpugate, "control", "--accounts", "--once", "--name=by-hand", "--policy", preset,
        "--policy", tmp_path / "site.yaml", "--kubeconfig", cluster.kubeconfig)
    found = cluster.admin.get(binding_path(team).replace("gpugate-", "by-hand-")).body
    assert [each["name"] for each in found.get("subjects", [])] == [ACCOUNT] * bound
    assert cluster.admin.get(account_path(team, "site")).ok


def test_bindings_and_quotas_go_when_their_jobs_are_turned_off(cluster, release, writer, namespace):
    robots = namespace("robots", {"capped": "true"})
    quota = f"/api/v1/namespaces/{robots}/resourcequotas/gpugate"
    for job in "--accounts", "--quotas":
        writer.once(only=job)
    eventually(lambda: may_use_scc(cluster, robots), True)
    assert cluster.admin.get(quota).ok
    try:
        release.apply({**release.values, "control": {"reports": True}})
        eventually(lambda: may_use_scc(cluster, robots), False)
        eventually(lambda: cluster.admin.get(quota).status, 404)
        assert cluster.admin.get(account_path(robots)).ok
    finally:
        release.apply(release.values)
