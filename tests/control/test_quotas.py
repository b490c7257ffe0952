"""`control --quotas`, with the rights and limits that the chart gives it, and `usage` beside it."""

import contextlib
import datetime
import json
from concurrent.futures import ThreadPoolExecutor

from cluster.gate import KINDS, chart_webhooks, refusals, registered, rules_in
from cluster.pages import Reader, sections
from support.helm import ANY_IMAGE
from support.holdings import claim, quota
from support.pods import GPU, container, gpu_pod, limited, pod
from support.process import eventually, run, wait_for
from support.server import Server
from support.writer import OURS, address_of, kubeconfig, token_of

ONLY = {"only": "--quotas"}
KEY = f"requests.{GPU}"
HARD = {KEY: "10", "gpu.nvidia.com.deviceclass.resource.k8s.io/devices": "10"}


def path_in(namespace, name="gpugate"):
    return f"/api/v1/namespaces/{namespace}/resourcequotas/{name}"


def spec_in(cluster, namespace):
    return cluster.admin.get(path_in(namespace)).body.get("spec")


def await_count(cluster, namespace):
    wait_for(lambda: cluster.admin.get(path_in(namespace)).body.get("status", {}).get("used"),
             "the quota to be counted")


@contextlib.contextmanager
def webhook(cluster, gpugate, folder, *policies):
    with contextlib.ExitStack() as stack:
        server = stack.enter_context(Server(gpugate, folder, policies))
        for kind in KINDS:
            stack.enter_context(
                registered(cluster, server, kind, "serving", chart_webhooks(kind, server)))
        yield


def test_sixty_at_once_against_ten_admit_ten(cluster, writer, namespace, gpugate, tmp_path):
    for_pods, for_claims = (cluster.namespace(namespace("capped")) for _ in range(2))
    writer.once(**ONLY)
    policy = {"gpuQuota": {GPU: 10, "gpu.nvidia.com": 10}, "maxGPURuntime": "8h"}
    with webhook(cluster, gpugate, tmp_path, "default", policy), ThreadPoolExecutor(60) as pool:
        for team, make in ((for_claims, lambda name: claim(for_claims, name)),
                           (for_pods, lambda name: gpu_pod(name=name))):
            await_count(cluster, team)
            answers = list(pool.map(lambda n: cluster.tenant.create(make(f"n{n}"), team),
                                    range(60)))
            assert sum("exceeded quota: gpugate" in each.message for each in answers) == 50
            assert sum(each.ok for each in answers) == 10
        unnamed = pod(limited("app", {"nvidia.com/mig-7g.80gb": "8"}))
        assert rules_in(refusals(cluster.tenant.create(unnamed, for_claims))) == {"gpuLimit"}
    assert {each.body["spec"]["activeDeadlineSeconds"] for each in answers if each.ok} == {8 * 3600}

    with writer.running(**ONLY) as started:
        run("promtool", "check", "metrics", input=started.get("/metrics"))
        metrics = started.metrics()
    assert [metrics[f'gpugate_quota_{what}{{namespace="{team}",resource="{name}"}}']
            for team in (for_pods, for_claims) for name in (GPU, "gpu.nvidia.com")
            for what in ("used", "hard")] == [10, 10, 0, 10, 0, 10, 10, 10]
    cluster.admin.delete(f"/api/v1/namespaces/{for_pods}/pods").require()


def test_it_follows_namespaces_and_puts_a_quota_back(cluster, writer, namespace):
    relabelled, exempt = namespace("team"), cluster.namespace("robots-exempt")
    with writer.running(**ONLY):
        new = namespace("capped")
        eventually(lambda: spec_in(cluster, new), {"hard": HARD})
        assert (spec_in(cluster, relabelled), spec_in(cluster, exempt)) == (None, None)
        for label, spec in ("true", {"hard": HARD}), (None, None):
            cluster.admin.patch(f"/api/v1/namespaces/{relabelled}",
                                {"metadata": {"labels": {"capped": label}}}).require()
            eventually(lambda: spec_in(cluster, relabelled), spec)

        for hard in {KEY: "99"}, {KEY: None}, {"pods": "1"}:
            cluster.admin.patch(path_in(new), {"metadata": {"annotations": {"kept": "yes"}},
                                               "spec": {"hard": hard}}).require()
            eventually(lambda: spec_in(cluster, new), {"hard": HARD})
        assert cluster.admin.get(path_in(new)).body["metadata"]["annotations"] == {"kept": "yes"}
        cluster.admin.delete(path_in(new)).require()
        eventually(lambda: spec_in(cluster, new), {"hard": HARD})


def test_a_scope_is_taken_off(cluster, writer, namespace):
    team = namespace("capped")
    scoped = quota(team, {KEY: 10}, "gpugate", scopes=["NotTerminating"])
    scoped["metadata"]["labels"] = OURS
    cluster.admin.create(scoped, team).require()
    writer.once(**ONLY)
    assert spec_in(cluster, team) == {"hard": HARD}


