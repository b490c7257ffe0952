"""What Helm derives from a policy is never less cautious than the engine's own reading."""

import json
import random

import pytest
import yaml

from support import helm
from support.helm import of_kind, one, render
from support.pods import container, pod, review
from support.process import run
from support.policies import PRESETS, grant, profile

ACCOUNT = "nvidia-deviceplugin"
EARLY = {"mutatingAdmissionPolicy": {"enabled": True},
         "webhook": {"failClosedFor": "gpu-and-privileged"}}
SELECTOR = {"matchLabels": {"a": "b"}, "labelsTrusted": True}
SEEDS = 40


def rendered(custom, presets=("default",), **options):
    return render({**EARLY, "policy": {"presets": presets, "custom": custom}}, **options)


def registration(objects):
    return json.loads(one(objects, "ConfigMap", "gpugate-lint")["data"]["registration.json"])


def early_accounts(objects):
    """What the MutatingAdmissionPolicy itself gives, by namespace."""
    for policy in of_kind(objects, "MutatingAdmissionPolicy"):
        expression = policy["spec"]["mutations"][0]["jsonPatch"]["expression"]
        return json.loads(expression.partition("value: ")[2].partition("[request.")[0])
    return {}


def validator(objects):
    return one(objects, "ValidatingWebhookConfiguration")["webhooks"][0]


def skipped(objects):
    return set(validator(objects)["namespaceSelector"]["matchExpressions"][0]["values"])


def hook(gpugate, objects, folder):
    """Runs the install hook's command."""
    return run(gpugate, *helm.mounted_arguments(objects, "Job", folder), check=False)


def assigns(name, account, namespaces=("nvidia",), **match):
    return profile(name, {"namespaces": list(namespaces), **match}, serviceAccountName=account)


def only(*profiles, **more):
    return {"profiles": [{"name": "gpu-account", "disabled": True}, *profiles], **more}


@pytest.mark.parametrize("custom, account", [
    ({}, ACCOUNT),
    (only(assigns("a", "plain"), assigns("b", "chosen", labels={"a": "b"})), "plain"),
    (only(assigns("a", "plain", labels={"a": "b"}), assigns("b", "plain")), "plain"),
    (only(assigns("a", "chosen", labels={"a": "b"}), assigns("b", "plain")), None),
    (only(assigns("a", "chosen", ["nv*"], resources=["a/b"]), assigns("b", "plain")), None),
    (only(profile("a", {"namespaces": ["nvidia"]}, serviceAccountName="a", privileged=True)), None),
    ({"grants": [grant("a", "privileged", account="default", namespace="nvidia")]}, None),
    ({"grants": [grant("a", "privileged", account="*", namespace="nvidia")]}, ACCOUNT),
    ({"exempt": {"namespaces": ["nv*"]}}, None),
    ({"renameResources": {"nvidia.com/gpu": "example.com/none"}}, None),
], ids=["preset", "plain-first", "same-account", "label-first", "pattern-first", "may-be-skipped",
        "default-has-a-grant", "both-have-the-grant", "exempt", "gpu-renamed"])
def test_an_account_is_given_early_only_where_the_webhook_is_sure_to(
        gpugate, tmp_path, custom, account):
    objects = rendered(custom)
    assert early_accounts(objects).get("nvidia") == account
    assert hook(gpugate, objects, tmp_path).returncode == 0


@pytest.mark.parametrize("custom", [
    "namespaceSets: {trusted: [robots], system: [kube-system],\n"
    "                <<: {trusted: [students], system: [students]}}",
    "namespaceSets: {trusted: [robots]}\nexempt:\n  namespaces: []\n"
    "  <<: [{namespaces: [students]}, {}]",
    "profiles: [{name: gpu-account, add: {serviceAccountName: nvidia-deviceplugin},\n"
    "            match: {namespaces: [robots], <<: {namespaces: [students]}}}]",
], ids=["sets", "exempt", "profile"])
def test_a_merge_key_gets_the_cautious_registration(gpugate, tmp_path, version, custom):
    objects = rendered(custom, version=version)
    assert skipped(objects) & {"kube-system", "students"} == {"kube-system"}
    assert "matchConditions" not in validator(objects)
    assert validator(objects)["failurePolicy"] == "Fail"
    assert early_accounts(objects) == {}
    assert [found["metadata"]["name"] for found in of_kind(objects, "Namespace")] == ["robots"]
    assert hook(gpugate, objects, tmp_path).returncode == 0


