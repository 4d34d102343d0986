"""How many true topics a run found, and how well its keywords describe them."""

import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import NamedTuple

import pyarrow as pa
import pyarrow.compute as pc

from transforms.errors import UserError
from transforms.feedback import log
from transforms.metrics.truth import TrueTopic, stems
from transforms.output.datasets import read_dataset
from transforms.output.manifest import read_manifest

_DAY_MILLISECONDS = 86_400_000
_LEAST_SLOTS_FOR_GRID = 8  # fewer may lie on a coarser grid by mere chance


class ReportedTopic(NamedTuple):
    slot_start: datetime | None  # None for documents, which have no slots
    rank: int
    keywords: list[str]


@dataclass(frozen=True)
class Recall:
    """The keyword scores are micro-averaged over the true topics that were found."""

    k: int
    found: int
    true_topics: int
    topic_recall: float
    keyword_precision: float
    keyword_recall: float
    keyword_f: float


def recall_at(
    k: int, topics: Sequence[ReportedTopic], truth: Sequence[TrueTopic], words: int | None = None
) -> Recall:
    """Score the top `k` topics of each slot by their first `words` words."""
    by_slot: defaultdict[datetime | None, list[frozenset[str]]] = defaultdict(list)
    for topic in sorted(topics, key=lambda topic: topic.rank):
        if topic.rank <= k:
            for slot in {topic.slot_start, None}:
                by_slot[slot].append(stems(topic.keywords, words))
    has_slots = any(topic.slot_start for topic in topics)

    found = right_words = shown_words = matched_groups = all_groups = 0
    for true in truth:
        candidates = by_slot[true.slot_start if has_slots else None]
        if shown := next(filter(true.is_named_by, candidates), None):
            groups = true.required + true.optional
            matches = [[synonym for synonym in group if synonym <= shown] for group in groups]
            found += 1
            right_words += len({word for group in matches for match in group for word in match})
            shown_words += len(shown)
            matched_groups += sum(map(bool, matches))
            all_groups += len(groups)
    if not found:
        return Recall(k, 0, len(truth), 0.0, 0.0, 0.0, 0.0)
    precision, recall = right_words / shown_words, matched_groups / all_groups
    f = 2 * precision * recall / (precision + recall)
    return Recall(k, found, len(truth), found / len(truth), precision, recall, f)


def read_found_topics(folder: str, truth: Sequence[TrueTopic]) -> list[ReportedTopic]:
    """The topics of a run that could match the truth. Those of documents rank by size."""
    manifest = read_manifest(folder)
    if manifest.pipeline != "stream":
        topics = read_dataset(folder, "topics", ["topic_id", "size", "keywords"])
        ranked = topics.sort_by([("size", "descending"), ("topic_id", "ascending")])["keywords"]
        return [
            ReportedTopic(None, rank, words) for rank, words in enumerate(ranked.to_pylist(), 1)
        ]

    topics = read_dataset(folder, "topics", ReportedTopic._fields)
    starts = {true.slot_start for true in truth if true.slot_start}
    if starts:
        _check_slots(starts, manifest.settings["timeslot"])
    if all(true.slot_start for true in truth):
        wanted = pa.array(starts, topics["slot_start"].type)
        topics = topics.filter(pc.is_in(topics["slot_start"], wanted))
        if not topics:
            raise UserError(
                f"{folder} has no topics in any slot of the truth, which begins on "
                f"{min(starts):%Y-%m-%d}. Give the truth of this run's posts."
            )
    return [ReportedTopic(**row) for row in topics.to_pylist()]


def _check_slots(starts: set[datetime], timeslot: float) -> None:
    """A truth file does not give its slots' length, but their starts limit what it can be."""
    grid = math.gcd(*(round(start.timestamp() * 1000) for start in starts))
    slot = round(timeslot * 1000)
    if grid % slot:
        fitting = math.gcd(grid, _DAY_MILLISECONDS) / 1000
        raise UserError(
            f"The truth's slots do not start where this run's slots of {timeslot:g}s do. "
            f"Run again with their length, such as --timeslot {fitting:g}s."
        )
    if grid > slot and len(starts) >= _LEAST_SLOTS_FOR_GRID:
        log.warning(
            f"The truth's slots seem to last {grid / 1000:g}s and this run's last {timeslot:g}s, "
            "so only the start of each is scored. Run again with that --timeslot."
        )
