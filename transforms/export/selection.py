"""Choose the rows of a run to export."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime, timedelta

import pyarrow as pa
import pyarrow.compute as pc

from transforms import files
from transforms.errors import UserError
from transforms.feedback import log
from transforms.output.datasets import part_paths, read_dataset, read_parts
from transforms.output.manifest import Manifest
from transforms.output.merges import summed_timeline, with_final_ids
from transforms.output.schemas import EXPORTED_LABEL, STORY_ORDER

POSTS = "assignments"
_FIRST_COLUMNS = ["id", "created_at", "author", "text", "link", "slot_start", "time", "topic_id"]
_FIRST_COLUMNS += ["rank", EXPORTED_LABEL, "label", "headline"]
_INNER_COLUMNS = ("agent_id", "terms")
_TIMES = ("created_at", "slot_start", "time")
_ORDERS = {"stories": STORY_ORDER}


@dataclass(frozen=True)
class Selection:
    """A dataset, and what its rows must have. None stands for any."""

    table: str | None = None
    topic: int | None = None
    match: str | None = None
    key: str | None = None
    since: datetime | None = None
    until: datetime | None = None


def dataset_of(folder: str, selection: Selection) -> str:
    """By default the stories or else the topics, but with a topic or words, their posts."""
    asked = POSTS if selection.table in ("posts", "documents") else selection.table
    if selection.match is not None and asked not in (None, POSTS):
        raise UserError(f"--match finds posts, not {asked}. Leave out --table.")
    if asked is None and (selection.topic is not None or selection.match is not None):
        asked = POSTS
    names = (name.split("/") for name in files.names_below(folder))
    stored = {parts[0] for parts in names if len(parts) == 2 and parts[1].startswith("part-")}
    stored.discard("words")  # its rows are lists of thousands
    asked = asked or ("stories" if "stories" in stored else "topics")
    if asked not in stored:
        remedy = f"Give --table one of {', '.join(sorted(stored))}" if stored else "Wait for it"
        raise UserError(f"{folder} has no {asked} to export. {remedy}.")
    return asked


def selected_rows(
    folder: str, manifest: Manifest, dataset: str, selection: Selection
) -> Iterator[pa.Table]:
    """At least one table. Every `topic_id` is final, apart from those of `merges`."""
    has_merges = dataset != "merges" and part_paths(folder, "merges")
    merges = read_dataset(folder, "merges") if has_merges else pa.table({})
    topic = selection.topic
    if topic is not None:
        topic = with_final_ids(pa.table({"topic_id": [topic]}), merges)["topic_id"][0].as_py()
        if topic != selection.topic:
            log.info(f"Topic {selection.topic} is now part of topic {topic}.")

    def rows_of(part: pa.Table) -> pa.Table:
        part = with_final_ids(part, merges) if "topic_id" in part.column_names else part
        return part.filter(_condition(part.column_names, dataset, manifest, selection, topic))

    if dataset == POSTS:
        tables: Iterator[pa.Table] = map(rows_of, _posts(folder, manifest))
        if selection.match is not None:
            from transforms.export.matching import matching

            tables = matching(tables, selection.match, folder, manifest)
    else:
        tables = iter([_in_order(rows_of(read_dataset(folder, dataset)), dataset)])
    labels = _labels(folder, manifest, merges) if dataset in (POSTS, "timeline") else None
    for table in tables:
        yield _arranged(table, labels, manifest)


def _posts(folder: str, manifest: Manifest) -> Iterator[pa.Table]:
    counts = manifest.counts
    lacking = counts.get("read", 0) - counts.get("rejected", 0) - counts.get("skipped", 0)
    for part in read_parts(folder, POSTS):
        lacking -= len(part)
        yield part
    if lacking > 0:
        log.warning(
            f"{lacking:,} of the run's posts are no longer in {POSTS}/, as after --retain, "
            "so the export may lack some."
        )


def _condition(
    columns: list[str], dataset: str, manifest: Manifest, selection: Selection, topic: int | None
) -> pc.Expression:
    def field(option: str, *names: str) -> pc.Expression:
        if name := next((name for name in names if name in columns), None):
            return pc.field(name)
        raise UserError(f"--{option} does not apply to {dataset}. Leave it out.")

    condition = pc.scalar(True)
    if topic is not None:
        condition &= field("topic", "topic_id") == topic
    if selection.match is not None and manifest.pipeline == "stream":
        condition &= pc.field("reason").is_null()  # a duplicate is not counted twice
    if selection.key is not None:
        condition &= field("key", "key") == selection.key
    if selection.since and "slot_start" in columns and dataset != POSTS:
        slot = timedelta(seconds=manifest.settings["timeslot"])
        condition &= pc.field("slot_start") > selection.since - slot
    elif selection.since:
        condition &= field("since", *_TIMES, "ended") >= selection.since
    if selection.until:
        condition &= field("until", *_TIMES, "began") < selection.until
    return condition


def _in_order(rows: pa.Table, dataset: str) -> pa.Table:
    if dataset == "timeline":
        return summed_timeline(rows)
    if dataset in ("slots", "watches"):  # whose rows add up
        cell = [name for name in rows.column_names if name in ("watch", "slot_start", "key")]
        counts = [name for name in rows.column_names if name not in cell]
        sums = rows.group_by(cell, use_threads=False).aggregate([(n, "sum") for n in counts])
        rows = sums.rename_columns({f"{name}_sum": name for name in counts})
    by_time = [name for name in ("slot_start", "time", "key", "rank") if name in rows.column_names]
    if dataset in _ORDERS or set(by_time) & set(_TIMES):
        return rows.sort_by(_ORDERS.get(dataset) or [(name, "ascending") for name in by_time])
    return rows


def _labels(folder: str, manifest: Manifest, merges: pa.Table) -> pa.Table:
    """A stream's topic that is not in `stories/` has the label of its best slot, if any."""
    columns = ["topic_id", "label"]
    if manifest.pipeline != "stream":
        return read_dataset(folder, "topics", columns)
    ranked = read_dataset(folder, "topics", [*columns, "score"]).sort_by([("score", "descending")])
    parts = [*read_parts(folder, "stories", columns), ranked.select(columns)]
    return with_final_ids(pa.concat_tables(parts), merges)


def _arranged(rows: pa.Table, labels: pa.Table | None, manifest: Manifest) -> pa.Table:
    """What names a row comes first. A post's kept columns stay last, after its `reason`."""
    names = rows.column_names
    kept = names[names.index("link") + 1 :] if "reason" in names and "link" in names else []
    unused = [*_INNER_COLUMNS, *kept] + ["key"] * (not manifest.settings.get("key_field"))
    if labels is not None:
        places = pc.index_in(rows["topic_id"], labels["topic_id"].combine_chunks())
        rows = rows.append_column(EXPORTED_LABEL, labels["label"].take(places))
    own = [name for name in rows.column_names if name not in unused]
    own.sort(key=lambda name: (name == "reason", [*_FIRST_COLUMNS, name].index(name)))
    return rows.select([*own, *kept])
