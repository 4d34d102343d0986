"""The agents' vectors as an inverted index, and the kernels that move posts between agents.

idf(t) = `idf_base` - `log_df`(t), with base 1 + ln(1 + agents) and log_df ln(1 + df(t)). An agent
keeps the sums over its terms of tf², tf²·log_df and tf²·log_df², from which its norm follows for
any base. So a change in the number of agents touches no posting, and one of df(t) only t's.

Both counts include a `prior`: imagined agents that hold the words of the stream's past.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from stateful.memory.bags import Bags
from stateful.memory.held import NO_AGENT
from transforms.compiled import inner_kernel, lean_kernel

# Similarities this close are equal: only rounding can have made them differ.
TOLERANCE = 1e-9

# A term's postings are `postings[start:start + length]`, with space for `room` of them.
TERM = np.dtype(
    {
        "names": ["log_df", "prior", "log_prior", "start", "length", "room"],
        "formats": [np.float64, np.float32, np.float32, np.uint32, np.uint32, np.uint32],
        "itemsize": 32,  # not `align`, which a snapshot loses, so that kernels would compile again
    }
)
POSTING = np.dtype([("agent", np.uint32), ("count", np.float32)])
AGENT = np.dtype(
    [(name, np.int64) for name in ("id", "born", "size")]
    + [(name, np.float64) for name in ("weight", "squares", "squares_log", "squares_log2")]
)
TOTALS = np.dtype(
    [(name, np.int64) for name in ("agents", "living", "postings", "next_id")]
    + [("idf_base", np.float64), ("prior", np.float64)]
)


class Index(NamedTuple):
    """Agents are oldest first. One of size 0 is dead, and keeps its place until a rebuild."""

    terms: NDArray[np.void]
    postings: NDArray[np.void]
    agents: NDArray[np.void]
    totals: NDArray[np.void]  # one record: how much of `agents` and `postings` is used


@inner_kernel
def norm(agent: np.record, idf_base: float) -> float:
    squared = idf_base * (idf_base * agent.squares - 2 * agent.squares_log) + agent.squares_log2
    return np.sqrt(squared)


@inner_kernel
def _add_square(agent: np.record, square: float, log_df: float) -> None:
    agent.squares += square
    agent.squares_log += square * log_df
    agent.squares_log2 += square * log_df * log_df


@inner_kernel
def add_products(index: Index, term: np.record, factor: float, dots: NDArray[np.float64]) -> None:
    """Add `factor` times the term's count in each agent to that agent's place in `dots`."""
    postings = index.postings
    for at in range(np.uint64(term.start), np.uint64(term.start) + np.uint64(term.length)):
        dots[postings[at].agent] += factor * postings[at].count


@inner_kernel
def _refresh_idf(index: Index, term: np.record) -> None:
    log_df = np.log(1.0 + term.length)
    for posting in index.postings[term.start : term.start + term.length]:
        agent, square = index.agents[posting.agent], np.float64(posting.count) ** 2
        agent.squares_log += square * (log_df - term.log_df)
        agent.squares_log2 += square * (log_df * log_df - term.log_df * term.log_df)
    term.log_df = log_df


@inner_kernel
def _find_posting(index: Index, term: np.record, number: int) -> np.int64:
    """Where an agent's posting for a term is, after adding an empty one if it had none."""
    postings, totals = index.postings, index.totals[0]
    end = np.uint64(term.start) + np.uint64(term.length)
    for at in range(np.uint64(term.start) if index.agents[number].size else end, end):
        if postings[at].agent == number:
            return np.int64(at)
    if term.length == term.room:
        for step in range(term.length):
            postings[totals.postings + step] = postings[term.start + step]
        term.start, term.room = totals.postings, 2 * term.room + 2
        totals.postings += term.room
    place = np.int64(term.start + term.length)
    postings[place].agent, postings[place].count = number, 0
    term.length += 1
    return place


@inner_kernel
def _shift(
    index: Index, entries: NDArray[np.void], number: int, sign: np.int64, live_idf: bool
) -> None:
    """Add a bag to an agent, or with a `sign` of -1 take it out."""
    agent, totals = index.agents[number], index.totals[0]
    for entry in entries:
        term = index.terms[entry.term]
        df = term.length
        at = _find_posting(index, term, number)
        before = np.float64(index.postings[at].count)
        after = before + sign * entry.count
        index.postings[at].count = after
        _add_square(agent, after * after - before * before, term.log_df)
        if after == 0:
            term.length -= 1
            index.postings[at] = index.postings[term.start + term.length]
        if live_idf and term.length != df:
            _refresh_idf(index, term)
    totals.living += (agent.size == 0) - (agent.size + sign == 0)
    agent.size += sign
    if live_idf:
        totals.idf_base = 1 + np.log(1.0 + totals.living)


@inner_kernel
def join(
    index: Index, entries: NDArray[np.void], post: np.record, number: int, live_idf: bool
) -> None:
    """Put a post in an agent. The first unused number founds one."""
    agent, totals = index.agents[number], index.totals[0]
    if number == totals.agents:
        agent.id, agent.born = totals.next_id, post.time
        agent.size = agent.weight = agent.squares = agent.squares_log = agent.squares_log2 = 0
        totals.agents += 1
        totals.next_id += 1
    _shift(index, entries, number, np.int64(1), live_idf)
    post.agent, post.agent_id, post.born = number, agent.id, agent.born


@lean_kernel
def move(
    index: Index,
    bags: Bags,
    posts: NDArray[np.void],
    chosen: NDArray[np.int64],
    target: int,
    live_idf: bool,
) -> None:
    """Take posts from their agents and put them in another, or in none. No weight changes."""
    for number in chosen:
        post, entries = posts[number], bags.entries[bags.offsets[number] : bags.offsets[number + 1]]
        if post.agent != NO_AGENT:
            _shift(index, entries, post.agent, np.int64(-1), live_idf)
            post.agent = NO_AGENT
        if target != NO_AGENT:
            join(index, entries, post, target, live_idf)


@lean_kernel
def rebuild(index: Index, stale: NDArray[np.void], vectors: Bags) -> None:
    """Index one vector for each agent, with a fresh idf. `stale` names every term indexed now."""
    terms, totals = index.terms, index.totals[0]
    for entry in stale:
        term = terms[entry.term]
        term.log_df, term.length, term.room = term.log_prior, 0, 0
    for entry in vectors.entries:
        terms[entry.term].room += 1
    totals.agents = totals.living = len(vectors.offsets) - 1
    totals.idf_base = 1 + np.log(1.0 + totals.living + totals.prior)
    used = 0
    for number in range(totals.agents):
        agent = index.agents[number]
        agent.squares = agent.squares_log = agent.squares_log2 = 0
        for entry in vectors.entries[vectors.offsets[number] : vectors.offsets[number + 1]]:
            term = terms[entry.term]
            if term.length == 0:
                term.log_df, term.start = np.log(1.0 + term.room + term.prior), used
                term.room += 1 + term.room // 2
                used += term.room
            posting = index.postings[term.start + term.length]
            posting.agent, posting.count = number, entry.count
            term.length += 1
            _add_square(agent, np.float64(entry.count) ** 2, term.log_df)
    totals.postings = used
