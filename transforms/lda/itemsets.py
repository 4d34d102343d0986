"""Mine one topic's transactions, and rank its closed itemsets for a reader."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from transforms.corpus.documents import SHARE_DECIMALS, Documents
from transforms.corpus.roots import repeats_root
from transforms.itemsets import Itemsets, closed_itemsets
from transforms.lda.phrases import MOST_WORDS, Phrase

LABELS_A_TOPIC = 10
KEPT_ITEMSETS = 100
TOPIC_WORK_BUDGET = 40_000_000
_START_SUPPORT_SHARE, _START_FREQUENT_TERMS = 0.005, 150
_READABLE_LENGTH = 3
_LEAST_BOND = 0.01  # so that an itemset no more frequent than chance still ranks by its support
_NOVELTY_POWER = 3
_LEAST_NEIGHBOUR_SHARE = 0.25  # of a term's uses, for the next term to follow it in a long itemset
_MOST_LABEL_CANDIDATES = 2_000
_REPEAT_DISCOUNT = 0.2  # what a term is still worth after each label that shows it


@dataclass(frozen=True)
class Transactions:
    """The tokens that the sampler gave to one topic, in the documents that have any.

    Terms are numbered within the topic. `terms` holds their numbers in the vocabulary, and
    `shares` how much of each term's use falls to this topic.
    """

    topic: int
    documents: Documents
    terms: NDArray[np.int32]
    shares: NDArray[np.float64]


class RankedItemset(NamedTuple):
    terms: list[int]  # in reading order
    support: int
    adds: list[int]  # the terms that no more frequent itemset of the list shows


class MinedTopic(NamedTuple):
    topic: int
    itemsets: list[RankedItemset]  # best first
    min_support: int
    over_budget: bool
    given_support: int  # 0 unless the user set one
    noise: frozenset[int]  # the terms above `max_support`

    def allows(self, phrase: Phrase) -> bool:
        """Whether a phrase is within the supports that the user set."""
        is_frequent = len(phrase.own_documents) >= self.given_support
        return is_frequent and self.noise.isdisjoint(phrase.terms)


def transactions_by_topic(
    documents: Documents, topics: NDArray[np.uint16], topic_count: int
) -> list[Transactions]:
    owners, uses = documents.owners(), np.bincount(documents.terms)
    ends = np.cumsum(np.bincount(topics, minlength=topic_count))
    by_topic = []
    for topic, tokens in enumerate(np.split(np.argsort(topics, kind="stable"), ends[:-1])):
        own_terms = documents.terms[tokens]
        own_uses, lengths = np.bincount(own_terms), np.bincount(owners[tokens])
        terms = np.flatnonzero(own_uses).astype(np.int32)
        own = Documents.of_lengths(lengths[lengths > 0], (np.cumsum(own_uses > 0) - 1)[own_terms])
        by_topic.append(Transactions(topic, own, terms, own_uses[terms] / uses[terms]))
    return by_topic


def mine_topic(
    transactions: Transactions,
    stems: Sequence[str],
    min_support: float | None,
    max_support: float | None,
) -> MinedTopic:
    """A support below 1 is a share of the transactions, and so is a `max_support` of 1.

    `stems` is the vocabulary.
    """
    documents = transactions.documents
    size = len(transactions.terms)
    supports = np.bincount(documents.counts(size).indices, minlength=size)
    noise = np.zeros(len(supports), bool)
    if max_support is not None:
        noise = supports > (max_support * documents.size if max_support <= 1 else max_support)
        documents, supports = documents.where(~noise[documents.terms]), supports * ~noise

    if min_support is None:
        asked, closed = _mine_enough(documents, supports)
    else:
        count = min_support * documents.size if min_support < 1 else min_support
        asked = max(1, math.ceil(round(count, SHARE_DECIMALS)))
        closed = closed_itemsets(*documents, asked, budget=TOPIC_WORK_BUDGET)

    ranked = _rank(closed, supports / max(1, documents.size), transactions, stems)
    found = [(closed.items[slice(*closed.offsets[row : row + 2])].tolist()) for row in ranked]
    counts = closed.supports[ranked].tolist()
    highest: dict[int, int] = {}
    for terms, count in sorted(zip(found, counts, strict=True), key=lambda pair: pair[1]):
        highest.update(dict.fromkeys(terms, count))
    followers = _followers(documents, list(highest))
    uses = np.bincount(documents.terms).tolist()
    itemsets = []
    for terms, count in zip(found, counts, strict=True):
        ordered = _reading_order(terms, followers, uses)
        adds = [term for term in ordered if highest[term] == count]
        itemsets.append(
            RankedItemset(
                transactions.terms[ordered].tolist(), count, transactions.terms[adds].tolist()
            )
        )
    return MinedTopic(
        transactions.topic,
        itemsets,
        closed.min_support,
        over_budget=closed.min_support > asked,
        given_support=0 if min_support is None else asked,
        noise=frozenset(transactions.terms[noise].tolist()),
    )


def _mine_enough(documents: Documents, supports: NDArray[np.int64]) -> tuple[int, Itemsets]:
    """Start from a support that suits the topic's size, and halve it while labels are too few."""
    last_usual = (
        np.sort(supports)[-_START_FREQUENT_TERMS] if len(supports) >= _START_FREQUENT_TERMS else 0
    )
    support = max(2, math.ceil(_START_SUPPORT_SHARE * documents.size), int(last_usual))
    while True:
        closed = closed_itemsets(*documents, support, budget=TOPIC_WORK_BUDGET)
        phrases = np.count_nonzero(np.diff(closed.offsets) > 1)
        if phrases >= KEPT_ITEMSETS or support == 2 or closed.min_support > support:
            return support, closed
        support = max(2, support // 2)


def _rank(
    closed: Itemsets, chances: NDArray[np.float64], transactions: Transactions, stems: Sequence[str]
) -> NDArray[np.intp]:
    """The itemsets to keep, best first.

    A good label is frequent, is far more frequent than its terms would make it by chance, has terms
    that belong to this topic, and can be read at a glance. A single term comes last, and one that
    repeats a root is not among the first.
    """
    if not len(closed):
        return np.empty(0, np.intp)
    starts, lengths = closed.offsets[:-1], np.diff(closed.offsets)
    by_chance = np.add.reduceat(np.log(chances[closed.items]), starts)
    bond = (np.log(closed.supports / transactions.documents.size) - by_chance) / np.maximum(
        1, lengths - 1
    )
    belonging = np.add.reduceat(transactions.shares[closed.items], starts) / lengths
    brevity = np.minimum(lengths, _READABLE_LENGTH**2 / lengths)
    scores = (
        (lengths > 1) * closed.supports * np.sqrt(bond.clip(min=_LEAST_BOND)) * belonging * brevity
    )
    # Rounded, so that the last bit of a logarithm cannot break a tie differently on another CPU.
    scores = scores.astype(np.float32)
    best = np.lexsort((-closed.supports, -scores))[:_MOST_LABEL_CANDIDATES]

    candidates = Documents(closed.offsets.astype(np.int64), closed.items).take(best)
    worth, left = np.ones(len(chances)), scores[best].astype(np.float64)
    labels: list[int] = []
    while len(labels) < LABELS_A_TOPIC and left.any():
        novelty = np.add.reduceat(worth[candidates.terms], candidates.offsets[:-1]) / lengths[best]
        label = int(np.argmax(left * novelty**_NOVELTY_POWER))
        left[label] = 0
        own = candidates.terms[slice(*candidates.offsets[label : label + 2])]
        if not repeats_root([stems[term] for term in transactions.terms[own[:MOST_WORDS]]]):
            labels.append(label)
            worth[own] *= _REPEAT_DISCOUNT
    return np.concatenate([best[labels], np.delete(best, labels)])[:KEPT_ITEMSETS]


def _followers(documents: Documents, terms: list[int]) -> dict[int, dict[int, int]]:
    """How often each of these terms comes straight after each other one."""
    wanted, owners = np.isin(documents.terms, terms), documents.owners()
    firsts = np.flatnonzero(wanted[:-1] & wanted[1:] & (owners[:-1] == owners[1:]))
    pairs = documents.terms[firsts].astype(np.int64) << 32 | documents.terms[firsts + 1]
    pairs, counts = np.unique(pairs, return_counts=True)
    followers: dict[int, dict[int, int]] = {term: {} for term in terms}
    for pair, count in zip(pairs.tolist(), counts.tolist(), strict=True):
        followers[pair >> 32][pair & 0xFFFFFFFF] = count
    return followers


def _reading_order(
    terms: list[int], followers: dict[int, dict[int, int]], uses: list[int]
) -> list[int]:
    """Join the terms into runs, the commonest neighbours first: "markov decision process".

    The run with the most used term leads, so that a long itemset still says most when it is cut.
    """
    # Among many terms, some are neighbours now and then by chance.
    least_share = _LEAST_NEIGHBOUR_SHARE if len(terms) > _READABLE_LENGTH else 0
    runs = {term: [term] for term in terms}
    links = [
        (-followers[first][second], first, second)
        for first in terms
        for second in followers[first].keys() & runs.keys()
        if followers[first][second] >= least_share * uses[first]
    ]
    for _, first, second in sorted(links):
        head, tail = runs[first], runs[second]
        if head is not tail and head[-1] == first and tail[0] == second:
            head += tail
            runs.update(dict.fromkeys(tail, head))
    by_use = sorted(terms, key=lambda term: -uses[term])
    return [term for run in {runs[term][0]: runs[term] for term in by_use}.values() for term in run]
