"""Patterns as catalogues, papers and other programs write them."""

import random as random_module
import re

import pytest

import spatt
from spatt.errors import SpattWarning, UsageError
from spatt.patterns.enzymes import enzyme_sites
from spatt.patterns.parsing import parse_pattern
from spatt.sequences.alphabet import parse_alphabet

strictly = pytest.mark.filterwarnings("error::spatt.SpattWarning")

DNA, PROTEIN = parse_alphabet("dna"), parse_alphabet("protein")


def cases(alphabet, table):
    return [(alphabet, text, meaning) for meaning, texts in table.items() for text in texts.split("  ")]


def words(pattern):
    """Its branches, with each optional position either there or not."""
    found = set()
    for positions, *anchors in pattern.branches:
        rows = {()}
        for letters, optional in positions:
            rows = {(*row, letters) for row in rows} | (rows if optional else set())
        found |= {(row, *anchors) for row in rows}
    return found


ONE_READING = cases(
    DNA,
    {
        "gaattc": "G^AATTC  5'-G^AATTC-3'  5′…G↓AATTC…3′  5'...G A A T T C...3'  G/AATTC  GAATT/C  G^AATT_C  G'AATTC  "
        "G▼AATT▲C  GAA TTC  (G/AATTC)  5´–GAATTC–3´  5-GAATTC-3  “GAATTC”  G\u00a0↓\u00a0AATTC\u200b  G-A-A-T-T-C",
        "gatc": "5'-^GATC-3'  /GATC  ↓GATC  |GATC  GATC^  ^GATC_",
        "ga.tc": "G^ANTC  GAxTC  GAXTC  GAnTC  G/ANTC",
        "ggtctc": "GGTCTC(1/5)  GGTCTC (1/5)  GGTCTC(-5/-2)  (8/13)GGTCTC(12/7)  GGTCTC(N1/N5)",
        "aac.(6)gtgc": "AACN6GTGC  AAC(N)6GTGC  AAC(N6)GTGC  AACN₆GTGC  AAC N6 GTGC  AACN{6}GTGC  AACN_6GTGC  "
        "AAC-N6-GTGC  AACNNN/NNNGTGC  AAC[N]6GTGC  AAC NNNNNN GTGC",
        "a.(2-4)t": "AN2-4T  A-N2–4-T  A(N)2-4T  AN(2..4)T  A.{2,4}T  A.{2,4}?T  AN{2-4}T  A...?.?T  A..N{,2}T",
        "gg[at]cc": "GG(A/T)CC  GG[A/T]CC  GG[A,T]CC  GG[A|T]CC  G-G-A/T-C-C  GG(A or T)CC  GG[^CG]CC",
        "cagcag": "(?:CAG){2}  (CAG)2  (CAG)₂  (CAG){2}  (CAG)×2  CAG CAG",
        "cag.": "(CAG)N  cagn  (cag).",
        "ggg.(1-3)ggg": "G3N1-3G3",
        "cg": "CpG  cpg  5'-CpG-3'",
        "c[act]g": "CpHpG",
        "[ag]gc[ct]": "PuGCPy  rGCy",
        "<gatc>": "^GATC$",
        "g|aattc|g": "(G|AATTC)",
    },
) + cases(
    PROTEIN,
    {
        "N.[ST]": "Asn-X-Ser/Thr  Asn-Xaa-(Ser/Thr)  N-X-S/T  NX[S/T]  NX(S/T)  Asn–X–[Ser/Thr]  N - X - S/T  nx[st]",
        "RGD": "Arg-Gly-Asp  ArgGlyAsp  ARG-GLY-ASP  Arg Gly Asp  R G D  RG↓D  R-G-↓-D  NH2-RGD-COOH",
        "C.(2-4)C": "CX2-4C  Cx2–4C  C-X2,4-C  CX₂₋₄C  Cys-X2-4-Cys  C.{2,4}C  C-x(2,4)-C.",
        "A-L-A": "ALA  ala",
        "P-S": "PS  ps",
        "<M(0-1)[KR]{P}": "^M?[RK][^P]  ^M{0,1}([RK])[^P]",
        "K[G>]": "K(G|$)",
        "K[ACD]": "K[A-D]",
    },
)


@pytest.mark.parametrize(("alphabet", "text", "meaning"), ONE_READING)
@strictly
def test_one_reading(alphabet, text, meaning):
    pattern = parse_pattern(text, alphabet)
    assert pattern.label == text and words(pattern) == words(parse_pattern(meaning, alphabet))


