"""How work in any layer tells the user what it is doing, without knowing about terminals."""

import logging
from collections.abc import Callable
from contextvars import ContextVar

log = logging.getLogger("topictide")

ProgressListener = Callable[[str, float, float | None], None]

# Module state, because Beam copies each DoFn and a listener cannot be copied with it.
progress_listeners: list[ProgressListener] = []


def report_progress(task: str, done: float, total: float | None) -> None:
    """Say that `done` of `total` units of a task, such as "Clustering posts", are finished."""
    for listener in progress_listeners:
        listener(task, done, total)


_relay: ContextVar[Callable[[logging.LogRecord], None] | None] = ContextVar("relay", default=None)


def relay_notes(send: Callable[[logging.LogRecord], None]) -> None:
    """On a worker, whose log no user reads: from now on, send this thread's notes elsewhere."""
    _relay.set(send)
    log.setLevel(logging.INFO)
    log.addFilter(_is_kept_here)


def _is_kept_here(record: logging.LogRecord) -> bool:
    if send := _relay.get():
        send(record)
    return not send
