"""Array types, and arithmetic in which NaN stands for a missing boot."""

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Integers = NDArray[np.int64]
Flags = NDArray[np.bool_]

FLAT = 1e-10
"""A spread of log values below this is floating-point error, not noise."""


def divide(top: Floats | Integers | float, bottom: Floats | Integers) -> Floats:
    """Divides, and gives NaN wherever the divisor is not positive."""
    return np.divide(top, np.where(bottom > 0, bottom, np.nan))


def zero_filled(values: Floats) -> Floats:
    return np.where(np.isnan(values), 0.0, values)


def count_and_mean(values: Floats, axis: int) -> tuple[Integers, Floats]:
    """Counts and averages along an axis. Unlike NumPy, it does not warn of empty slices."""
    count = (~np.isnan(values)).sum(axis)
    return count, divide(zero_filled(values).sum(axis), count)


def moments(values: Floats, axis: int) -> tuple[Integers, Floats, Floats]:
    """Returns the count, mean and variance along an axis."""
    count, mean = count_and_mean(values, axis)
    squares = zero_filled((values - np.expand_dims(mean, axis)) ** 2).sum(axis)
    return count, mean, divide(squares, count - 1)


def distinct_rows(rows: NDArray[np.uint8]) -> tuple[Integers, Integers]:
    """Returns where each distinct row first occurs, in sorted order, and which of those each row equals."""
    # As one opaque value a row sorts many times faster than with numpy's `axis=0`.
    opaque = np.ascontiguousarray(rows).view(f"V{rows.shape[1]}").ravel()
    _, first, which = np.unique(opaque, return_index=True, return_inverse=True)
    return first, which
