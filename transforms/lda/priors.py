"""The Dirichlet priors, and how to learn them from the sampler's counts."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.special import digamma, gammaln

from transforms.lda import LEAST_PRIOR, MOST_PRIOR

_LEARNING_STEPS = 10


class Priors(NamedTuple):
    """α is added to each topic's count in a document, and β to each term's count in a topic."""

    alpha: NDArray[np.float64]  # one for each topic
    beta: float

    @classmethod
    def symmetric(cls, topics: int, alpha: float, beta: float) -> "Priors":
        return cls(np.full(topics, alpha, np.float64), beta)

    @property
    def topics(self) -> int:
        return len(self.alpha)


class _Histograms(NamedTuple):
    """Count `values[i]` occurs `times[i]` times in group `groups[i]`. Zeros are left out."""

    groups: NDArray[np.intp]
    values: NDArray[np.intp]
    times: NDArray[np.intp]

    @classmethod
    def of(cls, *groups: NDArray[np.number]) -> "_Histograms":
        tallies = [np.bincount(own[np.flatnonzero(own > 0)].astype(np.intp)) for own in groups]
        values = [np.flatnonzero(tally) for tally in tallies]
        return cls(
            np.repeat(np.arange(len(groups)), list(map(len, values))),
            np.concatenate(values),
            np.concatenate([tally[own] for tally, own in zip(tallies, values, strict=True)]),
        )

    def rise(self, function: np.ufunc, priors: ArrayLike) -> NDArray[np.float64]:
        """The sum of f(count + prior) − f(prior) in each group, given each group's prior."""
        priors = np.atleast_1d(priors)
        own = priors[self.groups]
        rises = self.times * (function(self.values + own) - function(own))
        return np.bincount(self.groups, rises, len(priors)).astype(np.float64)


class CountEvidence:
    """What a state of the sampler says about the priors: how often each count occurs.

    `document_counts` has a column for each topic. `term_counts` has a row for each term.
    """

    def __init__(
        self, document_counts: NDArray[np.float32], term_counts: NDArray[np.float32]
    ) -> None:
        by_topic = np.ascontiguousarray(document_counts.T)
        self._in_documents = _Histograms.of(*by_topic)
        self._document_lengths = _Histograms.of(by_topic.sum(axis=0))
        self._in_topics = _Histograms.of(term_counts.ravel())
        sizes = by_topic.sum(axis=1).astype(np.intp)
        self._topic_sizes = _Histograms(np.zeros_like(sizes), sizes, np.ones_like(sizes))
        self._terms, self._tokens = len(term_counts), int(sizes.sum())

    def likeliest_alpha(self, alpha: NDArray[np.float64]) -> NDArray[np.float64]:
        """Steps of Minka's fixed-point iteration from `alpha`."""
        for _ in range(_LEARNING_STEPS):
            used = self._in_documents.rise(digamma, alpha)
            alpha = _step(alpha, used, self._document_lengths.rise(digamma, alpha.sum()))
        return alpha

    def likeliest_beta(self, beta: float) -> float:
        """The same for a prior that all terms share."""
        for _ in range(_LEARNING_STEPS):
            offered = self._terms * self._topic_sizes.rise(digamma, self._terms * beta)
            beta = _step(beta, self._in_topics.rise(digamma, beta), offered).item()
        return beta

    def log_likelihood(self, priors: Priors) -> float:
        """Of the terms and their topics together, in nats for each token."""
        alpha, beta = priors
        total = (
            self._in_documents.rise(gammaln, alpha).sum()
            - self._document_lengths.rise(gammaln, alpha.sum())
            + self._in_topics.rise(gammaln, beta)
            - self._topic_sizes.rise(gammaln, self._terms * beta)
        )
        return total.item() / self._tokens


def _step(
    prior: float | NDArray[np.float64], used: NDArray[np.float64], offered: NDArray[np.float64]
) -> NDArray[np.float64]:
    """The ones are a Gamma(2, 1) prior on the prior, which lets an unused topic come back."""
    stepped = ((prior * used + 1) / (offered + 1)).clip(LEAST_PRIOR, MOST_PRIOR)
    # Rounded, so that the last bit of a logarithm cannot send another CPU down another path.
    return stepped.astype(np.float32).astype(np.float64)
