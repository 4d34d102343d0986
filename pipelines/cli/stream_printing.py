"""What the stream command prints: slots as they close, and the closing table."""

from datetime import datetime
from itertools import groupby
from threading import Event
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from pipelines.cli import terminal
from transforms.output.datasets import read_parts
from transforms.output.manifest import read_manifest

_LIVE_TOPICS = 5
_SUMMARY_ROWS = 20
_LEAST_SHARE = 0.05  # of the best score: below it is only chatter
_COLUMNS = ["slot_start", "key", "rank", "topic_id", "size", "trend", "keywords", "score"]


def print_slots(stop: Event, topics: pa.Table) -> None:
    """Plain lines, which also suit a log. The run stops cleanly if their reader has gone."""
    rows = topics.filter(pc.less_equal(topics["rank"], _LIVE_TOPICS)).to_pylist()
    lines = []
    for (start, key), slot in groupby(rows, lambda row: (row["slot_start"], row["key"])):
        ranked = list(slot)
        heading = f"{start:%Y-%m-%d %H:%M:%S} UTC", key, f"{ranked[0]['slot_posts']:,} posts"
        lines.append("  ".join(filter(None, heading)))
        lines += [
            f"  {row['rank']}. {' '.join(row['keywords'])} ({row['size']:,} posts, {row['trend']})"
            for row in ranked
        ]
    try:
        print("\n".join(map(terminal.printable, lines)), flush=True)
    except BrokenPipeError:
        terminal.discard_output()
        stop.set()


def print_summary(folder: str, *, with_topics: bool) -> None:
    manifest = read_manifest(folder)
    if with_topics and (rows := _strongest(folder)):
        keyed, seconds = bool(manifest.settings["key_field"]), manifest.settings["timeslot"]
        terminal.print_table(
            "The strongest topics, each at its peak",
            ["Slot (UTC)", *["Key"] * keyed, "Topic", "Posts", "Keywords"],
            (
                [
                    _when(row["slot_start"], seconds),
                    *[row["key"]] * keyed,
                    str(row["topic_id"]),
                    row["size"],
                    " ".join(row["keywords"]),
                ]
                for row in rows
            ),
        )
    if manifest.status == "stopped":
        print("Stopped. Add --resume to carry on.")
    terminal.print_outcome(folder, manifest.counts)


def _strongest(folder: str) -> list[dict[str, Any]]:
    parts = [
        part.take(pc.sort_indices(part, [("score", "descending")])[: 50 * _SUMMARY_ROWS])
        for part in read_parts(folder, "topics", _COLUMNS)
    ]
    topics = pa.concat_tables(parts).sort_by([("score", "descending")])
    # A stream's first slot has no past to be scored against, so its scores do not compare.
    is_first = pc.equal(topics["slot_start"], pc.min(topics["slot_start"]))
    opening, later = topics.filter(is_first), topics.filter(pc.invert(is_first))
    best: dict[int, dict[str, Any]] = {}
    for row in (later or opening)[: 20 * _SUMMARY_ROWS].to_pylist():
        best.setdefault(row["topic_id"], row)
    rows = list(best.values())[: _SUMMARY_ROWS - 1]
    rows = rows[:_LIVE_TOPICS] + [
        row for row in rows[_LIVE_TOPICS:] if row["score"] >= _LEAST_SHARE * rows[0]["score"]
    ]
    rows += opening[:1].to_pylist() if later else []
    return sorted(rows, key=lambda row: (row["slot_start"], row["key"] or "", row["rank"]))


def _when(start: datetime, timeslot: float) -> str:
    if timeslot % 86_400 == 0:
        return f"{start:%Y-%m-%d}"
    return f"{start:%Y-%m-%d %H:%M}" if timeslot % 60 == 0 else f"{start:%Y-%m-%d %H:%M:%S}"
