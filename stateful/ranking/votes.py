"""How much each post counts. Neither one account nor one text can make a topic by repetition."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from stateful.memory.bags import Bags, Groups, sum_bags
from transforms.compiled import kernel
from transforms.numbering import Numbering, scrambled

# Near-copies are posts with the same usual terms, if those are many and most of each post. A term
# is usual in a topic if three of its posts have it, and a tenth of them. So many usual terms in a
# row, in a post that is no near-copy, are a pasted block, such as a blog's usual hashtags.
_LEAST_USUAL_TERMS, _LEAST_USUAL_SHARE = 6, 0.7
_USUAL_POSTS, _USUAL_SHARE = 3, 0.1


class Votes(NamedTuple):
    """For each group's terms, and for each group."""

    vectors: Bags
    groups: NDArray[np.float64]


def count_votes(
    bags: Bags,
    groups: Groups,
    authors: NDArray[np.int64],
    term_hashes: NDArray[np.int64],
    scratch: NDArray[np.float32],
) -> Votes:
    """`authors` has a hash for each member, or 0. Within a group, an author's posts share one vote,
    and n copies or near-copies of a text share 1 + log2(n). A post that is longer than the average
    has no more votes to spread over its terms than an average one."""
    posts = groups.members
    votes = copy_votes(bags, groups, term_hashes, scratch)
    if authors.any():
        labels = np.repeat(np.arange(len(groups.offsets) - 1), np.diff(groups.offsets))
        votes = np.minimum(votes, 1 / np.where(authors, _equals(scrambled(labels, authors)), 1))
    lengths = bags.offsets[posts + 1] - bags.offsets[posts]
    votes *= np.minimum(1, (lengths @ votes) / votes.sum() / lengths)
    vectors = sum_bags(bags, groups, votes.astype(np.float32), scratch)
    return Votes(vectors, np.add.reduceat(votes, groups.offsets[:-1]))


def copy_votes(
    bags: Bags, groups: Groups, term_hashes: NDArray[np.int64], scratch: NDArray[np.float32]
) -> NDArray[np.float64]:
    copies = _equals(scrambled(_fingerprints(bags, groups, term_hashes, scratch)))
    return (1 + np.log2(copies)) / copies


def _equals(keys: NDArray[np.int64]) -> NDArray[np.int64]:
    """How often each key occurs."""
    numbers, _ = Numbering(room=len(keys)).number(keys)
    return np.bincount(numbers)[numbers]


@kernel
def _fingerprints(
    bags: Bags, groups: Groups, hashes: NDArray[np.int64], scratch: NDArray[np.float32]
) -> NDArray[np.int64]:
    """Equal for the copies and near-copies in a group."""
    prints = np.zeros(len(groups.members), np.int64)
    for group in range(len(groups.offsets) - 1):
        start, end = groups.offsets[group], groups.offsets[group + 1]
        prints[start] = group
        if end - start == 1:
            continue
        for post in groups.members[start:end]:
            for entry in bags.entries[bags.offsets[post] : bags.offsets[post + 1]]:
                scratch[entry.term] += 1
        least = max(_USUAL_POSTS, _USUAL_SHARE * (end - start))
        for member in range(start, end):
            post, whole, usual = groups.members[member], group, group
            usual_terms = run = longest_run = 0
            entries = bags.entries[bags.offsets[post] : bags.offsets[post + 1]]
            for entry in entries:
                whole += hashes[entry.term]
                is_usual = scratch[entry.term] >= least
                usual += hashes[entry.term] * is_usual
                usual_terms += is_usual
                run = (run + 1) * is_usual
                longest_run = max(longest_run, run)
            is_near = usual_terms >= max(_LEAST_USUAL_TERMS, _LEAST_USUAL_SHARE * len(entries))
            has_block = longest_run >= _LEAST_USUAL_TERMS
            prints[member] = usual if is_near else group if has_block else whole
        for post in groups.members[start:end]:
            for entry in bags.entries[bags.offsets[post] : bags.offsets[post + 1]]:
                scratch[entry.term] = 0
    return prints
