"""Builds the Dockerfile with buildah, needing neither a daemon nor a registry. Needs root."""

import contextlib
import fcntl
import functools
import os
import platform
import tempfile
import zlib
from pathlib import Path

from support import ROOT, tools
from support.process import run

STORE = tools.CACHE.parent / "gpugate-images"
BASE = "docker.io/library/debian:bookworm-slim"
REPOSITORY = "localhost/gpugate"
BUSYBOX = "localhost/busybox:1"
NATIVE = "arm64" if platform.machine() == "aarch64" else "amd64"


def buildah(*arguments, check=True):
    if os.geteuid() != 0:
        tools.unavailable("building images needs root")
    return run(tools.require("buildah"), "--root", STORE / "images", "--runroot", STORE / "run",
               *arguments, check=check, timeout=1500,
               env={**os.environ, "BUILDAH_ISOLATION": "chroot"})


@contextlib.contextmanager
def container(name):
    """A working container made from an image, for `buildah run` or `buildah mount`."""
    found = name if name == "scratch" else buildah("images", "--quiet", name).stdout.strip()
    box = buildah("from", "--pull-never", found).stdout.strip()
    try:
        yield box
    finally:
        buildah("rm", box)


@contextlib.contextmanager
def _turn(name):
    """Workers share the store, so they take turns at making an image."""
    STORE.mkdir(parents=True, exist_ok=True)
    with open(STORE / f"{zlib.crc32(name.encode()):x}.lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        yield


def _from_scratch(name, source, destination, *configuration):
    with container("scratch") as box:
        buildah("add", box, source, destination)
        buildah("config", *configuration, box)
        buildah("commit", box, name)


@_turn(BASE)
def _ensure_base():
    """Makes a stand-in for the Dockerfile's base image from the same Debian packages."""
    if buildah("inspect", "--type", "image", BASE, check=False).returncode == 0:
        return
    with tempfile.TemporaryDirectory() as folder:
        archive = Path(folder) / "base.tar"
        run(tools.require("mmdebstrap"), "--variant=minbase", "bookworm", archive, timeout=900)
        _from_scratch(BASE, archive, "/", "--env", "PATH=/usr/sbin:/usr/bin:/sbin:/bin")


@functools.cache
def build(architecture=NATIVE, stage=None, source=ROOT):
    """The name of an image, by default built from the checkout and for this machine."""
    _ensure_base()
    name = f"{REPOSITORY}:{stage or 'test'}-{architecture}-{zlib.crc32(bytes(source)):x}"
    with _turn(architecture):
        # Debian 12's buildah does not set BUILDPLATFORM itself.
        buildah("build", "--layers", "--pull-never", "--tag", name, "--build-arg", "WERROR=ON",
                f"--platform=linux/{architecture}", "--build-arg", f"BUILDPLATFORM=linux/{NATIVE}",
                *(["--target", stage] if stage else []), source)
    return name


@functools.cache
@_turn(BUSYBOX)
def busybox():
    """The name of an image that holds /bin/busybox and, left alone, sleeps. As CUDA's images do,
    it asks for every GPU."""
    if not Path("/bin/busybox").exists():
        tools.unavailable("/bin/busybox is missing; scripts/test --all installs it")
    _from_scratch(BUSYBOX, "/bin/busybox", "/bin/busybox", "--user", "65535",
                  "--env", "NVIDIA_VISIBLE_DEVICES=all",
                  "--entrypoint", '["/bin/busybox", "sleep", "86400"]')
    return BUSYBOX


def export(name, archive):
    """Writes an image in the form of `docker save`."""
    buildah("push", name, f"docker-archive:{archive}:{name}")
