"""Reads the code blocks of a page in docs/, and follows them as a reader would.

    yaml     is saved in the file that its first line names
    sh       every command must succeed
    console  every `$ command` must print what follows it, where `...` stands for anything
"""

import os
import re

import yaml

from support import ROOT, helm, tools
from support.api import collection
from support.process import run

# With no node the chart's pods cannot run. So `helm upgrade` only renders, and Reader serves
# the rendered policy on loopback.
HELM = """#!/bin/sh
test "$1" = upgrade || exit 2
shift
test "$1" != --install || shift
exec '{helm}' template "$@" > '{rendered}'
"""


def sections(page):
    """The text under each second-level heading, and under "" what comes before the first."""
    parts = ["", *re.split(r"^## (.*)\n", (ROOT / "docs" / page).read_text(), flags=re.MULTILINE)]
    return dict(zip(parts[::2], parts[1::2]))


def blocks(text):
    """Pairs of language and content."""
    return re.findall(r"^```(\w*)\n(.*?)^```$", text, re.MULTILINE | re.DOTALL)


def unwrapped(text):
    return " ".join(text.split())


def commands(block, prompt=""):
    """Pairs of a command and the lines below it, up to the next prompt."""
    parts = re.split(rf"^{re.escape(prompt)}((?:.*\\\n)*.+)\n", block, flags=re.MULTILINE)
    assert parts[0] == "", f"no command before: {parts[0]}"
    return zip(parts[1::2], parts[2::2])


class Reader:
    """An admin's shell in `folder`, with gpugate, kubectl, helm and ./chart."""

    def __init__(self, cluster, gate, gpugate, folder):
        self._cluster = cluster
        self._gate = gate
        self._folder = folder
        self._programs = folder / ".bin"
        self._rendered = self._programs / "rendered"
        self._releases = 0
        self._stored = []
        self._programs.mkdir()
        (folder / "chart").symlink_to(helm.CHART)
        (self._programs / "gpugate").symlink_to(gpugate)
        (self._programs / "kubectl").symlink_to(tools.require("kubectl"))
        (self._programs / "helm").write_text(
            HELM.format(helm=tools.require("helm"), rendered=self._rendered))
        (self._programs / "helm").chmod(0o755)

    def follow(self, text):
        """Returns the number of commands that it ran."""
        steps = 0
        for language, block in blocks(text):
            if language == "yaml":
                name = re.match(r"# (\S+\.yaml)\n", block)[1]
                (self._folder / name).write_text(block)
                continue
            assert language in ("sh", "console")
            for command, shown in commands(block, "$ " if language == "console" else ""):
                self._run(command, shown if language == "console" else None)
                steps += 1
        return steps

    def _run(self, command, shown):
        done = run("bash", "-o", "pipefail", "-c", f"exec 2>&1\n{command}", cwd=self._folder,
                   check=False, env={**os.environ, "PATH": f"{self._programs}:{os.environ['PATH']}",
                                     "HOME": str(self._programs),
                                     "KUBECONFIG": str(self._cluster.kubeconfig)})
        report = f"$ {command}\n{done.stdout}(status {done.returncode})"
        assert done.returncode in ((0, 1) if shown else (0,)), report
        if shown is not None:
            pattern = ".*".join(re.escape(unwrapped(part)) for part in shown.split("..."))
            assert re.fullmatch(pattern, unwrapped(done.stdout)), report
        if self._rendered.exists():
            self._install([each for each in yaml.safe_load_all(self._rendered.read_text()) if each])
            self._rendered.unlink()

    def uninstall(self):
        while self._stored:
            self._cluster.admin.delete(self._stored.pop()).require()

    def _store(self, objects):
        """What `--installed-policy` reads."""
        self.uninstall()
        server = helm.one(objects, "Deployment", "gpugate")
        server["spec"]["replicas"] = 0
        for each in server, *helm.of_kind(objects, "ConfigMap"):
            metadata = self._cluster.admin.create(each).require()["metadata"]
            path = collection(each["apiVersion"], each["kind"], metadata["namespace"])
            self._stored.append(f"{path}/{metadata['name']}")

    def _install(self, objects):
        for account in helm.of_kind(objects, "ServiceAccount"):
            metadata = account["metadata"]
            self._cluster.namespace(metadata["namespace"], accounts=[metadata["name"]])
        self._store(objects)
        self._releases += 1
        mounted = self._programs / f"policy-{self._releases}"
        words = helm.mounted_arguments(objects, "Deployment", mounted, "gpugate")
        watching = ["--watch-namespaces", "--kubeconfig", self._cluster.kubeconfig]
        self._gate.use(*(value for flag, value in zip(words, words[1:]) if flag == "--policy"),
                       flags=watching * ("--watch-namespaces" in words)
                       + ["--mutate-workloads"] * ("--mutate-workloads" in words))
