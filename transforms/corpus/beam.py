"""The composite transform that runs a `Method` over a corpus."""

import tempfile
import uuid
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal, NamedTuple, TypedDict

import apache_beam as beam
import pyarrow as pa
from apache_beam.options.pipeline_options import GoogleCloudOptions
from apache_beam.pvalue import AsList, AsSingleton, TaggedOutput
from apache_beam.typehints.decorators import IOTypeHints

from transforms import files
from transforms.corpus.assignments import (
    OUTCOMES,
    AssignmentTally,
    ShardGroup,
    assign_shard,
    group_shards,
    merge_tallies,
    misfit_warnings,
)
from transforms.corpus.documents import Sample
from transforms.corpus.method import Method
from transforms.corpus.model import JsonObject, Model
from transforms.corpus.model_files import load_model, save_model
from transforms.corpus.sample import draw_sample
from transforms.corpus.shards import Shard
from transforms.corpus.staging import POSITION, StageDocuments
from transforms.corpus.survey import (
    HashSlice,
    SurveyedSlice,
    plan_slices,
    shared_id_warning,
    survey_slice,
)
from transforms.errors import UserError
from transforms.feedback import report_progress
from transforms.output.schemas import further_fields, kept_columns
from transforms.text import TextOptions
from transforms.threads import map_on_cores


class CorpusSummary(TypedDict):
    """The parts of `run.json` that the graph knows."""

    settings: JsonObject
    counts: dict[str, int]
    metrics: JsonObject
    warnings: list[str]


@dataclass(frozen=True)
class _Described:
    """The parts of `Found` that wait for the last document."""

    tables: dict[str, pa.Table]
    summary: CorpusSummary


class Found(NamedTuple):
    """The PCollections that `FindLdaTopics` and `ClusterByWordsets` return.

    The elements of all but `summary` are Arrow tables of many rows, which
    `beam.FlatMap(pa.Table.to_pylist)` turns into a dict for each row. docs/lda.md and docs/mfw.md
    list the columns.

    Attributes:
        topics: a row for each topic, with its `topic_id`, `label`, `keywords`, `size` and
            `examples`.
        itemsets: a row for each set of `words` that describes a topic, with its `rank` there and
            its `support`, the number of training documents that have it.
        assignments: a row for each document, with its `topic_id` and `score`, or else the `reason`
            that it has none.
        summary: a single dict, with the `settings`, `counts`, `metrics` and `warnings` of the run.
        subtopics: for mfw, a row for each part of a topic, with its `subtopic_id`, `label` and
            `wordsets`. For lda it has no element.

    >>> import apache_beam as beam
    >>> from apache_beam.runners.portability.fn_api_runner import FnApiRunner
    >>> from topictide import FindLdaTopics, Lda
    >>> texts = ["river flood warning", "cup final goal", "the and of"]
    >>> with beam.Pipeline(FnApiRunner()) as pipeline:
    ...     documents = pipeline | beam.Create({"id": text, "text": text} for text in texts)
    ...     found = documents | FindLdaTopics(Lda(topics=2))
    ...     _ = found.summary | beam.Map(lambda summary: print(summary["counts"]))
    {'read': 3, 'clustered': 2, 'empty': 1, 'duplicate': 0, 'stray': 0, 'unlike': 0}
    """

    topics: beam.PCollection
    itemsets: beam.PCollection
    assignments: beam.PCollection
    summary: beam.PCollection
    subtopics: beam.PCollection


class FindTopics(beam.PTransform):
    """Fit a method on a seeded sample of a bounded corpus, then assign every document.

    The input's elements are dicts or Arrow tables with `id` and `text`. The output is a `Found`.

    Args:
        method: the algorithm and its settings.
        text: how texts become terms.
        model: the folder of a saved model to assign with. Nothing is fitted, and the model's own
            settings are used.
        assign_all: with `model`, give a topic even to documents that are unlike its corpus.
        save_to: a folder to save the model in.
        with_terms: add each document's terms to the assignments.
        keep: further fields to carry into the assignments, as strings. `author` and `link` always
            are. One that has the name of an output column becomes `input_NAME`.
        scratch: a folder that all workers reach, where documents wait between steps. The default
            is Beam's `--temp_location`, or else this machine's temporary folder.
    """

    def __init__(
        self,
        method: Method,
        *,
        text: TextOptions | None = None,
        model: str | None = None,
        assign_all: bool = False,
        save_to: str | None = None,
        with_terms: bool = False,
        keep: Iterable[str] = (),
        scratch: str | None = None,
    ) -> None:
        super().__init__()
        if model and text:
            raise UserError("A saved model keeps its own text options. Leave out `text`.")
        self.method = method
        self._model, self._save_to, self._scratch = map(_for_workers, (model, save_to, scratch))
        self._text = load_model(self._model, method).text if self._model else text or TextOptions()
        self._with_terms = with_terms
        self._refuses_unlike = bool(model) and not assign_all
        self._kept = kept_columns(further_fields(keep), method.assignment_schema)

    def default_type_hints(self) -> IOTypeHints:
        return IOTypeHints.empty()  # Beam would warn that `Found` is no PCollection

    def fit(self, sample: beam.PCollection) -> beam.PCollection:
        """From the one `Sample` to the one `Model`. A subclass may spread this over workers."""
        return sample | "Fit" >> beam.Map(_fit, self.method)

    def expand(self, documents: beam.PCollection) -> Found:
        if not documents.is_bounded:
            raise UserError("These topics need a bounded corpus. Use the stream's for a live one.")
        method, pipeline = self.method, documents.pipeline
        shared = self._scratch or pipeline.options.view_as(GoogleCloudOptions).temp_location
        scratch = files.join(shared or tempfile.gettempdir(), f"topictide-{uuid.uuid4().hex}")
        schemas = method.schemas(with_terms=self._with_terms, keep=self._kept)

        start = pipeline | "Start" >> beam.Impulse()
        shards = AsList(documents | "Stage" >> StageDocuments(self._text, scratch, self._kept))
        surveys = AsList(
            start
            | "Plan slices" >> beam.FlatMap(_plan_slices, shards)
            | "Spread slices" >> beam.Reshuffle()
            | "Find duplicates" >> beam.Map(survey_slice, shards, method.seed, scratch)
        )
        if self._model:
            model = start | "Load model" >> beam.Map(_load, self._model, method)
        else:
            model = self.fit(start | "Sample" >> beam.Map(_sample, shards, surveys, method))
        saved = model | "Save model" >> beam.Map(
            _save, self._save_to or scratch, method.name, self._text
        )
        assigned = (
            saved
            | "Group shards" >> beam.FlatMap(_group_shards, shards)
            | "Spread groups" >> beam.Reshuffle()
            | "Assign"
            >> beam.ParDo(
                _Assign(method, schemas["assignments"], self._refuses_unlike), surveys
            ).with_outputs("tallies", main="tables")
        )
        tally = (
            assigned.tallies | "Add up" >> beam.CombineGlobally(merge_tallies).without_defaults()
        )
        described = tally | "Describe" >> beam.Map(
            _describe, AsSingleton(saved), surveys, method, scratch, bool(self._model)
        )
        return Found(
            topics=described | "Topics" >> beam.FlatMap(_table, "topics"),
            itemsets=described | "Itemsets" >> beam.FlatMap(_table, "itemsets"),
            assignments=assigned.tables,
            summary=described | "Summary" >> beam.Map(_summary),
            subtopics=described | "Sub-topics" >> beam.FlatMap(_table, "subtopics"),
        )


