"""Fits the weights of the three steps and of popularity, for each band of degree."""

import numpy as np
from scipy import optimize, sparse

from tiecast.models.propagation.weights import Band
from tiecast.models.quality.measures import Floats, Indices

_BAND_CONTACTS = (0, 3, 10, 30, 100)
_PULL = 0.5  # in people: how hard a band is drawn towards the weights that fit everyone
_BOUND = 9.0
_TINY = 1e-12


def fit_bands(parts: Floats, wanted: sparse.csr_array, contacts: Indices) -> tuple[Band, ...]:
    """The mixture of `parts` that makes each person's `wanted` interests likeliest.

    `parts` is 4 x people x interests: the three steps and the popular vector. Here the first
    step is right, and the others are not:

    >>> right, wrong = np.tile([0.9, 0.1], (50, 1)), np.tile([0.1, 0.9], (50, 1))
    >>> wanted = sparse.csr_array(np.tile([1.0, 0], (50, 1)))
    >>> band = fit_bands(np.stack([right, wrong, wrong, wrong]), wanted, np.ones(50, int))[0]
    >>> band.steps[0] > 10 * max(*band.steps[1:], band.prior)
    True
    """
    everyone = _likeliest(parts, wanted, start=np.zeros(len(parts)), pull=_PULL / 10)
    places = np.searchsorted(_BAND_CONTACTS, contacts, "right") - 1
    bands = []
    for place, least in enumerate(_BAND_CONTACTS):
        rows = np.flatnonzero(places == place)
        weights = np.exp(_likeliest(parts[:, rows], wanted[rows], everyone, _PULL))
        first, second, third, prior = (3 * weights / weights[:3].sum()).round(5).tolist()
        bands.append(Band(least, (first, second, third), prior))
    return tuple(bands)


def mixed(parts: Floats, coefficients: Floats) -> Floats:
    """Each person's parts, weighted by their row of coefficients."""
    return np.asarray(np.einsum("pij,ip->ij", parts, coefficients))


def _likeliest(parts: Floats, wanted: sparse.csr_array, start: Floats, pull: float) -> Floats:
    """The logarithms of the weights. Each person counts once, however many interests they have."""
    people, interests = wanted.nonzero()
    shares = 1 / np.diff(wanted.indptr)[people]
    chances, masses = parts[:, people, interests], parts.sum(axis=2)

    def loss(logarithms: Floats) -> tuple[float, Floats]:
        weights, strayed = np.exp(logarithms), logarithms - start
        chance, mass = weights @ chances + _TINY, weights @ masses + _TINY
        value = np.log(mass).sum() - shares @ np.log(chance) + pull * strayed @ strayed / 2
        slope = weights * (masses @ (1 / mass) - chances @ (shares / chance)) + pull * strayed
        return value, slope

    bounds = [(-_BOUND, _BOUND)] * len(parts)
    return np.asarray(optimize.minimize(loss, start, jac=True, method="L-BFGS-B", bounds=bounds).x)
