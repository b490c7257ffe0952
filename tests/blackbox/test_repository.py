"""`gpugate check .` on a repository that holds much besides manifests."""

import json

import pytest
import yaml

from support.kinds import custom
from support.pods import pod, privileged

CHART = {
    "Chart.yaml": "apiVersion: v2\nname: web\nversion: 1.0.0\n",
    "values.yaml": "kind: DaemonSet\nmetadata: {labels: {}}\n",
    "values-prod.yaml": "replicas: 3\n",
    "templates/pod.yaml": "apiVersion: v1\nkind: Pod\nmetadata:\n  name: {{ .Release.Name }}\n",
    "templates/tests/job.yaml": "{{- if .Values.test }}\nkind: Job\n{{- end }}\n",
}
STRAYS = {
    "ci/pipeline.yml": "kind: pipeline\nsteps: [{name: test, image: golang}]\n---\nname: other\n",
    "compose.yaml": "services: {db: {image: postgres, privileged: true}}\n",
    "envs/prod/values.yaml": "kind: StatefulSet\npod: {metadata: {}, spec: {containers: [{}]}}\n",
    "grafana.yaml": "apiVersion: 1\ndatasources: []\n",
    "json-patch.json": '[{"op": "remove", "path": "/spec/replicas"}]',
    "mkdocs.yml": "emoji: !!python/name:emoji.twemoji\nlimit: .inf\n",
    "playbook.yml": "- hosts: all\n  tasks: [{k8s: {definition: {apiVersion: v1, kind: Pod}}}]\n",
    "search.json": '{"items": [{"kind": "video"}, 7]}',
    "settings.json": '{"strict": true, // a comment\n}',
    "site.yaml": "title: {{ site_name }}\n",
    "empty.yaml": "",
}
POD = yaml.safe_dump(pod(privileged()), sort_keys=False)


def without(*keys):
    return yaml.safe_dump({key: value for key, value in pod().items() if key not in keys})


MISTAKES = {
    "no kind": without("kind"),
    "no apiVersion": without("apiVersion"),
    "neither": without("kind", "apiVersion"),
    "only a spec": without("kind", "apiVersion", "metadata"),
    "capitals": POD.title(),
    **{f"kind {kind}": POD.replace("kind: Pod", f"kind: {kind}")
       for kind in ("Pods", "Pod.", "Deploymnet", "\uff30\uff4f\uff44", "${KIND}")},
    "a no-break space": POD.replace("apiVersion: ", "apiVersion:\xa0"),
    "a tab": POD.replace("  containers", "\tcontainers"),
    "a tab, in UTF-16": POD.replace("  containers", "\tcontainers").encode("utf-16"),
    "UTF-16 with no mark": POD.encode("utf-16-le"),
    "no blanks after colons": "apiVersion:v1\nkind:Pod\n",
    "a pasted prompt": "$ kubectl get pod -o yaml\n" + POD,
    "a merge conflict": f"<<<<<<< HEAD\n{POD}=======\n",
    "a template outside a chart": POD.replace("name: pod", "name: {{ name }}"),
    "a list": yaml.safe_dump([pod()]),
    "a stray separator": POD + "---\nhostPID: true\n",
    "after another document": "title: notes\n---\n" + json.dumps(pod()),
    "JSON that is cut short": json.dumps(pod())[:-2],
    "items alone": json.dumps({"items": [json.loads(json.dumps(pod()).replace("kind", "knid"))]}),
}


@pytest.fixture
def repository(cli):
    for name, text in {**STRAYS, **{f"charts/web/{name}": CHART[name] for name in CHART}}.items():
        cli.write(name, text)
    cli.write("apps/pod.yaml", pod())


def test_what_is_no_manifest_is_skipped_and_counted(cli, repository):
    done = cli("check", "-o", "json", ".")
    assert [each["source"] for each in json.loads(done.stdout)["results"]] == ["./apps/pod.yaml"]
    assert done.stderr.splitlines()[:2] == [
        f"gpugate: .: skipped {len(CHART)} files that only Helm can read, in ./charts/web; to "
        "judge a chart, pipe `helm template DIR` in and give - as the PATH",
        f"gpugate: .: skipped {len(STRAYS)} files with no Kubernetes object: ./ci/pipeline.yml, "
        f"./compose.yaml, ./empty.yaml and {len(STRAYS) - 3} more"]


def test_a_folder_with_only_a_chart_says_how_to_render_it(cli, repository):
    assert "`helm template DIR`" in cli("check", "charts/web/").stderr


