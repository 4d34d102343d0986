"""What surrounds the graphs of lda and mfw: the run's folder before, and `run.json` after."""

import argparse
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, fields, replace
from functools import cached_property, partial
from typing import TypeVar

from pipelines.cli.corpus_options import given_options
from pipelines.runner import Runner
from transforms import files
from transforms.corpus.groups import GroupBy
from transforms.corpus.method import Method
from transforms.corpus.model_files import load_model, save_model
from transforms.corpus.plan import CorpusSummary, read_summary
from transforms.corpus.reading import RecordCounts, SplitReader, count_records, has_no_documents
from transforms.corpus.shares import topic_shares
from transforms.errors import UserError
from transforms.feedback import log
from transforms.output import schemas
from transforms.output.datasets import complete_datasets, read_dataset, read_parts, write_part
from transforms.output.folder import MODEL, locked, new_run, output_folder
from transforms.output.manifest import Manifest, write_manifest
from transforms.output.scratch import working_in
from transforms.report import write_report
from transforms.sources import ReadOptions, Split, nothing_usable, plan_splits
from transforms.text import TextOptions, text_options

SomeMethod = TypeVar("SomeMethod", bound=Method)

_READING = ("id_field", "text_field", "author_field", "keep", "encoding")


@dataclass(frozen=True)
class CorpusJob:
    """What a graph's steps need to know."""

    runner: Runner
    splits: list[Split]
    reading: ReadOptions
    text: TextOptions | None  # None with a saved model, which has its own
    saved_model: str | None  # a copy of `--model` that the workers can reach
    folder: str  # where it writes
    home: str  # where the run is once it has finished
    model_folder: str
    scratch: str

    @cached_property
    def reader(self) -> SplitReader:
        total_bytes = sum(split.size for split in self.splits)
        return SplitReader(self.reading, self.folder, self.scratch, total_bytes)


def given_method(options: argparse.Namespace, kind: type[SomeMethod]) -> SomeMethod:
    """The method with the settings that the user gave, and its defaults for the others."""
    settings = given_options(options, (field.name for field in fields(kind)))
    method = kind(**settings)
    training = settings | given_options(options, ("language", "stopwords", "arabic_stemmer"))
    if options.model and training:
        flags = ", ".join(f"--{name.replace('_', '-')}" for name in training)
        raise UserError(f"A saved model keeps its own settings. Leave out {flags}, or --model.")
    return method


@contextmanager
def corpus_job(options: argparse.Namespace, method: Method) -> Iterator[CorpusJob]:
    """Take the run's folder, let the block run its graph, and write `run.json` and report.

    A run that fails leaves the folder as it was.
    """
    runner = Runner(options.beam)
    # Read before the run starts, which may replace the very folder that holds the model.
    model = load_model(options.model, method) if options.model else None
    stemming = given_options(options, ["arabic_stemmer"])
    text = None if model else text_options(options.language, options.stopwords, **stemming)
    named = {name: getattr(options, name) for name in _READING}
    if model and model.text.rules == 1:  # it was trained without titles, and assigns as it did
        named["format_1"] = True
    by = GroupBy.parse(options.by) if options.by else None
    reading = ReadOptions(**named)
    reading = replace(reading, keep=(*reading.keep, by.field)) if by else reading
    asked = named | {"with_terms": options.with_terms, "model": options.model, "by": options.by}
    if model:
        asked["assign_all"] = options.assign_all
    manifest = Manifest(method.name, options.input, settings=asked)
    datasets = method.schemas(with_terms=options.with_terms, keep=reading.kept.values())
    datasets["rejected"] = schemas.REJECTED
    home = output_folder(options.output, method.name)

    with (
        locked(home),
        working_in(home, alone=runner.is_local) as scratch,
        _naming_by(by, options.keep),
    ):
        splits = plan_splits(options.input, reading)
        with new_run(home, manifest, overwrite=options.overwrite) as run:
            folder = run.path
            if model:
                save_model(files.join(scratch, MODEL), method.name, model)
            try:
                yield CorpusJob(
                    runner,
                    splits,
                    reading,
                    text,
                    saved_model=scratch if model else None,
                    folder=folder,
                    home=home,
                    model_folder=files.join(folder, MODEL),
                    scratch=scratch,
                )
            except UserError:
                if not has_no_documents(scratch, splits):
                    raise
                # The graph only knows that nothing came. The rejected records say why.
                complete_datasets(folder, datasets)
                skipped = count_records(scratch, splits).skipped
                raise nothing_usable(read_dataset(folder, "rejected"), skipped) from None
            complete_datasets(folder, datasets)
            _finish(manifest, read_summary(scratch), count_records(scratch, splits))
            if by:
                _write_shares(folder, manifest, method, reading, by)
            write_manifest(folder, manifest)
            run.take_over()
        write_report(home)


def _finish(manifest: Manifest, summary: CorpusSummary, records: RecordCounts) -> None:
    unused = {"rejected": records.rejected, "skipped": records.skipped.total()}
    manifest.status = "finished"
    manifest.settings = summary["settings"] | manifest.settings
    manifest.counts = summary["counts"] | unused
    manifest.counts["read"] += sum(unused.values())
    manifest.skipped = dict(sorted(records.skipped.items()))
    manifest.metrics = summary["metrics"]
    manifest.warnings = summary["warnings"]
    for warning in manifest.warnings:
        log.warning(warning)


@contextmanager
def _naming_by(by: GroupBy | None, keep: list[str] | None) -> Iterator[None]:
    """The readers take the field of --by for one of --keep, and would blame that option."""
    try:
        yield
    except UserError as error:
        if not by:
            raise
        raise UserError(
            str(error).replace("--keep", "--keep or --by" if keep else "--by")
        ) from None


def _write_shares(
    folder: str, manifest: Manifest, method: Method, reading: ReadOptions, by: GroupBy
) -> None:
    column, own = reading.kept.get(by.field), method.assignment_schema
    column = schemas.kept_columns(reading.kept.values(), own)[column] if column else by.field
    parts = partial(read_parts, folder, "assignments")
    topics = len(read_dataset(folder, "topics", ["topic_id"]))
    shares, groups = topic_shares(parts, topics, by, column, has_weights="weights" in own.names)
    write_part(folder, "shares", "0", shares)
    manifest.settings["by_period"] = groups.period
    manifest.warnings += groups.warnings
    for warning in groups.warnings:
        log.warning(warning)
