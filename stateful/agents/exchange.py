"""What the agents judge at an exchange: how well each post fits, and who has become a twin."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from stateful.agents.assigning import best_agent
from stateful.agents.index import TOLERANCE, Index, add_products, norm
from stateful.memory.bags import Bags, Groups, group_posts, strongest
from stateful.memory.held import NO_AGENT
from transforms.compiled import kernel

# An agent is compared with others by its strongest terms, which have short postings.
TWIN_TERMS = 12


class Window(NamedTuple):
    """The posts of an index that has just been rebuilt: by agent, and added up by agent."""

    posts: NDArray[np.void]
    bags: Bags
    groups: Groups
    vectors: Bags


class Limits(NamedTuple):
    least_similarity: float = 0.0
    crowding: float = 0.0
    least_weight: float = 0.0


@kernel
def regroup(agents: NDArray[np.void], posts: NDArray[np.void], start: int, end: int) -> Groups:
    """Group a window's posts by agent. The agents that have any move to the front, in order."""
    members, labels = np.empty(end - start, np.int64), np.empty(end - start, np.int64)
    sizes, count, living = np.zeros(len(agents), np.int64), 0, 0
    for post in range(start, end):
        if posts[post].agent != NO_AGENT:
            sizes[posts[post].agent] += 1
            members[count] = post
            count += 1
    numbers = np.empty(len(agents), np.int64)
    for number, size in enumerate(sizes):
        if size:
            agents[living], numbers[number] = agents[number], living
            agents[living].size = size
            living += 1
    for place in range(count):
        labels[place] = posts[members[place]].agent = numbers[posts[members[place]].agent]
    return group_posts(members[:count], labels[:count], living)


@kernel
def score_members(index: Index, window: Window, scratch: NDArray[np.float32]) -> None:
    """Set each post's score to its cosine with its own agent."""
    (posts, bags, groups, vectors), idf_base = window, index.totals[0].idf_base
    for number in range(len(groups.offsets) - 1):
        vector = vectors.entries[vectors.offsets[number] : vectors.offsets[number + 1]]
        agent_norm = norm(index.agents[number], idf_base)
        for entry in vector:
            scratch[entry.term] = entry.count
        for post in groups.members[groups.offsets[number] : groups.offsets[number + 1]]:
            dot = squared_norm = 0.0
            for entry in bags.entries[bags.offsets[post] : bags.offsets[post + 1]]:
                factor = entry.count * (idf_base - index.terms[entry.term].log_df) ** 2
                dot += factor * scratch[entry.term]
                squared_norm += factor * entry.count
            posts[post].score = dot / (np.sqrt(squared_norm) * agent_norm)
        for entry in vector:
            scratch[entry.term] = 0


@kernel
def unfit_posts(
    agents: NDArray[np.void], posts: NDArray[np.void], span: tuple[int, int], limits: Limits
) -> NDArray[np.int64]:
    """In time order, the posts whose score is too low or whose agent is too light."""
    found, count = np.empty(span[1] - span[0], np.int64), 0
    for post in range(*span):
        if posts[post].agent != NO_AGENT:
            agent = agents[posts[post].agent]
            least = limits.least_similarity * (1 + limits.crowding * agent.size)
            if posts[post].score + TOLERANCE < least or agent.weight < limits.least_weight:
                found[count] = post
                count += 1
    return found[:count]


def survivors(index: Index, vectors: Bags, least_similarity: float) -> NDArray[np.int64]:
    """For each agent, the oldest of those that it is joined to by a chain of twins."""
    twins = _larger_twins(index, vectors, least_similarity)
    oldest = np.arange(len(twins))
    for agent in np.flatnonzero(twins != NO_AGENT):
        pair = oldest[agent], oldest[twins[agent]]
        oldest[oldest == max(pair)] = min(pair)
    return oldest


@kernel
def _larger_twins(index: Index, vectors: Bags, least_similarity: float) -> NDArray[np.int64]:
    """Each agent's most similar larger one, if similar enough. A lone post is no topic yet."""
    count, idf_base = len(vectors.offsets) - 1, index.totals[0].idf_base
    tf_idf = np.empty(len(vectors.entries))
    twins, sizes = np.full(count, NO_AGENT, np.int64), np.empty(count, np.int64)
    dots, scales = np.zeros(count), np.empty(count)
    for number in range(count):
        sizes[number] = index.agents[number].size * count - number  # the older of equals is larger
        scales[number] = 1 / norm(index.agents[number], idf_base)
    for number in range(count):
        if index.agents[number].size < 2:
            continue
        for position in range(vectors.offsets[number], vectors.offsets[number + 1]):
            entry = vectors.entries[position]
            tf_idf[position] = entry.count * (idf_base - index.terms[entry.term].log_df)
        for position in strongest(
            vectors.offsets[number : number + 2], tf_idf, np.int64(TWIN_TERMS)
        )[0]:
            if position >= 0:
                entry = vectors.entries[position]
                term = index.terms[entry.term]
                add_products(index, term, entry.count * (idf_base - term.log_df) ** 2, dots)
        size = sizes[number]
        for other in range(count):
            dots[other] *= sizes[other] > size
        twin = best_agent(dots, scales)
        if twin != NO_AGENT and dots[twin] * scales[twin] * scales[number] > least_similarity:
            twins[number] = twin
        dots[:] = 0
    return twins
