"""Rewrite a live run's run.json and report as it goes on, whether or not posts are coming."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from threading import Event, Thread

from transforms.feedback import log
from transforms.output.folder import RunFolder

FIRST_SECONDS, USUAL_SECONDS = 2.0, 15.0  # an open page loads itself again every 30
_MOST_OF_A_CORE = 0.05


@contextmanager
def heartbeat(folder: RunFolder, write_health: Callable[[], None]) -> Iterator[None]:
    ended = Event()
    thread = Thread(target=_beat, args=(folder, write_health, ended), name="heartbeat", daemon=True)
    thread.start()
    try:
        yield
    finally:
        ended.set()
        thread.join()


def _beat(folder: RunFolder, write_health: Callable[[], None], ended: Event) -> None:
    wait, report_due, has_failed = FIRST_SECONDS, 0.0, False
    while not ended.wait(wait):
        wait = min(2 * wait, USUAL_SECONDS)
        try:
            write_health()
            # An --overwrite's files are about to move.
            if folder.path == folder.home and time.monotonic() >= report_due:
                from transforms.report import write_report

                before = time.thread_time()
                write_report(folder.path)
                report_due = time.monotonic() + (time.thread_time() - before) / _MOST_OF_A_CORE
        except Exception as error:  # a page is not worth a feed
            if not has_failed:
                log.warning(f"The report could not be rewritten: {error}. The run goes on.")
            has_failed = True
