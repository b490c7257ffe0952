"""Fixtures that every suite shares."""

import os
from pathlib import Path

import pytest

from support import ROOT


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(config, items):
    """Under `--dist loadgroup` a folder stays with one worker, as its tests share a cluster or the
    images. The longest starts first."""
    if not hasattr(config, "workerinput"):
        return
    for item in items:
        folder = item.path.parent.name
        item.add_marker(pytest.mark.xdist_group(item.path.stem if folder == "blackbox" else folder))
    items.sort(key=lambda item: item.path.parent.name != "node")


def binary(variable, preset):
    path = Path(os.environ.get(variable) or ROOT / "build" / preset / "gpugate").resolve()
    if not path.is_file():
        pytest.fail(f"no binary at {path}: build the {preset} preset, or set {variable}",
                    pytrace=False)
    return path


@pytest.fixture(scope="session")
def gpugate():
    """The path of the binary under test: by default the one with sanitizers."""
    return binary("GPUGATE", "debug")


@pytest.fixture(scope="session")
def gpugate_release():
    """The path of the optimised binary, for tests that sanitizers would distort."""
    return binary("GPUGATE_RELEASE", "release")
