"""Regions, features and the leading strand, against plain slices of strings and Biopython's `extract`."""

import gzip
import io
import os
import random
import re
import warnings
from pathlib import Path

import pytest
from Bio import SeqIO
from Bio.Seq import Seq, reverse_complement
from Bio.SeqFeature import CompoundLocation, SeqFeature, SimpleLocation
from Bio.SeqRecord import SeqRecord

import spatt
from spatt.analysis.pipeline.inputs import Inputs
from spatt.analysis.pipeline.job import CountJob
from spatt.errors import DataError, SpattWarning, UsageError
from spatt.sequences import records, sources
from spatt.sequences.parts import annotation, cutting

EXAMPLES = Path(__file__).parents[2] / "examples"
pytestmark = pytest.mark.filterwarnings("ignore::spatt.errors.SpattWarning")


@pytest.fixture(autouse=True)
def in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def small_blocks(monkeypatch):
    """So that parts span blocks, lines span chunks, and records go to disk."""
    monkeypatch.setattr(cutting, "BLOCK", 17)
    monkeypatch.setattr(sources, "CHUNK", 101)
    monkeypatch.setattr(annotation, "CHUNK", 37)
    monkeypatch.setattr(records, "IN_MEMORY", 150)


def letters(length, rng):
    return "".join(rng.choices("ACGT", k=length))


def write(name, *lines):
    Path(name).write_text(
        "".join(("\t".join(map(str, each)) if type(each) is tuple else each) + "\n" for each in lines)
    )
    return name


def fasta(genome, name="genome.fa"):
    return write(name, *(f">{record}\n{text}" for record, text in genome.items()))


def spelled(blocks, history=4):
    """Each record's name and letters, having checked what each block says of itself."""
    codes, names = b"", {}
    for block in blocks:
        assert block.codes[: block.lead].tobytes() == codes[max(0, len(codes) - history) :]
        assert (block.record, block.offset) == (codes.count(255), len(codes.rpartition(b"\xff")[2]))
        own = block.codes[block.lead :].tobytes()
        assert len(block.names) == own[:-1].count(255) + 1
        names |= dict(enumerate(block.names, block.record))
        codes += own
    texts = [each.translate(b"ACGT".ljust(256, b"N")).decode() for each in codes.split(b"\xff")[:-1]]
    return list(zip(names.values(), texts, strict=True))


def taken(*given, **options):
    return [text for _, text in spelled(Inputs(CountJob(*given, **options)).blocks(4, True))]


def random_bed(rng, genome, past=0):
    rows = []
    for number in range(rng.randint(1, 9)):
        record = rng.choice(list(genome))
        start = rng.randrange(len(genome[record]))
        end = min(start + rng.randint(1, 60), len(genome[record]) + past)
        rows.append((record, start, end, f"r{number}", 0, rng.choice("+-.")))
    return rows


@pytest.mark.parametrize("seed", range(30))
def test_regions_are_their_slices_and_the_rest_is_all_else(seed, small_blocks):
    rng, circular = random.Random(seed), seed % 2 == 1
    genome = {name: letters(rng.randint(100, 300), rng) for name in ("a", "b")}
    rows = random_bed(rng, genome, past=30)
    options = {"sources": fasta(genome), "regions": write("r.bed", *rows), "circular": circular}

    def sliced(record, start, end, minus):
        text = (genome[record] * (1 + circular))[start:end]
        return reverse_complement(text) if minus else text

    apart = spelled(Inputs(CountJob(**options, by="record")).blocks(4))
    assert dict(apart) == {row[3]: sliced(*row[:3], row[5] == "-") for row in rows}

    merged, rest = [], []
    for record, text in genome.items():
        size = len(text)

        def runs(present, joined, record=record, size=size):
            """`joined` are the positions that belong with the one before."""
            for start in sorted(present - joined):
                end = start + 1
                while (end % size if circular else end) in joined:
                    end += 1
                yield record, start, end

        def positions(rows, skip, size=size):
            return {at % size for row in rows for at in range(row[1] + skip, row[2]) if circular or at < size}

        own = [row for row in rows if row[0] == record]
        for minus in (False, True):
            stranded = [row for row in own if (row[5] == "-") == minus]
            merged += [sliced(*run, minus) for run in runs(positions(stranded, 0), positions(stranded, 1))]
        free = set(range(size)) - positions(own, 0)
        joined = {at for at in free if ((at - 1) % size if circular and own else at - 1) in free}
        rest += [sliced(*run, False) for run in runs(free, joined)]
    assert sorted(taken(**options)) == sorted(merged)
    assert sorted(taken(**options, outside=True)) == sorted(rest)
    assert sorted(text for _, text in spelled(Inputs(CountJob(**options)).rest_blocks(4))) == sorted(rest)


