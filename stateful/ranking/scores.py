"""Rank a slot's topics and name them: by burst against the stream's past, or by size."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from stateful.memory.bags import Bags, Groups, strongest, sum_bags
from stateful.memory.past import Past
from transforms.compiled import kernel
from transforms.numbering import Numbering

SCORED_TERMS = 5
# Every expected count is raised by a post, or by more in a slot over this size, since there
# more rare words meet by chance.
CHANCE_SLOT_POSTS = 800
RARITY_WEIGHT = 0.3  # in a keyword's weight, beside its rise
SHOWN_WEIGHT = 0.3  # of a keyword that already leads a higher topic
OWN_EVIDENCE = 0.5  # with a smaller share of its evidence left, a topic repeats a higher one
_SPARE_KEYWORDS = 4  # two terms may be written alike
_CANDIDATES_PER_TOPIC = 4


class Ranked(NamedTuple):
    """One of the best topics, with its keywords' terms and their weights, best first."""

    group: int
    score: float
    terms: NDArray[np.uint32]
    weights: NDArray[np.float64]


class SlotCounts(NamedTuple):
    """Votes: for each group's terms, for each group, and for each term."""

    vectors: Bags
    groups: NDArray[np.float64]
    terms: NDArray[np.float64]


def rank_by_size(
    bags: Bags, groups: Groups, scratch: NDArray[np.float32], topics: int, keywords: int
) -> list[Ranked]:
    """The largest groups, each by its terms of highest tf × ln((N + 1) / df)."""
    vectors = sum_bags(bags, groups, np.ones(len(groups.members), np.float32), scratch)
    terms, sizes = vectors.entries["term"], np.diff(groups.offsets)
    weights = vectors.entries["count"] * np.log((len(sizes) + 1) / np.bincount(terms)[terms])
    return [
        _named(group, sizes[group], terms[span], weights[span], keywords)
        for group in np.argsort(-sizes, kind="stable")[:topics].tolist()
        for span in [vectors.span(group)]
    ]


def count_votes(
    bags: Bags, groups: Groups, term_hashes: NDArray[np.int64], scratch: NDArray[np.float32]
) -> SlotCounts:
    """n copies of one text share 1 + log2(n) votes, and a post that is longer than the average
    has no more votes to spread over its terms than an average one."""
    posts = groups.members
    text, _ = Numbering().number(_fingerprints(bags, posts, term_hashes))
    copies, lengths = np.bincount(text), bags.offsets[posts + 1] - bags.offsets[posts]
    votes = ((1 + np.log2(copies)) / copies)[text]
    votes *= np.minimum(1, np.average(lengths, weights=votes) / lengths)
    vectors = sum_bags(bags, groups, votes.astype(np.float32), scratch)
    by_term = np.bincount(vectors.entries["term"], vectors.entries["count"]).astype(np.float64)
    return SlotCounts(vectors, np.add.reduceat(votes, groups.offsets[:-1]), by_term)


@kernel
def _fingerprints(
    bags: Bags, posts: NDArray[np.int64], hashes: NDArray[np.int64]
) -> NDArray[np.int64]:
    """Equal for posts with the same terms."""
    sums = np.zeros(len(posts), np.int64)
    for place, post in enumerate(posts):
        for entry in bags.entries[bags.offsets[post] : bags.offsets[post + 1]]:
            sums[place] += hashes[entry.term]
    return sums


def rank_by_burst(slot: SlotCounts, past: Past, topics: int, keywords: int) -> list[Ranked]:
    """The groups whose terms have risen most above their usual share of the posts.

    Once a topic is chosen, its leading terms are no evidence for another.
    """
    vectors, posts = slot.vectors, slot.groups.sum()
    terms, counts = vectors.entries["term"], vectors.entries["count"].astype(np.float64)
    # The first slot has no past, so its topics are set against the slot itself.
    usual = past.shares(len(slot.terms)) * posts if past.posts else slot.terms
    expected = usual + max(1, np.sqrt(posts / CHANCE_SLOT_POSTS))
    evidence = np.zeros(len(counts))
    repeated = np.flatnonzero(counts > 1)
    groups = np.searchsorted(vectors.offsets, repeated, "right") - 1
    shares, some = counts[repeated] / slot.groups[groups], terms[repeated]
    seen = slot.terms[some] if past.posts else shares * posts
    rise = np.maximum(1, seen / expected[some])
    # Poisson deviance for each post, which a common word's small swings hardly move.
    evidence[repeated] = counts[repeated] * (np.log(rise) - 1 + 1 / rise) * np.sqrt(shares)

    best = strongest(vectors.offsets, evidence, 2 * SCORED_TERMS)
    best_evidence = np.where(best >= 0, evidence[best], 0)
    order = np.lexsort((-slot.groups, -best_evidence[:, :SCORED_TERMS].sum(axis=1)))
    candidates = order[: _CANDIDATES_PER_TOPIC * max(topics, 10)]
    best_terms, best_evidence = terms[best[candidates]], best_evidence[candidates]

    ranked: list[Ranked] = []
    shown, waiting = np.zeros(len(usual), np.bool_), np.ones(len(candidates), np.bool_)
    whole_scores = best_evidence[:, :SCORED_TERMS].sum(axis=1)
    while len(ranked) < topics:
        scores = np.sort(best_evidence * ~shown[best_terms])[:, -SCORED_TERMS:].sum(axis=1)
        waiting &= scores >= OWN_EVIDENCE * whole_scores
        if not waiting.any():
            break
        chosen = int(np.where(waiting, scores, -1).argmax())
        waiting[chosen] = False
        span = vectors.span(candidates[chosen])
        own = terms[span]
        weights = np.log(np.maximum(1, slot.terms[own] / expected[own]))
        weights += RARITY_WEIGHT * np.log1p(posts / expected[own])
        weights *= np.sqrt(counts[span]) * np.where(shown[own], SHOWN_WEIGHT, 1)
        ranked.append(_named(candidates[chosen], scores[chosen], own, weights, keywords))
        shown[ranked[-1].terms[:SCORED_TERMS]] = True
    return ranked


def _named(
    group: int, score: float, terms: NDArray[np.uint32], weights: NDArray[np.float64], keywords: int
) -> Ranked:
    best = strongest(np.array([0, len(terms)]), weights, keywords + _SPARE_KEYWORDS)[0]
    best = best[best >= 0]
    return Ranked(int(group), float(score), terms[best], weights[best])
