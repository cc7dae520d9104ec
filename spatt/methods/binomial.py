"""The binomial approximation: each place where the shortest match fits is an independent trial."""

from spatt.arrays import Ints
from spatt.methods.closed_forms import binomial_log_tails
from spatt.methods.judgement import Judgement, Method, Tail, upper_tails
from spatt.pmc.null import CountLaws


def _judge(laws: CountLaws, observed: Ints, tail: Tail) -> Judgement:
    expected = laws.means()
    over = upper_tails(observed, expected, tail)
    return Judgement(expected, binomial_log_tails(observed, laws.null.trials(laws.shortest), expected, over), over)


BINOMIAL = Method("sspatt", _judge)
