"""Drawn and shuffled sequences, against enumeration."""

import itertools
import re
from collections import Counter

import numpy as np
import pytest
from model_support import DNA, blocks_of, count, draw, fasta, fit, random_dna, sequences
from scipy import stats

from spatt.models.background import DriftingChain
from spatt.models.markov import MarkovChain
from spatt.models.simulate.simulation import fasta_text, shuffled
from spatt.sequences import sources


def shuffle(text, order, phases=1, key=1):
    return b"".join(fasta_text(shuffled(blocks_of(text), key << 40, 4, order, phases), DNA)).decode()


@pytest.mark.parametrize(
    ("letters", "order", "phases"),
    [("ACCGAC", 0, 1), ("ACAGCAACG", 1, 1), ("AACACCAACAA", 2, 1), ("ACCACAACCAACC", 1, 3)],
)
def test_shuffles_are_uniform(letters, order, phases):
    own = count([letters], order, phases)
    others = {letters[:order] + "".join(rest) for rest in itertools.product(set(letters), repeat=len(letters) - order)}
    alike = {other for other in others if Counter(other) == Counter(letters)}
    alike = {other for other in alike if (count([other], order, phases) == own).all()}
    found = Counter(sequences(shuffle(fasta([letters] * 200 * len(alike)), order, phases)))
    assert len(alike) > 3
    assert set(found) == alike
    assert stats.chisquare(list(found.values())).pvalue > 1e-3


SHAPE = {"a": random_dna(400, 0, "ACGT" * 9 + "N"), "empty": "", "b=1": "NA", "c": random_dna(120, 1), "d": "NNN"}


@pytest.mark.parametrize("order", [0, 1, 3])
def test_records_names_and_gaps_stay_however_the_input_is_cut(order, monkeypatch):
    text = fasta(SHAPE)
    results = []
    for chunk in (1 << 20, 7, 61):
        monkeypatch.setattr(sources, "CHUNK", chunk)
        background = fit(text, order=order, phases=2, fit="record").at(order)
        results.append([draw(background, blocks_of(text), 3, keeps) for keeps in (0, 1)] + [shuffle(text, order, 2)])
    assert results[0] == results[1] == results[2]
    for result in results[0]:
        assert re.findall(">(.*)", result) == list(SHAPE)
        assert [re.sub("[ACGT]", ".", each) for each in sequences(result)] == [
            re.sub("[ACGT]", ".", each) for each in SHAPE.values()
        ]
        assert {len(line) for line in result.partition(">empty")[0].split()[1:]} == {60, 40}
    segments = [re.findall("[ACGT]+", " ".join(sequences(each))) for each in (text, *results[0][1:])]
    for own, kept, mixed in zip(*segments, strict=True):
        assert own[:order] == kept[:order] == mixed[:order]
        assert (count([own], order, 2) == count([mixed], order, 2)).all()
    assert segments[0] != segments[2]


@pytest.mark.parametrize("drifts", [False, True])
def test_short_segments_follow_the_law(drifts, tmp_path):
    """After a gap, three letters that start in the stationary law and cross from one piece into another."""
    shape = ">r\nNAAA\n" * 20_000
    (tmp_path / "bed").write_text("r\t3\t4\tlast\n")
    tables = np.random.default_rng(0).dirichlet([3] * 4, (2, 3, 16))
    if drifts:
        chain = DriftingChain(np.array([tables.mean(axis=0), (tables[1] - tables[0]) / 2]))
        background = fit(shape, order=2, phases=3, drift=1).at(2)._replace(chains=[chain])
        chains = [chain.at(position) for position in (-0.25, 0.25, 0.75)]
    else:
        background = fit(shape, order=2, phases=3, pieces=tmp_path / "bed").at(2)
        background = background._replace(chains=[MarkovChain(table) for table in tables])
        chains = [background.chains[index] for index in (0, 0, 1)]
    law = np.zeros(64)
    for path in range(4**5):
        steps = [chains[n].transitions[(n + 1) % 3, path >> 6 - 2 * n & 15, path >> 4 - 2 * n & 3] for n in range(3)]
        law[path % 64] += chains[0].stationary[1, path >> 6] * np.prod(steps)
    drawn = [each[1:] for each in sequences(draw(background, blocks_of(shape)))]
    assert stats.chisquare(count(drawn, 2).ravel(), law * len(drawn)).pvalue > 1e-3


@pytest.mark.parametrize("keeps_starts", [False, True])
@pytest.mark.parametrize(("order", "phases"), [(2, 3), (1, 7), (4, 1)])
def test_one_chain_of_dna_draws_as_several_do(keeps_starts, order, phases):
    text = fasta(SHAPE | {"long": random_dna(1500, 2)})
    one, several = (fit(text, order=order, phases=phases, fit=grouping).at(order) for grouping in (None, "record"))
    several = several._replace(chains=[*one.chains] * len(several.chains))
    assert draw(one, blocks_of(text), 1, keeps_starts) == draw(several, blocks_of(text), 1, keeps_starts)
