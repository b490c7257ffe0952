"""In a rolling upgrade each call for a pod may reach a replica of either version.

On a node, chance picks among those orders. Here the two servers run on loopback, and meet them all.
"""

import base64
import copy
import itertools
import json
from pathlib import Path

import jsonpatch
import pytest

from support import image, released
from support.chart_pods import container, pod
from support.pods import review
from support.server import Server


@pytest.fixture(scope="module")
def old_binary():
    with image.container(image.build(source=released.source())) as box:
        yield Path(image.buildah("mount", box).stdout.strip()) / "usr/bin/gpugate"


def admitted(mutators, validator, manifest, namespace, old=None):
    for mutator in mutators:
        patch = mutator.review("/mutate", review(manifest, namespace, old)).get("patch")
        if patch:
            manifest = jsonpatch.apply_patch(manifest, json.loads(base64.b64decode(patch)))
    answer = validator.review("/validate", review(manifest, namespace, old))
    assert answer["allowed"], answer["status"]["message"]
    return manifest


@pytest.mark.parametrize("policies", [
    ["default"], ["default", "multi-tenant", {"maxGPURuntime": "8h", "gpuPool": {"pool": ["gpus"]}}]
], ids=["default", "strict"])
def test_no_order_of_replicas_refuses_a_pod(gpugate, old_binary, tmp_path, policies):
    # The new chart has no such file, so an old replica demands that a pod was mutated.
    demanding = [f"--require-mutation-unless={tmp_path}/absent"]
    with (Server(old_binary, tmp_path, policies, demanding) as old,
          Server(gpugate, tmp_path, policies, ["--settle=300"]) as new):
        orders = [each for calls in (2, 3) for each in itertools.product((old, new), repeat=calls)]
        for (*mutators, validator), (manifest, namespace) in itertools.product(
                orders, [*released.ADMITTED, (pod(container(gpus=1)), "team")]):
            stored = admitted(mutators, validator, manifest, namespace)
            edited = copy.deepcopy(stored)
            edited["metadata"].setdefault("annotations", {})["edited"] = "yes"
            for mutator, judge in itertools.product((old, new), repeat=2):
                updated = admitted([mutator], judge, edited, namespace, stored)
                assert updated["spec"] == stored["spec"]
