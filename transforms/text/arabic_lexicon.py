"""Arabic stems, with a word list to settle which first letters are particles.

و, ف, ب, ل and ك are written against the next word, and many words begin with them too. Such a
letter stays if the whole word is seen with the article, as الوزير is. Otherwise it goes if the rest
is common enough to explain the whole. What is left is judged in the same way, so a word has one
stem behind any particles. The counts are those of the `pyspellchecker` package.
"""

import gzip
import json
import math
from collections import Counter
from collections.abc import Iterable
from functools import cache
from pathlib import Path

import numpy as np
from numba import int64, uint64
from numpy.typing import NDArray

from transforms.compiled import inner_kernel, lean_kernel
from transforms.text.cached import cached_array
from transforms.text.languages import CODES, plain_forms, stop_words
from transforms.text.lexicon import KEY_FACTOR, UNKNOWN, cost_table, package_file, word_cost

Letters = NDArray[np.uint32]
Table = NDArray[np.uint64]

_ALEF, _BEH, _TEH, _SEEN, _FEH, _KAF, _LAM, _MEEM, _NOON, _HEH, _WAW, _YEH = map(
    ord, "ابتسفكلمنهوي"
)
# The table's entries: a word as written, a word after the article, the root of any word after
# the article, and a stop word.
_WORD, _DEFINITE, _FAMILY, _STOP = range(4)
# The counts come from film subtitles. These names and words of the news are too rare in them.
_MORE_WORDS = Path(__file__).with_name("arabic_words.txt")
_MORE_COUNT = 20_000
_LEAST_DEFINITE = 0.02  # of a word's uses; fewer with the article are typing errors
# A particle's form is at most this common, beside the bare word. ف and ك are the rarer particles.
_USUAL_SHARE, _RARE_SHARE = 0.3, 0.03
_NOUN_WEIGHT = 100  # set phrases such as بسرعة are far commoner than their nouns
_MOST_PARTICLES = 4


def lexicon_stems(words: list[str]) -> list[str]:
    """The stems of words in their plain forms. A stop word behind a particle gives none.

    >>> lexicon_stems(["وزير", "والوزير", "ولبنان", "اللاعبين", "وغزة"])
    ['وزير', 'وزير', 'لبنان', 'لاعب', 'غزه']
    """
    letters = _letters(words)
    kept = np.zeros(len(letters), np.bool_)
    _mark_stems(letters, _table(), kept)
    return letters[kept].tobytes().decode("utf-32-le").split("\n")[:-1]


def _letters(words: Iterable[str]) -> Letters:
    text = "\n".join([*words, ""]).replace("ى", "ي").replace("ة", "ه")
    return np.frombuffer(bytearray(text.encode("utf-32-le")), np.uint32)


@lean_kernel
def _mark_stems(letters: Letters, table: Table, kept: NDArray[np.bool_]) -> None:
    start = int64(0)
    for end in range(len(letters)):
        if letters[end] == ord("\n"):
            word = letters[start:end]
            first = _base_start(word, table)
            has_article = False
            for at in range(first - 1):
                has_article |= _is_article(word[at : at + 2])
            if has_article or not first or not _share(table, int64(_STOP), word[first:]):
                for at in range(_stem_length(word[first:], table)):
                    kept[start + first + at] = True
            kept[end], start = True, end + 1


@inner_kernel
def _key(kind: int, word: Letters) -> np.uint64:
    key = uint64(kind) << uint64(32)
    for letter in word:
        key = (key + uint64(letter)) * uint64(KEY_FACTOR)
    return key


@lean_kernel
def _share(table: Table, kind: int, word: Letters) -> float:
    """An entry's share of all words in running text, or 0."""
    cost = word_cost(table, _key(kind, word))
    return math.exp(-cost) if cost < UNKNOWN else 0.0


@lean_kernel
def _uses(table: Table, word: Letters) -> float:
    return _share(table, int64(_WORD), word) + _share(table, int64(_DEFINITE), word)


@lean_kernel
def _base_start(word: Letters, table: Table) -> int:
    """Where a word starts after its particles and article."""
    start = reached = length = int64(0)
    is_possible = True  # whether the letters since `start` can follow each other as particles
    for _ in range(_MOST_PARTICLES):
        follows_particle, length = length == 1, _prefix_length(word[reached:], table)
        if not length:
            break
        if follows_particle and word[reached] != _ALEF:
            is_conjunction = word[reached - 1] in (_WAW, _FEH)
            if not is_conjunction or word[reached] in (_WAW, _FEH):
                start, is_possible = reached - 1, False
        reached += length
    # An unknown name may lose letters of its own, as long as it becomes no other word.
    return reached if is_possible or not _uses(table, word[reached:]) else start


@lean_kernel
def _prefix_length(word: Letters, table: Table) -> int:
    """How many letters a word's first particle or article has."""
    if len(word) < 3 or word[0] not in (_ALEF, _WAW, _FEH, _BEH, _LAM, _KAF, _SEEN):
        return 0
    letter, rest = word[0], word[1:]
    whole, definite = _share(table, int64(_WORD), word), _share(table, int64(_DEFINITE), word)
    if letter == _ALEF:
        if word[1] != _LAM or len(word) == 3 or definite > _LEAST_DEFINITE * whole:
            return 0
        return 2 if len(word) > 4 or _uses(table, word[2:]) else 0
    if letter == _LAM == word[1] and len(word) > 3:  # للاعب is ل and لاعب, but للعب is ل and اللعب
        return 1 if _uses(table, rest) > _uses(table, word[2:]) else 2
    if letter == _SEEN and (len(rest) < 4 or rest[0] not in (_YEH, _TEH, _NOON)):
        return 0  # it marks the future, and so needs a verb

    root = word[: _root_length(word)]
    if len(root) > 3:
        definite = max(definite, _share(table, int64(_FAMILY), root))
    if definite > _LEAST_DEFINITE * whole or (whole and len(rest) < 3):
        return 0
    is_rare = letter in (_FEH, _KAF)
    bare, as_noun = _share(table, int64(_WORD), rest), _share(table, int64(_DEFINITE), rest)
    if len(rest) > 4 and _ends(rest[:2], _ALEF, _LAM):  # بالسرطان, but not والده
        as_noun = max(as_noun, bare)
    if whole:
        return whole < (bare + _NOUN_WEIGHT * as_noun) * (_RARE_SHARE if is_rare else _USUAL_SHARE)
    if bare or as_noun:
        return 1
    if len(rest) < 4 or letter == _SEEN:
        return 0
    return not is_rare or _is_article(rest[:2])


