import codecs
import random

import pytest
from Bio.Seq import MutableSeq, Seq
from Bio.SeqRecord import SeqRecord
from plain_reading import DNA, PROTEIN, Refused, checked_stream, plain_records, read_file, spelled

from spatt.errors import DataError, SpattWarning, UsageError
from spatt.sequences import sources
from spatt.sequences.alphabet import parse_alphabet
from spatt.sequences.blocks import RECORD_END
from spatt.sequences.reading import read_blocks
from spatt.sequences.sources import Text

CLEAN = b">one first\nACGTNACGTA\nCCGT\n>two\nGGT\n"
PROTEOME = b">p\n" + b"MKDELVAGSTRIPQFYWHNC" * 100 + b"\n"


@pytest.mark.parametrize(
    "content",
    [
        CLEAN,
        CLEAN.replace(b"\n", b"\r\n"),
        CLEAN.replace(b"\n", b"\r"),
        CLEAN.replace(b"\n", b"\r", 1).replace(b"T\n", b"T\r\n"),
        CLEAN[:-1],
        CLEAN + b"\x1a",
        CLEAN.replace(b">", codecs.BOM_UTF8 + b">"),
        b"\n \n" + CLEAN.replace(b"\n", b" \t\n\n"),
        CLEAN.replace(b"CG", b"C G").replace(b"GT", "G\N{NO-BREAK SPACE}T".encode()),
        CLEAN.replace(b">", b"  > "),
        b";a cat\n# a tag\n" + CLEAN.replace(b"\nCCGT", b"\n;a gag > a cat\nCCGT ; tact"),
        CLEAN.replace(b"\nACG", b"\n    1 ACG").replace(b"CCGT", b"1,011 CCGT 14"),
        CLEAN.replace(b"first", b"A>G \xe9\x00\xff;<"),
        CLEAN.replace(b"\n>", b">"),
        CLEAN.replace(b"T", b"U"),
        CLEAN.lower(),
        *(CLEAN.replace(b"N", gap) for gap in (b"R", b"-", b".", b"*", b"X", b"?")),
    ],
)
def test_habits_read_as_the_clean_file(tmp_path, content):
    assert read_file(tmp_path, content) == ("ACGT-ACGTACCGT/GGT/", ["one", "two"])


@pytest.mark.parametrize(
    ("content", "alphabet", "expected"),
    [
        (b">p\nMKDEL*\n>q\nMK* \r\n\n", "protein", "MKDEL/MK/"),
        (b">p\nMK*\nDXEBLZKUMKDELMKDELMKDELMKDELMKDELMKDEL*", "protein", "MK-D-E-L-K-" + "MKDEL" * 6 + "/"),
        (b">a\n>b\nACGT\n>c", "dna", "/ACGT//"),
        (b">a\nACGT", "rna", "ACGU/"),
        (b">a\nACGT", "[ag][ct]", "acac/"),
        (b">a\n0110 2 1", "01", "0110-1/"),
        (b">a\naAbB", "aAbB", "aAbB/"),
        (b">a\n" + b"N" * 5000 + b"ACRYKMSWBDHV", "dna", "-" * 5000 + "AC" + "-" * 10 + "/"),
    ],
)
@pytest.mark.filterwarnings("ignore::spatt.errors.SpattWarning")
def test_letters_and_gaps(tmp_path, content, alphabet, expected):
    assert read_file(tmp_path, content, parse_alphabet(alphabet))[0] == expected


def test_masked_letters_are_gaps(tmp_path):
    assert read_file(tmp_path, b">a\nAAAaC", mask_lower=True)[0] == "AAA-C/"


def test_names_are_the_first_word_as_valid_text(tmp_path):
    content = b'>\nA\n>caf\xc3\xa9\tx\nA\n>caf\xe9\nA\n>a\x01b\nA\n>="x"|>y\nA'
    assert read_file(tmp_path, content)[1] == ["", "café", "caf\\xe9", "a", '="x"|>y']


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "is empty"),
        (b"\n \n", "is empty"),
        (b">a\n>b\n", "headers but no sequence"),
        (b">a\nNNNN\n", "no usable letter"),
        (b"\nACGT\n", "line 2: this is not FASTA"),
        *((CLEAN.decode().encode(code), "UTF-16") for code in ("utf-16", "utf-16-le", "utf-16-be", "utf-32")),
        (b"BAM\x01\x00\x00", "BAM"),
        (b"@HD\tVN:1.6\n", "SAM"),
        (b"PK\x03\x04\x14", "zip"),
        (b"genome.fa".ljust(257, b"\0") + b"ustar\x0000", "tar"),
        (b"\x7fELF\x02\x01", "line 1: byte 0x7F is binary"),
        (b"\n<!DOCTYPE html>\n<html>ACGT</html>", "web page"),
        (b'{"error":"API rate limit exceeded"}', "not FASTA"),
        (CLEAN + b"<html>\n", "line 6: '<' begins something other than sequence"),
        (CLEAN.replace(b"\n", b"\r\n") + b"@read\nACGT\n+\nCCCC\n", "line 6: '@'"),
        (CLEAN.replace(b"\n", b"\r") + bytes(100), "line 6: byte 0x00"),
        (b">p\nMKDEL*\n", "-a protein"),
        (PROTEOME, "-a protein"),
        (PROTEOME.lower(), "-a protein"),
    ],
)
def test_refusals_name_the_file_and_the_cause(tmp_path, content, cause):
    with pytest.raises(DataError, match=rf"input\.fa.*{cause}"):
        read_file(tmp_path, content)


