"""Random sequences in the shape of given ones: the same records, lengths and gaps."""

from collections.abc import Iterable, Iterator

import numpy as np

from spatt.arrays import Codes, Indices, Ints
from spatt.models.background import Background, DriftingChain
from spatt.models.heterogeneous.layouts import Patchwork
from spatt.models.model import terms_of
from spatt.models.simulate.draw import draw_letters, shuffle_segments, spell_fasta, uniforms
from spatt.sequences.alphabet import Alphabet
from spatt.sequences.blocks import GAP, RECORD_END, Block

_STARTS_KEY = 1 << 62  # sets the segments' starts apart from the letters in a key's stream


class Drawer:
    """Draws from a background. If `keeps_starts`, each segment keeps its first `order` letters."""

    def __init__(self, background: Background, keeps_starts: bool) -> None:
        self._background = background
        self._kept = background.order if keeps_starts else 0
        terms = np.array([terms_of(chain) for chain in background.chains])
        chains, count, phases, self._contexts, letters = terms.shape
        terms = terms.reshape(chains, count, -1, letters).transpose(0, 2, 3, 1)
        self._limits = np.ascontiguousarray(terms.cumsum(axis=2))
        # Rounding must not leave room for a letter that cannot come.
        self._limits[:, :, :-1, 0][terms[:, :, :0:-1, 0].cumsum(axis=2)[..., ::-1] == 0] = 2
        self._onward = _onward(phases, self._contexts, letters)
        self._dna_rows = np.zeros(0, np.int64)
        if (chains, count, letters) == (1, 1, 4) and background.order:
            scaled = np.ceil(self._limits[0, :, :3, 0] * 2.0**53).astype(np.int64)
            self._dna_rows = np.column_stack([scaled, 4 * self._onward[0]]).ravel()

    def __call__(self, blocks: Iterable[Block], key: int) -> Iterator[Block]:
        """The blocks with their letters drawn anew, from the random stream of `key`, which is below 2^63."""
        layout = self._background.layout
        state = length = 0
        for block in blocks:
            codes = block.codes[block.lead :].copy()
            chains, positions = np.zeros(0, np.int64), np.zeros(0)
            if len(self._background.chains) > 1:
                chains = layout.chains_in(block)
            if isinstance(layout, Patchwork) and layout.drifts:
                positions = layout.positions_in(block)[0]
            firsts, phases = _segment_starts(codes, block.offset, length > 0, self._background.phases)
            places = [phases, *(each[firsts] if len(each) else 0 * firsts for each in (chains, positions))]
            starts = self._starts(np.array(places, float), uniforms(key + _STARTS_KEY, firsts))
            tables = self._limits, self._dna_rows, *self._onward
            state, length = draw_letters(codes, key, *tables, chains, positions, starts, self._kept, state, length)
            key += len(codes)
            yield block._replace(codes=codes, lead=0)

    def _starts(self, places: np.ndarray, chances: np.ndarray) -> Ints:
        """A stationary state for each column of phase, chain and position."""
        starts: Ints = places[0].astype(np.int64) * self._contexts
        if self._kept or self._contexts == 1 or not len(starts):
            return starts
        ranked = np.lexsort(places)
        for alike in np.split(ranked, np.flatnonzero(np.diff(places[:, ranked]).any(axis=0)) + 1):
            phase, number, position = places[:, alike[0]]
            chain = self._background.chains[int(number)]
            law = (chain.at(position) if isinstance(chain, DriftingChain) else chain).stationary[int(phase)].cumsum()
            starts[alike] += np.searchsorted(law, chances[alike] * law[-1], "right")
        return starts


def _segment_starts(codes: Codes, offset: int, is_inside: bool, phases: int) -> tuple[Ints, Ints]:
    """Where segments begin, and in which phase."""
    is_letter = np.append(is_inside, codes < GAP)
    firsts = np.flatnonzero(is_letter[1:] > is_letter[:-1])
    origins = np.append(-offset, np.flatnonzero(codes == RECORD_END) + 1)
    return firsts, (firsts - origins[np.searchsorted(origins, firsts, "right") - 1]) % phases


def _onward(phases: int, contexts: int, letters: int) -> tuple[Indices, int]:
    """The kernels' `onward` and `mask`."""
    phase, context = np.divmod(np.arange(phases * contexts, dtype=np.intc), contexts)
    return (phase + 1) % phases * contexts + context * letters % contexts, -1 if contexts > 1 else 0


def shuffled(blocks: Iterable[Block], key: int, letters: int, order: int, phases: int) -> Iterator[Block]:
    """Each segment keeps its first `order` letters and its counts of words of one more, by phase."""
    onward, mask = _onward(phases, letters**order, letters)
    counts, exits = np.zeros((len(onward), letters + 1), np.int64), np.zeros(len(onward), np.intc)
    for block in whole_segments(blocks):
        key = shuffle_segments(block.codes, key, block.offset, order, phases, onward, mask, counts, exits)
        yield block


def whole_segments(blocks: Iterable[Block]) -> Iterator[Block]:
    """Copies of the blocks, cut again so that none ends inside a segment."""
    pending = bytearray()
    for block in blocks:
        codes = block.codes[block.lead :]
        if not pending:
            first = block
        is_break = codes >= GAP
        cut = len(codes) - int(is_break[::-1].argmax()) if is_break.any() else 0
        if cut:
            pending += codes[:cut].data
            # What was pending has no record's end, so this block's names cover it too.
            yield first._replace(codes=np.frombuffer(pending, np.uint8), lead=0, names=block.names)
            ends = np.flatnonzero(codes == RECORD_END)
            offset = cut - int(ends[-1]) - 1 if len(ends) else block.offset + cut
            first = block._replace(record=block.record + len(ends), offset=offset)
            pending = bytearray()
        pending += codes[cut:].data


def fasta_text(blocks: Iterable[Block], alphabet: Alphabet, suffix: str = "") -> Iterator[bytes]:
    """Lines of 60. A gap is N, or X, or `-` if both are letters."""
    gap = next(character for character in "NX-"[not alphabet.is_nucleotide :] if alphabet.code(character) is None)
    spelling = alphabet.letters.ljust(256, gap).encode()
    size = 1 << 22
    for codes, _, _, offset, _, names in blocks:
        first_name = 0
        for start in range(0, len(codes), size):
            part = codes[start : start + size]
            ends = np.flatnonzero(part == RECORD_END)
            last_name = first_name + len(ends) - (part[-1] == RECORD_END)
            headers = [f">{names[index]}{suffix}\n" for index in range(first_name + (offset > 0), last_name + 1)]
            yield spell_fasta(part, offset, spelling, "".join(headers).encode())
            offset = len(part) - int(ends[-1]) - 1 if len(ends) else offset + len(part)
            first_name += len(ends)
