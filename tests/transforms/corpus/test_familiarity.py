import math

import numpy as np
import pytest

from tests.transforms.corpus.helper import documents_of
from tests.transforms.wordsets.helper import sample_of
from transforms.corpus.familiarity import learn_familiarity

TERMS = 3000


def zipf_lists(count, length, seed, order=slice(None)):
    """Invented documents. Another `order` makes other terms the common ones."""
    chances = (1 / np.arange(1, TERMS + 1))[order]
    random = np.random.default_rng(seed)
    return list(random.choice(TERMS, (count, length), p=chances / chances.sum()))


@pytest.fixture(scope="module")
def familiarity():
    sample = sample_of([*zipf_lists(1000, 60, seed=0), np.arange(TERMS)])
    return learn_familiarity(sample, sample.terms)


@pytest.mark.parametrize("length", [5, 60, 100])
def test_new_documents_from_the_same_source_pass_at_any_usual_length(familiarity, length):
    documents = documents_of(zipf_lists(500, length, seed=1))
    assert familiarity.is_unlike(documents, np.arange(TERMS)).mean() <= 0.05


def test_known_words_in_other_proportions_are_unlike(familiarity):
    documents = documents_of(zipf_lists(500, 60, seed=1, order=slice(None, None, -1)))
    assert familiarity.is_unlike(documents, np.arange(TERMS)).all()


def test_it_is_the_rule_as_stated(familiarity):
    random = np.random.default_rng(2)
    model_terms = np.where(random.random(TERMS) < 0.3, -1, np.arange(TERMS))
    lists = [terms[: random.integers(1, 60)] for terms in zipf_lists(300, 60, seed=3)]
    expected = []
    for terms in map(set, lists):
        uses = [familiarity.documents[term] if model_terms[term] >= 0 else 0 for term in terms]
        bar = familiarity.least - familiarity.leeway / math.sqrt(len(terms))
        expected.append(sum(map(math.log1p, uses)) / len(terms) < bar)
    assert 0 < sum(expected) < len(expected)
    assert familiarity.is_unlike(documents_of(lists), model_terms).tolist() == expected


def test_a_corpus_of_copies_still_takes_a_document_with_a_new_word():
    sample = sample_of([np.arange(4)] * 30)
    familiarity = learn_familiarity(sample, sample.terms)
    documents = documents_of([[0, 1, 2, 3, 4], [0, 4, 5, 6, 7]])
    assert familiarity.is_unlike(documents, np.r_[:4, [-1] * 4]).tolist() == [False, True]