def test_proteins_stand_out_after_a_genome(tmp_path, monkeypatch):
    monkeypatch.setattr(sources, "CHUNK", 1000)
    with pytest.raises(DataError, match=r"after line \d+: .*-a protein"):
        read_file(tmp_path, b">a\n" + b"ACGTTGCA\n" * 10_000 + PROTEOME)


@pytest.mark.parametrize("letters", [b"ACGTTGCAAT", b"acguugcaau", b"ACGTNNNNNNNNNNNNNNNN"])
def test_nucleotides_are_refused_as_proteins(tmp_path, letters):
    with pytest.raises(DataError, match="-a dna"):
        read_file(tmp_path, b">a\n" + letters * 20, PROTEIN)


@pytest.mark.parametrize("letters", ["AAC", "A" * 500, "GAGAGS" * 50, "GA" * 100])
def test_plain_proteins_are_not_taken_for_nucleotides(tmp_path, letters):
    assert read_file(tmp_path, b">a\n" + letters.encode(), PROTEIN)[0] == letters + "/"


@pytest.mark.parametrize(
    ("content", "alphabet"), [(CLEAN + b"Error\n", "dna"), (b">a\nACGU", "acgt"), (CLEAN, "ac"), (PROTEOME, "acgtn")]
)
def test_unusual_letters_get_a_warning(tmp_path, content, alphabet):
    with pytest.warns(SpattWarning, match="outside the alphabet"):
        read_file(tmp_path, content, parse_alphabet(alphabet))


@pytest.mark.parametrize("name", ["prot", "nucl", "aa", "a", "acgt:acg", "acgt:cgta", "[ac", ""])
def test_bad_alphabets_are_refused(name):
    with pytest.raises(UsageError):
        parse_alphabet(name)


def test_what_was_read_is_noted(tmp_path, caplog):
    sizes = []
    with caplog.at_level("INFO", "spatt"):
        read_file(tmp_path, CLEAN, on_bytes=sizes.append)
    heard = caplog.messages
    assert heard == [f"{tmp_path / 'input.fa'}: records 2, letters 16, gaps 1"]
    assert sum(sizes) == len(CLEAN)


def test_sources_in_memory_make_one_stream():
    given = [Text("acgt"), Text(">x\nAC\n>y\nG"), Seq(""), SeqRecord(Seq("TTN"), id="z"), MutableSeq("CA")]
    blocks = list(read_blocks(given, DNA, history=3, names=True))
    checked_stream(blocks, 3, ["sequence", "x", "y", "sequence", "z", "sequence"])
    assert spelled(blocks) == "ACGT/AC/G//TT-/CA/"
    assert [block.file for block in blocks] == [0, 1, 2, 3, 4]


def test_a_string_is_a_path(tmp_path):
    with pytest.raises(DataError, match="ACGT: cannot be read: No such file"):
        list(read_blocks(["ACGT"], DNA, history=0))
    with pytest.raises(DataError, match="directory"):
        list(read_blocks([tmp_path], DNA, history=0))
    with pytest.raises(UsageError, match="bytes"):
        list(read_blocks([b"ACGT"], DNA, history=0))


@pytest.mark.parametrize("seed", range(40))
def test_as_a_plain_reading_wherever_the_chunks_end(tmp_path, monkeypatch, seed):
    generator = random.Random(seed)
    pieces = [
        b"ACGTACGTTGCAACGTAGC",
        b"acgtacgt",
        b"NNN",
        b"\r\n",
        b"\xc3\xa9"[: seed % 2 * 2],
        *(b"\n>" for _ in "ab"),
    ]
    pieces += [bytes([byte]) for byte in b"ACgt-**\n\n\r \t>;#,7" + b"<\0"[: seed % 3]]
    content = b">" * (seed % 8 > 0) + b"".join(generator.choices(pieces, k=25)) + b"\n>last\nA" + b"*"[: seed % 2]
    mask_lower, history = generator.random() < 0.3, generator.choice([0, 1, 7, 200])
    path = tmp_path / "input.fa"
    path.write_bytes(content)
    for size in range(1, len(content) + 2):
        monkeypatch.setattr(sources, "CHUNK", size)
        blocks = read_blocks([path, path], DNA, history=history, mask_lower=mask_lower, names=True)
        try:
            records = plain_records(content, DNA, mask_lower) * 2
        except Refused as refusal:
            with pytest.raises(DataError, match=f"line {refusal.args[0]}:"):
                list(blocks)
        else:
            stream = checked_stream(list(blocks), history, [name for name, _ in records])
            assert stream == [code for _, codes in records for code in (*codes, RECORD_END)]
