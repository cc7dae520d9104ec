"""Exact p-values."""

from spatt.arrays import Ints
from spatt.methods.inversion import log_tails
from spatt.methods.judgement import ANY_LAW, Judgement, Method, Scope, Tail, upper_tails
from spatt.pmc.null import CountLaws


def _judge(laws: CountLaws, observed: Ints, tail: Tail) -> Judgement:
    expected = laws.means()
    over = upper_tails(observed, expected, tail)
    return Judgement(expected, laws.tails(log_tails, observed, over, exactly=True), over)


EXACT = Method(Scope("exact", ANY_LAW | {"given"}, needs_automata=True), _judge, has_true_tails=True, needs_law=True)
