"""Helm reads a policy's exempt namespaces and accounts as the engine does, or the hook stops it."""

import fnmatch
import json
import random

import pytest
import yaml

from support import helm
from support.helm import of_kind, one, render
from support.pods import gpu_pod, review
from support.process import run
from support.policies import PRESETS, profile

ACCOUNT = "nvidia-deviceplugin"
SELECTOR = {"matchLabels": {"a": "b"}, "labelsTrusted": True}
SEEDS = 20


def rendered(policy, version="helm4", **values):
    return render({"policy": policy, "preflight": False, **values}, version=version)


def skipped(objects):
    validator = one(objects, "ValidatingWebhookConfiguration")["webhooks"][0]
    return set(validator["namespaceSelector"]["matchExpressions"][0]["values"])


def made(objects):
    return [found["metadata"]["name"] for found in of_kind(objects, "Namespace")]


def hook(gpugate, objects, folder):
    """Runs the install hook's command."""
    return run(gpugate, *helm.mounted_arguments(objects, "Job", folder), check=False)


@pytest.mark.parametrize("custom", [
    "namespaceSets: {trusted: [robots], system: [kube-system],\n"
    "                <<: {trusted: [students], system: [students]}}",
    "namespaceSets: {trusted: [robots]}\nexempt:\n  namespaces: []\n"
    "  <<: [{namespaces: [students]}, {}]",
    "profiles: [{name: gpu-account, add: {serviceAccountName: nvidia-deviceplugin},\n"
    "            match: {namespaces: [robots], <<: {namespaces: [students]}}}]",
    "profiles: [{name: gpu-account, combine: yield, match: {namespaces: [robots]},\n"
    "            add: {serviceAccountName: nvidia-deviceplugin}}]",
    "# <<: *old\nnamespaceSets: {trusted: [robots]}\nhelpText: 'a <<: b'",
], ids=["sets", "exempt", "profile", "combine", "no-merge-key"])
def test_a_files_own_entry_wins(gpugate, tmp_path, version, custom):
    objects = rendered({"custom": custom}, version)
    assert skipped(objects) & {"kube-system", "students"} == {"kube-system"}
    assert made(objects) == ["robots"]
    assert hook(gpugate, objects, tmp_path).returncode == 0


def test_a_folder_of_files_is_read_in_name_order(gpugate, tmp_path, version):
    objects = rendered({
        "custom": {"namespaceSets": {"trusted": ["first"]}},
        "files": {"b.yaml": "namespaceSets: {trusted: [last]}\n",
                  "a.yaml": {"namespaceSets": {"trusted": ["second"]},
                             "exempt": {"namespaces": ["storage"]}}}}, version)
    assert {"kube-system", "storage"} <= skipped(objects)
    assert made(objects) == ["last"]
    assert hook(gpugate, objects, tmp_path).returncode == 0
    served = helm.mounted_arguments(objects, "Deployment", tmp_path / "server")
    merged = yaml.safe_load(run(gpugate, "policy", *served[1:served.index("--listen")]).stdout)
    assert merged["namespaceSets"]["trusted"] == ["last"]


def test_a_selector_names_no_namespace(gpugate, tmp_path):
    objects = rendered({"custom": {
        "namespaceSets": {"labelled": SELECTOR, "trusted": ["@labelled", "robots"]},
        "exempt": {"namespaces": ["@labelled"]}}}, watchNamespaces=True)
    assert skipped(objects) == skipped(render())
    assert made(objects) == ["robots"]
    assert hook(gpugate, objects, tmp_path).returncode == 0


@pytest.mark.parametrize("actual, message", [
    ({"namespaceSets": {"system": []}}, 'never send pods from the namespace "kube-system"'),
    ({"namespaceSets": {"trusted": []}}, 'in "nvidia", which no profile assigns'),
    ({"namespaceSets": {"ours": SELECTOR}}, "set watchNamespaces=true"),
    ({"exempt": {"namespaces": ["more"], "users": ["installer"]}, "gpuResources": ["amd.com/gpu"],
      "profiles": [profile("more", {"namespaces": ["a"]}, serviceAccountName="more")]}, None),
])
def test_the_hook_stops_only_a_misreading_that_does_harm(gpugate, tmp_path, actual, message):
    objects = rendered({})
    one(objects, "ConfigMap", "gpugate-lint")["data"]["custom.yaml"] = json.dumps(actual)
    done = hook(gpugate, objects, tmp_path)
    assert done.returncode == (2 if message else 0)
    assert (message or "") in done.stderr


