import numpy as np

from tests.transforms.corpus.helper import documents_of, lists_of

LISTS = [[], [2, 0, 2], [1], [], [3, 3, 0, 1], []]


def test_take_reorders_and_cuts():
    assert lists_of(documents_of(LISTS).take(np.array([4, 0, 1]), 3)) == [[3, 3, 0], [], [2, 0, 2]]


def test_renumbering_drops_terms_but_no_document():
    renumbered = documents_of(LISTS).renumbered(np.array([5, -1, 0, -1]))
    assert lists_of(renumbered) == [[], [0, 5, 0], [], [], [5], []]


def test_counts_leave_the_documents_as_they_were():
    documents = documents_of(LISTS)
    expected = [[terms.count(term) for term in range(5)] for terms in LISTS]
    assert documents.counts(5).toarray().tolist() == expected
    assert lists_of(documents) == LISTS


def test_counts_hold_where_documents_times_terms_pass_32_bits():
    counts = documents_of([[2**30, 7, 2**30]] * 3).counts(2**30 + 1)
    assert (counts.indices.tolist(), counts.data.tolist()) == ([7, 2**30] * 3, [1, 2] * 3)
