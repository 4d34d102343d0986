"""Choose the rows of `topics/` that the page carries.

An entry is one topic in one period: its best-scored row there.
"""

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from transforms.output import schemas
from transforms.report.stream.periods import Periods
from transforms.report.stream.rows import RunRows, microseconds
from transforms.report.stream.wording import WORDING, describe_wording, scores_of

MAX_ENTRIES = 10_000
MAX_ILLUSTRATED = 1000  # entries with example posts
_COLUMNS = ["topic_id", "rank", "score", "trend", *WORDING]


def choose_entries(rows: RunRows, periods: Periods, most: int) -> tuple[pa.Table, bool]:
    """Every period's first, then every second, and so on. Also says whether all of them fit."""
    entries = schemas.STREAM_TOPICS.empty_table().select(["slot_start", "key", *_COLUMNS])
    is_complete = True
    for batch in rows.batches("topics", _COLUMNS):
        candidates, period = periods.locate(pa.concat_tables([entries, batch]))
        topic, key = candidates["topic_id"].to_numpy(), periods.key_places(candidates)
        slot, rank = microseconds(candidates["slot_start"]), candidates["rank"].to_numpy()
        order = np.lexsort((topic, rank, slot, -scores_of(candidates)))
        order = order[_places(period[order], topic[order]) == 0]
        period, key = period[order], key[order]
        place = np.where(key < len(periods.keys), _places(period, key), _places(period))
        entries = candidates.take(order[np.argsort(place, kind="stable")[:most]])
        is_complete &= len(order) <= most
    return entries, is_complete


def describe_entries(
    entries: pa.Table, periods: Periods, stories: pa.Table, detail: float
) -> dict[str, object]:
    ids = stories["topic_id"].to_numpy()
    by_id = np.argsort(ids)
    return {
        "story": by_id[np.searchsorted(ids, entries["topic_id"].to_numpy(), sorter=by_id)],
        "period": periods.locate(entries)[1],
        "rank": entries["rank"].to_pylist(),
        "trend": entries["trend"].to_pylist(),
        **describe_wording(entries, int(MAX_ILLUSTRATED * detail)),
    }


def _places(*groups: NDArray[np.integer]) -> NDArray[np.intp]:
    """For each row, how many earlier rows agree with it in all the `groups` columns."""
    order = np.lexsort(groups)
    rows = np.arange(len(order))
    differs = np.any([group[order] != np.roll(group[order], 1) for group in groups], axis=0)
    places = np.empty_like(rows)
    places[order] = rows - np.maximum.accumulate(rows * differs)
    return places
