"""Null hypotheses as the pipeline makes them."""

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
