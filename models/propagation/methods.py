"""The two methods of inference. Each says what flows along a tie; `Propagation` does the rest.

A tie's counts are one complex number, seen from one end: sent + 1j * received. Both methods
weigh them the same from either end.
"""

from collections.abc import Hashable
from dataclasses import dataclass
from typing import Any, ClassVar, Protocol

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from tiecast.models.arrays import Array, Floats, Indices
from tiecast.models.propagation.weights import ChannelWeights

Real = type[np.float32] | type[np.float64]
Counts = NDArray[np.complex128]

_LEAST_COUNT = 10
# A sender passes on their mail in full if one in ten of those they write to writes to them.
_ANSWERED_SHARE, _LEAST_STANDING = 0.1, 0.01


class Method(Protocol):
    # Whether a neighbour counts by their strongest path, or by the sum of all walks.
    strongest: ClassVar[bool]

    @property
    def sharpness(self) -> float:
        """The power to which an inferred vector is raised before it is normalised."""

    @property
    def transition_rule(self) -> Hashable:
        """Equal for methods whose `transitions` are equal."""

    def observe(self, vectors: sparse.csr_array, evidence: Floats) -> sparse.csr_array:
        """What each person passes on, from their own vector and how much lies behind it."""

    def standing(self, counts: sparse.csr_array) -> Floats:
        """For each row, from all its ties: the share of their mail's topics that they pass on."""

    def scales(self, counts: sparse.csr_array) -> Floats:
        """One number for each row, from all its ties."""

    def transitions(self, counts: Counts, taker_scales: Floats, giver_scales: Floats) -> Floats:
        """The share that passes along each tie, from its giver to its taker."""

    def coefficients(self, contacts: Indices) -> Floats:
        """A row for each person: the weights of the three steps, and of the prior."""


@dataclass(frozen=True)
class Paper:
    """Wen and Lin's equations 2 to 5: z_i = sum over k != i of exp(-dist(k, i)) s_k.

    dist is the least sum of 1 / strength over paths of at most three ties from k to i, so
    exp(-dist) is the greatest product of exp(-1 / strength).
    """

    strongest: ClassVar[bool] = True
    sharpness: ClassVar[float] = 1.0
    transition_rule: ClassVar[str] = "paper"

    def observe(self, vectors: sparse.csr_array, evidence: Floats) -> sparse.csr_array:
        return vectors

    def standing(self, counts: sparse.csr_array) -> Floats:
        return np.ones(counts.shape[0])

    def scales(self, counts: sparse.csr_array) -> Floats:
        return _by_row(np.maximum, _logarithms(counts.data), counts)

    def transitions(self, counts: Counts, taker_scales: Floats, giver_scales: Floats) -> Floats:
        return np.exp(-giver_scales / _logarithms(counts))

    def coefficients(self, contacts: Indices) -> Floats:
        return np.tile([1.0, 1.0, 1.0, 0.0], (len(contacts), 1))


@dataclass(frozen=True)
class Diffusion:
    """Z = (c1 Q + c2 Q^2 + c3 Q^3) S without the walks that end where they began, plus a prior.

    Q = D^-a W D^-b, where W = log(1 + X) + mutual * log(1 + min(sent, received)) and D holds W's
    row sums. A row of S is s / (1 + saturation * s) for the own vector s, brought back to the sum
    of s, times evidence / (evidence + half_evidence). Z is raised to the power `sharpness`.
    """

    weights: ChannelWeights
    strongest: ClassVar[bool] = False

    @property
    def sharpness(self) -> float:
        return self.weights.sharpness

    @property
    def transition_rule(self) -> Hashable:
        return self.weights.mutual, self.weights.taker_exponent, self.weights.giver_exponent

    def observe(self, vectors: sparse.csr_array, evidence: Floats) -> sparse.csr_array:
        values = vectors.data / (1 + self.weights.saturation * vectors.data)
        divisors = _by_row(np.add, values, vectors) * (evidence + self.weights.half_evidence)
        scales = _by_row(np.add, vectors.data, vectors) * evidence / np.where(divisors, divisors, 1)
        values *= np.repeat(scales, np.diff(vectors.indptr))
        return sparse.csr_array((values, vectors.indices, vectors.indptr), shape=vectors.shape)

    def standing(self, counts: sparse.csr_array) -> Floats:
        written_to = _by_row(np.add, (counts.data.real > 0).astype(float), counts)
        heard_from = _by_row(np.add, (counts.data.imag > 0).astype(float), counts)
        return np.clip(heard_from / np.maximum(_ANSWERED_SHARE * written_to, 1), _LEAST_STANDING, 1)

    def scales(self, counts: sparse.csr_array) -> Floats:
        totals = _by_row(np.add, self._weigh(counts.data), counts)
        # Ties that have all but faded must not be scaled up to look like live ones.
        return np.maximum(totals, np.log(2))

    def transitions(self, counts: Counts, taker_scales: Floats, giver_scales: Floats) -> Floats:
        divisors = taker_scales**self.weights.taker_exponent
        return np.asarray(
            self._weigh(counts) / divisors / giver_scales**self.weights.giver_exponent
        )

    def coefficients(self, contacts: Indices) -> Floats:
        bands = self.weights.bands
        table = np.array([(*band.steps, band.prior) for band in bands])
        return table[np.searchsorted([band.contacts for band in bands], contacts, "right") - 1]

    def _weigh(self, counts: Counts) -> Floats:
        returned = np.minimum(counts.real, counts.imag)
        return np.log1p(counts.real + counts.imag) + self.weights.mutual * np.log1p(returned)


