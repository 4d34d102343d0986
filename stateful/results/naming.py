"""Give topics, stories and alerts their labels and headlines.

A detector leaves that to whoever writes its rows, since it needs no state. So it runs beside the
detector, and for the rows of many keys at once.
"""

import pyarrow as pa

from transforms.output.schemas import STRINGS
from transforms.text import TextOptions
from transforms.text.phrases import name_topics

_NAMES = ("label", "headline")


def unnamed(schema: pa.Schema) -> pa.Schema:
    """A draft has the words to name a topic by as its `label`, and posts as its `headline`."""
    return pa.schema(f.with_type(STRINGS) if f.name in _NAMES else f for f in schema)


def named(tables: list[pa.Table], options: TextOptions) -> list[pa.Table]:
    """Finish the rows of one dataset, as one table if they are drafts."""
    if not tables or pa.field("label", STRINGS) not in tables[0].schema:  # it may be a kept field
        return tables
    rows = pa.concat_tables(tables)
    words, texts = (rows[name].combine_chunks() for name in _NAMES)
    for name, column in zip(_NAMES, name_topics(texts, words, options), strict=True):
        rows = rows.set_column(rows.column_names.index(name), name, column)
    return [rows]
