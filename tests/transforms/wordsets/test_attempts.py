import numpy as np
from scipy.sparse import csr_array

from tests.transforms.wordsets.helper import groups_of
from transforms.wordsets.attempts import Attempt, Ballots, make_attempts
from transforms.wordsets.space import DocumentVectors


def attempt_of(clusters):
    """One whose themes are these clusters."""
    return Attempt(clusters, np.array([(0, n) for n in range(1, clusters.max() + 1)], np.int32))


def test_the_vote_is_right_where_every_attempt_is_partly_wrong():
    random, themes = np.random.default_rng(0), np.repeat(np.arange(12), 25)
    right = np.repeat([0, 1, 2], [7, 3, 2])
    attempts, truth = [], right[themes]
    for wrong in list(range(12)) * 2:
        clusters = right.copy()
        clusters[wrong] = (right[wrong] + random.integers(1, 3)) % 3
        merges = [((clusters == own).argmax(), theme) for theme, own in enumerate(clusters)]
        firsts = [theme for first, theme in merges if first == theme]
        merges = [pair for pair in merges if pair[0] != pair[1]] + [(0, it) for it in firsts[1:]]
        attempts.append(Attempt(themes, np.array(merges, np.int32)))
        assert groups_of(attempts[-1].clusters(3)) != groups_of(truth)
    assert groups_of(Ballots(attempts, 3).agreed()) == groups_of(truth)


def test_steadiness_is_the_mean_jaccard_index_of_the_best_match():
    clusters = np.array([0, 0, 0, 0, 1, 1])
    attempts = [attempt_of(1 - clusters), attempt_of(np.array([0, 0, 0, 1, 1, 1]))]
    expected = [(1 + 3 / 4) / 2, (1 + 2 / 3) / 2]
    np.testing.assert_allclose(Ballots(attempts, 2).steadiness(clusters), expected)


def test_themes_form_around_wordsets_and_near_copies_get_no_more_than_their_share():
    """Ten documents hold 5,000 wordsets, and 40 other tens hold one each."""
    groups = np.arange(410) // 10
    owners = np.r_[np.zeros(5000, int), 1:41]
    holders = csr_array((owners[:, None] == groups).astype(np.float32))
    places = np.eye(41, dtype=np.float32)[groups]
    vectors = DocumentVectors(places, places)
    *_, attempt = make_attempts(vectors, holders, count=2, clusters=2, seed=0, mapper=map)
    assert groups_of(attempt.themes) == groups_of(groups)
