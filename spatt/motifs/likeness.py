"""How alike matrices are, and the IUPAC word that is most like one."""

from collections.abc import Sequence

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from spatt.arrays import Floats

_IUPAC = "ACMGRSVTWYHKDBN"  # the bits of a code's place, from 1, are its bases
_SHARPNESS = 1.5  # a power of the frequencies, so that a base with two thirds of a column stands alone
_THREE_BASES = 0.04  # a handicap on B, D, H and V, which would otherwise fill spacers and flanks


def consensus(frequencies: Floats) -> str:
    """For each column, the code whose bases, taken as equally likely, are nearest to its frequencies."""
    frequencies = frequencies**_SHARPNESS / (frequencies**_SHARPNESS).sum(axis=1, keepdims=True)
    members = np.arange(1, 16)[:, None] >> np.arange(4) & 1
    distances = ((frequencies[:, None] - members / members.sum(axis=1, keepdims=True)) ** 2).sum(axis=2)
    distances[:, members.sum(axis=1) == 3] += _THREE_BASES
    return "".join(_IUPAC[code] for code in distances.argmin(axis=1))


def similarities(frequencies: Floats, others: Sequence[Floats], both: bool = False) -> Floats:
    """The correlation with each other matrix, at its best shift and strand. Beyond its ends a matrix is uniform."""
    own, margin = frequencies - 0.25, len(frequencies) - 1
    padded = np.zeros((len(others), max(map(len, others)) + 2 * margin, 4))
    for row, other in zip(padded, others, strict=True):
        row[margin : margin + len(other)] = other - 0.25
    strands = np.array([own, own[::-1, ::-1]] if both else [own])
    products = np.einsum("oslc,dcl->osd", sliding_window_view(padded, len(own), axis=1), strands).max(axis=(1, 2))
    return np.asarray(products / (np.linalg.norm(own) * np.linalg.norm(padded, axis=(1, 2))).clip(1e-12))
