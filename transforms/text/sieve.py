"""Kernels that turn each text's raw tokens into its words, less the stop words of its language."""

from typing import NamedTuple

import numpy as np
from numba import int64, uint32, uint64
from numpy.typing import NDArray

from transforms.compiled import lean_kernel

WORD = np.dtype(
    [
        ("stops", np.int64),  # the mask of languages that drop the word
        ("votes", np.int64),  # the mask of languages that it is evidence of
        ("language", np.uint8),  # what it is read as unless its text shows another language
        ("script", np.uint8),  # the first language of its script
        ("is_foreign", np.bool_),  # whether it votes, but not for `language`
    ],
    align=True,
)


class Rows(NamedTuple):
    """Row i is `items[offsets[i]:offsets[i + 1]]`."""

    offsets: NDArray[np.int32]
    items: NDArray[np.int32]


class Ballot(NamedTuple):
    scripts: NDArray[np.uint8]  # of each language
    votes: NDArray[np.int32]  # of each language, in the present text
    winners: NDArray[np.uint8]  # of each script
    read_as: NDArray[np.uint8]  # the result: 1 + a kept word's language, or 0 for its usual one


@lean_kernel
def look_up(
    ids: NDArray[np.int32], known: NDArray[np.int32], spellings: Rows, tokens: NDArray[np.int32]
) -> int:
    """Fill `tokens` with `known[ids]`, and return how many words those tokens spell."""
    words = int64(0)
    for at in range(len(ids)):
        tokens[at] = token = uint32(known[uint32(ids[at])])
        words += spellings.offsets[token + uint32(1)] - spellings.offsets[token]
    return words


@lean_kernel
def sift(texts: Rows, spellings: Rows, words: NDArray, ballot: Ballot, kept: Rows) -> None:
    """Write out each text's words, then close the gaps that its stop words leave.

    In each script the language with most votes wins, and the earlier one on a tie. A word of one
    language alone has two votes, and two such words bring in that language's stop words as well.
    """
    out, (scripts, votes, winners, read_as) = kept.items, ballot
    size = int64(0)
    for row in range(len(texts.offsets) - 1):
        start, has_foreign, seen, mixed_in = size, False, int64(0), int64(0)
        for at in range(texts.offsets[row], texts.offsets[row + 1]):
            token = uint32(texts.items[uint32(at)])
            for place in range(spellings.offsets[token], spellings.offsets[token + uint32(1)]):
                number = uint32(spellings.items[uint32(place)])
                out[uint64(size)] = number
                has_foreign |= words[number].is_foreign
                size += 1
        end, size = size, start
        if has_foreign:
            for language in range(len(votes)):
                votes[language] = 0
            for at in range(start, end):
                mask, language = words[out[at]].votes, 0
                weight = 1
                if mask & (mask - 1) == 0:
                    weight, mixed_in, seen = 2, mixed_in | seen & mask, seen | mask
                while mask:
                    votes[language] += weight * (mask & 1)
                    mask, language = mask >> 1, language + 1
            for language in range(len(votes)):
                script = scripts[language]
                if language == script or votes[language] > votes[winners[script]]:
                    winners[script] = language
        for at in range(start, end):
            number = uint32(out[uint64(at)])
            word = words[number]
            chosen = word.language
            if has_foreign and word.language == word.script:
                chosen = winners[word.script]
                read_as[size] = 0 if chosen == word.language else chosen + 1
            out[uint64(size)] = number
            size += word.stops & (1 << chosen | mixed_in) == 0
        read_as[size] = 0
        kept.offsets[row + 1] = size


@lean_kernel
def renumber(
    rows: Rows, is_dropped: NDArray[np.bool_], places: NDArray[np.int32], used: NDArray[np.int32]
) -> int:
    """Remove dropped items, and replace the others by their places in `used`. Return its size.

    `places` starts as zeros, and holds 1 + the place of each item seen.
    """
    offsets, items = rows
    start = size = count = int64(0)
    for row in range(1, len(offsets)):
        for at in range(start, offsets[row]):
            item = uint32(items[uint64(at)])
            if not places[item]:
                if is_dropped[item]:
                    continue
                used[count] = item
                count += 1
                places[item] = count
            items[uint64(size)] = places[item] - 1
            size += 1
        start, offsets[row] = offsets[row], size
    return count
