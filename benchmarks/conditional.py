"""The level and the power of `conditional` at the maximal order, beside those of the other tests."""

from functools import partial

import click
import numpy as np

import spatt
from benchmarks.calibration import FALSE_DISCOVERIES, LAMBDA, LEVELS, MANY, Scenario, draw, rates, tables_of

SITES = ["GANTC", "CCNGG", "GCNGC", "CTNAG", "ACNGT", "CCNNGG", "GGNNCC", "GCNNGC", "CANNTG", "GCNNNNNNNGC"]
SCENARIOS = [
    Scenario("4 letters, one sequence", {"length": 4}),
    Scenario("6 letters, one sequence", {"length": 6}),
    Scenario("5 letters, both strands", {"length": 5, "both_strands": True}),
    Scenario("4 letters, 2,000 reads of 12", {"length": 4}, (12,) * 2000),
    Scenario("4 letters, 150 records, three phases", {"length": 4, "phases": 3}, MANY, 3),
    Scenario("sites with wildcards", {"patterns": SITES}),
]
METHODS = {
    "`conditional`": spatt.conditional,
    "`exact`": spatt.exact,
    "`gaussian --variance conditional`": partial(spatt.gaussian, variance="conditional"),
}


def power(method, share: float, draws: int, seed: int, site: str = "GAATTC") -> float:
    """How often a site is a discovery among all words of its length, once it has lost that share of its occurrences."""
    random, found = np.random.default_rng(seed), 0
    for text in draw(tables_of(1), (200_000,), draws, random):
        letters = list(text.text)
        for at in (at for at in range(len(letters)) if text.text.startswith(site, at) and random.random() < share):
            place = random.integers(len(site))
            letters[at + place] = random.choice([letter for letter in "ACGT" if letter != site[place]])
        table = method(spatt.Text("".join(letters)), length=len(site), order="max", max_qvalue=FALSE_DISCOVERIES)
        found += site in table["pattern"].tolist()
    return found / draws


@click.command()
@click.option("--draws", default=300)
@click.option("--seed", default=0)
def main(draws: int, seed: int) -> None:
    """Print Markdown tables; the status is 1 if a conditional p-value is too small too often."""
    headings = " | ".join(f"p ≤ {level}" for level in LEVELS)
    click.echo(f"| Words | Test | {headings} | Draws with a q ≤ {FALSE_DISCOVERIES} |\n|---|---|---|---|---|---|")
    all_hold = True
    for scenario in SCENARIOS:
        for name, method in list(METHODS.items())[: None if scenario in SCENARIOS[:2] else 1]:
            found = rates(scenario, draws, seed, "max", method)
            all_hold &= method is not spatt.conditional or found.holds()
            cells = [f"{rate:.2g}" for rate in (*found.by_level, found.discoveries / draws)]
            click.echo(f"| {scenario.name} | {name} | {' | '.join(cells)} |")

    click.echo("\n| At `-l 6 -m max` | `exact` | `conditional` |\n|---|---|---|")
    tests = spatt.exact, spatt.conditional
    for share in (0.5, 0.6):
        cells = [f"{power(method, share, draws // 3, seed):.0%}" for method in tests]
        click.echo(f"| GAATTC is found once it has lost {share:.0%} of its occurrences | {' | '.join(cells)} |")
    for genome in (LAMBDA, LAMBDA.with_name("ecoli_k12.fa.gz")):
        cells = [f"{method(genome, length=6, order='max', max_qvalue=FALSE_DISCOVERIES).rows:,}" for method in tests]
        click.echo(f"| Discoveries in `{genome.name}` | {' | '.join(cells)} |")
    raise SystemExit(not all_hold)


if __name__ == "__main__":
    main()
