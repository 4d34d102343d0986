"""Rank a slot's topics and choose their keywords: by burst against the past, or by size."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from stateful.memory.bags import Bags, Groups, strongest, sum_bags, term_totals
from stateful.memory.past import Past
from stateful.ranking.votes import Votes
from stateful.ranking.wording import Keywords, strongest_terms
from stateful.settings import Settings

SCORED_TERMS = 5
# Every expected count is raised by a post, or by more in a slot over this size, since there
# more rare words meet by chance.
CHANCE_SLOT_POSTS = 800
RARITY_WEIGHT = 0.3  # in a keyword's weight, beside its rise
SHOWN_WEIGHT = 0.3  # of a keyword that already leads a higher topic
OWN_EVIDENCE = 0.5  # with a smaller share of its evidence left, a topic repeats a higher one
_CANDIDATES_PER_TOPIC = 4


class Ranking(NamedTuple):
    """The best groups, best first."""

    groups: NDArray[np.int64]
    scores: NDArray[np.float64]
    keywords: Keywords


def rank_by_size(
    bags: Bags,
    groups: Groups,
    eligible: NDArray[np.int64],
    settings: Settings,
    scratch: NDArray[np.float32],
) -> Ranking:
    """The largest eligible groups, each by its terms of highest tf × ln((N + 1) / df)."""
    vectors = sum_bags(bags, groups, np.ones(len(groups.members), np.float32), scratch)
    sizes = np.diff(groups.offsets)
    best = eligible[np.argsort(-sizes[eligible], kind="stable")[: settings.topics]]
    own = vectors.take(best)
    df = term_totals(vectors.entries, own.entries, False, scratch)
    weights = own.entries["count"] * np.log((len(sizes) + 1) / df)
    return Ranking(
        best, sizes[best].astype(float), strongest_terms(own, weights, settings.keywords)
    )


def rank_by_burst(
    votes: Votes,
    eligible: NDArray[np.int64],
    settings: Settings,
    past: Past,
    scratch: NDArray[np.float32],
) -> Ranking:
    """The eligible groups whose terms have risen most above their usual share of the posts.

    Once a topic is chosen, its leading terms are no evidence for another.
    """
    vectors, sizes, posts = votes.vectors.take(eligible), votes.groups[eligible], votes.groups.sum()
    terms, counts = vectors.entries["term"], vectors.entries["count"].astype(np.float64)
    in_slot = term_totals(votes.vectors.entries, vectors.entries, True, scratch)
    # The first slot has no past, so its topics are set against the slot itself.
    usual = past.shares(terms) * posts if past.posts else in_slot
    expected = usual + max(1, np.sqrt(posts / CHANCE_SLOT_POSTS))
    shares = counts / np.repeat(sizes, np.diff(vectors.offsets))
    rise = np.maximum(1, (in_slot if past.posts else shares * posts) / expected)
    # Poisson deviance for each post, which a common word's small swings hardly move.
    evidence = (counts > 1) * counts * (np.log(rise) - 1 + 1 / rise) * np.sqrt(shares)

    best = strongest(vectors.offsets, evidence, 2 * SCORED_TERMS)
    best_evidence = np.where(best >= 0, evidence[best], 0)
    order = np.lexsort((-sizes, -best_evidence[:, :SCORED_TERMS].sum(axis=1)))
    candidates = order[: _CANDIDATES_PER_TOPIC * max(settings.topics, 10)]
    best_terms, best_evidence = terms[best[candidates]], best_evidence[candidates]

    ranked: list[tuple[int, float, Keywords]] = []
    shown, waiting = scratch, np.ones(len(candidates), np.bool_)
    whole_scores = best_evidence[:, :SCORED_TERMS].sum(axis=1)
    while len(ranked) < settings.topics:
        scores = np.sort(best_evidence * (shown[best_terms] == 0))[:, -SCORED_TERMS:].sum(axis=1)
        waiting &= scores >= OWN_EVIDENCE * whole_scores
        if not waiting.any():
            break
        chosen = int(np.where(waiting, scores, -1).argmax())
        waiting[chosen] = False
        own = vectors.span(candidates[chosen])
        weights = np.log(np.maximum(1, in_slot[own] / expected[own]))
        weights += RARITY_WEIGHT * np.log1p(posts / expected[own])
        weights *= np.sqrt(counts[own]) * np.where(shown[terms[own]], SHOWN_WEIGHT, 1)
        vector = Bags(np.array([0, len(weights)]), vectors.entries[own])
        keywords = strongest_terms(vector, weights, settings.keywords)
        ranked.append((eligible[candidates[chosen]], scores[chosen], keywords))
        shown[keywords.terms[0, : min(SCORED_TERMS, len(weights))]] = 1
    shown[terms] = 0
    groups, final_scores, named = zip(*ranked, strict=True)
    keywords = Keywords(*map(np.concatenate, zip(*named, strict=True)))
    return Ranking(np.array(groups), np.array(final_scores), keywords)
