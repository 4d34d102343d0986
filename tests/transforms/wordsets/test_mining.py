import re
from functools import partial

import numpy as np
import pytest
from scipy.sparse import csr_array

from tests.transforms.wordsets.helper import letters_of, matrix_of, random_sets
from transforms.errors import UserError
from transforms.wordsets import mining
from transforms.wordsets.matrices import best_entries, row_columns
from transforms.wordsets.mining import find_wordsets

SETS = random_sets(np.random.default_rng(0), 200, 8, 14)


def test_best_entries_agree_with_sorting():
    random = np.random.default_rng(0)
    for count in (1, 3, 50):
        matrix = csr_array((random.random((60, 12)) < random.random((60, 1)) ** 2) * 1.0)
        matrix.data = random.choice([-0.0, 0, 1e-9, 1 / 3, 2, 1e9], matrix.nnz)
        best = best_entries(matrix, count)
        for row, values in enumerate(matrix.toarray()):
            ranked = sorted(row_columns(matrix, row), key=lambda column: -values[column])
            assert row_columns(best, row).tolist() == sorted(ranked[:count])


def test_wordsets_are_cut_to_their_best_words_and_counted_again():
    documents = matrix_of(["AXY", "AXY", "BXY", "BXY", "XY", "CD", "CD"])
    wordsets = find_wordsets(documents, 2, 2, 0)
    assert (letters_of(wordsets.words), wordsets.supports.tolist()) == (["CD", "XY"], [2, 5])


def test_holders_are_the_documents_with_every_word(monkeypatch):
    monkeypatch.setattr(mining, "_BLOCK_WORDSETS", 17)
    wordsets = find_wordsets(matrix_of(SETS), 8, 5, 0)
    expected = [[set(w) <= set(document) for document in SETS] for w in letters_of(wordsets.words)]
    assert wordsets.holders.toarray().tolist() == expected


@pytest.mark.parametrize(("given", "count"), [(0.035, 7), (0.036, 8), (1, 1), (7, 7), (1e-9, 1)])
def test_a_support_is_a_share_or_a_count(given, count):
    assert find_wordsets(matrix_of(SETS), given, 5, 0).min_support == count


@pytest.mark.parametrize(("given", "cause"), [(2, "too many"), (0.9, "No word"), (1e30, "No word")])
def test_a_hopeless_support_is_refused_with_one_that_works(given, cause, monkeypatch):
    monkeypatch.setattr(mining, "MOST_WORDSETS", 100)
    with pytest.raises(UserError, match=cause) as refusal:
        find_wordsets(matrix_of(SETS), given, 5, 300)
    advised = int(re.search(r"Use --min-support (\d+)", str(refusal.value))[1])
    assert find_wordsets(matrix_of(SETS), advised, 5, 300).min_support == advised


def test_the_support_falls_until_there_are_enough_wordsets():
    documents = matrix_of(["AB"] * 3988 + ["CD"] * 8 + ["EF"] * 4)
    chosen = [find_wordsets(documents, None, 5, n).min_support for n in (1, 2, 3, 4)]
    assert chosen == [16, 8, 4, 2]
    assert find_wordsets(matrix_of(["A", "B"]), None, 5, 4).min_support == 1


def test_near_copies_do_not_cost_the_other_documents_their_wordsets(monkeypatch):
    monkeypatch.setattr(mining, "maximal_itemsets", partial(mining.maximal_itemsets, budget=10**6))
    random = np.random.default_rng(0)
    weights = np.zeros((240, 38))
    weights[:200, :34] = random.random((200, 34))
    weights[200:220, 34:36] = weights[220:, 36:] = 1
    wordsets = find_wordsets(csr_array(weights), None, 5, 1)
    assert (wordsets.min_support, wordsets.words_mined) == (2, 7)
    last = wordsets.words.shape[0] - 1
    assert [row_columns(wordsets.words, last - back).tolist() for back in (1, 0)] == [
        [34, 35],
        [36, 37],
    ]
