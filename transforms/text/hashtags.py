"""Split hashtags into words, by underscores, digits, letter case and word frequencies."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numba import int64, uint64
from numpy.typing import NDArray

from transforms.compiled import lean_kernel
from transforms.text.lexicon import (
    BEGINNING_BITS,
    EDGE,
    KEY_FACTOR,
    UNKNOWN,
    Lexicon,
    lexicon,
    word_cost,
)

_ZERO, _NINE, _A, _S, _Z = b"09asz"  # in a lowered tag, whatever lies above 9 is a letter
_LONGEST_WORD = 24
_CHEAPEST_WORD = 3.0  # no word costs less, which rules out most readings unseen


class Costs(NamedTuple):
    """What a reading pays, in nats, beyond its words' frequencies.

    Fitted to STAN's training set, except `as_typed`, which keeps #Orban the same as Orban.
    """

    word: float = 1.0
    fragment: float = 4.0  # a word of one or two letters that is not a common one
    common: float = 6.0  # the cost below which a short word is common
    rarity: float = 0.5  # for each nat by which a word costs more than `rare`
    rare: float = 11.0
    as_typed: float = 2.0  # taken off a known word that needs no guess at where it starts or ends
    unknown_word: float = 6.0
    unknown_letters: float = 0.9  # the weight of the letter model
    across_capital: float = 3.0  # a word that runs over a change of case
    between_capitals: float = 2.0  # a cut elsewhere, in a tag whose writer marked the words


class _Tags(NamedTuple):
    """Code points of all tags, each followed by a line break."""

    lower: NDArray[np.uint32]
    capital: NDArray[np.bool_]
    cuts: NDArray[np.bool_]  # the result: whether a word starts here, straight after another
    best: NDArray[np.float64]  # the cost of the best reading of a run up to here
    last_start: NDArray[np.int64]  # where that reading's last word starts


def split_hashtags(tags: Sequence[str], *, english: bool = True) -> list[str]:
    """Each tag, given without its sign, as lower-case words with spaces between them.

    Word frequencies are English, so `english=False` leaves them out.

    >>> split_hashtags(["RiverFlood", "riverflood", "55millionpeople"])
    ['river flood', 'river flood', '55 million people']
    """
    if not tags:
        return []
    text = "\n".join(tags).replace("_", " ").replace("İ", "I") + "\n"  # İ grows when lowered
    typed, lower = (np.frombuffer(t.encode("utf-32-le"), np.uint32) for t in (text, text.lower()))
    size = len(lower)
    work = _Tags(lower, typed != lower, np.zeros(size, bool), np.empty(size), np.empty(size, int))
    _cut_runs(work, lexicon(), Costs(), english)
    spaced = np.insert(lower, np.flatnonzero(work.cuts), ord(" "))
    return spaced.tobytes().decode("utf-32-le").split("\n")[:-1]


@lean_kernel
def _cut_runs(tags: _Tags, known: Lexicon, costs: Costs, english: bool) -> None:
    """Cut between digits and letters and at changes of case, then reread each run of a to z."""
    lower, capital, cuts = tags.lower, tags.capital, tags.cuts
    start, is_plain, is_marked = int64(0), True, False
    for at in range(1, len(lower)):
        before, here = lower[at - 1], lower[at]
        is_plain = is_plain and _A <= before <= _Z
        if before > _NINE and here > _NINE:
            # The last capital of FACup starts a word, but that of MPs does not.
            plural = lower[at + 1] == _S and (lower[at + 2] <= _NINE or capital[at + 2])
            opens = lower[at + 1] > _NINE and not capital[at + 1] and not plural
            cuts[at] = capital[at] and (opens or not capital[at - 1])
            is_marked = is_marked or cuts[at]
            continue
        cuts[at] = max(before, here) > _NINE and min(before, here) >= _ZERO  # a letter and a digit
        if english and is_plain:
            _read_run(tags, known, costs, start, at, is_marked)
        start, is_plain, is_marked = at, True, False


@lean_kernel
def _read_run(
    tags: _Tags, known: Lexicon, costs: Costs, start: int, end: int, is_marked: bool
) -> None:
    """Replace the cuts inside a run of letters by those of its cheapest reading (Viterbi)."""
    lower, _, cuts, best, last_start = tags
    words, letters, beginnings = known
    for at in range(start, end + 1):
        best[at] = UNKNOWN if at > start else 0.0
    for first in range(start, end):
        paid = best[first] + costs.word
        if is_marked and first > start and not cuts[first]:
            paid += costs.between_capitals
        if paid + _CHEAPEST_WORD >= best[end]:
            continue
        key, spelling, second_last, last = uint64(0), 0.0, int64(EDGE), int64(EDGE)
        may_be_known = True
        for at in range(first, min(end, first + _LONGEST_WORD)):
            if at > first and cuts[at]:
                paid += costs.across_capital
                spelling = UNKNOWN  # only a known word overrules its writer
            letter = int64(lower[at]) - _A
            key = (key + uint64(lower[at])) * uint64(KEY_FACTOR)
            spelling += letters[second_last, last, letter]
            second_last, last = last, letter
            if may_be_known:  # this small table spares most looks into the large one
                bit = key >> uint64(64 - BEGINNING_BITS)
                may_be_known = beginnings[bit >> uint64(3)] >> (bit & uint64(7)) & uint64(1) != 0
            if not may_be_known and spelling >= UNKNOWN:
                break
            if paid + _CHEAPEST_WORD >= best[at + 1]:
                continue
            cost = word_cost(words, key) if may_be_known else UNKNOWN
            is_as_typed = (first == start or cuts[first]) and (at + 1 == end or cuts[at + 1])
            if at - first < 2 and cost > costs.common and not is_as_typed:
                cost += costs.fragment
            cost += costs.rarity * max(cost - costs.rare, 0.0)
            if is_as_typed:
                cost = max(cost - costs.as_typed, _CHEAPEST_WORD)
            guess = costs.unknown_letters * (spelling + letters[second_last, last, EDGE])
            cost = paid + min(cost, costs.unknown_word + guess)
            if cost < best[at + 1]:
                best[at + 1], last_start[at + 1] = cost, first
    word_start = last_start[end]
    for at in range(end - 1, start, -1):
        cuts[at] = at == word_start
        if cuts[at]:
            word_start = last_start[at]
