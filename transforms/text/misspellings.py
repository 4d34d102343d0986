"""Keep a misspelt twin of a keyword out of a label."""

from itertools import takewhile

from transforms.text.lexicon import UNKNOWN, cost_of

_LEAST_LETTERS = 6  # shorter words are often one letter apart by chance


def without_misspellings(keywords: list[str]) -> list[str]:
    """An unknown word goes if it is one slip from a known word, or from an earlier one.

    >>> without_misspellings(["cummimgs", "durham", "cummings", "protest", "protect"])
    ['durham', 'cummings', 'protest', 'protect']
    """
    long = [word for word in keywords if len(word) >= _LEAST_LETTERS]
    if len({word[:2] for word in long}) == len(long):
        return keywords
    slips = {
        word
        for place, word in enumerate(long)
        for other_place, other in enumerate(long)
        if word[:2] == other[:2]
        and _is_one_slip(word, other)
        and cost_of(word) == UNKNOWN
        and (other_place < place or cost_of(other) < UNKNOWN)
    }
    return [word for word in keywords if word not in slips]


def _is_one_slip(first: str, second: str) -> bool:
    """A letter changed, added or left out, or two swapped."""
    same = sum(takewhile(bool, map(str.__eq__, first, second)))
    first, second = first[same:], second[same:]
    is_swap = first[:2] == second[1::-1] and first[2:] == second[2:]
    is_edit = first[1:] in (second[1:], second) or first == second[1:]
    return first != second and (is_swap or is_edit)