def random_genes(rng):
    """A record, whose genes each have a CDS and a shorter form of it."""
    record = SeqRecord(Seq(letters(900, rng)), "chr.1", annotations={"molecule_type": "DNA"})
    for gene in range(3):
        edges, strand = sorted(rng.sample(range(300 * gene, 300 * gene + 300, 7), 6)), rng.choice([1, -1])
        exons = [SimpleLocation(*edges[at : at + 2], strand) for at in (0, 2, 4)][::strand]
        for parts in rng.sample([exons, exons[1:]], 2):
            qualifiers = {"locus_tag": [f"g{gene}"], "codon_start": [str(rng.randint(1, 3))], "transl_table": ["4"]}
            record.features.append(SeqFeature(CompoundLocation(parts), type="CDS", qualifiers=qualifiers))
    return record


def as_gff(record, rng, dialect):
    rows = []
    for number, feature in enumerate(record.features):
        gene, strand, whole = feature.qualifiers["locus_tag"][0], "+-"[feature.location.strand < 0], feature.location
        phase, spans = int(feature.qualifiers["codon_start"][0]) - 1, [[p.start + 1, int(p.end)] for p in whole.parts]

        def add(kind, start, end, attributes, phase=".", strand=strand):
            rows.append((record.id, "x", kind, int(start), int(end), ".", strand, phase, attributes))

        gtf = f'gene_id "{gene}"; transcript_id "t{number}"; transl_table "4";'
        add("mRNA", whole.start + 1, whole.end, gtf if dialect == "gtf" else f"ID=t{number};Parent={gene}")
        for span in spans if dialect != "own IDs" else ():
            add("exon", *span, gtf if dialect == "gtf" else f"Parent=t{number}")
        if dialect == "gtf":
            last = spans[-1]
            add("stop_codon", *((last[1] - 2, last[1]) if strand == "+" else (last[0], last[0] + 2)), gtf, 0)
            last[strand == "+"] += -3 if strand == "+" else 3
        for index, (start, end) in enumerate(spans):
            identity = f"c{number}" + f".{index}" * (dialect == "own IDs")
            add("CDS", start, end, gtf if dialect == "gtf" else f"ID={identity};Parent=t{number};transl_table=4", phase)
            phase = (phase - (end - start + 1)) % 3
    rng.shuffle(rows)
    return rows


@pytest.mark.parametrize("seed", range(6))
def test_every_format_gives_each_gene_s_longest_cds_as_biopython_extracts_it(seed, small_blocks):
    rng = random.Random(seed)
    record = random_genes(rng)
    longest = [each for each in record.features if len(each.location.parts) == 3]
    spliced = [str(each.extract(record.seq)) for each in longest]
    coding = [text[int(each.qualifiers["codon_start"][0]) - 1 :] for each, text in zip(longest, spliced, strict=True)]
    genome = fasta({record.id: str(record.seq)})
    ways = [{"sources": record}]
    for format in ("genbank", "embl"):
        SeqIO.write(record, format, format)
        ways.append({"sources": format})
    for dialect in ("shared IDs", "own IDs", "gtf"):
        ways.append({"sources": genome, "regions": write(dialect, *as_gff(record, rng, dialect))})
        assert taken(**ways[-1], feature="mRNA") == spliced
    whole = write("whole", "##gff-version 3", *as_gff(record, rng, ""), "##FASTA", Path(genome).read_text())
    assert taken(whole) == [record.seq]
    in_any = {at for each in record.features for at in each.location}
    for way in [*ways, {"sources": whole}]:
        inputs = Inputs(CountJob(**way, feature="cds"))
        found = spelled(inputs.blocks(4))
        assert [text for _, text in found] == coding
        assert inputs.genetic_codes == {name: 4 for name, _ in found}
        outside = "".join(letter for at, letter in enumerate(record.seq) if at not in in_any)
        assert "".join(taken(**way, feature="CDS", outside=True)) == outside


