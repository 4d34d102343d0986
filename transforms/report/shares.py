"""The `--by` part of the page: topics' shares over time as lines, or by group as a table."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa

from transforms.output.datasets import part_paths, read_dataset
from transforms.output.manifest import Manifest
from transforms.report.charts import Frame
from transforms.report.texts import KEYWORD_CHARACTERS, clip, shown_texts

MAX_TOPICS, MAX_GROUPS, MAX_PERIODS = 60, 30, 1_000
_FIGURES = ("share", "low", "high")
_SAVED_DECIMALS = 4
_MOST_MARKED_PERIODS = 40  # more points than this would hide the line
_SCALE_HEADROOM = 1.5  # times the highest share. The interval of a tiny group is cut there


def describe_shares(
    folder: str, manifest: Manifest, topic_ids: Sequence[int]
) -> dict[str, object] | None:
    """For the first of these topics, and the largest groups or the latest periods."""
    if not part_paths(folder, "shares"):
        return None
    table, topic_ids = read_dataset(folder, "shares"), topic_ids[:MAX_TOPICS]
    named = table.filter(table["group"].is_valid())
    if not len(named):
        return None
    topics = int(named["topic_id"].to_numpy().max()) + 1
    sizes, period = named["group_documents"].to_numpy()[::topics], manifest.settings["by_period"]
    if period:
        shown = np.arange(len(sizes))[-MAX_PERIODS:]
    else:
        shown = np.sort(np.argsort(-sizes, kind="stable")[:MAX_GROUPS])
    names = shown_texts(named["group"].take(shown * topics), KEYWORD_CHARACTERS)
    figures = np.array([named[name].to_numpy().reshape(-1, topics)[shown].T for name in _FIGURES])
    by_topic = [figures[:, topic] for topic in topic_ids]
    return {
        "field": clip(manifest.settings["by"].removesuffix(f":{period}"), KEYWORD_CHARACTERS),
        "period": period,
        "groups": list(zip(names, sizes[shown].tolist(), strict=True)),
        "group_count": len(sizes),
        "ungrouped": _ungrouped(table),
        "charts": [_line(names, *own) for own in by_topic] if period else [],
        "rows": [] if period else [own.T.tolist() for own in by_topic],
        "highest": max(own[0].max() for own in by_topic) or 1,
    }


def _ungrouped(table: pa.Table) -> int:
    return 0 if table["group"][-1].is_valid else table["group_documents"][-1].as_py()


def _line(
    periods: list[str], shares: np.ndarray, low: np.ndarray, high: np.ndarray
) -> dict[str, object]:
    places = np.array(periods, "datetime64").astype(np.int64)
    top = min(high.max(), _SCALE_HEADROOM * shares.max())
    frame = Frame.around(places.tolist(), periods, [0, top], lambda share: f"{100 * share:.3g}%")
    points = frame.points(shares.tolist())
    upper, lower = (frame.points(edge.clip(max=frame.high).tolist()) for edge in (high, low))
    # No line is drawn across a gap, unless gaps of that length are usual, as between censuses.
    steps = np.diff(places)
    gaps = np.flatnonzero(steps > np.median(steps)) if len(steps) else steps
    runs = np.split(np.arange(len(places)), gaps + 1)
    spans = [slice(run[0], run[-1] + 1) for run in runs]
    is_marked = len(periods) <= _MOST_MARKED_PERIODS
    marked = range(len(periods)) if is_marked else [run[0] for run in runs if len(run) == 1]
    return {
        "frame": frame,
        "shares": shares.round(_SAVED_DECIMALS).tolist(),
        "lines": [points[span] for span in spans],
        "bands": [upper[span] + lower[span][::-1] for span in spans],
        "marks": [(*points[n], periods[n], shares[n], low[n], high[n]) for n in marked],
    }