@pytest.mark.parametrize("quota, on, warns", [
    ({"nvidia.com/gpu": 4}, False, True), ({"nvidia.com/gpu": 4}, True, False),
    ("none", False, False)])
def test_the_hook_warns_of_a_quota_that_nothing_keeps(gpugate, tmp_path, quota, on, warns):
    done = hook(gpugate, rendered({"custom": {"tenants": [
        {"namespaces": ["a"], "gpuQuota": quota}]}}, control={"quotas": on}), tmp_path)
    assert (done.returncode, "control.quotas=true" in done.stdout) == (0, warns)


def test_a_file_that_is_no_registration_is_named(gpugate, tmp_path):
    (tmp_path / "other.json").write_text("[]")
    done = run(gpugate, "lint", "--registration", tmp_path / "other.json", check=False)
    assert done.returncode == 2
    assert "other.json: not a registration" in done.stderr


NAMESPACES = ["nvidia", "training", "team-a", "team-b", "kube-system"]


def generated_policy(draw):
    """YAML text, in one or two documents. Now and then a map has a merge key."""
    def some(choices, most=2):
        return draw.sample(choices, draw.randint(0, most))

    def namespaces():
        return some([*NAMESPACES, "team-*", "@system", "@ours"]) or ["team-a"]

    def merged(own, other):
        return {**own, "MERGE": other} if draw.random() < 0.2 else own

    def entry(name):
        if draw.random() < 0.15:
            return {"name": name, "disabled": True}
        return profile(name, merged({"namespaces": namespaces()}, {"namespaces": namespaces()}),
                       serviceAccountName=draw.choice(["one", "two", ACCOUNT]))

    def document():
        sets = {"ours": some(NAMESPACES), **dict(some([("trusted", some(NAMESPACES)),
                                                       ("system", ["kube-system"])]))}
        return {"namespaceSets": merged(sets, {"ours": some(NAMESPACES)}),
                "exempt": merged({"namespaces": some(["team-b", "@ours", "train*"], 1)},
                                 {"namespaces": namespaces()}),
                "profiles": [entry(name) for name in some(["a", "b", "c", "gpu-account"], 4)]}

    return yaml.safe_dump_all([document() for _ in range(draw.randint(1, 2))],
                              sort_keys=False).replace("MERGE:", "<<:")


def test_helm_and_the_engine_agree_on_generated_policies(gpugate, tmp_path):
    """The hook passes, each exempt namespace is skipped, and each account that is given exists."""
    reviews = "\n".join(json.dumps(review(gpu_pod(), namespace)) for namespace in NAMESPACES)
    given = 0
    for seed in range(SEEDS):
        draw = random.Random(seed)
        presets, text = draw.sample(PRESETS, draw.randint(1, 2)), generated_policy(draw)
        case = f"seed {seed}, presets {presets}:\n{text}"
        objects = rendered({"presets": presets,
                            **draw.choice([{"custom": text}, {"files": {"a.yaml": text}}])})
        arguments = helm.mounted_arguments(objects, "Job", tmp_path / str(seed))
        done = run(gpugate, *arguments, check=False)
        assert done.returncode == 0, done.stderr + case

        read = json.loads(one(objects, "ConfigMap", "gpugate-lint")["data"]["registration.json"])
        policy = arguments[1:arguments.index("--registration")]
        results = json.loads(run(gpugate, "check", *policy, "-o", "json", "-", input=reviews,
                                 check=False).stdout)["results"]
        for namespace, result in zip(NAMESPACES, results, strict=True):
            assert ("exempt" in result) == any(
                fnmatch.fnmatch(namespace, each) for each in read["skipped"]), case
            for change in result.get("patch", []):
                # The chart makes no account for a pattern.
                if change["path"] == "/spec/serviceAccountName" and "team-*" not in text:
                    assert {"namespace": namespace, "name": change["value"]} in read[
                        "accounts"], case
                    given += 1
    assert given >= SEEDS / 4
