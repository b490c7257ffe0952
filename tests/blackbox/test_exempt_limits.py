"""An exempt request is not judged, so no limit on judging may refuse it."""

import json

import pytest

from support.pods import container, pod, privileged, review

EXEMPT = {"exempt": {"users": ["root"], "groups": ["operators"]}}
BEYOND = {"nesting": ("unknown", b"[" * 200 + b"]" * 200),
          "memory": ("tolerations", b"[" + b"{}," * 1_000_000 + b"{}]"),
          "shape": ("initContainers", json.dumps([container(env="none")]).encode())}


@pytest.mark.parametrize("limit", BEYOND)
@pytest.mark.parametrize("order", [dict.items, lambda request: reversed(request.items())],
                         ids=["sender first", "object first"])
def test_only_what_is_exempt_may_pass_a_limit(webhook, limit, order):
    key, text = BEYOND[limit]

    def answers(**sender):
        request = review(pod(privileged(), **{key: "HERE"}), **sender)
        request["request"] = dict(order(request["request"]))
        body = json.dumps(request).encode().replace(b'"HERE"', text)
        return [webhook("default", EXEMPT).review(path, body) for path in ("/mutate", "/validate")]

    assert "is privileged" not in answers()[1]["status"]["message"], "it was within the limit"
    for sender in {"namespace": "kube-system"}, {"user": "root"}, {"groups": ["operators"]}:
        mutation, validation = answers(**sender)
        assert mutation["allowed"] and "patch" not in mutation and validation["allowed"], sender
