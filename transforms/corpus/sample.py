"""Gather the documents of lowest ticket from their shards, under one vocabulary."""

from collections.abc import Sequence
from functools import partial

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from transforms.corpus.documents import Documents, Sample, Spellings
from transforms.corpus.method import SampleLimits
from transforms.corpus.shards import Shard
from transforms.corpus.survey import SurveyedSlice, rows_by_shard
from transforms.errors import UserError
from transforms.feedback import log
from transforms.numbering import Numbering, scrambled
from transforms.strings import hash_strings
from transforms.threads import map_on_cores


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

    def gather(number: int) -> tuple[Documents, pa.Table]:
        documents, words, terms = shards[number].tokens()
        documents = documents.take(rows[places[number]], limits.document_tokens)
        uses = np.bincount(documents.terms, minlength=len(words))
        hashes = {"word_hash": hash_strings(words), "term_hash": hash_strings(terms)}
        forms = pa.table({"word": words, "term": terms, "uses": uses, **hashes}).filter(uses > 0)
        return documents.renumbered(np.cumsum(uses > 0) - 1), forms

    pieces = map_on_cores(gather, places)
    all_forms = pa.concat_tables(forms for _, forms in pieces)
    terms, words, term_numbers, spellings = _vocabulary(all_forms)
    starts = np.cumsum([0, *(len(forms) for _, forms in pieces)])
    gathered = Documents.of_lengths(
        np.concatenate([documents.lengths for documents, _ in pieces]),
        np.concatenate(
            [piece.terms + int(start) for start, (piece, _) in zip(starts, pieces, strict=False)]
        ),
    )
    gathered = gathered.take(np.argsort(np.concatenate(list(places.values()))))
    documents, spelt = map_on_cores(gathered.renumbered, (term_numbers, spellings.numbers))
    spellings = spellings._replace(numbers=spelt.terms)
    texts = partial(_read_texts, shards, shard_numbers, rows)
    return Sample(documents, terms, words, corpus_size, spellings, texts)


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


def _vocabulary(
    forms: pa.Table,
) -> tuple[pa.StringArray, pa.StringArray, NDArray[np.int32], Spellings]:
    """The sorted terms, the commonest word for each, and each row's term and word by number."""
    word_hashes, term_hashes = (forms[name].to_numpy() for name in ("word_hash", "term_hash"))
    # Most rows repeat another shard's, and strings are slow to compare, so those go first.
    pair_numbers, firsts = Numbering().number(scrambled(word_hashes, term_hashes))
    pairs = forms.select(["word", "term"]).take(firsts)
    (terms, pair_terms), (words, pair_words) = map_on_cores(
        _sorted_distinct, (pairs["term"], pairs["word"])
    )
    uses = np.bincount(pair_numbers, forms["uses"].to_numpy())
    merits = (uses.astype(np.int64) + 1) * len(words) - 1 - pair_words  # ties go to the first word
    best = np.zeros(len(terms), np.int64)
    np.maximum.at(best, pair_terms, merits)
    commonest = words.take(len(words) - 1 - best % len(words))
    return terms, commonest, pair_terms[pair_numbers], Spellings(pair_words[pair_numbers], words)


def _sorted_distinct(strings: pa.ChunkedArray) -> tuple[pa.StringArray, NDArray[np.int32]]:
    encoded = strings.combine_chunks().dictionary_encode()
    order = pc.sort_indices(encoded.dictionary).to_numpy()
    ranks = np.empty(len(order), np.int32)
    ranks[order] = np.arange(len(order))
    return encoded.dictionary.take(order), ranks[encoded.indices.to_numpy()]
