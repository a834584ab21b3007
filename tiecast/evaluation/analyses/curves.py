"""Distributions as a few points, fit for JSON and for a plot."""

from typing import Any

import numpy as np

from tiecast.models.arrays import Array

Result = dict[str, Any]
Points = list[list[float]]


def points(xs: Array, ys: Array) -> Points:
    return [[x, y] for x, y in zip(xs.tolist(), ys.tolist(), strict=True)]


def doubling_bins(sizes: Array) -> Array:
    """Bin b holds the sizes from 2**b to just under twice that, counted from the least size."""
    return np.log2(sizes / sizes.min()).astype(np.int64)  # type: ignore[no-any-return]


def bin_means(bins: Array, values: Array) -> Array:
    """The mean of each bin that has any value."""
    counts = np.bincount(bins)
    return np.bincount(bins, values)[counts > 0] / counts[counts > 0]


def log_log_line(xs: Array, ys: Array) -> Result:
    """The points, with the slope and R² of their line on log-log axes, given three or more."""
    line: Result = {"slope": None, "r_squared": None, "points": points(xs, ys)}
    if len(xs) >= 3 and np.ptp(ys) > 0:
        logs = np.log(xs), np.log(ys)
        line["slope"] = float(np.polyfit(*logs, deg=1)[0])
        line["r_squared"] = float(np.corrcoef(*logs)[0, 1] ** 2)
    return line


def size_distribution(sizes: Array) -> Result:
    """How many things have each size. A power law is a straight line, with an R² near 1.

    >>> found = size_distribution(np.array([1] * 16 + [2] * 8 + [4] * 4))
    >>> found["points"], round(found["slope"], 9)
    ([[1.0, 16.0], [2.0, 4.0], [4.0, 1.0]], -2.0)
    """
    sizes = np.sort(sizes)[::-1]
    bins = doubling_bins(sizes)
    used, counts = np.unique(bins, return_counts=True)
    return {
        "count": len(sizes),
        "median": float(np.median(sizes)),
        "largest": int(sizes[0]),
        "single_share": float(np.mean(sizes == 1)),
        "top_fifth_share": float(sizes[: -(-len(sizes) // 5)].sum() / sizes.sum()),
        **log_log_line(bin_means(bins, sizes), counts / (sizes[-1] * 2.0**used)),
    }


def share_distribution(shares: Array) -> Result:
    """The mean of values from 0 to 1, and P(X <= x) at every twentieth."""
    steps = np.arange(21) / 20
    below = np.sort(shares).searchsorted(steps + 1e-9) / len(shares)
    return {"mean": float(shares.mean()), "cumulative": points(steps, below)}
