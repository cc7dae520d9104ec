import random as random_module

import pytest

import spatt


@pytest.mark.parametrize("both_strands", [False, True])
@pytest.mark.parametrize("mismatches", [1, 2, 5])
def test_all_words_with_mismatches_count_as_the_same_words_typed(mismatches, both_strands):
    text = spatt.Text("".join(random_module.Random(0).choices("ACGTN", [30, 20, 20, 30, 1], k=2000)))
    options = {"mismatches": mismatches, "both_strands": both_strands, "sort": "none"}
    words = spatt.count(text, length=4, **options)
    typed = spatt.count(text, patterns=[label[:4] for label in words["pattern"]], **options)
    assert words["observed"].tolist() == typed["observed"].tolist()
