import gzip
import io
import random

import pytest
from Bio import SeqIO
from Bio.Seq import Seq
from Bio.SeqFeature import SeqFeature, SimpleLocation
from Bio.SeqIO.QualityIO import FastqGeneralIterator
from Bio.SeqRecord import SeqRecord
from plain_reading import DNA, PROTEIN, read_file, spelled

from spatt.errors import DataError, SpattWarning
from spatt.sequences import sources
from spatt.sequences.reading import read_blocks

TEXTS = ["".join(random.Random(length).choices("ACGTN", k=length)) for length in (130, 1, 60)]
NAMES = ["X00001.1", "X00002.1", "X00003.1"]
EXPECTED = ("".join(text.replace("N", "-") + "/" for text in TEXTS), NAMES)
FORMATS = ["fastq", "genbank", "embl"]


def written(kind):
    records = [
        SeqRecord(
            Seq(text),
            id=name,
            name=name[:-2],
            features=[SeqFeature(SimpleLocation(0, 1), type="CDS", qualifiers={"translation": ["MKDEL"]})],
            annotations={"molecule_type": "DNA"},
            # These qualities print as `@` and `>`.
            letter_annotations={"phred_quality": ([31, 29] * 70)[: len(text)]},
        )
        for name, text in zip(NAMES, TEXTS, strict=True)
    ]
    stream = io.StringIO()
    SeqIO.write(records, stream, kind)
    return stream.getvalue().encode()


@pytest.mark.parametrize("kind", FORMATS)
@pytest.mark.parametrize(
    "habit",
    [
        bytes,
        gzip.compress,
        bytes.rstrip,
        lambda content: content.replace(b"\n", b"\r\n"),
        lambda content: content.replace(b"\n", b"\r"),
        lambda content: content.replace(b"\n", b" \n"),
        lambda content: content.replace(b"//\n", b"//", 1),
        lambda content: content.replace(b"//\n", b"\n//\n\n\xef\xbb\xbf", 1),
        lambda content: content.replace(b"description", b"caf\xe9"),
        lambda content: b"\xef\xbb\xbf\n\n" + content + b"\n\n",
    ],
)
def test_read_as_fasta(tmp_path, kind, habit):
    assert read_file(tmp_path, habit(written(kind))) == EXPECTED


@pytest.mark.parametrize("kind", FORMATS)
def test_over_many_chunks(tmp_path, monkeypatch, kind):
    monkeypatch.setattr(sources, "CHUNK", 16)
    (tmp_path / "input").write_bytes(written(kind))
    assert spelled(read_blocks([tmp_path / "input"], DNA, history=0)) == EXPECTED[0]


@pytest.mark.parametrize("kind", FORMATS)
def test_a_file_cut_inside_a_record_is_refused(tmp_path, kind):
    content = written(kind)
    last = content.rindex({"fastq": b"@X", "genbank": b"LOCUS", "embl": b"ID   "}[kind])
    for cut in range(last + 1, len(content) - 1, 3):
        with pytest.raises(DataError, match=r"input\.fa, line \d+: .*cut short"):
            read_file(tmp_path, content[:cut])


@pytest.mark.parametrize("kind", FORMATS)
def test_fasta_after_another_format_is_refused(tmp_path, kind):
    with pytest.raises(DataError, match="malformed"):
        read_file(tmp_path, written(kind) + b">a\nACGT\n")


@pytest.mark.parametrize("seed", range(40))
def test_fastq_as_biopython_reads_it(tmp_path, monkeypatch, seed):
    """Records may be wrapped or empty. Half of the files have lost or gained a line."""
    generator, lines = random.Random(seed), []
    for number in range(8):
        length, width, title = generator.choice([0, 1, 9, 70]), generator.choice([4, 100]), f"r{number} a read"
        for first, letters in (f"@{title}", "ACGT"), (generator.choice(["+", f"+{title}"]), "@+>I"):
            text = "".join(generator.choices(letters, k=length))
            lines += [first, *(text[start : start + width] for start in range(0, length or 1, width))]
    if seed % 2:
        place = generator.randrange(1, len(lines))
        lines[place : place + 1] = lines[place : place + 1] * generator.choice([0, 2])
    monkeypatch.setattr(sources, "CHUNK", generator.choice([3, 50, 10_000]))
    content = generator.choice(["\n", "\r\n"]).join([*lines, ""])
    try:
        records = list(FastqGeneralIterator(io.StringIO(content, None)))
    except ValueError:
        with pytest.raises(DataError, match="malformed"):
            read_file(tmp_path, content.encode())
    else:
        expected = "".join(letters + "/" for _, letters, _ in records), [title.split()[0] for title, _, _ in records]
        assert read_file(tmp_path, content.encode()) == expected


def test_a_fault_in_fastq_has_its_line(tmp_path, monkeypatch):
    monkeypatch.setattr(sources, "CHUNK", 7)
    with pytest.raises(DataError, match=r"line 44: .*one quality for each letter"):
        read_file(tmp_path, b"@a\r\nACGT\r\n+\r\nIIII\r\n" * 10 + b"@b\nACG\n+\nIIII\n")


def test_a_lost_line_is_noticed(tmp_path):
    lines = [line for line in written("genbank").splitlines(keepends=True) if not line.startswith(b"       61")]
    with pytest.raises(DataError, match="states 130 letters and has 70"):
        read_file(tmp_path, b"".join(lines))


def test_a_locus_that_runs_into_its_length(tmp_path):
    content = b"LOCUS       NODE_1_length_6_cov_9.16 bp   DNA linear\nVERSION\nORIGIN\n        1 acgtac\n//\n"
    assert read_file(tmp_path, content) == ("ACGTAC/", ["NODE_1_length_6_cov_9.16"])


def test_entries_without_letters(tmp_path):
    content = b"LOCUS       NC_1     900 bp    DNA\nCONTIG      join(AC1.1:1..900)\n//\n"
    with pytest.raises(DataError, match="no sequence"):
        read_file(tmp_path, content)
    with pytest.warns(SpattWarning, match="1 of 4 entries"):
        assert read_file(tmp_path, content + written("genbank"))[0] == "/" + EXPECTED[0]


def test_uniprot_entries(tmp_path):
    content = b"ID   TEST_HUMAN   Reviewed;   7 AA.\nFT   CHAIN   1..7\nSQ   SEQUENCE   7 AA;\n     MKDEL WY\n//\n"
    assert read_file(tmp_path, content, PROTEIN) == ("MKDELWY/", ["TEST_HUMAN"])
    content = content.replace(b"FT ", b"AC   P62258; B3KY71;\nAC   D3DTH5;\nFT ")
    assert read_file(tmp_path, content, PROTEIN) == ("MKDELWY/", ["P62258"])


def test_embl_entries_of_before_2006(tmp_path):
    content = b"ID   HSERPG  standard; DNA; HUM; 4 BP.\nAC   X02158;\nSV   X02158.1\nSQ   Sequence\n     acgt 4\n//\n"
    assert read_file(tmp_path, content) == ("ACGT/", ["X02158.1"])
