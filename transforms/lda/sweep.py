"""The sampler's kernels: draw a new topic for every token of some blocks.

A token's topic k has the weight (n_dk + α_k)(n_wk + β) / (n_k + Vβ), in counts that leave the token
out. Drawing one token after another would make each wait for the last one's counts. So a few
tokens, from far apart in the corpus, are taken out together, drawn side by side, and put back.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from transforms.compiled import inner_kernel, lean_kernel
from transforms.lda.lanes import WIDTH, at_most, load, prefetch, spread, store, transpose, zero_rows

Matrix = NDArray[np.float32]

_MULTIPLIER, _INCREMENT = np.uint64(6364136223846793005), np.uint64(1442695040888963407)  # MMIX
_DRAW_BITS = 24  # the top bits of a random state, as many as a float32 holds
_DRAW_SHIFT, _DRAW_SCALE = np.uint64(64 - _DRAW_BITS), 2.0**-_DRAW_BITS
# A rare term's counts are seldom in the cache, so they are asked for this many tokens early.
_PREFETCH_TOKENS = 4 * WIDTH
# Each step of a draw waits for the last, so the CPU is given two groups of lanes to work on.
_GROUPS = 2
MOST_TOGETHER = _GROUPS * WIDTH

CONSTANT_ROWS = 4
IS_TOPIC, ALPHA, BETA, BETA_SUM = range(CONSTANT_ROWS)


class Chain(NamedTuple):
    """The sampler's state. Counts are whole numbers in float32, in rows padded to whole vectors.

    Documents and terms are each cut into P parts. Block d * P + t holds the tokens of document
    part d and term part t, and is `block_offsets[block]:block_offsets[block + 1]` of the first
    three arrays. Round r runs the blocks with t = (d + r) % P, which share no row of counts.
    """

    # Where the rows of each token's document and term start. Those two tables are kept flat, as
    # matrices of one row, which saves the kernel a multiplication at every use.
    documents: NDArray[np.uint32]
    terms: NDArray[np.uint32]
    topics: NDArray[np.uint16]
    block_offsets: NDArray[np.int64]
    document_counts: Matrix
    term_counts: Matrix
    # Row (r % 2) * P + d counts the topics of document part d as round r starts. A round reads one
    # half and writes the other, so no block sees how far another has come.
    part_counts: Matrix
    # Row IS_TOPIC is 1 for a topic and 0 for padding. The others are each topic's α, β and Vβ.
    constants: Matrix
    random_states: NDArray[np.uint64]  # one for each document part
    topic_count: int
    together: int  # at most MOST_TOGETHER


class SweepBuffers(NamedTuple):
    """One thread's working memory."""

    totals: Matrix  # one row: n_k, as the block sees it
    # A square for each vector of topics and group of tokens. It is filled with a row for each
    # token, and transposed to have a lane for each.
    weights: Matrix
    draws: Matrix  # one row: each token's random number, and then its new topic

    @classmethod
    def of(cls, chain: Chain) -> "SweepBuffers":
        width = chain.constants.shape[1]
        return cls(
            zero_rows(1, width), zero_rows(width * _GROUPS, WIDTH), zero_rows(1, MOST_TOGETHER)
        )


@lean_kernel
def sample_round(
    chain: Chain, buffers: SweepBuffers, round_number: int, first_part: int, step: int
) -> None:
    """Run the round's block of each document part `first_part::step`."""
    parts, counts, totals = len(chain.random_states), chain.part_counts, buffers.totals[0]
    before = round_number % 2 * parts
    for part in range(first_part, parts, step):
        after = counts[parts - before + part]
        for topic in range(chain.topic_count):
            totals[topic] = 0
            for other in range(parts):
                totals[topic] += counts[before + other, topic]
            after[topic] = counts[before + part, topic] - totals[topic]
        _sample_block(chain, buffers, part, part * parts + (part + round_number) % parts)
        for topic in range(chain.topic_count):
            after[topic] += totals[topic]


@inner_kernel
def _sample_block(chain: Chain, buffers: SweepBuffers, part: int, block: int) -> None:
    state, end = chain.random_states[part], chain.block_offsets[block + 1]
    for start in range(chain.block_offsets[block], end, chain.together):
        first, size = np.uint64(start), np.uint64(min(chain.together, end - start))
        for lane in range(size):
            _count(chain, buffers, first + lane, np.float32(-1))
            state = state * _MULTIPLIER + _INCREMENT
            buffers.draws[0, lane] = np.int32(state >> _DRAW_SHIFT)
        _weigh(chain, buffers, first, size)
        _draw(buffers, chain.topic_count)
        for lane in range(size):
            chain.topics[first + lane] = np.uint16(buffers.draws[0, lane])
            _count(chain, buffers, first + lane, np.float32(1))
    chain.random_states[part] = state


@inner_kernel
def _count(chain: Chain, buffers: SweepBuffers, token: np.uint64, change: np.float32) -> None:
    topic = np.uint64(chain.topics[token])
    chain.document_counts[0, chain.documents[token] + topic] += change
    chain.term_counts[0, chain.terms[token] + topic] += change
    buffers.totals[0, topic] += change


@inner_kernel
def _weigh(chain: Chain, buffers: SweepBuffers, first: np.uint64, size: np.uint64) -> None:
    """Fill `weights` with the weight of every topic for each of these tokens."""
    constants, terms, beta = chain.constants, chain.terms, load(chain.constants, BETA, 0)
    coming = np.uint64(min(int(np.int64(first)) + _PREFETCH_TOKENS, len(terms) - chain.together))
    for vector in range(constants.shape[1] // WIDTH):
        column = vector * WIDTH
        alpha = load(constants, ALPHA, column)
        scale = load(constants, IS_TOPIC, column) / (
            load(buffers.totals, 0, column) + load(constants, BETA_SUM, column)
        )
        for lane in range(size):
            prefetch(chain.term_counts, 0, terms[coming + lane] + column)
            in_document = load(chain.document_counts, 0, chain.documents[first + lane] + column)
            in_term = load(chain.term_counts, 0, terms[first + lane] + column)
            weights = (in_document + alpha) * (in_term + beta) * scale
            store(buffers.weights, 0, (column * _GROUPS + np.int64(lane)) * WIDTH, weights)


@inner_kernel
def _draw(buffers: SweepBuffers, topic_count: int) -> None:
    """Turn each random number into the topic at which the running sum of weights passes it."""
    totals, weights, draws = buffers
    vectors = totals.shape[1] // WIDTH
    for group in range(_GROUPS):
        running = spread(0)
        for vector in range(vectors):
            square = (vector * _GROUPS + group) * WIDTH
            transpose(weights, square, 0)
            for row in range(WIDTH):
                running = running + load(weights, 0, (square + row) * WIDTH)
                store(weights, 0, (square + row) * WIDTH, running)
        targets = load(draws, 0, group * WIDTH) * spread(_DRAW_SCALE) * running
        store(draws, 0, group * WIDTH, targets)
    for group in range(_GROUPS):
        targets, passed = load(draws, 0, group * WIDTH), spread(0)
        for vector in range(vectors):
            square = (vector * _GROUPS + group) * WIDTH
            for row in range(min(WIDTH, topic_count - 1 - vector * WIDTH)):
                passed = passed + at_most(load(weights, 0, (square + row) * WIDTH), targets)
        store(draws, 0, group * WIDTH, passed)
