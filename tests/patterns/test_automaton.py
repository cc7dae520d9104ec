import re

import numpy as np
import pytest

import spatt


# Nuel (2006), table 5.2: states and final states at orders 0, 1 and 2.
@pytest.mark.parametrize(
    ("alphabet", "pattern", "sizes"),
    [
        ("dna", "g.tggtgg|ccacca.c", [(24, 4), (27, 4), (37, 5)]),
        ("dna", "cctgg.(0-12)cctgg", [(66, 1), (92, 1), (226, 1)]),
        ("dna", "ttgaca.(16-18)tataat", [(1059, 43), (1365, 43), (2715, 43)]),
        (
            "protein",
            "CG(2).(4-7)G.(3)C.(4-5)C.(3-5)[NHGS].[FYWMI].(2)QC",
            [(16064, 163), (66620, 163), (333324, 163)],
        ),
    ],
)
def test_published_sizes(alphabet, pattern, sizes):
    tables = [spatt.automaton(alphabet=alphabet, patterns=pattern, order=order) for order in range(3)]
    assert [(table["states"][0], table["final_states"][0]) for table in tables] == sizes


def test_one_large_pattern_does_not_cost_the_others():
    with pytest.warns(spatt.SpattWarning, match="NA"):
        table = spatt.automaton(patterns=["a.(20)c", "acg"], order=0, max_states=100)
    np.testing.assert_array_equal(table["states"], [np.nan, 4])
    with pytest.raises(spatt.LimitError, match="--max-states"):
        spatt.automaton(patterns="a.(20)c", max_states=100)


@pytest.mark.parametrize(("renewal", "count"), [(False, 3), (True, 2)])
def test_the_drawing_counts_occurrences(renewal, count):
    text = "\n".join(spatt.automaton_dot(patterns="acga", order=0, renewal=renewal))
    arrows = re.findall(r'(\d+) -> (\d+) \[label="(.*)"', text)
    following = {(state, letter): target for state, target, label in arrows for letter in label.split(",")}
    finals, state, seen = re.findall(r"(\d+) \[.*peripheries", text), "0", 0
    for letter in "ACGACGACGA":
        state = following[state, letter]
        seen += state in finals
    assert seen == count


def test_a_name_stays_text_in_the_drawing(tmp_path):
    (tmp_path / "list").write_text('ac\ta"]; \\N &lt;\n')
    assert r'label="a\"]; \\N &amp;lt;: ac";' in "".join(spatt.automaton_dot(pattern_files=tmp_path / "list"))
