"""A run's alerts, and the posts of the narratives that it watches."""

from collections.abc import Mapping, Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from transforms.output.schemas import TIME
from transforms.report.stream.periods import Periods
from transforms.report.stream.rows import RunRows
from transforms.report.stream.sums import CellSums
from transforms.report.stream.wording import milliseconds
from transforms.report.texts import KEYWORD_CHARACTERS, LABEL_CHARACTERS, clip, shown_texts

MAX_ALERTS = 1000
MAX_WATCHES = 30
_SHOWN = pa.schema(
    {"time": TIME, "key": pa.string(), "topic_id": pa.int64(), "size": pa.int64()}
    | dict.fromkeys(["watch", "label", "headline"], pa.string())
)


def latest_alerts(rows: RunRows, most: int) -> pa.Table:
    alerts = _SHOWN.empty_table()
    for batch in rows.batches("alerts", _SHOWN.names):
        alerts = pa.concat_tables([alerts, batch.cast(_SHOWN)])
        alerts = alerts.sort_by([("time", "descending")])[:most]
    return alerts


def describe_alerts(alerts: pa.Table) -> dict[str, object]:
    return {
        "time": milliseconds(alerts["time"]),
        "story": alerts["topic_id"].cast(pa.string()).to_pylist(),
        "size": alerts["size"].to_pylist(),
        "key": shown_texts(alerts["key"], KEYWORD_CHARACTERS),
        "watch": shown_texts(alerts["watch"], KEYWORD_CHARACTERS),
        "label": shown_texts(alerts["label"], LABEL_CHARACTERS),
        "headline": shown_texts(alerts["headline"]),
    }


def describe_watches(
    rows: RunRows, periods: Periods, watches: Mapping[str, str | Sequence[str]]
) -> list[dict[str, object]]:
    names, sums = pa.array(list(watches)[:MAX_WATCHES], pa.string()), CellSums()
    for batch in rows.batches("watches", ["watch", "posts"]) if watches else ():
        batch, cells = periods.locate_cells(batch.filter(pc.is_in(batch["watch"], names)))
        places = pc.index_in(batch["watch"], names).to_numpy().astype(np.int64)
        sums.add(places * periods.cell_count + cells, batch["posts"].to_numpy())
    cells, posts = sums.totals()
    places, cells = np.divmod(cells, periods.cell_count)
    return [
        {
            "name": clip(name, KEYWORD_CHARACTERS),
            "words": clip(words if isinstance(words, str) else ", ".join(words)),
            "cells": cells[places == place],
            "posts": posts[places == place],
        }
        for place, (name, words) in enumerate(list(watches.items())[:MAX_WATCHES])
    ]
