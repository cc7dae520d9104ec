"""The subcommand `discover`."""

from spatt.analysis import discovery
from spatt.cli.options import subcommand
from spatt.cli.output import write_tables


@subcommand(discovery.DiscoverJob)
def discover(job: discovery.DiscoverJob, output: str | None) -> None:
    """Find the weight matrices that set some sequences apart.

    Matrices are grown from the best words and dyads of some of the records, and judged by the test of compare on the
    others. Both strands count, unless the alphabet is rna. The columns observed and other are the records with a site.

    \b
    Example:
      spatt discover peaks.fa --save motifs.meme --plot logos.png
      spatt discover peaks.fa --control genome.fa.gz --top 3 --known jaspar.meme
    """
    write_tables(map(discovery.discover, [job]), output)
