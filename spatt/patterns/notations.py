"""The notations of catalogues and papers, rewritten in the grammar of `parsing.py`.

A notation with one reading is rewritten. One with two is refused, and the message spells each in quotes.
"""

import re
from collections.abc import Callable
from typing import ClassVar, NoReturn

from spatt.errors import UsageError
from spatt.patterns import rebase

_TYPOGRAPHY = str.maketrans(
    "₀₁₂₃₄₅₆₇₈₉₋₍₎ₙₓ‐‑‒–—−′’‘´ʹ`“”", "0123456789-()nx------''''''\"\"", "\u00ad\u200b\u2060\ufeff"
)
_FILLER = r"[-\s.…·]*"
_RANGE = r"([0-9]+)(?:\s*(?:-|,|\.\.|~|to)\s*([0-9]+))?"
_BRACKETED_COUNT = r"[({][-0-9,\s]+[)}]"
_OUTSIDE_CLASS = r"(?![^\[]*\])"
_SLASH = rf"/(?![-0-9]){_OUTSIDE_CLASS}"
_CUT_DISTANCES = r"\(\s*(?:N?-?[0-9]+|none|\?)\s*/\s*(?:N?-?[0-9]+|none|\?)\s*\)"
_ARROWS = "[↓↑⇓⇑⬇⬆▼▲▽△▾▴ˇ˅˄✂]"
# Guesses: of two words with a blank between them, the shorter may be a name and the longer a pattern of its own.
_SHORTEST_NAME, _SHORTEST_SITE = 2, 4


def nucleotide_spelling(text: str) -> tuple[str, list[str]]:
    """The pattern in our grammar, and what its writer should be warned of."""
    notation = _Nucleotides(text)
    return notation.rewritten(), notation.doubts


def protein_spelling(text: str) -> tuple[str, list[str]]:
    notation = _AminoAcids(text)
    return notation.rewritten(), notation.doubts