@pytest.mark.parametrize("name", ["crds/pod.yaml", "templates/plain.yaml", "examples/pod.yaml"])
def test_a_plain_manifest_in_a_chart_is_judged(cli, repository, name):
    cli.write(f"charts/web/{name}", POD)
    assert [each["source"] for each in cli.results("charts", status=1)] == [f"charts/web/{name}"]


@pytest.mark.parametrize("name", ["compose.yaml", "charts/web/Chart.yaml",
                                  "charts/web/templates/pod.yaml"])
def test_a_named_file_is_never_skipped(cli, repository, name):
    assert cli.error("check", name).startswith(f"gpugate: {name}:")


@pytest.mark.parametrize("mistake", MISTAKES)
def test_a_manifest_with_a_mistake_is_never_skipped(cli, mistake):
    cli.write("apps/bad.yaml", MISTAKES[mistake])
    said = cli("check", ".", status=2).stderr
    assert "gpugate: ./apps/bad.yaml:" in said and "skipped" not in said


def test_no_kind_of_kubernetes_is_taken_for_a_misspelling(cli):
    kinds = {"v1": ["Node", "Service", "Secret", "Event", "Endpoints", "Template"],
             "apps/v1": ["ControllerRevision"], "policy/v1": ["PodDisruptionBudget"],
             "kubeflow.org/v1": ["MXJob"]}
    name = cli.write("all.yaml", *(custom(version, kind) for version in kinds
                                   for kind in kinds[version]))
    assert "9 of other kinds passed through" in cli("check", name).stdout


def test_kinds_that_ask_for_gpus_without_a_container_are_counted(cli):
    one = {"nvidia.com/gpu": 1}
    asking = [custom("example.com/v1", "Model", resources={"limits": one}),
              custom("example.com/v1", "Graph", services=[{"resources": {"limits": {"gpu": "2"}}}]),
              custom("example.com/v1", "Machine", devices={"gpus": [{"name": "a"}]}),
              custom("example.com/v1", "Tuner", resources={"requests": {"google.com/tpu": 4}})]
    others = [custom("example.com/v1", "Model", resources={"limits": {"cpu": 1, "gpu": 0}}),
              custom("example.com/v1", "Monitor", gpu={"type": "object"}, gpuLabel="true"),
              custom("example.com/v1", "Queue", capability=one),
              custom("v1", "LimitRange", limits=[{"max": one}])]
    name = cli.write("all.yaml", *asking, *others)
    text = cli("check", name).stdout
    assert "4 not judged, 4 of other kinds passed through" in text
    assert '1 of kind "Model" in "example.com", which seems to ask for GPUs' in text
    assert json.loads(cli("check", "-o", "json", name).stdout)["notJudged"] == [
        {"apiGroup": "example.com", "kind": each["kind"], "objects": 1} for each in asking]


def test_a_change_to_an_anchor_does_not_reach_its_aliases(cli):
    first, second = cli.results(cli.write("list.yaml", """
apiVersion: v1
kind: List
items:
- &pod
  apiVersion: v1
  kind: Pod
  metadata: {name: pod}
  spec: {containers: [{name: a, image: i, env: &env [{name: A}]}, {name: b, image: i, env: *env}]}
- *pod
"""), status=0)
    assert first["patch"] == second["patch"]
    assert {f"/spec/containers/{number}/env" for number in (0, 1)} <= {
        step["path"].rpartition("/")[0] for step in first["patch"]}


@pytest.mark.parametrize("text, hint", [("helpText:\xa0a\nrules: {}", "an ordinary space"),
                                        ('{"helpText": "\\ud83d\\ude00"}', "surrogate pairs")])
def test_an_error_that_cannot_be_seen_gets_a_hint(cli, text, hint):
    assert hint in cli.error("policy", "-p", cli.write("site.yaml", text))


@pytest.mark.parametrize("fault, cause", [
    (b"a: [}", "invalid YAML"), (b"a: \xff", "not UTF-8"), (b"a: *b", "no finished anchor")])
def test_a_fault_far_into_a_file_is_placed_and_all_before_it_is_judged(cli, fault, cause):
    sound = f"{POD}---\n".encode() * 1000
    done = cli("check", "-o", "json", cli.write("long.yaml", sound + fault + b"\n---\n" + sound),
               status=2)
    assert len([each for each in json.loads(done.stdout)["results"] if "allowed" in each]) == 1000
    line = len(sound.splitlines()) + 1
    assert f"long.yaml:{line}: " in done.stderr and cause in done.stderr
