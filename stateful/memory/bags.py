"""Posts as bags of terms, and the sums and products of bags that clustering and ranking share."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from transforms.compiled import kernel
from transforms.ragged import packed

# Indexes are unsigned, which spares numba a test for a negative one at every use.
ENTRY = np.dtype([("term", np.uint32), ("word", np.uint32), ("count", np.float32)])


class Bags(NamedTuple):
    """Bag i is `entries[offsets[i]:offsets[i + 1]]`: each term once, in order of first use."""

    offsets: NDArray[np.int64]
    entries: NDArray[np.void]

    def take(self, chosen: NDArray[np.int64]) -> "Bags":
        offsets, positions = packed(self.offsets[chosen], self.offsets[chosen + 1])
        return Bags(offsets, self.entries.take(positions))

    def of(self, bag: int) -> NDArray[np.void]:
        return self.entries[self.span(bag)]

    def span(self, bag: int) -> slice:
        return slice(self.offsets[bag], self.offsets[bag + 1])


class Groups(NamedTuple):
    """Group g holds the posts `members[offsets[g]:offsets[g + 1]]`, in time order."""

    offsets: NDArray[np.int64]
    members: NDArray[np.int64]

    def of(self, group: int) -> NDArray[np.int64]:
        return self.members[self.offsets[group] : self.offsets[group + 1]]

    def take(self, chosen: NDArray[np.int64]) -> "Groups":
        offsets, positions = packed(self.offsets[chosen], self.offsets[chosen + 1])
        return Groups(offsets, self.members[positions])


@kernel
def group_posts(posts: NDArray[np.int64], labels: NDArray[np.int64], count: int) -> Groups:
    """Group posts by their labels, which are below `count`."""
    offsets, members = np.zeros(count + 2, np.int64), np.empty(len(posts), np.int64)
    for label in labels:
        offsets[label + 2] += 1
    for label in range(count):
        offsets[label + 2] += offsets[label + 1]
    for place, label in enumerate(labels):
        members[offsets[label + 1]] = posts[place]
        offsets[label + 1] += 1
    return Groups(offsets[:-1], members)


def group_by_id(ids: NDArray[np.int64], posts: NDArray[np.int64]) -> Groups:
    """Some posts, given with their topics' ids, in groups from the lowest id on."""
    lowest, places = ids.min(initial=2**62), len(ids).bit_length()
    if int(ids.max(initial=0) - lowest).bit_length() + places < 63:
        # NumPy sorts plain numbers several times faster than it finds their order.
        order = np.sort((ids - lowest) << places | np.arange(len(ids))) & (1 << places) - 1
    else:
        order = np.argsort(ids, kind="stable")
    ids, is_first = ids[order], np.ones(len(ids) + 1, np.bool_)
    is_first[1:-1] = ids[1:] != ids[:-1]
    return Groups(is_first.nonzero()[0], posts[order])


# `scratch` has a place for every term. Each kernel finds it all zero and leaves it so.


@kernel
def make_bags(
    offsets: NDArray[np.int64],
    words: NDArray[np.uint32],
    term_of_word: NDArray[np.uint32],
    count_repeats: bool,
    scratch: NDArray[np.float32],
) -> Bags:
    """Turn lists of words into bags. A term's entry keeps the first word that stood for it."""
    bags = Bags(np.zeros(len(offsets), np.int64), np.empty(offsets[-1] - offsets[0], ENTRY))
    filled = 0
    for post in range(len(offsets) - 1):
        for word in words[offsets[post] : offsets[post + 1]]:
            term = term_of_word[word]
            if scratch[term] == 0:
                bags.entries[filled].term = term
                bags.entries[filled].word = word
                filled += 1
            scratch[term] += 1
        for entry in bags.entries[bags.offsets[post] : filled]:
            entry.count = scratch[entry.term] if count_repeats else 1
            scratch[entry.term] = 0
        bags.offsets[post + 1] = filled
    return Bags(bags.offsets, bags.entries[:filled])


@kernel
def sum_bags(
    bags: Bags, groups: Groups, votes: NDArray[np.float32], scratch: NDArray[np.float32]
) -> Bags:
    """Each group's bags added up, member i counting `votes[i]` times, which is more than 0."""
    room = 1
    for post in groups.members:
        room += bags.offsets[post + 1] - bags.offsets[post]
    sums = Bags(np.zeros(len(groups.offsets), np.int64), np.empty(room, ENTRY))
    filled = np.uint64(0)
    for group in range(len(groups.offsets) - 1):
        for member in range(groups.offsets[group], groups.offsets[group + 1]):
            post, vote = groups.members[member], votes[member]
            for entry in bags.entries[bags.offsets[post] : bags.offsets[post + 1]]:
                # Always written and only sometimes kept: a branch here is mispredicted.
                sums.entries[filled] = entry
                filled += np.uint64(scratch[entry.term] == 0)
                scratch[entry.term] += entry.count * vote
        for entry in sums.entries[sums.offsets[group] : np.int64(filled)]:
            entry.count = scratch[entry.term]
            scratch[entry.term] = 0
        sums.offsets[group + 1] = filled
    return Bags(sums.offsets, sums.entries[: np.int64(filled)])


@kernel
def strongest(
    offsets: NDArray[np.int64], values: NDArray[np.float64], k: int | np.int64
) -> NDArray[np.int64]:
    """For each list, the positions of its k largest positive values, best first, padded with -1.

    Of equal values the earlier wins, so that no result depends on how terms are numbered.
    """
    best = np.full((len(offsets) - 1, k), -1, np.int64)
    for row in range(len(best)):
        found, least = 0, 0.0
        for position in range(offsets[row], offsets[row + 1]):
            value = values[position]
            if value > least:
                place = min(found, k - 1)
                while place > 0 and values[best[row, place - 1]] < value:
                    best[row, place] = best[row, place - 1]
                    place -= 1
                best[row, place] = position
                found += 1
                if found >= k:
                    least = values[best[row, k - 1]]
    return best


@kernel
def term_totals(
    entries: NDArray[np.void], wanted: NDArray[np.void], counted: bool, scratch: NDArray[np.float32]
) -> NDArray[np.float64]:
    """For each wanted entry's term, the sum of its counts among `entries`, or else their number."""
    totals = np.empty(len(wanted))
    for entry in entries:
        scratch[entry.term] += entry.count if counted else 1
    for at, entry in enumerate(wanted):
        totals[at] = scratch[entry.term]
    for entry in entries:
        scratch[entry.term] = 0
    return totals
