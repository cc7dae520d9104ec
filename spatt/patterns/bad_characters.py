"""What to say of a character that has no place in a pattern: what its writer may have meant, and how to write that."""

import re

from spatt.sequences.alphabet import Alphabet

_EXAMPLE_BOUND = 10
_TWO_RESIDUES = {"B": "DN", "Z": "EQ", "J": "IL"}


def explanation(text: str, at: int, alphabet: Alphabet, molecule: str | None) -> str:
    character = text[at]
    if character in "*+":
        return _unbounded(text, at, molecule)
    if character.isalpha():
        cure = _letter_cure(text, at, molecule) or f"its letters are {alphabet.letters}, and -a chooses others"
    elif character in ",;":
        cure = "repeat -p for several patterns, or join them with '|' for one count"
    elif character.isdecimal() or character.isspace():
        cure = "a count goes in brackets after what it repeats, so a gap of 17 letters is '.(17)'"
    elif character == "\\":
        cure = "there are no escapes and no back-references; any letter is '.'"
    elif character == ">":
        cure = "for a substitution, give the letter before it or the one after"
    else:
        cure = "leave out a mark, write '.' for any letter, and put the members of a class in square brackets"
    return f"{character!r} is not a letter of the alphabet {alphabet.name}; {cure}"


def _unbounded(text: str, at: int, molecule: str | None) -> str:
    bounds = {"*": f"{{0,{_EXAMPLE_BOUND}}}", "+": f"{{1,{_EXAMPLE_BOUND}}}"}
    bounded = re.sub(r"[*+]", lambda sign: bounds[sign[0]], text)
    if re.fullmatch(r"(\w|\.|\[.*\]|\([^()]*\))\*", text):  # none at all would be the empty word
        bounded = text[:-1] + bounds["+"]
    cure = f"write {bounded!r}" if re.match(r"[\w.)\]}]", text[at - 1 : at]) else f"write one as {bounds['+']}"
    if text[at] == "*":
        cure += ". If it is a mark, leave it out" + ("; a protein's end is '$'" if molecule == "protein" else "")
    elif molecule == "protein":
        cure += ". A positive residue is '[KR]'"
    return f"{text[at]!r} repeats without end, and a repeat needs bounds: {cure}"


def _letter_cure(text: str, at: int, molecule: str | None) -> str | None:
    letter = text[at].upper()
    if molecule == "protein":
        if pair := _TWO_RESIDUES.get(letter):
            spelled = re.sub(r"[\[{][^\]}]*.|[BZJbzj]", _written_out, text)
            return f"for {pair[0]} or {pair[1]} write {spelled!r}, and for another class list its members"
        if letter in "UO":
            return "in a sequence it is a gap; to match it, give -a ACDEFGHIKLMNPQRSTVWYUO"
        return "authors differ on the members of a class, so list them, as '[AILMFVW]' for a hydrophobic residue"
    if molecule == "nucleotide":
        if letter == "Ψ":
            return f"sequences show pseudouridine as U: write {text.replace(text[at], 'U')!r}"
        if re.search("[EFLPQ]", text.upper()) and not re.search("[BJOZ]|[a-wyz].*[A-Z]|[A-Z].*[a-wyz]", text):
            return "if the sequences are proteins, give -a protein"
        if letter == "I" and not re.match("[A-Z][a-z]{2}", text):  # as the names of enzymes begin
            return f"for inosine, which pairs with any base, write {text.replace(text[at], 'N')!r}"
        return "write A, C, G, T, U or an IUPAC code; an enzyme's name goes after --enzyme"
    return None


def _written_out(found: re.Match[str]) -> str:
    """B, Z or J as a class; or a class with their residues in their place."""
    members = "".join(dict.fromkeys("".join(_TWO_RESIDUES.get(each.upper(), each) for each in found[0])))
    return members if found[0][1:] else f"[{members}]"
