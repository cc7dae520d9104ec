"""Every pair of options of `exact` either agrees with enumeration or is one of the refusals listed here.

SPATT_MIXTURES=500 also tries so many random mixtures of more options.
"""

import itertools
import os
import random as random_module
import warnings
from unittest import mock

import enumeration
import numpy as np
import pytest
from fitted_ends import segment_law
from plain_matching import other_strand, random_pattern

from spatt.analysis.pipeline import run, stacks
from spatt.analysis.statistics import ExactJob
from spatt.counting.rules import Rules
from spatt.errors import SpattWarning, UsageError
from spatt.models.background import DriftingChain
from spatt.report.ranking import rank

FILES = {"1.fa": {"p": "aabac", "q": "abnbaa", "r": "b"}, "2.fa": {"s": "cbbca", "t": "nacab"}}
PIECES = "p\t0\t2\tx\np\t3\t5\ty\nq\t4\t6\tx\ns\t1\t4\ty\n"
BACKGROUND = ">x\naabacbbcaccabaaabbcbcacbaaccbbbabcaacbccca\n>y\nccbcaccccbbcacc\n"
MODEL = "0.5 0.3 0.2\n0.1 0.2 0.7\n0.3 0.45 0.25\n"

# Two options that set the same keyword are alternatives, not a pair.
OPTIONS = {
    "word": {"patterns": "aba"},
    "gap": {"patterns": "a.(0-1)[ab]"},
    "opens": {"patterns": "<a.(0-1)b|cc"},
    "closes": {"patterns": "a[c>]"},
    "words": {"patterns": None, "length": 3},
    "dyads": {"patterns": None, "dyads": 1, "gaps": 1},
    "mismatches": {"mismatches": 1},
    "both": {"both_strands": True},
    "renewal": {"renewal": True},
    "presence": {"presence": True},
    "circular": {"circular": True},
    "mask": {"mask_lower": True},
    "phases": {"phases": 3},
    "phase": {"phases": 2, "phase": 2},
    "uniform": {"order": -1},
    "order 0": {"order": 0},
    "order 2": {"order": 2},
    "auto": {"order": "auto"},
    "max": {"order": "max"},
    "background": {"background": "background.fa"},
    "model": {"model_file": "given.markov"},
    "pseudocount": {"pseudocount": 0.5},
    "symmetric": {"symmetric": True},
    "observed": {"start": "observed"},
    "stationary": {"start": "stationary"},
    "fitted": {"start": "fitted"},
    "vlmc": {"kind": "vlmc"},
    "mtd": {"kind": "mtd"},
    "fit all": {"fit": "all"},
    "fit file": {"fit": "file"},
    "fit record": {"fit": "record"},
    "pieces": {"pieces": "pieces.bed"},
    "drift": {"drift": 1},
    "given": {"given": "ab"},
    "nobs": {"nobs": 2},
    "over": {"tail": "over"},
    "under": {"tail": "under"},
    "by file": {"by": "file"},
    "by record": {"by": "record"},
    "window": {"window": 4, "step": 3},
}
FITTING = ["background", "pseudocount", "symmetric", "vlmc", "mtd", "fit file", "fit record", "pieces", "drift"]
REFUSED = {
    *itertools.combinations(["circular", "pieces", "drift", "given"], 2),
    *itertools.product(["uniform", "model"], FITTING),
    *itertools.product(["uniform", "order 0", "order 2", "auto", "max", "phases", "phase"], ["model"]),
    *itertools.product(["gap", "opens", "closes", "dyads"], ["max"]),
    *itertools.product(["background"], ["fit file", "fit record", "pieces"]),
    *itertools.product(["fitted"], ["circular", "pieces", "drift", "vlmc", "mtd", "fit record", "uniform", "model"]),
    ("mtd", "drift"),
    ("by file", "window"),
    ("by record", "window"),
}
ROWS = {
    "aba": [(["a", "b", "a"], False, False)],
    "ab": [(["a", "b"], False, False)],
    "a.(0-1)[ab]": [(["a", "ab"], False, False), (["a", "abc", "ab"], False, False)],
    "<a.(0-1)b|cc": [(["a", "b"], True, False), (["a", "abc", "b"], True, False), (["c", "c"], False, False)],
    "a[c>]": [(["a", "c"], False, False), (["a"], False, True)],
}


