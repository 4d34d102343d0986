"""What is to be done with a corpus, and the steps that need to know it. No Beam."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import TypedDict

import pyarrow as pa

from transforms import files
from transforms.corpus.assignments import (
    OUTCOMES,
    AssignmentTally,
    ShardGroup,
    assign_shard,
    merge_tallies,
    misfit_warnings,
)
from transforms.corpus.method import Method
from transforms.corpus.model import JsonObject, Model
from transforms.corpus.model_files import load_model, save_model
from transforms.corpus.shards import POSITION
from transforms.corpus.survey import SurveyedSlice, shared_id_warning
from transforms.errors import UserError
from transforms.text import TextOptions
from transforms.threads import map_on_cores


class CorpusSummary(TypedDict):
    """The parts of `run.json` that the graph knows."""

    settings: JsonObject
    counts: dict[str, int]
    metrics: JsonObject
    warnings: list[str]


@dataclass(frozen=True)
class Described:
    """The results that wait for the last document. `tables` are by dataset."""

    tables: dict[str, pa.Table]
    summary: CorpusSummary


@dataclass(frozen=True)
class CorpusPlan:
    method: Method
    text: TextOptions
    kept: Mapping[str, str]  # the column for each further field
    with_terms: bool
    given_model: str | None  # the folder of a saved model, to use in place of fitting one
    refuses_unlike: bool
    model_folder: str  # where the model waits for the workers that assign
    scratch: str

    def load_given_model(self) -> Model:
        """What was measured or warned of in training says nothing about the documents now given."""
        return replace(load_model(str(self.given_model), self.method), metrics={}, warnings=[])

    def save(self, model: Model) -> None:
        save_model(self.model_folder, self.method.name, replace(model, text=self.text))

    def model_to_assign_by(self) -> Model:
        model = load_model(self.model_folder, self.method)
        return model if self.refuses_unlike else replace(model, familiarity=None)

    def assign(
        self, group: ShardGroup, surveys: Sequence[SurveyedSlice], model: Model
    ) -> tuple[pa.Table, AssignmentTally]:
        schema = self.method.schemas(with_terms=self.with_terms, keep=self.kept)["assignments"]
        results = map_on_cores(
            lambda shard: assign_shard(*shard, surveys, self.method, model, schema), group.shards
        )
        table = pa.concat_tables(table for table, _ in results)
        return (
            table.replace_schema_metadata({POSITION: f"{group.number:08}"}),
            merge_tallies(tally for _, tally in results),
        )

    def describe(self, tally: AssignmentTally, surveys: Sequence[SurveyedSlice]) -> Described:
        if tally.outcomes.total() != sum(survey.rows for survey in surveys):
            raise UserError(
                "The runner lost documents between steps. Give a local one a single worker."
            )
        method = self.method
        model = load_model(self.model_folder, method)
        topics, itemsets, subtopics = method.describe(model)
        shared_ids = [each.shared_id for each in sorted(surveys) if each.shared_id is not None]
        counts = {outcome: tally.outcomes[outcome] for outcome in OUTCOMES}
        misfits = misfit_warnings(tally.outcomes) if self.given_model else []
        summary: CorpusSummary = {
            "settings": model.settings | {"text": model.text.as_json()},
            "counts": {"read": sum(counts.values()), **counts},
            "metrics": model.metrics,
            "warnings": [*map(shared_id_warning, shared_ids[:1]), *model.warnings, *misfits],
        }
        tables = {
            "topics": tally.topics.table(topics, method.topic_schema),
            "itemsets": pa.Table.from_pylist(itemsets, method.itemset_schema),
            **method.model_tables(model),
        }
        if method.subtopic_schema:
            tables["subtopics"] = tally.subtopics.table(subtopics, method.subtopic_schema)
        return Described(tables, summary)


def read_summary(scratch: str) -> CorpusSummary:
    """The summary of a pipeline that has run, until its folder is tidied."""
    return json.loads(files.read_bytes(_summary_path(scratch)))


def write_summary(summary: CorpusSummary, scratch: str) -> None:
    files.write_atomically(_summary_path(scratch), json.dumps(summary).encode(), durable=False)


def _summary_path(scratch: str) -> str:
    return files.join(scratch, "summary.json")
