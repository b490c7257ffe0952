"""Finds the programs that tests run, installing some from conda-forge.

From a shell, `python3 tests/support/tools.py NAME` prints a program's path.
"""

import fcntl
import functools
import os
import shutil
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

import pytest

CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "kube-tools"


class Tool(NamedTuple):
    program: str
    package: str  # on conda-forge
    prefix: Path = CACHE
    version: str = ""  # how `PROGRAM version --short` must begin, where that matters


TOOLS = {
    "etcd": Tool("etcd", "etcd"),
    "kube-apiserver": Tool("kube-apiserver", "kubernetes-server=1.34"),
    "kube-controller-manager": Tool("kube-controller-manager", "kubernetes-server=1.34"),
    "kube-scheduler": Tool("kube-scheduler", "kubernetes-server=1.34"),
    "kubelet": Tool("kubelet", "kubernetes-server=1.34"),
    "kubectl": Tool("kubectl", "kubernetes-client=1.34"),
    "helm": Tool("helm", "kubernetes-helm=4", version="v4."),
    "helm3": Tool("helm", "kubernetes-helm=3", CACHE / "helm3", version="v3."),
    "opa": Tool("opa", "opa=1.17", CACHE / "opa"),
    "kyverno": Tool("kyverno", "kyverno-cli=1.17", CACHE / "kyverno"),
}


class Missing(Exception):
    """A program is not here and cannot be installed."""


def _suits(path, tool):
    if not tool.version:
        return True
    said = subprocess.run([path, "version", "--short"], capture_output=True, text=True)
    return said.stdout.startswith(tool.version)


def _install(tool):
    path = tool.prefix / "bin" / tool.program
    CACHE.mkdir(parents=True, exist_ok=True)
    with open(CACHE.with_suffix(".lock"), "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if path.exists():
            return path
        if not shutil.which("micromamba"):
            raise Missing(f"{tool.program} {tool.version}".rstrip(". ") + " is not in "
                          "KUBEBUILDER_ASSETS or on PATH, and there is no micromamba to install it")
        print(f"installing {tool.package} from conda-forge in {tool.prefix}", file=sys.stderr)
        # A prefix is any folder with conda-meta in it; `create` would empty a shared one.
        (tool.prefix / "conda-meta").mkdir(parents=True, exist_ok=True)
        (tool.prefix / "conda-meta" / "history").touch()
        done = subprocess.run(
            ["micromamba", "install", "--yes", "--prefix", tool.prefix,
             "--override-channels", "--channel", "conda-forge", tool.package],
            stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)
    if done.returncode != 0 or not path.exists():
        raise Missing(f"micromamba did not install {tool.program} from {tool.package} "
                      f"(status {done.returncode}):\n{done.stdout[-2000:]}")
    return path


@functools.cache
def locate(name):
    """A program's path: from KUBEBUILDER_ASSETS, PATH or, if it is in TOOLS, conda-forge.

    Raises Missing. Tests call require() instead.
    """
    tool = TOOLS.get(name, Tool(name, package=""))
    for folders in (os.environ.get("KUBEBUILDER_ASSETS"), os.environ.get("PATH")):
        path = folders and shutil.which(tool.program, path=folders)
        if path and _suits(path, tool):
            return path
    if not tool.package:
        raise Missing(f"{name} is not on PATH; scripts/test installs it")
    return str(_install(tool))


def unavailable(reason):
    """Skips the test, or fails it under CI=true, where a skip would hide a gap."""
    if os.environ.get("CI") == "true":
        pytest.fail(reason, pytrace=False)
    pytest.skip(reason)


def require(name):
    """As locate(), but a missing program makes the test unavailable()."""
    try:
        return locate(name)
    except Missing as missing:
        reason = str(missing)
    unavailable(reason)


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit("usage: tools.py NAME")
    try:
        print(locate(sys.argv[1]))
    except Missing as error:
        sys.exit(str(error))
