"""Null hypotheses as the pipeline makes them."""

import numpy as np
import pytest

import spatt
from spatt.pmc.words import word_laws


class Caught(Exception):
    pass


def null_and_rows(monkeypatch, path, **options):
    """What the pipeline would hand to the all-words form."""

    def catch(null, families, *_):
        raise Caught(null, families)

    with monkeypatch.context() as patch, pytest.raises(Caught) as caught:
        patch.setattr(word_laws, "word_batches", catch)
        spatt.exact(path, **options)
    return caught.value.args


def write_records(path, records):
    path.write_text("".join(f">{number}\n{text}\n" for number, text in enumerate(records)))
    return path


def random_records(random):
    """With a start, a stop, a composition and sometimes a repeat or a gap of their own."""
    lengths = [
        random.integers(300, 1500, 12),
        random.integers(5, 400, 60),
        np.full(150, random.integers(12, 120)),
        random.integers(5000, 20000, 2),
    ][random.integers(4)]
    by_phase, repeat = random.dirichlet(np.full(4, 15), 3), random.choice(["", "", "a", "ca", "ttaggg"])
    has_ends, in_codons = random.random(2) < 0.5
    for length in lengths // 3 * 3 if in_codons else lengths:
        chances = by_phase[np.arange(length) % 3] * np.tile([1, random.uniform(0.6, 1.6)], 2)[[0, 1, 3, 2]]
        codes = (chances.cumsum(axis=1) < random.random((length, 1)) * chances.sum(axis=1, keepdims=True)).sum(axis=1)
        text = "".join(np.array(list("acgt"))[codes]) + repeat * 3 * int(random.integers(0, 4))
        if random.random() < 0.1:
            cut = random.integers(len(text))
            text = text[:cut] + "n" + text[cut + 1 :]
        yield f"atg{text}taa" if has_ends else text


def random_options(random):
    options = {
        "length": int(random.integers(5, 9)),
        "order": int(random.integers(4)),
        "both_strands": bool(random.random() < 0.4),
        "start": str(random.choice(["stationary", "fitted", "fitted", "observed"])),
        "phases": int(random.choice([1, 1, 2, 3, 3, 7])),
        "fit": str(random.choice(["all", "all", "gc"])),
    }
    if options["phases"] > 1:
        options["both_strands"] &= random.random() < 0.5
        options |= {"phase": int(random.integers(options["phases"])) + 1} if random.random() < 0.3 else {}
    return options
