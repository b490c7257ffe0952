"""What the chart renders from its values, with no cluster."""

import json
import re
from pathlib import Path

import pytest
import yaml

from support import ROOT, helm
from support.helm import of_kind, one, render
from support.pods import pod, privileged, review
from support.process import run

PRESETS = sorted(path.stem for path in (ROOT / "policies").glob("*.yaml"))
POLICY_API = "admissionregistration.k8s.io/{}/MutatingAdmissionPolicy"


def pod_spec(objects, kind="Deployment"):
    return one(objects, kind)["spec"]["template"]["spec"]


def accounts(objects):
    return {(found["metadata"]["namespace"], found["metadata"]["name"])
            for found in of_kind(objects, "ServiceAccount")} - {
                ("gpugate", "gpugate"), ("gpugate", "gpugate-preflight")}


def test_the_defaults_are_small_and_hold_no_rights(version):
    objects = render({}, "--no-hooks", version=version)
    assert not [found for found in objects if "Role" in found["kind"]]
    assert one(objects, "Deployment")["spec"]["replicas"] == 2
    assert one(objects, "PodDisruptionBudget")["spec"]["maxUnavailable"] == 1
    spec = pod_spec(objects)
    [server] = spec["containers"]
    assert spec["automountServiceAccountToken"] is False
    assert spec["topologySpreadConstraints"][0]["topologyKey"] == "kubernetes.io/hostname"
    assert server["ports"][0] == {"name": "https", "containerPort": 10250}
    assert server["resources"]["requests"]["memory"] == "16Mi"
    assert server["resources"]["limits"] == {"memory": "256Mi"}
    assert not re.search("runAsUser|runAsGroup|fsGroup", json.dumps(spec))


def test_without_the_preflight_the_hook_only_lints_and_holds_no_rights():
    objects = render({"preflight": False})
    assert not [found for found in objects if "Role" in found["kind"]]
    hook = pod_spec(objects, "Job")
    assert (hook["automountServiceAccountToken"], hook["containers"][0]["args"][0]) == (
        False, "lint")


def test_the_binary_the_chart_and_the_images_tag_have_one_version(gpugate, version):
    number = run(gpugate, "--version").stdout.split()[1]
    objects = render(version=version)
    assert one(objects, "Deployment")["metadata"]["labels"]["helm.sh/chart"] == f"gpugate-{number}"
    assert pod_spec(objects)["containers"][0]["image"] == f"registry.example/gpugate:{number}"
    assert set(re.findall(r"example/gpugate:(\S+)", (ROOT / "docs/install.md").read_text())) == {
        number}


@pytest.mark.parametrize("namespace, chosen, expected", [
    ("gpugate", "", "system-cluster-critical"), ("gpugate", "high", "high"), ("default", "", None),
    ("gpugate", "system-node-critical", "system-node-critical")])
def test_a_system_priority_comes_with_the_quota_that_gke_demands(namespace, chosen, expected):
    objects = render({"priorityClassName": chosen, "tls": {"mode": "auto"}}, namespace=namespace)
    assert [found["spec"]["template"]["spec"].get("priorityClassName")
            for found in of_kind(objects, "Deployment")] == 2 * [expected]
    assert [quota["spec"]["scopeSelector"]["matchExpressions"][0]["values"]
            for quota in of_kind(objects, "ResourceQuota")] == (
        [] if expected in ("high", None) else [[expected]])
    assert pod_spec(objects, "Job").get("priorityClassName") == (
        "high" if chosen == "high" else None)


@pytest.mark.parametrize("values, kubernetes, expected", [
    ({}, "1.30.0-gke.1", ["grace-periods", "namespaces"]), ({}, "1.29.9", []),
    ({"reserveNamespaces": None}, "1.34.0", ["grace-periods", "namespaces"]),
    ({"reserveNamespaces": False}, "1.34.0", ["grace-periods"])])
