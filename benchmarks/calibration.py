"""Whether p-values and q-values hold their rates on sequences drawn from the null.

The sequences come from the plain sampler below, not from `spatt simulate`, so that no fault can cancel out.
"""

import tempfile
from pathlib import Path
from typing import NamedTuple

import click
import numpy as np
from scipy.stats import binom

import spatt

LAMBDA = Path(__file__).parents[1] / "examples" / "lambda.fa"
LEVELS = (0.05, 0.01, 0.001)
FALSE_DISCOVERIES = 0.05


class Scenario(NamedTuple):
    name: str
    options: dict
    lengths: tuple[int, ...] = (20_000,)
    phases: int = 1


MANY = tuple(range(5, 305, 2))
GAPPED = [f"{left}.(1-3){right}" for left in ("aa", "ac", "cg", "ta", "gg") for right in ("aa", "gt", "ca", "tc")]
SCENARIOS = [
    Scenario("words", {"length": 4}),
    Scenario("rare words", {"length": 6}),
    Scenario("both strands", {"length": 5, "both_strands": True}),
    Scenario("gapped patterns", {"patterns": GAPPED}),
    Scenario("renewal", {"length": 4, "renewal": True}),
    Scenario("many segments", {"length": 4}, MANY),
    Scenario("presence", {"length": 4, "presence": True}, MANY),
    Scenario("three phases", {"length": 3, "phases": 3}, MANY, 3),
]


def tables_of(phases: int) -> np.ndarray:
    """Phage lambda's chain of order 1, as [phase, previous letter, letter]."""
    codes = np.array(["ACGT".index(letter) for letter in "".join(LAMBDA.read_text().splitlines()[1:])])
    counts = np.zeros((phases, 4, 4))
    np.add.at(counts, (np.arange(1, len(codes)) % phases, codes[:-1], codes[1:]), 1)
    return counts / counts.sum(axis=2, keepdims=True)


def draw(tables: np.ndarray, lengths: tuple[int, ...], draws: int, random: np.random.Generator) -> list[spatt.Text]:
    """Each record starts in the stationary law, after a run-up that is dropped."""
    bounds, run_up = tables.cumsum(axis=2)[:, :, :3], 30 * len(tables)
    letters = np.zeros((run_up + max(lengths), draws * len(lengths)), np.uint8)
    for at in range(1, len(letters)):
        letters[at] = (random.random((letters.shape[1], 1)) > bounds[at % len(tables), letters[at - 1]]).sum(axis=1)
    records = np.frombuffer(b"ACGT", np.uint8)[letters[run_up:].T].reshape(draws, len(lengths), -1)
    return [
        spatt.Text(
            "".join(f">r\n{row[:length].tobytes().decode()}\n" for row, length in zip(own, lengths, strict=True))
        )
        for own in records
    ]


class Rates(NamedTuple):
    by_level: list[float]  # the share of one-sided p-values at or under each level, in the worse tail
    errors: list[float]  # their standard errors, from the spread between draws, as a draw's rows are not independent
    discoveries: int  # the draws with any q-value at or under FALSE_DISCOVERIES
    draws: int

    def holds(self) -> bool:
        """No rate is above its level by more than chance explains once in several thousand times."""
        levels = all(
            rate <= level + 3.7 * error for rate, level, error in zip(self.by_level, LEVELS, self.errors, strict=True)
        )
        return levels and binom.sf(self.discoveries - 1, self.draws, FALSE_DISCOVERIES) > 1e-4


def rates(scenario: Scenario, draws: int, seed: int, fitted_order: int | None = None, method=spatt.exact) -> Rates:
    """Under the model that drew the sequences, or with `fitted_order` under one fitted on each draw."""
    tables = tables_of(scenario.phases)
    texts = draw(tables, scenario.lengths, draws, np.random.default_rng(seed))
    with tempfile.TemporaryDirectory() as folder:
        model = {"background": LAMBDA, "order": 1} if fitted_order is None else {"order": fitted_order}
        paths = [Path(folder, f"{number}.fa") for number in range(draws)]
        for path, text in zip(paths, texts, strict=True):
            path.write_text(text.text)
        table = method(paths, by="file", **model, **scenario.options)
    pvalues, over = table["pvalue"].reshape(draws, -1), (table["observed"] >= table["expected"]).reshape(draws, -1)
    shares = [
        max((((pvalues <= level) & tail).mean(axis=1) for tail in (over, ~over)), key=np.mean) for level in LEVELS
    ]
    discoveries = (table["qvalue"].reshape(draws, -1) <= FALSE_DISCOVERIES).any(axis=1).sum()
    return Rates(
        [each.mean() for each in shares], [each.std() / draws**0.5 for each in shares], int(discoveries), draws
    )


def planted_rank(seed: int, word: str = "GACTTAGC", copies: int = 10) -> int:
    """The rank, among all words of its length, of one that is written at random places of 20,000 letters."""
    random = np.random.default_rng(seed)
    letters = list(draw(tables_of(1), (20_000,), 1, random)[0].text.split()[1])
    for at in random.choice(len(letters) // 20, copies, replace=False) * 20:
        letters[at : at + len(word)] = word
    return spatt.exact(spatt.Text("".join(letters)), length=len(word))["pattern"].tolist().index(word) + 1


@click.command()
@click.option("--draws", default=1000)
@click.option("--seed", default=0)
def main(draws: int, seed: int) -> None:
    """Print a Markdown table; the status is 1 if an exact p-value under the true model is too small too often."""
    headings = " | ".join(f"p ≤ {level}" for level in LEVELS)
    click.echo(f"| Rows | Model | {headings} | Draws with a q ≤ {FALSE_DISCOVERIES} |\n|---|---|---|---|---|---|")
    words = SCENARIOS[0]
    trials = [(scenario, None, "exact") for scenario in SCENARIOS]
    trials += [(words, 1, "exact"), (words, 2, "exact"), (SCENARIOS[1], 1, "exact"), (SCENARIOS[1], 4, "exact")]
    trials += [(SCENARIOS[1], None, "sspatt"), (SCENARIOS[1], None, "gaussian")]
    all_hold = True
    for scenario, order, method in trials:
        found = rates(scenario, draws, seed, order, getattr(spatt, method))
        all_hold &= method != "exact" or found.holds()
        name = scenario.name + (f", by `{method}`" if method != "exact" else "")
        model = "true" if order is None else f"fitted, order {order}"
        cells = [f"{rate:.2g}" for rate in (*found.by_level, found.discoveries / draws)]
        click.echo(f"| {name} | {model} | {' | '.join(cells)} |")
    first = sum(planted_rank(seed + number) == 1 for number in range(draws // 20))
    click.echo(f"\nA word planted 10 times came first in {first} of {draws // 20} draws.")
    raise SystemExit(not all_hold)


if __name__ == "__main__":
    main()
