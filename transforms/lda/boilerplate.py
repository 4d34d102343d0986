"""Tell the topics that are a corpus's way of writing from those that are its subjects."""

import numpy as np
from numpy.typing import NDArray

_LEAST_PRESENCE = 2 / 3  # of its mean share, in the company of three quarters of the other topics
_LOW_QUARTILE = 0.25
_LEAST_REACH = 0.2  # of the documents. A smaller topic can look evenly spread by chance
_MOST_BOILERPLATE = 0.25  # of the topics


def find_boilerplate(shares: NDArray[np.float32]) -> NDArray[np.bool_]:
    """Which topics are boilerplate, given each document's share of each topic.

    A subject takes up its own documents and is scarce in those of other subjects. Boilerplate,
    such as "we propose and show" or a copyright line, has about the same share beside any subject.
    """
    topics = shares.shape[1]
    means = shares.mean(axis=0, dtype=np.float64)
    used = np.flatnonzero(means)
    marked = np.zeros(topics, bool)
    if len(used) < 2:
        return marked
    own, means = shares[:, used].astype(np.float64), means[used]
    # Topic k's share where topic j's tokens are, over its share anywhere. The diagonal is one
    # over the effective share of the documents that have k.
    presence = own.T @ own / len(own) / np.outer(means, means)
    for row, topic in enumerate(used):
        others = np.arange(len(used)) != row
        low = np.quantile(
            presence[row, others], _LOW_QUARTILE, weights=means[others], method="inverted_cdf"
        )
        marked[topic] = low >= _LEAST_PRESENCE and 1 / presence[row, row] >= _LEAST_REACH
    # If many topics are everywhere, the documents are long mixtures or a large α has blurred them.
    return marked & (marked.sum() <= max(1, _MOST_BOILERPLATE * topics))