def test_which_admission_policies_are_rendered(values, kubernetes, expected):
    objects = render(values, f"--kube-version={kubernetes}")
    for kind in "ValidatingAdmissionPolicy", "ValidatingAdmissionPolicyBinding":
        assert [found["metadata"]["name"] for found in of_kind(objects, kind)] == [
            f"gpugate-{name}" for name in expected]


def test_the_chart_holds_copies_of_the_presets_and_no_link():
    """Flux drops links. To refresh: rm chart/policies/*; cp policies/*.yaml chart/policies/"""
    assert not [path for path in helm.CHART.rglob("*") if path.is_symlink()]
    assert {path.name: path.read_text() for path in (helm.CHART / "policies").iterdir()} == {
        path.name: path.read_text() for path in (ROOT / "policies").glob("*.yaml")}


def test_a_template_holds_one_kind_of_object():
    for path in (helm.CHART / "templates").glob("*.yaml"):
        assert len(set(re.findall(r"^kind: .*", path.read_text(), re.MULTILINE))) == 1, path.name


def test_the_packaged_chart_carries_the_presets(version, tmp_path):
    helm.helm("package", helm.CHART, "--destination", tmp_path, version=version)
    [archive] = tmp_path.iterdir()
    files = one(render(chart=archive, version=version), "ConfigMap", "gpugate-policy")["data"]
    for name in PRESETS:
        assert files[f"{name}.yaml"] == (ROOT / "policies" / f"{name}.yaml").read_text()


def test_a_custom_policy_may_be_a_map_or_a_file(version, tmp_path):
    text = "# Ours.\nnamespaceSets:\n  trusted: [robots]\nmaxGPUsPerPod: 8\n"
    (tmp_path / "site.yaml").write_text(text)
    from_map = render({"policy": {"custom": yaml.safe_load(text)}}, version=version)
    from_file = render({}, "--set-file", f"policy.custom={tmp_path}/site.yaml", version=version)
    for objects in from_map, from_file:
        for name in "gpugate-policy", "gpugate-lint":
            stored = one(objects, "ConfigMap", name)["data"]["custom.yaml"]
            assert yaml.safe_load(stored) == yaml.safe_load(text)
        assert accounts(objects) == {("robots", "nvidia-deviceplugin")}
    assert one(from_file, "ConfigMap", "gpugate-policy")["data"]["custom.yaml"] == text


def test_every_document_of_a_file_from_windows_counts(version, tmp_path, gpugate):
    text = "--- # One.\nnamespaceSets: {trusted: [a]}\n---\nnamespaceSets: {trusted: [b]}\n---\n"
    site = tmp_path / "site.yaml"
    site.write_text(text, encoding="utf-8-sig", newline="\r\n")
    objects = render({}, "--set-file", f"policy.custom={site}", version=version)
    assert accounts(objects) == {("b", "nvidia-deviceplugin")}
    site.write_text(one(objects, "ConfigMap", "gpugate-policy")["data"]["custom.yaml"], newline="")
    merged = yaml.safe_load(run(gpugate, "policy", "--policy", site).stdout)
    assert merged["namespaceSets"] == {"trusted": ["b"]}

    site.write_text(text, encoding="utf-16")
    assert "must be UTF-8" in helm.template({}, "--set-file", f"policy.custom={site}",
                                            version=version, check=False).stderr


def test_presets_combine_in_a_release_as_they_do_by_name(gpugate, tmp_path):
    words = helm.mounted_arguments(render({"policy": {"presets": ["jetson", "openshift"]}}),
                                   "Deployment", tmp_path)
    served, named = (json.loads(run(gpugate, "policy", "-o", "json", *flags).stdout) for flags in (
        words[1:words.index("--listen")], ["-p", "jetson", "-p", "openshift"]))
    assert served == named


