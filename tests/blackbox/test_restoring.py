"""On UPDATE, mutation puts back what it added and the old pod had, and nothing else.

`kubectl apply` sends a list such as the tolerations whole, and so without our entries.
"""

import pytest

from support.pods import GPU_TOLERATION, gpu_pod, pod, with_spec
from support.policies import profile

OWN = {"key": "dedicated", "operator": "Exists"}
SPOT = {"key": "spot", "operator": "Exists", "effect": "NoSchedule"}
LATER = {"profiles": [profile("spot", tolerations=[SPOT])]}


@pytest.fixture
def stored(webhook):
    return webhook("default").admit(gpu_pod(tolerations=[OWN])).pod


@pytest.mark.parametrize("sent", [[OWN], [OWN, {"operator": "Exists"}], [], None], ids=str)
def test_our_toleration_is_put_back(webhook, stored, sent):
    outcome = webhook("default").admit(with_spec(stored, tolerations=sent), old=stored)
    outcome.spec["tolerations"].remove(GPU_TOLERATION)
    assert outcome.pod == with_spec(stored, tolerations=sent or [])
    assert outcome.allowed and not outcome.warnings


def test_an_update_that_drops_nothing_is_not_patched(webhook, stored):
    assert not webhook("default").admit(stored, old=stored).changed


def test_what_the_old_pod_never_had_is_not_added(webhook, stored):
    outcome = webhook("default", LATER).admit(with_spec(stored, tolerations=[OWN]), old=stored)
    assert outcome.pod == stored
    older = gpu_pod(tolerations=[OWN])
    assert not webhook("default").admit(older, old=older).changed


def test_a_toleration_that_no_profile_gave_is_not_put_back(webhook):
    old = pod(tolerations=[OWN, GPU_TOLERATION])
    assert not webhook("default").admit(with_spec(old, tolerations=[OWN]), old=old).changed


def test_an_exempt_update_is_left_alone(webhook, stored):
    assert not webhook("default").admit(with_spec(stored, tolerations=[OWN]), "kube-system",
                                        old=stored).changed


def test_what_came_with_our_runtime_class_is_put_back(webhook):
    """The API server adds a RuntimeClass's `scheduling`, of which the author's manifest knows
    nothing."""
    server = webhook("default", {"profiles": [profile("class", runtimeClassName="sandbox")]})
    sent = server.admit(gpu_pod(tolerations=[OWN], nodeSelector={"own": "1"})).pod
    old = with_spec(sent, tolerations=[OWN, GPU_TOLERATION, SPOT],
                    nodeSelector={"own": "1", "sandbox": "yes"})
    assert server.admit(with_spec(sent, tolerations=[OWN]), old=old).pod == old
