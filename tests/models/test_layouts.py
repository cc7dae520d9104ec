"""Which chain draws which letter, and what it is fitted on."""

import numpy as np
import pytest
from model_support import DNA, blocks_of, count, fasta, fit, fitter_for, random_dna

from spatt import exact
from spatt.counting.segments import SegmentFinder
from spatt.errors import DataError, UsageError
from spatt.models.fit.choice import gc_is_mixed
from spatt.models.heterogeneous.gc import GcCensus
from spatt.models.heterogeneous.pieces import read_pieces
from spatt.sequences import sources
from spatt.sequences.circular import circular
from spatt.sequences.sources import Text
from spatt.sequences.units import Windows, read_units


def stretches_of(layout, blocks):
    """Each segment's record, offset and stretches."""
    finder = SegmentFinder(4)
    for block in blocks:
        segments = finder.ending_in(block)
        for record, offset, length, place in zip(*segments[:3], layout.places(segments, block), strict=True):
            yield record, offset, layout.stretches(place, length)


def bed(folder, text):
    (folder / "pieces.bed").write_bytes(text.encode())
    return folder / "pieces.bed"


@pytest.mark.parametrize("seed", range(24))
def test_chains_and_counts_follow_the_labels(seed, tmp_path, monkeypatch):
    random = np.random.default_rng(seed)
    monkeypatch.setattr(sources, "CHUNK", int(random.integers(5, 90)))
    records = [random_dna(length, [seed, n], "ACGT" * 3 + "N") for n, length in enumerate([70, 0, 1, 33, 50])]
    grouping, phases = [None, "file", "record"][seed % 3], 1 + seed % 4
    marks, lines = [[""] * len(record) for record in records], []
    for record in (0, 3) if seed % 2 or not grouping else ():
        cuts = sorted(random.choice(len(records[record]) + 1, 6, replace=False))
        for start, end in zip(cuts[:-1], cuts[1:], strict=True):  # noqa: RUF007
            if label := random.choice(["x", "y z", ""]):
                marks[record][start:end] = [label] * (end - start)
                lines.insert(0, f"r{record}\t{start}\t{end}\t{label}\n")
    text = fasta(records)
    blocks = blocks_of(text[: text.index(">r3")], text[text.index(">r3") :])
    fitter = fitter_for(order=2, phases=phases, fit=grouping, pieces=bed(tmp_path, "".join(lines)) if lines else None)
    counted = fitter.count(blocks, 2)

    def chain(record, position):
        group = {None: "", "file": "12"[record >= 3], "record": f"r{record}"}[grouping]
        return counted.labels.index((group, marks[record][position]))

    for order in range(3):
        expected = np.zeros_like(counted.samples(order).counts)
        for record, letters in enumerate(records):
            for end in range(order, len(letters)):
                if "N" not in (word := letters[end - order : end + 1]):
                    expected[chain(record, end), 0, end % phases] += count([word], order)[0]
        assert (counted.samples(order).counts == expected).all()
    for record, offset, stretches in stretches_of(counted.layout, blocks):
        found = [stretch.chain for stretch in stretches for _ in range(stretch.length)]
        assert found == [chain(int(record), offset + step) for step in range(len(found))]
        assert records[record][offset:].split("N")[0] == records[record][offset : offset + len(found)]


def test_drifting_positions_run_along_each_record():
    records = ["ACGTNNACGT", "ACGTACGTAC", "ACNGT"]
    blocks = blocks_of(fasta(records))
    layout = fitter_for(drift=1).from_blocks(blocks).layout
    for record, offset, (stretch,) in stretches_of(layout, blocks):
        assert stretch.increment == 2 / len(records[record])
        assert stretch.position == pytest.approx((2 * offset + 1) / len(records[record]) - 1)


def test_windows_keep_their_place_in_the_record(tmp_path):
    letters = random_dna(100, 0)
    fitter = fitter_for(order=0, pieces=bed(tmp_path, "r0\t10\t50\tx\nr0\t60\t100\tx\nother\t0\t5\tx\n"))
    blocks = list(list(read_units([Text(fasta([letters]))], DNA, Windows(40, 40), history=3))[1].blocks)
    background = fitter.fit(fitter.training_counts(blocks, is_whole_input=False)).at(0)
    ((_, _, stretches),) = stretches_of(background.layout, blocks)
    assert [stretch.length for stretch in stretches] == [10, 10, 20]
    inside = count([letters[40:50], letters[60:80]], 0) / 30
    assert (background.chains[stretches[2].chain].transitions == inside).all()
    with pytest.raises(DataError, match="line 3: no record is named 'other'"):
        fitter.finish()
    ((_, _, (stretch,)),) = stretches_of(fitter_for(drift=1).from_blocks(blocks).layout, blocks)
    assert stretch[1:] == pytest.approx((40, -0.975, 0.05))


def test_circles_are_fitted_round_their_ends():
    records = [random_dna(60, 0), random_dna(50, 1)]
    background = fitter_for(fit="record").from_blocks(list(circular(blocks_of(fasta(records)), 3))).at(1)
    for chain, letters in zip(background.chains, records, strict=True):
        assert chain.word_probabilities(2).ravel() * len(letters) == pytest.approx(
            count([letters + letters[0]], 1).ravel()
        )


