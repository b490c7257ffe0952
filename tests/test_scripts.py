"""scripts/run, as someone with a new checkout meets it."""

import json
import re
import shutil

import pytest

from support import ROOT
from support.process import Daemon, free_port, run


@pytest.mark.slow
def test_run_builds_serves_and_prints_a_command_that_shows_a_mutation(tmp_path):
    checkout = tmp_path / "a checkout"
    shutil.copytree(ROOT, checkout, symlinks=True,
                    ignore=shutil.ignore_patterns(".git", "build", "certs", "tests"))
    with Daemon([checkout / "scripts" / "run", "--listen", f"127.0.0.1:{free_port()}"],
                tmp_path / "log") as script:
        script.wait_for(lambda: '"serving"' in script.tail(), "the server", timeout=600)
        [command] = re.findall(r"^  (cd .* curl .*)", script.log.read_text(), re.MULTILINE)
        patch = json.loads(run("bash", "-c", command).stdout)
    assert "nvidia-deviceplugin" in [operation.get("value") for operation in patch]
