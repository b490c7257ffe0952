"""The manifests and recorded reviews under tests/data."""

import yaml

from support import ROOT

DATA = ROOT / "tests" / "data"
SAMPLES = DATA / "samples"


def objects_in(text):
    return [found for found in yaml.safe_load_all(text) if found]


def sample(name):
    return objects_in((SAMPLES / f"{name}.yaml").read_text())