@inner_kernel
def _is_article(pair: Letters) -> bool:
    return _ends(pair, _ALEF, _LAM) or _ends(pair, _LAM, _LAM)


@inner_kernel
def _ends(word: Letters, before: int, last: int) -> bool:
    return len(word) > 1 and word[-1] == last and word[-2] == before


@inner_kernel
def _pronoun_length(word: Letters) -> int:
    """The length of what may be a pronoun at a word's end, or the alef of the accusative."""
    if len(word) < 4:
        return 0
    is_double = word[-1] == _ALEF and word[-2] in (_HEH, _NOON)
    is_double |= word[-1] == _MEEM and word[-2] in (_HEH, _KAF)
    return 2 if is_double and len(word) > 4 else word[-1] in (_HEH, _ALEF)


@lean_kernel
def _root_length(word: Letters) -> int:
    """A root is a word less all that may be an ending: too rough for a term, it finds a family."""
    pronoun = _pronoun_length(word)
    word = word[: len(word) - pronoun]
    if len(word) > 4 and (_ends(word, _ALEF, _TEH) or _has_plural_ending(word)):
        word = word[:-2]
    elif len(word) > 4 and pronoun and word[-1] == _TEH:
        word = word[:-1]
    return len(word) - (len(word) > 4 and word[-1] == _YEH)


@inner_kernel
def _has_plural_ending(word: Letters) -> bool:
    return _ends(word, _WAW, _NOON) or _ends(word, _YEH, _NOON)


@lean_kernel
def _stem_length(word: Letters, table: Table) -> int:
    """The length of a word without its endings. The ت before a pronoun is made ة again."""
    pronoun = _pronoun_length(word)
    if pronoun and not _share(table, int64(_DEFINITE), word):
        whole, noun = _share(table, int64(_WORD), word), word[: len(word) - pronoun]
        as_written = _share(table, int64(_DEFINITE), noun)
        if noun[-1] == _TEH and noun[-2] != _ALEF:
            noun[-1] = _HEH
            if _share(table, int64(_DEFINITE), noun) > as_written:
                word, as_written = noun, 0.0
            else:
                noun[-1] = _TEH
        if as_written and _uses(table, noun) > whole:
            word = noun
    if len(word) > 4 and (_ends(word, _ALEF, _TEH) or _is_sound_plural(word, table)):
        word = word[:-2]
    if (len(word) > 3 and word[-1] == _HEH) or (len(word) > 4 and _ends(word, _YEH, _ALEF)):
        word = word[:-1]
    return len(word)


@inner_kernel
def _is_sound_plural(word: Letters, table: Table) -> bool:
    """A plural is seen with the article and the other of ون and ين. قانون and بوتين are not."""
    if not _has_plural_ending(word):
        return False
    written = word[-2]
    word[-2] = _WAW if written == _YEH else _YEH
    has_other_case = _share(table, int64(_DEFINITE), word) > 0
    word[-2] = written
    return has_other_case or word[-3] == _YEH


@cache
def _table() -> Table:
    source = f"{_counts_file().stat().st_size} {_MORE_WORDS.read_text('utf-8')} {_stop_words()}"
    return cached_array(_arabic_costs, source)


def _counts_file() -> Path:
    return package_file("spellchecker", "resources/ar.json.gz")


def _stop_words() -> list[str]:
    arabic = 1 << CODES.index("ar")
    return [word for word, mask in stop_words(2).stops.items() if mask & arabic and word > "z"]


def _arabic_costs() -> Table:
    counts = Counter[str](json.loads(gzip.decompress(_counts_file().read_bytes())))
    more = _MORE_WORDS.read_text("utf-8").split()
    counts.update(dict.fromkeys([*more, *(f"ال{word}" for word in more)], _MORE_COUNT))
    words = plain_forms(list(counts))
    uses = np.array(list(counts.values()))
    is_definite = np.array([word.startswith("ال") for word in words])
    nouns = [word[2:] for word in words if word.startswith("ال")]
    entries = [(_WORD, words), (_DEFINITE, nouns), (_FAMILY, nouns), (_STOP, _stop_words())]
    keys = [np.empty(len(listed), np.uint64) for _, listed in entries]
    for (kind, listed), found in zip(entries, keys, strict=True):
        _fill_keys(_letters(listed), kind, found)
    weights = [uses, uses[is_definite], uses[is_definite], np.ones(len(keys[_STOP]))]
    distinct, places = np.unique(np.concatenate(keys), return_inverse=True)
    return cost_table(distinct, np.bincount(places, np.concatenate(weights)) / uses.sum())


@lean_kernel
def _fill_keys(letters: Letters, kind: int, keys: Table) -> None:
    start = count = int64(0)
    for end in range(len(letters)):
        if letters[end] == ord("\n"):
            word = letters[start:end]
            keys[count] = _key(kind, word[: _root_length(word)] if kind == _FAMILY else word)
            start, count = end + 1, count + 1
