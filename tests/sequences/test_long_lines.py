"""The loops that take many letters at a time, against those that take one."""

import random
from collections import Counter

import numpy as np
import pytest
from plain_reading import checked_stream, plain_records

from spatt.counting.words import WordCounts
from spatt.sequences import sources
from spatt.sequences.alphabet import parse_alphabet
from spatt.sequences.blocks import GAP, RECORD_END, Block
from spatt.sequences.reading import read_blocks


@pytest.mark.filterwarnings("ignore::spatt.errors.SpattWarning")
@pytest.mark.parametrize("name", ["dna", "rna", "ACGT", "TGCA", "ACGTacgt", "ACGTN", "[AG][CT]"])
@pytest.mark.parametrize("mask_lower", [False, True])
def test_lines_of_any_width(tmp_path, monkeypatch, name, mask_lower):
    generator, alphabet, path = random.Random(name), parse_alphabet(name), tmp_path / "lines.fa"
    others = [bytes([byte]) for byte in b"UuNn!#'47*- \r\xa0"]
    lines = [b">first", b"ACGT"]
    for width in range(100):
        letters = generator.choice([b"ACGT", b"acgt", b"ACGTacgt"])
        line, place = bytes(generator.choices(letters, k=width)), generator.randint(0, width)
        lines += [line, line, line[:place] + generator.choice(others) + line[place:], *[b">next"] * (width % 9 == 0)]
    path.write_bytes(content := b"\n".join(lines))
    records = plain_records(content, alphabet, mask_lower)
    for size in 17, 61, 1000, 1 << 20:
        monkeypatch.setattr(sources, "CHUNK", size)
        stream = checked_stream(list(read_blocks([path], alphabet, history=3, mask_lower=mask_lower)), 3)
        assert stream == [code for _, codes in records for code in (*codes, RECORD_END)]


@pytest.mark.parametrize("longest", [1, 2, 3, 5, 9])
def test_words_in_long_blocks(longest):
    generator = np.random.default_rng(longest)
    codes = generator.integers(0, 4, 60_000).astype(np.uint8)
    codes[generator.integers(0, len(codes), 1000)] = GAP
    codes[-1], cut = RECORD_END, 55_001
    counts = WordCounts(4, longest)
    counts.add(Block(codes[:cut], 0, 0, 0, 0, ()))
    counts.add(Block(codes[cut - longest + 1 :], longest - 1, 0, cut, 0, ()))
    digits = "".join(str(code) if code < 4 else " " for code in codes.tolist()).split()
    for length in {1, max(1, longest - 1), longest}:
        plain = Counter(int(run[at : at + length], 4) for run in digits for at in range(len(run) - length + 1))
        assert {word: count for word, count in enumerate(counts.of_length(length)[0].tolist()) if count} == plain
