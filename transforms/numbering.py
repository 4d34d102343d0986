"""A growing table that gives each distinct 64-bit key the next whole number."""

from typing import NamedTuple

import numpy as np
from numba import uint32, uint64
from numpy.typing import NDArray

from transforms.compiled import lean_kernel


class _Slots(NamedTuple):
    """Open addressing, at most half full. A slot holds a number, or -1, and `keys` its key."""

    numbers: NDArray[np.int32]
    keys: NDArray[np.int64]


class Numbering:
    """Keys must be hashes: their high bits choose the slot."""

    size: int
    _slots: _Slots

    def __init__(self, keys: NDArray[np.int64] | None = None, room: int = 0) -> None:
        self._reset(np.empty(0, np.int64) if keys is None else keys, room)

    @property
    def keys(self) -> NDArray[np.int64]:
        """In the order of their numbers."""
        return self._slots.keys[: self.size]

    def number(self, keys: NDArray[np.int64]) -> tuple[NDArray[np.int32], NDArray[np.int32]]:
        """Each key's number, and the position of the first use of each new number, in order."""
        numbers, firsts = np.empty(len(keys), np.int32), np.empty(len(keys), np.int32)
        known, done = self.size, 0
        while True:
            unused = firsts[self.size - known :]
            done, self.size = _number(self._slots, self.size, keys, done, numbers, unused, True)
            if done == len(keys):
                return numbers, firsts[: self.size - known]
            self._reset(self.keys, min(len(keys) - done, 4 * self.size))

    def find(self, keys: NDArray[np.int64]) -> NDArray[np.int32]:
        """Each key's number, or -1."""
        numbers = np.empty(len(keys), np.int32)
        _number(self._slots, self.size, keys, 0, numbers, numbers, False)
        return numbers

    def has(self, keys: NDArray[np.int64]) -> NDArray[np.bool_]:
        return self.find(keys) >= 0

    def _reset(self, keys: NDArray[np.int64], spare: int) -> None:
        self.size, self._slots = 0, _empty_slots(1 << (len(keys) + spare + 63).bit_length())
        if len(keys):
            self.number(keys)


def scrambled(*columns: NDArray[np.integer]) -> NDArray[np.int64]:
    """A hash of each row of some columns of integers. That of one column is one to one."""
    hashes = np.zeros(len(columns[0]), np.uint64)
    for column in columns:
        _stir_in(hashes, column.astype(np.uint64))
    return hashes.view(np.int64)


@lean_kernel
def _stir_in(hashes: NDArray[np.uint64], values: NDArray[np.uint64]) -> None:
    for at in range(len(hashes)):
        mixed = (hashes[at] + values[at]) * uint64(0x9E3779B97F4A7C15)
        mixed = (mixed ^ mixed >> uint64(29)) * uint64(0xBF58476D1CE4E5B9)
        hashes[at] = mixed ^ mixed >> uint64(29)


def _empty_slots(capacity: int) -> _Slots:
    return _Slots(np.full(2 * capacity, -1, np.int32), np.empty(capacity, np.int64))


@lean_kernel
def _number(
    slots: _Slots,
    size: int,
    keys: NDArray[np.int64],
    start: int,
    numbers: NDArray[np.int32],
    firsts: NDArray[np.int32],
    add: bool,
) -> tuple[int, int]:
    """Number keys from `start` until the table is full. Return how far it got, and its size."""
    table, held = slots
    mask, known = uint64(len(table) - 1), size
    for at in range(start, len(keys)):
        key = keys[uint64(at)]
        slot = uint64(key) >> uint64(32) & mask
        while table[slot] >= 0 and held[uint32(table[slot])] != key:
            slot = (slot + uint64(1)) & mask
        if add and table[slot] < 0:
            if size == len(held):
                return at, size
            table[slot], held[size], firsts[size - known] = size, key, at
            size += 1
        numbers[uint64(at)] = table[slot]
    return len(keys), size
