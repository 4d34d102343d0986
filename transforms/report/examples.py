"""Example documents, each with its title, its source, and as much of its text as fits."""

from itertools import islice

import pyarrow as pa
import pyarrow.compute as pc

from transforms.report.texts import (
    EXAMPLE_CHARACTERS,
    KEYWORD_CHARACTERS,
    LABEL_CHARACTERS,
    flat_examples,
    shown_links,
    shown_texts,
)

MAX_CHARACTERS, MAX_TOTAL_CHARACTERS = 20_000, 1_500_000
# The reader puts a title on a line of its own before the text.
_TITLE = r"^(?P<title>[^\n]{1,250})\n\s*\S"


def describe_examples(rows: pa.Table, most: int, detail: float) -> list[list[dict[str, object]]]:
    """Up to `most` for each row."""
    counts, texts, sources = flat_examples(rows, most)
    share = int(MAX_TOTAL_CHARACTERS * detail) // max(1, len(texts))
    characters = min(MAX_CHARACTERS, max(EXAMPLE_CHARACTERS, share))
    titles = pc.struct_field(pc.extract_regex(texts, _TITLE), "title")
    bodies = pc.if_else(
        titles.is_valid(), pc.replace_substring_regex(texts, r"^.*\n\s*", ""), texts
    )
    columns = {
        "title": shown_texts(titles),
        "text": shown_texts(bodies, characters),
        "is_cut": pc.greater(pc.utf8_length(bodies), characters).to_pylist(),
        "id": shown_texts(pc.struct_field(sources, "id"), LABEL_CHARACTERS),
        "author": shown_texts(pc.struct_field(sources, "author"), KEYWORD_CHARACTERS),
        "link": shown_links(pc.struct_field(sources, "link")),
    }
    examples = (dict(zip(columns, own, strict=True)) for own in zip(*columns.values(), strict=True))
    return [list(islice(examples, count)) for count in counts.tolist()]
