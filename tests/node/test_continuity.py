"""No pod creation fails while gpugate restarts, or its certificate or policy changes."""

import base64

from support import released
from support.chart_pods import container, pod
from support.continuity import pods_being_created, served, uids
from support.process import eventually, wait_for


def test_an_upgrade_from_the_released_chart(cluster, release):
    """It comes first, so that the old chart installs. Both charts run today's image."""
    values = {"policy": {"custom": {"namespaceSets": {"trusted": ["robots"]}}},
              "webhook": {"failClosedFor": "gpu-and-privileged"}, "podLabels": {"chart": "old"},
              "server": {"shutdownDelaySeconds": 3}}
    release.apply(values, chart=released.source() / "chart")
    old, certificate = uids(release), served(release)
    with pods_being_created(cluster):
        # As with a new image, the replicas are replaced.
        release.apply({"podLabels": {"chart": "new"}}, "--reuse-values")
        eventually(lambda: uids(release) & old, set())
    assert served(release) == certificate
    assert cluster.tenant.create(pod(container(gpus=1)), cluster.namespace("robots"), dry_run=True
                                 ).require()["spec"]["serviceAccountName"] == "nvidia-deviceplugin"


def test_a_rolling_restart(cluster, release):
    release.apply()
    old = uids(release)
    with pods_being_created(cluster):
        cluster.kubectl("-n", "gpugate", "rollout", "restart", "deployment/gpugate")
        cluster.kubectl("-n", "gpugate", "rollout", "status", "deployment/gpugate")
        eventually(lambda: uids(release) & old, set())
    assert len(uids(release)) == 2


def test_a_new_certificate_and_authority(cluster, release):
    release.apply()
    before, old = uids(release), served(release)
    with pods_being_created(cluster):
        release.apply({"tls": {"helm": {"generation": 2}}})
        secret = cluster.admin.get("/api/v1/namespaces/gpugate/secrets/gpugate-tls-helm").require()
        new = {base64.b64decode(secret["data"]["tls.crt"]).decode()}
        assert new != old
        eventually(lambda: served(release), new)
        # A changed bundle makes the API server connect anew, and so meet the new certificate.
        release.apply({"tls": {"helm": {"generation": 3}}})
        wait_for(lambda: not served(release) & new, "the third certificate")
    assert uids(release) == before


def test_a_policy_change(cluster, release):
    release.apply()
    before = uids(release)
    with pods_being_created(cluster) as created:
        release.apply({"policy": {"custom": {"profiles": [
            {"name": "site", "add": {"env": [{"name": "SITE", "value": "west"}]}}]}}})
        eventually(lambda: {each["metadata"]["annotations"]["gpugate.io/profiles"]
                            for each in created[-20:]}, {"gpu,site"})
    assert uids(release) == before