class _Notation:
    """What nucleotides and amino acids share."""

    wildcards: str
    takes_bare_count: str  # what a number may follow without brackets
    other_numbers: ClassVar[dict[str, str]]  # what else one may be, after another letter

    def __init__(self, text: str) -> None:
        self.text = text.translate(_TYPOGRAPHY)
        self.doubts: list[str] = []
        self.replace(r"""^(["'])(.*)\1$""", r"\2")

    def find(self, expression: str) -> re.Match[str] | None:
        return re.search(expression, self.text)

    def replace(self, expression: str, by: str) -> bool:
        self.text, count = re.subn(expression, by, self.text)
        return count > 0

    def refuse(self, found: re.Match[str], readings: dict[str, str | Callable[[re.Match[str]], str]]) -> NoReturn:
        """Each reading has what to put in the place of what was found, and of all that is like it."""
        _refuse(found[0], {reading: found.re.sub(by, self.text) for reading, by in readings.items()})

    def refuse_open_repeats(self) -> None:
        """(CAG)n and XnC. Where all is in lower case, only brackets that have no other use show that n is a count."""
        if self.text.islower():
            count = r"(?<=x)\(n\)" + (r"|(?<=[a-z]\))n" if self.find(r"\([a-z/]+\)n") else "")
        else:
            after_bracket = r"(?<=[A-Z]\))[nmk]|(?<=[A-Z]{2}\))x$|(?<=[A-Z]\])n$|(?<=[A-Zx)])\(n\)"
            count = rf"{after_bracket}|(?<=[{self.wildcards.upper()}])n|(?<=[-A-Z]x)n(?=[-A-Z])|(?<=[a-z]\))n"
        follower = "n" if self.text.islower() else "a-z"
        if found := self.find(rf"(?:{count})(?![{follower}0-9]|{_BRACKETED_COUNT})"):
            self.refuse(found, {"a repeat, which needs bounds such as these,": "(2-10)", "a letter": _capitals})

    def read_counts(self) -> None:
        """N6, (N)6, X2-4, N(16..18)."""
        if found := self.find(r"(?:(?<=\))|(?<=N))x([0-9]+)$" if "n" not in self.wildcards else r"(?<=[)N])x([0-9]+)"):
            self.refuse(found, {"a repeat": r"(\1)", "any letters": r".(\1)"})
        self.replace(r"(?<=[^({\s])_\{?([0-9]+(?:-[0-9]+)?)\}?|\s*×\s*([0-9]+)", r"(\1\2)")
        self.replace(r"\(([0-9]+)\s*(?:\.\.|~|to)\s*([0-9]+)\)", r"(\1-\2)")
        self.text = re.sub(
            rf"(?:{self.takes_bare_count}){_RANGE}{_OUTSIDE_CLASS}",
            lambda count: f"({count[1]}-{count[2]})" if count[2] else f"({count[1]})",
            self.text,
        )
        if found := self.find(rf"(?<=[A-Za-z]){_RANGE}{_OUTSIDE_CLASS}"):
            self.refuse(found, {"a repeat of one letter": r"(\g<0>)", **self.other_numbers})

    def read_choices(self) -> None:
        """(A/G), (A,G) and -S/T-. The parser reads [S/T]."""
        if found := self.find(r"\{([A-Za-z](?:\s*[/,|]\s*[A-Za-z])+)\}"):
            self.refuse(found, {"one of these": r"[\1]", "any but these": r"[^\1]"})

        def union(group: re.Match[str]) -> str:
            words = re.findall("[A-Za-z]+", group[0].replace(" or ", "/"))
            if len(set(map(len, words))) > 1:
                return group[0]
            return f"[{''.join(words)}]" if len(words[0]) == 1 else f"({'|'.join(words)})"

        self.text = re.sub(r"\(\s*[A-Za-z]+(?:(?:\s*[/,]\s*| or )[A-Za-z]+)+\s*\)", union, self.text)
        if "-" in re.sub(_BRACKETED_COUNT, "", self.text):
            self.text = re.sub(r"(?<![^-\s])[A-Za-z](?:/[A-Za-z])+(?=\s*-|\.?$)", union, self.text)

    def refuse_slash(self, slash: re.Match[str]) -> NoReturn:
        """Between two letters it marks a cut, or a choice of one, or parts two patterns."""
        before, after = self.text[: slash.start()], self.text[slash.end() :]
        readings = {"a cut": re.sub(_SLASH, "", self.text)}
        choice = re.sub(r"[A-Za-z](?:/[A-Za-z])+", lambda letters: f"[{letters[0][::2]}]", self.text)
        if choice != self.text:
            readings["a choice of letters"] = choice
        if before.isalpha() and after.isalpha() and min(len(before), len(after)) > 2:
            readings["either word"] = f"({before}|{after})"
        _refuse("/", readings)

    def close_up(self) -> None:
        """Blanks only space letters out, unless they part whole words."""
        for found in re.finditer(rf"(?<!\S)(?=((\w+)\s+(\w+))(?!\S)){_OUTSIDE_CLASS}", self.text):
            if self.are_two_words(found[2], found[3]):
                raise UsageError(
                    f"a blank may part two patterns, or a pattern and its name, or nothing; for one pattern write "
                    f"{''.join(self.text.split())!r}, and for two repeat -p"
                )
        # A number after a blank is no repeat, so that blank stays for the parser to stop at.
        self.replace(r"\s+(?![\s0-9])", "")

    def are_two_words(self, first: str, second: str) -> bool:
        return min(len(word.strip(self.wildcards + "0123456789")) for word in (first, second)) >= _SHORTEST_NAME

    def doubt_bar(self, found: re.Match[str]) -> None:
        readings = {"a union": f"({found[0]})", "a cut": found[1] + found[2]}
        self.doubts.append(f"'|' is read as a union, though it may mark a cut: {_spelled(readings)}")


