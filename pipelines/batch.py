"""What the lda and mfw commands share: their options, their run and their closing lines."""

import argparse
import json
from collections.abc import Callable, Iterable, Sequence
from dataclasses import fields
from typing import TYPE_CHECKING, Any

from pipelines.cli.command import run_command
from pipelines.cli.options import PipelineParser
from transforms.errors import UserError
from transforms.feedback import log

if TYPE_CHECKING:
    import pyarrow as pa

    from transforms.corpus.beam import FindTopics
    from transforms.corpus.method import Method
    from transforms.output.manifest import Manifest

_SHOWN_TOPICS = 30


class BatchParser(PipelineParser):
    """Adds `--model`. A method's own options must default to None, which means "not given"."""

    def __init__(self, command: str, description: str, example: str) -> None:
        super().__init__(command, description, example)
        self.method.add_argument(
            "--model", metavar="DIR", help="assign to the topics of that earlier run; no training"
        )


def given_settings(options: argparse.Namespace, method: type["Method"]) -> dict[str, Any]:
    """The options that the user gave and that are fields of the method."""
    return _given(options, (field.name for field in fields(method)))


def run_batch(
    options: argparse.Namespace,
    method: "Method",
    transform: type["FindTopics"] | None = None,
    **text_settings: Any,
) -> str:
    """Run a method from files to a run's folder, and return that folder.

    `transform` is the method's subclass of `FindTopics`, and `text_settings` go to `TextOptions`.
    """
    import apache_beam as beam

    from pipelines.runner import Runner
    from transforms import files
    from transforms.corpus.beam import FindTopics
    from transforms.corpus.model_files import load_model, save_model
    from transforms.corpus.reading import ReadDocuments
    from transforms.corpus.survey import NO_DOCUMENTS
    from transforms.output import schemas
    from transforms.output.datasets import complete_datasets, read_dataset
    from transforms.output.folder import MODEL, SCRATCH, locked, new_run, output_folder
    from transforms.output.manifest import Manifest, write_manifest
    from transforms.report import write_report
    from transforms.sources import ReadOptions, nothing_usable
    from transforms.text import text_options

    runner = Runner(options.beam)
    if options.model:
        _refuse_training_options(options, method)
    # Read before the run starts, which may replace the very folder that holds the model.
    model = load_model(options.model, method) if options.model else None
    text = None if model else text_options(options.language, options.stopwords, **text_settings)
    reading = {name: getattr(options, name) for name in ("id_field", "text_field", "encoding")}
    asked = reading | {"with_terms": options.with_terms, "model": options.model}
    manifest = Manifest(method.name, options.input, settings=asked)
    datasets = method.schemas(with_terms=options.with_terms) | {"rejected": schemas.REJECTED}
    folder = output_folder(options.output, method.name)
    scratch = files.join(folder, SCRATCH)

    with locked(folder):
        read = ReadDocuments(options.input, ReadOptions(**reading), folder)
        with new_run(folder, manifest, overwrite=options.overwrite):
            if model:
                save_model(files.join(scratch, MODEL), method.name, model)
            find = (transform or FindTopics)(
                method,
                text=text,
                model=scratch if model else None,
                save_to=files.join(folder, MODEL),
                with_terms=options.with_terms,
                scratch=scratch,
            )
            summary_path = files.join(scratch, "summary.json")
            try:
                with runner.pipeline() as pipeline:
                    found = pipeline | "Read" >> read | "Find topics" >> find
                    for name in ("topics", "itemsets", "assignments"):
                        getattr(found, name) | f"Write {name}" >> beam.Map(_write, folder, name)
                    found.summary | "Write summary" >> beam.Map(_write_json, summary_path)
            except UserError as error:
                if str(error) != NO_DOCUMENTS:
                    raise
                complete_datasets(folder, datasets)
                raise nothing_usable(read_dataset(folder, "rejected"), read.unused()[1]) from None
            complete_datasets(folder, datasets)
            _finish(manifest, json.loads(files.read_bytes(summary_path)), *read.unused())
            write_manifest(folder, manifest)
        write_report(folder)
    return folder


def batch_main(
    parser: BatchParser,
    run: Callable[[argparse.Namespace], str],
    arguments: Sequence[str] | None,
    print_metrics: Callable[[dict[str, Any]], None] | None = None,
) -> int:
    """A command's `main`: run, then print the largest topics, any metrics and the outcome."""

    def work(options: argparse.Namespace) -> None:
        from pipelines.cli import terminal
        from transforms.output.datasets import read_dataset
        from transforms.output.manifest import read_manifest

        with terminal.progress_bars():
            folder = run(options)
        topics = read_dataset(folder, "topics", ["topic_id", "size", "label"]).to_pylist()
        largest = sorted(topics, key=lambda topic: -topic["size"])[:_SHOWN_TOPICS]
        title = f"The {len(largest)} largest of {len(topics)} topics"
        terminal.print_table(
            title if len(largest) < len(topics) else "Topics",
            ("Topic", "Documents", "Label"),
            (list(topic.values()) for topic in largest),
        )
        manifest = read_manifest(folder)
        if print_metrics and manifest.metrics:
            print_metrics(manifest.metrics)
        terminal.print_outcome(folder, manifest.counts)

    return run_command(parser, work, arguments)


def _given(options: argparse.Namespace, names: Iterable[str]) -> dict[str, Any]:
    return {name: value for name in names if (value := getattr(options, name, None)) is not None}


def _refuse_training_options(options: argparse.Namespace, method: "Method") -> None:
    given = given_settings(options, type(method))
    given |= _given(options, ("preset", "language", "stopwords"))
    if given:
        flags = ", ".join(f"--{name.replace('_', '-')}" for name in given)
        raise UserError(f"A saved model keeps its own settings. Leave out {flags}, or --model.")


def _write(table: "pa.Table", folder: str, dataset: str) -> None:
    from transforms.corpus.staging import POSITION
    from transforms.output.datasets import write_part

    write_part(folder, dataset, (table.schema.metadata or {}).get(POSITION, b"0").decode(), table)


def _write_json(content: dict[str, Any], path: str) -> None:
    from transforms import files

    files.write_atomically(path, json.dumps(content).encode(), durable=False)


def _finish(
    manifest: "Manifest", summary: dict[str, Any], rejected: int, skipped: dict[str, int]
) -> None:
    unused = {"rejected": rejected, "skipped": sum(skipped.values())}
    manifest.status = "finished"
    manifest.settings = summary["settings"] | manifest.settings
    manifest.counts = summary["counts"] | unused
    manifest.counts["read"] += sum(unused.values())
    manifest.skipped = dict(sorted(skipped.items()))
    manifest.metrics = summary["metrics"]
    manifest.warnings = summary["warnings"]
    for warning in manifest.warnings:
        log.warning(warning)