@pytest.mark.parametrize("seed", range(4))
def test_positions_are_the_genome_s_on_both_strands_and_across_splices(seed, small_blocks):
    record = random_genes(random.Random(seed))
    matches, windows = [], []
    for each in (feature for feature in record.features if len(feature.location.parts) == 3):
        skipped, strand = int(each.qualifiers["codon_start"][0]) - 1, "+-"[each.location.strand < 0]
        places, text = list(each.location)[skipped:], str(each.extract(record.seq))[skipped:]
        for match in re.finditer("(?=(A...|...T))", text):
            own, sides = places[match.start() : match.end(1)], (match[1][0] == "A", match[1][3] == "T")
            side = "." if all(sides) else "+-"[sides[1] != (strand == "-")]
            matches.append((record.id, min(own), max(own) + 1, side))
        for at in range(0, len(text), 25):
            own = places[at : at + 25]
            windows.append((record.id, min(own), max(own) + 1, strand, text[at : at + 25].count("A")))
    columns = ["record", "start", "end", "strand"]
    table = spatt.locate(record, feature="CDS", patterns="annn", both_strands=True)
    assert list(zip(*(table[name] for name in columns), strict=True)) == sorted(matches, key=lambda row: row[:3])
    table = spatt.count(record, feature="CDS", patterns="a", window=25)
    assert list(zip(*(table[name] for name in [*columns, "observed"]), strict=True)) == windows


def test_a_local_score_lies_where_its_letters_do():
    genome = fasta({"c": "A" * 50 + "CCC" + "A" * 17 + "CCCC" + "A" * 26})
    gff = write("g", ("c", ".", "CDS", 41, 53, ".", "-", 0, "ID=x"), ("c", ".", "CDS", 71, 90, ".", "-", 0, "ID=x"))
    table = spatt.local_score(genome, regions=gff, feature="CDS", scale={"A": -2, "C": -2, "G": 1, "T": -2})
    names = ["record", "start", "end", "strand", "region", "local_score"]
    assert [table[name][0] for name in names] == ["c", 50, 74, "-", "x", 7]


@pytest.mark.parametrize("strand", "+-")
@pytest.mark.parametrize("spans", [[(91, 108)], [(1, 8), (91, 100)]])
def test_a_gene_runs_over_the_origin_of_a_circle(spans, strand):
    text = "A" * 8 + "C" * 82 + "G" * 10
    rows = [("c", ".", "CDS", *span, ".", strand, 0, "ID=x") for span in spans]
    gff = write("g", ("c", ".", "region", 1, 100, ".", "+", ".", "ID=c;Is_circular=true"), *rows)
    options = {"sources": fasta({"c": text}), "regions": gff, "feature": "CDS"}
    assert taken(**options) == ["G" * 10 + "A" * 8 if strand == "+" else "T" * 8 + "C" * 10]
    assert taken(**options, outside=True) == ["C" * 82]
    table = spatt.locate(**options, patterns="ggaa", both_strands=True)
    assert [table[name].tolist() for name in ("start", "end", "strand")] == [[0], [2], ["+"]]
    table = spatt.count(**options, patterns="a", window=50)
    assert (table["start"][0], table["end"][0]) == (90, 108)


def test_a_part_of_a_circle_is_a_line():
    options = {"sources": fasta({"c": "ACCCCCCCCG"}), "regions": write("r", ("c", 8, 12)), "circular": True}
    table = spatt.exact(**options, patterns=["ga", "cc"], order=-1, sort="none")
    assert (table["observed"].tolist(), table["expected"].tolist()) == ([1, 0], pytest.approx([3 / 16] * 2))


def test_a_clipped_cds_keeps_its_frame():
    text = letters(30, random.Random(0))
    gff = write("g", ("c", ".", "CDS", 11, 34, ".", "-", 0, "ID=x"))
    with pytest.warns(SpattWarning, match="c:10-34.-. passes the end of its record"):
        assert taken(fasta({"c": text}), regions=gff, feature="CDS") == [reverse_complement(text[10:28])]


def test_a_width_is_taken_around_the_summit_or_else_the_middle():
    text = letters(200, random.Random(0))
    peak = (0, ".", 5.1, 3.2, -1)
    peaks = write("p", "track type=narrowPeak", ("c", 10, 50, "p", *peak, 7), ("c", 100, 121, "q", *peak, -1))
    assert taken(fasta({"c": text}), regions=peaks, width=10) == [text[12:22], text[105:115]]
    idr, bed12 = ("c", 10, 50, "p", *peak, 7, 2.1, 2.5, 10, 50), ("c", 100, 121, "q", 0, "+", 100, 121, 0, 1, 21, 0)
    assert taken("genome.fa", regions=write("more", idr, bed12), width=10) == [text[12:22], text[105:115]]
    assert taken("genome.fa", regions=write("s", ("c", 17, 18), ("c", 1, 1)), width=5) == [text[:4], text[15:20]]


