import numpy as np
import pytest

from tests.transforms.corpus.helper import documents_of, lists_of
from transforms.lda.inference import TopicCounts, infer_weights
from transforms.lda.priors import Priors
from transforms.lda.quality import perplexity


def random_case(topic_count):
    """Documents, a model whose counts add up three states, and its chances and α in plain NumPy."""
    random = np.random.default_rng(topic_count)
    counts = np.zeros((30, topic_count), np.int32)
    np.add.at(counts, (random.integers(30, size=900), random.integers(topic_count, size=900)), 1)
    chances = (counts / 3 + 0.1) / (counts / 3 + 0.1).sum(axis=0)
    alpha = random.uniform(0.2, 1, topic_count)
    model = TopicCounts.of_table(counts).smoothed(30, Priors(alpha, 0.1), readings=3)
    documents = documents_of([random.integers(30, size=size) for size in (1, 2, 9, 25)])
    return documents, model, (chances, alpha)


def slow_weights(terms, chances, alpha):
    weights = np.ones(chances.shape[1])
    for _ in range(500):
        shares = chances[terms] * weights
        weights = alpha + (shares / shares.sum(axis=1, keepdims=True)).sum(axis=0)
    return weights / weights.sum()


@pytest.mark.parametrize("topic_count", [1, 5, 16, 37])
def test_weights_match_plain_numpy(topic_count):
    documents, model, plain = random_case(topic_count)
    expected = [slow_weights(terms, *plain) for terms in lists_of(documents)]
    np.testing.assert_allclose(infer_weights(documents, model), expected, atol=1e-3)


def test_a_document_gets_the_same_weights_in_any_batch():
    documents, model, _ = random_case(20)
    alone = infer_weights(documents.take(np.array([2])), model)
    np.testing.assert_array_equal(alone[0], infer_weights(documents, model)[2])


def test_perplexity_predicts_every_second_token_from_the_others():
    documents, model, (chances, alpha) = random_case(5)
    predicted = [
        chances[terms[1::2]] @ slow_weights(terms[::2], chances, alpha)
        for terms in lists_of(documents)
    ]
    expected = np.exp(-np.log(np.concatenate(predicted)).mean())
    assert perplexity(documents, model) == pytest.approx(expected, rel=1e-3)
    assert perplexity(documents_of([[1]]), model) is None
