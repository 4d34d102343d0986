"""Read a file of labels, and pair its rows with a run's assignments by id."""

import re
from dataclasses import dataclass

import pyarrow as pa
import pyarrow.compute as pc

from transforms.errors import UserError
from transforms.feedback import log
from transforms.output.datasets import part_paths, read_dataset
from transforms.output.merges import with_final_ids
from transforms.sources import ReadOptions, plan_splits, read_split

_LABELS = pa.schema({"id": pa.string(), "label": pa.string()})


@dataclass(frozen=True)
class PairedLabels:
    rows: pa.Table  # id, label, topic_id
    topics: pa.ChunkedArray  # of every row of the run, labelled or not
    missing: int  # labelled ids that the run does not have
    ambiguous: int  # ids with several labels, or of several different posts


def read_labels(
    path: str, label_field: str, id_field: str | None = None, encoding: str | None = None
) -> pa.Table:
    """The `id` and `label` of each record that has a label."""
    # With the label standing in for the text, a file of just ids and labels can be read too.
    options = ReadOptions(
        id_field=id_field, text_field=label_field, key_field=label_field, encoding=encoding
    )
    parts, rejected = [_LABELS.empty_table()], 0
    try:
        for split in plan_splits([path], options):
            for chunk in read_split(split, options):
                labels = pc.utf8_normalize(pc.utf8_trim_whitespace(chunk.rows["key"]), "NFC")
                rows = pa.table([chunk.rows["id"], labels], _LABELS.names)
                parts.append(rows.filter(pc.not_equal(labels, "")))
                rejected += len(chunk.rejected)
    except UserError as error:
        raise UserError(re.sub("--(text|key)-field", "--label-field", str(error))) from None
    labelled = pa.concat_tables(parts)
    if not labelled:
        raise UserError(f"{path} has no label in {label_field!r}. Name one with --label-field.")
    if rejected:
        log.warning(f"Left out {rejected:,} records of {path} that have no readable label.")
    return labelled


def pair_with_run(folder: str, labels: pa.Table) -> PairedLabels:
    """A post that was read twice is scored once, and an id that names two things not at all."""
    assigned = read_dataset(folder, "assignments", ["id", "topic_id", "reason"])
    assigned = assigned.filter(pc.not_equal(assigned["reason"], "duplicate").fill_null(True))
    if part_paths(folder, "merges"):
        assigned = with_final_ids(assigned, read_dataset(folder, "merges"))
    distinct = labels.group_by(_LABELS.names).aggregate([])
    known = distinct.filter(pc.is_in(distinct["id"], assigned["id"]))
    clear = _with_unique_ids(known).join(_with_unique_ids(assigned), "id", join_type="inner")
    if not clear:
        raise UserError(
            f"No labelled id, such as {labels['id'][0].as_py()!r}, names one row of {folder}. "
            "Give the labels of this run's input, and name their ids with --id-field."
        )
    labelled_ids, known_ids = (len(pc.unique(table["id"])) for table in (distinct, known))
    rows = clear.drop_columns("reason").sort_by("id")
    return PairedLabels(
        rows,
        assigned["topic_id"],
        missing=labelled_ids - known_ids,
        ambiguous=known_ids - len(rows),
    )


def _with_unique_ids(rows: pa.Table) -> pa.Table:
    ids, counts = pc.value_counts(rows["id"]).flatten()
    return rows.filter(pc.invert(pc.is_in(rows["id"], ids.filter(pc.greater(counts, 1)))))