def test_the_hook_lints_what_the_server_loads_in_order():
    objects = render({"policy": {"presets": ["gke", "multi-tenant"]}})
    files = ["gke", "multi-tenant", "/etc/gpugate/policy/custom.yaml"]
    for kind in "Deployment", "Job":
        arguments = pod_spec(objects, kind)["containers"][0]["args"]
        assert [arguments[at + 1] for at, word in enumerate(arguments)
                if word == "--policy"] == files
    selector = one(objects, "Service")["spec"]["selector"]
    hook_labels = one(objects, "Job")["spec"]["template"]["metadata"]["labels"]
    assert not selector.items() <= hook_labels.items()


@pytest.mark.parametrize("values, expected", [
    ({}, {("nvidia", "nvidia-deviceplugin")}),
    ({"policy": {"presets": ["gke", "multi-tenant"]}}, {("training", "trainer")}),
    ({"policy": {"presets": ["kops"]}}, set()),
    ({"policy": {"presets": ["default", "jetson"]}}, {("nvidia", "nvidia-deviceplugin")}),
    ({"policy": {"custom": {"namespaceSets": {"trusted": ["a", "b-*", "@more"], "more": ["c"]}}}},
     {("a", "nvidia-deviceplugin"), ("c", "nvidia-deviceplugin")}),
    ({"policy": {"custom": {"namespaceSets": {"trusted": []}}}}, set()),
    ({"policy": {"custom": {"profiles": [{"name": "gpu-account", "disabled": True}]}}}, set()),
    ({"accounts": []}, set()),
    ({"accounts": [{"namespace": "a", "name": "x"}, {"namespace": "a", "name": "y"}]},
     {("a", "x"), ("a", "y")}),
])
def test_accounts_and_their_namespaces_are_made_and_never_deleted(values, expected):
    objects = render(values)
    assert accounts(objects) == expected
    namespaces = of_kind(objects, "Namespace")
    assert sorted(found["metadata"]["name"] for found in namespaces) == sorted(dict(expected))
    for found in namespaces:
        assert found["metadata"]["annotations"] == {
            "helm.sh/resource-policy": "keep",
            "argocd.argoproj.io/sync-options": "Prune=false,Delete=false"}


@pytest.mark.parametrize("values, arguments, bound", [
    ({}, [], False),
    ({}, ["--api-versions=security.openshift.io/v1"], True),
    ({"policy": {"presets": ["openshift"]}}, [], True),
    ({"policy": {"presets": ["openshift"]}, "openshift": {"enabled": False}}, [], False),
])
def test_accounts_get_the_privileged_scc_on_openshift(values, arguments, bound):
    objects = render(values, *arguments)
    assert [(found["metadata"]["namespace"], found["roleRef"]["name"], found["subjects"])
            for found in of_kind(objects, "RoleBinding")] == bound * [
        ("nvidia", "system:openshift:scc:privileged",
         [{"kind": "ServiceAccount", "namespace": "nvidia", "name": "nvidia-deviceplugin"}])]
    annotations = one(objects, "Deployment")["spec"]["template"]["metadata"]["annotations"]
    assert annotations == ({"openshift.io/required-scc": "restricted-v2"} if bound else {})


@pytest.mark.parametrize("presets, loaded", [
    (["default"], ["openshift-platform", "default"]),
    (["jetson", "multi-tenant"], ["openshift-platform", "jetson", "multi-tenant"]),
    (["openshift"], ["openshift"])])
def test_on_openshift_the_platform_is_exempt_under_any_preset(gpugate, tmp_path, presets, loaded):
    objects = render({"policy": {"presets": presets}}, "--api-versions=security.openshift.io/v1")
    arguments = helm.mounted_arguments(objects, "Deployment", tmp_path)
    files = [path for flag, path in zip(arguments, arguments[1:]) if flag == "--policy"]
    assert [Path(path).stem for path in files] == [*loaded, "custom"]
    builder = "system:serviceaccount:openshift-infra:build-controller"
    for namespace, user, status in (("openshift-dns", "a", 0), ("team", builder, 0),
                                    ("team", "a", 1)):
        assert run(gpugate, "check", *(f"--policy={path}" for path in files), "-", check=False,
                   input=json.dumps(review(pod(privileged()), namespace, user=user))
                   ).returncode == status


