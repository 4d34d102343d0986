"""Give each value of a table a cell, and say what a spreadsheet can hold."""

from collections.abc import Iterator

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

SHEET_ROWS = 1_048_576  # with the row of names
CELL_CHARACTERS = 32_767
# Excel shows a longer whole number with an exponent, and keeps only 15 of its digits.
MOST_DIGITS = 11
# A kept field is stored as a string. One that reads like this is a number, and safe as one.
PLAIN_NUMBER = rf"^-?(0|[1-9]\d{{0,{MOST_DIGITS - 1}}})(\.\d+)?$"
FORMULA = r"^\s*[=+\-@＝＋－＠]"
_EXAMPLES = 3


def flattened(table: pa.Table) -> pa.Table:
    """Each example gets columns of its own, and any other list is joined."""
    columns: dict[str, pa.ChunkedArray] = {}
    for name, column in zip(table.column_names, table.columns, strict=True):
        if name == "examples" and pa.types.is_list(column.type):
            columns |= _examples(table)
        elif name == "wordsets" and pa.types.is_list(column.type):
            sets = [[" ".join(it["words"]) for it in row] for row in column.to_pylist()]
            columns[name] = pa.array(map(", ".join, sets), pa.string())
        elif not pa.types.is_list(column.type):
            columns[name] = column
        elif not pa.types.is_struct(column.type.value_type):
            columns[name] = pc.binary_join(column.cast(pa.list_(pa.string())), ", ")
    return pa.table(columns)


def _examples(table: pa.Table) -> Iterator[tuple[str, pa.ChunkedArray]]:
    for place in range(_EXAMPLES):
        yield f"example_{place + 1}", _item(table["examples"], place)
        if "example_sources" in table.column_names:
            sources = _item(table["example_sources"], place)
            for field, values in zip(sources.type, sources.flatten(), strict=True):
                yield f"example_{place + 1}_{field.name}", values


def _item(lists: pa.ChunkedArray, place: int) -> pa.ChunkedArray:
    """Null where a list is too short."""
    lengths = pc.list_value_length(lists).fill_null(0).to_numpy()
    places = pa.array(np.cumsum(lengths) - lengths + place, mask=lengths <= place)
    return pc.list_flatten(lists).take(places)
