"""Servers and commands for the tests of the binary."""

import contextlib
import functools
import json
import shutil

import pytest

from blackbox.commands import Commands
from blackbox.webhook import Webhook
from support.process import run


@pytest.fixture(scope="session")
def certificates(gpugate, tmp_path_factory):
    folder = tmp_path_factory.mktemp("certificates")
    run(gpugate, "certs", "--dns", "localhost", "--ip", "127.0.0.1", "--out", folder)
    return folder


@pytest.fixture
def folder(certificates, tmp_path):
    """A test's own folder, with ca.crt, tls.crt and tls.key in it."""
    return shutil.copytree(certificates, tmp_path, dirs_exist_ok=True)


@pytest.fixture(scope="module")
def webhook(gpugate, certificates, tmp_path_factory):
    """webhook(POLICY...) is a server that the module's tests share."""
    with contextlib.ExitStack() as servers:
        @functools.cache
        def start(policies):
            own = shutil.copytree(certificates, tmp_path_factory.mktemp("webhook"),
                                  dirs_exist_ok=True)
            return servers.enter_context(Webhook(gpugate, own, json.loads(policies)))

        yield lambda *policies: start(json.dumps(policies))


@pytest.fixture
def cli(gpugate, tmp_path):
    return Commands(gpugate, tmp_path)
