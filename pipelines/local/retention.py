"""--retain: remove old posts from assignments/, and remember which times they were from."""

from contextlib import suppress
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from pipelines.local.identities import remember_parts
from pipelines.local.part_dates import dates_of_part, posts_path
from stateful.posts import BEGINNING
from stateful.settings import SECOND
from stateful.timing.clock import Clock
from stateful.timing.dates import wall_time
from stateful.timing.spans import moved_past, united
from transforms import files
from transforms.output.datasets import read_part, write_part
from transforms.sources import times_of

REMOVAL_NOTE = (
    "--retain removes old posts from assignments/, so exports and joins of posts lack them. "
    "Stories and counts keep them."
)
_LONGEST_STEP = 3_600 * SECOND


@dataclass
class Retention:
    """Keeps a `span` of posts, or all if that is 0. `expired` has the times that it has cleared."""

    span: int
    expired: NDArray[np.int64]
    _horizon: int = BEGINNING

    def has_expired(self, dates: NDArray[np.int64]) -> NDArray[np.bool_]:
        return moved_past(self.expired, dates) > dates

    def advance(self, clock: Clock) -> int | None:
        """The time before which posts are to go, if it has moved on by a step.

        It never passes the wall clock's, so posts with dates to come cannot clear the run.
        """
        if not self.span or clock.time == BEGINNING:
            return None
        step = min(self.span // 10, _LONGEST_STEP)
        horizon = (min(clock.time, wall_time()) - self.span) // step * step
        if horizon == self._horizon:
            return None
        self._horizon, dated = horizon, clock.dated
        self.expired = united(self.expired, np.minimum(dated[dated[:, 0] < horizon], horizon))
        return horizon


def remove_posts(folder: str, part_dates: NDArray[np.int64], horizon: int) -> NDArray[np.int64]:
    """Clear the closed parts of posts before a time. Return the dates that they then span."""
    part_dates, last = part_dates.copy(), len(part_dates) - 1
    firsts, ends = part_dates.T
    old = np.flatnonzero((firsts < horizon) & (firsts < ends)).tolist()
    remember_parts(folder, old)
    for part in old:
        if ends[part] > horizon or part == last:  # a dataset always has a file
            with suppress(FileNotFoundError):
                rows = read_part(posts_path(folder, part))
                write_part(
                    folder, "assignments", f"{part:06}", rows.filter(times_of(rows) >= horizon)
                )
        else:
            files.delete(posts_path(folder, part))
        # One that is left empty is still to be deleted, when it is no longer the last.
        kept = dates_of_part(folder, part)
        part_dates[part] = (horizon - 1, horizon) if part == last and kept == (0, 0) else kept
    return part_dates
