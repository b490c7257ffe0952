"""The binary as users get it, from a copy of the source that is gone by the time it runs."""

import os
import shutil

import pytest

from support import ROOT, tools
from support.pods import container, pod, review
from support.process import run
from support.server import Server

SOURCE = ("CMakeLists.txt", "chart", "cmake", "packaging", "policies", "src")
DELIVERED = ("share/man/man1/gpugate.1*", "share/bash-completion/completions/gpugate",
             "share/gpugate/policy.schema.json")


@pytest.fixture(scope="module")
def delivered(tmp_path_factory):
    folder = tmp_path_factory.mktemp("delivered")
    source, build = folder / "source", folder / "source/build"
    source.mkdir()
    run("cp", "-r", *(ROOT / name for name in SOURCE), source)
    run("cmake", "-S", source, "-B", build)
    run("cmake", "--build", build, "--parallel", os.cpu_count(), timeout=900)
    run("cmake", "--install", build, "--prefix", folder / "prefix")
    if shutil.which("dpkg-shlibdeps"):
        run("cpack", "-B", folder / "package", cwd=build)
    shutil.rmtree(source)
    return folder


@pytest.fixture
def package(delivered):
    tools.require("dpkg-shlibdeps")
    [found] = (delivered / "package").glob("gpugate_*.deb")
    return found


@pytest.fixture(params=["cmake --install", "deb"])
def prefix(request, delivered, tmp_path):
    if request.param != "deb":
        return delivered / "prefix"
    run("dpkg-deb", "--extract", request.getfixturevalue("package"), tmp_path / "root")
    return tmp_path / "root/usr"


def test_installed_binary_serves_and_checks(prefix, tmp_path):
    binary = prefix / "bin/gpugate"
    with Server(binary, tmp_path, ["kops"], cwd=tmp_path) as server:
        answer = server.review("/mutate", review(pod(container(gpus=1))))
    assert answer["auditAnnotations"] == {"profiles": "gpu,nvidia-runtime"}

    suites = prefix / "share/gpugate/policies/tests"
    checked = run(binary, "check", suites / "pods/privileged.yaml", check=False, cwd=tmp_path)
    assert (checked.returncode, checked.stdout.split()[0]) == (1, "refused")
    assert run(binary, "test", suites, cwd=tmp_path).stdout.endswith(" passed, 0 failed\n")
    assert [pattern for pattern in DELIVERED if not list(prefix.glob(pattern))] == []


def test_kubectl_finds_it_as_a_plugin(prefix):
    done = run(tools.require("kubectl"), "gpugate", "audit", "--help",
               env={**os.environ, "PATH": str(prefix / "bin")})
    assert "Usage: kubectl gpugate audit" in done.stdout


def test_package_depends_on_the_libraries(package):
    depends = run("dpkg-deb", "--field", package, "Depends").stdout
    for library in ("libmicrohttpd", "libgnutls", "libssl", "libjansson", "libyaml", "libcurl"):
        assert library in depends
