import numpy as np
import pytest

from transforms.lda.boilerplate import find_boilerplate
from transforms.lda.stored import main_topics

SIZE = 1000


def marked(shares):
    shares = shares / shares.sum(axis=1, keepdims=True)
    return np.flatnonzero(find_boilerplate(shares.astype(np.float32))).tolist()


def subjects(alpha):
    return np.random.default_rng(0).dirichlet(alpha, SIZE)


@pytest.mark.parametrize(("reach", "share"), [(1, 0.7), (0.35, 0.2)])
def test_a_topic_that_accompanies_any_subject_is_marked(reach, share):
    has_it = np.random.default_rng(1).random(SIZE) < reach
    assert marked(np.c_[subjects([0.05] * 8), has_it * share]) == [8]


@pytest.mark.parametrize(
    "alpha", [[0.05] * 8, [0.9, 0.03, 0.03], [2.5] * 20, [0.1], [0.1, 0.1, 1e-9]], ids=str
)
def test_subjects_are_not_marked_however_dominant_or_mixed(alpha):
    assert marked(subjects(alpha)) == []


def test_boilerplate_is_the_main_topic_only_of_documents_that_have_little_else():
    topics = [{"boilerplate": True, "token_share": 0.4}, {"boilerplate": False}, {}]
    weights = np.float32([[0.5, 0.2, 0.3], [0.9, 0.05, 0.05], [0.1, 0.8, 0.1]])
    assert main_topics(weights, topics).tolist() == [2, 0, 1]
