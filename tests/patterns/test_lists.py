import itertools

import pytest
from Bio import Restriction
from Bio.Data.IUPACData import ambiguous_dna_values

from spatt.errors import DataError, UsageError
from spatt.patterns.enzymes import enzyme_sites
from spatt.patterns.lists import read_patterns
from spatt.patterns.parsing import parse_pattern
from spatt.sequences.alphabet import parse_alphabet

DNA, PROTEIN = parse_alphabet("dna"), parse_alphabet("protein")
PROSITE = """CC   A notice, with a # in it
//
ID   FIRST; PATTERN.
AC   PS99998;
PA   C-x(2,4)-
PA   [CU]-{P}.
//
ID   PROFILE; MATRIX.
MA   /M: SY='G';
//
ID   SECOND; PATTERN.
PA   W(3).
//
"""
FAMILIES = "Two families\nof three words #\n2 3 2\nfirst\n aa ac\n ag\n\nsecond ca cc cg\n"


@pytest.fixture
def read(tmp_path):
    def read(text, alphabet=DNA):
        (tmp_path / "list").write_bytes(text.encode())
        return read_patterns(tmp_path / "list", alphabet)

    return read


def rows(patterns):
    return [(pattern.label, pattern.name) for pattern in patterns]


@pytest.mark.parametrize(
    "text",
    [
        "gaattc\tsite #1\na.(2,3)t\n",
        "\ufeffgaattc\tsite #1\r\na.(2,3)t",
        "# 1 2 3\r; another\r\r  gaattc \t site #1 \t\r\ta.(2,3)t\t\r",
        "gaattc\tsite #1 # a remark\na.(2,3)t#another\n",
        'Pattern\tName\ngaattc\t"site #1"\n"a.(2,3)t"\t# none\n\t\n',
    ],
)
def test_a_list_as_people_save_it(read, text):
    assert rows(read(text)) == [("gaattc", "site #1"), ("a.(2,3)t", None)]


def test_prosite_entries(read):
    first, second = read(PROSITE, PROTEIN)
    assert rows([first, second]) == [("C-x(2,4)-[CU]-{P}.", "FIRST"), ("W(3).", "SECOND")]
    assert first.branches == parse_pattern("C.(2-4)C{P}", PROTEIN).branches
    assert second.longest == 3


def test_families(read):
    assert read(FAMILIES) == [parse_pattern("aa|ac|ag", DNA, "first"), parse_pattern("ca|cc|cg", DNA, "second")]


@pytest.mark.parametrize(
    ("text", "error", "message"),
    [
        ("acgt\n\ngct!gg\n", UsageError, "list, line 3: .*character 4"),
        ("gaattc EcoRI\n", UsageError, "line 1: .*a tab before its name"),
        ("# nothing\n", DataError, "list: there is no pattern"),
        (PROSITE, UsageError, "line 5: .*-a protein"),
        (PROSITE[: PROSITE.index("PA   [CU")], DataError, "line 5: .*cut short"),
        (FAMILIES.replace(" ag", ""), DataError, "line 3: .*7 names and words"),
        (FAMILIES.replace(" ag", " agg"), DataError, "line 6: 'agg'"),
        (FAMILIES.replace("cc", "c!"), UsageError, "line 8"),
    ],
)
def test_errors_name_the_line(read, text, error, message):
    with pytest.raises(error, match=message):
        read(text)


def test_enzymes_share_the_row_of_their_site():
    found = enzyme_sites(["MboI", "ecori", "Sau3AI", "EcoRI", "CviKI-1"], DNA)
    assert rows(found) == [("GATC", "MboI,Sau3AI"), ("GAATTC", "EcoRI"), ("RGCY", "CviKI-1")]
    assert rows(enzyme_sites(["EcoRI"], parse_alphabet("rna"))) == [("GAAUUC", "EcoRI")]


def words_of(site):
    return list(itertools.product(*(ambiguous_dna_values[letter] for letter in site.replace("N", ""))))


def test_all_enzymes_give_each_site_once_whatever_its_strand():
    from Bio.Seq import reverse_complement

    expected = {}
    for enzyme in Restriction.AllEnzymes:
        if sum(len(words_of(site)) / 4 ** len(site.replace("N", "")) for site in enzyme.site.split("|")) <= 4**-4:
            site = min(enzyme.site, reverse_complement(enzyme.site))
            expected.setdefault(site, []).append(str(enzyme).replace("_", "-"))
    found = {min(site, reverse_complement(site)): name for site, name in rows(enzyme_sites(["all"], DNA))}
    assert found == {site: ",".join(sorted(names)) for site, names in expected.items()}


def test_enzymes_refused():
    with pytest.raises(UsageError, match="did you mean EcoRI"):
        enzyme_sites(["EcoR1"], DNA)
    with pytest.raises(UsageError, match="-a dna"):
        enzyme_sites(["EcoRI"], PROTEIN)