def test_genes_that_share_only_a_symbol_are_all_kept_and_a_frameshift_is_read():
    record = SeqRecord(Seq(letters(100, random.Random(0))), "c")
    record.features = [
        SeqFeature(SimpleLocation(*span, 1), type="CDS", qualifiers={"gene": ["tnpA"]})
        for span in [(0, 30), (9, 30), (50, 71)]
    ]
    assert taken(record, feature="CDS") == [record.seq[:30], record.seq[50:71]]
    virus = SeqIO.read(io.StringIO(gunzipped("sars_cov_2.gb.gz")), "genbank")
    proteins = [each.qualifiers["translation"][0] for each in virus.features if each.type == "CDS"]
    found = [Seq(text).translate(cds=True) for text in taken(EXAMPLES / "sars_cov_2.gb.gz", feature="CDS")]
    assert found == [proteins[0], *proteins[2:]]  # ORF1a is the start of ORF1ab


def gunzipped(name):
    return gzip.decompress((EXAMPLES / name).read_bytes()).decode()


@pytest.mark.parametrize("origin, terminus", [(20, 70), (70, 20), (0, 50), (50, 100)])
def test_the_leading_strand_is_two_arms_from_the_origin(origin, terminus):
    text = letters(100, random.Random(0))
    turned, arm = text[origin:] + text[:origin], (terminus - origin) % 100
    found = taken(fasta({"c": text}), leading=f"{origin},{terminus}")
    assert sorted(found) == sorted([turned[:arm], reverse_complement(turned[arm:])])


def test_regions_are_turned_to_the_leading_strand_unless_they_have_their_own():
    text = letters(100, random.Random(0))
    bed = write("r", ("c", 60, 80), ("c", 30, 40, "a", 0, "+"), ("c", 45, 50, "b", 0, "-"), ("c", 5, 9, "d", 0, "-"))
    found = taken(fasta({"c": text}), regions=bed, leading="20,70")
    assert found == [reverse_complement(text[5:9]), text[30:40], text[60:70], reverse_complement(text[70:80])]


def test_auto_finds_oric_and_dif_and_leaves_out_a_record_with_no_skew():
    plasmid = spatt.Text(letters(100_000, random.Random(0)), "plasmid")
    with pytest.warns(SpattWarning) as said:
        table = spatt.count([EXAMPLES / "ecoli_k12.fa.gz", plasmid], leading="auto", patterns=["s", "w", "gctggtgg"])
    found, left_out = (str(each.message) for each in said)
    origin, terminus = map(int, re.findall(r"at (\d+)", found))
    genome = "".join(gunzipped("ecoli_k12.fa.gz").splitlines()[1:]).upper()
    oric, dif = genome.index("GATCTATTTATTTAGAGATCTG"), genome.index("CATAATATACATTATGCGCACC")
    assert max(abs(origin - oric), abs(terminus - dif)) < len(genome) / 100
    assert "plasmid has no clear GC skew" in left_out
    chi = (genome[origin:] + genome[:terminus]).count("GCTGGTGG") + genome[terminus:origin].count("CCACCAGC")
    assert (table["observed"][:2].sum(), table["observed"][2]) == (len(genome), chi)


def test_parts_give_the_table_of_a_file_of_their_letters():
    record = random_genes(random.Random(0))
    SeqIO.write(record, "genes.gb", "genbank")
    cut = fasta(dict(spelled(Inputs(CountJob("genes.gb", feature="CDS")).blocks(4))), "cut.fa")
    whole = fasta({"c": str(record.seq)})
    for options, on_cut in [
        *((each, each) for each in [{"by": "record"}, {"by": "file"}, {"fit": "record"}, {"phases": 3}]),
        ({"background": "genes.gb"}, {"background": cut}),
        ({"background": whole}, {"background": whole}),
    ]:
        table = spatt.exact("genes.gb", feature="CDS", length=3, **options)
        assert table["score"].tolist() == spatt.exact(cut, length=3, **on_cut)["score"].tolist()
    assert spatt.simulate("genes.gb", feature="CDS", seed=1) == spatt.simulate(cut, seed=1)


