"""Exact p-values for the counts of words and patterns in biological sequences."""

from importlib import import_module
from importlib.util import find_spec
from typing import TYPE_CHECKING

__version__ = "3.0.0"

try:
    from spatt import _cython  # type: ignore[attr-defined]  # noqa: F401
except ImportError as error:
    # Uncompiled kernels would import too, and then run hundreds of times slower.
    raise ImportError("spatt's kernels are not compiled: run `pip install .` in its source folder") from error

if TYPE_CHECKING:
    from spatt.api import *  # noqa: F403
else:

    def __getattr__(name):
        """The API loads on first use, so that the command line can set up numpy before it loads."""
        if (name.startswith("_") and name != "__all__") or find_spec(f"spatt.{name}"):
            raise AttributeError(name)
        return getattr(import_module("spatt.api"), name)
