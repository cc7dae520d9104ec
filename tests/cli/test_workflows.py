import shutil
import sys

import pytest

OPTIONS = "-p 'ga{c}tc' -p gatc"
MAKE = pytest.param(
    ("make -j 2", 'make OPTIONS="{}"'),
    id="make",
    marks=pytest.mark.skipif(not shutil.which("make"), reason="make is not installed"),
)
SNAKEMAKE = pytest.param(
    ("snakemake --cores 2", 'snakemake --cores 2 --config options="{}"'),
    id="snakemake",
    marks=pytest.mark.skipif(sys.version_info < (3, 11), reason="Snakemake needs Python 3.11"),
)


@pytest.mark.parametrize("commands", [MAKE, SNAKEMAKE])
def test_a_workflow_gives_the_table_of_one_scan(shell, root, tmp_path, commands):
    by_default, with_options = commands
    shutil.copytree(root / "examples/genomes", tmp_path / "genomes")
    for name in "Makefile", "Snakefile":
        shutil.copy(root / "examples" / name, tmp_path)
    merged = tmp_path / "results/all.tsv"

    shell(f"gzip < lambda.fa > genomes/phage.fa.gz; {by_default}")
    assert merged.read_text() == shell("spatt exact genomes/* --by file -l 6 -m 2 -b --top 20").stdout
    assert merged.read_text().count("\n") == 61

    shell(f"rm genomes/phage.fa.gz; {with_options.format(OPTIONS)}")
    assert merged.read_text() == shell(f"spatt exact genomes/* --by file {OPTIONS}").stdout
    assert merged.read_text().count("\n") == 5


@pytest.mark.parametrize("commands", [MAKE, SNAKEMAKE])
def test_keeping_going_gives_the_table_of_the_good_genomes(shell, root, tmp_path, commands):
    command, results = commands[0] + " -k", tmp_path / "results"
    for name in "Makefile", "Snakefile":
        shutil.copy(root / "examples" / name, tmp_path)
    shell(f"mkdir genomes; gzip < lambda.fa | tee genomes/a.fa.gz > genomes/b.fa.gz; {command}")
    assert (results / "all.tsv").read_text().count("\n") == 41 and not (results / "partial.tsv").exists()

    # The table that a genome had before it went bad must not stand in for it.
    assert "genomes/a.fa.gz" in shell(f"echo bad > genomes/a.fa.gz; {command} || exit 1", status=1).stderr
    good = shell("spatt exact genomes/b.fa.gz --by file -l 6 -m 2 -b --top 20").stdout
    assert (results / "partial.tsv").read_text() == good
    assert (results / "failed.txt").read_text() == "genomes/a.fa.gz\n" and not (results / "all.tsv").exists()
