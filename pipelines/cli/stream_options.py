"""The options of `topictide stream`."""

import argparse
import re
from collections.abc import Callable

from pipelines.cli.options import PipelineParser, number, whole_number
from stateful.settings import ALERT_POSTS, PRESETS

_UNITS = {"ms": 0.001, "s": 1, "m": 60, "min": 60, "h": 3_600, "d": 86_400, "w": 604_800}
_LONGEST_SECONDS = 100 * 365 * 86_400


def duration(text: str) -> float:
    """Seconds, from such as 90s, 1m, 1.5h or 2d."""
    match = re.fullmatch(
        r"(\d+\.?\d*|\.\d+) ?([a-z]+)", "0s" if text == "0" else text.strip().lower()
    )
    if not match or match[2] not in _UNITS:
        raise argparse.ArgumentTypeError(f"{text!r} is not a duration such as 90s, 1m, 1.5h or 2d")
    seconds = round(float(match[1]) * _UNITS[match[2]], 3)
    if seconds > _LONGEST_SECONDS:
        raise argparse.ArgumentTypeError(f"{text!r} is longer than 100 years")
    return float(seconds)


def retention(text: str) -> float:
    """Seconds, or 0 for none. Someone who writes 6m means months, so minutes are refused."""
    if text.strip().lower() == "off":
        return 0.0
    if (seconds := duration(text)) < _UNITS["h"] or text.strip().lower().endswith("m"):
        raise argparse.ArgumentTypeError(f"{text!r} is not hours or days, such as 12h or 180d")
    return seconds


def watch(text: str) -> tuple[str, str]:
    """A name and its words. With no name, the words serve as one."""
    name, has_name, words = (
        part.strip() for part in text.encode(errors="replace").decode().partition("=")
    )
    if not name or (has_name and not words):
        raise argparse.ArgumentTypeError(f"{text!r} is not a name and words, such as 5g=5G,mast")
    return name, words or name


def build_parser() -> PipelineParser:
    parser = PipelineParser(
        "stream",
        "Find the topics of each timeslot in a file or a live feed of posts.",
        "--input tweets.jsonl --timeslot 1h",
    )

    def option(
        group: argparse._ArgumentGroup, kind: Callable[[str], object], metavar: str
    ) -> Callable[[str, str], object]:
        return lambda name, help: group.add_argument(name, type=kind, metavar=metavar, help=help)

    add = option(parser.reading, str, "NAME")
    add("--time-field", "the field of the time (default: recognised)")
    parser.reading.add_argument(
        "--date-order",
        choices=["dmy", "mdy"],
        help="for dates such as 01/02/2024 (default: as other dates in the file show)",
    )

    add = option(parser.method, duration, "DURATION")
    add("--timeslot", "such as 90s, 1m, 1.5h or 2d (default: from the posts' pace)")
    add = option(parser.method, whole_number(1, 10_000), "N")
    add("--topics", "topics to report in each slot (default: 10)")
    option(parser.method, whole_number(1, 100), "N")("--keywords", "for each topic (default: 8)")
    parser.method.add_argument("--rank-by", choices=["burst", "size"], help="(default: burst)")
    parser.method.add_argument("--preset", choices=PRESETS, help="the paper's method and values")

    agents = parser.add_argument_group("agents (by default these follow the stream)")
    add = option(agents, duration, "DURATION")
    add("--window", "how long a post stays in its agent")
    add("--comm-int", "the time between exchanges of outliers")
    add = option(agents, number(0, 1), "X")
    add("--assign-radius", "the greatest distance at which a post joins an agent")
    add("--outlier-threshold", "the distance beyond which an agent gives a post up")
    add("--fading-rate", "the share of its weight that an agent loses at an exchange")
    option(agents, number(0), "X")(
        "--min-weight", "an agent lighter than this goes (default: 0.05)"
    )
    option(agents, whole_number(0, 100), "N")(
        "--init-agents", "start with so many, filled at random (default: 0)"
    )
    option(agents, whole_number(1, 100), "N")(
        "--init-agent-cap", "posts dealt to each (default: 2)"
    )

    alerts = parser.add_argument_group("alerts")
    option(alerts, whole_number(2, 10_000), "N")(
        "--alert-posts",
        f"how many of about the last 500 posts an alert needs (default: {ALERT_POSTS})",
    )
    alerts.add_argument(
        "--watch",
        type=watch,
        action="append",
        metavar="NAME=WORDS",
        help="count a narrative, such as masks='mask, face covering', and alert on a surge",
    )
    option(alerts, str, "URL")(
        "--webhook", "post each alert to this URL, or to the one in this file"
    )
    alerts.add_argument(
        "--json", action="store_true", help="print alerts and slots as JSON Lines, and nothing else"
    )

    live = parser.add_argument_group(
        "live feeds and scale",
        "--input may be - for a pipe, wss://HOST/subscribe for Bluesky's Jetstream,\n"
        "or kafka://HOST:PORT/TOPIC.",
    )
    option(live, str, "FILE")("--kafka-properties", "the Kafka client's settings, such as a login")
    live.add_argument("--follow", action="store_true", help="read on as the file grows or rotates")
    live.add_argument("--resume", action="store_true", help="carry on the run in --output")
    option(live, retention, "DURATION")(
        "--retain", "such as 30d: remove older posts from assignments/ (default: off)"
    )
    add = option(live, duration, "DURATION")
    add(
        "--allowed-lateness",
        "wait so long for posts out of order (default: 10s, or 1/6 of a slot if less)",
    )
    add("--reset-every", "start with new agents at this interval")
    option(live, str, "NAME")("--key-field", "keep an agent set for each value of this field")
    return parser
