import numpy as np
import pytest

from tests.transforms.lda.helper import counts, log_joint, planted
from transforms.lda.priors import CountEvidence, Priors


def evidence_of(documents, topics, topic_count):
    by_document = counts(documents.owners(), topics, (documents.size, topic_count))
    return CountEvidence(by_document, counts(documents.terms, topics, (100, topic_count)))


@pytest.mark.parametrize("seed", range(3))
def test_the_likelihood_is_that_of_plain_numpy(seed):
    random, documents = np.random.default_rng(seed), planted(size=30)[0]
    topics = random.integers(4, size=len(documents.terms))  # the fifth is unused
    priors = Priors(random.uniform(0.05, 2, 5), random.uniform(0.01, 1))
    expected = log_joint(documents, topics, 100, priors) / len(topics)
    assert evidence_of(documents, topics, 5).log_likelihood(priors) == pytest.approx(expected)


def test_the_priors_that_counts_were_drawn_with_are_found():
    random, alpha = np.random.default_rng(0), np.array([1.5, 0.4, 0.1, 0.02])
    by_document = random.multinomial(50, random.dirichlet(alpha, 4000))
    chances = random.dirichlet(np.full(3000, 0.07), 4)
    evidence = CountEvidence(by_document, random.multinomial(by_document.sum(axis=0), chances).T)
    found, beta = np.full(4, 0.1), 1.0
    for _ in range(10):
        found, beta = evidence.likeliest_alpha(found), evidence.likeliest_beta(beta)
    np.testing.assert_allclose([*found, beta], [*alpha, 0.07], rtol=0.15)


def test_an_unused_topic_keeps_a_chance():
    documents = planted(size=30)[0]
    evidence = evidence_of(documents, documents.terms % 2, 3)
    assert 0.001 < evidence.likeliest_alpha(np.full(3, 0.1))[2] < 0.05
