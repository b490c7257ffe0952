"""gpugate reads YAML as the real kubectl does, and writes what kubectl reads back the same."""

import json
import random

import pytest
import yaml

from support import tools
from support.pods import DRIVER_CAPABILITIES, container, pod, variables
from support.process import run

PLAIN = """
    y Y yes Yes YES yEs n N no No NO on On ON oN off Off OFF true True TRUE tRue false False FALSE
    ~ null Null NULL nULL nil 0 -0 +1 -1 007 0755 089 0o17 0O17 0x1F 0X1f -0x1f 0b101 -0b101 0b2 0x
    1_000 1__0 _1 1_ 0_7 1. .5 -.5 +.5 1.0 1.50 1.2.3 1e3 1E3 1e+3 1e-3 1.5e3 1e e3 1_0.5 1e400
    9007199254740993 9223372036854775807 -9223372036854775808 1:30 190:20:30 1,000 inf nan Infinity
    2027-06-30 2027-06-30T10:00:00Z 12e03 0e0 1Gi 500m 1k 3000e8 = 0.0.0.0 v1 +
""".split()
TAGGED = ["!!str 1", "!!str yes", "!!int '7'", "!!float 1", "!!bool 'yes'", "!!null ''",
          "!!binary aGk=", "! 12", "'yes'", '"1"', '"\\x41\\u00e9\\U0001F600\\0\\e\\N\\_"', "",
          "|\n    a\n    b\n", ">-\n    a\n    b\n", "|+\n    a\n\n", "a\n    b", "a # b", "a#b"]
AWKWARD = [
    *PLAIN, ".inf", "-.INF", ".nan", "<<", "18446744073709551615", "", " ", " a", "a ", "a: b",
    "a:", "a #b", "#a", "- a", "-", "?", "? a", "---", "--- a", "...", "a\n---\nb", "a\n", "\n",
    "\na", "a\n\n", " a\nb", "a \nb", "a\r\nb", "\ta", "a\tb", "'", '"', "\\", "\\n", "*a", "&a",
    "!a", "%a", "@a", "`a", "|", ">", "[a]", "{a}", "a,b", "\0", "a\0b", "\x1b[31m", "\x7f", "\x85",
    "\xa0", "\u2028", "\u2029", "\ufeff", "\ufffd", "\uffff", "é", "😀", "\u202e", "word " * 100,
    "x" * 2000]


def holding(data):
    return f"apiVersion: example.com/v1\nkind: Values\nmetadata: {{name: a}}\ndata:\n{data}"


def kubectl_reads(text):
    """The object as kubectl would send it."""
    return json.loads(run(tools.require("kubectl"), "--kubeconfig=/dev/null", "label", "--local",
                          "-f", "-", "-o", "json", "seen=yes", input=text).stdout)


def rewritten(gpugate, text):
    return run(gpugate, "check", "-o", "yaml", "-", input=text).stdout


def differences(expected, seen):
    """By JSON text, since Python takes true for 1."""
    return {key: (expected.get(key, "absent"), seen.get(key, "absent"))
            for key in expected.keys() | seen.keys()
            if key not in expected or key not in seen
            or json.dumps(expected[key]) != json.dumps(seen[key])}


def number_lookalikes():
    chance = random.Random(5)
    made = {"".join(chance.choices("0011789+-._exob", k=chance.randint(2, 5))) for _ in range(3000)}
    return sorted(made - {"---", "..."})


@pytest.mark.parametrize("scalars", [PLAIN + TAGGED, number_lookalikes()],
                         ids=["chosen", "generated"])
def test_values_are_typed_as_kubectl_types_them(gpugate, scalars):
    text = holding("".join(f"  {json.dumps(scalar)}: {scalar}\n" for scalar in scalars))
    expected = kubectl_reads(text)["data"]
    assert len(expected) == len(scalars)
    assert differences(expected, kubectl_reads(rewritten(gpugate, text))["data"]) == {}


def test_keys_are_spelt_as_kubectl_spells_them(gpugate):
    keys = "yes n On 1 007 0x1F 1_000 +1 1.50 1e3 2027-06-30 a".split()
    text = holding("".join(f"  '{key}': {{{key}: 1}}\n" for key in keys))
    assert differences(kubectl_reads(text)["data"],
                       kubectl_reads(rewritten(gpugate, text))["data"]) == {}


def test_merge_keys_and_repeats_resolve_as_in_kubectl(gpugate):
    text = holding("""
      a: &a {x: 1, z: 1}
      b: &b {x: 2, w: 2}
      own key last: {<<: *a, x: 3}
      own key first: {x: 3, <<: *a}
      list: {<<: [*a, *b]}
      twice: {<<: *a, <<: *b}
      quoted: {"<<": *a}
      repeated: {x: 1, x: 2}
    """)
    assert kubectl_reads(rewritten(gpugate, text))["data"] == kubectl_reads(text)["data"]


def test_strings_come_back_the_same(gpugate):
    data = {text: text for text in AWKWARD + number_lookalikes()}
    manifest = json.dumps({**yaml.safe_load(holding("")), "data": data})
    assert differences(data, kubectl_reads(rewritten(gpugate, manifest))["data"]) == {}


def test_output_can_be_applied(cluster, gate, gpugate):
    gate.remove()
    values = {f"V{number}": text for number, text in enumerate(AWKWARD)}
    manifest = pod(container(gpus=1, env=[{"name": name, "value": value}
                                          for name, value in values.items()]), name="applied")
    cluster.kubectl("apply", "-n", "team", "-f", "-", user="tenant",
                    input=rewritten(gpugate, json.dumps(manifest)))
    stored = cluster.tenant.get("/api/v1/namespaces/team/pods/applied").require()
    assert variables(stored["spec"]["containers"][0]) == {
        "NVIDIA_DRIVER_CAPABILITIES": DRIVER_CAPABILITIES, **values}


@pytest.mark.parametrize("word, refused", [("yes", True), ("Y", True), ("on", True),
                                           ("no", False), ("OFF", False), ("~", False)])
def test_check_and_the_cluster_agree_on_what_is_true(cluster, gate, gpugate, word, refused):
    gate.use("default")
    text = yaml.safe_dump(pod(container(securityContext={"privileged": "WORD"}))).replace(
        "WORD", word)
    sent = cluster.kubectl("create", "-n", "team", "--dry-run=server", "-f", "-", user="tenant",
                           input=text, check=False)
    checked = run(gpugate, "check", "-n", "team", "-", input=text, check=False)
    assert (sent.returncode, checked.returncode) == (int(refused), int(refused))
    assert ("is privileged" in sent.stderr, "is privileged" in checked.stdout) == (refused, refused)
