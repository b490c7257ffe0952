"""The last release, from git's history: what users upgrade from."""

import functools
import tempfile
from pathlib import Path

from support import ROOT, tools
from support.chart_pods import container, pod
from support.pods import PRIVILEGED
from support.process import run

COMMIT = "00881f3"

# Pods that it and today's version admit, also under `multi-tenant`, each with its namespace.
ADMITTED = [(pod(), "team"),
            (pod(container(gpus=1, env=[{"name": "OWN", "value": "1"}]), container("sidecar"),
                 initContainers=[container("init")]), "team"),
            (pod(container(gpus=1, securityContext=PRIVILEGED)), "nvidia"),
            (pod(container(gpus=1), nodeSelector={"kubernetes.io/arch": "arm64"}), "nvidia")]


@functools.cache
def _folder():
    folder = tempfile.TemporaryDirectory(prefix="gpugate-released-")
    archive = Path(folder.name) / "source.tar"
    if run("git", "-C", ROOT, "archive", "--output", archive, COMMIT, check=False).returncode != 0:
        tools.unavailable(f"the commit {COMMIT} is missing: clone with the whole history")
    run("tar", "--extract", "--file", archive, "--directory", folder.name)
    return folder


def source():
    """The folder of its files, which lasts until Python exits."""
    return Path(_folder().name)
