"""Show topics in their own posts' words: the keywords as written, and examples."""

from typing import NamedTuple

import numpy as np
from numba import int64
from numpy.typing import NDArray

from stateful.memory.bags import Bags, Groups, strongest
from transforms.compiled import kernel, lean_kernel

EXAMPLES = 3
NONE = -1
_MOST_OVERLAP = 0.5  # the share of two examples' terms that both may have
_CANDIDATES = 200
_SPARE_KEYWORDS = 4  # two terms may be written alike
_KEYWORD_SHARE = 0.1
_FORMS = 16  # ways to write one keyword that are counted


class Keywords(NamedTuple):
    """A row for each topic: its terms, best first and padded with `NONE`, and their weights."""

    terms: NDArray[np.int64]
    weights: NDArray[np.float64]


def strongest_terms(vectors: Bags, weights: NDArray[np.float64], count: int) -> Keywords:
    """Each vector's best terms by the weights of its entries, with a few to spare."""
    best = strongest(vectors.offsets, weights, count + _SPARE_KEYWORDS)
    terms = np.where(best >= 0, vectors.entries["term"][best].astype(np.int64), NONE)
    return Keywords(terms, weights[best])


def divergences(
    vectors: Bags, votes: NDArray[np.float64], log_rarities: NDArray[np.float64]
) -> NDArray[np.float64]:
    """What each term adds, in nats a post, to its story's divergence from the background.

    `log_rarities` has one for each of the vectors' entries.
    """
    counts, lengths = vectors.entries["count"].astype(np.float64), np.diff(vectors.offsets)
    totals = np.repeat(np.add.reduceat(counts, vectors.offsets[:-1]), lengths)
    gains = np.logaddexp(0, np.log(counts / totals) + log_rarities)
    posts = np.repeat(votes, lengths)
    # What few of many posts have is chance, or a misspelling.
    least = np.minimum(
        _KEYWORD_SHARE * posts,
        np.repeat(np.maximum.reduceat(counts, vectors.offsets[:-1]), lengths),
    )
    return (counts >= least) * counts / posts * gains


@kernel
def words_and_examples(
    bags: Bags, groups: Groups, keywords: Keywords, scratch: NDArray[np.float32]
) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
    """For each group, the commonest word for each keyword, and the posts that say them best."""
    count, width = keywords.terms.shape
    words, examples = np.full((count, width), NONE), np.full((count, EXAMPLES), NONE)
    merits = np.zeros(len(groups.members))
    for group in range(count):
        terms, length = keywords.terms[group], 0
        while length < width and terms[length] != NONE:
            scratch[terms[length]] = length + 1
            length += 1
        forms, uses = np.zeros((length, _FORMS), np.int64), np.zeros((length, _FORMS), np.int64)
        start, end = groups.offsets[group], groups.offsets[group + 1]
        for member in range(start, end):
            post = groups.members[member]
            entries = bags.entries[bags.offsets[post] : bags.offsets[post + 1]]
            for entry in entries:
                place = int64(scratch[entry.term]) - 1
                if place >= 0:
                    merits[member] += keywords.weights[group, place]
                    for form in range(_FORMS):
                        if uses[place, form] == 0 or forms[place, form] == entry.word:
                            forms[place, form] = entry.word
                            uses[place, form] += 1
                            break
            # Favours a sentence over both a bare list of the keywords and a long ramble.
            merits[member] /= np.sqrt(len(entries) + 4 * length)
        for place in range(length):
            scratch[terms[place]], commonest = 0, 0
            for form in range(_FORMS):
                commonest = form if uses[place, form] > uses[place, commonest] else commonest
            words[group, place] = forms[place, commonest]
        _choose(bags, groups.members[start:end], merits[start:end], scratch, examples[group])
    return words, examples


@lean_kernel
def _choose(
    bags: Bags,
    posts: NDArray[np.int64],
    merits: NDArray[np.float64],
    scratch: NDArray[np.float32],
    examples: NDArray[np.int64],
) -> None:
    """Fill `examples` with the best posts, each unlike those before it."""
    found, ceiling = 0, np.inf
    for _ in range(_CANDIDATES):
        best = NONE  # copies have equal merits, so the first of each merit is enough
        for member, merit in enumerate(merits):
            if merit < ceiling and (best == NONE or merit > merits[best]):
                best = member
        if best == NONE or found == EXAMPLES:
            return
        post, ceiling, is_new = posts[best], merits[best], True
        own = bags.entries[bags.offsets[post] : bags.offsets[post + 1]]
        for entry in own:
            scratch[entry.term] = 1
        for other in examples[:found]:
            entries, shared = bags.entries[bags.offsets[other] : bags.offsets[other + 1]], 0.0
            for entry in entries:
                shared += scratch[entry.term]
            is_new &= shared <= _MOST_OVERLAP * (len(own) + len(entries) - shared)
        for entry in own:
            scratch[entry.term] = 0
        if is_new:
            examples[found], found = post, found + 1