def _for_workers(folder: str | None) -> str | None:
    """Workers may have another working directory."""
    if folder and files.is_local(str(folder)):
        return Path(folder).absolute().as_posix()
    return folder


def _plan_slices(_: bytes, shards: Sequence[Shard]) -> list[HashSlice]:
    return plan_slices(shards)


def _sample(
    _: bytes, shards: Sequence[Shard], surveys: Sequence[SurveyedSlice], method: Method
) -> Sample:
    return draw_sample(shards, surveys, method.sample_limits())


def _fit(sample: Sample, method: Method) -> Model:
    return method.fit(sample)


def _load(_: bytes, folder: str, method: Method) -> Model:
    """What was measured or warned of in training says nothing about the documents now given."""
    return replace(load_model(folder, method), metrics={}, warnings=[])


def _save(model: Model, folder: str, kind: str, text: TextOptions) -> str:
    save_model(folder, kind, replace(model, text=text))
    return folder


def _group_shards(model_folder: str, shards: Sequence[Shard]) -> list[tuple[str, ShardGroup]]:
    return [(model_folder, group) for group in group_shards(shards)]


class _Assign(beam.DoFn):
    def __init__(self, method: Method, schema: pa.Schema, refuses_unlike: bool) -> None:
        self._method, self._schema, self._refuses_unlike = method, schema, refuses_unlike
        self._model: Model | None = None
        self._done_rows = 0

    def process(
        self, work: tuple[str, ShardGroup], surveys: Sequence[SurveyedSlice]
    ) -> Iterator[pa.Table | TaggedOutput[Literal["tallies"], AssignmentTally]]:
        model_folder, group = work
        model = self._model = self._model or load_model(model_folder, self._method)
        if not self._refuses_unlike:
            model.familiarity = None
        results = map_on_cores(
            lambda shard: assign_shard(*shard, surveys, self._method, model, self._schema),
            group.shards,
        )
        table = pa.concat_tables(table for table, _ in results)
        self._done_rows += len(table)
        report_progress("Assigning documents", self._done_rows, group.corpus_rows)
        yield table.replace_schema_metadata({POSITION: f"{group.number:08}"})
        yield TaggedOutput("tallies", merge_tallies(tally for _, tally in results))


def _describe(
    tally: AssignmentTally,
    model_folder: str,
    surveys: Sequence[SurveyedSlice],
    method: Method,
    scratch: str,
    is_saved_model: bool,
) -> _Described:
    if tally.outcomes.total() != sum(survey.rows for survey in surveys):
        raise UserError(
            "The runner lost documents between steps. Give a local one a single worker."
        )
    model = load_model(model_folder, method)
    topics, itemsets, subtopics = method.describe(model)
    shared_ids = [survey.shared_id for survey in sorted(surveys) if survey.shared_id is not None]
    counts = {outcome: tally.outcomes[outcome] for outcome in OUTCOMES}
    misfits = misfit_warnings(tally.outcomes) if is_saved_model else []
    summary: CorpusSummary = {
        "settings": model.settings | {"text": model.text.as_json()},
        "counts": {"read": sum(counts.values()), **counts},
        "metrics": model.metrics,
        "warnings": [*map(shared_id_warning, shared_ids[:1]), *model.warnings, *misfits],
    }
    files.delete_tree(scratch)
    tables = {
        "topics": tally.topics.table(topics, method.topic_schema),
        "itemsets": pa.Table.from_pylist(itemsets, method.itemset_schema),
    }
    if method.subtopic_schema:
        tables["subtopics"] = tally.subtopics.table(subtopics, method.subtopic_schema)
    return _Described(tables, summary)


def _table(described: _Described, name: str) -> Iterator[pa.Table]:
    if name in described.tables:
        yield described.tables[name]


def _summary(described: _Described) -> CorpusSummary:
    return described.summary