def test_regions_may_lie_in_any_of_the_files_that_are_analysed_apart():
    files = [fasta({name: "ACGTACGT"}, name) for name in "abc"]
    regions = write("r", ("a", 0, 4), ("c", 0, 8))
    for run, options in (spatt.count, {}), (spatt.exact, {}), (spatt.compare, {"skew": True}):
        with pytest.warns(spatt.SpattWarning, match="^b: left out: --regions takes no part of it$"):
            table = run(files, regions=regions, patterns="cg", by="file", **options)
        assert [*zip(table["file"], table["observed"], strict=True)] == [("a", 1), ("c", 2)]
    assert spatt.count(files, regions=regions, patterns="cg", by="record")["file"].tolist() == ["a", "c"]
    with pytest.raises(DataError, match="no record is named 'c'"):
        spatt.count(files[:2], regions="r", patterns="cg", by="file")


GENE = ("1", ".", "gene", 1, 4, ".", "+", ".", "ID=g")


@pytest.mark.parametrize(
    "lines, options, message",
    [
        ([("chr1", 0, 4)], {}, "line 1: no record is named 'chr1'.*such as '1'"),
        ([("1", 4, 2)], {}, "the end is before the start"),
        ([("1", 0, 4, "-")], {}, "a strand belongs in the sixth column"),
        ([("chr", "start", "end", "length", "abs_summit")], {}, "narrowPeak file instead"),
        ([("1", "1e3", 4)], {}, "plain whole numbers"),
        ([("1", 40, 50)], {}, "no usable letter"),
        (["# nothing"], {}, "holds no interval"),
        ([("1", 0, 4)], {"feature": "CDS"}, "BED has no types"),
        ([GENE], {"feature": "CDS"}, "no feature of type 'CDS'; its types include gene"),
        ([GENE, (*GENE[:3], 0, *GENE[4:])], {}, "line 2: GFF3 and GTF count from 1"),
        ([("1", 0, 4)], {"regions": None, "feature": "CDS"}, "has no annotation"),
        ([("1", 0, 4)], {"regions": None, "width": 5}, "--width needs --regions or --feature"),
        ([("1", 0, 4, "x")], {"pieces": "r"}, "cannot be combined with --pieces"),
        ([("1", 0, 4, "x", 0, "-")], {"alphabet": "[ag][ct]"}, "has no complement"),
        ([("1", 0, 4), ">1", "ACGT"], {}, "holds FASTA"),
        (["##gff-version 3", GENE], {"regions": None, "sources": "r"}, "give it to --regions"),
        (["##gff-version 3", GENE, "##FASTA", ">1", "ACGT"] * 2, {"regions": None, "sources": "r"}, "a second GFF"),
        ([("1", 0, 4, "p", 0, ".", 1, 1, 1, 9)], {"width": 2}, "no place in the peak"),
        ([("1", 0, 4)], {"leading": "auto"}, "no record has a clear GC skew"),
        ([("1", 0, 4)], {"leading": "3"}, "two positions"),
        ([("1", 0, 4)], {"leading": "3,30"}, "from 0 to 8"),
        ([("1", 0, 4)], {"leading": "3,5", "sources": spatt.Text(">1\nACGTACGT\n>2\nACGT")}, "several records"),
        ([("1", 0, 4)], {"sources": spatt.Text(">1\nACGTACGT\n>1\nACGT")}, "a second record is named '1'"),
    ],
)
def test_what_is_wrong_is_named(lines, options, message):
    with pytest.raises((DataError, UsageError), match=message):
        spatt.exact(**{"sources": fasta({"1": "ACGTACGT"}), "regions": write("r", *lines), "length": 2} | options)


def test_the_rest_of_standard_input_is_refused():
    with pytest.raises(UsageError, match="save it to a file"):
        Inputs(CountJob("-", regions="r")).rest_blocks(1)


def test_letters_that_are_taken_twice_get_a_warning():
    bed = write("r", ("c", 0, 8, "a", 0, "+"), ("c", 4, 8, "b", 0, "-"))
    with pytest.warns(SpattWarning, match="33% of the letters are taken twice"):
        taken(fasta({"c": "ACGTACGT"}), regions=bed)
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        taken("genome.fa", regions=bed, by="record")


def test_one_file_is_never_pooled_with_itself():
    genome = fasta({"c": "ACGTACGT"})
    os.link(genome, "hard.fa")
    os.symlink(genome, "soft.fa")
    for options in [
        *({"sources": [genome, again]} for again in (genome, f"./{genome}", "hard.fa", "soft.fa")),
        {"sources": genome, "files_from": write("list", "soft.fa")},
        {"sources": genome, "background": ["hard.fa", "soft.fa"]},
    ]:
        with pytest.raises(UsageError, match="would count twice"):
            spatt.exact(**options, length=2)
    assert spatt.count([genome, "soft.fa"], patterns="cg", by="file")["observed"].tolist() == [2, 2]
