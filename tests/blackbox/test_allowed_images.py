"""allowedImages: every place that names an image, and every way to spell one."""

import pytest

from support.pods import container, hidden, pod, with_spec
from support.policies import grant

DIGEST = "sha256:" + "0a" * 32
FOREIGN = "other.example/tool:1"
LISTS = {
    "team": ["registry.example/*", "docker.io/library/*"],
    "short": ["nginx", "nvidia/*"],
    "exact": ["registry.example:5000/team/app", "registry.example/tagged:1.*",
              f"registry.example/pinned@{DIGEST}"],
    "hosts": ["*.registry.example/*"],
    "digests": ["registry.example/*@sha256:*"]}
POLICY = {"tenants": [{"namespaces": [name], "allowedImages": LISTS[name]} for name in LISTS],
          "grants": [grant("tool", "image", images=["other.example/tool:*"])]}


@pytest.fixture
def server(webhook):
    return webhook("default", POLICY)


def running(image, name="app", **fields):
    return {**container(name, **fields), "image": image}


def places(image):
    return {
        "spec.containers[1].image": pod(container(), running(image, "second")),
        "spec.initContainers[0].image": pod(initContainers=[running(image, "init")]),
        "spec.initContainers[1].image": pod(initContainers=[
            container("init"), running(image, "sidecar", restartPolicy="Always")]),
        "spec.volumes[0].image.reference": pod(volumes=[
            {"name": "model", "image": {"reference": image}}])}


@pytest.mark.parametrize("field", places(""))
def test_every_place_is_held_to_the_list(server, field):
    assert server.admit(places("registry.example/tool:1")[field]).allowed
    outcome = server.admit(places(FOREIGN)[field])
    assert outcome.refusals == ["image"]
    for part in field, FOREIGN, *LISTS["team"]:
        assert part in outcome.message


SPELLINGS = {
    "team": (
        ["registry.example/app", "registry.example/a/b/c:V1", f"registry.example/app@{DIGEST}",
         f"registry.example/app:1@{DIGEST}", "nginx", "nginx:1.27", f"nginx@{DIGEST}",
         "library/nginx", "docker.io/nginx", "index.docker.io/library/nginx"],
        ["registry.example:5000/app", "registry.example.other.example/app",
         "registry.examples/app", "my-registry.example/app", "a.registry.example/app",
         "registry-example/app", "registry.example./app", "REGISTRY.EXAMPLE/app", "Library/nginx",
         "other.example/registry.example/app", "other.example/docker.io/library/nginx",
         f"other.example/app@{DIGEST}", "other.example/app@registry.example/app",
         "other.example/app:registry.example/app", "registry.example@other.example/app",
         "registry.example:1@other.example/app", "registry.example/../app",
         "docker.io/library/../someone/app", "someone/nginx", "docker.io/someone/nginx",
         "localhost/nginx", "localhost:5000/nginx", "library:5000/nginx", "[::1]/nginx",
         "https://registry.example/app", "registry.example/*", "registry.example/",
         # A runtime takes these for the ID of any image that the node holds.
         DIGEST, "0a" * 32, "0a" * 6]),
    "short": (["docker.io/library/nginx:1", "nginx", "nvidia/cuda:12", "docker.io/nvidia/cuda"],
              ["nginx-plus", "nginx/nginx", "other.example/nginx", "other.example/nvidia/cuda",
               "nvidia.example/cuda", "nvidia"]),
    "exact": (["registry.example:5000/team/app:2", "registry.example/tagged:1.4",
               f"registry.example/pinned@{DIGEST}", f"registry.example/pinned:9@{DIGEST}"],
              ["registry.example/team/app", "registry.example:50000/team/app",
               "registry.example:5000/team/app/more", "registry.example/tagged",
               "registry.example/tagged:2", "registry.example/pinned",
               f"registry.example/pinned@sha256:{'1b' * 32}",
               # The runtime pulls the digest, whatever the tag says.
               f"registry.example/tagged:1.4@{DIGEST}"]),
    "hosts": (["eu.registry.example/app"],
              ["registry.example/app", "other.example/eu.registry.example/app",
               "someone/eu.registry.example/app", "eu.registry.example:1/app"]),
    "digests": ([f"registry.example/app@{DIGEST}", f"registry.example/app:1@{DIGEST}"],
                ["registry.example/app:1", f"other.example/app@{DIGEST}"])}


@pytest.mark.parametrize("namespace", SPELLINGS)
def test_no_spelling_passes_as_another_image(server, namespace):
    allowed, refused = SPELLINGS[namespace]
    assert [image for image in allowed + refused
            if server.admit(pod(running(image)), namespace).allowed] == allowed


def test_a_refusal_spells_the_image_as_the_list_would_have_to(server):
    assert '"docker.io/someone/app:1"' in server.admit(pod(running("someone/app:1"))).message


def test_a_pod_from_before_the_list_keeps_its_image_and_may_move_only_onto_the_list(server):
    old = hidden(pod(running(FOREIGN)))

    def update(image, **fields):
        return server.validate(hidden(pod(running(image), **fields)), old=old).refusals

    assert update(FOREIGN, labels={"a": "b"}) == update("registry.example/tool:1") == []
    assert update("other.example/tool:2") == ["image"]


@pytest.mark.parametrize("field", places(""))
def test_a_grant_covers_only_its_images_and_lets_listed_ones_run_beside_them(server, field):
    assert [server.admit(with_spec(places(image)[field], serviceAccountName="trusted")).refusals
            for image in (FOREIGN, "other.example/miner:1")] == [[], ["image"]]


def test_profiles_still_apply_under_a_list(server):
    assert server.admit(pod(container(gpus=1))).profiles == ["gpu"]
