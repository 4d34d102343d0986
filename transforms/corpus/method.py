"""What a batch pipeline supplies: fit a model, assign a batch, describe the topics."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import ClassVar, NamedTuple

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from transforms.corpus.documents import Documents, Sample
from transforms.corpus.model import Model
from transforms.output import schemas
from transforms.text import TextOptions

NO_TOPIC = -1
MAX_SEED = 2**32 - 1


class SampleLimits(NamedTuple):
    """The sample ends at whichever of the first two it reaches first."""

    documents: int
    tokens: int
    document_tokens: int = 50_000  # a longer document gives the sample only its beginning


@dataclass(frozen=True)
class AssignedTopics:
    """One value for each document of a batch. A topic of `NO_TOPIC` gets the reason `stray`."""

    topic_ids: NDArray[np.integer]
    scores: NDArray[np.floating]  # a topic's examples are its documents of highest score
    columns: Mapping[str, pa.Array] = field(default_factory=dict)  # those that the method adds
    subtopics: "AssignedTopics | None" = None  # ids and scores in a second level, if there is one


class Description(NamedTuple):
    """Rows as dicts. Topic n has the `topic_id` n, `keywords` and a `label`.

    Sub-topic n has the `subtopic_id` n, and the `topic_id` of the topic that it is part of.
    """

    topics: list[dict[str, object]]
    itemsets: list[dict[str, object]]
    subtopics: Sequence[dict[str, object]] = ()


@dataclass(frozen=True, kw_only=True)
class Method(ABC):
    """A subclass's fields are its settings, named as the command's options are."""

    name: ClassVar[str]
    topic_schema: ClassVar[pa.Schema] = schemas.extended(
        schemas.TOPICS, label=pa.string(), example_sources=pa.list_(schemas.SOURCE)
    )
    subtopic_schema: ClassVar[pa.Schema | None] = None  # for a method with a second level
    itemset_schema: ClassVar[pa.Schema] = schemas.ITEMSETS
    assignment_schema: ClassVar[pa.Schema] = schemas.ASSIGNMENTS

    seed: int = 0

    def text_to_train_on(self, given: TextOptions) -> TextOptions:
        """The user's text options, with any that these settings imply."""
        return given

    @abstractmethod
    def sample_limits(self) -> SampleLimits: ...

    @abstractmethod
    def fit(self, sample: Sample) -> Model:
        """Runs on one worker. Raises `UserError` for a corpus that it cannot work with."""

    @abstractmethod
    def assign(self, model: Model, documents: Documents) -> AssignedTopics:
        """Assign a batch, numbered by `model.terms`, in which every document has a term.

        Several threads call this at once. A document's result must depend on that document and
        the model alone: not on the rest of the batch, nor on `self`, which under `--model` holds
        only defaults. What is costly to derive from a model belongs in `model.derived`.
        """

    @abstractmethod
    def describe(self, model: Model) -> Description:
        """The topics and their itemsets, from the model alone."""

    def model_tables(self, model: Model) -> dict[str, pa.Table]:
        """Further datasets, by name, that follow from the model alone."""
        return {}

    @abstractmethod
    def is_sound(self, model: Model) -> bool:
        """Whether a model read from a user's files is safe to give to `assign`.

        Check types, shapes and ranges. A `LookupError`, `TypeError` or `ValueError` counts as no.
        """

    def schemas(self, *, with_terms: bool, keep: Iterable[str] = ()) -> dict[str, pa.Schema]:
        """The columns of each dataset."""
        own = self.assignment_schema
        assignments = own.append(schemas.TERMS) if with_terms else own
        return {
            "topics": self.topic_schema,
            **({"subtopics": self.subtopic_schema} if self.subtopic_schema else {}),
            "itemsets": self.itemset_schema,
            "assignments": schemas.with_carried(
                assignments, schemas.kept_columns(keep, own).values()
            ),
        }