def method_named(name: str, weights: ChannelWeights) -> Method:
    return Paper() if name == "paper" else Diffusion(weights)


def sharpened(vectors: Array, sharpness: float) -> Array:
    """Raise rows to a power and normalise them, in place.

    >>> sharpened(np.array([[1.0, 3], [0, 0]]), 2)
    array([[0.1, 0.9],
           [0. , 0. ]])
    """
    if sharpness != 1:
        _normalise(vectors)  # or small values would underflow
        vectors **= sharpness
    _normalise(vectors)
    return vectors


def rounding_noise(real: np.dtype[Any]) -> float:
    """The relative error that a sum of walks may have."""
    return max(16 * float(np.finfo(real).eps), 1e-11)


def passed_on(vectors: sparse.csr_array, mailed: Floats, standing: Floats) -> sparse.csr_array:
    """Own vectors, scaled down as far as they come from mail that nobody answers.

    >>> own = sparse.csr_array([[1.0], [1.0]])
    >>> passed_on(own, mailed=np.array([1, 0.5]), standing=np.array([0.1, 0.1])).data.round(2)
    array([0.1 , 0.55])
    """
    shares = np.repeat(1 - mailed * (1 - standing), np.diff(vectors.indptr))
    return sparse.csr_array((vectors.data * shares, vectors.indices, vectors.indptr), vectors.shape)


def row_norms(rows: sparse.csr_array, power: float) -> Floats:
    """Each row's q-norm, scaled meanwhile so that a faded row does not underflow.

    >>> row_norms(sparse.csr_array([[3, -4.0], [0, 0]]), 2).round(9)
    array([5., 0.])
    """
    sizes = np.abs(rows.data)
    sums = _by_row(np.add, sizes, rows)
    if power == 1:
        return sums
    sizes /= np.repeat(np.where(sums > 0, sums, 1), np.diff(rows.indptr))
    return sums * _by_row(np.add, sizes**power, rows) ** (1 / power)


def less_returned(walks: Array, returned: Floats) -> Floats:
    """What the other walks bring. A difference within the rounding error of `walks` is nothing."""
    left = walks - returned
    return np.where(left > rounding_noise(walks.dtype) * returned, left, 0)


def both_ways(sent: sparse.csr_array) -> sparse.csr_array:
    """Each tie at both its ends, as sent + 1j * received."""
    counts = sparse.csr_array(sent + 1j * sent.T)
    counts.sum_duplicates()
    return counts


def strengths(sent: sparse.csr_array) -> sparse.csr_array:
    """Equation 5: log max(X_uv, 10) over the greatest such value among u's contacts.

    >>> strengths(sparse.csr_array([[0, 600, 5], [400, 0, 0], [0, 0, 0]])).toarray().round(2)
    array([[0.  , 1.  , 0.33],
           [1.  , 0.  , 0.  ],
           [1.  , 0.  , 0.  ]])
    """
    counts = both_ways(sent)
    values = _logarithms(counts.data) / np.repeat(Paper().scales(counts), np.diff(counts.indptr))
    return sparse.csr_array((values, counts.indices, counts.indptr), shape=counts.shape)


def _normalise(vectors: Array) -> None:
    totals = vectors.sum(axis=1, keepdims=True)
    vectors /= np.where(totals > 0, totals, 1)


def _logarithms(counts: Counts) -> Floats:
    return np.log(np.maximum(counts.real + counts.imag, _LEAST_COUNT))


def _by_row(reduction: np.ufunc, values: Floats, rows: sparse.csr_array) -> Floats:
    filled = np.diff(rows.indptr) > 0
    reduced = np.zeros(len(filled))
    reduced[filled] = reduction.reduceat(values, rows.indptr[:-1][filled])
    return reduced
