"""Kernels that put each post in its nearest agent.

An agent's *pull* is what its dot product with a post is multiplied by, to choose among agents.
"""

from typing import NamedTuple

import numpy as np
from numba import int64
from numpy.typing import NDArray

from stateful.agents.index import TOLERANCE, Index, add_products, join, norm
from stateful.memory.bags import Bags
from stateful.memory.held import NO_AGENT
from transforms.compiled import inner_kernel, kernel

# Under a live idf every post changes every pull, but only a rare term changes one much. So all are
# renewed after so many posts, and those of a rare term's agents at once. Between renewals the df of
# another term grows by an eighth at most, and so, as no idf is below 1, does a pull.
_RENEWAL_POSTS, _RARE_DF = 32, 256
_MOST_GROWTH = 1 + _RENEWAL_POSTS / _RARE_DF
_BLOCK_AGENTS = 64


class Rules(NamedTuple):
    """How a post chooses an agent."""

    least_similarity: float
    crowding: float  # each post that an agent holds raises its least similarity by this share
    half_pull: float  # the weight at which an agent's similarity counts half in the choice
    live_idf: bool  # whether idf follows every post, or only the rebuilds


@kernel
def assign(
    index: Index, bags: Bags, posts: NDArray[np.void], chosen: NDArray[np.int64], rules: Rules
) -> None:
    """Let each post in turn join the nearest agent, or found one if that is too far."""
    totals = index.totals[0]
    dots = np.zeros(totals.agents + len(chosen))
    pulls = np.zeros(len(dots))
    for place, number in enumerate(chosen):
        post, entries = posts[number], bags.entries[bags.offsets[number] : bags.offsets[number + 1]]
        if place == 0 or (rules.live_idf and place % _RENEWAL_POSTS == 0):
            for other in range(totals.agents):
                pulls[other] = _pull(index, other, rules)
        squared_norm = 0.0
        for entry in entries:
            term = index.terms[entry.term]
            factor = entry.count * (totals.idf_base - term.log_df) ** 2
            squared_norm += entry.count * factor
            add_products(index, term, factor, dots)

        length, start, end = np.sqrt(squared_norm), 0, totals.agents
        if rules.live_idf:
            least = (rules.least_similarity - TOLERANCE) * length
            start, end = _best_block(index, dots, pulls, rules, least)
        nearest = best_agent(dots[start:end], pulls[start:end])
        target, post.score = totals.agents, 1.0
        if nearest != NO_AGENT:
            agent = index.agents[start + nearest]
            similarity = dots[start + nearest] / (length * norm(agent, totals.idf_base))
            if similarity + TOLERANCE >= rules.least_similarity * (1 + rules.crowding * agent.size):
                target, post.score = start + nearest, similarity
        for other in range(totals.agents):
            dots[other] = 0
        join(index, entries, post, target, rules.live_idf)
        index.agents[target].weight += 1
        pulls[target] = _pull(index, target, rules)
        for entry in entries[: len(entries) * rules.live_idf]:
            term = index.terms[entry.term]
            if term.length <= _RARE_DF:
                for posting in index.postings[term.start : term.start + term.length]:
                    pulls[posting.agent] = _pull(index, int64(posting.agent), rules)


@inner_kernel
def best_agent(dots: NDArray[np.float64], scales: NDArray[np.float64]) -> int:
    """The first agent with the greatest positive dot × scale, or none."""
    enough, best = _greatest(dots, scales) * (1 - TOLERANCE), len(dots)
    if enough == 0:
        return NO_AGENT
    for agent in range(len(dots)):
        best = min(best, agent if dots[agent] * scales[agent] >= enough else len(dots))
    return best


@inner_kernel
def _best_block(
    index: Index, dots: NDArray[np.float64], pulls: NDArray[np.float64], rules: Rules, least: float
) -> tuple[int, int]:
    """The first few agents among which dot × pull is greatest, if it can be `least` or more.

    Their pulls are then exact.
    """
    count, best, best_top = index.totals[0].agents, (0, 0), 0.0
    for start in range(0, count, _BLOCK_AGENTS):
        end = min(start + _BLOCK_AGENTS, count)
        if _greatest(dots[start:end], pulls[start:end]) * _MOST_GROWTH >= max(least, best_top):
            for agent in range(start, end):
                pulls[agent] = _pull(index, agent, rules)
            top = _greatest(dots[start:end], pulls[start:end])
            if top * (1 - TOLERANCE) > best_top:
                best, best_top = (start, end), top
    return best


@inner_kernel
def _greatest(dots: NDArray[np.float64], scales: NDArray[np.float64]) -> float:
    # Non-negative floats order as their bits do, and an integer maximum is vectorized.
    top = np.int64(0)
    for agent in range(len(dots)):
        top = max(top, np.float64(dots[agent] * scales[agent]).view(np.int64))
    return np.int64(top).view(np.float64)


@inner_kernel
def _pull(index: Index, number: int, rules: Rules) -> float:
    agent = index.agents[number]
    if agent.size == 0:
        return 0.0
    activity = agent.weight / (agent.weight + rules.half_pull) if rules.half_pull else 1.0
    return activity / norm(agent, index.totals[0].idf_base)
