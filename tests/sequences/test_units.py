import random
import tempfile
from concurrent.futures import ThreadPoolExecutor

import pytest
from plain_reading import DNA, checked_stream, spelled

from spatt.errors import DataError, UsageError
from spatt.sequences import records, sources
from spatt.sequences.circular import circular
from spatt.sequences.reading import read_blocks
from spatt.sequences.sources import Text
from spatt.sequences.spool import Spool
from spatt.sequences.units import Windows, read_file_list, read_units


@pytest.fixture(params=range(30))
def case(request, monkeypatch):
    """Random records, with blocks so small that they span several, and go to disk."""
    generator = random.Random(request.param)
    monkeypatch.setattr(sources, "CHUNK", generator.choice([1, 5, 16, 1000]))
    monkeypatch.setattr(records, "BLOCK", generator.choice([1, 3, 8, 1000]))
    monkeypatch.setattr(records, "IN_MEMORY", generator.choice([0, 10, 1000]))
    texts = ["".join(generator.choices("ACGT-", k=length)) for length in generator.sample([0, 1, 2, 8, 16, 24, 37], 6)]
    fasta = Text("".join(f">r{number}\n{text}\n" for number, text in enumerate(texts)))
    return generator, texts, fasta, generator.choice([0, 1, 3, 20])


def check_circle(blocks, text, history):
    assert spelled(blocks) == text + "/"
    lead = ((text or "-") * history)[-history:] if history else ""
    offset = 0
    for block in blocks:
        assert (block.lead, block.offset) == (history, offset)
        assert spelled([block._replace(lead=0)]) == (lead + text + "/")[offset : offset + len(block.codes)]
        offset += len(block.codes) - history


def test_circles(case):
    _, texts, fasta, history = case
    blocks = list(circular(read_blocks([fasta, fasta], DNA, history=2, names=True), history))
    assert [block.record for block in blocks] == sorted(block.record for block in blocks)
    for number, text in enumerate(texts * 2):
        own = [block for block in blocks if block.record == number]
        check_circle(own, text, history)
        assert {(block.file, *block.names) for block in own} == {(number // 6, f"r{number % 6}")}


def test_by_record(case):
    _, texts, fasta, history = case
    units = list(read_units([fasta, fasta], DNA, "record", history=history))
    assert [unit[1:] for unit in units] == [("sequence", f"r{at}", 0, len(text)) for at, text in enumerate(texts)] * 2
    for unit, text in zip(units, texts * 2, strict=True):
        checked_stream(unit.blocks, history, [unit.record])
        assert spelled(unit.blocks) == text + "/"
        assert {block.file for block in unit.blocks} == {0}
    for unit, text in zip(read_units([fasta], DNA, "record", history=history, circular=True), texts, strict=True):
        check_circle(list(unit.blocks), text, history)


@pytest.mark.parametrize("is_circular", [False, True])
def test_windows_hold_their_positions(case, is_circular):
    generator, texts, fasta, history = case
    windows = Windows(generator.choice([1, 4, 8, 20]), generator.choice([1, 3, 8, 30]))
    units = list(read_units([fasta], DNA, windows, history=history, circular=is_circular))
    assert {unit.record for unit in units} == {f"r{number}" for number in range(6)}
    for unit in units:
        text = texts[int(unit.record[1:])]
        if is_circular and len(text) <= windows.size:
            check_circle(list(unit.blocks), text, history)
        else:
            checked_stream(unit.blocks, history, [unit.record], unit.start)
            assert spelled(unit.blocks) == (text * 2)[unit.start : unit.end] + ("/" if unit.end == len(text) else "-")


@pytest.mark.parametrize(
    ("size", "step", "is_circular", "expected"),
    [
        (4, 4, False, [(0, 4), (4, 8), (8, 10)]),
        (5, 5, False, [(0, 5), (5, 10)]),
        (6, 3, False, [(0, 6), (3, 9), (6, 10)]),
        (2, 6, False, [(0, 2), (6, 8)]),
        (50, 1, False, [(0, 10)]),
        (4, 3, True, [(0, 4), (3, 7), (6, 10), (9, 13)]),
        (10, 3, True, [(0, 10)]),
    ],
)
def test_where_windows_lie(size, step, is_circular, expected):
    units = read_units([Text("ACGTACGTAC")], DNA, Windows(size, step), history=1, circular=is_circular)
    assert [(unit.start, unit.end) for unit in units] == expected


def test_a_step_of_nothing_is_refused():
    with pytest.raises(UsageError, match="--step"):
        list(read_units([Text("ACGT")], DNA, Windows(2, 0), history=0))


def test_a_file_is_read_by_the_thread_that_takes_it(tmp_path):
    paths = [tmp_path / name for name in "abc"]
    units = list(read_units(paths, DNA, "file", history=1, circular=True))
    paths[0].write_text(">x\nAC\n>y\nG")
    paths[2].write_text(">z\nNN")
    with ThreadPoolExecutor(2) as pool:
        first, missing, last = (pool.submit(list, unit.blocks) for unit in units)
    assert [unit.file for unit in units] == list(map(str, paths))
    assert spelled(block._replace(lead=0) for block in first.result()) == "CAC/GG/"
    assert isinstance(missing.exception(), DataError)
    assert spelled(last.result()) == "--/"


def test_keep_going_leaves_out_all_of_a_bad_file(monkeypatch):
    monkeypatch.setattr(sources, "CHUNK", 4)
    given = [Text(">a\nACGT\n>b\nACGT\n>c\n\0", "bad"), Text("TT", "good")]
    bad, good = read_units(given, DNA, "record", history=0, keep_going=True)
    with pytest.raises(DataError, match="bad, line 6"):
        list(bad.blocks)
    assert (bad.file, spelled(good.blocks)) == ("bad", "TT/")
    with pytest.raises(DataError, match="bad, line 6"):
        list(read_units(given, DNA, "record", history=0))


@pytest.mark.parametrize("memory", [0, 2000, 1 << 30])
def test_a_spool_gives_the_same_blocks_to_several_readers(monkeypatch, memory):
    monkeypatch.setattr(sources, "CHUNK", 5)
    blocks = list(read_blocks([Text(">a\nACGNT\n>b\nGGATC\n" * 400)], DNA, history=2, names=True))
    spool = Spool(iter(blocks), memory)
    for block, *copies in zip(blocks, spool, spool, strict=True):
        for copy in copies:
            assert (copy.codes.tolist(), *copy[1:]) == (block.codes.tolist(), *block[1:])


def test_a_spool_without_room_names_the_cure(tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / "absent"))
    with pytest.raises(DataError, match="TMPDIR"):
        Spool(read_blocks([Text("ACGT")], DNA, history=0), memory=0)


def test_a_list_of_files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "#1.fa").touch()
    (tmp_path / "list").write_bytes(b'\xef\xbb\xbfa.fa \r\n\r\n# all\r\t"my b.fa"\n#1.fa\n;x\n\xe9.fa')
    assert read_file_list("list") == ["a.fa", "my b.fa", "#1.fa", "\udce9.fa"]
    for content, cause in (("\n# none\n", "names no file"), (">a\nACGT\n", "line 1: this is FASTA")):
        (tmp_path / "list").write_text(content)
        with pytest.raises(DataError, match=cause):
            read_file_list("list")
