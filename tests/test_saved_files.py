"""Lists, counts and sequences as spreadsheets, R and archives save them, and files given to the wrong option."""

import csv
import io
import itertools
import re
import struct
import subprocess
from pathlib import Path

import pytest
from xopen import xopen

import spatt
from spatt.counting import matches
from spatt.errors import DataError, SpattWarning, UsageError
from spatt.sequences import sources

pytestmark = pytest.mark.filterwarnings("error::spatt.SpattWarning")

LAMBDA = Path(__file__).parents[1] / "examples" / "lambda.fa"


@pytest.fixture
def file(tmp_path):
    def written(content):
        (tmp_path / "file").write_bytes(content.encode() if isinstance(content, str) else content)
        return tmp_path / "file"

    return written


def listed(path, alphabet="dna"):
    source = LAMBDA if alphabet == "dna" else spatt.Text("MKDEL")
    table = spatt.count(source, pattern_files=path, alphabet=alphabet)
    return set(zip(table["pattern"], table["name"], strict=True))


@pytest.mark.parametrize(
    "text",
    [
        "CACGTG\tMYC\na.(2,3)t\t#1\n",
        "CACGTG\tMYC\t12\tremark\na.(2,3)t\t#1\t\t\n",
        ">MYC\nCACGTG\n\n>#1 a remark\r\na.(2,3)t",
        "CACGTG,MYC\na.(2,3)t,#1\n",
        'sep=;\r\nCACGTG;MYC;\r\n;;\r\n"a.(2,3)t";#1;\r\n',
        'Name,Recognition site\nMYC,CACGTG\n"#1","a.(2,3)t"\n',
        'TF\tscore\tMotif\nMYC\t1\tCACGTG\nTF\tscore\tMotif\n"#1"\t2\ta.(2,3)t\n',
        '"","pattern","name"\n"1","CACGTG","MYC"\n"2","a.(2,3)t","#1"\n',
        '"pattern"\t"name"\n"1"\t"CACGTG"\t"MYC"\n"2"\t"a.(2,3)t"\t"#1"\n',
        '"name" "pattern"\n"1" "MYC" "CACGTG"\n"2" "#1" "a.(2,3)t"\n',
        'Table S1,\n,\nmotif,consensus\nMYC,CACGTG\n"#1",a.(2,3)t\n',
    ],
)
def test_a_list(file, text):
    assert listed(file(text)) == {("CACGTG", "MYC"), ("a.(2,3)t", "#1")}


@pytest.mark.parametrize(
    ("text", "alphabet"),
    [
        ("MYC\tCACGTG", "dna"),
        ("GATA1\tWGATAR", "dna"),
        ("EcoRI,G^AATTC", "dna"),
        ("TATA\tTATAWAW\nSRY\tAACAAT", "dna"),
        ("NLS\tPKKKRKV", "protein"),
        ("GLYC\tN[^P][ST]", "protein"),
    ],
)
def test_names_that_come_first(file, text, alphabet):
    with pytest.raises(UsageError, match="line 1: the name seems to come first"):
        listed(file(text), alphabet)
    rows = {tuple(re.split("[\t,]", line)[::-1]) for line in text.splitlines()}
    assert listed(file(("name,pattern\n" if "," in text else "name\tpattern\n") + text), alphabet) == rows


@pytest.mark.parametrize(
    ("text", "alphabet"),
    [("WGATAR\tGATA", "dna"), ("GATC\tDam site", "dna"), ("RGD\tintegrin", "protein"), ("SITE\tmine", "protein")],
)
def test_names_that_could_be_patterns(file, text, alphabet):
    assert listed(file(text), alphabet) == {tuple(text.split("\t"))}


@pytest.mark.parametrize("text", ["gaattc,ggatcc", "gaattc ggatcc", "CACGTG MYC"])
def test_a_line_is_one_pattern(file, text):
    with pytest.raises(UsageError, match="line 1"):
        listed(file(text))


def test_short_lines_of_a_record_are_joined_with_a_warning(file):
    with pytest.warns(SpattWarning, match="joined"):
        assert listed(file(">m1\nGAA\nTTC\n")) == {("GAATTC", "m1")}


@pytest.mark.parametrize(
    ("dialect", "first", "number"),
    [
        ({"quoting": csv.QUOTE_NONNUMERIC}, [""], int),  # R's write.csv
        ({"quoting": csv.QUOTE_NONNUMERIC, "delimiter": " "}, [], int),  # write.table
        ({"delimiter": ";"}, None, "{},0".format),
        ({}, [""], float),  # pandas
        ({}, None, "{:,}".format),
        ({"delimiter": "\t"}, None, "{:.4E}".format),
    ],
)
def test_counts_saved_again(file, dialect, first, number):
    table, text = spatt.count(LAMBDA, length=2), io.StringIO()
    writer = csv.writer(text, **dialect)
    writer.writerow([*(first or []), "pattern", "observed"])
    for row, (word, count) in enumerate(zip(table["pattern"], table["observed"].tolist(), strict=True), 1):
        writer.writerow([str(row)] * (first is not None) + [word, number(count)])
    got = spatt.sspatt(count_file=file(text.getvalue()), length=2, order=0)
    assert dict(zip(got["pattern"], got["observed"], strict=True)) == dict(zip(*table.values(), strict=True))


