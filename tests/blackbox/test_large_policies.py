"""Large policies give the right answers within the server's memory."""

from blackbox.webhook import Webhook
from support.pods import pod, privileged
from support.policies import grant

MIB = 1024 * 1024


def test_a_hundred_starred_grants_on_a_huge_image_name(gpugate_release, folder):
    grants = [grant(f"g{number}", "privileged", images=[f"*/*{'a' * 200}b{number}/*"])
              for number in range(100)]
    name = "registry.example/" + "a" * 1_400_000
    with Webhook(gpugate_release, folder, [{"grants": grants}]) as server:
        def outcome(image):
            return server.admit(pod(privileged(image=image), serviceAccountName="trusted"))

        assert outcome(name).refusals == ["privileged"]
        assert outcome(f"{name[:500]}b99/app").audit == {"grants": "g99"}
        assert server.memory() < 64 * MIB


def test_a_thousand_grants_share_a_set_of_two_thousand_namespaces(gpugate_release, folder):
    policy = {"namespaceSets": {"teams": [f"team-{number}" for number in range(2000)]},
              "grants": [grant(f"g{number}", "privileged", account=f"a{number}", namespace="@teams")
                         for number in range(1000)]}
    manifest = pod(privileged(), serviceAccountName="a999")
    with Webhook(gpugate_release, folder, [policy]) as server:
        assert server.admit(manifest, "team-1999").audit == {"grants": "g999"}
        assert server.admit(manifest, "team-2000").refusals == ["privileged"]
        assert server.memory() < 64 * MIB