REFUSED = cases(
    DNA,
    {
        "anchor.*cut": "^GATC  ^GATC|^CATG",
        "union.*cut": "G|AATTC  GC|GGCCGC  gaatt|c  G|ANTC  CC|TCAGC  5'-GAT|ATC-3'",
        "cut.*choice": "GGA/TCC  TGAC/GTCA",
        "cut.*either word": "AATAAA/ATTAAA",
        "cut.*code V": "GvAATTC",
        "repeat.*bounds.*letter": "(CAG)n  (cag)n  (A/T)n  (CA)n(GT)m  GATCNnGATC  CA(n)  [AT]n",
        "repeat.*any letters": "(CAG)x10",
        "repeat.*gap.*name": "TTGACA17TATAAT  GATA3  CAG10  C677T",
        "needs bounds": "CA+  (CAG)+  GA.*TC",
        "one of these.*any but": "GG{A/T}CC",
        "modified base": "m6A  6mA  Gm6ATC  G(6mA)TC  5mC  m5C  5hmC  mCpG  CmCGG  ac4C  5fC  m⁶A  GGAmCU  d(CG)  dAdT",
        "pseudouridine": "UGΨAR",
        "inosine": "GITC  GATCI",
        "5' to 3'": "3'-CCTAGA-5'",
        "blank": "GAATTC GGATCC  CACGTG MYC",
    },
) + cases(
    PROTEIN,
    {
        "cut.*choice": "NXS/T  ENLYFQ/G",
        "cut.*any other": "N^P[ST]",
        "modified residue": "pS  RSxpSxP  R-X-X-pS/pT  p[ST]P  pSer-Pro  Kac  acK  Kme3  K(ac)  Phe-Ser(P)  sY",
        "class.*residues": "CaaX  LxxhL",
        "repeat.*letter": "CXnC  C-x(n)-C  (GGGGS)n",
        "repeat.*number": "S10  H3K27",
        " or . write": "[EQZ]  BBXB  [JV]  {B}",
        "needs bounds": "KDEL*  R+",
    },
)


@pytest.mark.parametrize(("alphabet", "text", "message"), REFUSED)
@strictly
def test_a_refusal_names_the_readings_and_each_cure_works(alphabet, text, message):
    with pytest.raises(UsageError, match=message) as refusal:
        parse_pattern(text, alphabet)
    cures = re.findall("write '([^']*)'", str(refusal.value))
    assert cures and " -a" not in str(refusal.value)
    for cure in cures:
        parse_pattern(cure, alphabet)


@pytest.mark.parametrize(
    ("alphabet", "text", "message"),
    [
        (DNA, "KDEL", "-a protein"),
        (DNA, "EcoRI", "--enzyme"),
        (DNA, "HindIII", "--enzyme"),
        (DNA, "gaattc,ggatcc", "repeat -p"),
        (DNA, "TTGACA-17-TATAAT", r"\.\(17\)"),
        (DNA, "A{2,}", "upper bound"),
        (DNA, "N*", "needs bounds"),
        (DNA, "T[C>T]", "substitution"),
        (DNA, "GA(?!T)", "look-around"),
        (PROTEIN, "ΦKxE", "list them"),
        (PROTEIN, r"(K)\1", "back-references"),
    ],
)
def test_other_refusals(alphabet, text, message):
    with pytest.raises(UsageError, match=message):
        parse_pattern(text, alphabet)


@pytest.mark.parametrize(
    ("alphabet", "text", "message"),
    [
        (DNA, "N(5)", "everywhere"),
        (PROTEIN, "XXX", "everywhere"),
        (DNA, "GAT|ATC", "may mark a cut"),
        (PROTEIN, "ENLYFQ|G", "may mark a cut"),
        (PROTEIN, "KdEL", "lower case"),
    ],
)
def test_a_doubtful_pattern_keeps_its_meaning_with_a_warning(alphabet, text, message):
    with pytest.warns(SpattWarning, match=message):
        parse_pattern(text, alphabet)


def test_an_alphabet_s_own_digits_and_cases_are_letters():
    bits, cased = parse_alphabet("01"), parse_alphabet("pSn")
    assert parse_pattern("01{1}", bits).branches == parse_pattern("010", bits).branches
    assert parse_pattern("0{1,2}", bits).branches == parse_pattern("0(1-2)", bits).branches
    assert parse_pattern("(pS)n", cased).longest == 3


