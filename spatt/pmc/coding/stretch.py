# mypy: disable-error-code="valid-type, untyped-decorator, no-any-return, has-type, attr-defined, name-defined, misc"
# ruff: noqa: F821
"""The law of the count in a stretch of codons, by the recursion over codons, states and counts.

A state is what the codons so far can still do to the count. Where there is only one, the codons before and after count
independently: the stretch ends there, and its law is a factor of G.
"""

import cython
from cython.cimports.libc.math import INFINITY, log
from cython.cimports.spatt.pmc.automaton.states import StateTable
from cython.cimports.spatt.pmc.coding.product import Buffer, Product, log_sum

from spatt.errors import LimitError

_WORK = cython.declare(cython.double, 1e11)  # a bound on one row's multiplications: a minute or two
_WORK_OF_A_LINK = cython.declare(cython.double, 50)  # guesses, in multiplications
_WORK_OF_A_LOGARITHM = cython.declare(cython.double, 20)
_LARGEST_TABLE = cython.declare(cython.double, 2e7)  # a bound on memory
_TINY = cython.declare(cython.double, 1e-250)  # a bound: no codon's chance takes this out of a float's range


@cython.final
@cython.cclass
class CodonStretch:
    """For each codon, `link` every state to the next by every synonym, and then `advance`."""

    def __init__(self, product: Product) -> None:
        self.product, self.links, self.first, self.second = product, Buffer(), Buffer(), Buffer()

    def begin_row(self, row: cython.Py_ssize_t) -> cython.int:
        self.product.begin_row(row)
        self.link_count, self.work = 0, 0
        return self._restart()

    def link(self, source: cython.int, target: cython.int, count: cython.int, chance: cython.double) -> cython.int:
        """With that chance, the codon leads from one state to another and ends `count` occurrences, at most 3."""
        links = cython.cast(cython.pointer(Link), self.links.fit(cython.sizeof(Link) * (self.link_count + 1)))
        last: cython.Py_ssize_t = self.link_count - 1
        if last >= 0 and links[last].source == source and links[last].target == target and links[last].count == count:
            links[last].chance += chance
        else:
            links[last + 1] = Link(source, target, count, chance)
            self.link_count += 1
        return 0

    def advance(self, states: cython.Py_ssize_t) -> cython.int:
        """Pass the codon whose links were given, which lead to so many states."""
        stride: cython.Py_ssize_t = self.width + 3
        self.work += self.link_count * (_WORK_OF_A_LINK + self.width * (_WORK_OF_A_LOGARITHM if self.in_logs else 1))
        if self.work > _WORK or states * stride > _LARGEST_TABLE:
            with cython.gil:
                raise LimitError("too many of its possible occurrences overlap; test a shorter or stricter pattern")
        room: cython.Py_ssize_t = 8 * states * stride
        laws = cython.cast(
            cython.p_double, self.second.fit(room) if self.laws == self.first.data else self.first.fit(room)
        )
        never: cython.double = -INFINITY if self.in_logs else 0
        index: cython.Py_ssize_t
        count: cython.Py_ssize_t
        for index in range(states * stride):
            laws[index] = never
        least: cython.double = 1
        for index in range(self.link_count):
            link: Link = cython.cast(cython.pointer(Link), self.links.data)[index]
            source: cython.p_double = self.laws + link.source * self.stride
            target: cython.p_double = laws + link.target * stride + link.count
            least = min(least, link.chance)
            if self.in_logs:
                log_chance: cython.double = log(link.chance)
                for count in range(self.width):
                    target[count] = log_sum(target[count], source[count] + log_chance)
            else:
                for count in range(self.width):
                    target[count] += source[count] * link.chance
        self.laws, self.stride, self.link_count = laws, stride, 0
        if states == 1:
            self.product.add(laws, stride - 1, self.in_logs)
            return self._restart()
        for index in range(states):
            for count in range(self.width, stride):
                self.width = count + 1 if laws[index * stride + count] != never else self.width
        self.floor *= least
        if self.floor < _TINY and not self.in_logs:
            self._keep_in_range(states)
        return 0

    def _restart(self) -> cython.int:
        self.laws = cython.cast(cython.p_double, self.first.fit(8))
        self.laws[0], self.width, self.stride, self.in_logs, self.floor = 1, 1, 1, False, 1
        return 0

    def _keep_in_range(self, states: cython.Py_ssize_t) -> cython.void:
        """Go on in logarithms if a chance is about to underflow: far in a tail, it may be the one that matters."""
        index: cython.Py_ssize_t
        self.floor = 1
        for index in range(states * self.stride):
            self.floor = min(self.floor, self.laws[index]) if self.laws[index] else self.floor
        self.in_logs = self.floor < _TINY
        for index in range(states * self.stride if self.in_logs else 0):
            self.laws[index] = log(self.laws[index])


def clear(table: StateTable) -> cython.void:
    """Empty a table in the time that it took to fill. The latest key goes first, so that the rest can be found."""
    while table.size:
        table.size -= 1
        table.slots[table._slot(table.keys + table.size * table.width)] = 0