def pairs():
    return [(a, b) for a, b in itertools.combinations(OPTIONS, 2) if not OPTIONS[a].keys() & OPTIONS[b].keys()]


@pytest.fixture(autouse=True)
def inputs(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name, records in FILES.items():
        # One letter is soft-masked.
        text = "".join(f">{record}\n{letters.upper()}\n" for record, letters in records.items())
        (tmp_path / name).write_text(text.replace("CBBCA", "CBBcA"))
    (tmp_path / "background.fa").write_text(BACKGROUND.upper())
    (tmp_path / "pieces.bed").write_text(PIECES)
    (tmp_path / "given.markov").write_text(MODEL)
    warnings.simplefilter("ignore", SpattWarning)


def units(options):
    """Each unit's parts: file, record, start and end."""
    parts = [(file, record, 0, len(letters)) for file, records in FILES.items() for record, letters in records.items()]
    if "window" in options:
        size, step = options["window"], options["step"]
        if options.get("circular"):
            return [
                [(f, r, at, at + size) if end > size else (f, r, 0, end)]
                for f, r, _, end in parts
                for at in range(0, end if end > size else 1, step)
            ]
        return [
            [(f, r, at, min(end, at + size))]
            for f, r, _, end in parts
            for at in range(0, max(1, end - size + step), step)
        ]
    key = {"file": lambda part: part[0], "record": lambda part: part[1], None: lambda part: 0}[options.get("by")]
    return [list(group) for _, group in itertools.groupby(parts, key)]


def group_of(options, unit, part):
    """The label of a part's chain."""
    number = sorted({each[0] for each in unit}).index(part[0]) + 1
    return {"file": str(number), "record": part[1]}.get(options.get("fit"), "")


def law_with_ends(model, chain, template, patterns, rules):
    runs = enumeration.runs_of(template)
    laws = [segment_law(model, len(run), chain, run[0]) for run in runs]
    chances = [[(list(map("abc".index, word)), chance) for word, chance in law.items()] for law in laws]
    return enumeration.law_of_fillings(template, runs, chances, patterns, rules)


def tables_in(model, options, unit, part):
    """The fitted tables at each position of a part of a unit, chosen here from the chains' labels."""
    _, record, start, end = part
    group = group_of(options, unit, part)
    pieces = [line.split() for line in PIECES.splitlines()] if "pieces" in options else []

    def at(position):
        label = next(
            (name for own, low, high, name in pieces if own == record and int(low) <= position < int(high)), ""
        )
        chain = model.chains[list(model.labels).index((group, label))]
        if isinstance(chain, DriftingChain):
            return np.polynomial.chebyshev.chebval((2 * (position - start) + 1) / (end - start) - 1, chain.coefficients)
        return chain.transitions

    return at


def enumerated(options, unit, rows, model, order):
    """The observed count, the mean, and the two tails."""
    patterns = [(rows, options.get("mismatches", 0)), *([(ROWS[options["given"]], 0)] if "given" in options else [])]
    if options.get("both_strands"):
        patterns = [(rows + other_strand(rows), mismatches) for rows, mismatches in patterns]
    phases, phase = options.get("phases", 1), options.get("phase")
    rules = Rules(
        *(options.get(name, False) for name in ("renewal", "presence", "circular")), phases, phase and phase - 1
    )
    opens = any(row[1] for rows, _ in patterns for row in rows)
    laws, observed = [], np.zeros(len(patterns), int)
    for part in unit:
        file, record, start, end = part
        whole = FILES[file][record].replace("cbbca", "cbbna" if "mask_lower" in options else "cbbca")
        template, closes = (whole * 3)[start:end], end == len(whole)
        own_rules = rules._replace(circular=rules.circular and end - start == len(whole))
        tables = tables_in(model, options, unit, part) if order >= 0 else lambda _: np.full((phases, 1, 3), 1 / 3)
        known = max(order, 0) * (options.get("start") == "observed")
        padded = "n" * start + template + "n" * (not closes)
        if options.get("start") == "fitted" and order >= 0:
            chain = list(model.labels).index((group_of(options, unit, part), ""))
            laws.append(law_with_ends(model, chain, padded, patterns, own_rules))
        else:
            laws.append(enumeration.record_law(template, tables, patterns, own_rules, known, opens, start, closes))
        observed += enumeration.counts_in([padded], patterns, own_rules)
    law = {
        counts[0]: chance for counts, chance in enumeration.of_sum(laws).items() if counts[1:] == tuple(observed[1:])
    }
    counts, chances = np.array(list(law)), np.array(list(law.values())) / sum(law.values())
    count = options.get("nobs", observed[0])
    return count, counts @ chances, chances[counts <= count].sum(), chances[counts >= count].sum()


def check(chosen, rows_of=ROWS):
    options = {"patterns": "aba", "alphabet": "abc:bac", "threads": 1}
    for name in chosen:
        options |= OPTIONS.get(name) or {"patterns": name}
    options = {name: value for name, value in options.items() if value is not None}
    seen, tables = [], []

    def analysed():
        tables.clear()
        job = ExactJob(list(FILES), **options)
        return list(run.run(job, lambda *scores: tables.append(rank(*scores)) or tables[-1]))

    with (
        mock.patch.object(run, "save_null", lambda plan, nulls, replace: seen.append(nulls)),
        mock.patch.object(stacks, "can_stack", return_value=False),
    ):
        parts = analysed()
    # A small unit's model was seen alone, but its table must be that of a stack.
    if "window" in options or options.get("by") == "record":
        parts = analysed()
    printed = {
        pair for part in parts for pair in zip(part.get("record", []), part.get("start", [0] * part.rows), strict=False)
    }
    files = {file for part in parts for file in part.get("file", FILES)}
    by_record = "window" in options or options.get("by") == "record"
    usable = [unit for unit in units(options) if unit[0][0] in files and (not by_record or unit[0][1:3] in printed)]
    assert len(usable) >= min(3, len(units(options)) - ("given" in options and "by" in options))
    for unit, observation, table in zip(usable, seen, tables, strict=True):
        for row in {0, table.rows // 2}:
            label, order = table["pattern"][row], int(table["order"][row])
            word = label.lower().partition("|")[0].replace(".(1)", ".")
            rows = rows_of.get(label) or [([letter.replace(".", "abc") for letter in word], False, False)]
            count, mean, lower, upper = enumerated(options, unit, rows, observation.models.model(max(order, 0)), order)
            over = {"over": True, "under": False, None: count >= mean - 1e-9}[options.get("tail")]
            if options.get("start") == "fitted" and "tail" not in options and abs(count - mean) < 1e-7:
                over = not np.signbit(table["score"][row])  # a tie, within the precision of the fit
            found = table["observed"][row], table["expected"][row], 10 ** -abs(table["score"][row])
            assert found == pytest.approx((count, mean, upper if over else lower), rel=1e-6, abs=1e-14), (unit, label)


@pytest.mark.parametrize("pair", pairs(), ids=" + ".join)
def test_a_pair_of_options(pair):
    if pair in REFUSED or pair[::-1] in REFUSED:
        with pytest.raises(UsageError):
            check(pair)
    else:
        check(pair)


# In 207 a chain has steps of chance 1e-15; in 320 the terms that give the count of --given cancel; in 2169 and
# 2579 the two counts are tilted far, in opposite directions; in 5201 a stack misses one unit's mean.
@pytest.mark.parametrize(
    "seed", sorted({*range(int(os.environ.get("SPATT_MIXTURES", "20"))), 207, 320, 2169, 2579, 5201})
)
def test_a_mixture_of_options_on_a_random_pattern(seed):
    random = random_module.Random(seed)
    text, rows = random_pattern(random)
    chosen = []
    for name in random.sample([name for name in OPTIONS if "patterns" not in OPTIONS[name] and name != "max"], 7):
        if all(
            ((name, other) in pairs() or (other, name) in pairs()) and not {(name, other), (other, name)} & REFUSED
            for other in chosen
        ):
            chosen.append(name)
    if {"background", "drift", "window"} <= set(chosen):  # a given drift spans whole records
        chosen.remove("window")
    if {"given", "order 2"} <= set(chosen) and {"phases", "phase"} & set(chosen):  # so sparse a fit may forbid "ab"
        chosen.append("pseudocount")
    print(text, chosen)
    check([*chosen, text], ROWS | {text: rows})