def test_a_folder_of_files_is_read_in_name_order_and_cautiously(gpugate, tmp_path, version):
    objects = render({**EARLY, "policy": {
        "custom": {"namespaceSets": {"trusted": ["first"]}},
        "files": {"b.yaml": "namespaceSets: {trusted: [last]}\n",
                  "a.yaml": {"namespaceSets": {"trusted": ["second"]},
                             "exempt": {"namespaces": ["storage"]}}}}}, version=version)
    assert {"kube-system", "storage"} <= skipped(objects)
    assert "matchConditions" not in validator(objects)
    assert early_accounts(objects) == {}
    assert [found["metadata"]["name"] for found in of_kind(objects, "Namespace")] == ["last"]
    assert hook(gpugate, objects, tmp_path).returncode == 0
    served = helm.mounted_arguments(objects, "Deployment", tmp_path / "server")
    merged = yaml.safe_load(run(gpugate, "policy", *served[1:served.index("--listen")]).stdout)
    assert merged["namespaceSets"]["trusted"] == ["last"]


def test_a_selector_gets_the_cautious_registration(gpugate, tmp_path):
    objects = render({**EARLY, "watchNamespaces": True, "policy": {"custom": {"namespaceSets": {
        "labelled": SELECTOR, "trusted": ["@labelled", "robots"]}}}})
    assert "matchConditions" not in validator(objects)
    assert early_accounts(objects) == {}
    assert [found["metadata"]["name"] for found in of_kind(objects, "Namespace")] == ["robots"]
    assert hook(gpugate, objects, tmp_path).returncode == 0


def test_a_merge_key_in_a_comment_or_a_value_is_none():
    assert early_accounts(rendered(
        "# <<: *old\nprofiles: [{name: a, add: {env: [{name: A, value: 'a <<: b'}]}}]"))


@pytest.mark.parametrize("actual, message", [
    ({"namespaceSets": {"system": []}}, 'never send pods from the namespace "kube-system"'),
    ({"namespaceSets": {"trusted": []}}, 'in "nvidia", which no profile assigns'),
    ({"namespaceSets": {"ours": SELECTOR}}, 'overlooks the selector "ours"'),
    ({"gpuResources": ["amd.com/gpu"]}, 'admit pods that request "amd.com/gpu"'),
    ({"gpuShareResources": ["a.io/part"]}, 'admit pods that request "a.io/part"'),
    ({"kaiSchedulers": ["runai-scheduler"]}, "admit pods that request a fraction"),
    ({"renameResources": {"a.io/gpu": "nvidia.com/gpu"}}, 'admit pods that request "a.io/gpu"'),
    ({"profiles": [profile("a", {"resources": ["a.io/*"]})]}, 'pods that request "a.io/*"'),
    ({"profiles": [profile("a", {"containers": "all"})]}, 'that a profile is for, in "*"'),
    ({"profiles": [assigns("gpu-account", ACCOUNT, labels={"a": "b"})]}, "the webhook may not"),
    ({"profiles": [assigns("gpu", "other")]}, "the webhook may not"),
    ({"grants": [grant("a", "privileged", account="default", namespace="n*")]}, "webhook may not"),
    ({"exempt": {"namespaces": ["nvidia"]}}, "the webhook may not"),
    ({"exempt": {"users": ["installer"]}}, 'exempt user "installer"'),
    ({"exempt": {"groups": ["admins"]}}, 'exempt group "admins"'),
    ({"renameResources": {"nvidia.com/gpu": "a.io/b"}}, 'take "nvidia.com/gpu" for a GPU'),
])
def test_the_hook_stops_a_registration_that_overlooks_part_of_the_policy(
        gpugate, default_objects, tmp_path, actual, message):
    objects = json.loads(default_objects)
    one(objects, "ConfigMap", "gpugate-lint")["data"]["custom.yaml"] = json.dumps(actual)
    done = hook(gpugate, objects, tmp_path)
    assert done.returncode == 2
    assert message in done.stderr


