"""Data in memory as a Parquet file, so that it goes through the reader that files go through."""

import glob
import json
import os
import sys
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, Protocol, TypeAlias

import pyarrow as pa
import pyarrow.parquet as pq

from transforms.errors import UserError
from transforms.sources.records.batches import as_json, value_as_text, well_formed


class ArrowStream(Protocol):
    """An Arrow table, or a DataFrame or Series of pandas, polars and the like."""

    def __arrow_c_stream__(self, requested_schema: object = None) -> object: ...


Location: TypeAlias = str | os.PathLike[str]
Data: TypeAlias = (
    Location | Iterable[Location] | ArrowStream | Mapping[str, Any] | Iterable[Mapping[str, Any]]
)

_GROUP_ROWS = 65_536
_SHOWN_CHARACTERS = 60
_UNFIT = (pa.ArrowException, TypeError, ValueError, OverflowError)


def is_from(library: str, data: object, *classes: str) -> bool:
    """`isinstance`, without importing a library that the caller does not use."""
    module = sys.modules.get(library)
    return module is not None and isinstance(data, tuple(getattr(module, c) for c in classes))


def input_paths(data: Any, staging: Path) -> list[str]:
    """The paths that `data` names, or that of the file `staging`, with the data written to it."""
    if isinstance(data, str | os.PathLike):
        return [os.fspath(data)]
    if not isinstance(data, Mapping) and not _is_table(data) and isinstance(data, Iterable):
        data = list(data)
        if not data:
            raise UserError("The input is empty. Give a path, or a table with rows.")
        if all(isinstance(item, str | os.PathLike) for item in data):
            return _existing_or_patterns([os.fspath(item) for item in data])
    pq.write_table(as_table(data), staging, _GROUP_ROWS, use_dictionary=False)
    return [str(staging)]


def as_table(data: Any) -> pa.Table:
    """A table that Parquet can hold. A column of mixed types becomes text."""
    if is_from("pandas", data, "Series"):
        data = data.to_frame("text")
    if is_from("pandas", data, "DataFrame"):
        return _of_pandas(data)
    if is_from("polars", data, "LazyFrame"):
        data = data.collect()
    if is_from("polars", data, "DataFrame", "Series"):
        data = data.to_arrow()
    if isinstance(data, pa.Array | pa.ChunkedArray):
        data = {"text": data}
    elif hasattr(data, "__arrow_c_stream__"):
        table = pa.table(data)
        columns = [_column(column) for column in table.columns]
        return pa.table(columns, table.column_names, metadata=table.schema.metadata)
    elif isinstance(data, Sequence) and all(isinstance(row, Mapping) for row in data):
        names = dict.fromkeys(name for row in data for name in row)
        data = {name: [row.get(name) for row in data] for name in names}
    if not isinstance(data, Mapping):
        raise UserError(
            f"This {type(data).__name__} is no input. Give a path, paths, a DataFrame, an Arrow "
            'table, a list of dicts, or columns such as {"text": texts}.'
        )
    if any(isinstance(values, str) or not hasattr(values, "__len__") for values in data.values()):
        raise UserError("A dict holds columns. Give a list of values under each name.")
    if len({len(values) for values in data.values()}) > 1:
        raise UserError("The columns differ in length. Give each a value for every row.")
    return pa.table({str(name): _column(values) for name, values in data.items()})


def _is_table(data: object) -> bool:
    return (
        hasattr(data, "__arrow_c_stream__")
        or isinstance(data, pa.Array)
        or is_from("pandas", data, "DataFrame", "Series")
    )


def _existing_or_patterns(paths: list[str]) -> list[str]:
    is_prose = sum(" " in path for path in paths) > len(paths) / 2
    if is_prose and "://" not in paths[0].split(" ")[0]:
        first = os.path.expanduser(paths[0])  # noqa: PTH111 (Path fails on an unknown ~name)
        if not os.path.exists(first) and not glob.glob(first, recursive=True):  # noqa: PTH110, PTH207
            raise UserError(
                "A list of strings names files, and there is no file "
                f"{paths[0][:_SHOWN_CHARACTERS]!r}. "
                'If these are texts, give {"text": texts}.'
            )
    return paths


def _of_pandas(frame: Any) -> pa.Table:
    """An index with a name, or of labels or times, becomes a column that the reader may pick."""
    columns = [(str(name), values) for name, values in frame.items()]
    taken, index = {name for name, _ in columns}, []
    for number in range(frame.index.nlevels):
        level = frame.index.get_level_values(number)
        name = "index" if level.name is None else str(level.name)
        if name not in taken and (level.name is not None or level.dtype.kind not in "iu"):
            columns.append((name, level.to_series()))
            taken.add(name)
            index += [name] if level.is_unique else []
    return pa.table(
        [_pandas_column(values) for _, values in columns],
        [well_formed(name) for name, _ in columns],
        metadata={"pandas": json.dumps({"index_columns": index})},
    )


def _pandas_column(values: Any) -> pa.Array:
    if is_from("pandas", values.dtype, "PeriodDtype"):
        values = values.dt.to_timestamp()
    return _column(values)


def _column(values: Any) -> pa.Array:
    with suppress(*_UNFIT):
        is_arrow = isinstance(values, pa.Array | pa.ChunkedArray)
        column = values if is_arrow else pa.array(values, from_pandas=True)
        if pa.types.is_string_view(column.type):
            column = column.cast(pa.large_string())
        pq.write_table(pa.table({"trial": column[:0]}), pa.BufferOutputStream())
        # Among mixed objects, Arrow would cut times to dates, and take seconds for microseconds.
        is_guessed = not is_arrow and getattr(values, "dtype", "O") == "O"
        if not (is_guessed and pa.types.is_temporal(column.type) and _is_mixed(values)):
            return column
    return _as_strings(values.to_pylist() if hasattr(values, "to_pylist") else values)


def _is_mixed(values: Iterable[object]) -> bool:
    return len({type(value) for value in values if value is not None}) > 1


def _as_strings(values: Iterable[object]) -> pa.Array:
    def text(value: object) -> str | None:
        if type(value).__name__ in ("NAType", "NaTType"):
            return None
        if isinstance(value, bytes):
            return value.decode(errors="replace")
        try:
            return value_as_text(value)
        except TypeError:
            return well_formed(as_json(value) if isinstance(value, list) else str(value))

    return pa.array([text(value) for value in values], pa.large_string())
