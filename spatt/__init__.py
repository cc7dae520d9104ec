"""Exact p-values for the counts of words and patterns in biological sequences."""

__version__ = "3.0.0"

try:
    from spatt import _cython  # type: ignore[attr-defined]  # noqa: F401
except ImportError as error:
    # Uncompiled kernels would import too, and then run hundreds of times slower.
    raise ImportError("spatt's kernels are not compiled: run `pip install .` in its source folder") from error