@pytest.mark.parametrize("listed, bound", [
    (None, {("robots", "nvidia-deviceplugin")}),
    ([{"namespace": "students", "name": "reader"}], {("students", "reader")})])
def test_an_account_that_only_a_custom_profile_assigns_gets_no_scc(listed, bound):
    custom = {"namespaceSets": {"trusted": ["robots"]}, "profiles": [
        {"name": "reader", "match": {"namespaces": ["students"]},
         "add": {"serviceAccountName": "reader"}}]}
    objects = render({"policy": {"presets": ["openshift"], "custom": custom}, "accounts": listed})
    assert ("students", "reader") in accounts(objects)
    assert {(subject["namespace"], subject["name"]) for binding in of_kind(objects, "RoleBinding")
            for subject in binding["subjects"]} == bound


@pytest.mark.parametrize("preset, enabled, served, rendered", [
    ("openshift", "auto", [], None),
    ("openshift", "auto", ["v1beta1"], "v1beta1"),
    ("openshift", "auto", ["v1beta1", "v1"], "v1"),
    ("openshift", False, ["v1"], None),
    ("default", "auto", ["v1"], None),
    ("openshift-platform,jetson", "auto", ["v1"], "v1"),
    ("default", True, [], "v1"),
    ("kops", True, ["v1"], None),
])
def test_when_the_mutating_admission_policy_is_rendered(preset, enabled, served, rendered):
    objects = render(
        {"policy": {"presets": preset.split(",")}, "mutatingAdmissionPolicy": {"enabled": enabled},
         "openshift": {"enabled": "openshift" in preset}},
        *(f"--api-versions={POLICY_API.format(each)}" for each in served))
    assert [found["apiVersion"] for found in objects
            if found["kind"].startswith("MutatingAdmissionPolicy")] == (
        2 * [f"admissionregistration.k8s.io/{rendered}"] if rendered else [])


def test_scheduling_labels_and_pull_secrets_reach_the_server_and_the_hook():
    passed = {"imagePullSecrets": [{"name": "registry"}], "priorityClassName": "high",
              "tolerations": [{"operator": "Exists"}], "affinity": {"nodeAffinity": {}}}
    objects = render({**passed, "nodeSelector": {"pool": "infra"}, "commonLabels": {"team": "ml"},
                      "podLabels": {"tier": "1", "app.kubernetes.io/name": "not-gpugate"}})
    assert {found["metadata"]["labels"]["team"] for found in objects} == {"ml"}
    for kind in "Deployment", "Job":
        template = one(objects, kind)["spec"]["template"]
        assert {key: template["spec"][key] for key in passed} == passed
        assert template["spec"]["nodeSelector"] == {"pool": "infra", "kubernetes.io/os": "linux"}
        assert template["metadata"]["labels"]["tier"] == "1"
        assert template["metadata"]["labels"]["app.kubernetes.io/name"] == "gpugate"


def test_extra_arguments_and_variables_reach_the_server_alone():
    variables = [{"name": "TZ", "value": "UTC"}]
    objects = render({"extraArgs": ["--threads", "3", "a: {{ b }}"], "extraEnv": variables})
    [server], [hook] = pod_spec(objects)["containers"], pod_spec(objects, "Job")["containers"]
    assert server["args"][-3:] == ["--threads", "3", "a: {{ b }}"]
    assert server["env"] == hook["env"] + variables
    assert "--threads" not in hook["args"]


def test_in_default_the_charts_own_pods_pass_its_rules(gpugate):
    objects = render({"tls": {"mode": "auto"}}, namespace="default")
    pods = [{"apiVersion": "v1", "kind": "Pod", "spec": found["spec"]["template"]["spec"],
             "metadata": found["metadata"]}
            for found in objects if found["kind"] in ("Deployment", "Job")]
    audit = json.loads(run(gpugate, "audit", "-p", "default", "-p", "multi-tenant", "-o", "json",
                           "-", input=yaml.safe_dump_all(pods)).stdout)
    assert (len(pods), audit["violations"], audit["unmutated"]) == (3, [], [])


