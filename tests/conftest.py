"""Fixtures that every suite shares."""

import os
from pathlib import Path

import pytest

from support import ROOT

# What takes minutes starts first, so that no worker is left with it at the end.
LONGEST_FIRST = ["node", "cluster", "control", "chart", "test_connections", "test_namespace_watch",
                 "test_image", "stress", "test_promises"]


def group_of(path):
    """A folder's tests share a cluster or a build, but for the files that stand alone."""
    is_alone = path.parent.name == "blackbox" or path.stem in LONGEST_FIRST
    return path.stem if is_alone else path.parent.name


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(config, items):
    """Under `--dist loadgroup` each group stays with one worker."""
    if not hasattr(config, "workerinput"):
        return
    for item in items:
        item.add_marker(pytest.mark.xdist_group(group_of(item.path)))
    places = {group: place for place, group in enumerate(LONGEST_FIRST)}
    items.sort(key=lambda item: places.get(group_of(item.path), len(places)))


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