@pytest.mark.parametrize(
    ("alphabet", "text", "sequence", "count"),
    [
        ("protein", "N[^P][ST]", "MNASA", 1),
        ("protein", "[KRHQSAP][DENQT]EL$", "MAKDEL", 1),
        ("dna", "A{1,10}", "AAAT", 3),
        ("dna", "G^ANTC", "GAATC", 1),
        ("dna", "GGxGG", "GGAGG", 1),
        ("ACDEFGHIKLMNPQRSTVWYUO", "G[CU]", "MGUK", 1),
    ],
)
def test_counts(alphabet, text, sequence, count):
    assert spatt.count(spatt.Text(sequence), patterns=text, alphabet=alphabet)["observed"].tolist() == [count]


def random_regex(random, letters, depth=0):
    def element():
        members = "".join(random.sample(letters, 2))
        if depth < 2 and random.random() < 0.2:
            return random.choice(["(", "(?:"]) + random_regex(random, letters, depth + 1) + ")"
        return random.choice([*members, *members, ".", f"[{members}]", f"[^{members}]"])

    def sequence():
        repeats = random.choices(
            ["", "?", "{2}", "{1,3}", "{,2}", "{0,1}", "{2}?", "??"], [14, 2, 1, 1, 1, 1, 1, 1], k=3
        )
        return "".join(element() + repeat for repeat in repeats[: random.randint(1, 3)])

    if depth:
        return "|".join(sequence() for _ in range(random.randint(1, 2)))
    starts, ends = ["", "", "", "^", f"(^|{letters[0]})", f"{letters[0]}?^"], ["", "", "", "$", f"({letters[1]}|$).?"]
    return "|".join(random.choice(starts) + sequence() + random.choice(ends) for _ in range(random.randint(1, 2)))


@pytest.mark.filterwarnings("ignore::spatt.SpattWarning")
@pytest.mark.parametrize("seed", range(12))
def test_ends_agree_with_python_s_re(seed):
    random, compared = random_module.Random(seed), 0
    alphabet, letters = [("protein", "KDEL"), ("dna", "ACGT"), ("abc", "abc")][seed % 3]
    records = ["".join(random.choices(letters, k=random.randint(1, 14))) for _ in range(6)]
    source = spatt.Text("".join(f">{number}\n{record}\n" for number, record in enumerate(records)))
    for text in (random_regex(random, letters) for _ in range(25)):
        try:
            table = spatt.locate(source, patterns=text, alphabet=alphabet)
        except UsageError as error:
            assert re.search("empty word|an anchor.*a cut|a union.*a cut|limit", str(error))
            assert "empty word" not in str(error) or re.fullmatch(text, "")
            continue
        expected = {
            (str(number), end)
            for number, record in enumerate(records)
            for end in range(1, len(record) + 1)
            if re.search(f"(?:{text})(?=.{{{len(record) - end}}}$)", record)
        }
        assert sorted(zip(table["record"], table["end"].tolist(), strict=True)) == sorted(expected), text
        compared += 1
    assert compared >= 5


@pytest.mark.parametrize("text", ["GAATTC", "gaattc", "G^AATTC", "G|AATTC", "5'-G/AATTC-3'", "EcoRI-HF", "Eco RI"])
def test_an_enzyme_by_its_site_or_its_brand(text):
    assert [each.branches for each in enzyme_sites([text], DNA)] == [parse_pattern("gaattc", DNA).branches]


@pytest.mark.parametrize("name", ["EcoKI", "BamH1", "Sac1", "aat2", "Hha"])
def test_a_name_is_never_taken_for_a_site(name):
    with pytest.raises(UsageError, match="type its site") as refusal:
        enzyme_sites([name], DNA)
    (site,) = enzyme_sites(re.findall("--enzyme '(.*)'", str(refusal.value)), DNA)
    assert site.branches == parse_pattern("aac.(6)gtgc", DNA).branches


def test_all_enzymes_leave_out_sites_that_say_little():
    sites = {each.label for each in enzyme_sites(["all"], DNA)}
    assert {"GATC", "GANTC", "CCNNNNNNNGG"} <= sites and not {"CNNR", "RGCY", "CCDG"} & sites
