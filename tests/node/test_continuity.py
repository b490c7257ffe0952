"""No pod creation fails while gpugate restarts, or its certificate or policy changes."""

import base64

from support.chart_pods import attempt, container, pod
from support.continuity import pods_being_created, served, uids
from support.process import eventually, wait_for
from support.writer import (NAME, RENEW, SECRET, Writer, bundles, killed_after_one_write,
                            secret_data)

QUICK = {"server": {"shutdownDelaySeconds": 3}}
AUTO = {**QUICK, "tls": {"mode": "auto"}}


def test_a_new_policy_certificate_and_authority_restart_nothing(cluster, release):
    def generation(number):
        return {**QUICK, "tls": {"helm": {"generation": number}}}

    release.apply(QUICK)
    before, old = uids(release), served(release)
    with pods_being_created(cluster) as created:
        release.apply(generation(2))
        secret = cluster.admin.get("/api/v1/namespaces/gpugate/secrets/gpugate-tls-helm").require()
        new = {base64.b64decode(secret["data"]["tls.crt"]).decode()}
        assert new != old
        eventually(lambda: served(release), new)
        # A changed bundle makes the API server connect anew, and so meet the new certificate.
        release.apply({**generation(3), "policy": {"custom": {"profiles": [
            {"name": "site", "add": {"env": [{"name": "SITE", "value": "west"}]}}]}}})
        wait_for(lambda: not served(release) & new, "the third certificate")
        eventually(lambda: {each["metadata"]["annotations"]["gpugate.io/profiles"]
                            for each in created[-20:]}, {"gpu,site"})
    assert uids(release) == before


def writers(cluster):
    return cluster.admin.get("/api/v1/namespaces/gpugate/pods",
                             labelSelector="app.kubernetes.io/component=control").require()["items"]


def test_a_rolling_restart_that_moves_to_tls_mode_auto(cluster, release):
    if not release.replicas():
        release.apply(QUICK)
    old = uids(release)
    with pods_being_created(cluster):
        release.apply(AUTO)
        eventually(lambda: uids(release) & old, set())
    assert served(release) == {secret_data(cluster)["tls.crt"]}


def test_a_rotation_whose_writer_is_killed_at_each_step(cluster, release, gpugate, tmp_path):
    """The writer runs outside its pod here, where it can be killed between a write and its answer.
    Waiting for the replicas stands in for the quarter of an hour that it would give them."""
    if not writers(cluster):
        release.apply(AUTO)
    cluster.kubectl("-n", "gpugate", "scale", "deployment", NAME, "--replicas=0")
    eventually(lambda: writers(cluster), [])
    writer = Writer(cluster, gpugate, tmp_path)
    replicas, old, kills = uids(release), secret_data(cluster), 0

    with pods_being_created(cluster) as created:
        cluster.admin.patch(SECRET, RENEW).require()
        while "next-step-at" in secret_data(cluster) or any(
                old["ca.crt"] in bundle for bundle in bundles(cluster)):
            kills += killed_after_one_write(writer, "--overlap=1")
            eventually(lambda: served(release), {secret_data(cluster)["tls.crt"]})
            so_far = len(created)
            wait_for(lambda: len(created) > so_far + 5, "pods")
    assert (kills, uids(release)) == (8, replicas)
    assert served(release) != {old["tls.crt"]}
    assert bundles(cluster) == {secret_data(cluster)["ca.crt"]}


def test_a_new_install_with_every_job(cluster, release):
    release.uninstall()
    eventually(lambda: release.replicas() + writers(cluster), [])
    release.apply({**AUTO, "watchNamespaces": True, "control": {"accounts": True, "reports": True},
                   "policy": {"custom": {"namespaceSets": {
                       "labelled": {"matchLabels": {"trusted": "yes"}, "labelsTrusted": True},
                       "trusted": ["@labelled"]}}}})
    assert [status["restartCount"] for each in release.replicas() + writers(cluster)
            for status in each["status"]["containerStatuses"]] == [0, 0, 0]
    eventually(lambda: attempt(cluster, pod(container(gpus=1)), "team"), "admitted")

    cluster.namespace("robots", {"trusted": "yes"})
    eventually(lambda: cluster.tenant.create(pod(container(gpus=1)), "robots", dry_run=True)
               .body.get("spec", {}).get("serviceAccountName"), "nvidia-deviceplugin")
