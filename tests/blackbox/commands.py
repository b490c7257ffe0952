"""Runs the commands in a test's own folder."""

import contextlib
import json
import os
import pty
import subprocess

import yaml

from support.process import run
from support.server import policy_flags


class Commands:
    def __init__(self, binary, folder):
        self.binary, self.folder = binary, folder

    def __call__(self, *words, policies=(), status=0, **options):
        """Fails unless the command exits with `status`; None takes 0 or 1."""
        done = run(self.binary, *words, *policy_flags(policies, self.folder), check=False,
                   cwd=self.folder, **options)
        assert done.returncode in ((0, 1) if status is None else (status,)), (
            f"status {done.returncode}\n{done.stdout[-3000:]}{done.stderr[-3000:]}")
        return done

    def error(self, *words, **options):
        """The one line on standard error with which a command must fail, with status 2."""
        lines = self(*words, status=2, **options).stderr.splitlines()
        assert len(lines) == 1, lines
        return lines[0]

    def results(self, *words, status=None, **options):
        done = self("check", "-o", "json", *words, status=status, **options)
        return json.loads(done.stdout)["results"]

    def write(self, name, *content):
        """Writes bytes, text, or objects as YAML documents, and returns `name`."""
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        data = content[0]
        if not isinstance(data, (bytes, str)):
            data = yaml.safe_dump_all(json.loads(json.dumps(content)), sort_keys=False)
        path.write_bytes(data.encode() if isinstance(data, str) else data)
        return name

    @contextlib.contextmanager
    def on_terminal(self, *words, stdout=None, **variables):
        """Gives the process, whose input is a pipe, and its terminal's other end."""
        screen, terminal = pty.openpty()
        environment = {name: value for name, value in os.environ.items() if name != "NO_COLOR"}
        with subprocess.Popen([self.binary, *words], cwd=self.folder, stdin=subprocess.PIPE,
                              stdout=stdout or terminal, stderr=terminal,
                              env={**environment, "TERM": "xterm", **variables}) as process:
            os.close(terminal)
            try:
                yield process, screen
            finally:
                os.close(screen)


def read_screen(screen):
    """All that is written to a terminal until its process exits."""
    shown = b""
    with contextlib.suppress(OSError):
        while more := os.read(screen, 65536):
            shown += more
    return shown.decode()
