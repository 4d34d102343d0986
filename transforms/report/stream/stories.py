"""Choose the stories that the page carries, and count their posts in each period."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from transforms.output import schemas
from transforms.output.merges import followed
from transforms.report.stream.periods import Periods
from transforms.report.stream.rows import RunRows
from transforms.report.stream.sums import CellSums
from transforms.report.stream.wording import WORDING, describe_wording, milliseconds, scores_of
from transforms.report.texts import KEYWORD_CHARACTERS, shown_texts

MAX_STORIES = 4000  # apart from those that the page needs for an entry or an alert
MAX_ILLUSTRATED = 1500
MAX_MERGES = 10_000
_DATES = ("began", "peak", "ended")
_COLUMNS = ["topic_id", "score", "size", "authors", *_DATES, *WORDING]


def choose_stories(
    rows: RunRows, entries: pa.Table, alerts: pa.Table, most: int
) -> tuple[pa.Table, bool]:
    """The most important first. Also says whether all of them fit."""
    names = list(dict.fromkeys(["ended", "key", *_COLUMNS]))
    stories, is_complete = schemas.STORIES.empty_table().select(names), True
    needed = np.union1d(entries["topic_id"], alerts["topic_id"].drop_null()).astype(np.int64)
    present = _present(rows)
    for batch in rows.batches("stories", _COLUMNS):
        if present is not None:
            batch = batch.filter(np.isin(batch["topic_id"], present))
        stories = pa.concat_tables([stories, batch])
        order = _by_importance(stories)
        is_kept = (np.arange(len(order)) < most) | np.isin(stories["topic_id"], needed)[order]
        stories, is_complete = stories.take(order[is_kept]), is_complete and bool(is_kept.all())
    if len(missing := _stand_ins(entries, stories)):
        stories = pa.concat_tables([stories, missing], promote_options="default")
        stories = stories.take(_by_importance(stories))
    return stories, is_complete


def describe_stories(
    rows: RunRows, periods: Periods, stories: pa.Table, detail: float
) -> dict[str, object]:
    ids = stories["topic_id"].combine_chunks()
    cells, posts = _count_posts(rows, periods, ids)
    gone = rows.merges[:, 0]
    into = pc.index_in(followed(gone, rows.merges), ids)
    latest = np.flatnonzero(into.is_valid())[-MAX_MERGES:]
    return {
        "id": ids.cast(pa.string()).to_pylist(),  # a JavaScript number would round them
        "key": shown_texts(stories["key"], KEYWORD_CHARACTERS),
        **{name: milliseconds(stories[name]) for name in _DATES},
        **{name: stories[name].to_pylist() for name in ("size", "authors")},
        **describe_wording(stories, int(MAX_ILLUSTRATED * detail)),
        "ends": np.searchsorted(cells // len(periods.starts), np.arange(len(ids)), "right"),
        "period": cells % len(periods.starts),
        "posts": posts,
        "mergedId": gone[latest].astype(str).tolist(),
        "mergedInto": into.take(latest).to_pylist(),
    }


def _present(rows: RunRows) -> NDArray[np.int64] | None:
    """The stories that have posts within the scope's times, if it has any."""
    if not (rows.scope.since or rows.scope.until):
        return None
    ids = np.empty(0, np.int64)
    for batch in rows.batches("timeline", ["topic_id"]):
        ids = np.union1d(ids, batch["topic_id"])
    return ids


def _by_importance(stories: pa.Table) -> NDArray[np.intp]:
    return np.lexsort((stories["topic_id"].to_numpy(), -scores_of(stories)))


def _stand_ins(entries: pa.Table, stories: pa.Table) -> pa.Table:
    """A topic with no row in `stories/` is told by its best entry, and the page dates it.

    Those are the topics of format 1, and during a run those newer than the last checkpoint.
    """
    lacking = entries.filter(~np.isin(entries["topic_id"], stories["topic_id"]))
    lacking = lacking.take(_by_importance(lacking))
    best = np.unique(lacking["topic_id"], return_index=True)[1]
    return lacking.take(best).select(["key", "topic_id", "score", *WORDING])


def _count_posts(
    rows: RunRows, periods: Periods, ids: pa.Array
) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
    """By story and period. Where `timeline/` has no count, as before format 2, `topics/` may."""
    found = []
    for dataset, column in [("timeline", "posts"), ("topics", "size")]:
        sums = CellSums()
        for batch in rows.batches(dataset, ["topic_id", column]):
            batch, period = periods.locate(batch.filter(pc.is_in(batch["topic_id"], ids)))
            story = pc.index_in(batch["topic_id"], ids).to_numpy().astype(np.int64)
            sums.add(story * len(periods.starts) + period, batch[column].to_numpy())
        found.append(sums.totals())
    cells, places = np.unique(np.concatenate([own for own, _ in found]), return_inverse=True)
    posts = np.zeros(len(cells), np.int64)
    np.maximum.at(posts, places, np.concatenate([own for _, own in found]))
    return cells[posts > 0], posts[posts > 0]
