# mypy: disable-error-code="valid-type, untyped-decorator, no-any-return, has-type, attr-defined"
"""Numbers the states of an automaton as they are discovered."""

from typing import Any

import cython
import numpy as np
from cython.cimports.libc.stdlib import calloc, free, realloc
from cython.cimports.libc.string import memcpy, memset

from spatt import limits
from spatt.arrays import Indices
from spatt.errors import LimitError

_MIXER = cython.declare(cython.ulonglong, 0x9E3779B97F4A7C15)  # 2^64 over the golden ratio, for hashing


@cython.cclass
class StateTable:
    """A hash set of keys of `width` machine words. Each has `degree` links to other states, -1 until they are set.

    Adding a key may move `keys` and `links`.
    """

    def __init__(self, width: int, degree: int, max_states: int) -> None:
        self.width, self.degree = width, degree
        self.limit = min(
            max_states * limits.BYTES_PER_STATE // max(limits.BYTES_PER_STATE, 8 * width + 4 * degree), 2**30
        )
        self._grow()

    def __dealloc__(self) -> None:
        free(self.keys)
        free(self.links)
        free(self.slots)

    def key_array(self) -> Any:
        keys = np.empty((self.size + 1, self.width), np.uint64)
        view: cython.ulonglong[:, ::1] = keys
        memcpy(cython.address(view[0, 0]), self.keys, 8 * self.size * self.width)
        return keys[: self.size]

    def link_array(self) -> Indices:
        links = np.empty((self.size + 1, self.degree), np.int32)
        view: cython.int[:, ::1] = links
        memcpy(cython.address(view[0, 0]), self.links, 4 * self.size * self.degree)
        return links[: self.size]

    def number(self, key: cython.p_const_ulonglong) -> cython.int:
        slot: cython.Py_ssize_t = self._slot(key)
        if self.slots[slot]:
            return self.slots[slot] - 1
        if self.size == self.limit:
            with cython.gil:
                raise LimitError(f"its automaton passes the limit of {self.limit:,} states, which --max-states raises")
        if self.size == self.capacity:
            self._grow()
            slot = self._slot(key)
        memcpy(self.keys + self.size * self.width, key, 8 * self.width)
        memset(self.links + self.size * self.degree, 255, 4 * self.degree)
        self.size += 1
        self.slots[slot] = self.size
        return self.size - 1

    def _slot(self, key: cython.p_const_ulonglong) -> cython.Py_ssize_t:
        """Where the key is, or belongs. A slot holds a state's number plus one."""
        word: cython.Py_ssize_t
        code: cython.ulonglong = 0
        for word in range(self.width):
            code = (code ^ key[word]) * _MIXER
            code ^= code >> 32
        slot: cython.Py_ssize_t = (code * _MIXER >> 32) & (2 * self.capacity - 1)
        while self.slots[slot]:
            stored: cython.p_ulonglong = self.keys + (self.slots[slot] - 1) * self.width
            word = 0
            while word < self.width and stored[word] == key[word]:
                word += 1
            if word == self.width:
                break
            slot = (slot + 1) & (2 * self.capacity - 1)
        return slot

    def _grow(self) -> cython.int:
        self.capacity = max(64, 2 * self.capacity)
        room: cython.Py_ssize_t = min(self.capacity, self.limit) + 1
        keys = cython.cast(cython.p_ulonglong, realloc(self.keys, 8 * room * self.width))
        if keys:
            self.keys = keys
        links = cython.cast(cython.p_int, realloc(self.links, 4 * room * self.degree + 4))
        if links:
            self.links = links
        free(self.slots)
        self.slots = cython.cast(cython.p_int, calloc(2 * self.capacity, 4))
        if not (keys and links and self.slots):
            with cython.gil:
                raise MemoryError
        state: cython.Py_ssize_t
        for state in range(self.size):
            self.slots[self._slot(self.keys + state * self.width)] = state + 1
        return 0
