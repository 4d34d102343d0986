import numpy as np
import pytest

from tests.transforms.lda.helper import counts, planted
from transforms.lda import convergence, sampler
from transforms.lda.convergence import SamplingPlan, sample_topics

ALPHA = (0.5, 0.3, 0.2, 0.15)
DOCUMENTS = planted(ALPHA)[0]


def test_the_planted_priors_are_learnt_and_the_sampler_stops_by_itself():
    sampled = sample_topics(DOCUMENTS, 100, SamplingPlan(topics=4))
    assert sampled.has_converged
    assert sampled.sweeps <= 300
    np.testing.assert_allclose(sorted(sampled.priors.alpha), sorted(ALPHA), rtol=0.3)
    assert sampled.priors.beta == pytest.approx(0.05, rel=0.4)


@pytest.mark.parametrize("sweeps", [1, 7, 65, 400])
@pytest.mark.parametrize(("alpha", "beta"), [(0.3, None), (None, 0.02)])
def test_what_is_given_is_never_changed(alpha, beta, sweeps):
    plan = SamplingPlan(topics=4, alpha=alpha, beta=beta, sweeps=sweeps)
    sampled = sample_topics(DOCUMENTS, 100, plan)
    assert sampled.sweeps == sweeps
    assert (set(sampled.priors.alpha) == {0.3}) == (alpha is not None)
    assert (sampled.priors.beta == 0.02) == (beta is not None)
    uses = np.bincount(DOCUMENTS.terms, minlength=100)
    np.testing.assert_array_equal(sampled.summed_counts.sum(axis=1), uses * sampled.readings)


def test_averaged_counts_are_those_of_the_last_stages_states():
    def ending(sweeps, is_averaged):
        plan = SamplingPlan(topics=4, alpha=0.2, beta=0.1, sweeps=sweeps, is_averaged=is_averaged)
        return sample_topics(DOCUMENTS, 100, plan)

    states = [ending(sweeps, False) for sweeps in range(60, 101, 10)]
    for state in states:
        expected = counts(DOCUMENTS.terms, state.token_topics, (100, 4))
        np.testing.assert_array_equal(state.summed_counts, expected)
    summed = sum(state.summed_counts for state in states)
    np.testing.assert_array_equal(ending(100, True).summed_counts, summed)


def test_threads_change_neither_the_priors_nor_where_it_stops(monkeypatch):
    monkeypatch.setattr(sampler, "_LEAST_BLOCK_TOKENS", 1000)
    one, three = (sample_topics(DOCUMENTS, 100, SamplingPlan(topics=4), n) for n in (1, 3))
    np.testing.assert_equal(one, three)


def test_a_chain_that_is_cut_short_says_so(monkeypatch):
    monkeypatch.setattr(convergence, "MOST_SWEEPS", 60)
    sampled = sample_topics(DOCUMENTS, 100, SamplingPlan(topics=4))
    assert (sampled.sweeps, sampled.has_converged) == (60, False)
