from collections import Counter, defaultdict
from itertools import pairwise

import numpy as np
import pytest

from tests.transforms.corpus.helper import documents_of
from transforms.lda import phrases
from transforms.lda.phrases import find_phrases


def slow_phrases(lists, topic_lists, unusable):
    """Each topic's runs of up to four terms, with their uses in each document."""
    frequent, found = set(), {}
    for length in range(1, 5):
        uses = defaultdict(Counter)
        for row, (terms, topics) in enumerate(zip(lists, topic_lists, strict=True)):
            for start in range(len(terms) - length + 1):
                run, own = tuple(terms[start : start + length]), topics[start : start + length]
                paired = own if length == 1 else [a for a, b in pairwise(own) if a == b]
                if (
                    paired
                    and unusable not in run
                    and (length == 1 or {run[1:], run[:-1]} <= frequent)
                ):
                    uses[paired[0], run][row] += 1
        found |= {key: dict(rows) for key, rows in uses.items() if len(rows) >= 2}
        frequent = {run for _, run in found}
    return found


@pytest.mark.parametrize("seed", range(5))
def test_phrases_are_those_of_plain_loops(monkeypatch, seed):
    monkeypatch.setattr(phrases, "_FRAGMENT_SHARE", np.inf)
    monkeypatch.setattr(phrases, "_PHRASES_A_LENGTH", 1000)
    random = np.random.default_rng(seed)
    lists = [random.integers(4, size=random.integers(1, 12)).tolist() for _ in range(60)]
    topic_lists = [random.choice(2, len(terms), p=[0.7, 0.3]).tolist() for terms in lists]
    documents, topics = documents_of(lists), np.concatenate(topic_lists).astype(np.uint16)
    found = find_phrases(documents, topics, 3, np.array([True, True, False, True]))
    assert slow_phrases(lists, topic_lists, 2) == {
        (topic, phrase.terms): dict(zip(phrase.own_documents, phrase.own_uses, strict=True))
        for topic, own in enumerate(found)
        for phrase in own
    }
    for phrase in found[0]:
        written = "".join(map(str, phrase.terms))
        holders = [row for row, terms in enumerate(lists) if written in "".join(map(str, terms))]
        assert phrase.documents.tolist() == holders


def test_fragments_of_a_phrase_and_of_a_copied_sentence_are_left_out():
    documents = documents_of([[0, 1, 2]] * 4 + [[0, 1], [2], [2], [2]] + [[3, 4, 5, 6, 7, 8]] * 5)
    (found,) = find_phrases(
        documents, np.zeros(len(documents.terms), np.uint16), 1, np.ones(9, bool)
    )
    assert [phrase.terms for phrase in found if len(phrase.terms) > 1] == [(0, 1, 2)]


def test_no_usable_term_gives_no_phrase():
    assert find_phrases(documents_of([[0]]), np.uint16([0]), 1, np.zeros(1, bool)) == [[]]
