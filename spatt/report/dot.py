"""A pattern's chain in Graphviz's language."""

from collections.abc import Iterator, Sequence

from spatt.arrays import Bools, Indices
from spatt.printable import printable


def dot_lines(
    title: str, letters: str, successors: Indices, finals: Bools, starts: Sequence[tuple[int, str]]
) -> Iterator[str]:
    """A state is named after a shortest text that leads to it. `starts` are the first states, with their texts."""
    yield "digraph {"
    yield f"  label={_quoted(title)}; labelloc=t; rankdir=LR; fontname=Helvetica"
    yield "  node [fontname=Helvetica, shape=box, style=rounded]; edge [fontname=Helvetica]"
    texts = dict(reversed(starts))
    queue = sorted(texts)
    first_states = len(queue)
    for number, state in enumerate(queue):
        marks = ', style="rounded,filled", fillcolor=gray90' * (number < first_states)
        marks += ", peripheries=2" * bool(finals[state])
        yield f"  {state} [label={_quoted(texts[state] or 'start')}{marks}]"
        arrows: dict[int, list[str]] = {}
        for letter, successor in zip(letters, successors[state].tolist(), strict=True):
            arrows.setdefault(successor, []).append(letter)
            if successor not in texts:
                texts[successor] = texts[state] + letter
                queue.append(successor)
        for successor, own in arrows.items():
            others = [letter for letter in letters if letter not in own]
            label = f"{{{''.join(others)}}}" if 0 < len(others) < len(own) - 3 else ",".join(own)
            yield f"  {state} -> {successor} [label={_quoted(label)}]"
    yield "}"


def _quoted(text: str) -> str:
    """Graphviz expands both backslashes and HTML entities in a label."""
    return '"' + printable(text).replace("\\", "\\\\").replace("&", "&amp;").replace('"', '\\"') + '"'