@pytest.fixture(scope="module")
def default_objects():
    return json.dumps(rendered(None))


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
        return {**own, "MERGE": other} if draw.random() < 0.04 else own

    def entry(name):
        if draw.random() < 0.15:
            return {"name": name, "disabled": True}
        match = dict(some([("labels", {"a": "b"}), ("containers", "all"),
                           ("resources", ["a.io/b"])], 1))
        add = dict(some([("privileged", True), ("imagePullSecrets", [{"name": "a"}])], 1))
        return profile(name, merged({"namespaces": namespaces(), **match},
                                    {"namespaces": namespaces()}),
                       serviceAccountName=draw.choice(["one", "two", ACCOUNT]), **add)

    def document():
        sets = {"ours": some(NAMESPACES), **dict(some([("trusted", some(NAMESPACES)),
                                                       ("system", ["kube-system"])]))}
        return {"namespaceSets": merged(sets, {"ours": some(NAMESPACES)}),
                "exempt": merged({"namespaces": some(["team-b", "@ours", "train*"], 1)},
                                 {"namespaces": namespaces()}),
                "profiles": [entry(name) for name in some(["a", "b", "c", "gpu-account"], 4)],
                "grants": [grant(name, "privileged", namespace=draw.choice(NAMESPACES),
                                 account=draw.choice(["default", "one", "*"]))
                           for name in some(["a", "b"])]}

    return yaml.safe_dump_all([document() for _ in range(draw.randint(1, 2))],
                              sort_keys=False).replace("MERGE:", "<<:")


def test_helm_and_the_engine_agree_on_generated_policies(gpugate, tmp_path):
    """The hook passes, and the engine does to real pods what Helm expects of it."""
    pods = [pod(container(gpus=1, securityContext={"privileged": privileged}), labels=labels)
            for privileged in (False, True) for labels in ({}, {"a": "b"})]
    places = [namespace for namespace in NAMESPACES for _ in pods]
    reviews = "\n".join(json.dumps(review(each, namespace))
                        for namespace in NAMESPACES for each in pods)
    given = cautious = 0
    for seed in range(SEEDS):
        draw = random.Random(seed)
        presets, custom = draw.sample(PRESETS, draw.randint(1, 2)), generated_policy(draw)
        presets += draw.sample(["dra", "kai", "hami", "volcano"], draw.randint(0, 2))
        case = f"seed {seed}, presets {presets}:\n{custom}"
        objects = rendered(custom, presets)
        arguments = helm.mounted_arguments(objects, "Job", tmp_path / str(seed))
        done = run(gpugate, *arguments, check=False)
        assert done.returncode == 0, done.stderr + case

        policy = arguments[1:arguments.index("--registration")]
        results = json.loads(run(gpugate, "check", *policy, "-o", "json", "-", input=reviews,
                                 check=False).stdout)["results"]
        assert len(results) == len(places), case
        early = early_accounts(objects)
        for namespace, result in zip(places, results):
            assert namespace not in skipped(objects) or result["exempt"], case
            if namespace in early:
                assert {"op": "add", "path": "/spec/serviceAccountName",
                        "value": early[namespace]} in result["patch"], case
        given += len(early)
        cautious += "failsClosedOnly" not in registration(objects)
    assert given >= SEEDS / 2 and cautious >= SEEDS / 10
