"""The composite transform that runs a `Method` over a corpus."""

import tempfile
import uuid
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, Literal, NamedTuple

import apache_beam as beam
import pyarrow as pa
from apache_beam.options.pipeline_options import GoogleCloudOptions
from apache_beam.pvalue import AsIter, AsList, TaggedOutput
from apache_beam.runners.portability.fn_api_runner import FnApiRunner
from apache_beam.typehints.decorators import IOTypeHints

from transforms import files
from transforms.beam_steps import unmeasured
from transforms.corpus.assignments import AssignmentTally, ShardGroup, group_shards, merge_tallies
from transforms.corpus.documents import Sample
from transforms.corpus.groups import GroupBy
from transforms.corpus.method import Method
from transforms.corpus.model import Model
from transforms.corpus.model_files import load_model
from transforms.corpus.plan import CorpusPlan
from transforms.corpus.sample import draw_sample
from transforms.corpus.shards import Shard
from transforms.corpus.shares import topic_shares
from transforms.corpus.staging import StageDocuments
from transforms.corpus.survey import HashSlice, SurveyedSlice, plan_slices, survey_slice
from transforms.errors import UserError
from transforms.feedback import log, report_progress
from transforms.output.schemas import further_fields, kept_columns
from transforms.text import TextOptions

Fit = Callable[[Sample], Model]
DESCRIBED = ("topics", "itemsets", "subtopics", "topic_words", "comparison")
DATASET = b"topictide.dataset"  # in the metadata of such a table: which of those it is

unmeasured(Sample)
unmeasured(Model)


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
        topic_words: for lda, a row for each `word` of a topic, with its `weight` there.
        comparison: for lda, a row for each number of `topics` that was tried.
        shares: with `by`, a row for each `group` and topic, with the topic's `share` of the group.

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
    topic_words: beam.PCollection
    comparison: beam.PCollection
    shares: beam.PCollection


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
        by: a field, such as `party` or `published:year`, by whose values `shares` is given.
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
        by: str | None = None,
        scratch: str | None = None,
    ) -> None:
        super().__init__()
        if model and text:
            raise UserError("A saved model keeps its own text options. Leave out `text`.")
        self.method = method
        self._model, self._save_to, self._scratch = map(_for_workers, (model, save_to, scratch))
        if self._model:
            self._text = load_model(self._model, method).text
        else:
            self._text = method.text_to_train_on(text or TextOptions())
        self._with_terms = with_terms
        self._refuses_unlike = bool(model) and not assign_all
        self._by = GroupBy.parse(by) if by else None
        fields = [*further_fields(keep), *further_fields([self._by.field] if self._by else [])]
        self._kept = kept_columns(fields, method.assignment_schema)

    def default_type_hints(self) -> IOTypeHints:
        return IOTypeHints.empty()  # Beam would warn that `Found` is no PCollection

    def fits(self) -> list[Fit]:
        """The models to try on the sample. Each may be fitted on a worker of its own."""
        return [self.method.fit]

    @staticmethod
    def best_of(models: Sequence[Model]) -> Model:
        return models[0]

    def plan(self, scratch: str) -> CorpusPlan:
        return CorpusPlan(
            self.method,
            self._text,
            self._kept,
            self._with_terms,
            self._model,
            self._refuses_unlike,
            self._save_to or scratch,
            scratch,
        )

    def expand(self, documents: beam.PCollection) -> Found:
        if not documents.is_bounded:
            raise UserError("These topics need a bounded corpus. Use the stream's for a live one.")
        method, pipeline = self.method, documents.pipeline
        shared = self._scratch or pipeline.options.view_as(GoogleCloudOptions).temp_location
        scratch = files.join(shared or tempfile.gettempdir(), f"topictide-{uuid.uuid4().hex}")
        plan = self.plan(scratch)
        if not all(map(files.is_local, (scratch, plan.model_folder))):
            files.use_beam_options(pipeline.options.get_all_options(drop_default=True))

        start = pipeline | "Start" >> beam.Impulse()
        shards = AsList(documents | "Stage" >> StageDocuments(self._text, scratch, self._kept))
        slices = start | "Plan slices" >> beam.FlatMap(_plan_slices, shards)
        surveys = AsList(
            _spread(slices, "slices")
            | "Find duplicates" >> beam.Map(survey_slice, shards, method.seed, scratch)
        )
        if self._model:
            model = start | "Load model" >> beam.Map(_load, plan)
        else:
            model = self._fitted(start | "Sample" >> beam.Map(_sample, shards, surveys, method))
        groups = model | "Save model" >> beam.FlatMap(_save_and_group, plan, shards)
        assign = beam.ParDo(_Assign(plan), surveys).with_outputs("tallies", main="tables")
        assigned = _spread(groups, "groups") | "Assign" >> assign
        describe = beam.FlatMap(_describe, AsIter(assigned.tallies), surveys, plan)
        described = start | "Describe" >> describe.with_outputs(*DESCRIBED, "summary", main="none")
        return Found(
            assignments=assigned.tables,
            summary=described.summary,
            shares=self._shares(described.topics, assigned.tables) or described.none,
            **{name: described[name] for name in DESCRIBED},
        )

    def _shares(
        self, topics: beam.PCollection, assignments: beam.PCollection
    ) -> beam.PCollection | None:
        if not self._by:
            return None
        column = self._kept.get(self._by.field, self._by.field)
        has_weights = "weights" in self.method.assignment_schema.names
        names = ["topic_id", column, *["weights"] * has_weights]
        parts = AsIter(assignments | "Groups" >> beam.Map(lambda table: table.select(names)))
        return topics | "Shares" >> beam.Map(_shares, parts, self._by, column, has_weights)

    def _fitted(self, sample: beam.PCollection) -> beam.PCollection:
        fits = self.fits()
        if len(fits) == 1:
            return sample | "Fit" >> beam.Map(fits[0])
        return (
            _spread(sample | "Each fit" >> beam.FlatMap(_each_fit, len(fits)), "fits")
            | "Fit" >> beam.Map(_fit, fits).with_input_types(Any, Any)
            | "Gather" >> beam.GroupByKey()
            | "Keep best" >> beam.Map(_keep_best, self.best_of).with_input_types(Any, Any)
        )


