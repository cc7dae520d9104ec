"""From a pattern's text to its branches. SPatt's syntax and PROSITE's are one grammar:

union    = sequence {"|" sequence}
sequence = {element {repeat} ["-"]}
element  = letter | "." | "[" letters "]" | "{" letters "}" | "(" union ")" | "<" | ">"
repeat   = "(" count [("-" | ",") count] ")"
"""

import re
from typing import NoReturn

from spatt import limits
from spatt.errors import LimitError, UsageError
from spatt.patterns.pattern import Branch, Pattern, Position, distinct
from spatt.sequences.alphabet import Alphabet

_REPEAT = re.compile(r"\(\s*([0-9]+)\s*(?:[-,]\s*([0-9]+)\s*)?\)")
_SEPARATOR = re.compile(r"\s*-\s*")
_UNION = re.compile(r"\s*\|\s*")
_EMPTY = Branch(())
_ANCHORS = {"<": Branch((), opens_record=True), ">": Branch((), closes_record=True)}


def parse_pattern(text: str, alphabet: Alphabet, name: str | None = None, prosite: bool = False) -> Pattern:
    label = text.strip()
    return Pattern(label, _Parser(label, alphabet, prosite).parse(), name=name)


class _Parser:
    def __init__(self, text: str, alphabet: Alphabet, prosite: bool) -> None:
        self.label, self.alphabet, self.at = text, alphabet, 0
        self.prosite = prosite or "-" in _REPEAT.sub("", text)
        self.text = text.removesuffix(".") if self.prosite else text
        self.any_letter = (1 << alphabet.size) - 1

    def parse(self) -> tuple[Branch, ...]:
        if not self.text:
            raise UsageError("a pattern is empty")
        branches = self.union(depth=0)
        if self.at < len(self.text):
            self.fail("this ')' closes nothing")
        if any(branch.shortest == 0 for branch in branches):
            self.fail("it matches the empty word, which occurs everywhere", 0)
        return branches

    def fail(self, why: str, at: int | None = None, error: type[UsageError] = UsageError) -> NoReturn:
        shown = self.label if len(self.label) <= 200 else self.label[:200] + "..."
        raise error(f"pattern {shown!r}, character {(self.at if at is None else at) + 1}: {why}")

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
            while repeat := self.take(_REPEAT):
                element = self.repeated(element, repeat)
            branches = self.joined(branches, element, start)
            if self.take(_SEPARATOR) and self.sequence_ends():
                self.fail("nothing follows this '-'", self.at - 1)
        return branches

    def element(self, depth: int) -> tuple[Branch, ...]:
        start, character = self.at, self.text[self.at]
        if _REPEAT.match(self.text, start):
            self.fail("nothing comes before this repeat")
        if character == "(":
            if re.match(r"\(\s*[-0-9,]", self.text[start:]) and self.alphabet.code(self.text[start + 1]) is None:
                self.fail("a repeat is written (3), (2-5) or (2,5)")
            self.at += 1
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
        start, negated = self.at, self.text[self.at] == "{"
        end = self.text.find("}" if negated else "]", start)
        if end < 0:
            self.fail(f"this {self.text[start]!r} is never closed")
        letters, anchors = 0, []
        for at in range(start + 1, end):
            if self.text[at] in _ANCHORS and not negated:
                anchors.append(_ANCHORS[self.text[at]])
            # PROSITE has classes such as [CU]. In a sequence these two rare amino acids are gaps, and match nothing.
            elif self.alphabet.name.lower() != "protein" or self.text[at] not in "UOuo":
                letters |= self.letters(at)
        if not letters or (negated and letters == self.any_letter):
            self.fail("this class is empty")
        self.at = end + 1
        return (Branch((Position(letters ^ self.any_letter if negated else letters),)), *anchors)

    def letters(self, at: int) -> int:
        character = self.text[at]
        if (code := self.alphabet.code(character)) is not None:
            return 1 << code
        if character == "." or (character in "xX" and (self.prosite or not self.alphabet.is_nucleotide)):
            return self.any_letter
        if self.alphabet.is_nucleotide and character.isascii():
            from Bio.Data.IUPACData import ambiguous_dna_values

            bases = "" if character in "xX" else ambiguous_dna_values.get(character.upper().replace("U", "T"), "")
            spellings = bases.replace("T", "TU")
            if codes := {self.alphabet.code(spelling) for spelling in spellings + spellings.lower()} - {None}:
                return sum(1 << code for code in codes if code is not None)
        cure = "; choose the alphabet with -a" if character.isalpha() else ""
        self.fail(f"{character!r} is not a letter of the alphabet {self.alphabet.name}{cure}", at)

    def repeated(self, branches: tuple[Branch, ...], repeat: re.Match[str]) -> tuple[Branch, ...]:
        start = repeat.start()
        fewest, most = float(repeat[1]), float(repeat[2] or repeat[1])  # int() refuses thousands of digits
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
                if (tail.opens_record and head.positions) or (head.closes_record and tail.positions):
                    self.fail("'<' can only begin a pattern, and '>' only end it", at)
                self.check_length(len(head.positions) + len(tail.positions), at)
                opens, closes = head.opens_record or tail.opens_record, head.closes_record or tail.closes_record
                branches.append(Branch(head.positions + tail.positions, opens, closes))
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
