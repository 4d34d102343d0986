"""The alerts and slots of a commit, and their form as JSON."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from datetime import datetime
from itertools import groupby
from typing import Literal, TypedDict, cast

import pyarrow as pa


class AlertMessage(TypedDict):
    kind: Literal["alert"]
    id: str
    time: str
    topic_id: int | None
    watch: str | None
    label: str
    headline: str
    keywords: list[str]
    size: int
    key: str | None


class SlotMessage(TypedDict):
    kind: Literal["slot"]
    slot_start: str
    slot_end: str
    key: str | None
    posts: int
    provisional: bool
    topics: list[dict[str, object]]


_OF_A_TOPIC = ("rank", "topic_id", "label", "headline", "keywords", "size", "score", "trend")


@dataclass(frozen=True)
class News:
    """New rows of alerts/ and topics/. The slot in which the input ends is provisional."""

    alerts: pa.Table
    topics: pa.Table
    is_provisional: bool = False


Listener = Callable[[News], None]


def alert_messages(alerts: pa.Table) -> Iterator[AlertMessage]:
    for row in alerts.to_pylist():
        yield cast(AlertMessage, {"kind": "alert", **row, "time": row["time"].isoformat()})


def slot_messages(news: News) -> Iterator[SlotMessage]:
    rows = news.topics.select(["slot_start", "slot_end", "key", "slot_posts", *_OF_A_TOPIC])
    for _, group in groupby(rows.to_pylist(), lambda row: (row["slot_start"], row["key"])):
        ranked = list(group)
        yield {
            "kind": "slot",
            "slot_start": ranked[0]["slot_start"].isoformat(),
            "slot_end": ranked[0]["slot_end"].isoformat(),
            "key": ranked[0]["key"],
            "posts": ranked[0]["slot_posts"],
            "provisional": news.is_provisional,
            "topics": [{name: row[name] for name in _OF_A_TOPIC} for row in ranked],
        }


def messages(news: News) -> list[AlertMessage | SlotMessage]:
    """In the order of their times."""
    both: list[AlertMessage | SlotMessage] = [*slot_messages(news), *alert_messages(news.alerts)]
    return sorted(
        both, key=lambda each: each["time"] if each["kind"] == "alert" else each["slot_end"]
    )


def alert_lines(alert: AlertMessage) -> list[str]:
    """What it is about, and its headline if that adds anything. Users' text is not yet escaped."""
    time, key = datetime.fromisoformat(alert["time"]), alert["key"]
    subject = f"{alert['label']} ({alert['size']:,} posts{f', {key}' if key else ''})"
    if alert["watch"] is not None:
        subject = f"{alert['watch']} is surging: {subject}"
    lines = [f"ALERT {time:%Y-%m-%d %H:%M:%S} UTC  {subject}"]
    return (
        lines if alert["headline"] in ("", alert["label"]) else [*lines, f"  {alert['headline']}"]
    )
