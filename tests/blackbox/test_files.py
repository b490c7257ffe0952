"""Manifests and policies as people save them, and broken ones."""

import codecs
import json
import re

import pytest
import yaml

from support.pods import container, pod, privileged

MANIFEST = """\
apiVersion: v1
kind: Pod
metadata:
  name: train
  annotations:
    note: |
      café 😀
      two lines
spec:
  containers:
    - name: app
      image: registry.example/app:1
      securityContext: {privileged: true}
      resources:
        limits: {nvidia.com/gpu: 1}
"""
POLICY = """\
profiles:
  - name: greet
    add:
      env:
        - name: NOTE
          value: |
            café 😀
            two lines
rules: {privileged: warn}
"""
ENCODINGS = {
    "BOM": lambda text: codecs.BOM_UTF8 + text.encode(),
    "CRLF": lambda text: text.replace("\n", "\r\n").encode(),
    "PowerShell": lambda text: codecs.BOM_UTF16_LE + text.replace("\n", "\r\n").encode("utf-16-le"),
    "UTF-16BE": lambda text: codecs.BOM_UTF16_BE + text.encode("utf-16-be"),
    "no last newline": lambda text: text.rstrip("\n").encode(),
    "blank lines": lambda text: f"\n\n{text}\n\n".encode(),
    "empty documents": lambda text: f"---\n---\n# nothing\n---\n{text}---\n...\n".encode(),
    "comments": lambda text: f"# {{ a: [ é\n{text}# end".encode(),
}
BOMB = "a0: &a0 [x, x, x, x, x, x, x, x, x]\n" + "".join(
    f"a{n}: &a{n} [{', '.join([f'*a{n - 1}'] * 9)}]\n" for n in range(1, 12))
HOSTILE = {
    "alias bomb": (BOMB, "alias"),
    "merge bomb": ("a0: &a0 {k: v}\n" + "".join(
        f"a{n}: &a{n} {{x: {{<<: *a{n - 1}}}, y: {{<<: *a{n - 1}}}}}\n" for n in range(1, 45)),
        "alias"),
    "long aliases": (f"a: &a {'x' * 100_000}\nb: [{'*a, ' * 50_000}]\n", "alias"),
    "alias of itself": ("a: &a [*a]\n", "(alias|anchor)"),
    "flow nesting": ("a: " + "[" * 500_000, "nest"),
    "block nesting": ("a:\n" + "- " * 500_000 + "x\n", "nest"),
    "JSON nesting": ('{"a":' * 200_000 + "1" + "}" * 200_000, "nest"),
}


def in_syntax(text, syntax):
    return text if syntax == "YAML" else json.dumps(yaml.safe_load(text), indent="\t",
                                                    ensure_ascii=False) + "\n"


def mutated(cli, content):
    return cli("check", "-o", "yaml", cli.write("pod.yaml", content), status=1).stdout


def digest(cli, content):
    done = cli("policy", "-o", "json", "-p", cli.write("site.yaml", content))
    return json.loads(done.stdout)["digest"]


@pytest.mark.parametrize("syntax", ["YAML", "JSON"])
@pytest.mark.parametrize("encoding", ENCODINGS)
@pytest.mark.parametrize("read, text", [(mutated, MANIFEST), (digest, POLICY)],
                         ids=["manifest", "policy"])
def test_saved_files_read_as_clean_ones(cli, read, text, encoding, syntax):
    assert read(cli, ENCODINGS[encoding](in_syntax(text, syntax))) == read(cli, text)


def test_files_with_boms_joined_by_cat(cli):
    text = "\ufeff" + MANIFEST + "\ufeff---\n" + MANIFEST + "---\n\ufeff" + MANIFEST
    assert [each["name"] for each in cli.results("-", input=text, status=1)] == ["train"] * 3


def test_anchors_and_merge_keys(cli):
    merged = MANIFEST.replace("- name: app", "- &app\n      name: app") + (
        "    - {<<: *app, name: same}\n"
        "    - {<<: [{securityContext: {}}, *app], name: safe, resources: {}}\n")
    expanded = json.dumps(yaml.safe_load(merged))
    assert yaml.safe_load(mutated(cli, merged)) == yaml.safe_load(mutated(cli, expanded))
    policy = ("grants:\n- &a {name: a, namespaces: &n [x], serviceAccounts: *n, allow: [hostPath]}"
              "\n- {<<: *a, name: b}\n")
    assert digest(cli, policy) == digest(cli, json.dumps(yaml.safe_load(policy)))


