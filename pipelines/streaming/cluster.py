"""The graphs of a run on a distributed runner: one job sorts the files, and one clusters them.

Workers hand the launcher their summaries through the run's scratch folder.
"""

import json
from collections import Counter
from dataclasses import asdict, replace
from typing import Any

import apache_beam as beam

from pipelines.runner import Runner
from pipelines.streaming.survey import Survey
from pipelines.streaming.tally import Tally
from stateful import snapshot
from stateful.beam import DetectInTables, Extent
from stateful.dates import believable, bulk_of
from stateful.detector import Findings
from stateful.dofn import DATASETS
from stateful.plan import Plan
from transforms import files
from transforms.output.datasets import write_part
from transforms.output.folder import SCRATCH
from transforms.sources import ReadOptions, Split, times_of
from transforms.sources.ordering.external_sort import Staged, load_batch, stage_split
from transforms.sources.ordering.runs import Run


def survey_on_cluster(
    splits: list[Split], reading: ReadOptions, scratch: str, runner: Runner
) -> Survey:
    with runner.pipeline() as pipeline:
        pipeline | "Splits" >> beam.Create(splits) | "Sort" >> beam.Map(_stage, reading, scratch)
    return Survey([_load_staged(scratch, split.number) for split in splits])


def run_on_cluster(survey: Survey, plan: Plan, folder: str, runner: Runner) -> Tally:
    with runner.pipeline() as pipeline:
        (
            pipeline
            | "Batches" >> beam.Create(survey.batches())
            | "Read" >> beam.Map(load_batch).with_output_types(Any)
            | "Detect" >> DetectInTables(plan, _extent_of(survey))
            | "Write" >> beam.Map(_write, folder)
        )
    tally, summaries = Tally(), files.join(folder, SCRATCH, "findings")
    for name in files.names_below(summaries):
        tally.add_findings(
            Findings(**snapshot.decode(files.read_bytes(files.join(summaries, name))))
        )
    for number, rejected in enumerate(survey.rejected()):
        write_part(folder, "rejected", f"{number:06}", rejected)
    tally.add_unused(sum(split.rejected for split in survey.staged), survey.skipped)
    return tally


def _extent_of(survey: Survey) -> Extent:
    earliest, latest = believable(*bulk_of(survey.times))
    batches = (times_of(load_batch(batch)) for batch in reversed(survey.batches()))
    last = next(times[times <= latest][-1] for times in batches if times[0] <= latest)
    return Extent(earliest, int(last) + 1)


def _stage(split: Split, reading: ReadOptions, scratch: str) -> None:
    staged = stage_split(split, reading, scratch)
    summary = vars(staged) | {"runs": [asdict(run) for run in staged.runs]}
    files.write_atomically(_summary_path(scratch, split.number), json.dumps(summary).encode())


def _load_staged(scratch: str, number: int) -> Staged:
    summary = json.loads(files.read_bytes(_summary_path(scratch, number)))
    for run in summary["runs"]:
        run.update(first_keys=list(map(tuple, run["first_keys"])), last_key=tuple(run["last_key"]))
    runs = [Run(**run) for run in summary["runs"]]
    return Staged(**summary | {"runs": runs, "skipped": Counter(summary["skipped"])})


def _summary_path(scratch: str, number: int) -> str:
    return files.join(scratch, f"staged-{number}.json")


def _write(part: Any, folder: str) -> None:
    """A retry gives the same `OutcomePart`s again, so their names make it harmless."""
    findings, name = part.findings, f"{part.partition.first_topic:016x}-{part.number:06}"
    for dataset in DATASETS:
        if table := getattr(findings, dataset):
            write_part(folder, dataset, name, table)
    reasons = findings.assignments.select(["reason"]) if findings.assignments else None
    summary = replace(findings, assignments=reasons, merges=None)
    path = files.join(folder, SCRATCH, "findings", name)
    files.write_atomically(path, snapshot.encode(vars(summary)))
