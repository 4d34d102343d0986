"""What the stream command prints: slots as they close, and the closing table."""

import posixpath
from datetime import datetime
from itertools import groupby
from threading import Event
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from pipelines.cli import terminal
from transforms.output.datasets import read_parts
from transforms.output.manifest import read_manifest
from transforms.output.replacing import NEW_RUN

_LIVE_TOPICS = 5
_SUMMARY_ROWS = 20
_COLUMNS = ["began", "ended", "key", "topic_id", "size", "label", "score"]


def print_slots(stop: Event, topics: pa.Table) -> None:
    """Plain lines, which also suit a log. The run stops cleanly if their reader has gone."""
    rows = topics.filter(pc.less_equal(topics["rank"], _LIVE_TOPICS)).to_pylist()
    lines = []
    for (start, key), slot in groupby(rows, lambda row: (row["slot_start"], row["key"])):
        ranked = list(slot)
        heading = f"{start:%Y-%m-%d %H:%M:%S} UTC", key, f"{ranked[0]['slot_posts']:,} posts"
        lines.append("  ".join(filter(None, heading)))
        lines += [
            f"  {row['rank']}. {row['label']} ({row['size']:,} posts, {row['trend']})"
            for row in ranked
        ]
    try:
        print("\n".join(map(terminal.printable, lines)), flush=True)
    except BrokenPipeError:
        terminal.discard_output()
        stop.set()


def print_summary(folder: str) -> None:
    manifest = read_manifest(folder)
    if rows := _top_stories(folder):
        keyed, seconds = bool(manifest.settings["key_field"]), manifest.settings["timeslot"]
        terminal.print_table(
            "The top stories",
            ["Began (UTC)", "Ended", *["Key"] * keyed, "Topic", "Posts", "Label"],
            (
                [
                    *(_when(row[time], seconds) for time in ("began", "ended")),
                    *[row["key"]] * keyed,
                    str(row["topic_id"]),
                    row["size"],
                    row["label"],
                ]
                for row in sorted(rows, key=lambda row: (row["began"], row["topic_id"]))
            ),
        )
    if manifest.status == "stopped":
        print("Stopped. Add --resume to carry on.")
        if posixpath.basename(folder) == NEW_RUN:
            print("The old run stays until this one has finished. Resume without --overwrite.")
    terminal.print_outcome(folder, manifest.counts)


def _top_stories(folder: str) -> list[dict[str, Any]]:
    order = [("score", "descending"), ("topic_id", "ascending")]
    parts = [
        part.sort_by(order)[:_SUMMARY_ROWS] for part in read_parts(folder, "stories", _COLUMNS)
    ]
    return pa.concat_tables(parts).sort_by(order)[:_SUMMARY_ROWS].to_pylist()


def _when(start: datetime, timeslot: float) -> str:
    if timeslot % 86_400 == 0:
        return f"{start:%Y-%m-%d}"
    return f"{start:%Y-%m-%d %H:%M}" if timeslot % 60 == 0 else f"{start:%Y-%m-%d %H:%M:%S}"
