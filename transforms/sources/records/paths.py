"""Values at a path such as `user.langs.0`, in Python's records and in Arrow's tables alike.

A field whose own name is the whole path comes first, as in a table that was flattened.
"""

from collections.abc import Sequence
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

Record = dict[str, Any]  # as parsed from a user's file


def value_at(record: object, path: str) -> Any:
    """None where the record has nothing there."""
    if isinstance(record, dict) and path in record:
        return record[path]
    for step in path.split("."):
        record = record.get(step) if type(record) is dict else _child(record, step)
        if record is None:
            break
    return record


def objects_at(record: object, path: str) -> list[Record]:
    """The objects of a list, or the one object, at a path."""
    found = value_at(record, path)
    if isinstance(found, list):
        return [item for item in found if type(item) is dict]
    return [found] if type(found) is dict else []


class RecordColumns:
    """`value_at` for many records at once. Paths share the work for their common beginnings."""

    def __init__(self, records: Sequence[Record]) -> None:
        self._records = records
        self._names = set[str]().union(*records)
        self._found: dict[str, list[Any] | None] = {}

    def at(self, path: str) -> list[Any] | None:
        """None if no record comes as far as the path's last step."""
        if path in self._names:
            return [record.get(path) for record in self._records]
        parent, _, step = path.rpartition(".")
        if parent and parent not in self._found:
            values = self.at(parent)
            self._found[parent] = values if values and any(values) else None
        parents = self._found.get(parent)
        if not parents:
            return None
        return [v.get(step) if type(v) is dict else _child(v, step) if v else None for v in parents]


def _child(value: object, step: str) -> Any:
    if isinstance(value, dict):
        return value.get(step)
    if isinstance(value, list) and step.isdecimal() and int(step) < len(value):
        return value[int(step)]
    return None


def column_at(table: pa.Table, path: str) -> pa.Array | None:
    """None if the table has no such column. Of two with one name, the first."""
    if places := table.schema.get_all_field_indices(path):
        chunks = table.column(places[0])  # to combine a single one would copy it
        return chunks.chunk(0) if chunks.num_chunks == 1 else chunks.combine_chunks()
    parent, _, step = path.rpartition(".")
    column = column_at(table, parent) if parent else None
    if column is None:
        return None
    if pa.types.is_struct(column.type):
        return pc.struct_field(column, [step]) if step in column.type.names else None
    if step.isdecimal() and (pa.types.is_list(column.type) or pa.types.is_large_list(column.type)):
        starts, place = column.offsets[:-1], int(step)
        is_there = pc.greater(pc.list_value_length(column), place).fill_null(False)
        return column.values.take(pc.if_else(is_there, pc.add(starts, place), None))
    return None
