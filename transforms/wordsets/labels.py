"""Explain each cluster by its keywords, its wordsets, and a label made of the best of those."""

from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from transforms.wordsets.matrices import Floats, Ints, entry_rows, row_columns, row_lengths
from transforms.wordsets.mining import Wordsets
from transforms.wordsets.products import cluster_sums
from transforms.wordsets.wording import Texts, Wording

KEYWORDS = 10
WORDSETS_A_TOPIC = 10
_LEAST_SHARE = 1e-12  # so that a term in no topic is not divided by zero
_REPEAT_DISCOUNT = 0.25  # of a word's merit, each time that a wordset shows it


class ShownWordset(NamedTuple):
    words: list[str]
    support: int
    own_support: int  # in the cluster that it explains


class Explanation(NamedTuple):
    label: str
    keywords: list[str]
    wordsets: list[ShownWordset]


def explain(
    weights: csr_array, clusters: Ints, wordsets: Wordsets, texts: Texts
) -> list[Explanation]:
    """One for each cluster, given each document's term weights and cluster, which may be -1."""
    count, supports = int(clusters.max()) + 1, wordsets.supports
    held = _table(clusters[wordsets.holders.indices], entry_rows(wordsets.holders), count, supports)
    homes = np.where(2 * held.max(axis=0) >= supports, held.argmax(axis=0), -1)
    explanations = []
    for cluster, merit in enumerate(_merits(cluster_sums(weights, clusters))):
        shares = held[cluster] / supports
        own = np.flatnonzero(homes == cluster)
        if not len(own):
            own = np.flatnonzero((shares > 0) & (shares == shares.max()))
        chosen = own[_choose(wordsets.words[own], shares[own] * np.sqrt(held[cluster, own]), merit)]
        keywords = _best_first(np.flatnonzero(merit >= _least_merit(merit)), merit)[:KEYWORDS]
        sets = [_best_first(row_columns(wordsets.words, row), merit) for row in chosen]
        terms = sorted({*keywords, *(term for words in sets for term in words)})
        wording = Wording(texts.narrowed(np.flatnonzero(clusters == cluster)), terms)
        label = wording.label([*sets, *([keyword] for keyword in keywords)])
        counts = supports[chosen].tolist(), held[cluster, chosen].tolist()
        shown = list(map(ShownWordset, map(wording.words, sets), *counts))
        explanations.append(Explanation(label, wording.words(keywords), shown))
    return explanations


def _table(clusters: Ints, wordsets: Ints, count: int, supports: Ints) -> Ints:
    """How many holders of each wordset are in each cluster."""
    cells = (clusters + 1) * len(supports) + wordsets
    return np.bincount(cells, minlength=(count + 1) * len(supports)).reshape(count + 1, -1)[1:]


def _merits(totals: Floats) -> Floats:
    """A term's weight in a topic, times how much more of it that has than the average topic."""
    shares = totals / totals.sum(axis=1, keepdims=True)
    return shares * np.log1p(shares / shares.mean(axis=0).clip(min=_LEAST_SHARE))


def _least_merit(merit: Floats) -> float:
    """Of a keyword. A term that the cluster lacks has none."""
    return max(float(np.sort(merit)[-KEYWORDS:][0]), _LEAST_SHARE)


def _best_first(terms: Ints, merit: Floats) -> list[int]:
    return terms[np.argsort(-merit[terms], kind="stable")].tolist()


def _choose(words: csr_array, standings: Floats, merit: Floats) -> list[int]:
    """Wordsets of high standing in a topic, which show its best words between them."""
    # The root lets a longer wordset win only if its further words are good ones.
    standings, merit = standings / np.sqrt(row_lengths(words)), merit.copy()
    chosen: list[int] = []
    for _ in range(min(WORDSETS_A_TOPIC, len(standings))):
        scores = standings * np.add.reduceat(merit[words.indices], words.indptr[:-1])
        scores[chosen] = -1
        chosen.append(int(scores.argmax()))
        merit[row_columns(words, chosen[-1])] *= _REPEAT_DISCOUNT
    return chosen
