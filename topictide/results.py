"""What a run found, read from its folder."""

import json
import os
import shutil
from dataclasses import dataclass, fields, replace
from pathlib import Path
from typing import Any, Self, TypeVar

import pyarrow as pa

from topictide.tables import Location
from transforms import files
from transforms.errors import UserError
from transforms.output import schemas
from transforms.output.datasets import part_paths, read_dataset
from transforms.output.folder import REPORT
from transforms.output.manifest import read_manifest
from transforms.output.merges import summed_timeline, with_final_ids

Frame = TypeVar("Frame")

# A run that has no use for one of these, or is of format 1, does not write it.
_OPTIONAL_DATASETS = {
    "subtopics": schemas.SUBTOPICS,
    "topic_words": schemas.TOPIC_WORDS,
    "comparison": schemas.COMPARISON,
    "shares": schemas.SHARES,
}
_NOT_IN_FORMAT_1 = ("stories", "timeline", "slots", "alerts", "watches")
# pandas would turn integers with nulls into floats, which cannot hold every topic id.
_EXACT_IDS = {
    "index_columns": [],
    "columns": [
        {"name": name, "field_name": name, "pandas_type": "int64", "numpy_type": "Int64"}
        | {"metadata": None}
        for name in ("topic_id", "subtopic_id", "agent_id", "merged_into")
    ],
}


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class Result:
    """What `stream`, `lda` or `mfw` found, as Arrow tables in memory. `open_run` gives one too.

    A result can stand for its folder wherever a path is taken. docs/output.md lists the columns.

    Attributes:
        pipeline: "stream", "lda" or "mfw".
        status: "finished", "running", or "stopped" if a stream was interrupted.
        topics: a row for each topic, or for a stream, for each topic in each timeslot.
        assignments: a row for each text, with its `topic_id` or the `reason` that it has none.
        rejected: the records that could not be read, each with its position and the reason.
        settings: every setting as it was used, those chosen from the data too.
        counts: the records `read`, and how many met each outcome, such as `clustered`.
        skipped: the records that were no texts, such as delete notices, counted by kind.
        metrics: the method's own figures, such as lda's perplexity.
        warnings: what the run warned of.
        folder: where the run's files are. It is temporary if the run was given no `output`.
        report: the path of `report.html`, a page to open in a browser.

    >>> import pyarrow as pa, topictide
    >>> table = pa.table({"text": ["river flood"] * 3 + ["cup final"] * 2 + ["the"]})
    >>> result = topictide.mfw(table, topics=2)
    >>> result.counts["clustered"], result.counts["empty"]
    (5, 1)
    >>> result.join(table)["topic_id"].to_pylist()
    [0, 0, 0, 1, 1, None]
    """

    pipeline: str
    status: str
    topics: pa.Table
    assignments: pa.Table
    rejected: pa.Table
    settings: dict[str, Any]
    counts: dict[str, int]
    skipped: dict[str, int]
    metrics: dict[str, Any]
    warnings: list[str]
    folder: str
    report: str

    def join(self, table: Frame) -> Frame:
        """The run's input table with `topic_id`, `topic_score` and `topic_reason` added.

        lda also adds `topic_weights`, the `weights` of `assignments`, and mfw `subtopic_id`.
        A pandas or polars DataFrame or an Arrow table keeps its type, order and index.
        """
        from topictide.joining import join

        return join(table, self.assignments, self.settings)

    def save(self, folder: Location) -> Self:
        """Copy the run to a new local folder, and return it as it is there."""
        target = locate(folder)
        if not (files.is_local(target) and files.is_local(self.folder)):
            raise UserError("save copies between local folders. Give the run an `output` instead.")
        if Path(target).is_file() or files.names_below(target):
            raise UserError(f"{target} is not empty. Give another folder.")
        if Path(target).resolve().is_relative_to(Path(self.folder).resolve()):
            raise UserError(f"{target} is inside the run's own folder. Give another folder.")
        shutil.copytree(self.folder, target, dirs_exist_ok=True)
        return replace(self, folder=target, report=files.join(target, REPORT))

    def __fspath__(self) -> str:
        return self.folder

    def __repr__(self) -> str:
        values = ((field.name, getattr(self, field.name)) for field in fields(self))
        sizes = (f"{name} {len(value):,}" for name, value in values if isinstance(value, pa.Table))
        return f"<{self.pipeline} run in {self.folder}; rows: {', '.join(sizes)}>"


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class StreamResult(Result):
    """A `Result` of `stream`. Every `topic_id` but those of `merges` is the topic's final one.

    Attributes:
        stories: a row for each story, the most important first: its `label` and `headline`, when
            it `began`, had its `peak` and `ended`, and its `size` in posts.
        timeline: each story's `posts` in each slot in which it had any.
        slots: the clustered `posts` of each slot, and those left out. Its rows add up.
        alerts: a row for each time that a story broke or a watched narrative surged.
        watches: the `posts` of each `watch` in each slot. Its rows add up.
        merges: a row for each time that a topic became part of another: the `time`, its
            `topic_id`, and the topic that it was `merged_into`.

    >>> import topictide
    >>> times = [f"2024-05-18T14:0{minute}" for minute in range(3)]
    >>> posts = {"text": ["Paper mill on fire"] * 3, "created_at": times}
    >>> topictide.stream(posts, timeslot="5m").stories.select(["label", "size"]).to_pylist()
    [{'label': 'Paper mill on fire', 'size': 3}]
    """

    stories: pa.Table
    timeline: pa.Table
    slots: pa.Table
    alerts: pa.Table
    watches: pa.Table
    merges: pa.Table


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class CorpusResult(Result):
    """A `Result` of `lda` or `mfw`. Give it as `model` to assign further documents to its topics.

    Attributes:
        itemsets: the sets of `words` that describe each topic, by `rank`. The `support` of one is
            the number of training documents that have it.
        subtopics: for mfw, the parts of each topic, each with its `label` and `wordsets`.
        topic_words: for lda, the `weight` of each `word` in each topic.
        comparison: for lda, a row for each number of `topics` that was tried.
        shares: with `by`, each topic's `share` of each `group`.

    >>> import topictide
    >>> trained = topictide.mfw({"text": ["river flood"] * 3 + ["cup final"] * 2}, topics=2)
    >>> trained.itemsets.select(["topic_id", "support"]).to_pylist()
    [{'topic_id': 0, 'support': 3}, {'topic_id': 1, 'support': 2}]
    >>> topictide.mfw({"text": ["the final"]}, model=trained).assignments["topic_id"].to_pylist()
    [1]
    """

    itemsets: pa.Table
    subtopics: pa.Table
    topic_words: pa.Table
    comparison: pa.Table
    shares: pa.Table


