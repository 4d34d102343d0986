"""Deliver each alert at least once, on a thread that the run never waits for.

An alert gets a file before the checkpoint that follows it, and loses that only once delivered.
"""

import json
import threading
import time
from collections import OrderedDict
from contextlib import suppress

import pyarrow as pa

from pipelines.monitoring.news import AlertMessage, alert_messages
from pipelines.monitoring.webhook import Undelivered, Webhook
from transforms import files
from transforms.feedback import log
from transforms.output.folder import CHECKPOINTS, RunFolder

FIRST_WAIT_SECONDS, LONGEST_WAIT_SECONDS = 1, 300
GRACE_SECONDS = 5  # at the end of a run, for each delivery; after a stop, for all of them


class Outbox:
    """With no `webhook`, alerts wait for a run that has one. `moving` keeps the folder in place."""

    def __init__(self, folder: RunFolder, moving: threading.Lock, webhook: Webhook | None) -> None:
        self._folder, self._moving, self._webhook = folder, moving, webhook
        names = [name for name in files.names_below(self._path()) if name.endswith(".json")]
        self._waiting = OrderedDict.fromkeys(names)
        self._changed, self._is_closed = threading.Condition(), False
        if webhook:
            threading.Thread(target=self._send, args=[webhook], name="webhook", daemon=True).start()

    def add(self, alerts: pa.Table) -> None:
        for time_raised, alert in zip(alerts["time"], alert_messages(alerts), strict=True):
            name = f"{time_raised.value:017}-{alert['id']}.json"
            files.write_atomically(self._path(name), json.dumps(alert).encode())
            with self._changed:
                self._waiting[name] = None
                self._changed.notify_all()

    def close(self, *, hurried: bool) -> None:
        """Wait for as long as alerts are getting through."""
        deadline = time.monotonic() + GRACE_SECONDS
        with self._changed:
            while self._webhook and (count := len(self._waiting)) and time.monotonic() < deadline:
                self._changed.wait(deadline - time.monotonic())
                if len(self._waiting) < count and not hurried:
                    deadline = time.monotonic() + GRACE_SECONDS
            self._is_closed = True
            self._changed.notify_all()
            if self._waiting:
                log.warning(
                    f"Alerts that have yet to reach the webhook: {len(self._waiting):,}. "
                    "--resume with --webhook sends them."
                )

    def _path(self, *name: str) -> str:
        return files.join(self._folder.path, CHECKPOINTS, "outbox", *name)

    def _send(self, webhook: Webhook) -> None:
        wait, is_failing = 0.0, False
        while name := self._next(wait):
            try:
                if alert := self._read(name):
                    webhook.post(alert)
            except (Undelivered, OSError) as error:
                if not (is_failing or self._is_closed):
                    log.warning(f"The webhook took no alert: {error}. Trying until it does.")
                wait, is_failing = max(FIRST_WAIT_SECONDS, 2 * wait), True
                if isinstance(error, Undelivered):
                    wait = max(wait, error.wait)
                    if error.is_own_fault:
                        with self._changed:
                            self._waiting.move_to_end(name)
                wait = min(wait, LONGEST_WAIT_SECONDS)
            else:
                self._strike(name)
                if is_failing and not self._waiting:
                    log.info("The webhook has had every alert.")
                wait, is_failing = 0, is_failing and bool(self._waiting)

    def _next(self, wait: float) -> str | None:
        with self._changed:
            self._changed.wait_for(lambda: self._is_closed, wait)
            self._changed.wait_for(lambda: self._is_closed or self._waiting)
            return None if self._is_closed else next(iter(self._waiting))

    def _read(self, name: str) -> AlertMessage | None:
        """A user may give an alert up by deleting its file."""
        with self._moving, suppress(FileNotFoundError, ValueError):
            return json.loads(files.read_bytes(self._path(name)))
        return None

    def _strike(self, name: str) -> None:
        with self._moving, self._changed:
            if not self._is_closed:
                with suppress(OSError):  # it is then only sent once more
                    files.delete(self._path(name))
                del self._waiting[name]
                self._changed.notify_all()
