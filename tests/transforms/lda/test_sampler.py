from collections import Counter
from itertools import product

import numpy as np
import pytest
from scipy.optimize import linear_sum_assignment

from tests.transforms.corpus.helper import documents_of
from tests.transforms.lda.helper import counts, log_joint, planted
from transforms.lda import sampler
from transforms.lda.inference import TopicCounts
from transforms.lda.priors import Priors
from transforms.lda.sampler import Sampler


@pytest.mark.parametrize(
    ("lists", "priors"),
    [
        ([[0, 1, 0], [1, 2]], Priors(np.array([0.7, 0.2]), 0.3)),
        ([[0, 0]], Priors.symmetric(18, 0.1, 0.5)),
    ],
)
def test_the_chain_visits_states_as_exact_enumeration_says(lists, priors):
    documents, draws = documents_of(lists), 20_000
    states = list(product(range(priors.topics), repeat=len(documents.terms)))
    exact = np.exp([log_joint(documents, list(state), 3, priors) for state in states])
    expected = draws * exact / exact.sum()
    chain, visits = Sampler(documents, 3, priors, seed=1), Counter()
    for _ in range(draws):
        chain.run(3)
        visits[tuple(chain.token_topics().tolist())] += 1
    chi_square = ((np.array([visits[state] for state in states]) - expected) ** 2 / expected).sum()
    assert chi_square < len(states) + 5 * (2 * len(states)) ** 0.5


@pytest.mark.parametrize("topics", [1, 16, 20, 100])
def test_tokens_drawn_together_get_what_plain_numpy_draws(topics):
    documents, priors = planted(size=260, length=3)[0], Priors(np.linspace(0.1, 0.9, topics), 0.05)
    chain = Sampler(documents, 100, priors, seed=2)
    state = chain._chain
    rows, terms = (starts // state.constants.shape[1] for starts in state[:2])
    expected, random = state.topics.copy(), int(state.random_states[0])
    for start in range(0, len(expected), 32):
        others = np.delete(np.arange(len(expected)), slice(start, start + 32))
        by_document = counts(rows[others], expected[others], (260, topics)) + priors.alpha
        by_term = counts(terms[others], expected[others], (100, topics)) + 0.05
        for token in range(start, min(start + 32, len(expected))):
            chances = by_term[terms[token]] / by_term.sum(axis=0)
            running = np.cumsum(by_document[rows[token]] * chances)
            random = (random * 6364136223846793005 + 1442695040888963407) % 2**64
            expected[token] = np.searchsorted(running, (random >> 40) / 2**24 * running[-1])
    chain.run(1)
    assert state.topics.tolist() == expected.tolist()


@pytest.mark.parametrize("topics", [3, 40])
def test_threads_do_not_change_the_result_and_counts_stay_true(monkeypatch, topics):
    monkeypatch.setattr(sampler, "_LEAST_BLOCK_TOKENS", 200)
    documents, results = planted()[0], []
    for threads in (1, 2, 3, 8):
        chain = Sampler(documents, 100, Priors.symmetric(topics, 0.2, 0.05), seed=3)
        chain.run(4, threads)
        results.append(chain.token_topics().tolist())
    assert all(result == results[0] for result in results)
    state = chain._chain
    assert len(state.random_states) == 8
    topics_now, term_rows = chain.token_topics(), chain.term_rows[documents.terms]
    for rows, kept in [(documents.owners(), chain.document_counts), (term_rows, chain.term_counts)]:
        np.testing.assert_array_equal(kept, counts(rows, topics_now, kept.shape))
    np.testing.assert_array_equal(state.part_counts[:8].sum(axis=0), chain.term_counts.sum(axis=0))


def test_the_seed_changes_the_result():
    first, second = (Sampler(planted()[0], 100, Priors.symmetric(5, 1, 1), seed) for seed in (0, 1))
    assert (first.token_topics() != second.token_topics()).mean() > 0.5


@pytest.mark.parametrize("least_block", [200, 10**9])
def test_planted_topics_are_recovered(monkeypatch, least_block):
    monkeypatch.setattr(sampler, "_LEAST_BLOCK_TOKENS", least_block)
    (documents, truth), priors = planted(), Priors.symmetric(5, 0.2, 0.05)
    chain = Sampler(documents, 100, priors, seed=0)
    chain.run(200, threads=1)
    table = counts(documents.terms, chain.token_topics(), (100, 5))
    found = TopicCounts.of_table(table).smoothed(100, priors)
    distances = np.abs(truth[:, None] - found.chances.T[None, :5]).sum(axis=2) / 2
    assert distances[linear_sum_assignment(distances)].max() < 0.06


def test_blocks_and_joint_draws_settle_where_the_textbook_sampler_does(monkeypatch):
    documents, priors = planted()[0], Priors.symmetric(5, 0.2, 0.05)

    def settled(together, least_block):
        monkeypatch.setattr(sampler, "MOST_TOGETHER", together)
        monkeypatch.setattr(sampler, "_LEAST_BLOCK_TOKENS", least_block)
        chain, levels = Sampler(documents, 100, priors, seed=0), []
        chain.run(200, threads=1)
        for _ in range(100):
            chain.run(5, threads=1)
            levels.append(log_joint(documents, chain.token_topics(), 100, priors))
        return np.array(levels)

    textbook = settled(1, 10**9)
    for together, least_block in [(32, 10**9), (32, 1000)]:
        assert abs(settled(together, least_block).mean() - textbook.mean()) < textbook.std()


def test_a_failure_in_one_thread_stops_the_others(monkeypatch):
    def fail_in_thread_one(chain, room, round_number, thread, threads):
        if thread == 1:
            raise MemoryError

    monkeypatch.setattr(sampler, "_LEAST_BLOCK_TOKENS", 200)
    monkeypatch.setattr(sampler, "sample_round", fail_in_thread_one)
    with pytest.raises(MemoryError):
        Sampler(planted()[0], 100, Priors.symmetric(5, 1, 1), seed=0).run(10, threads=2)
