"""High powers of a small chain's matrix by repeated squaring, for the points at which a sweep does not converge."""

from typing import NamedTuple

import numpy as np

from spatt.arrays import Complexes, Floats, Indices, Ints
from spatt.pmc.pgf.law import clog1p


class Tilt(NamedTuple):
    """What entering each state multiplies by, and that less 1; then the same for closing the record in it."""

    factors: Complexes
    excesses: Complexes
    end_factors: Complexes
    end_excesses: Complexes


def apply_powers(matrix: Complexes, vectors: Complexes, steps: Ints, has_base: bool) -> tuple[Complexes, Complexes]:
    """matrix^steps[i] · column i, as rescaled columns and the logarithms of their scales. It overwrites its inputs.

    The first coordinate is a sweep's base. If there is one it is kept at 1, and `matrix[0, 0]` is its entry less 1,
    so that scales close to 1 keep their accuracy.
    """
    log_scales = np.zeros(len(steps), complex)
    log_power = 0j
    with np.errstate(all="ignore"):
        for bit in range(int(steps.max()).bit_length()):
            if bit:
                matrix = _product(matrix, matrix, has_base)
            if has_base:
                growth, divisor = clog1p(matrix[0, 0]), 1 + matrix[0, 0]
                matrix[0, 0] = divisor
            else:
                divisor = np.abs(matrix).max() or 1.0
                growth = np.log(divisor)
            matrix /= divisor
            log_power = 2 * log_power + growth
            chosen = (steps >> bit & 1).nonzero()[0]
            if not len(chosen):
                continue
            moved = matrix @ vectors[:, chosen]
            if has_base:
                log_scales[chosen] += [clog1p(excess) for excess in matrix[0, 1:] @ vectors[1:, chosen]]
                divisors = moved[0]
            else:
                divisors = np.where(moved.any(axis=0), np.abs(moved).max(axis=0), 1)
                log_scales[chosen] += np.log(divisors)
            log_scales[chosen] += log_power
            vectors[:, chosen] = moved / divisors
    return vectors, log_scales


def _product(left: Complexes, right: Complexes, has_base: bool) -> Complexes:
    product: Complexes = left @ right
    if has_base:
        product[0, 0] = left[0, 1:] @ right[1:, 0]
    return product


def log_trace(step: Floats, ends: Floats, origins: Indices, length: int, tilt: Tilt) -> complex:
    """log(trace(z) / trace(1)), where the trace is Σ (step^length · ends)[origin, its lane]; see `Traces`."""
    lanes = np.arange(len(origins))
    with np.errstate(all="ignore"):
        plain, excess = ends, tilt.end_excesses[:, None] * ends
        power, power_excess = step, step * tilt.excesses
        for bit in range(length.bit_length()):
            if bit:
                power, power_excess = power @ power, power @ power_excess + power_excess @ (power + power_excess)
            if length >> bit & 1:
                plain, excess = power @ plain, power @ excess + power_excess @ (plain + excess)
        total = plain[origins, lanes].sum()
        ratio = excess[origins, lanes].sum() / total
        if 0.01 < abs(1 + ratio) < 1e250 or not total:
            return complex(clog1p(ratio))
        # The difference from z = 1 has cancelled or overflowed, so take the trace itself, in logarithms.
        lengths = np.full(len(lanes), length)
        tilted, log_scales = apply_powers(step * tilt.factors, tilt.end_factors[:, None] * ends, lengths, False)
        logs = np.log(tilted[origins, lanes]) + log_scales
        largest = np.nan_to_num(logs.real.max(), neginf=0)
        return complex(np.log(np.exp(logs - largest).sum() / total) + largest)
