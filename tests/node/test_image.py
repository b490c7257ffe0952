"""The image, for both architectures. The one that is not this machine's runs under qemu-user."""

import json
import os
import re
from pathlib import Path

import pytest

from support import ROOT, image, tools
from support.image import buildah
from support.process import run

MAX_BYTES = 25_000_000
QEMU = {"amd64": "qemu-x86_64", "arm64": "qemu-aarch64"}


@pytest.fixture(scope="module", params=QEMU)
def architecture(request):
    return request.param


@pytest.fixture(scope="module")
def root(architecture):
    with image.container(image.build(architecture)) as box:
        yield Path(buildah("mount", box).stdout.strip())


def files(root):
    return [path for path in root.rglob("*") if path.is_file() and not path.is_symlink()]


def test_it_runs_as_a_numeric_user_other_than_root(architecture):
    config = json.loads(buildah("inspect", "--type=image", image.build(architecture)).stdout)
    assert config["OCIv1"]["architecture"] == architecture
    assert config["OCIv1"]["config"]["User"] == "65532:65532"


def test_it_is_small(architecture, tmp_path):
    image.export(image.build(architecture), tmp_path / "image.tar")
    size = (tmp_path / "image.tar").stat().st_size
    print(f"{architecture}: {size:,} bytes")
    assert size <= MAX_BYTES


def test_the_only_program_is_gpugate(root):
    assert [str(path.relative_to(root)) for path in files(root)
            if os.access(path, os.X_OK) and ".so." not in path.name] == ["usr/bin/gpugate"]


def test_packages_have_records_and_licences(root, architecture):
    records = {path.name: dict(re.findall(r"^(\S+): (.*)", path.read_text(), re.MULTILINE))
               for path in (root / "var/lib/dpkg/status.d").iterdir()}
    assert {"libc6", "libgnutls30", "libjansson4", "libmicrohttpd12", "libssl3", "libyaml-0-2",
            "libnettle8"} <= set(records)
    for name, record in records.items():
        assert (record["Package"], record["Architecture"]) == (name, architecture)
        assert record["Version"][0].isdigit()
        assert (root / "usr/share/doc" / name / "copyright").read_text()
    assert "ID=debian" in (root / "etc/os-release").read_text().splitlines()


def test_it_judges_a_pod_with_its_own_libraries(root, architecture):
    if architecture == image.NATIVE:
        command = ["chroot", "--userspec=1000680000:0", root, "/usr/bin/gpugate"]
    else:
        command = [tools.require(QEMU[architecture]), "-L", root, root / "usr/bin/gpugate"]
    done = run(*command, "check", "-o", "json", "-",
               input=(ROOT / "scripts" / "example-review.json").read_text())
    assert "tegra" in json.loads(done.stdout)["results"][0]["profiles"]


def test_the_unit_tests_pass_on_arm64():
    """They link the image's own objects, so this machine needs no foreign packages."""
    with image.container(image.build("arm64", "build")) as box:
        done = buildah(
            "run", "--volume", f"{ROOT}/tests:/src/tests:ro", box, "sh", "-ec", """
            apt-get update -q
            apt-get install -y -q --no-install-recommends check:arm64 qemu-user
            cmake /build -DGPUGATE_TESTS=ON -DCMAKE_CROSSCOMPILING_EMULATOR=qemu-aarch64
            cmake --build /build --parallel "$(nproc)"
            CK_TIMEOUT_MULTIPLIER=20 ctest --test-dir /build --parallel "$(nproc)" \\
              --output-on-failure --no-tests=error
            """)
    assert "100% tests passed" in done.stdout