class _Nucleotides(_Notation):
    wildcards = "NnXx"
    # G3N1-7G3 has counts; GATA3, CAG10 and the mutation C677T may not.
    takes_bare_count = r"(?<=[NnXx.)\]])|(?<=[A-Za-z])(?<![A-Za-z]{2})(?!(?<=^[ACGT])[0-9]+[ACGT]$)"
    other_numbers: ClassVar = {"a gap": r".(\g<0>)", "a name or a position": ""}

    def rewritten(self) -> str:
        is_site = self.strip_ends()
        self.refuse_modified_bases()
        self.replace(r"Pu(?:r(?![a-z]))?", "R")
        self.replace(r"Py(?:r(?![a-z]))?", "Y")
        self.replace(r"(?<=[A-Za-z)\]])p(?=[A-Z(\[])|(?<=^[acgtu])p(?=[acgtu]$)", "")  # the phosphate of CpG
        self.refuse_open_repeats()
        is_site |= self.replace(rf"^{_CUT_DISTANCES}\s*|\s*{_CUT_DISTANCES}\^?$", "")
        is_site |= self.replace(rf"\s*(?:{_ARROWS}|(?<=[A-Za-z])'(?![0-9]))\s*", "")
        self.read_carets(is_site)
        self.read_choices()
        self.close_up()
        self.read_counts()
        self.read_slashes()
        self.read_bar(is_site)
        return self.text

    def strip_ends(self) -> bool:
        """Whether it was written as 5'-…-3'."""
        if self.find(r"^3\s*'|5\s*'\.?$"):
            letters = re.sub("[^A-Za-z]", "", self.text)
            is_word = self.find(rf"^3'{_FILLER}[A-Za-z^\s]+{_FILLER}5'$")
            raise UsageError(f"give one strand, from 5' to 3'{f': write {letters[::-1]!r}' if is_word else ''}")
        return self.replace("^5-(.*)-3$", r"\1") or self.replace(rf"^5\s*'{_FILLER}|{_FILLER}3\s*'\.?$", "")

    def refuse_modified_bases(self) -> None:
        """m6A, 5mC, mC, Am, and the sugar's d or r: all of these would pass for IUPAC codes and counts."""
        place = "[0-9¹²³⁴⁵⁶⁷]"
        marks = rf"(?:(?<![0-9]){place}-?(?i:h?me?)|(?i:h?me?){place})(?=[ACGTUacgtu])(?!thyl)"
        marks += rf"|(?:{place}-?(?:f|ca|oxo)|(?<![a-z])(?:ac|ca|[fist]){place})(?=[ACGTU])"
        # A consensus may have its weak positions in lower case, and then has more such letters than these.
        if not self.find("[abcgkrstuvwy]"):
            marks += r"|(?<![a-z])h?me?(?=[ACG])|(?<=[ACGU])m(?![a-z0-9])|(?<=[A-Z])\(me?\)"
        if not self.find("(?<![dr])[A-Z]|[a-ce-mo-qs-z]"):
            marks += "|[dr](?=[ACGTU])"
        if found := self.find(rf"{marks}|^[dr](?=\([A-Z])"):
            bare = found.re.sub("", self.text)
            raise UsageError(
                f"{found[0]!r} may mark a modified base, which sequences do not show: write {bare!r}. "
                "If it is part of the pattern, put its letters in capitals and any count in brackets"
            )

    def read_carets(self, is_site: bool) -> None:
        """After a letter, ^ is REBASE's cut, and _ that of the other strand. Before all, it may be an anchor."""
        if self.find(rf"\^{_OUTSIDE_CLASS}"):
            is_site |= self.replace(r"_(?![0-9{])", "")
        is_site |= self.replace(rf"(?<=[^\[(|?\s])\s*\^\s*{_OUTSIDE_CLASS}", "")
        if is_site:
            self.replace(r"^\^\s*", "")
        elif "$" not in self.text and self.find(r"(?<![^(|])\^(?![|)])"):
            starts, cuts = (re.sub(r"(?<!\[)\^", sign, self.text) for sign in ("<", ""))
            _refuse("^", {"an anchor at the record's start": starts, "a cut": cuts})

    def are_two_words(self, first: str, second: str) -> bool:
        is_spaced_out = max(len(first), len(second)) < _SHORTEST_SITE and not re.search("[^ACGTUNacgtun]", second)
        return super().are_two_words(first, second) and not is_spaced_out and not rebase.is_site(first + second)

    def read_slashes(self) -> None:
        """G/AATTC is EcoRI's cut, but TGAC/GTCA is a choice, so only a known cut is taken for one."""
        self.replace(rf"^/|/$|([Nn][()0-9]*)/(?![0-9]){_OUTSIDE_CLASS}|/(?=\(?[Nn]){_OUTSIDE_CLASS}", r"\1")
        for slash in re.finditer(_SLASH, self.text):
            before, after = self.text[: slash.start()], self.text[slash.end() :]
            if not rebase.is_cut(before.replace("/", "").lstrip("("), after.replace("/", "").rstrip(")")):
                self.refuse_slash(slash)
        self.replace(_SLASH, "")

    def read_bar(self, is_site: bool) -> None:
        if (found := self.find(r"^([A-Z]+)v([A-Z]+)$")) and rebase.is_cut(found[1], found[2]):
            _refuse("v", {"a cut": found[1] + found[2], "the code V": found[0].upper()})
        if not (found := self.find(r"^([A-Za-z]*)\|([A-Za-z]*)$")):
            return
        shorter, longer = sorted(map(len, found.groups()))
        if not shorter:
            self.text = found[1] + found[2] if is_site or rebase.is_site(found[1] + found[2]) else self.text
        elif is_site or (shorter < longer and longer > 2 and rebase.is_site(found[1] + found[2])):
            _refuse("|", {"a union": f"({found[0]})", "a cut": found[1] + found[2]})
        # A blunt cut looks like a word and its reverse complement, which is how -b prints a row.
        elif (shorter == 1 and longer > 3) or (
            shorter == longer <= rebase.LONGEST_HALF_SITE and rebase.is_cut(found[1], found[2])
        ):
            self.doubt_bar(found)