def open_run(folder: Location) -> StreamResult | CorpusResult:
    """Read the folder of a run. A stream that is still running gives its rows so far."""
    path = locate(folder)
    manifest = read_manifest(path)
    names = ("pipeline", "status", "settings", "counts", "skipped", "metrics", "warnings")
    shared = {name: getattr(manifest, name) for name in names}
    shared |= {"folder": path, "report": files.join(path, REPORT)}
    if manifest.pipeline != "stream":
        datasets = ("topics", "assignments", "rejected", "itemsets")
        for name, schema in _OPTIONAL_DATASETS.items():
            shared[name] = _read(path, name) if part_paths(path, name) else schema.empty_table()
        return CorpusResult(**shared, **{name: _read(path, name) for name in datasets})
    tables = {}
    # Merges are read last, so that they cover every id of a run that is still writing.
    known = schemas.stream_schemas(with_terms=False)
    for name in ("assignments", "topics", *_NOT_IN_FORMAT_1, "rejected", "merges"):
        schema = known[name]
        may_be_absent = manifest.status != "finished" or name in _NOT_IN_FORMAT_1
        is_absent = may_be_absent and not part_paths(path, name)
        tables[name] = schema.empty_table() if is_absent else read_dataset(path, name)
    for name in ("assignments", "timeline", "topics", "alerts"):
        tables[name] = with_final_ids(tables[name], tables["merges"])
    tables["timeline"] = summed_timeline(tables["timeline"])
    tables["stories"] = tables["stories"].sort_by(schemas.STORY_ORDER)
    return StreamResult(**shared, **{name: _for_pandas(table) for name, table in tables.items()})


def locate(location: Location) -> str:
    """A path that still holds after a change of directory. No shell has expanded its `~`."""
    path = os.fspath(location)
    return Path(path).expanduser().absolute().as_posix() if files.is_local(path) else path


def _read(folder: str, dataset: str) -> pa.Table:
    return _for_pandas(read_dataset(folder, dataset))


def _for_pandas(table: pa.Table) -> pa.Table:
    return table.replace_schema_metadata({"pandas": json.dumps(_EXACT_IDS)})
