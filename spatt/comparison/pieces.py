"""The pieces that a null shuffles: records, or parts of long ones."""

from typing import NamedTuple

import numpy as np

from spatt.arrays import Bools, Ints
from spatt.comparison.letters import Letters, evenly_spread

LONGEST_PIECE = 1000  # a guess: about a gene, beyond which letters depend little on each other
FEW_RECORDS = 8  # a guess: so many whole records give no p-value that survives the correction for all words
CLASSES_PER_DOUBLING = 4  # a guess: lengths within 19% may be alike

_BULK = 0.9  # a guess: records beyond this share of the letters, such as plasmids, do not make a genome many
_LONGEST_WINDOW = 32_000  # a guess: longer records are taken for a genome, and not for a sample of one
_SURPLUS = 2  # a guess: each length keeps up to twice its share of the control whole
_PIECES_IN_A_STRETCH = 32  # long records are cut in stretches, all at once
_FEW = 0.05  # a guess at the share of letters or pieces that can be overlooked


class Pieces(NamedTuple):
    """Intervals of an array of codes, in order and apart. Codes from `split` on are the other side's."""

    starts: Ints
    stops: Ints
    split: int
    by_end: bool = False  # an occurrence is the piece's if it ends there; otherwise it must lie wholly inside

    @property
    def lengths(self) -> Ints:
        return self.stops - self.starts

    def take(self, chosen: Bools | Ints) -> "Pieces":
        return self._replace(starts=self.starts[chosen], stops=self.stops[chosen])


def uncut_records(letters: Letters) -> Pieces:
    return Pieces(letters.starts, letters.stops, len(letters.codes))


def are_few(letters: Letters) -> bool:
    """Whether too few records hold the bulk of the letters for a test of whole ones."""
    return bool(np.sort(letters.lengths)[-FEW_RECORDS:].sum() >= _BULK * letters.lengths.sum())


def cut_records(letters: Letters, longest: int = LONGEST_PIECE) -> Pieces:
    """Each record, or the fewest equal parts of it that are no longer than `longest`."""
    parts = -(-letters.lengths // longest)
    record, rank = _enumerated(parts)
    starts, lengths = letters.starts[record], letters.lengths[record]
    return Pieces(
        starts + lengths * rank // parts[record], starts + lengths * (rank + 1) // parts[record], len(letters.codes)
    )


def length_classes(lengths: Ints, per_doubling: int = CLASSES_PER_DOUBLING) -> Ints:
    classes: Ints = (np.log2(np.maximum(lengths, 1)) * per_doubling).astype(np.int64)
    return classes


def trimmed_to(pieces: Pieces, control: Letters) -> Pieces:
    """If the control's records are too short to match many of the pieces, only the middles of those."""
    ranked = np.sort(control.lengths)[::-1]
    longest = ranked[np.searchsorted(ranked.cumsum(), _FEW * ranked.sum())]
    excess = np.maximum(pieces.lengths - longest, 0)
    if np.count_nonzero(excess) <= 2 * _FEW * len(excess):
        return pieces
    return pieces._replace(starts=pieces.starts + excess // 2, stops=pieces.stops - (excess + 1) // 2)


def cut_like(control: Letters, wanted: Ints, longest: int) -> Pieces:
    """Pieces of the control with lengths like those `wanted`. Records that have such lengths stay whole."""
    wanted = np.sort(wanted)
    own = cut_records(control, longest)
    classes, own_classes = length_classes(wanted), length_classes(own.lengths)
    first, stop = classes.searchsorted(own_classes), classes.searchsorted(own_classes, "right")
    is_like = (stop > first) & (wanted[np.minimum(first, len(wanted) - 1)] <= own.lengths)
    is_like &= own.lengths <= wanted[stop - 1]
    # A part of a chromosome is no better than any other cut, and keeping some would waste those between them.
    is_like &= control.lengths[control.stops.searchsorted(own.starts)] <= _PIECES_IN_A_STRETCH * longest
    copies = wanted.searchsorted(own.lengths, "right") - wanted.searchsorted(own.lengths)
    _, kinds, supplies = np.unique(own.lengths, return_inverse=True, return_counts=True)
    due, supply = np.maximum(copies, 1) * (own.lengths.sum() / wanted.sum()), supplies[kinds]
    is_like &= evenly_spread(np.arange(len(due))) * supply < _SURPLUS * (due + 1)
    kept, rest = own.take(is_like), own.take(~is_like)
    starts, stops = _cut(_rejoined(rest), wanted)
    starts, stops = np.concatenate([kept.starts, starts]), np.concatenate([kept.stops, stops])
    return Pieces(starts, stops, 0).take(starts.argsort())


def thinned(pieces: Pieces, control: Letters, inputs: int) -> Pieces:
    """If the control is a sample of fewer windows than there are `inputs`, only a few pieces from across each.

    With k pieces from each of R records, a correlation r within records multiplies the variance by
    1 + r (k - 1) n / (k R + n), for n inputs. The k that is chosen keeps that under 1 + r.
    """
    lengths = control.lengths
    if lengths[lengths <= _LONGEST_WINDOW].sum() < _BULK * lengths.sum() or are_few(control):
        return pieces
    parts = np.unique(control.stops.searchsorted(pieces.starts), return_counts=True)[1]
    if len(parts) >= inputs:
        return pieces
    most, (record, rank) = 2 * inputs // (inputs - len(parts)), _enumerated(parts)
    return pieces.take(rank * most % parts[record] < most)


def _rejoined(pieces: Pieces) -> Pieces:
    """Neighbouring parts of a record as one."""
    opens = np.ones(len(pieces.starts), bool)
    opens[1:] = pieces.starts[1:] != pieces.stops[:-1]
    return pieces._replace(starts=pieces.starts[opens], stops=pieces.stops[np.roll(opens, -1)])


def _cut(pieces: Pieces, wanted: Ints) -> tuple[Ints, Ints]:
    """Cut from each piece's start, again and again, one of the wanted lengths that still fit."""
    stretch = _PIECES_IN_A_STRETCH * int(wanted[-1])
    piece, rank = _enumerated(-(-pieces.lengths // stretch))
    at = pieces.starts[piece] + rank * stretch
    ends = np.minimum(at + stretch, pieces.stops[piece])
    starts, stops, drawn = [at[:0]], [at[:0]], 0
    while (roomy := ends - at >= wanted[0]).any():
        at, ends = at[roomy], ends[roomy]
        draws = evenly_spread(np.arange(drawn, drawn := drawn + len(at)))
        starts.append(at)
        stops.append(at := at + wanted[(draws * wanted.searchsorted(ends - at, "right")).astype(np.int64)])
    return np.concatenate(starts), np.concatenate(stops)


def _enumerated(sizes: Ints) -> tuple[Ints, Ints]:
    """For groups of these sizes, each member's group and its rank there."""
    groups = np.repeat(np.arange(len(sizes)), sizes)
    return groups, np.arange(len(groups)) - (sizes.cumsum() - sizes)[groups]
