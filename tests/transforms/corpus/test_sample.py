import random

import numpy as np
import pytest

from tests.transforms.corpus.helper import lists_of, staged, themed_rows
from transforms.corpus import documents, survey
from transforms.corpus.method import SampleLimits
from transforms.corpus.sample import draw_sample
from transforms.errors import UserError

WHOLE = SampleLimits(10**6, 10**6)


def texts(sample):
    words = sample.words.to_pylist()
    return [" ".join(words[term] for term in terms) for terms in lists_of(sample.documents)]


def test_a_small_corpus_is_sampled_whole_less_duplicates_and_empty_rows(tmp_path):
    rows = themed_rows(30)
    sample = draw_sample(*staged([*rows, rows[3], {"id": "e", "text": ""}], tmp_path, 7), WHOLE)
    assert sorted(texts(sample)) == sorted(row["text"] for row in rows)
    assert sample.terms.to_pylist() == sorted(sample.terms.to_pylist())
    assert sample.corpus_size == 30


@pytest.mark.parametrize("limits", [SampleLimits(25, 10**6), SampleLimits(10**6, 200, 8)])
def test_row_order_chunks_and_slices_do_not_change_the_sample(tmp_path, monkeypatch, limits):
    rows = themed_rows(90)
    expected = draw_sample(*staged(rows, tmp_path, 90), limits)
    random.Random(0).shuffle(rows)
    monkeypatch.setattr(survey, "SLICE_ROWS", 11)
    assert texts(draw_sample(*staged(rows, tmp_path, 13), limits)) == texts(expected)
    lengths = expected.documents.lengths
    assert len(lengths) == 25 or (192 < lengths.sum() <= 200 and lengths.max() == 8)


def test_the_seed_changes_the_sample(tmp_path):
    first, second = (
        texts(draw_sample(*staged(themed_rows(90), tmp_path, 90, seed), SampleLimits(20, 10**6)))
        for seed in (0, 1)
    )
    assert len(set(first) & set(second)) < 12


def test_a_term_is_shown_as_its_commonest_word_over_all_shards(tmp_path):
    written = ["flooded flooded", "floods", "floods", "floods", "bridges", "bridge"]
    rows = [{"id": str(number), "text": text} for number, text in enumerate(written)]
    assert draw_sample(*staged(rows, tmp_path, 1), WHOLE).words.to_pylist() == ["bridge", "floods"]


def test_each_token_keeps_its_spelling_and_each_term_its_counts(tmp_path, monkeypatch):
    monkeypatch.setattr(documents, "_BLOCK_DOCUMENTS", 2)
    written = ["floods bridge flooded", "bridges", "flooded floods", "river floods", "bridge"]
    rows = [{"id": str(number), "text": text} for number, text in enumerate(written)]
    sample = draw_sample(*staged(rows, tmp_path, 2), WHOLE)
    spelt = sample.spellings.words.take(sample.spellings.numbers).to_pylist()
    assert spelt == " ".join(sample.texts(np.arange(5))).split()
    expected = [np.bincount(terms, minlength=3) for terms in lists_of(sample.documents)]
    assert np.array_equal(sample.counts.toarray(), expected)


def test_a_corpus_without_words_is_refused(tmp_path):
    with pytest.raises(UserError, match="No document has a word"):
        draw_sample(*staged([{"id": "1", "text": "the 12"}], tmp_path, 1), WHOLE)