@pytest.mark.parametrize(
    "line", ["gatc,1.23E+05", "gatc,1.23e+05", "gatc,1.234", "gatc,1.000", "gatc,1,234", "gatc,NA", "gatc,inf"]
)
def test_a_count_that_may_have_changed_is_refused(file, line):
    with pytest.raises(DataError, match="line 2"):
        spatt.sspatt(LAMBDA, count_file=file(f"pattern,observed\n{line}\n"), patterns="gatc")


def test_counts_typed_by_hand(file):
    path = file("# counts\na\t\t1e+05\nc  7 #remark\ng\t8#remark\n t 9\n")
    assert sorted(spatt.sspatt(count_file=path, length=1, order=-1)["observed"]) == [7, 8, 9, 100_000]


def test_an_alignment_gets_a_warning_whose_cure_works(file):
    path = file(">a-1\nAAGAA-TTCAA\n>b\nAAGAAATT..AA\n")
    with pytest.warns(SpattWarning, match="alignment") as caught:
        assert spatt.count(path, patterns="gaattc")["observed"].tolist() == [0]
    cure = re.search("sed '(.*)'", str(caught[0].message))[1]
    cured = subprocess.run(["sed", cure, path], capture_output=True, check=True).stdout
    assert list(spatt.locate(file(cured), patterns="gaattc")["record"]) == ["a-1"]


@pytest.mark.parametrize("chunk", [1, 2, 7, 16, 31, 1000])
@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
def test_biomart_s_placeholders_are_left_out(file, monkeypatch, chunk, end):
    monkeypatch.setattr(sources, "CHUNK", max(chunk, 3))
    lines = ">b a>c|Sequence unavailable|>a|SEKDEL|>c|Sequence unavailable||>d|Se|q|>e|Sequence unavailable"
    with pytest.warns(SpattWarning, match=r"left out \(3 in all"):
        table = spatt.locate(file(lines.replace("|", end)), patterns="SE", alphabet="protein")
    assert list(table["record"]) == ["a", "d"]


REGIONS = {
    "chr1\t10\t20\n": "BED",
    "track name=a\n# note\n1 10 20 gene 0 +\r\n": "BED",
    "X\t10\t20\tpeak\t0\t.\t5.1\t-1\t3\t4\n": "BED",
    "##gff-version 3\n": "GFF",
    'chr1\thavana\tgene\t11\t20\t.\t+\t.\tgene_id "g";\n': "GTF",
}
MATRICES = {
    ">MA1 a\nA  [ 1 2 3 4 ]\nC  [ 1 2 3 4 ]\nG  [ 1 2 3 4 ]\nT  [ 1 2 3 4 ]\n": "JASPAR",
    ">MA1 a\n" + "1 2 3 4 5\n" * 4: "JASPAR",
    ">ACG\tname\t5.1\n" + "0.1\t0.2\t0.3\t0.4\n" * 3: "HOMER",
    "MEME version 4\n\nALPHABET= ACGT\n": "MEME",
    "AC  M1\nXX\nP0  A  C  G  T\n01  1  2  3  4  N\n//\n": "TRANSFAC",
}


@pytest.mark.parametrize(("text", "kind"), [*REGIONS.items(), *MATRICES.items()])
def test_another_option_s_file_is_named(file, text, kind):
    with pytest.raises(DataError, match=f"{kind}.* {'--regions' if text in REGIONS else '-P'}"):
        spatt.count(file(text), length=1)
    if text in REGIONS:
        with pytest.raises(DataError, match=f"{kind}.*--regions"):
            listed(file(text))


@pytest.mark.parametrize("magic", range(0x184D2A50, 0x184D2A60, 5))
def test_zstd_after_a_skippable_frame(file, tmp_path, magic):
    with xopen(tmp_path / "a.zst", "wb", threads=0) as stream:
        stream.write(b">a\nGATC\n")
    content = struct.pack("<II", magic, 3) + b"abc" + (tmp_path / "a.zst").read_bytes()
    assert spatt.count(file(content), patterns="gatc")["observed"].tolist() == [1]


def test_a_meme_background_has_no_zero_and_its_orders_agree(tmp_path):
    spatt.model(LAMBDA, order=5, save=tmp_path / "bg", save_as="meme")
    lines = (line.split() for line in (tmp_path / "bg").read_text().splitlines() if line[0] != "#")
    chances = {word: float(chance) for word, chance in lines}
    assert min(chances.values()) > 0
    for word in map("".join, itertools.product("ACGT", repeat=5)):
        assert sum(chances[word + letter] for letter in "ACGT") == pytest.approx(chances[word], rel=1e-9, abs=0)


@pytest.mark.parametrize("piece", [1, 3, 1000])
def test_located_rows_are_sorted_by_start(monkeypatch, piece):
    monkeypatch.setattr(matches, "_PIECE", piece)
    table = spatt.locate(spatt.Text(">a\nAGGATCCA\n>b\nGGATCC\n"), patterns=["gatc", "ggatcc"])
    assert list(zip(table["record"], table["start"], strict=True)) == [("a", 1), ("a", 2), ("b", 0), ("b", 1)]


def test_located_rows_of_regions_are_sorted_too(file, tmp_path):
    (tmp_path / "a.fa").write_text(">a\nTTCTTCGAAGAA\n")
    regions = file("a\t6\t12\t.\t0\t+\na\t0\t6\t.\t0\t-\n")
    assert spatt.locate(tmp_path / "a.fa", regions=regions, patterns="gaa")["start"].tolist() == [0, 3, 6, 9]
