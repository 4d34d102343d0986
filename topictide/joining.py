"""Put a run's assignments back beside the rows that they were made from."""

from dataclasses import fields, replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from topictide.tables import input_paths, is_from
from transforms.errors import UserError
from transforms.sources import ReadOptions, plan_splits, read_split

_ADDED = {"topic_id": "topic_id", "score": "topic_score", "reason": "topic_reason"}
_ADDED_BY_LDA, _ADDED_BY_MFW = {"weights": "topic_weights"}, {"subtopic_id": "subtopic_id"}


def join(table: Any, assignments: pa.Table, settings: dict[str, Any]) -> Any:
    is_arrow = isinstance(table, pa.Table)
    if not (is_arrow or any(is_from(name, table, "DataFrame") for name in ("pandas", "polars"))):
        raise UserError("join takes a DataFrame of pandas or polars, or an Arrow table. Give one.")
    names = table.column_names if is_arrow else list(table.columns)
    renamed = _ADDED | (_ADDED_BY_LDA if "alpha" in settings else {})
    renamed |= _ADDED_BY_MFW if "subtopics" in settings else {}
    if taken := [name for name in renamed.values() if name in names]:
        raise UserError(f"The table already has a column {taken[0]!r}. Drop or rename it.")

    # A repeated row then finds the copy that has a topic.
    assignments = assignments.take(pc.sort_indices(assignments["topic_id"].is_null()))
    found = assignments.select(list(renamed)).take(_places(table, assignments, settings))
    added = dict(zip(renamed.values(), found.columns, strict=True))
    if is_arrow:
        columns = [*table.columns, *added.values()]
        return pa.table(columns, [*names, *added], metadata=assignments.schema.metadata)
    if is_from("polars", table, "DataFrame"):
        return table.hstack(type(table)(pa.table(added)))
    frame = pa.table(added, metadata=assignments.schema.metadata).to_pandas()
    return table.assign(**{name: frame[name].array for name in added})


def _places(table: Any, assignments: pa.Table, settings: dict[str, Any]) -> pa.Array:
    """Where in `assignments` each row is, read as the run read it. Null for a rejected row."""
    if not len(table):
        return pa.array([], pa.int64())
    known: dict[str, Any] = {field.name: settings.get(field.name) for field in fields(ReadOptions)}
    known["timed"] = "timeslot" in settings
    known["format_1"] = settings.get("format_1", "author_field" not in settings)
    options = replace(ReadOptions(**known), keep=())
    with TemporaryDirectory(prefix="topictide-") as folder:
        splits = plan_splits(input_paths(table, Path(folder, "table.parquet")), options)
        chunks = [chunk for split in splits for chunk in read_split(split, options)]
    rows = pa.concat_tables(chunk.rows for chunk in chunks).drop_columns("link")
    rejected = np.zeros(len(table), bool)
    for chunk in chunks:
        rejected[chunk.rejected["position"].to_numpy() - 1] = True
    if len(rows) + rejected.sum() != len(table):
        raise UserError("Not every row of the table is one post. Join `assignments` on id instead.")

    stored = _keys(assignments.select(rows.column_names))
    matches = pc.index_in(_keys(rows), stored)
    # Format 1 recorded no authors, so only a later duplicate of its row may have one.
    is_unsure = pc.equal(assignments["reason"].take(matches), "duplicate").fill_null(False)
    if pc.any(is_unsure := pc.or_(is_unsure, matches.is_null())).as_py():
        nobody = pa.nulls(len(rows), pa.string())
        nameless = rows.set_column(rows.column_names.index("author"), "author", nobody)
        earlier = pc.coalesce(pc.index_in(_keys(nameless), stored), matches)
        matches = pc.if_else(is_unsure, earlier, matches)
    if matches.null_count:
        raise UserError(
            f"{matches.null_count:,} rows of the table were not in this run. Give the table as the "
            "run read it: rows without ids must keep their order."
        )
    places = np.zeros(len(table), np.int64)
    places[~rejected] = matches.to_numpy()
    return pa.array(places, mask=rejected)


def _keys(rows: pa.Table) -> pa.ChunkedArray:
    text = pa.large_string()
    columns = (
        column.cast(pa.int64()) if pa.types.is_timestamp(column.type) else column
        for column in rows.columns
    )
    return pc.binary_join_element_wise(
        *(column.cast(text) for column in columns), pa.scalar("\0", text), null_handling="replace"
    )
