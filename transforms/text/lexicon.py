"""How likely a run of letters is to be an English word, as a cost in nats."""

from collections.abc import Iterator
from functools import cache
from importlib.util import find_spec
from itertools import islice
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from transforms.compiled import lean_kernel
from transforms.strings import as_utf8
from transforms.text.cached import cached_array

EDGE = 26  # stands before and after a word, beside the letters 0 to 25
UNKNOWN = 1e9
KEY_FACTOR = 0x5851F42D4C957F2D
_SLOT_BITS = 19
BEGINNING_BITS = 22
_STEPS_PER_NAT = 8
# The counts date from 2006. These words have become everyday ones since.
_RECENT_WORDS = Path(__file__).with_name("recent_words.txt")
_RECENT_COUNT = 20_000_000


class Lexicon(NamedTuple):
    """`words` is a hash table in key order. A slot is a key whose low byte is its cost, or ~0."""

    words: NDArray[np.uint64]
    letters: NDArray[np.float32]  # the cost of a letter, given the two before it
    beginnings: NDArray[np.uint8]  # a bit for each key's top bits, set if a word may begin so


@cache
def lexicon() -> Lexicon:
    source = f"{_counts_file().stat().st_size} {_RECENT_WORDS.read_text('utf-8')}"
    return Lexicon(
        *(cached_array(build, source) for build in (_word_costs, _letter_costs, _beginnings))
    )


@cache
def common_words(count: int) -> frozenset[str]:
    """The commonest words of English web pages, names among them, and the recent ones."""
    with _counts_file().open(encoding="utf-8") as lines:
        counted = [line.partition("\t")[0] for line in islice(lines, count)]
    return frozenset(counted + _RECENT_WORDS.read_text("utf-8").split())


def cost_of(word: str) -> float:
    """The cost of one lower-case word, or `UNKNOWN`."""
    key = 0
    for letter in word:
        key = (key + ord(letter)) * KEY_FACTOR % 2**64
    return word_cost(lexicon().words, np.uint64(key))


@lean_kernel
def word_cost(words: NDArray[np.uint64], key: np.uint64) -> float:
    slot = key >> np.uint64(64 - _SLOT_BITS)
    least = key >> np.uint64(8) << np.uint64(8)
    while words[slot] < least:
        slot += np.uint64(1)
    steps = words[slot] - least
    return float(steps) / _STEPS_PER_NAT if steps < np.uint64(255) else UNKNOWN


def package_file(name: str, path: str) -> Path:
    """A package's data, found without importing it."""
    package = find_spec(name)
    if package is None or package.origin is None:
        raise ModuleNotFoundError(f"No module named {name!r}")
    return Path(package.origin).parent / path


def _counts_file() -> Path:
    return package_file("wordsegment", "unigrams.txt")


def _counts() -> tuple[pa.Array, NDArray[np.int64]]:
    from pyarrow import csv

    table = csv.read_csv(
        _counts_file(),
        csv.ReadOptions(column_names=["word", "count"]),
        csv.ParseOptions(delimiter="\t"),
    )
    recent = pa.array(_RECENT_WORDS.read_text("utf-8").split())
    words = pa.concat_arrays([table["word"].combine_chunks(), recent])
    return words, np.concatenate([table["count"], np.full(len(recent), _RECENT_COUNT)])


def _growing_keys(words: pa.Array) -> Iterator[NDArray[np.uint64]]:
    """Each word's key after its first letter, its second, and so on."""
    offsets, letters = as_utf8(words)
    keys, lengths = np.zeros(len(words), np.uint64), np.diff(offsets)
    for place in range(lengths.max()):
        longer = lengths > place
        keys[longer] = (keys[longer] + letters[offsets[:-1][longer] + place]) * KEY_FACTOR
        yield keys


def _beginnings() -> NDArray[np.uint8]:
    bits = np.zeros(1 << BEGINNING_BITS, np.bool_)
    for keys in _growing_keys(_counts()[0]):
        bits[keys >> 64 - BEGINNING_BITS] = True
    return np.packbits(bits, bitorder="little")


def _word_costs() -> NDArray[np.uint64]:
    words, counts = _counts()
    *_, keys = _growing_keys(words)
    return cost_table(keys, counts / counts.sum())


def cost_table(keys: NDArray[np.uint64], shares: NDArray[np.float64]) -> NDArray[np.uint64]:
    """The table in which `word_cost` finds each key, at minus the logarithm of its share."""
    costs = np.round(-np.log(shares) * _STEPS_PER_NAT).astype(np.uint64)
    entries = np.sort(keys >> 8 << 8 | costs)
    # In key order, each entry takes its own slot or the one after its predecessor's. A word
    # that is listed twice is found at its lower cost.
    ranks = np.arange(len(entries))
    homes = (entries >> 64 - _SLOT_BITS).astype(np.int64)
    slots = np.maximum.accumulate(homes - ranks) + ranks
    table = np.full(max(1 << _SLOT_BITS, slots[-1] + 1) + 1, 2**64 - 1, np.uint64)
    table[slots] = entries
    return table


def _letter_costs() -> NDArray[np.float32]:
    edges = 2 * chr(ord("a") + EDGE)
    text = edges + edges.join(_counts()[0].to_pylist()) + edges
    letters = np.frombuffer(text.encode(), np.uint8).astype(np.int32) - ord("a")
    size = EDGE + 1
    triples = (letters[:-2] * size + letters[1:-1]) * size + letters[2:]
    counts = np.bincount(triples, minlength=size**3).reshape(size, size, size) + 0.5
    counts[:, EDGE, EDGE] = 0.5  # the gap between two words
    return np.log(counts.sum(axis=2, keepdims=True) / counts).astype(np.float32)
