"""A figure in the house style, saved whole or not at all. Matplotlib is loaded only here."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

from spatt.errors import SpattError, UsageError
from spatt.io.files import FilePath, write_whole
from spatt.printable import printable

if TYPE_CHECKING:
    from matplotlib.figure import Figure

# Okabe and Ito's colours, which colour-blind readers can tell apart.
COLOURS = ("#D55E00", "#0072B2", "#009E73", "#CC79A7", "#E69F00", "#56B4E9")
GREY = "#9A9A9A"
_UNDATED: dict[str, Any] = {"png": None, "svg": {"Date": None}, "pdf": {"CreationDate": None}}
_STYLE = {
    "font.size": 9,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.formatter.limits": (-4, 7),
    "axes.formatter.useoffset": False,
    "legend.frameon": False,
    "savefig.dpi": 300,
    "svg.fonttype": "none",
    "svg.hashsalt": "spatt",
    "pdf.fonttype": 42,
}
_LONGEST_TEXT = 48


@contextmanager
def canvas(path: FilePath) -> Iterator["Figure"]:
    """An empty figure, which is written to `path` in the format of its suffix."""
    format = os.path.splitext(path)[1][1:].lower()
    if format not in _UNDATED:
        raise UsageError(f"{os.fspath(path)}: a picture's name must end in .png, .svg or .pdf")
    try:
        from matplotlib import style
        from matplotlib.figure import Figure
    except ImportError:
        raise SpattError("pictures need matplotlib; install it with `pip install matplotlib`") from None
    with style.context(["default", _STYLE]):
        figure = Figure(layout="constrained")
        yield figure
        with write_whole(path) as stream:
            figure.savefig(stream, format=format, metadata=_UNDATED[format])


def plain(text: str) -> str:
    """A user's text, short enough for a picture, which matplotlib takes for no formula and XML can hold."""
    if len(text) > _LONGEST_TEXT:
        text = f"{text[: _LONGEST_TEXT // 2]}…{text[-_LONGEST_TEXT // 2 :]}"
    return printable(text).replace("$", r"\$")
