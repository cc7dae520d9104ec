"""The three formats that -U reads."""

import json
from pathlib import Path

import numpy as np
import pytest
from model_support import DNA, blocks_of, fasta, fit, fitter_for, random_dna

import spatt
from spatt.errors import DataError, UsageError
from spatt.models.formats.reading import read_model
from spatt.models.formats.storage import model_text
from spatt.models.formats.tables import stationary_text
from spatt.models.formats.writing import save_model
from spatt.models.model import terms_of
from spatt.sequences.alphabet import parse_alphabet

STORED = Path(__file__).parent / "version1"
AB = parse_alphabet("ab")
RECORDS = fasta({"a#1": random_dna(900, 0, "AACGTT"), 'b"é': "ACG" * 30 + random_dna(500, 1, "ACCGGT")})
KINDS = {
    "uniform": {"order": -1},
    "full": {"order": 1},
    "vlmc": {"order": 2, "kind": "vlmc"},
    "pmm": {"order": 2, "kind": "pmm"},
    "mtd": {"order": 2, "kind": "mtd"},
    "phases": {"order": 0, "phases": 3},
    "file": {"order": 0, "fit": "file"},
    "record": {"order": 0, "fit": "record"},
    "gc": {"order": 0, "fit": "gc"},
    "pieces": {"order": 0, "pieces": STORED / "pieces.bed"},
    "drift": {"order": 1, "drift": 2},
}


def read(folder, text, alphabet=AB, order=None):
    (folder / "model").write_bytes(text.encode())
    return read_model(folder / "model", alphabet, order)


@pytest.mark.parametrize("name", KINDS)
def test_a_saved_model_comes_back_to_the_last_bit(name, tmp_path):
    fitted = fit(RECORDS, **KINDS[name])
    model = fitted.model(fitted.order)
    save_model(model, DNA, tmp_path / "model")
    for path, tolerance in ((tmp_path / "model", 0), (STORED / f"{name}.model", 1e-5)):
        loaded = fit(RECORDS, model_file=path)
        again = loaded.model(loaded.order)
        assert again[:3] == model[:3]
        assert list(again.labels) == list(model.labels)
        for one, other in zip(again.chains, model.chains, strict=True):
            assert abs(terms_of(one) - terms_of(other)).max() <= tolerance
        assert "".join(model_text(again, DNA)) == path.read_text()
        for block in blocks_of(RECORDS):
            assert np.array_equal(loaded.layout.chains_in(block), fitted.layout.chains_in(block))


@pytest.mark.parametrize("format", ["spatt", "meme"])
def test_other_formats_hold_the_same_chain(format, tmp_path):
    model = fit(random_dna(2000, 0, "ACT"), order=2).model(2)
    save_model(model, DNA, tmp_path / "model", format)
    again = read_model(tmp_path / "model", DNA).chains[0]
    assert again.word_probabilities(4) == pytest.approx(model.chains[0].word_probabilities(4), rel=1e-13)


@pytest.mark.parametrize(
    "text",
    [
        "0.4\t0.6\t\n0.1\t0.9\t\n# end of file\n",
        "\ufeff# alphabet = {ab}\r\n\r\n; note\r .4, .6 # first\r1e-1;9e-1",
        "0.402 0.603\n0.0995 0.8955\n",
        "# order 0\na 0.5\nb 0.5\n# order 1\nBB 0.45\nba 0.05\naa 0.2\nab 0.3\n",
    ],
)
def test_files_as_people_save_them(text, tmp_path):
    chain = read(tmp_path, text).chains[0]
    assert chain.transitions == pytest.approx(np.array([[[0.4, 0.6], [0.1, 0.9]]]))
    assert [float(line) for line in list(stationary_text(chain, AB))[1:]] == pytest.approx([1 / 7, 6 / 7])


def test_lower_orders_of_meme_and_unseen_rows_of_spatt(tmp_path):
    assert read(tmp_path, "a .3\nb .7\naa .1\nab .2\nba .2\nbb .5", order=0).chains[0].transitions[0, 0, 0] == 0.3
    assert read(tmp_path, "0 0\n1 0\n0 1\n0 0").chains[0].stationary.tolist() == [[0, 0.5, 0.5, 0]]


HEAD = "spatt-model 1\nalphabet ab\nkind full\norder 0\nphases 1\ndrift 1\nparameters 2\nfit none\n"
HEAD += f"table {json.dumps(['', ''])}\n0 1 - .3 .7\n"


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (".5 .5\n.5 .5\n.5 .5\n", "line 3: the file ends after 3 rows"),
        ("# c\n.5 .5\n-.1 1.1\n", "line 3: -.1 is not a probability"),
        (".5 .5\n.5 .6\n", "line 2: the row sums to 1.1"),
        (".5 .5\n0 0\n", "line 2: the row sums to 0"),
        (".5 .5\n.5 nan\n", "line 2: 'nan' is not a number"),
        ("0,5 0,5\n", "line 1: .* decimal point"),
        (".25 .25 .25 .25\n", "line 1: 4 numbers for the 2 letters"),
        ("# alphabet = {ba}\n.5 .5\n", "line 1: .* give -a 'ba'"),
        ("1 0\n0 1\n", "2 sets of contexts that it never leaves"),
        ("a .5\nb .5\naa .5\nab .5\n", "line 4: only 2 of the 4"),
        ("a .5\na .5\n", "line 2: a is there twice"),
        ("a .5\nc .5\n", "line 2: 'c' is neither"),
        (">x\nab\n", "--background"),
        ("# only\n", "no model"),
        ("spatt-model 3\n", "line 1: .* upgrade"),
        (HEAD + "1 1 - .1 -.1\n", "line 11: .* cut short"),
        (HEAD + "1 1 - .4 -.4\nend\n", "line 10: .* negative"),
        (HEAD + "1 1 - .1 .1\nend\n", "line 11: .* sum to 0"),
        (HEAD + "end\n", "line 11: the row that begins '1 1 -'"),
        (HEAD.replace("alphabet ab", "alphabet dna"), "line 2: .* give -a 'dna'"),
    ],
)
def test_bad_files(text, cause, tmp_path):
    with pytest.raises(DataError, match=cause):
        read(tmp_path, text)


def test_a_given_model_must_suit_the_run():
    with pytest.raises(UsageError, match="order 1; leave out -m 2"):
        fitter_for(model_file=STORED / "full.model", order=2)
    with pytest.raises(DataError, match="no table for record 'c'"):
        fit(">c\nACGT", model_file=STORED / "record.model")
    with pytest.raises(DataError, match="no table for file '2'"):
        fit("ACGT", "ACGT", model_file=STORED / "file.model")
    with pytest.raises(DataError, match="no record is named"):
        fit(">c\nACGT", model_file=STORED / "pieces.model")


@pytest.mark.parametrize("choice", [{}, {"fit": "all", "start": "stationary"}])
def test_a_stored_model_of_version_2_gives_the_numbers_of_its_fit(choice):
    folder = STORED.with_name("version2")
    fitted, stored = (
        spatt.exact(folder / "reads.fa", length=3, sort="none", **choice, **model)
        for model in ({"order": 1}, {"model_file": folder / "auto.model"})
    )
    assert stored["expected"] == pytest.approx(fitted["expected"], rel=1e-6)
    assert stored["pvalue"] == pytest.approx(fitted["pvalue"], rel=1e-5)