def _spread(work: beam.PCollection, name: str) -> beam.PCollection:
    """Beam's local engine has one worker, and would only spend time on building the shuffle."""
    if isinstance(work.pipeline.runner, FnApiRunner):
        return work
    return work | f"Spread {name}" >> beam.Reshuffle()


def _for_workers(folder: str | None) -> str | None:
    return files.absolute(str(folder)) if folder else None


def _plan_slices(_: bytes, shards: Sequence[Shard]) -> list[HashSlice]:
    return plan_slices(shards)


def _sample(
    _: bytes, shards: Sequence[Shard], surveys: Sequence[SurveyedSlice], method: Method
) -> Sample:
    return draw_sample(shards, surveys, method.sample_limits())


def _each_fit(sample: Sample, count: int) -> list[tuple[int, Sample]]:
    return [(number, sample) for number in range(count)]


def _fit(work: tuple[int, Sample], fits: Sequence[Fit]) -> tuple[str, Model]:
    number, sample = work
    return "models", fits[number](sample)


def _keep_best(
    gathered: tuple[str, Iterable[Model]], best_of: Callable[[Sequence[Model]], Model]
) -> Model:
    return best_of(list(gathered[1]))


def _load(_: bytes, plan: CorpusPlan) -> Model:
    return plan.load_given_model()


def _save_and_group(model: Model, plan: CorpusPlan, shards: Sequence[Shard]) -> list[ShardGroup]:
    plan.save(model)
    return group_shards(shards)


class _Assign(beam.DoFn):
    def __init__(self, plan: CorpusPlan) -> None:
        self._plan = plan
        self._model: Model | None = None
        self._done_rows = 0

    def process(
        self, group: ShardGroup, surveys: Sequence[SurveyedSlice]
    ) -> Iterator[pa.Table | TaggedOutput[Literal["tallies"], AssignmentTally]]:
        self._model = self._model or self._plan.model_to_assign_by()
        table, tally = self._plan.assign(group, surveys, self._model)
        self._done_rows += len(table)
        report_progress("Assigning documents", self._done_rows, group.corpus_rows)
        yield table
        yield TaggedOutput("tallies", tally)


def _describe(
    _: bytes, tallies: Iterable[AssignmentTally], surveys: Sequence[SurveyedSlice], plan: CorpusPlan
) -> Iterator[Any]:
    described = plan.describe(merge_tallies(tallies), surveys)
    files.delete_tree(plan.scratch)
    for name, table in described.tables.items():
        yield TaggedOutput(name, table.replace_schema_metadata({DATASET: name}))
    yield TaggedOutput("summary", described.summary)


def _shares(
    topics: pa.Table, parts: Iterable[pa.Table], by: GroupBy, column: str, has_weights: bool
) -> pa.Table:
    shares, groups = topic_shares(lambda _: parts, len(topics), by, column, has_weights=has_weights)
    for warning in groups.warnings:
        log.warning(warning)
    return shares
