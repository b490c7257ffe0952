"""What a user of kubectl and kustomize expects of the command line."""

import pytest

from support.pods import pod, privileged
from support.process import run

PATCH = {"apiVersion": "apps/v1", "kind": "Deployment", "spec": {"replicas": 2}}
OPERATIONS = "- {op: remove, path: /spec/replicas}\n"


def sources(cli, *words, **options):
    return [each["source"] for each in cli.results(*words, **options)]


@pytest.mark.parametrize("words", [
    "-f a.yaml -f b.yaml", "--filename=a.yaml b.yaml", "-f=a.yaml -fb.yaml", "-f a.yaml b.yaml"])
def test_paths_may_follow_f(cli, words):
    cli.write("a.yaml", pod())
    cli.write("b.yaml", pod())
    assert sources(cli, *words.split()) == ["a.yaml", "b.yaml"]


def test_a_short_flag_takes_its_value_after_a_sign(cli):
    path = cli.write("=a.yaml", pod())
    assert cli("check", "-o=json", "-n=lab", "-f", path).stdout == cli(
        "check", "-o", "json", "-n", "lab", path).stdout
    assert "--output needs a value" in cli.error("check", "-o=", path)


@pytest.mark.parametrize("words, left", [
    ("app --exclude tests", "app/a.yaml app/sub/b.yaml"),
    ("app/ --exclude tests/ --exclude a.yaml", "app/sub/b.yaml"),
    ("./app --exclude app/sub", "./app/a.yaml ./app/tests/c.yaml"),
    ("app --exclude [bc].y?ml --exclude sub/*/d.yaml", "app/a.yaml"),
    ("app --exclude **/tests/**", "app/a.yaml app/sub/b.yaml"),
    ("app/sub/tests --exclude tests", "app/sub/tests/d.yaml"),
    ("app/a.yaml app/sub/b.yaml --exclude b.*", "app/a.yaml")])
def test_exclude(cli, words, left):
    for name in "a.yaml", "sub/b.yaml", "tests/c.yaml", "sub/tests/d.yaml":
        cli.write(f"app/{name}", pod())
    assert sources(cli, *words.split()) == left.split()


def test_excluding_everything_is_no_success(cli):
    assert "no objects" in cli.error("check", cli.write("a.yaml", pod()), "--exclude", "*")


@pytest.mark.parametrize("entry, content", [
    ({"patches": [{"path": "../parts/p.yaml"}, {"patch": OPERATIONS}]}, PATCH),
    ({"patchesStrategicMerge": ["./../parts/p.yaml"]}, PATCH),
    ({"patchesJson6902": [{"path": "../parts/p.yaml", "target": {"name": "a"}}]}, OPERATIONS),
    ({"configurations": ["../parts/p.yaml"]}, {"nameReference": []})], ids=lambda v: str(v)[2:16])
@pytest.mark.parametrize("head", [{}, {"apiVersion": "kustomize.config.k8s.io/v1beta1",
                                       "kind": "Kustomization"}], ids=["bare", "with a kind"])
def test_a_kustomize_folder_is_read_without_its_patches(cli, entry, content, head):
    cli.write("app/base/p.yaml", pod(privileged()))
    cli.write("app/parts/p.yaml", content)
    cli.write("app/live/kustomization.yaml", {**head, "resources": ["../base"], **entry})
    done = cli("check", "app", status=1)
    assert done.stderr.count("`kustomize build DIR`") == 1
    assert sources(cli, "app") == ["app/base/p.yaml"]
    assert "app/parts/p.yaml:1: " in cli.error("check", "app/parts/p.yaml")


def test_a_patch_that_is_also_a_resource_is_judged(cli):
    cli.write("app/p.yaml", pod(privileged()))
    cli.write("app/kustomization.yaml", {"resources": ["p.yaml"], "patches": [{"path": "p.yaml"}]})
    assert sources(cli, "app", status=1) == ["app/p.yaml"]


def test_a_broken_kustomization_is_an_error(cli):
    cli.write("app/kustomization.yaml", "patches: [\n")
    assert "app/kustomization.yaml:2: invalid YAML" in cli.error("check", "app")


def test_as_a_plugin_it_names_itself_as_kubectl_does(gpugate, tmp_path):
    plugin = tmp_path / "kubectl-gpugate"
    plugin.symlink_to(gpugate)
    assert "Usage: kubectl gpugate COMMAND" in run(plugin, "--help").stdout
    assert "Usage: kubectl gpugate check" in run(plugin, "check", "--help").stdout
    assert "`kubectl gpugate check --help`" in run(plugin, "check", "--absent", check=False).stderr


def test_only_a_near_spelling_is_offered(cli):
    assert 'did you mean "--output"' in cli.error("check", "--outptu=json", "-")
    for words in ["check", "--watch-namespaces", "-"], ["check", "--ns", "a", "-"], ["deploy"]:
        assert "did you mean" not in cli.error(*words)
