"""The two sides of a search: the input's pieces, and those of a control or their own shuffles."""

from typing import NamedTuple

import numpy as np

from spatt.arrays import Bools, Ints
from spatt.comparison.letters import Letters, read_letters
from spatt.comparison.pieces import Pieces, cut_records
from spatt.comparison.strata import Matched
from spatt.motifs.copies import SharedWords
from spatt.sequences.blocks import RECORD_END

_HELD_BACK = 0.3  # a guess: enough to confirm a motif that 5% of 1,000 records have
_SEARCHED_LETTERS = 1_500_000  # a bound on the time: the rest of a larger input is held back too
_SEARCHED_CONTROLS = 3  # for each piece of the input: more add little
_KEPT_CONTROLS, _LARGE_CONTROL = 10, 10_000_000  # a bound on memory: of more letters, so many pieces for each input's
_MOST_SHUFFLES = 4  # of each piece. A guess: more add little.
_MANY_RECORDS = 100  # with fewer, pieces of long records are held back one by one
_SHORT_RECORD = 60  # a guess: few shuffles of a shorter one keep its 3-letter words
_FEW_COPIES = 0.01  # a guess: the input can lose this share of its pieces and stay like the whole control


class Sides(NamedTuple):
    matched: Matched
    searched: Bools  # by piece
    held_back: Bools
    shuffles: int = 0  # of each of the input's pieces, if they are the control


def with_control(matched: Matched, random: np.random.Generator) -> Sides:
    if matched.pieces.lengths[matched.inputs :].sum() > _LARGE_CONTROL:
        matched = matched.take(_few_controls(matched, _KEPT_CONTROLS, random))
    controls = len(matched.strata) - matched.inputs
    searched = np.append(_searched_inputs(matched, random), random.permutation(controls) >= _HELD_BACK * controls)
    searched[searched] = _few_controls(matched.take(searched), _SEARCHED_CONTROLS, random)
    return Sides(matched, searched, ~searched)


def with_shuffles(own: Letters, random: np.random.Generator) -> Sides:
    """A piece and its shuffles are a stratum, and are searched or held back together."""
    from spatt.models.simulate.simulation import shuffled

    pieces = cut_records(own)
    inputs, apart = len(pieces.starts), laid_out(own, pieces)
    copies = int(np.clip(_SEARCHED_LETTERS // len(own.codes), 1, _MOST_SHUFFLES))
    order = 1 if np.median(pieces.lengths) < _SHORT_RECORD else 2
    others = read_letters(shuffled(apart.blocks() * copies, int(random.integers(2**62)), 4, order, 1))
    split = len(own.codes)
    both = Pieces(np.append(pieces.starts, others.starts + split), np.append(pieces.stops, others.stops + split), split)
    matched = Matched(own.followed_by(others), both, np.tile(np.arange(inputs, dtype=np.int32), copies + 1), inputs)
    searched = np.tile(_searched_inputs(matched, random), copies + 1)
    return Sides(matched, searched, ~searched, copies)


def without_copies(sides: Sides, bases: list[int]) -> tuple[Sides, float]:
    """A copy is neither searched nor tested, and a piece that overlaps one held back is not searched.

    Also the share of the input's pieces that are copies.
    """
    matched, inputs = sides.matched, sides.matched.inputs

    def among(first: int, stop: int) -> SharedWords:
        return SharedWords(laid_out(matched.letters, matched.pieces.take(np.arange(first, stop))), bases)

    words = among(0, inputs)
    copies = words.copies()
    searched, held_back = sides.searched[:inputs] & ~copies, sides.held_back[:inputs] & ~copies
    searched &= ~words.overlapping(searched, held_back)
    if sides.shuffles:
        searched, held_back = np.tile(searched, sides.shuffles + 1), np.tile(held_back, sides.shuffles + 1)
    else:
        controls = len(matched.strata) - inputs
        is_new = ~among(inputs, inputs + controls).copies() if controls and copies.mean() > _FEW_COPIES else True
        searched = np.append(searched, sides.searched[inputs:] & is_new)
        held_back = np.append(held_back, sides.held_back[inputs:] & is_new)
    return sides._replace(searched=searched, held_back=held_back), float(copies.mean())


def laid_out(letters: Letters, pieces: Pieces) -> Letters:
    """Each piece as a record."""
    stops = (pieces.lengths + 1).cumsum() - 1
    spans = zip(pieces.starts.tolist(), pieces.stops.tolist(), strict=True)
    end, view = bytes([RECORD_END]), letters.codes.data
    codes = np.frombuffer(end.join([*(view[start:stop] for start, stop in spans), b""]), np.uint8)
    return Letters(codes, stops - pieces.lengths, stops)


def _searched_inputs(matched: Matched, random: np.random.Generator) -> Bools:
    pieces = matched.pieces.take(np.arange(matched.inputs))
    records = np.unique(matched.letters.starts.searchsorted(pieces.starts, "right"), return_inverse=True)[1]
    units = records if records.max() + 1 >= _MANY_RECORDS else np.arange(matched.inputs)
    share = min(1 - _HELD_BACK, _SEARCHED_LETTERS / pieces.lengths.sum())
    return np.asarray(random.permutation(units.max() + 1)[units] < share * units.max())


def _few_controls(matched: Matched, to_an_input: int, random: np.random.Generator) -> Bools:
    """All the input's pieces, and in each stratum at most so many of the control's for each."""
    strata = matched.strata[matched.inputs :]
    order: Ints = (strata + random.random(len(strata))).argsort(kind="stable")
    ranks = np.empty_like(order)
    ranks[order] = np.arange(len(order)) - strata[order].searchsorted(strata[order])
    return np.append(np.ones(matched.inputs, bool), ranks < to_an_input * matched.sizes()[1][strata])
