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

Frame = TypeVar("Frame")

_STREAM_DATASETS = {
    "topics": schemas.STREAM_TOPICS,
    "assignments": schemas.STREAM_ASSIGNMENTS,
    "merges": schemas.MERGES,
    "rejected": schemas.REJECTED,
}
# pandas would turn integers with nulls into floats, which cannot hold every topic id.
_EXACT_IDS = {
    "index_columns": [],
    "columns": [
        {"name": name, "field_name": name, "pandas_type": "int64", "numpy_type": "Int64"}
        | {"metadata": None}
        for name in ("topic_id", "merged_into")
    ],
}


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class Result:
    """A run's Arrow tables, the content of its `run.json`, and the paths of its files."""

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
    """A run of `stream`."""

    merges: pa.Table


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class CorpusResult(Result):
    """A run of `lda` or `mfw`. Give it as `model` to assign further documents to its topics."""

    itemsets: pa.Table


def open_run(folder: Location) -> StreamResult | CorpusResult:
    """Read the folder of a run. A stream that is still running gives its rows so far."""
    path = locate(folder)
    manifest = read_manifest(path)
    names = ("pipeline", "status", "settings", "counts", "skipped", "metrics", "warnings")
    shared = {name: getattr(manifest, name) for name in names}
    shared |= {"folder": path, "report": files.join(path, REPORT)}
    if manifest.pipeline != "stream":
        datasets = ("topics", "assignments", "rejected", "itemsets")
        return CorpusResult(**shared, **{name: _read(path, name) for name in datasets})
    for name, schema in _STREAM_DATASETS.items():
        is_to_come = manifest.status != "finished" and not part_paths(path, name)
        shared[name] = schema.empty_table() if is_to_come else _read(path, name)
    return StreamResult(**shared)


def locate(location: Location) -> str:
    """A path that still holds after a change of directory. No shell has expanded its `~`."""
    path = os.fspath(location)
    return Path(path).expanduser().absolute().as_posix() if files.is_local(path) else path


def _read(folder: str, dataset: str) -> pa.Table:
    return read_dataset(folder, dataset).replace_schema_metadata({"pandas": json.dumps(_EXACT_IDS)})
