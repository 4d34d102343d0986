"""Choose the rows of a stream run that its page carries, in memory that does not follow the run.

An entry is one topic in one period: its best-scored row of topics/ there, with its posts summed.
"""

import math
from collections import Counter

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from transforms.output.datasets import read_parts
from transforms.report.periods import Periods, Scope, find_periods, microseconds, read_topics
from transforms.report.texts import KEYWORD_CHARACTERS, clip, shown_examples, shown_keywords

MAX_ENTRIES = 20_000
MAX_ILLUSTRATED = 3000  # entries with example posts
_ILLUSTRATED_PER_HEADLINE = 3
_KEYWORDS = 12
_SCORE_DECIMALS = 4
_MAX_SCORE = 1e300  # JSON has no infinity, and this can still be rounded
_ENTRY_COLUMNS = ["topic_id", "rank", "score", "trend", "first_seen", "keywords", "examples"]


def build_timeline(folder: str, scope: Scope, detail: float) -> dict[str, object] | None:
    """What static/timeline.js reads, or None before the first slot. Times are in milliseconds."""
    periods = find_periods(folder, scope)
    if periods is None:
        return None
    entries = None
    for batch in read_topics(folder, scope, _ENTRY_COLUMNS):
        candidates = batch if entries is None else pa.concat_tables([entries, batch])
        entries = _best_entries(candidates, periods, math.ceil(MAX_ENTRIES * detail))
    if entries is None:
        return None

    entries, period, _ = periods.locate(entries)
    topic_ids, first_entry, topic = np.unique(
        entries["topic_id"].to_numpy(), return_index=True, return_inverse=True
    )
    posts, sizes, complete = _count_posts(folder, scope, periods, topic_ids, topic, period)
    keys = entries["key"].take(first_entry).to_pylist()
    shown_key = {key: key and clip(key, KEYWORD_CHARACTERS) for key in {*keys, *periods.keys}}
    return {
        "slotLength": periods.slot_length / 1000,
        "periodLength": periods.length / 1000,
        "starts": (periods.starts // 1000).tolist(),
        "posts": posts.sum(axis=0).tolist(),
        "keyCount": periods.key_count,
        "keys": [
            {"name": shown_key[key], "posts": key_posts.tolist()}
            for key, key_posts in zip(periods.keys, posts, strict=False)
        ],
        "complete": complete,
        "topics": {
            "id": list(map(str, topic_ids.tolist())),  # a JavaScript number would round them
            "key": [shown_key[key] for key in keys],
            "firstSeen": (microseconds(entries["first_seen"])[first_entry] // 1000).tolist(),
            **_merges(folder, topic_ids),
        },
        "entries": {
            "topic": topic.tolist(),
            "period": period.tolist(),
            "rank": entries["rank"].to_pylist(),
            "size": sizes.tolist(),
            "score": _scores(entries).round(_SCORE_DECIMALS).tolist(),
            "trend": entries["trend"].to_pylist(),
            "keywords": shown_keywords(entries["keywords"], _KEYWORDS),
            "examples": _examples(entries, int(MAX_ILLUSTRATED * detail)),
        },
    }


def _best_entries(rows: pa.Table, periods: Periods, most: int) -> pa.Table:
    """One row for each topic and period: every period's first, then every second, and so on."""
    rows, period, key = periods.locate(rows)
    topic = rows["topic_id"].to_numpy()
    order = np.lexsort((topic, microseconds(rows["slot_start"]), -_scores(rows)))
    order = order[_places(period[order], topic[order]) == 0]
    period, key = period[order], key[order]
    place = np.where(key >= 0, _places(period, key), _places(period))
    return rows.take(order[np.argsort(place, kind="stable")[:most]])


def _scores(rows: pa.Table) -> NDArray[np.float64]:
    return np.nan_to_num(rows["score"].to_numpy(), posinf=_MAX_SCORE, neginf=-_MAX_SCORE)


def _places(*groups: NDArray[np.integer]) -> NDArray[np.intp]:
    """For each row, how many earlier rows agree with it in all the `groups` columns."""
    order = np.lexsort(groups)
    rows = np.arange(len(order))
    differs = np.any([group[order] != np.roll(group[order], 1) for group in groups], axis=0)
    places = np.empty_like(rows)
    places[order] = rows - np.maximum.accumulate(rows * differs)
    return places


def _count_posts(
    folder: str,
    scope: Scope,
    periods: Periods,
    topic_ids: NDArray[np.int64],
    entry_topics: NDArray[np.intp],
    entry_periods: NDArray[np.intp],
) -> tuple[NDArray[np.int64], NDArray[np.int64], bool]:
    """Posts by key (all unlisted keys last) and period, posts by entry, and whether every row of
    topics/ is in an entry."""
    posts = np.zeros((len(periods.keys) + 1, len(periods.starts)), np.int64)
    sizes = np.zeros(len(entry_topics), np.int64)
    entry_cells = pa.array(entry_topics * len(periods.starts) + entry_periods)
    complete = True
    for batch in read_topics(folder, scope, ["topic_id", "rank", "size", "slot_posts"]):
        batch, period, key = periods.locate(batch)
        is_leader = batch["rank"].to_numpy() == 1
        np.add.at(posts, (key, period), batch["slot_posts"].to_numpy() * is_leader)
        topic = pc.index_in(batch["topic_id"], pa.array(topic_ids)).cast(pa.int64())
        entry = pc.index_in(pc.add(pc.multiply(topic, len(periods.starts)), period), entry_cells)
        np.add.at(
            sizes, entry.drop_null().to_numpy(), batch["size"].filter(entry.is_valid()).to_numpy()
        )
        complete &= not entry.null_count
    return posts, sizes, complete


def _examples(entries: pa.Table, most: int) -> dict[int, list[str]]:
    """Examples for the strongest entries, which become headlines, and then for the foremost."""
    strongest = np.argsort(-_scores(entries), kind="stable")[: most // _ILLUSTRATED_PER_HEADLINE]
    rest = np.setdiff1d(np.arange(len(entries)), strongest)[: most - len(strongest)]
    chosen = np.union1d(strongest, rest)
    return dict(zip(chosen.tolist(), shown_examples(entries["examples"].take(chosen)), strict=True))


def _merges(folder: str, topic_ids: NDArray[np.int64]) -> dict[str, object]:
    """By the id of a topic on the page: what it merged into and when, and how many it took in."""
    shown = pa.array(topic_ids)
    merged_into = {}
    absorbed: Counter[str] = Counter()
    for part in read_parts(folder, "merges", ["time", "topic_id", "merged_into"]):
        ended = part.filter(pc.is_in(part["topic_id"], shown))
        for time, topic, survivor in zip(
            (microseconds(ended["time"]) // 1000).tolist(),
            ended["topic_id"].to_pylist(),
            ended["merged_into"].to_pylist(),
            strict=True,
        ):
            merged_into[str(topic)] = {"id": str(survivor), "time": time}
        survivors = part["merged_into"].filter(pc.is_in(part["merged_into"], shown))
        for found in pc.value_counts(survivors).to_pylist():
            absorbed[str(found["values"])] += found["counts"]
    return {"mergedInto": merged_into, "absorbed": dict(sorted(absorbed.items()))}
