"""A mixture that is not in GC is warned of, and only where it gives false words."""

from pathlib import Path

import numpy as np
import pytest

import spatt

pytestmark = pytest.mark.filterwarnings("error::spatt.SpattWarning")
EXAMPLES = Path(__file__).parents[2] / "examples"


def as_text(codes, letters="ACGT"):
    rows = np.frombuffer(letters.encode(), np.uint8)[codes]
    return spatt.Text("".join(f">{number}\n{row.tobytes().decode()}\n" for number, row in enumerate(rows)))


def mixture(seed, records, letters="AGCT"):
    """Every other record has 60% of the first two letters, and the rest 40%."""
    random = np.random.default_rng(seed)
    is_other = random.random((records, 300)) < np.resize([0.4, 0.6], (records, 1))
    return as_text(2 * is_other + random.integers(2, size=is_other.shape), letters)


def discoveries(run, *sources, **options):
    return run(*sources, length=6, max_qvalue=0.05, **options).rows


@pytest.mark.parametrize("letters", ["AGCT", "ACGT"])
def test_false_words_come_with_cures_that_work(letters):
    mixed = mixture(0, 600, letters)
    with pytest.warns(spatt.SpattWarning, match=f"share of A and {letters[1]}.*--fit record.*compare"):
        assert discoveries(spatt.exact, mixed) > 5
    assert not discoveries(spatt.compare, mixed, control=mixture(1, 600, letters))
    assert not spatt.exact(mixed, patterns=[f"[{letters[:2]}](6)"], fit="record", tail="over", max_pvalue=0.01).rows


def test_a_mixture_too_small_to_mislead_is_not_warned_of():
    assert not discoveries(spatt.exact, mixture(0, 40))


def test_runs_of_purines_that_one_chain_explains_are_no_mixture():
    random = np.random.default_rng(0)
    is_pyrimidine = (random.random((8000, 200)) < 0.2).cumsum(axis=1) + random.integers(2, size=(8000, 1)) & 1
    assert not discoveries(spatt.exact, as_text(2 * is_pyrimidine + random.integers(2, size=(8000, 200)), "AGCT"))


@pytest.mark.parametrize("name", ["genomes/hpylori_sjm180.fa.gz", "ecoli_upstream.fa.gz", "lambda.fa"])
def test_ordinary_sequences_are_not_warned_of(name):
    assert spatt.exact(EXAMPLES / name, patterns="gatc").rows == 1
