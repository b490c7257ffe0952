"""Each use of a grant shows in the log, the audit annotations and the metrics."""

import json
import re
import signal

from blackbox.webhook import Webhook
from support.pods import container, gpu_pod, pod, privileged, workload
from support.policies import grant, profile
from support.process import eventually

TRUSTED = {"serviceAccountName": "trusted"}


def uses(server):
    return {found.groups(): count for series, count in server.metrics().items() if (
        found := re.fullmatch(r'gpugate_grant_uses_total{webhook="(.*)",grant="(.*)"}', series))}


def replace_policy(server, policy):
    reloads = 'gpugate_reloads_total{kind="policy",result="success"}'
    loads = server.metrics()[reloads] + 2
    (server.folder / "policy-0.yaml").write_text(json.dumps(policy))
    server.process.send_signal(signal.SIGHUP)
    eventually(lambda: sum(line["msg"] == "policy loaded" for line in server.log()), loads)


def test_a_grant_that_covers_a_violation_or_lets_a_profile_apply(gpugate, folder):
    policy = {"rules": {"privileged": "enforce"},
              "profiles": [profile("root", {"namespaces": ["team"]}, privileged=True)],
              "grants": [grant("used", "privileged"), grant("idle", "hostPorts")]}
    with Webhook(gpugate, folder, [policy]) as server:
        by_profile = server.admit(gpu_pod(name="by-profile", **TRUSTED))
        by_itself = server.admit(pod(privileged(), name="by-itself", **TRUSTED))
        server.admit(pod(container(), name="no-need", **TRUSTED))
        server.admit(workload("Job", pod(privileged(), **TRUSTED)))
        # admit() calls /mutate twice for a pod that it changed.
        assert uses(server) == {("mutate", "used"): 2, ("validate", "used"): 2,
                                ("mutate", "idle"): 0, ("validate", "idle"): 0}
    for response in by_profile.mutation, by_profile.validation, by_itself.validation:
        assert response["allowed"] and response["auditAnnotations"]["grants"] == "used"
    assert [(line["name"], line["webhook"], line["level"], line["grants"])
            for line in server.log() if "decision" in line] == [
        ("by-profile", "mutate", "info", ["used"]), ("by-profile", "mutate", "info", ["used"]),
        ("by-profile", "validate", "info", ["used"]), ("by-itself", "validate", "info", ["used"])]


def test_counts_last_as_long_as_their_grants(gpugate_release, folder):
    def policy(*names):
        return {"rules": {"privileged": "enforce"},
                "grants": [grant(name, "privileged", namespace=name) for name in names]}

    def use(name):
        assert server.validate(pod(privileged(), **TRUSTED), name).allowed

    def counts():
        return {name: count for (hook, name), count in uses(server).items() if hook == "validate"}

    with Webhook(gpugate_release, folder, [policy("kept", "removed")]) as server:
        use("kept")
        use("removed")
        replace_policy(server, policy("kept", "added"))
        assert counts() == {"kept": 1, "added": 0}

        many = [f"g{number}" for number in range(1100)]
        replace_policy(server, policy("kept", *many))
        assert counts() == {"kept": 1}
        for name in many:
            use(name)
        assert (len(counts()), sum(counts().values())) == (1001, 1101)
