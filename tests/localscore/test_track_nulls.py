"""The default null of a track, and the correction over records."""

import numpy as np
import pandas as pd
import pytest
from scipy.signal import lfilter
from scipy.stats import false_discovery_control, norm

from spatt import local_score
from spatt.localscore.dependence import ValueChain, chain_log_hazards
from spatt.localscore.exact import log_pvalues


def autoregressive(rho, noise):
    return lfilter([(1 - rho**2) ** 0.5], [1, -rho], noise)


def averaged(width, noise):
    return lfilter(np.full(width, width**-0.5), [1], noise)


KINDS = {
    "ar0.3": lambda draw, size: autoregressive(0.3, draw.normal(size=size)),
    "ar0.8": lambda draw, size: autoregressive(0.8, draw.normal(size=size)),
    "ar0.95": lambda draw, size: autoregressive(0.95, draw.normal(size=size)),
    "ma5": lambda draw, size: averaged(5, draw.normal(size=size)),
    "ma20": lambda draw, size: averaged(20, draw.normal(size=size)),
    "heavy": lambda draw, size: autoregressive(0.8, draw.standard_t(3, size) / 3**0.5),
    "linkage": lambda draw, size: -np.log10(2 * norm.sf(abs(autoregressive(0.9, draw.normal(size=size))))),
    "noisy": lambda draw, size: (autoregressive(0.95, draw.normal(size=size)) + draw.normal(size=size)) / 2**0.5,
}


def track(kind, generator, length):
    return KINDS[kind](generator, length + 100)[100:].round(1)


def bedgraph(folder, tracks):
    lines = (f"c{n}\t{at}\t{at + 1}\t{value}\n" for n, own in enumerate(tracks) for at, value in enumerate(own))
    (folder / "tracks.bg").write_text("".join(lines))
    return folder / "tracks.bg"


@pytest.mark.parametrize("kind", KINDS)
def test_many_short_tracks_hold_the_level(kind, tmp_path):
    generator = np.random.default_rng(0)
    table = local_score(track=bedgraph(tmp_path, [track(kind, generator, 200) for _ in range(200)]), minus=1)
    assert 1 <= (table["pvalue"] < 0.05).sum() <= 19  # 10 ± 3
    assert table["qvalue"].min() > 0.01


@pytest.mark.parametrize("kind", ["ar0.8", "ma5", "heavy"])
def test_single_tracks_hold_the_level(kind):
    generator = np.random.default_rng(0)
    pvalues = np.array([local_score(track=track(kind, generator, 2000), minus=1)["pvalue"][0] for _ in range(40)])
    assert (pvalues < 0.05).sum() <= 5 and pvalues.min() > 1e-3 and np.median(pvalues) < 0.8


def test_one_long_track_with_all_its_decimals():
    values = autoregressive(0.8, np.random.default_rng(0).normal(size=200_000))
    assert local_score(track=values, minus=1)["pvalue"][0] > 0.01
    assert local_score(track=values, minus=1, method="karlin")["pvalue"][0] > 0.01
    assert local_score(track=values, minus=1, resolution=0.1, independent=True)["pvalue"][0] < 1e-20


@pytest.mark.parametrize("kind", ["ar0.3", "ar0.8", "ma5", "heavy", "linkage"])
def test_planted_segments_are_found(kind):
    values = track(kind, np.random.default_rng(0), 5000)
    values[1000:1080] += 3
    values[3000:3080] += 3
    table = local_score(track=values, minus=1, resolution=0.1, segments=3)
    assert sorted(table["start"][:2]) == pytest.approx([1000, 3000], abs=40)
    # One jump of a heavy tail can make a segment as high.
    assert table["pvalue"][1] < (1e-2 if kind == "heavy" else 1e-6) and table["pvalue"][2] > 0.01


@pytest.mark.parametrize("shift", [0, 1.5, 4])
@pytest.mark.parametrize("law", ["standard_normal", "standard_exponential", "poisson"])
def test_independent_values_keep_the_exact_law(law, shift):
    values = getattr(np.random.default_rng(0), law)(size=2000) * 1.0
    values[500:560] += shift
    options = {"track": values, "minus": round(np.median(values)) + 1, "resolution": 0.25, "segments": 3}
    assert local_score(**options)["pvalue"].tolist() == local_score(**options, independent=True)["pvalue"].tolist()


def test_the_law_of_a_chain_against_simulation():
    transitions, shares = np.array([[0.9, 0.1], [0.3, 0.7]]), np.array([0.75, 0.25])
    scores = np.array([-1370.0, -410, -230, 1190])
    chain = ValueChain(transitions, shares, scores, np.array([0, 0, 1, 1]), np.full(4, 0.5))
    generator = np.random.default_rng(0)
    state, height, best = generator.random(40_000) < 0.25, 0, 0
    for _ in range(100):
        state = generator.random(40_000) < transitions[state * 1, 1]
        height = np.maximum(0, height + scores[2 * state + generator.integers(2, size=40_000)])
        best = np.maximum(best, height)
    levels = np.array([5000, 8000, 12_000])
    found = np.exp(log_pvalues(chain_log_hazards(chain, levels, [np.array([100])] * 3, 1)))
    assert found == pytest.approx([(best >= level).mean() for level in levels], rel=0.15)


def test_qvalues_are_corrected_over_records(tmp_path):
    values = np.random.default_rng(0).normal(size=(20, 300)).round(1)
    values[:3, 50:56] += 3
    values[0, 200:205] += 3
    options = {"track": bedgraph(tmp_path, values.round(1)), "minus": 1, "sort": "none"}
    one, five, every = (
        pd.DataFrame(local_score(**options, segments=count)).set_index(["record", "rank"]) for count in (1, 5, "all")
    )
    assert one["qvalue"].tolist() == pytest.approx(false_discovery_control(one["pvalue"]))
    assert every.loc[five.index].equals(five) and every.loc[one.index].equals(one)
    assert every["evalue"].tolist() == pytest.approx(20 * every["pvalue"].to_numpy())
    assert every.sort_values("pvalue")["qvalue"].is_monotonic_increasing and every["qvalue"]["c0", 2] < 1e-3
    kept = local_score(**options, segments="all", max_qvalue=0.05)
    assert kept["qvalue"].tolist() == every["qvalue"][every["qvalue"] <= 0.05].tolist()
    assert not len(local_score(**options, max_qvalue=1e-200)["qvalue"])
    by_row = local_score(**options, segments="all", correct="rows")
    assert by_row["qvalue"] == pytest.approx(false_discovery_control(by_row["pvalue"]))
