"""The subcommand `simulate`."""

from spatt.analysis.simulate import SimulationJob, simulated_fasta
from spatt.cli.options import subcommand
from spatt.cli.output import write_bytes


@subcommand(SimulationJob)
def simulate(job: SimulationJob, output: str | None) -> None:
    """Random FASTA with the input's records, lengths and gaps.

    \b
    Examples:
      spatt simulate genome.fa -m 2 --copies 100 --seed 1 -o null.fa.gz
      spatt simulate peaks.fa --shuffle -m 1
    """
    write_bytes(simulated_fasta(job), output)
