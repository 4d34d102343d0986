from itertools import combinations

import numpy as np

from tests.transforms.wordsets.helper import groups_of
from transforms.wordsets.linkage import CENTRE_POWER, COST_POWER, cut, merge_order


def cheapest_pair(groups, sums, sizes):
    amounts = {group: sizes[list(group)].sum() for group in groups}
    means = {group: sums[list(group)].sum(axis=0) / amounts[group] for group in groups}
    weights = [amount**CENTRE_POWER for amount in amounts.values()]
    centre = np.average(list(means.values()), axis=0, weights=weights)

    def cost(pair):
        (one, other), (m, n) = (means[group] - centre for group in pair), map(amounts.get, pair)
        cosine = one @ other / np.sqrt((one @ one) * (other @ other))
        return (1 - cosine) * (m * n / (m + n)) ** COST_POWER

    return min(combinations(groups, 2), key=cost)


def test_merging_always_takes_the_cheapest_pair():
    for seed in range(6):
        random = np.random.default_rng(seed)
        sums, sizes = random.standard_normal((20, 4)), random.integers(1, 90, 20)
        merges = merge_order(sums, sizes)

        groups = {frozenset([one]) for one in range(20)}
        while len(groups) > 2:
            one, other = cheapest_pair(groups, sums, sizes)
            groups = groups - {one, other} | {one | other}
            assert groups_of(cut(merges, len(groups))) == groups


def test_asking_for_more_clusters_than_groups_merges_nothing():
    assert cut(merge_order(np.eye(3), np.ones(3)), 9).tolist() == [0, 1, 2]
