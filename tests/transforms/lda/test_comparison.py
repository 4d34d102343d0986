import pytest

from tests.transforms.corpus.helper import documents_of
from tests.transforms.lda.helper import numbered_sample, planted
from transforms.lda.comparison import Trial, best_trial, choose_count
from transforms.lda.convergence import SamplingPlan
from transforms.lda.method import Lda


@pytest.mark.parametrize(("count", "most"), [(2, 2), (4, 4), (8, 8), (15, 20)])
def test_the_planted_number_is_chosen(count, most):
    """With many topics, a fit may join two of them, and the next rung up then does better."""
    sample = numbered_sample(planted([0.1] * count, terms=400, size=600)[0])
    chosen, trials = choose_count(sample, SamplingPlan(topics=1))
    assert count <= chosen <= most
    assert len({trial.topics for trial in trials}) == len(trials) <= 10


@pytest.mark.parametrize(("perplexity", "best"), [(960, 10), (940, 20)])
def test_ten_more_topics_must_gain_five_percent(perplexity, best):
    trials = [Trial(20, perplexity, None, 1, 1), Trial(10, 1000, None, 1, 1)]
    assert best_trial(trials).topics == best


@pytest.mark.parametrize(
    ("lists", "topics"),
    [([[0, 1]], 1), ([[0, 1], [2]], 2), ([[term % 4] for term in range(50)], 2)],
)
def test_a_corpus_too_small_to_compare_on_still_gets_topics(lists, topics):
    model = Lda().fit(numbered_sample(documents_of(lists)))
    assert (model.settings["topics"], model.metrics["comparison"]) == (topics, [])
