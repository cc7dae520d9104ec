"""How far each approximation is from the exact score, and whether the two forms of the core agree."""

from pathlib import Path

import click
import numpy as np

import spatt
from spatt.cli.terminal import show_notes

ECOLI = Path(__file__).parents[1] / "examples" / "ecoli_k12.fa.gz"
APPROXIMATIONS = {
    "sspatt": {},
    "gaussian": {},
    "cpspatt": {},
    "ldspatt": {},
    "ldspatt --no-precise": {"precise": False},
}
BANDS = {"under 2": (0, 2), "2 to 10": (2, 10), "over 10": (10, np.inf)}
TOP = 100


@click.group()
def main() -> None:
    pass


@main.command()
@click.argument("genome", type=Path, default=ECOLI)
@click.option("--order", default=1)
def methods(genome: Path, order: int) -> None:
    """Over all 8-letter words: the median and the largest error of the score, by the size of the exact one."""
    options = {"length": 8, "order": order, "sort": "none"}
    exact = spatt.exact(genome, **options)["score"]
    bands = [(np.abs(exact) >= low) & (np.abs(exact) < high) for low, high in BANDS.values()]
    headings = [f"Score {name} ({band.sum():,} words)" for name, band in zip(BANDS, bands, strict=True)]
    click.echo(f"| Method | {' | '.join(headings)} | Of the top {TOP} |\n|---|---|---|---|---|")
    for name, own in APPROXIMATIONS.items():
        scores = getattr(spatt, name.split()[0])(genome, **options, **own)["score"]
        errors = np.abs(scores - exact)
        cells = [f"{np.median(errors[band]):.2g}, {errors[band].max():.3g}" for band in bands]
        kept = np.intersect1d(np.argsort(-np.abs(scores))[:TOP], np.argsort(-np.abs(exact))[:TOP])
        click.echo(f"| `{name}` | {' | '.join(cells)} | {len(kept)} |")


@main.command()
@click.argument("genome", type=Path, default=ECOLI)
@click.option("--order", default=1)
@click.option("--both-strands", is_flag=True)
def forms(genome: Path, order: int, both_strands: bool) -> None:
    """Every 8-letter word by the all-words form, then typed as a pattern, which takes its automaton."""
    options = {"order": order, "sort": "none", "both_strands": both_strands}
    show_notes(True)  # one says how many words needed their automaton, if any did
    words = spatt.exact(genome, length=8, **options)
    typed = spatt.exact(genome, patterns=[label[:8] for label in words["pattern"]], **options)
    assert (words["observed"] == typed["observed"]).all()
    score, expected = np.abs(words["score"] - typed["score"]), np.abs(words["expected"] / typed["expected"] - 1)
    click.echo(
        f"{words.rows:,} rows; scores differ by at most {score.max():.1e}, means by {expected.max():.1e} of themselves"
    )


if __name__ == "__main__":
    main()
