import numpy as np
import pytest

from tests.transforms.corpus.helper import staged
from transforms.corpus.method import SampleLimits
from transforms.corpus.sample import draw_sample
from transforms.wordsets.wording import Texts, Wording


@pytest.fixture
def label(tmp_path):
    def label(texts, wordsets, *, among=()):
        """The label that `texts` give these wordsets, each a list of places in the first text."""
        rows = [{"id": str(n), "text": text} for n, text in enumerate([*texts, *among])]
        sample = draw_sample(*staged(rows, tmp_path, 100), SampleLimits(100, 10_000))
        lengths, offsets = sample.documents.lengths, sample.documents.offsets
        first = offsets[np.flatnonzero(lengths == len(texts[0].split()))[0]]
        terms = [sample.documents.terms[first + np.array(places)].tolist() for places in wordsets]
        own = Texts(sample, np.flatnonzero(lengths > 1), np.arange(len(sample.terms)))
        return Wording(own, sorted({term for each in terms for term in each})).label(terms)

    return label


def test_a_phrase_has_its_best_three_words_in_the_order_written(label):
    texts = ["crude oil prices fell", "oil prices", "crude oil"]
    assert label(texts, [[2, 0, 1, 3]]) == "crude oil prices"


def test_no_root_shows_twice_and_a_wordset_must_be_mostly_new(label):
    texts = ["chemical chemistry laboratory safety funding"]
    assert label(texts, [[0, 1, 2], [2, 3], [4]]) == "chemical laboratory, funding"


def test_a_word_takes_the_form_of_its_own_cluster(label):
    assert label(["banks closed"], [[0]], among=["banking"] * 5) == "banks"


def test_an_arabic_word_sheds_a_particle_if_it_is_ever_written_without(label):
    texts = ["وزارة الصحة والتعليم", "والتعليم جامعة", "والتعليم مدرسة", "التعليم طالب"]
    assert label(texts, [[0], [2]]) == "وزارة, التعليم"
