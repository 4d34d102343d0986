from itertools import combinations

import numpy as np
import pytest

from tests.transforms.corpus.helper import documents_of, lists_of
from transforms.lda import itemsets
from transforms.lda.itemsets import mine_topic, transactions_by_topic

TABLE_5 = [
    "problem result order solver present",
    "algorithm show state find result",
    "algorithm show state find result",
]


STEMS = [f"{term:04}" for term in range(2000)]


def mine(lists, min_support=None, max_support=None, stems=STEMS):
    documents = documents_of(lists)
    (only,) = transactions_by_topic(documents, np.zeros(len(documents.terms), np.uint16), 1)
    return mine_topic(only, stems, min_support, max_support)


def adds_by_support(**supports):
    words = sorted(set(" ".join(TABLE_5).split()))
    mined = mine([[words.index(word) for word in text.split()] for text in TABLE_5], **supports)
    return {itemset.support: {words[term] for term in itemset.adds} for itemset in mined.itemsets}


@pytest.mark.parametrize("min_support", [2, 0.5, None])
def test_the_papers_table_6(min_support):
    expected = {3: {"result"}, 2: {"algorithm", "show", "state", "find"}}
    assert adds_by_support(min_support=min_support) == expected


@pytest.mark.parametrize("max_support", [2, 0.9])
def test_words_above_the_most_support_are_dropped(max_support):
    assert adds_by_support(max_support=max_support) == {2: {"algorithm", "show", "state", "find"}}


def test_a_transaction_is_what_one_document_gave_to_one_topic():
    documents = documents_of([[4, 7, 4], [7], [2, 7]])
    first, second, unused = transactions_by_topic(documents, np.uint16([0, 1, 0, 1, 0, 0]), 3)
    assert [first.terms[own].tolist() for own in lists_of(first.documents)] == [[4, 4], [2, 7]]
    assert first.shares.tolist() == [1, 1, 1 / 3]
    assert second.documents.size == 2
    assert mine_topic(unused, STEMS, None, None).itemsets == []


@pytest.mark.parametrize("seed", range(5))
def test_itemsets_are_the_closed_ones_of_brute_force(seed):
    random = np.random.default_rng(seed)
    lists = [random.integers(6, size=random.integers(1, 7)).tolist() for _ in range(25)]
    supports = {
        frozenset(terms): sum(set(terms) <= set(own) for own in lists)
        for size in range(1, 7)
        for terms in combinations(range(6), size)
    }
    closed = {
        terms: support
        for terms, support in supports.items()
        if support >= 3 and not any(terms < more and supports[more] == support for more in supports)
    }
    assert {frozenset(found.terms): found.support for found in mine(lists, 3).itemsets} == closed


def test_labels_read_in_order_and_do_not_repeat_each_other():
    lists = [[5, 1, 3]] * 20 + [[5, 1]] * 4 + [[1, 3]] * 4 + [[7, 6]] * 12 + [[9]] * 40
    first, second, *_, last = (itemset.terms for itemset in mine(lists, 2).itemsets)
    assert [first, second] == [[5, 1, 3], [7, 6]]
    assert len(last) == 1


def test_an_itemset_that_repeats_a_root_comes_after_the_others():
    lists = [[0, 1]] * 30 + [[2, 3]] * 5
    mined = mine(lists, 2, stems=["spars", "sparsiti", "neural", "network"])
    assert [itemset.terms for itemset in mined.itemsets] == [[2, 3], [0, 1]]


def test_many_identical_long_documents_give_one_itemset():
    (only,) = mine([list(range(2000))] * 100).itemsets
    assert (only.terms, only.support) == (list(range(2000)), 100)


def test_past_the_budget_the_support_rises(monkeypatch):
    monkeypatch.setattr(itemsets, "TOPIC_WORK_BUDGET", 100_000)
    mined = mine(np.random.default_rng(0).integers(60, size=(50, 80)).tolist(), 2)
    assert mined.over_budget
    assert min(itemset.support for itemset in mined.itemsets) >= mined.min_support > 2
