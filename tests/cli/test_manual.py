"""The manual's commands run and print what it shows, and what is generated from the help is current."""

import gzip
import re
import shlex
import shutil
from pathlib import Path

import generate
import pytest

from spatt import limits

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
# A block, with the block of output that follows it at once.
BLOCK = re.compile(r"^```(\w*)\n(.*?)^```\n(?:\n```text\n(.*?)^```\n)?", re.MULTILINE | re.DOTALL)
INSTALLING = re.compile(r"^python3 -m venv .*\.venv/bin/(?=spatt)", re.MULTILINE)
PROSITE = "ID   P_LOOP; PATTERN.\nAC   PS00017;\nPA   [AG]-x(4)-G-K-[ST].\n//\n"


@pytest.fixture
def stand_ins(shell, tmp_path):
    """The examples, and a small file for each name that the manual uses for a reader's own."""
    shutil.copytree(ROOT / "examples", tmp_path / "examples", ignore=shutil.ignore_patterns("results", ".*"))
    phage = (tmp_path / "lambda.fa").read_bytes()
    upstream = gzip.decompress((ROOT / "examples/ecoli_upstream.fa.gz").read_bytes())
    files = {
        **dict.fromkeys(["genome.fa", "virus.fa", "other.fa", "genes.fa"], phage),
        **dict.fromkeys(["peaks.fa", "promoters.fa"], upstream),
        "genome.fa.gz": gzip.compress(phage),
        "proteome.fa": gzip.decompress((ROOT / "examples/proteins.fa.gz").read_bytes()),
        "peaks.bed": b"".join(b"%s\t%d\t%d\n" % (phage.split()[0][1:], at, at + 300) for at in range(0, 48_000, 800)),
        "library.jaspar": (ROOT / "tests/data/few.jaspar").read_bytes(),
        "prosite.dat": PROSITE.encode(),
        "minus_log10_p.bedgraph": "".join(f"chr1\t{at}\t{at + 1}\t{at % 13 / 9}\n" for at in range(200)).encode(),
        "old.markov": b"0.3 0.2 0.2 0.3\n" * 4,
        "words.tsv": b"pattern\tobserved\texpected\tscore\tpvalue\tevalue\tqvalue\nNA\t1\t2\t-0.4\t0.4\t0.8\t0.8\n",
    }
    for name, content in files.items():
        (tmp_path / name).write_bytes(content)


def words(text):
    """Numbers may differ in their last digit from one processor to another."""
    return [float(word) if re.fullmatch(r"-?\d+\.\d+(e[-+]\d+)?", word) else word for word in text.split()]


def assert_shown(printed, shown):
    expected = [pytest.approx(word, rel=1e-5, abs=0) if isinstance(word, float) else word for word in words(shown)]
    assert words(printed) == expected, printed


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_a_page_s_commands_print_what_it_shows(shell, stand_ins, programs, environment, tmp_path, page):
    calls = re.compile(rf"^({'|'.join([*programs, 'awk', 'make', 'snakemake'])}) ", re.MULTILINE)
    missing = [tool for tool in ("dot", "make", "snakemake") if not shutil.which(tool, path=environment["PATH"])]
    python, python_shown = "", ""
    for language, code, shown in BLOCK.findall(page.read_text("utf-8")):
        if code.startswith("$ "):
            code, _, shown = code[2:].partition("\n")
        if language == "python":
            python, python_shown = python + code, python_shown + shown
        elif language in ("", "sh") and calls.search(code := INSTALLING.sub("", code)):
            printed = shell("".join(f"{tool}() {{ cat > /dev/null; }}\n" for tool in missing) + code).stdout
            if shown:
                assert_shown(printed, shown)
    if python:
        (tmp_path / "page.py").write_text(python, "utf-8")
        printed = shell("python page.py").stdout
        if python_shown:
            assert_shown(printed, python_shown)


@pytest.mark.parametrize("page", [*PAGES, ROOT / "examples/README.md"], ids=lambda page: str(page.relative_to(ROOT)))
def test_a_page_s_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!http)([\w./-]*)#?([\w-]*)\)", page.read_text("utf-8")):
        headings = re.findall(r"^#+ (.*)", (page.parent / path if path else page).read_text("utf-8"), re.MULTILINE)
        assert not anchor or anchor in [re.sub(r"[^\w -]", "", each).lower().replace(" ", "-") for each in headings]


def test_the_man_pages_and_the_reference_are_current(programs):
    generated = generate.generated()
    assert {path.stem for path in generated} >= set(programs)
    assert set((ROOT / "man").glob("*.1")) <= set(generated)
    stale = [path.name for path, text in generated.items() if not path.exists() or path.read_text("utf-8") != text]
    assert not stale, "run: python man/generate.py"


def test_the_reference_gives_every_limit():
    section = (ROOT / "docs/reference.md").read_text("utf-8").partition("## Limits")[2].partition("\n## ")[0]
    numbers = {float(each.replace(",", "")) for each in re.findall(r"\d(?:[\d,]*\d)?(?:e-\d+)?", section)}
    assert not [name for name, value in vars(limits).items() if name.isupper() and value not in numbers]


@pytest.mark.parametrize("context", generate.contexts()[1:], ids=lambda context: context.command_path)
def test_each_help_has_an_example_that_parses(context):
    examples = re.findall(rf"^ +{context.command_path} ([^|\n]*)", context.command.help, re.MULTILINE)
    assert examples
    for example in examples:
        context.command.make_context(context.info_name, [*shlex.split(example), "-q"], context.parent)


def test_dir_and_help_show_the_api_and_the_manual_names_it_all(shell):
    script = "import spatt, pydoc; print(*dir(spatt)); print(pydoc.render_doc(spatt, renderer=pydoc.plaintext))"
    names, _, text = shell(f"python -c '{script}'").stdout.partition("\n")
    assert {"exact", "Table", "DataError"} <= set(names.split()) and "exact(sources" in text
    manual = (ROOT / "docs/python.md").read_text("utf-8")
    assert not [name for name in names.split() if name[0] != "_" and not re.search(rf"`(spatt\.)?{name}\b", manual)]
