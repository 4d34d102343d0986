"""The three text steps as Beam transforms: clean, split hashtags, tokenize.

Their input's elements are batches: Arrow tables with a `text` column, or objects whose `rows` is
one. Each step hands its batches to a thread. A batch whose `pauses` is true is the last that a live
source has for now, and is not kept waiting for the next.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any, Generic, TypeVar

import apache_beam as beam

from transforms.beam_steps import MapOnThread, unmeasured
from transforms.text.cleaning import RawWords, clean
from transforms.text.options import TextOptions
from transforms.text.tags import split_tags
from transforms.text.tokens import Tokens, tokens_of

Batch = TypeVar("Batch")


@unmeasured
@dataclass(frozen=True)
class Cleaned(Generic[Batch]):
    batch: Batch
    words: RawWords


@unmeasured
@dataclass(frozen=True)
class Tokenized(Generic[Batch]):
    batch: Batch
    tokens: Tokens


@dataclass
class CleanTexts(beam.PTransform):
    """Batches to `Cleaned` ones: each text's raw words, with no links, handles or punctuation."""

    options: TextOptions

    def expand(self, batches: beam.PCollection) -> beam.PCollection:
        return batches | "Find words" >> _step(partial(_cleaned, self.options), Cleaned)


@dataclass
class SplitHashtags(beam.PTransform):
    """`Cleaned` batches to the same, with each hashtag written out as its words."""

    options: TextOptions

    def expand(self, batches: beam.PCollection) -> beam.PCollection:
        return batches | "Split" >> _step(partial(_split, self.options), Cleaned)


@dataclass
class Tokenize(beam.PTransform):
    """`Cleaned` batches to `Tokenized` ones: lower case, no stop words, and each word's stem."""

    options: TextOptions

    def expand(self, batches: beam.PCollection) -> beam.PCollection:
        return batches | "Find terms" >> _step(partial(_tokenized, self.options), Tokenized)


@dataclass
class TokenizeTexts(beam.PTransform):
    """All three steps. Gives pairs of a batch and the `Tokens` of its texts."""

    options: TextOptions

    def expand(self, batches: beam.PCollection) -> beam.PCollection:
        return (
            batches
            | "Clean" >> CleanTexts(self.options)
            | "Split hashtags" >> SplitHashtags(self.options)
            | "Tokenize" >> Tokenize(self.options)
            | "Pair" >> beam.Map(lambda done: (done.batch, done.tokens)).with_output_types(Any)
        )


def _step(work: Callable[..., object], result: type) -> beam.PTransform:
    return beam.ParDo(MapOnThread(work, _pauses)).with_input_types(Any).with_output_types(result)


def _pauses(element: object) -> bool:
    return getattr(element.batch if isinstance(element, Cleaned) else element, "pauses", False)


def _cleaned(options: TextOptions, batch: Batch) -> Cleaned[Batch]:
    texts = getattr(batch, "rows", batch)["text"]  # type: ignore[index]
    return Cleaned(batch, clean(texts, options.rules))


def _split(options: TextOptions, cleaned: Cleaned[Batch]) -> Cleaned[Batch]:
    return Cleaned(cleaned.batch, split_tags(cleaned.words, options))


def _tokenized(options: TextOptions, cleaned: Cleaned[Batch]) -> Tokenized[Batch]:
    return Tokenized(cleaned.batch, tokens_of(cleaned.words, options))
