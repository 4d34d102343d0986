"""The sampler's kernels: draw a new topic for every token of some blocks.

A token's topic k has the weight (n_dk + α_k)(n_wk + β) / (n_k + Vβ), in counts that leave the token
out. Drawing one token after another would make each wait for the last one's counts. So a few
tokens, from different documents, are taken out together, drawn side by side, and put back.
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
_PREFETCH_TOKENS = 3 * WIDTH

CONSTANT_ROWS = 4
IS_TOPIC, ALPHA, BETA, BETA_SUM = range(CONSTANT_ROWS)


class Chain(NamedTuple):
    """The sampler's state. Counts are whole numbers in float32, in rows padded to whole vectors.

    Documents and terms are each cut into P parts. Block d * P + t holds the tokens of document
    part d and term part t, and is `block_offsets[block]:block_offsets[block + 1]` of the first
    three arrays. Round r runs the blocks with t = (d + r) % P, which share no row of counts.
    """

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
    together: int  # at most WIDTH


class SweepBuffers(NamedTuple):
    """One thread's working memory."""

    totals: Matrix  # one row: n_k, as the block sees it
    weights: Matrix  # a row for each column of counts, and a lane for each token
    draws: Matrix  # one row: each token's random number, and then its new topic

    @classmethod
    def of(cls, chain: Chain) -> "SweepBuffers":
        width = chain.term_counts.shape[1]
        return cls(zero_rows(1, width), zero_rows(width, WIDTH), zero_rows(1, WIDTH))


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
    document_counts, term_counts, constants = (
        chain.document_counts,
        chain.term_counts,
        chain.constants,
    )
    documents, terms, topics = chain.documents, chain.terms, chain.topics
    totals, weights, draws = buffers
    beta = load(constants, BETA, 0)
    one, vectors = np.float32(1), term_counts.shape[1] // WIDTH
    state, end = chain.random_states[part], chain.block_offsets[block + 1]

    for start in range(chain.block_offsets[block], end, chain.together):
        first, size = np.uint64(start), np.uint64(min(chain.together, end - start))
        coming = np.uint64(min(start + _PREFETCH_TOKENS, len(terms) - chain.together))
        for lane in range(size):
            token = first + lane
            topic = topics[token]
            document_counts[documents[token], topic] -= one
            term_counts[terms[token], topic] -= one
            totals[0, topic] -= one
            state = state * _MULTIPLIER + _INCREMENT
            draws[0, lane] = np.int32(state >> _DRAW_SHIFT)

        for vector in range(vectors):
            column = vector * WIDTH
            alpha = load(constants, ALPHA, column)
            scale = load(constants, IS_TOPIC, column) / (
                load(totals, 0, column) + load(constants, BETA_SUM, column)
            )
            for lane in range(size):
                prefetch(term_counts, terms[coming + lane], column)
                in_document = load(document_counts, documents[first + lane], column) + alpha
                in_term = load(term_counts, terms[first + lane], column) + beta
                store(weights, column + np.int64(lane), 0, in_document * in_term * scale)

        running = spread(0)
        for vector in range(vectors):
            transpose(weights, vector * WIDTH, 0)
            for row in range(WIDTH):
                running = running + load(weights, vector * WIDTH + row, 0)
                store(weights, vector * WIDTH + row, 0, running)

        target, passed = load(draws, 0, 0) * spread(_DRAW_SCALE) * running, spread(0)
        for row in range(chain.topic_count - 1):
            passed = passed + at_most(load(weights, row, 0), target)
        store(draws, 0, 0, passed)

        for lane in range(size):
            token = first + lane
            topic = topics[token] = np.uint16(draws[0, lane])
            document_counts[documents[token], topic] += one
            term_counts[terms[token], topic] += one
            totals[0, topic] += one
    chain.random_states[part] = state
