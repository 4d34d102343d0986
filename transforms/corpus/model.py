"""A fitted model: all that a method needs to assign documents and describe its topics."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, TypeVar

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from transforms.corpus.familiarity import Familiarity
from transforms.numbering import Numbering
from transforms.strings import hash_strings
from transforms.text import TextOptions

JsonObject = dict[str, Any]  # as read from a user's file, until `Method.is_sound` has checked it
Derived = TypeVar("Derived")


@dataclass
class Model:
    """Everything but `terms` and `arrays` must be plain JSON values."""

    terms: pa.StringArray  # the vocabulary that documents are numbered by; others are left out
    arrays: dict[str, np.ndarray]
    settings: JsonObject  # every setting as used, for run.json
    details: JsonObject = field(default_factory=dict)  # the method's own, such as its labels
    metrics: JsonObject = field(default_factory=dict)  # for run.json
    warnings: list[str] = field(default_factory=list)  # for the log and run.json
    text: TextOptions = field(default_factory=TextOptions)  # set by `FindTopics`
    familiarity: Familiarity | None = None  # without it, as in format 1, no document is unlike
    _derived: dict[Callable, Any] = field(default_factory=dict, repr=False, compare=False)

    def derived(self, derive: Callable[["Model"], Derived]) -> Derived:
        """`derive(model)`, computed once for all the batches that a worker assigns."""
        if derive not in self._derived:
            self._derived[derive] = derive(self)
        return self._derived[derive]

    def numbers_of(self, terms: pa.StringArray) -> NDArray[np.int32]:
        """Each term's place in the vocabulary, or -1."""
        numbering, places = self.derived(_vocabulary)
        return places[numbering.find(hash_strings(terms))]


def _vocabulary(model: Model) -> tuple[Numbering, NDArray[np.int32]]:
    numbering = Numbering(room=len(model.terms))
    return numbering, np.append(numbering.number(hash_strings(model.terms))[1], np.int32(-1))
