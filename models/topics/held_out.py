"""Judges models on documents that none of them learned from."""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from tiecast.models.text.bags import Bags
from tiecast.models.topics.inference import SCALE, UNKNOWN_WORD
from tiecast.models.topics.topic_model import TopicModel

_ONE_IN = 20
_SMALLEST_CORPUS = 1_000
_BACKGROUND_WORDS = 5.0  # how many words' worth of the whole corpus go into each prediction


def held_out_rows(bags: Bags) -> NDArray[np.int64]:
    """One document in twenty, by its content, so every model of a store leaves out the same ones.

    A small corpus can spare none.
    """
    if len(bags) < _SMALLEST_CORPUS:
        return np.empty(0, np.int64)
    hashes = (bags.spellings.hashes >> np.uint64(32)).astype(np.int64)
    sums = np.diff(np.concatenate([[0], np.cumsum(hashes[bags.words])])[bags.bounds])
    return np.flatnonzero((sums % _ONE_IN == 0) & (bags.sizes > 0))


def completion_likelihood(model: TopicModel, bags: Bags) -> float:
    """The log-likelihood per word of half of each document, predicted from its other half.

    An unknown word gets a fixed, small probability, so models with different vocabularies compare.
    """
    shown = np.random.default_rng(0).binomial(bags.repeats, 0.5)
    seen, hidden = replace(bags, repeats=shown), replace(bags, repeats=bags.repeats - shown)
    weights = model.infer_counts(model.vocabulary.count(seen), seen.sizes).weights / SCALE
    asked = model.vocabulary.count(hidden).tocoo()
    by_term = model.probabilities.T.tocsr()
    background = model.counts.sum(axis=1) / model.counts.sum()
    expected = (weights[asked.row] * by_term[asked.col]).sum(axis=1)
    chances = (expected + _BACKGROUND_WORDS * background[asked.col]) / (
        weights.sum(axis=1)[asked.row] + _BACKGROUND_WORDS
    )
    gained = asked.data @ np.log1p(chances / UNKNOWN_WORD)
    return float(gained / max(hidden.sizes.sum(), 1) + np.log(UNKNOWN_WORD))
