"""Put together what static/stream/run.js reads. Its times are in milliseconds."""

import math

from transforms.output.manifest import Manifest
from transforms.report.stream import alerts, ranked, stories
from transforms.report.stream.periods import describe_periods, find_periods
from transforms.report.stream.recounting import first_counted_slot
from transforms.report.stream.rows import RunRows
from transforms.report.stream.words import describe_words
from transforms.text import TextOptions


def text_options_of(manifest: Manifest) -> TextOptions:
    return TextOptions.from_json(manifest.settings.get("text", {}))


def describe_stream(rows: RunRows, manifest: Manifest, detail: float) -> dict[str, object] | None:
    """None before the first slot. Every limit is multiplied by `detail`."""
    periods = find_periods(rows)
    if periods is None:
        return None
    # First, so that the rest can use the memory that this frees.
    words = describe_words(rows, periods, text_options_of(manifest), detail)
    raised = alerts.latest_alerts(rows, math.ceil(alerts.MAX_ALERTS * detail))
    entries, has_entries = ranked.choose_entries(
        rows, periods, math.ceil(ranked.MAX_ENTRIES * detail)
    )
    told, has_stories = stories.choose_stories(
        rows, entries, raised, math.ceil(stories.MAX_STORIES * detail)
    )
    counted = first_counted_slot(rows)
    end = int(periods.starts[-1]) + periods.length
    return {
        **describe_periods(rows, periods),
        "isComplete": has_entries and has_stories,
        "uncountedUntil": counted and min(counted, end) // 1000,
        "isOfOneKey": rows.scope.key is not None,
        "isRetaining": bool(manifest.settings.get("retain")),
        "stories": stories.describe_stories(rows, periods, told, detail),
        "entries": ranked.describe_entries(entries, periods, told, detail),
        "words": words,
        "alerts": alerts.describe_alerts(raised),
        "watches": alerts.describe_watches(rows, periods, manifest.settings.get("watch") or {}),
    }
