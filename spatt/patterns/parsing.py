"""From a pattern's text to its branches. SPatt's syntax, PROSITE's and bounded regular expressions are one grammar:

union    = sequence {"|" sequence}
sequence = {element {repeat} ["-"]}
element  = letter | "." | "[" ["^"] letters "]" | "{" letters "}" | "(" ["?:"] union ")" | "<" | "^" | ">" | "$"
repeat   = "(" count [("-" | ",") count] ")" | "{" [count] ["," count] "}" | "?"

`notations.py` first rewrites in it what catalogues and papers print.
"""

import re
import warnings
from functools import lru_cache
from typing import NoReturn

from spatt import limits
from spatt.errors import LimitError, SpattWarning, UsageError
from spatt.patterns.pattern import Branch, Pattern, Position, distinct
from spatt.patterns.rebase import LONGEST_HALF_SITE
from spatt.sequences.alphabet import Alphabet

_REPEAT = re.compile(r"\(\s*([0-9]+)\s*(?:[-,]\s*([0-9]+)\s*)?\)")
# A further "?" makes a regular expression lazy, which changes no match's end.
_REGEX_REPEAT = re.compile(r"(?:\{\s*([0-9]+|(?=,))\s*(?:[-,]\s*([0-9]+)\s*)?\}|\?)\??")
_GROUP = re.compile(r"\((?:\?:|\?P?<\w+>)?")
_SEPARATOR = re.compile(r"\s*-\s*")
_UNION = re.compile(r"\s*\|\s*")
_ELEMENT = r"(?:[A-Za-z.]|\[[A-Za-z>]+\]|\{[A-Za-z]+\})(?:\([-,0-9]+\))?"
_PLAIN = re.compile(rf"<?{_ELEMENT}(?:(?:-{_ELEMENT})+|(?:{_ELEMENT})*)>?\.?")
_EMPTY, _START, _END = Branch(()), Branch((), opens_record=True), Branch((), closes_record=True)
_ANCHORS = {"<": _START, "^": _START, ">": _END, "$": _END}
_AMINO_ACIDS = "ACDEFGHIKLMNPQRSTVWY"


def parse_pattern(text: str, alphabet: Alphabet, name: str | None = None, prosite: bool = False) -> Pattern:
    """`prosite` says that the text is from prosite.dat."""
    parser = _Parser(text.strip(), alphabet, prosite)
    branches = parser.parse()
    for doubt in parser.doubts:
        warnings.warn(f"pattern {_shown(parser.label)}: {doubt}", SpattWarning, stacklevel=1)
    return Pattern(parser.label, branches, name=name)


def as_pattern(text: str, alphabet: Alphabet) -> Pattern | None:
    """For a text that may as well be a name: None if it is no pattern, and never a warning."""
    try:
        return Pattern(text, _Parser(text.strip(), alphabet, False).parse())
    except UsageError:
        return None


@lru_cache
def _molecule(alphabet: Alphabet) -> str | None:
    """Whose notations apply. None do where case or digits are part of the alphabet."""
    if alphabet.codes[ord("A") : ord("Z") + 1] != alphabet.codes[ord("a") : ord("z") + 1]:
        return None
    if alphabet.is_nucleotide:
        return "nucleotide"
    is_protein = all(alphabet.code(letter) is not None for letter in _AMINO_ACIDS)
    return "protein" if is_protein and all(alphabet.code(digit) is None for digit in "0123456789") else None


@lru_cache
def _letter_positions(alphabet: Alphabet) -> dict[str, Position]:
    codes = {character: alphabet.code(character) for character in map(chr, range(128))}
    return {character: Position(1 << code) for character, code in codes.items() if code is not None}


def _is_plain(text: str) -> bool:
    """Whether it surely holds no notation. Most patterns hold none, and are spared the time of looking for each."""
    letters, parts = text.replace("x", ""), text.split("|")
    if len(parts) == 2 and not len(parts[0]) == len(parts[1]) > LONGEST_HALF_SITE:
        return False
    is_one_case = letters.isupper() or (letters.islower() and "p" not in letters)
    return is_one_case and all(map(_PLAIN.fullmatch, parts))


