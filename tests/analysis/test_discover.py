import gzip
import itertools
from pathlib import Path

import numpy as np
import pytest
from Bio import motifs
from scipy.stats import hypergeom

import spatt
from spatt.motifs import sides
from spatt.motifs.likeness import consensus, similarities
from spatt.motifs.scans import NO_SITE, best_sites, packed, seed_sums

ROOT = Path(__file__).parents[2]
GENOME = "".join(gzip.decompress((ROOT / "examples/ecoli_k12.fa.gz").read_bytes()).decode().split("\n")[1:]).upper()
TWO_PARTS = "TTGACA" + "N" * 17 + "TATAAT"
LONG = "GATTCGCAAGTCCATAGGCTTACG"


def turned(word):
    return word[::-1].translate(str.maketrans("ACGT", "TGCA"))


def windows(seed, *planted, inputs=400, both=True):
    """Two sets of random windows of a real genome. Each word is in a share of the first, with a few changes."""
    random = np.random.default_rng(seed)
    texts = [GENOME[100 * at : 100 * at + 100] for at in random.choice(len(GENOME) // 100, 3 * inputs, replace=False)]
    free = iter(range(inputs))
    for word, share in planted:
        for record in itertools.islice(free, round(share * inputs)):
            site = "".join(
                random.choice(list("ACGT")) if each == "N" or random.random() < 0.05 else each for each in word
            )
            site, at = turned(site) if both and record % 2 else site, random.integers(100 - len(word))
            texts[record] = texts[record][:at] + site + texts[record][at + len(word) :]
    return [
        spatt.Text("".join(f">{at}\n{text}\n" for at, text in enumerate(each)))
        for each in (texts[:inputs], texts[inputs:])
    ]


def holds(pattern, word):
    """Whether the consensus has all the word's letters, on either strand, and few more."""
    return len(pattern) <= len(word) + 3 and any(
        all(ours in ("N", found) for ours, found in zip(each, pattern[shift:], strict=False))
        for each in (word, turned(word))
        for shift in range(len(pattern) - len(word) + 1)
    )


@pytest.mark.parametrize("word", ["TGACGTAGTC", TWO_PARTS, LONG])
def test_a_motif_in_a_twentieth_of_the_records_comes_whole_and_once(word):
    own, control = windows(1, (word, 0.05), inputs=1000)
    table = spatt.discover(own, control=control)
    assert table.rows == 1 and holds(table["pattern"][0], word), table["pattern"]
    assert 28 <= table["observed"][0] <= 75


def test_two_motifs_come_in_order_against_shuffles():
    table = spatt.discover(windows(2, (LONG, 0.15), ("TGACGTAGTC", 0.4))[0], top=2)
    assert holds(table["pattern"][0], "TGACGTAGTC") and holds(table["pattern"][1], LONG)
    assert list(table) == ["pattern", "width", "observed", "other", "ratio", "score", "pvalue", "evalue"]


def test_random_windows_hold_nothing():
    pvalues = [spatt.discover(own, control=control, top=1)["pvalue"][0] for own, control in map(windows, range(8))]
    assert min(pvalues) > 0.005 and np.median(pvalues) > 0.2
    own, control = windows(0)
    assert spatt.discover(own, control=control).rows == 0


def test_the_p_value_is_fisher_s_on_the_records_held_back(monkeypatch):
    seen, word = {}, "GATTACCAGCGT"
    random = np.random.default_rng(0)
    # Every record has the same letters, so there is one stratum; and the word's letters are among them.
    texts = ["".join(random.permutation(list("ACGT" * 3))) for _ in range(600)]
    texts = [
        text[:6] + (word if at < 60 else "".join(random.permutation(list("ACGT" * 3)))) + text[6:]
        for at, text in enumerate(texts)
    ]
    plain = sides.with_control
    monkeypatch.setattr(sides, "with_control", lambda *given: seen.setdefault("sides", plain(*given)))
    own, control = (spatt.Text("".join(f">r\n{text}\n" for text in each)) for each in (texts[:200], texts[200:]))
    table = spatt.discover(own, control=control, top=1)
    held = seen["sides"].held_back
    assert (
        table["pattern"][0] in (word, turned(word))
        and table["other"][0] == 0
        and not (held & seen["sides"].searched).any()
    )
    sites = held[:60].sum()
    assert table["pvalue"][0] == pytest.approx(hypergeom.sf(sites - 1, held.sum(), sites, held[:200].sum()), rel=1e-5)


def test_one_strand_keeps_a_motif_s_direction():
    own, control = windows(3, ("TTGTAAATAC", 0.2), both=False)
    assert "UUGUAAAUAC" in spatt.discover(own, control=control, alphabet="rna")["pattern"][0]
    assert "TTGTAAATAC" in spatt.discover(own, control=control, alphabet="tgca", one_strand=True)["pattern"][0]


def test_what_is_saved_is_named_read_back_and_the_same_each_time(tmp_path):
    own, control = windows(4, ("GATGATGTCAT", 0.3))
    options = {"control": control, "top": 1, "known": ROOT / "tests/data/few.jaspar"}
    table = spatt.discover(own, save=tmp_path / "a.meme", plot=tmp_path / "a.svg", threads=1, **options)
    spatt.discover(own, save=tmp_path / "b.meme", threads=3, **options)
    assert (tmp_path / "a.meme").read_bytes() == (tmp_path / "b.meme").read_bytes()
    assert (table["name"][0], table["known"][0]) == ("JUND", "MA0492.2") and "JUND" in (tmp_path / "a.svg").read_text()
    with open(tmp_path / "a.meme") as stream:
        (motif,) = motifs.parse(stream, "minimal")
    assert "GATGATGTCAT" in str(motif.consensus) and motif.num_occurrences == table["observed"][0]
    counted = spatt.count(own, pattern_files=tmp_path / "a.meme", both_strands=True, presence=True)
    assert counted["observed"][0] == pytest.approx(120, abs=15)


def test_too_little_to_search_is_refused_and_nothing_is_written(tmp_path):
    with pytest.raises(spatt.DataError, match="at least 10 records"):
        spatt.discover(spatt.Text("ACGT" * 50), save=tmp_path / "a.meme")
    assert not list(tmp_path.iterdir())
    assert spatt.discover(spatt.Text(">r\nACG\n>s\n\n" * 20), top=2).rows == 0


def test_the_scans_agree_with_a_plain_search():
    random = np.random.default_rng(5)
    pieces = [random.choice([0, 1, 2, 3, 254], size, p=[0.24] * 4 + [0.04]) for size in random.integers(0, 60, 40)]
    codes = np.concatenate([np.append(each, 255) for each in pieces]).astype(np.uint8)
    text = packed(codes, np.cumsum([0, *(len(each) + 1 for each in pieces)]))
    scores, background = random.integers(-300, 0, (7, 4)), random.integers(-200, 0, len(codes))
    best = best_sites(text, np.append(0, background.cumsum()), scores, True)
    holders = np.zeros(4**5)
    for piece, start, found in zip(pieces, text.bounds, best.scores, strict=False):
        words = {at: piece[at : at + 7] for at in range(len(piece) - 6) if piece[at : at + 7].max() < 4}
        plain = [
            scores[range(7), each].sum() - background[start + at : start + at + 7].sum()
            for at, word in words.items()
            for each in (word, 3 - word[::-1])
        ]
        assert found == max(plain, default=NO_SITE)
        holders[list({word[[0, 1, 2, 5, 6]] @ 4 ** np.arange(5)[::-1] for word in words.values()})] += 1
    assert seed_sums(text, np.ones((40, 3)), 3, 2, 2, np.arange(4**5))[:, 0].tolist() == holders.tolist()


def test_consensus_and_similarity():
    matrix = np.array([[0.9, 0, 0, 0.1], [0.5, 0, 0.5, 0], [0.3, 0.2, 0.25, 0.25], [0, 0.3, 0.3, 0.4], [0, 1, 0, 0]])
    assert consensus(matrix) == "ARNBC"
    longer = np.vstack([np.full((3, 4), 0.25), matrix[::-1, ::-1]])
    assert similarities(matrix, [longer], both=True) == pytest.approx([1])
    assert similarities(matrix, [longer])[0] < 0.7


@pytest.mark.parametrize("has_control", [False, True])
@pytest.mark.parametrize("shifts", [(0, 0, 0), (0, 7, 15), (0, 20, 40, 60, 80)], ids=str)
def test_a_record_s_twin_does_not_confirm_what_the_search_learnt_from_it(shifts, has_control):
    letters = "".join(np.random.default_rng(0).choice(list("ACGT"), 80_000))
    texts = [letters[at + shift :][:100] for at in range(0, 20_000, 100) for shift in shifts]
    own = spatt.Text("".join(f">{at}\n{turned(text) if at % 2 else text}\n" for at, text in enumerate(texts)))
    control = [spatt.Text(f">control\n{letters[21_000:]}\n")] * has_control
    with pytest.warns(spatt.SpattWarning, match="mostly repeat another"):
        assert spatt.discover(own, control=control).rows == 0
