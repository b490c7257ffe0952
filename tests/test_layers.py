"""The shape of src/: includes run one way between its folders, and never in a circle."""

import graphlib
import re

import pytest

from support import ROOT

# From the top down.
LAYERS = ["cli", "control", "inventory", "webhook", "http", "tls", "api", "admission", "analysis",
          "engine", "policy", "k8s", "codec", "base"]


def includes(root):
    """What each module includes. A module is x.c with x.h, and is named by its path from `root`."""
    graph = {}
    for path in root.rglob("*.[ch]"):
        module = path.relative_to(root).with_suffix("").as_posix()
        named = re.findall(r'^\s*#\s*include\s*"([^"]+)\.\w+"', path.read_text(), re.MULTILINE)
        graph.setdefault(module, set()).update(set(named) - {module})
    return graph


def depth(module):
    layer = module.partition("/")[0]
    assert layer in LAYERS and "/../" not in module, f"{module} is not a path from src/ to a layer"
    return LAYERS.index(layer)


def upward(graph):
    return sorted(f"{module} includes {other}" for module, others in graph.items()
                  for other in others if depth(other) < depth(module))


def circle(graph):
    try:
        graphlib.TopologicalSorter(graph).prepare()
    except graphlib.CycleError as error:
        return error.args[1][::-1]
    return []


@pytest.fixture(scope="module")
def source():
    graph = includes(ROOT / "src")
    assert graph["cli/main"]
    return graph


def test_a_folder_includes_only_those_below_it(source):
    assert upward(source) == []


def test_no_files_include_each_other_in_a_circle(source):
    assert circle(source) == []


def test_http_knows_nothing_of_pods(source):
    assert {other.partition("/")[0] for module, others in source.items()
            if module.startswith("http/") for other in others} <= {"http", "tls", "base"}


def test_both_faults_are_seen(tmp_path):
    for name, other in ("base/a.c", "codec/b"), ("codec/b.h", "codec/c"), ("codec/c.c", "base/a"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(f'#include <stdio.h>\n#include "{other}.h"\n')
    assert upward(includes(tmp_path)) == ["base/a includes codec/b"]
    assert set(circle(includes(tmp_path))) == {"base/a", "codec/b", "codec/c"}
