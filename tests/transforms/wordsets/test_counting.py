from itertools import permutations

import numpy as np
from scipy.sparse import csr_array

from transforms.wordsets.attempts import Attempt
from transforms.wordsets.counting import linking_holders, modularities, natural_count
from transforms.wordsets.linkage import merge_order
from transforms.wordsets.mining import Wordsets


def wordsets_of(holders, lengths):
    words = csr_array((np.arange(3) < np.array(lengths)[:, None]).astype(np.float32))
    return Wordsets(None, words, csr_array(holders.astype(np.float32)), 2, 30)


def test_modularity_is_that_of_the_graph_of_documents():
    for seed in range(5):
        random = np.random.default_rng(seed)
        holders = linking_holders(wordsets_of(random.random((15, 30)) < 0.15, [2] * 15))
        themes = random.permutation(np.arange(30) % 8)
        attempt = Attempt(themes, merge_order(random.random((8, 3)), np.bincount(themes)))
        graph = np.zeros((30, 30))
        for weights in holders.toarray():
            for one, other in permutations(np.flatnonzero(weights), 2):
                graph[one, other] += weights[one] * weights[other] / weights.sum()
        graph /= graph.sum()
        excess = graph - np.outer(graph.sum(axis=1), graph.sum(axis=1))
        cuts = (attempt.clusters(count) for count in range(1, 9))
        expected = [excess[clusters[:, None] == clusters].sum() for clusters in cuts]
        np.testing.assert_allclose(modularities(attempt, holders), expected, atol=1e-9)


def test_the_count_follows_the_wordsets_of_several_words():
    """Single words link the halves of these documents, and pairs of words the quarters."""
    themes = np.arange(80) // 10
    merges = np.array([(0, 1), (2, 3), (4, 5), (6, 7), (0, 2), (4, 6), (0, 4)], np.int32)
    halves, quarters = (themes // size == np.arange(8 // size)[:, None] for size in (4, 2))
    attempts = [Attempt(themes, merges)]
    both = wordsets_of(np.vstack([*[halves] * 5, quarters]), [1] * 10 + [2] * 4)
    assert natural_count(attempts, both, 50) == 4
    assert natural_count(attempts, wordsets_of(halves, [1, 1]), 50) == 2
