"""Collapsed Gibbs sampling on every core, with a result that the seed alone decides.

The corpus, and not the machine, fixes how the tokens are cut into blocks and which random numbers
each block gets. Threads only share out the blocks of a round.
"""

import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
from numpy.typing import NDArray

from transforms.corpus.documents import Documents
from transforms.lda.lanes import zero_rows
from transforms.lda.priors import Priors
from transforms.lda.sweep import (
    ALPHA,
    BETA,
    BETA_SUM,
    CONSTANT_ROWS,
    IS_TOPIC,
    MOST_TOGETHER,
    Chain,
    SweepBuffers,
    sample_round,
)
from transforms.threads import core_count

MOST_TOKENS = 2**24  # float32 counts no further
_LEAST_BLOCK_TOKENS = 16_000  # tokens: a shorter block takes less time than waking a thread
_DOCUMENTS_PER_RUN, _TOKENS_PER_RUN = 8, 2_000  # either keeps the tokens drawn together far apart


class Sampler:
    """A Markov chain over the topic of every token, from a seeded random start.

    Below 16 documents and 4,000 tokens it is the textbook sampler, one token at a time. A larger
    corpus has up to 32 tokens drawn together, and a block sees the topic totals of others as its
    round began.

    Attributes:
        document_counts: the present count of each topic in each document.
        term_counts: row `term_rows[term]` counts the term in each topic, and is padded with zeros.
    """

    def __init__(
        self, documents: Documents, vocabulary_size: int, priors: Priors, seed: int
    ) -> None:
        tokens = len(documents.terms)
        if tokens > MOST_TOKENS:
            raise ValueError(f"{tokens:,} tokens are more than the sampler can count")
        parts = 1
        while tokens >= _LEAST_BLOCK_TOKENS * (2 * parts) ** 2:
            parts *= 2
        runs = max(documents.size // _DOCUMENTS_PER_RUN, tokens // _TOKENS_PER_RUN) // parts
        together = max(1, min(MOST_TOGETHER, runs))

        owners = documents.owners()
        document_parts = (documents.offsets[:-1] * parts // tokens).astype(np.uint16)[owners]
        term_parts, self.term_rows = _deal_terms(documents.terms, vocabulary_size, parts)
        blocks = document_parts * np.uint16(parts) + term_parts[documents.terms]
        self._order, block_offsets = _interleave(blocks, parts**2, together)

        random = np.random.default_rng(seed)
        topics = random.integers(priors.topics, size=tokens, dtype=np.uint16)
        owners, terms = owners[self._order], self.term_rows[documents.terms[self._order]]
        constants = zero_rows(CONSTANT_ROWS, priors.topics)
        constants[IS_TOPIC, : priors.topics] = 1
        self.sweeps, width = 0, np.uint32(constants.shape[1])
        document_counts = _count(owners, topics, documents.size, priors)
        self.document_counts = document_counts[:, : priors.topics]
        self.term_counts = _count(terms, topics, vocabulary_size, priors)
        self._chain = Chain(
            documents=owners.view(np.uint32) * width,
            terms=terms * width,
            topics=topics,
            block_offsets=block_offsets,
            document_counts=document_counts.reshape(1, -1),
            term_counts=self.term_counts.reshape(1, -1),
            part_counts=_count(document_parts[self._order], topics, 2 * parts, priors),
            constants=constants,
            random_states=random.integers(2**64, size=parts, dtype=np.uint64),
            topic_count=priors.topics,
            together=together,
        )
        self.set_priors(priors)

    def set_priors(self, priors: Priors) -> None:
        constants = self._chain.constants
        constants[ALPHA, : priors.topics] = priors.alpha
        constants[BETA], constants[BETA_SUM] = priors.beta, priors.beta * len(self.term_rows)

    def token_topics(self) -> NDArray[np.uint16]:
        """The present topic of each token, in the documents' own order."""
        topics = np.empty_like(self._chain.topics)
        topics[self._order] = self._chain.topics
        return topics

    def run(self, sweeps: int, threads: int | None = None) -> None:
        """Draw every token's topic `sweeps` more times."""
        parts = len(self._chain.random_states)
        threads = min(parts, threads or core_count())
        rounds = range(self.sweeps * parts, (self.sweeps + sweeps) * parts)
        barrier = threading.Barrier(threads)

        def work(thread: int) -> None:
            buffers = SweepBuffers.of(self._chain)
            try:
                for round_number in rounds:
                    sample_round(self._chain, buffers, round_number, thread, threads)
                    barrier.wait()
            except threading.BrokenBarrierError:
                pass  # another thread failed, and its error is the one to show
            except BaseException:
                barrier.abort()
                raise

        with ThreadPoolExecutor(threads) as pool:
            helpers = [pool.submit(work, thread) for thread in range(1, threads)]
            work(0)
            for helper in helpers:
                helper.result()
        self.sweeps += sweeps


def _deal_terms(
    terms: NDArray[np.int32], vocabulary_size: int, parts: int
) -> tuple[NDArray[np.uint16], NDArray[np.uint32]]:
    """Each term's part and row. Parts get about equal tokens, and their common terms first."""
    commonest_first = np.argsort(-np.bincount(terms, minlength=vocabulary_size), kind="stable")
    lap, seat = np.divmod(np.arange(vocabulary_size), parts)
    dealt = np.where(lap % 2, parts - 1 - seat, seat)
    term_parts, rows = np.empty(vocabulary_size, np.uint16), np.empty(vocabulary_size, np.uint32)
    term_parts[commonest_first] = dealt
    rows[commonest_first[np.argsort(dealt, kind="stable")]] = np.arange(vocabulary_size)
    return term_parts, rows


def _interleave(
    blocks: NDArray[np.uint16], block_count: int, together: int
) -> tuple[NDArray[np.int32], NDArray[np.int64]]:
    """The order to keep the tokens in, and where each block starts.

    A block is cut into `together` runs, which take turns to give a token.
    """
    order = np.argsort(blocks, kind="stable").astype(np.int32)
    offsets = np.searchsorted(blocks[order], np.arange(block_count + 1, dtype=np.uint16))
    for tokens in np.split(order, offsets[1:-1]):
        whole = len(tokens) - len(tokens) % together
        tokens[:whole] = tokens[:whole].reshape(together, -1).T.ravel()
    return order, offsets


def _count(
    rows: NDArray[np.integer], topics: NDArray[np.uint16], row_count: int, priors: Priors
) -> NDArray[np.float32]:
    counts = zero_rows(row_count, priors.topics)
    cells = rows.astype(np.int64) * counts.shape[1] + topics
    np.add.at(counts.reshape(-1), cells, np.float32(1))
    return counts
