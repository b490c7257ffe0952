"""Running programs, and waiting for what they do."""

import os
import random
import shlex
import socket
import subprocess
import time
from pathlib import Path


def run(*command, input=None, check=True, timeout=300, **options):
    """Runs a command to its end. With `check`, a failure shows all that it printed."""
    command = [str(word) for word in command]
    done = subprocess.run(command, input=input or "", capture_output=True, text=True,
                          timeout=timeout, **options)
    if check and done.returncode != 0:
        raise AssertionError(
            f"status {done.returncode} from: {' '.join(command)}\n{done.stdout}{done.stderr}")
    return done


def launcher(path, *command):
    """Writes a program at `path` that runs `command` with its own arguments added."""
    path.write_text(f'#!/bin/sh\nexec {shlex.join(map(str, command))} "$@"\n')
    path.chmod(0o755)
    return path


def _pauses(longest):
    """Most of what tests wait for comes within milliseconds."""
    pause = longest / 16
    while True:
        yield pause
        pause = min(pause * 1.5, longest)


def wait_for(condition, what, timeout=120, interval=0.1):
    """Calls `condition` until it gives something true, and returns that."""
    deadline, pauses = time.monotonic() + timeout, _pauses(interval)
    while not (result := condition()):
        if time.monotonic() > deadline:
            raise TimeoutError(f"waited {timeout} s for {what}")
        time.sleep(next(pauses))
    return result


def eventually(observe, expected, timeout=60):
    """Asserts that `observe()` comes to equal `expected`."""
    deadline, pauses = time.monotonic() + timeout, _pauses(0.2)
    while (seen := observe()) != expected:
        assert time.monotonic() < deadline, f"expected {expected!r}\n but saw {seen!r}"
        time.sleep(next(pauses))


_ports_given = set()


def free_port():
    """An unused loopback port, below those that the kernel gives to outgoing connections.

    Workers that run side by side never choose the same one.
    """
    worker = int(os.environ.get("PYTEST_XDIST_WORKER", "gw0").removeprefix("gw"))
    workers = int(os.environ.get("PYTEST_XDIST_WORKER_COUNT", 1))
    while True:
        port = random.SystemRandom().randrange(12000 + worker, 32000, workers)
        with socket.socket() as probe:
            try:
                probe.bind(("127.0.0.1", port))
            except OSError:
                continue
        if port not in _ports_given:
            _ports_given.add(port)
            return port


class Daemon:
    """A background program that writes to `log` and dies with the thread that started it."""

    def __init__(self, command, log, **options):
        self.log = Path(log)
        with open(self.log, "ab") as output:
            self.process = subprocess.Popen(
                ["setpriv", "--pdeathsig", "KILL", *map(str, command)],
                stdin=subprocess.DEVNULL, stdout=output, stderr=output, **options)

    def tail(self, lines=15):
        return "\n".join(self.log.read_text(errors="replace").splitlines()[-lines:])

    def wait_for(self, condition, what, timeout=120):
        """As wait_for(), but gives up at once if the program exits, and shows its log."""
        def checked():
            if self.process.poll() is not None:
                raise RuntimeError(f"exit status {self.process.returncode} while waiting for "
                                   f"{what}; {self.log} ends:\n{self.tail()}")
            return condition()

        try:
            return wait_for(checked, what, timeout)
        except TimeoutError as error:
            raise TimeoutError(f"{error}; {self.log} ends:\n{self.tail()}") from None

    def stop(self):
        self.process.kill()
        self.process.wait()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.stop()
