"""Lists and JSON files that are read a piece at a time."""

import json

import pytest
import yaml

from support.pods import container, env, pod, privileged

DUMPS = pytest.mark.parametrize("dump", [json.dumps, yaml.safe_dump], ids=["JSON", "YAML"])


def bare(manifest):
    return {key: value for key, value in manifest.items() if key not in ("apiVersion", "kind")}


@DUMPS
@pytest.mark.parametrize("keys", [
    "kind apiVersion items", "apiVersion items kind", "kind items apiVersion"])
def test_items_take_their_kind_from_the_list_wherever_it_says_it(cli, dump, keys):
    whole = {"kind": "PodList", "apiVersion": "v1", "items": [bare(pod()), bare(pod(privileged()))]}
    text = dump({key: whole[key] for key in keys.split()}, sort_keys=False)
    results = cli.results("-", input=f"{text}\n---\n{text}", status=1)
    assert [(each["kind"], each["allowed"]) for each in results] == [
        ("Pod", True), ("Pod", False)] * 2


@DUMPS
def test_an_object_that_is_no_list_keeps_its_items(cli, dump):
    menu = {"apiVersion": "example.com/v1", "items": [{"a": 0.1}, "é", None, 2], "kind": "Menu"}
    assert yaml.safe_load(cli("check", "-o", "yaml", "-", input=dump(menu)).stdout) == menu


def test_a_token_may_lie_across_the_end_of_a_read(cli):
    """Each pod is longer than the first read, which ends at another byte of the run each time."""
    run = '"\\ud83d\\ude00😀",-1.5e+3,false,'
    names = []
    for shift in range(len(run.encode())):
        text = json.dumps(pod(privileged(), unknown="HERE")).replace(
            '"HERE"', f"[{' ' * shift}{run * 5000}0]")
        names.append(cli.write(f"{shift}.json", text))
    assert len(cli.results(*names, status=1)) == len(names)


def test_a_fault_far_into_a_json_file_has_its_line(cli):
    item = json.dumps(pod(container(env=env(A="a" * 1000))))
    text = '{"kind": "List", "items": [\n' + f"{item},\n" * 500 + '{"a":\n1e999}'
    done = cli("check", "-q", "-", input=text, status=2)
    assert "gpugate: <stdin>:503: invalid JSON: a number" in done.stderr


@pytest.mark.parametrize("encoding", ["utf-16-le", "utf-16-be"])
def test_utf_16_without_a_mark_is_not_guessed(cli, encoding):
    path = cli.write("pod.yaml", yaml.safe_dump(pod()).encode(encoding))
    assert "pod.yaml:1: not UTF-8, or UTF-16 with a byte order mark" in cli.error("check", path)


def test_standard_input_is_read_once_however_often_it_is_named(cli):
    assert len(cli.results("-", "-", input=json.dumps(pod()))) == 1
