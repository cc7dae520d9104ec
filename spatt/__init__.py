"""Exact p-values for the counts of words and patterns in biological sequences."""

from importlib import import_module
from importlib.util import find_spec
from typing import TYPE_CHECKING

__version__ = "3.0.0"

try:
    from spatt import _cython  # type: ignore[attr-defined]  # noqa: F401
except ImportError:
    # Uncompiled kernels would import too, and then run hundreds of times slower.
    raise ImportError(
        f"spatt's kernels are not compiled in {__path__[0]}: run `pip install --editable .` in the checkout, "
        "or leave the checkout to use an installed spatt"
    ) from None

if TYPE_CHECKING:
    from spatt.api import *  # noqa: F403
else:

    def __getattr__(name):
        """The API loads on first use, so that the command line can set up numpy before it loads."""
        if (name.startswith("_") and name != "__all__") or find_spec(f"spatt.{name}"):
            raise AttributeError(name)
        api = import_module("spatt.api")
        if name != "__all__" and name not in api.__all__:
            raise AttributeError(f"module 'spatt' has no attribute {name!r}")
        return getattr(api, name)

    def __dir__():
        return [*import_module("spatt.api").__all__, "__version__"]