def test_records_too_short_for_the_order_still_get_a_chain():
    chains = fit(fasta([random_dna(200, 0), "AC", "NNN"]), order=3, fit="record").at(3).chains
    assert [chain.word_probabilities(1)[0, 2] > 0 for chain in chains] == [True, False, True]


def peaks(records, spread, seed=0):
    random = np.random.default_rng(seed)
    is_strong = random.random((records, 200)) < random.normal(0.5, spread, (records, 1))
    letters = np.frombuffer(b"ATCG", np.uint8)[2 * is_strong + random.integers(0, 2, is_strong.shape)]
    return [row.tobytes().decode() for row in letters]


@pytest.mark.parametrize(("spread", "bins"), [(0, {1, 2, 3}), (0.1, set(range(5, 10)))])
def test_gc_bins_expect_what_the_records_hold(spread, bins):
    records = peaks(5000, spread)
    blocks = blocks_of(fasta(records))
    background = fitter_for(fit="gc").from_blocks(blocks).at(1)
    assert len(background.chains) in bins
    chances = [chain.word_probabilities(6)[0] for chain in background.chains]
    expected = sum(chances[stretch.chain] * 195 for _, _, (stretch,) in stretches_of(background.layout, blocks))
    observed = fitter_for().count(blocks, 5).samples(5).counts.ravel()
    assert np.mean((observed - expected) ** 2 / expected) < 1.08


@pytest.mark.parametrize(("spread", "is_mixed"), [(0.1, True), (0.01, False), (0, False)])
def test_a_mixed_set_is_told_whatever_the_order_of_its_blocks(spread, is_mixed, monkeypatch):
    monkeypatch.setattr(sources, "CHUNK", 5000)
    census = GcCensus(DNA)
    for block in reversed(blocks_of(fasta(peaks(5000, spread)))):
        census.add(block)
    assert gc_is_mixed(census, 1) == is_mixed
    assert census.spread()[1:] == pytest.approx((0.5, spread**2), abs=0.003 if spread > 0.05 else 0.001)


def test_a_background_lends_its_bins():
    background = Text(fasta([random_dna(3000, 0, "AATTCG"), random_dna(3000, 1, "ATCCGG")]))
    blocks = blocks_of(fasta(["GGCCGA", "ATATAC"]))
    found = fitter_for(order=0, fit="gc", background=[background]).from_blocks(blocks).at(0)
    shares = [
        found.chains[each.chain].transitions[0, 0, 1:3].sum() for _, _, (each,) in stretches_of(found.layout, blocks)
    ]
    assert shares == pytest.approx([2 / 3, 1 / 3], abs=0.03)


def test_bed_as_people_save_it(tmp_path):
    clean = read_pieces(bed(tmp_path, "a\t0\t5\tx\na\t5\t9\ty\n"))
    saved = "\ufefftrack name=t\r\n# c\r\n\r\na  5 9 y 0 +\r\na\t0\t5\tx \t\t"
    assert [piece[:3] for piece in read_pieces(bed(tmp_path, saved)).of_record["a"]] == [
        p[:3] for p in clean.of_record["a"]
    ]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("r0\t0\t5\tx\nr0\t4\t8\ty\n", "line 2: the piece overlaps that of line 1"),
        ("r0\t0\t5\tx\nchr1\t0\t5\tx\n", "line 2: no record is named 'chr1'"),
        ("r0\t0\t11\tx\n", "line 1: the piece ends at 11, but 'r0' has 10"),
        ("r0\t5\t5\tx\n", "line 1: the end must come after"),
        ("r0\t0\t5\n", "line 1: the piece has no label"),
        ("chrom\tstart\tend\tname\n", "line 1: BED has"),
        ("# nothing\n", "no piece"),
    ],
)
def test_bad_pieces(text, cause, tmp_path):
    with pytest.raises(DataError, match=cause):
        fit(">r0\nACGTACGTAC", pieces=bed(tmp_path, text))


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"drift": 1, "pieces": "x"}, "use one of them"),
        ({"drift": 1, "kind": "mtd"}, "vlmc or pmm"),
        ({"background": "x", "fit": "record"}, "--fit gc"),
        ({"model_file": "x", "symmetric": True}, "leave one of them out"),
        ({"model_file": "x", "order": "max"}, "-U gives the order"),
        ({"order": -1, "pseudocount": 1}, "nothing to fit"),
        ({"order": -2}, "not an order"),
        ({"order": 20}, "limit"),
        ({"pseudocount": float("nan")}, "must be 0, or"),
        ({"alphabet": "protein", "symmetric": True}, "complement"),
        ({"alphabet": "[ag][ct]", "fit": "gc"}, "tells G and C"),
    ],
)
def test_options_without_a_meaning(options, cause):
    with pytest.raises(UsageError, match=cause):
        exact(Text("ACGT"), patterns="a", **options)
