from itertools import combinations

import numpy as np
import pytest

from tests.transforms.corpus.helper import documents_of
from transforms.lda.quality import TermHolders, label_quality

LISTS = [[0, 1, 0], [0, 1], [0, 2], [0, 3], [4]]
MAIN_TOPICS = np.array([0, 0, 1, 1, 2])


def coherence(lists, terms):
    return TermHolders(documents_of(lists), [terms]).coherence(terms)


def test_entropy_is_weighted_by_the_documents_matched():
    figures = label_quality(documents_of(LISTS), MAIN_TOPICS, [[0], [0, 1], [9]], None)
    assert figures == {"entropy": pytest.approx((4 * 1 + 2 * 0) / 6), "coverage": 0.8, "npmi": None}


@pytest.mark.parametrize(
    ("terms", "npmi"), [([0, 1, 9], np.log(1.25) / np.log(2.5)), ([1, 2], -1), ([1, 9], None)]
)
def test_coherence_is_over_the_pairs_of_terms_that_occur(terms, npmi):
    assert coherence(LISTS * 20, terms) == pytest.approx(npmi)


@pytest.mark.parametrize("size", [100, 128, 333])
def test_coherence_is_that_of_plain_sets(size):
    lists = np.random.default_rng(size).integers(12, size=(size, 5)).tolist()

    def chance(*terms):
        return np.mean([set(terms) <= set(own) for own in lists])

    pairs = combinations([7, 2, 5, 11], 2)
    expected = [np.log(chance(a) * chance(b)) / np.log(chance(a, b)) - 1 for a, b in pairs]
    assert coherence(lists, [7, 2, 5, 11]) == pytest.approx(np.mean(expected))


def test_few_documents_give_no_coherence_and_none_give_no_figures():
    assert coherence(LISTS * 19, [0, 1]) is None
    figures = label_quality(documents_of([]), MAIN_TOPICS[:0], [[0]], None)
    assert set(figures.values()) == {None}
