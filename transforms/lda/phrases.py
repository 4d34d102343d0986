"""Find each topic's phrases: its frequent itemsets whose terms stand side by side in the text."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from transforms.corpus.documents import Documents

MOST_WORDS = 4
_NO_TOPIC = np.uint16(0xFFFF)
_LEAST_SUPPORT = 2
_PHRASES_A_LENGTH = 50  # for each topic
_FRAGMENT_SHARE = 0.6  # of a phrase's uses, in which it goes on in the same way


class Phrase(NamedTuple):
    """A run of one or more terms that the sampler gave to one topic.

    A run of three or more need only have two neighbours in the topic, since the commonest word
    of "markov decision process" often goes to another.
    """

    terms: tuple[int, ...]
    core: tuple[int, ...]  # the least of it that usually brings the rest with it
    own_documents: NDArray[np.int32]  # those in which it went to the topic
    own_uses: NDArray[np.intp]  # how often it did in each
    documents: NDArray[np.int32]  # all that hold it
    starts: NDArray[np.intp]  # its first token, wherever it stands


def find_phrases(
    documents: Documents, token_topics: NDArray[np.uint16], topics: int, usable: NDArray[np.bool_]
) -> list[list[Phrase]]:
    """Each topic's most frequent phrases of `usable` terms, less the fragments of longer ones.

    "markov decision" is such a fragment, and so is every part of a sentence that is often copied.
    """
    found: list[dict[tuple[int, ...], Phrase]] = [{} for _ in range(topics)]
    for topic, phrase in _frequent_runs(documents, token_topics, usable):
        found[topic][phrase.terms] = phrase
    return [_whole(phrases) for phrases in found]


def _frequent_runs(
    documents: Documents, token_topics: NDArray[np.uint16], usable: NDArray[np.bool_]
) -> Iterator[tuple[int, Phrase]]:
    """Runs grow by a term at a time, and only where two frequent ones overlap."""
    owners, terms = documents.owners(), documents.terms
    starts = np.flatnonzero(usable[terms])
    keys, topics = (np.cumsum(usable) - 1)[terms[starts]], token_topics[starts]
    for length in range(1, MOST_WORDS + 2):
        order, edges = _grouped(keys)
        run_starts = starts[order]
        numbers = np.empty(len(starts), np.int64)
        numbers[order] = np.repeat(np.arange(len(edges) - 1), np.diff(edges))

        placed = order[topics[order] != _NO_TOPIC]
        by_topic, own_edges = _grouped(topics[placed], numbers[placed])
        own = placed[by_topic]
        own_owners, firsts = owners[starts[own]], own[own_edges[:-1]]
        is_new = _changes(own_owners)
        is_new[own_edges[:-1]] = True
        news = np.flatnonzero(is_new)
        users, uses = own_owners[news], np.diff(news, append=len(own))
        user_edges = np.searchsorted(news, own_edges)
        supports = np.diff(user_edges)
        for group in _best_by_topic(topics[firsts], supports):
            start, number = starts[firsts[group]], numbers[firsts[group]]
            places = run_starts[edges[number] : edges[number + 1]]
            holders, part = owners[places], slice(*user_edges[group : group + 2])
            run = tuple(terms[start : start + length].tolist())
            phrase = Phrase(run, run, users[part], uses[part], holders[_changes(holders)], places)
            yield int(topics[firsts[group]]), phrase

        is_frequent = np.zeros(len(edges) - 1, bool)
        is_frequent[numbers[firsts[supports >= _LEAST_SUPPORT]]] = True
        is_frequent = is_frequent[numbers]
        overlaps = (np.diff(starts) == 1) & ~_changes(owners[starts])[1:]
        at = np.flatnonzero(overlaps & is_frequent[:-1] & is_frequent[1:])
        starts, keys = starts[at], numbers[at] * len(usable) + terms[starts[at] + length]
        left, right = topics[at], topics[at + 1]
        if length == 1:
            topics = np.where(left == right, left, _NO_TOPIC)
        else:
            topics = np.where(left == _NO_TOPIC, right, left)


def _grouped(
    keys: NDArray[np.integer], within: NDArray[np.int64] | None = None
) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    """The stable order of the keys, and the edges of its groups. `within`, sorted, splits them."""
    keys = keys.astype(np.min_scalar_type(keys.max(initial=0)))  # small types sort by radix
    order = np.argsort(keys, kind="stable")
    is_first = _changes(keys[order])
    if within is not None:
        is_first |= _changes(within[order])
    return order, np.append(np.flatnonzero(is_first), len(keys))


def _changes(values: NDArray[np.integer]) -> NDArray[np.bool_]:
    """Which values differ from the one before them. The first does."""
    changes = np.ones(len(values), bool)
    changes[1:] = values[1:] != values[:-1]
    return changes


def _best_by_topic(topics: NDArray[np.uint16], supports: NDArray[np.intp]) -> list[int]:
    frequent = np.flatnonzero(supports >= _LEAST_SUPPORT)
    order = frequent[np.lexsort((-supports[frequent], topics[frequent]))]
    ranks = np.arange(len(order)) - np.searchsorted(topics[order], topics[order])
    return order[ranks < _PHRASES_A_LENGTH].tolist()


def _whole(phrases: dict[tuple[int, ...], Phrase]) -> list[Phrase]:
    """`phrases` has the shorter ones first."""
    fragments = set()
    for terms, phrase in phrases.items():
        for part in filter(None, map(phrases.get, (terms[1:], terms[:-1]))):
            if phrase.own_uses.sum() >= _FRAGMENT_SHARE * part.own_uses.sum():
                fragments.add(part.terms)
                phrases[terms] = phrase._replace(core=part.core)
    return [
        phrase
        for terms, phrase in phrases.items()
        if len(terms) == 1 or (len(terms) <= MOST_WORDS and terms not in fragments)
    ]
