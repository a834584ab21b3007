"""Learns `diffusion`'s weights from how well each active person follows from all the others."""

from dataclasses import replace
from typing import NamedTuple

import msgspec
import numpy as np
from scipy import sparse

from tiecast.models.arrays import Array, Floats, Indices
from tiecast.models.network import Network
from tiecast.models.propagation.methods import Diffusion, both_ways, sharpened
from tiecast.models.propagation.propagation import LANES
from tiecast.models.propagation.sweep import Sweep
from tiecast.models.propagation.weights import Band, ChannelWeights, Weights
from tiecast.models.quality.measures import standard_error
from tiecast.models.quality.observations import Observations, sample_of

_LEAST_PEOPLE = 40
_MOST_PEOPLE = 2_000
_MOST_TERMS = 512
_SEARCH_BUDGET = 2.5e8  # ties and people, times columns, over all trials

# Changes to try, the likeliest to help first. One is kept if it clearly wins.
_TOPIC_TRIALS = [
    {"taker_exponent": 1.0},
    {"saturation": 0.0},
    {"giver_exponent": 0.25},
    {"giver_exponent": 0.75},
    {"half_evidence": 30.0},
    {"mutual": 0.0},
]
_TERM_TRIALS = [
    {"taker_exponent": 1.0},
    {"giver_exponent": 0.25},
    {"giver_exponent": 0.75},
    {"mutual": 2.0},
]
_SHARPNESSES = (1.0, 2.0, 3.0)


class _Trial(NamedTuple):
    weights: ChannelWeights
    qualities: Floats


def fit_weights(network: Network, similarity: Array | None = None) -> Weights:
    """Weights for topics, given their `similarity`, and for declared terms.

    The same network always gives the same weights. With under 40 active people to learn from,
    they are the defaults.
    """
    counts = both_ways(network.sent)
    topics = Weights().topics
    if similarity is not None:
        topics = fit_channel(counts, Observations.of_topics(network.own, similarity))
    terms = fit_channel(counts, Observations.of_terms(network.declared))
    return Weights(topics=topics, terms=terms)


def fit_channel(counts: sparse.csr_array, observations: Observations) -> ChannelWeights:
    """`counts` is `both_ways(sent)`."""
    is_terms = observations.are_terms
    defaults, changes = (
        (Weights().terms, _TERM_TRIALS) if is_terms else (Weights().topics, _TOPIC_TRIALS)
    )
    if is_terms:
        observations = _commonest_terms(observations)
    people = sample_of(observations.active & (np.diff(counts.indptr) > 0), _MOST_PEOPLE)
    if len(people) < _LEAST_PEOPLE:
        return defaults

    fitter = _Fitter(counts, observations, people)
    best = fitter.attempt(defaults)
    cost = (counts.nnz + 2 * counts.shape[0]) * observations.vectors.shape[1]
    for change in changes[: int(_SEARCH_BUDGET / cost)]:
        best = _better(best, fitter.attempt(msgspec.structs.replace(best.weights, **change)))
    return best.weights


class _Fitter:
    """Infers a sample from everyone else. That needs no folds, since self-return is removed."""

    def __init__(
        self, counts: sparse.csr_array, observations: Observations, people: Indices
    ) -> None:
        self._counts, self._observations, self._people = counts, observations, people
        self._contacts = np.diff(counts.indptr)[people].astype(np.int64)
        self._truth = observations.truth_of(people)
        self._wanted = self._truth.vectors
        if not observations.are_terms:
            rows, places = np.nonzero(self._truth.top >= 0)
            cells = np.ones(len(rows)), (rows, self._truth.top[rows, places])
            self._wanted = sparse.csr_array(cells, shape=self._wanted.shape)

    def attempt(self, weights: ChannelWeights) -> _Trial:
        """These weights, with the bands and the sharpness that suit them."""
        parts = self._parts(weights)
        bands = fit_bands(parts, self._wanted, self._contacts)
        weights = msgspec.structs.replace(weights, bands=bands)
        coefficients = Diffusion(weights).coefficients(self._contacts)
        # The prior goes only to those whom something reaches.
        vectors = mixed(parts, coefficients) * (parts[:3].sum(axis=(0, 2)) > 0)[:, None]
        best = None
        for sharpness in _SHARPNESSES[: 1 if self._observations.are_terms else None]:
            top = self._truth.measure.top(sharpened(vectors.copy(), sharpness))
            tried = msgspec.structs.replace(weights, sharpness=sharpness)
            trial = _Trial(tried, self._truth.qualities(top))
            best = _better(best, trial) if best else trial
        assert best
        return best

    def _parts(self, weights: ChannelWeights) -> Floats:
        vectors = self._observations.vectors
        propagation = self._observations.propagation(Diffusion(weights), self._counts)
        sweep, observed = Sweep(propagation.transitions), propagation.observed.matrix().tocsc()
        parts = np.empty((4, len(self._people), vectors.shape[1]))
        for first in range(0, vectors.shape[1], LANES):
            block = slice(first, first + LANES)
            parts[:3, :, block] = [step[self._people] for step in sweep.steps(observed[:, block])]
        parts[3] = propagation.popular
        return parts


def _better(best: _Trial, rival: _Trial) -> _Trial:
    """The rival must win by more than the standard error of the difference."""
    gains = rival.qualities - best.qualities
    return rival if gains.mean() > standard_error(gains) else best


def _commonest_terms(terms: Observations) -> Observations:
    uses = terms.vectors.sum(axis=0)
    kept = np.argsort(-uses, kind="stable")[: min(_MOST_TERMS, np.count_nonzero(uses))]
    vectors = terms.vectors[:, np.sort(kept)]
    return replace(terms, vectors=vectors, active=np.diff(vectors.indptr) > 0)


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
    from scipy import optimize  # slow to import, and a pinned model never needs it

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