def test_it_follows_the_policy_and_writes_nothing_twice(cluster, writer, namespace):
    team = namespace("sized")
    for counts, hard in [({GPU: 0}, {KEY: "0"}), ({GPU: 1000}, {KEY: "1k"}),
                         ({"nvidia.com/gpumem": 32_000}, {"requests.nvidia.com/gpumem": "32k"}),
                         ({}, None)]:
        writer.custom_policy.write_text(json.dumps(
            {"tenants": [{"namespaces": [team], "gpuQuota": counts}]}))
        writer.once(**ONLY)
        assert spec_in(cluster, team) == (hard and {"hard": hard})
        assert writer.once(**ONLY) == []


def test_an_exception_ends_with_its_day(cluster, writer, namespace, gpugate_release):
    team = namespace("raised")
    last_day = datetime.date.today() + datetime.timedelta(2)
    writer.custom_policy.write_text(json.dumps({"tenants": [
        {"namespaces": [team], "gpuQuota": {GPU: 2}},
        {"namespaces": [team], "gpuQuota": {GPU: 8}, "expires": str(last_day)}]}))
    writer.once(**ONLY)
    assert spec_in(cluster, team) == {"hard": {KEY: "8"}}
    with writer.running_at_end_of(last_day, gpugate_release, **ONLY):
        eventually(lambda: spec_in(cluster, team), {"hard": {KEY: "2"}})


def test_a_trial_has_no_quota(cluster, writer, namespace):
    team = namespace("capped")
    writer.once(**ONLY)
    assert spec_in(cluster, team)
    writer.once("--policy=trial", **ONLY)
    assert spec_in(cluster, team) is None


def test_another_tools_quota_is_never_touched(cluster, writer, namespace):
    beside, in_place, elsewhere = namespace("capped"), namespace("capped"), namespace("team")
    theirs = [(beside, "theirs"), (in_place, "gpugate"), (elsewhere, "gpugate")]
    for team, name in theirs:
        cluster.admin.create(quota(team, {KEY: 99}, name), team).require()
    with writer.running(**ONLY) as started:
        assert started.metrics()['gpugate_control_quotas{state="foreign"}'] == 1
        assert (f"the quota {in_place}/gpugate is not gpugate's, so it is left alone and gpuQuota "
                "does not hold there") in started.messages()
    assert spec_in(cluster, beside) == {"hard": HARD}
    for team, name in theirs:
        assert cluster.admin.delete(path_in(team, name)).require()["spec"] == {"hard": {KEY: "99"}}


def test_usage_answers_with_the_rights_that_it_has(cluster, writer, namespace, gpugate, tmp_path):
    team = cluster.namespace(namespace("capped"))
    writer.once(**ONLY)
    await_count(cluster, team)
    cluster.admin.create(pod(container(gpus=3), nodeName="absent"), team).require()
    cluster.kubectl("-n", team, "create", "rolebinding", "view", "--clusterrole=view",
                    f"--serviceaccount={team}:default")
    viewer = kubeconfig(tmp_path / "viewer", address_of(cluster),
                        {"token": token_of(cluster, "default", team)})

    def usage(config, *words):
        done = run(gpugate, "usage", "-o", "json", "--kubeconfig", config, *words)
        answer = json.loads(done.stdout)
        [row] = [each for each in answer["rows"] if each["group"] == team]
        return row["gpus"], row["quotas"].get(GPU), [each["kind"] for each in answer["missing"]]

    counted = {"hard": 10, "used": 3}
    assert usage(cluster.kubeconfig) == (3, counted, [])
    assert usage(writer.kubeconfig) == (
        3, None, ["Node", "ResourceSlice", "ResourceClaim", "ResourceQuota"])
    gpus, quotas, missing = usage(viewer, "-n", team)
    assert (gpus, quotas, missing[0], missing[-1]) == (3, counted, "Node", "other namespace")
    done = run(gpugate, "usage", "--kubeconfig", viewer, check=False)
    assert done.returncode == 2 and 'cannot list resource "pods"' in done.stderr


def test_the_recipe(cluster, release, gpugate, tmp_path):
    class Installation(contextlib.ExitStack):
        def use(self, *policies, flags):
            self.enter_context(webhook(cluster, gpugate, tmp_path, *policies))
            run(gpugate, "control", "--quotas", "--once", "--kubeconfig", cluster.kubeconfig,
                *(f"--policy={each}" for each in policies))
            await_count(cluster, "vision")

    class BesideTheRelease(Reader):
        def _store(self, objects):
            """The cluster has its own Deployment of that name."""

    cluster.namespace("vision")
    (tmp_path / "values.yaml").write_text(json.dumps({"image": ANY_IMAGE}))
    with Installation() as installation:
        reader = BesideTheRelease(cluster, installation, gpugate, tmp_path)
        assert reader.follow(sections("quotas.md")["A quota for each namespace"]) > 2
    cluster.admin.delete("/api/v1/namespaces/vision/pods").require()