class _AminoAcids(_Notation):
    wildcards = "Xx"
    takes_bare_count = r"(?<=[Xx.)\]])"
    other_numbers: ClassVar = {"the residue's number": ""}

    def rewritten(self) -> str:
        self.replace(r"^(?:NH2|H2N)-|-COOH$", "")
        self.replace(rf"-{_ARROWS}(?=-|$)|{_ARROWS}|-\|(?=-)", "")
        self.read_three_letter_codes()
        self.refuse_open_repeats()
        self.refuse_modified_residues()
        self.read_choices()
        self.close_up()
        self.read_counts()
        self.replace("^/|/$", "")
        if found := self.find(_SLASH):
            self.refuse_slash(found)
        if found := self.find(rf"(?<=[A-Za-z.\]-])\^([A-Za-z]){_OUTSIDE_CLASS}"):
            self.refuse(found, {"a cut": r"\1", "any other residue": r"[^\1]"})
        if found := self.find(r"^([A-Za-z]{4,})\|([A-Za-z]{1,2})$"):
            self.doubt_bar(found)
        return self.text

    def read_three_letter_codes(self) -> None:
        """Ser is one residue. So is SER, where signs part several words and all are such codes."""
        from Bio.Data.IUPACData import protein_letters_3to1_extended

        codes = protein_letters_3to1_extended | {"Yaa": "X", "Zaa": "X", "Sec": "U"}
        self.replace(r"(Ser|Thr|Tyr)\(P\)", r"\1(p)")
        words = re.findall("[A-Za-z]+", self.text)
        are_codes = [word.title() in codes for word in words if word.strip("xX")]
        if len(words) > 1 and all(are_codes) and not self.find(r"[\[{|.].") and self.find(r"[-\s/]"):
            self.text = re.sub("[A-Za-z]{3}", lambda word: codes.get(word[0].title(), word[0]), self.text)
        self.text = re.sub("[A-Z][a-z]{2}(?![a-wyz])", lambda word: codes.get(word[0], word[0]), self.text)

    def refuse_modified_residues(self) -> None:
        """Among capitals, a letter in lower case tends to be a mark: pS, Kac, or a class, as in CaaX."""
        if not self.find("[A-WYZ]") or not self.find("[a-wyz]"):
            return
        before = r"(?<![a-wyz])(?:p(?=[STYH(\[])|s(?=Y)|(?:ac|me[123]?|ub)(?=[KR]))"
        after = r"(?<=[STY])(?:ph?|\(ph?\))(?![a-wyz])|(?<=[KR])\(?(?:ac|me[123]?|ub)\)?(?![a-wyz])"
        if found := self.find(before) or self.find(after):
            bare = found.re.sub("", self.text)
            raise UsageError(
                f"{found[0]!r} may mark a modified residue, which sequences do not show: write {bare!r}. "
                "If it stands for residues, put it in capitals"
            )
        if found := self.find(r"(?<![a-wyz])(?:h+|(?<=C)aa(?=[Xx]))(?![a-wyz])"):
            members = {"h": "[AILMFVW]", "a": "[AILV]"}  # hydrophobic, aliphatic
            spelled = found.re.sub(lambda letters: "".join(map(members.__getitem__, letters[0])), self.text)
            capitals = found.re.sub(_capitals, self.text)
            _refuse(found[0], {"a class, with the members that you mean,": spelled, "residues": capitals})
        self.doubts.append("letters in lower case are read as residues, like the capitals; write a class in brackets")


def _capitals(found: re.Match[str]) -> str:
    return found[0].upper()


def _refuse(sign: str, readings: dict[str, str]) -> NoReturn:
    raise UsageError(f"{sign!r} has more than one reading: {_spelled(readings)}")


def _spelled(readings: dict[str, str]) -> str:
    return "; ".join(f"for {reading} write {text!r}" for reading, text in readings.items())
