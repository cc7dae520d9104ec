"""The cells of one line of a list, typed by hand or saved by R or a spreadsheet."""

import re

_QUOTED = r'"(?:[^"]|"")*"'
# A pattern typed by hand has commas of its own: a(2,3), a{2,3}, [a,g], x2,4.
_BRACKETED = r"\([^()]*\)|\{[^{}]*\}|\[[^\[\]]*\]|(?<=[xXN][0-9]),(?=[0-9]+[A-Z])"


def delimiter_of(line: str) -> str | None:
    """The tab, or else the semicolon or comma, that is outside quotes and brackets; or R's blank between quotes."""
    if "\t" in line:
        return "\t"
    bare = re.sub(f"{_QUOTED}|{_BRACKETED}", "", line) if "," in line or ";" in line else ""
    return next((mark for mark in ";," if mark in bare), " " if '" "' in line else None)


def cells_of(line: str, delimiter: str) -> list[str]:
    """Without their quotes and the blanks around them."""
    if delimiter == "\t" and '"' not in line:
        return [cell.strip() for cell in line.split("\t")]
    whole = "" if delimiter == "\t" else f"{_BRACKETED}|"
    cell = rf" *{_QUOTED} *(?={delimiter}|$)|(?:{whole}[^{delimiter}])*"
    return [_unquoted(text.strip()) for text in re.findall(f"{delimiter}({cell})", delimiter + line)]


def _unquoted(cell: str) -> str:
    return cell[1:-1].replace('""', '"').strip() if re.fullmatch(_QUOTED, cell) else cell
