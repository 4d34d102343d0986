"""What the stream command prints: alerts, slots as they close, and the closing table."""

import json
import posixpath
import sys
from collections.abc import Iterable
from datetime import datetime
from threading import Event
from typing import Any

import pyarrow as pa

from pipelines.cli import terminal
from pipelines.monitoring.news import News, SlotMessage, alert_lines, messages
from transforms.output.datasets import read_parts
from transforms.output.manifest import read_manifest
from transforms.output.replacing import NEW_RUN
from transforms.output.schemas import STORY_ORDER

_LIVE_TOPICS = 5
# A pipe takes so many characters at once. If a signal cuts a longer write short, an unbuffered
# stdout drops the rest.
_WHOLE_WRITE = 1_024
_SUMMARY_ROWS = 20
_COLUMNS = ["began", "ended", "key", "topic_id", "size", "label", "score"]


def print_json(stop: Event, news: News) -> None:
    """In ASCII, so that no post can steer a terminal."""
    _print(stop, map(json.dumps, messages(news)))


def print_news(stop: Event, news: News) -> None:
    """Plain lines, which also suit a log."""
    lines = []
    for message in messages(news):
        lines += alert_lines(message) if message["kind"] == "alert" else _slot_lines(message)
    _print(stop, map(terminal.printable, lines))


def _slot_lines(slot: SlotMessage) -> list[str]:
    start = datetime.fromisoformat(slot["slot_start"])
    heading = f"{start:%Y-%m-%d %H:%M:%S} UTC", slot["key"], f"{slot['posts']:,} posts"
    return ["  ".join(filter(None, heading))] + [
        f"  {topic['rank']}. {topic['label']} ({topic['size']:,} posts, {topic['trend']})"
        for topic in slot["topics"][:_LIVE_TOPICS]
    ]


def _print(stop: Event, lines: Iterable[str]) -> None:
    """The run stops cleanly if their reader has gone."""
    text = "".join(f"{line}\n" for line in lines)
    try:
        for start in range(0, len(text), _WHOLE_WRITE):
            sys.stdout.write(text[start : start + _WHOLE_WRITE])
        sys.stdout.flush()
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
    parts = [
        part.sort_by(STORY_ORDER)[:_SUMMARY_ROWS]
        for part in read_parts(folder, "stories", _COLUMNS)
    ]
    return pa.concat_tables(parts).sort_by(STORY_ORDER)[:_SUMMARY_ROWS].to_pylist()


def _when(start: datetime, timeslot: float) -> str:
    if timeslot % 86_400 == 0:
        return f"{start:%Y-%m-%d}"
    return f"{start:%Y-%m-%d %H:%M}" if timeslot % 60 == 0 else f"{start:%Y-%m-%d %H:%M:%S}"