def test_the_later_of_two_keys_wins_as_with_kubectl(cli):
    twice = MANIFEST.replace("{privileged: true}", "{privileged: false, privileged: true}")
    assert mutated(cli, twice) == mutated(cli, MANIFEST)


@pytest.mark.parametrize("spelling, allowed", [
    *[(word, False) for word in ("yes", "Yes", "on", "y", "True", "TRUE", "!!bool true")],
    *[(word, True) for word in ("no", "off", "N", "False", "null", "~")]])
def test_booleans_are_typed_as_kubectl_types_them(cli, spelling, allowed):
    result, = cli.results("-", input=MANIFEST.replace("true", spelling))
    assert result["allowed"] == allowed


@pytest.mark.parametrize("spelling", ["2", '"2"', "2.0", "0x2", "2e0", "2000m", "+2", "'02'"])
def test_numeric_or_quoted_quantities(cli, spelling):
    result, = cli.results("-", input=MANIFEST.replace("gpu: 1", f"gpu: {spelling}"),
                          policies=[{"maxGPUsPerPod": 1, "rules": {"privileged": "ignore"}}])
    assert ["requests 2 GPUs" in each["message"] for each in result["violations"]] == [True]


@pytest.mark.parametrize("dump", [json.dumps, yaml.safe_dump])
def test_whole_numbers_may_have_a_point_as_with_kubectl(cli, dump):
    manifest = pod(container(ports=[{"containerPort": 80.0, "hostPort": 8080.0}]))
    result, = cli.results("-", input=dump(manifest))
    assert ["host port 8080 " in each["message"] for each in result["violations"]] == [True]
    manifest["spec"]["containers"][0]["ports"][0]["hostPort"] = 80.5
    assert "whole number" in cli.error("check", "-", input=dump(manifest))


@pytest.mark.parametrize("content, line, cause", [
    (MANIFEST.replace("  containers", "\tcontainers"), 10, "tab"),
    (MANIFEST.replace("      image", "     image"), 12, "invalid YAML"),
    (MANIFEST.replace("train", "{{ .Release.Name }}"), 4, "(key|template)"),
    (MANIFEST.replace("train", "*name"), 4, "(alias|anchor)"),
    (MANIFEST.replace("Pod", "pod"), 1, '"Pod"'),
    (MANIFEST.replace("Pod", "'Pod '"), 1, '"Pod"'),
    (MANIFEST.replace("😀", "").encode("latin-1"), 7, "UTF-8"),
    (MANIFEST.replace("train", "tr\0in"), 4, "(control|NUL)"),
    (MANIFEST.replace("true", '"true"'), 1, r"containers\[0\].securityContext.privileged"),
    (MANIFEST.replace("kind: Pod\n", ""), 1, "no kind"),
    (MANIFEST.replace("v1", "apps/v1"), 1, "apiVersion"),
    ("just text\n", 1, "not a Kubernetes object"),
    ('{"apiVersion": "v1",\n"kind": "List",\n"items": [\n{"kind": "Po', 4, ""),
    ('{"apiVersion": "v1",\n"kind": "Pod"\n"spec": {}}', 3, ""),
    (b"\x1f\x8b\x08\x00\x00", 1, ""),
], ids=lambda value: value if isinstance(value, str) and len(value) < 40 else "")
def test_a_broken_file_is_located_and_the_others_are_reported(cli, content, line, cause):
    good = cli.write("good.yaml", pod(privileged()))
    done = cli("check", "-o", "json", good, cli.write("bad.yaml", content), good, status=2)
    assert re.fullmatch(rf"gpugate: policy .*\ngpugate: bad.yaml:{line}: .*{cause}.*\n",
                        done.stderr)
    results = json.loads(done.stdout)["results"]
    assert [each["source"] for each in results].count("good.yaml") == 2
    assert not any(each["allowed"] for each in results)


@pytest.mark.parametrize("words, cause", [
    (["absent.yaml"], "absent.yaml: No such file"), (["-"], "no objects"), (["empty"], "empty")])
def test_nothing_to_read_is_an_error(cli, words, cause):
    (cli.folder / "empty").mkdir()
    assert cause in cli.error("check", *words)


def test_an_empty_list_is_fine(cli):
    assert cli.results("-", input="{apiVersion: v1, kind: List, items: []}", status=0) == []


@pytest.mark.parametrize("name", HOSTILE)
@pytest.mark.parametrize("command", [["check"], ["policy", "-p"]], ids=["manifest", "policy"])
def test_bombs_are_refused(cli, command, name):
    content, cause = HOSTILE[name]
    assert re.match(rf"gpugate: bad.yaml:\d+: .*{cause}",
                    cli.error(*command, cli.write("bad.yaml", content), timeout=60))
