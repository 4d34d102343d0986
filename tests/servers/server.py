"""A program that serves a port for as long as a test needs it."""

import os
import signal
import socket
import subprocess
import time
from contextlib import suppress
from pathlib import Path

LOOPBACK = "127.0.0.1"
PATIENCE_SECONDS = 120


def free_port():
    with socket.socket() as probe:
        probe.bind((LOOPBACK, 0))
        return probe.getsockname()[1]


def wait_until(condition, what):
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not (result := condition()):
        if time.monotonic() > deadline:
            raise TimeoutError(f"Gave up waiting for {what}.")
        time.sleep(0.05)
    return result


class Server:
    """Runs from `start` to `stop` or `kill`, or for a `with` block. It can be started again.

    A subclass gives the `command`. The program runs in `folder`, where it also leaves its log.
    """

    def __init__(self, folder):
        self.folder = Path(folder)
        self.folder.mkdir(parents=True, exist_ok=True)
        self.host, self.port = LOOPBACK, free_port()
        self.environment = {}
        self.process = None
        self._log = self.folder / "log"

    @property
    def address(self):
        return f"{self.host}:{self.port}"

    def command(self):
        raise NotImplementedError

    def is_ready(self):
        with socket.socket() as probe:
            return probe.connect_ex((self.host, self.port)) == 0

    def log(self):
        return self._log.read_text(errors="replace")

    def start(self, *, wait=True):
        with self._log.open("w") as log:
            self.process = subprocess.Popen(
                [str(word) for word in self.command()],
                cwd=self.folder,
                env=os.environ | self.environment,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                start_new_session=True,
            )
        if wait:
            self.wait_until_ready()

    def wait_until_ready(self):
        name = type(self).__name__
        try:
            wait_until(lambda: self.process.poll() is not None or self.is_ready(), name)
            if self.process.poll() is not None:
                raise RuntimeError(f"{name} ended:\n{self.log()[-3000:]}")
        except BaseException:
            self.kill()
            raise

    def stop(self):
        """Shut it down in good order."""
        if self.process:
            self.process.terminate()
            with suppress(subprocess.TimeoutExpired):
                self.process.wait(PATIENCE_SECONDS)
        self.kill()

    def kill(self):
        """End it and its children at once, as a crash would."""
        if self.process:
            with suppress(ProcessLookupError):
                os.killpg(self.process.pid, signal.SIGKILL)
            self.process.wait()
        self.process = None

    def restart(self):
        self.stop()
        self.start()

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *_):
        self.kill()