class _Parser:
    def __init__(self, text: str, alphabet: Alphabet, prosite: bool) -> None:
        self.label, self.text, self.alphabet, self.prosite, self.at = text, text, alphabet, prosite, 0
        self.molecule, self.any_letter = _molecule(alphabet), (1 << alphabet.size) - 1
        self.doubts: list[str] = []

    def parse(self) -> tuple[Branch, ...]:
        self.rewrite_notations()
        letters = _letter_positions(self.alphabet)
        if 0 < len(self.text) <= limits.MATCH_LENGTH and letters.keys() >= set(self.text):  # a word, as in long lists
            return (Branch(tuple(map(letters.__getitem__, self.text))),)
        if self.prosite or ("-" in self.text and "-" in re.sub(r"[({][-0-9,\s]*[)}]|\[[^]]*\]", "", self.text)):
            self.text = self.text.removesuffix(".")
        if not self.text:
            raise UsageError("a pattern is empty")
        branches = self.union(depth=0)
        if self.at < len(self.text):
            self.fail("this ')' closes nothing")
        if any(branch.shortest == 0 for branch in branches):
            self.fail("it matches the empty word, which occurs everywhere", 0)
        for positions, opens, closes in branches:
            if not (opens or closes) and all(each.optional or each.letters == self.any_letter for each in positions):
                self.doubts.append("it matches everywhere; runs of N or X in a sequence are gaps, which match nothing")
                break
        return branches

    def rewrite_notations(self) -> None:
        if self.molecule and not self.prosite and not _is_plain(self.text):
            from spatt.patterns.notations import nucleotide_spelling, protein_spelling

            spelling = protein_spelling if self.molecule == "protein" else nucleotide_spelling
            try:
                self.text, self.doubts = spelling(self.text)
            except UsageError as error:
                raise UsageError(f"pattern {_shown(self.label)}: {error}") from None

    def fail(self, why: str, at: int | None = None, error: type[UsageError] = UsageError) -> NoReturn:
        read = "" if self.label.startswith(self.text) else f", read as {_shown(self.text)}"
        raise error(f"pattern {_shown(self.label)}{read}, character {(self.at if at is None else at) + 1}: {why}")

    def take(self, token: re.Pattern[str]) -> re.Match[str] | None:
        if found := token.match(self.text, self.at):
            self.at = found.end()
        return found

    def sequence_ends(self) -> bool:
        return self.at == len(self.text) or self.text[self.at] == ")" or bool(_UNION.match(self.text, self.at))

    def union(self, depth: int) -> tuple[Branch, ...]:
        if depth > limits.NESTING:
            self.fail(f"brackets nest deeper than the limit of {limits.NESTING}", error=LimitError)
        branches = list(self.sequence(depth))
        size = _size(branches)
        while self.take(_UNION):
            more = self.sequence(depth)
            size += _size(more)
            self.check_size(size)
            branches += more
        return distinct(branches)

    def sequence(self, depth: int) -> tuple[Branch, ...]:
        if self.sequence_ends():
            self.fail("an empty alternative matches the empty word, which occurs everywhere")
        branches: tuple[Branch, ...] = (_EMPTY,)
        while not self.sequence_ends():
            start = self.at
            element = self.element(depth)
            while repeat := self.repeat():
                self.at = repeat.end()
                element = self.repeated(element, repeat)
            branches = self.joined(branches, element, start)
            if self.take(_SEPARATOR) and self.sequence_ends():
                self.fail("nothing follows this '-'", self.at - 1)
        return branches

    def repeat(self) -> re.Match[str] | None:
        """The one that comes next, if any. Where digits are letters, braces around them are PROSITE's."""
        found = _REPEAT.match(self.text, self.at) or _REGEX_REPEAT.match(self.text, self.at)
        if found and found[0][0] == "{" and all(self.alphabet.code(each) is not None for each in found[0].strip("{}?")):
            return None
        return found

    def element(self, depth: int) -> tuple[Branch, ...]:
        start, character = self.at, self.text[self.at]
        if character in "({?" and self.repeat():
            self.fail("nothing comes before this repeat")
        opens_count = character in "({" and re.match(r"\s*[-0-9,]", self.text[start + 1 :])
        if opens_count and self.alphabet.code(self.text[start + 1]) is None:
            self.fail("a repeat is written (3), (2-5), {3} or {2,5}, and needs an upper bound")
        if character == "(":
            self.take(_GROUP)
            if self.text.startswith("?", self.at):
                self.fail("there is no look-around and no flag; leave it out, as case is ignored and overlaps count")
            branches = self.union(depth + 1) if self.at < len(self.text) else ()
            if self.at == len(self.text):
                self.fail("this '(' is never closed", start)
            self.at += 1
            return branches
        if character in "[{":
            return self.letter_class()
        self.at += 1
        return (_ANCHORS.get(character) or Branch((Position(self.letters(start)),)),)

    def letter_class(self) -> tuple[Branch, ...]:
        start, in_braces = self.at, self.text[self.at] == "{"
        end = self.text.find("}" if in_braces else "]", start)
        if end < 0:
            self.fail(f"this {self.text[start]!r} is never closed")
        first = start + 1 + self.text.startswith("[^", start)
        negated = in_braces or first > start + 1
        # In a sequence these amino acids are gaps, and match nothing, yet PROSITE has classes such as [CU].
        gaps = "UOuo" + "BZ" * self.prosite if self.molecule == "protein" else ""
        letters, anchors = 0, []
        for member in re.finditer(r"(\w)-(\w)|[^\s/,|]", self.text[first:end]):
            at = first + member.start()
            if member[1]:
                codes = (self.alphabet.code(chr(each)) for each in range(ord(member[1]), ord(member[2]) + 1))
                letters |= sum(1 << code for code in set(codes) if code is not None)
            elif member[0] in "<>" and not negated and at in (first, end - 1):
                anchors.append(_ANCHORS[member[0]])
            elif member[0] not in gaps or self.alphabet.code(member[0]) is not None:
                letters |= self.letters(at)
        if not letters or (negated and letters == self.any_letter):
            self.fail("this class is empty")
        self.at = end + 1
        return (Branch((Position(letters ^ self.any_letter if negated else letters),)), *anchors)

    def letters(self, at: int) -> int:
        character = self.text[at]
        if (code := self.alphabet.code(character)) is not None:
            return 1 << code
        if character in ".xX":
            return self.any_letter
        if self.alphabet.is_nucleotide and character.isascii():
            from Bio.Data.IUPACData import ambiguous_dna_values

            spellings = ambiguous_dna_values.get(character.upper().replace("U", "T"), "").replace("T", "TU")
            if codes := {self.alphabet.code(spelling) for spelling in spellings + spellings.lower()} - {None}:
                return sum(1 << code for code in codes if code is not None)
        from spatt.patterns.bad_characters import explanation

        self.fail(explanation(self.text, at, self.alphabet, self.molecule), at)

    def repeated(self, branches: tuple[Branch, ...], repeat: re.Match[str]) -> tuple[Branch, ...]:
        start = repeat.start()
        fewest, most = float(repeat[1] or 0), float(repeat[2] or repeat[1] or 1)  # int() refuses thousands of digits
        if fewest > most:
            self.fail("the smaller count of a repeat comes first", start)
        self.check_length(most * max(1, *(len(branch.positions) for branch in branches)), start)
        match branches:
            case (Branch((Position(letters, False),), False, False),):
                spare = (Position(letters, optional=True),) * int(most - fewest)
                return (Branch((Position(letters),) * int(fewest) + spare),)
        power: tuple[Branch, ...] = (_EMPTY,)
        found: list[Branch] = [] if fewest else [_EMPTY]
        for count in range(1, int(most) + 1):
            power = self.joined(power, branches, start)
            if count >= fewest:
                found += power
                self.check_size(_size(found))
        return distinct(found)

    def joined(self, heads: tuple[Branch, ...], tails: tuple[Branch, ...], at: int) -> tuple[Branch, ...]:
        self.check_size(_size(heads) * len(tails) + _size(tails) * len(heads))
        branches = []
        for head in heads:
            for tail in tails:
                if (tail.opens_record and head.shortest) or (head.closes_record and tail.shortest):
                    self.fail("'<' can only begin a pattern, and '>' only end it; so can '^' and '$'", at)
                self.check_length(len(head.positions) + len(tail.positions), at)
                opens, closes = head.opens_record or tail.opens_record, head.closes_record or tail.closes_record
                # Beyond an anchor there is no room for optional letters.
                positions = head.positions * (not tail.opens_record) + tail.positions * (not head.closes_record)
                branches.append(Branch(positions, opens, closes))
        return tuple(branches)

    def check_length(self, length: float, at: int) -> None:
        if length > limits.MATCH_LENGTH:
            self.fail(f"a match would be longer than the limit of {limits.MATCH_LENGTH:,} letters", at, LimitError)

    def check_size(self, size: int) -> None:
        if size > limits.PATTERN_POSITIONS:
            why = f"written out, its alternatives pass the limit of {limits.PATTERN_POSITIONS:,} positions"
            self.fail(why, self.at - 1, LimitError)


def _size(branches: list[Branch] | tuple[Branch, ...]) -> int:
    return sum(len(branch.positions) + 1 for branch in branches)


def _shown(text: str) -> str:
    return repr(text if len(text) <= 200 else text[:200] + "...")
