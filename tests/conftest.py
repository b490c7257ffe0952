"""Fixtures that every suite shares."""

import os
from pathlib import Path

import pytest

from support import ROOT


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
