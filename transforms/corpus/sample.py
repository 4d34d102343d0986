"""Gather the documents of lowest ticket from their shards, under one vocabulary."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from transforms.corpus.documents import Documents, Int32s, Sample, Spellings
from transforms.corpus.method import SampleLimits
from transforms.corpus.shards import Shard
from transforms.corpus.survey import SurveyedSlice, rows_by_shard
from transforms.errors import UserError
from transforms.feedback import log
from transforms.numbering import Numbering, scrambled
from transforms.strings import hash_strings
from transforms.threads import map_on_cores


class _Piece(NamedTuple):
    """A shard's part of the sample. Its tokens are rows of `forms`: a `word` with its `term`."""

    documents: Documents
    forms: pa.Table
    keys: NDArray[np.int64]  # a hash of each form
    uses: NDArray[np.intp]


def draw_sample(
    shards: Sequence[Shard], surveys: Sequence[SurveyedSlice], limits: SampleLimits
) -> Sample:
    shards = sorted(shards)
    corpus_size = sum(survey.usable for survey in surveys)
    if not corpus_size:
        raise UserError(
            "No document has a word left once links, numbers and stop words are removed. "
            "Check --text-field and --stopwords."
        )
    shard_numbers, rows = _choose(sorted(surveys), limits)
    if len(rows) < corpus_size:
        log.info(f"Training on a sample of {len(rows):,} of the {corpus_size:,} documents.")
    places = rows_by_shard(shard_numbers)

    def gather(number: int) -> _Piece:
        documents, words, terms = shards[number].tokens()
        documents = documents.take(rows[places[number]], limits.document_tokens)
        uses = np.bincount(documents.terms, minlength=len(words))
        keys = scrambled(hash_strings(words), hash_strings(terms))
        return _Piece(documents, pa.table({"word": words, "term": terms}), keys, uses)

    pieces = map_on_cores(gather, places)
    forms, uses, numbers = _distinct_forms(pieces)
    with ThreadPoolExecutor(1) as thread:
        vocabulary = thread.submit(_sorted_distinct, forms["term"])
        spelt = _joined(pieces, numbers).take(np.argsort(np.concatenate(list(places.values()))))
        spellings = Spellings(spelt.terms, forms["word"].combine_chunks())
        terms, term_numbers = vocabulary.result()
        words = thread.submit(_commonest, spellings.words, term_numbers, uses)
        documents = spelt.renumbered(term_numbers)
    texts = partial(_read_texts, shards, shard_numbers, rows)
    return Sample(documents, terms, words.result(), corpus_size, spellings, texts)


def _read_texts(
    shards: Sequence[Shard],
    shard_numbers: NDArray[np.int32],
    rows: NDArray[np.int32],
    wanted: NDArray[np.intp],
) -> list[str]:
    texts = np.empty(len(wanted), object)
    for number in np.unique(shard_numbers[wanted]):
        own = shard_numbers[wanted] == number
        texts[own] = shards[number].texts()["text"].take(rows[wanted[own]]).to_pylist()
    return texts.tolist()


def _choose(
    surveys: Sequence[SurveyedSlice], limits: SampleLimits
) -> tuple[NDArray[np.int32], NDArray[np.int32]]:
    """The shard and row of each document in the sample."""
    shards, rows = [], []
    documents_left, tokens_left = limits.documents, limits.tokens
    for survey in surveys:
        candidates = survey.candidates()
        lengths = candidates["length"][:documents_left].clip(max=limits.document_tokens)
        taken = int(np.searchsorted(np.cumsum(lengths), tokens_left, side="right"))
        shards.append(candidates["shard"][:taken])
        rows.append(candidates["row"][:taken])
        if taken < survey.usable:
            break
        documents_left -= taken
        tokens_left -= int(lengths.sum())
    return np.concatenate(shards), np.concatenate(rows)


def _distinct_forms(pieces: Sequence[_Piece]) -> tuple[pa.Table, NDArray[np.int64], list[Int32s]]:
    """The forms in use, how often each is used, and their numbers for each piece's own."""
    numbering, tables, numbers = Numbering(), [], []
    uses = np.zeros(sum(len(piece.forms) for piece in pieces), np.int64)
    for piece in pieces:
        used, own = np.flatnonzero(piece.uses), np.zeros(len(piece.forms), np.int32)
        own[used], firsts = numbering.number(piece.keys[used])
        np.add.at(uses, own, piece.uses)
        tables.append(piece.forms.take(used[firsts]))
        numbers.append(own)
    return pa.concat_tables(tables), uses[: numbering.size], numbers


def _joined(pieces: Sequence[_Piece], numbers: Sequence[Int32s]) -> Documents:
    parts = [piece.documents.renumbered(own) for piece, own in zip(pieces, numbers, strict=True)]
    lengths = np.concatenate([part.lengths for part in parts])
    return Documents.of_lengths(lengths, np.concatenate([part.terms for part in parts]))


def _sorted_distinct(strings: pa.ChunkedArray) -> tuple[pa.StringArray, Int32s]:
    whole = strings.combine_chunks()
    numbers, firsts = Numbering().number(hash_strings(whole))
    distinct = whole.take(firsts)
    order = pc.sort_indices(distinct).to_numpy()
    ranks = np.empty(len(order), np.int32)
    ranks[order] = np.arange(len(order))
    return distinct.take(order), ranks[numbers]


def _commonest(words: pa.StringArray, terms: Int32s, uses: NDArray[np.int64]) -> pa.StringArray:
    """The most used word of each term, and of several the one that sorts first."""
    most = np.zeros(terms.max() + 1, np.int64)
    np.maximum.at(most, terms, uses)
    best = np.flatnonzero(uses == most[terms])
    # Strings are slow to sort, so only those that tie are.
    is_tied = np.bincount(terms[best])[terms[best]] > 1
    best[is_tied] = best[is_tied][pc.sort_indices(words.take(best[is_tied]))]
    firsts = np.full(len(most), len(best))
    np.minimum.at(firsts, terms[best], np.arange(len(best)))
    return words.take(best[firsts])