def test_the_host_network_needs_a_port_that_the_kubelet_does_not_hold():
    assert "the kubelet's" in helm.template({"hostNetwork": True}, check=False).stderr
    objects = render({"hostNetwork": True, "server": {"port": 10260}})
    assert pod_spec(objects)["hostNetwork"] is True
    assert "hostNetwork" not in pod_spec(objects, "Job")


@pytest.mark.parametrize("image, expected", [
    ({"tag": "v2"}, "r:v2"),
    ({"tag": 20260101}, "r:20260101"),
    ({"tag": "v2", "digest": "sha256:" + 64 * "a"}, "r@sha256:" + 64 * "a"),
])
def test_the_image_reference(image, expected):
    objects = render({"image": {"repository": "r", **image}})
    assert pod_spec(objects)["containers"][0]["image"] == expected


@pytest.mark.parametrize("values, message", [
    ({"image": {}}, "set image.repository"),
    ({"replicas": 3}, "replicas"),
    ({"tls": {"mode": "acme"}}, "cert-manager"),
    ({"tls": {"mode": "existing"}}, "needs tls.existing.secretName"),
    ({"tls": {"mode": "existing", "existing": {"secretName": "a"}}}, "needs tls.existing.caBundle"),
    ({"accounts": [{"namespace": "team-*", "name": "a"}]}, "namespace"),
    ({"accounts": [{"namespace": "gpugate", "name": "a"}]}, "install it in another"),
    ({"policy": {"presets": ["gek"]}}, f'no preset "gek"; choose from: {", ".join(PRESETS)}'),
    ({"policy": {"presets": ["multi-tenant", "gke"]}}, "multi-tenant must come after gke"),
    ({"policy": {"presets": ["multi-tenant"]}}, "put your platform's preset before it"),
    ({"policy": {"presets": ["permissive", "default"]}}, "permissive must come after default"),
    ({"policy": {"presets": []}}, "there is no policy"),
    ({"policy": {"files": {"team": {}}}}, "must be a plain file name"),
    ({"policy": {"files": {"team.test.yaml": {}}}}, "is named as a suite"),
    ({"policy": {"files": {"team.yaml": "profiles: a"}}}, "team.yaml: profiles must be a list"),
    ({"policy": {"custom": {"namespaceSets": {"a": {"matchLabels": {"a": "b"}}}}}},
     "needs watchNamespaces=true"),
    ({"policy": {"custom": "site.yaml"}}, "use --set-file"),
    ({"policy": {"custom": "profiles: gpu"}}, "profiles must be a list"),
    ({"policy": {"custom": "exempt: {namespaces: a}"}}, "exempt.namespaces must be a list"),
    ({"policy": {"custom": "namespaceSets: {trusted: a}"}}, "expected a list of namespaces"),
    ({"policy": {"custom": "exempt: {namespaces: ['@sytem']}"}}, 'no namespace set "sytem"'),
    ({"policy": {"custom": "namespaceSets: {system: ['@system']}"}}, "contains itself"),
    ({"policy": {"custom": "exempt: {namespaces: [on]}"}}, "put its name in quotes"),
])
def test_a_bad_value_is_named(version, values, message):
    done = helm.template(values, version=version, check=False)
    assert done.returncode != 0
    assert message in done.stderr


def test_every_value_is_in_the_manual():
    def names(schema, prefix):
        for key, child in schema["properties"].items():
            if child.get("properties") and key not in ("namespaceSelector", "issuerRef"):
                yield from names(child, f"{prefix}{key}.")
            else:
                yield prefix + key

    schema = json.loads((helm.CHART / "values.schema.json").read_text())
    manual = (ROOT / "docs" / "chart.md").read_text()
    assert [name for name in names(schema, "") if f"`{name}`" not in manual] == ["global"]
