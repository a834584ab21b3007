"""The paper's open question: how well the past tells of people's interests in the next period."""

from collections.abc import Callable, Mapping
from datetime import date, timedelta

import numpy as np

from tiecast.evaluation.studies.gating import Result, spread
from tiecast.evaluation.studies.held_out import FOLDS, affordable, published_quality
from tiecast.evaluation.studies.skipping import require
from tiecast.models.arrays import Array, Floats, Indices
from tiecast.models.fitting import fit_channel
from tiecast.models.network import Network
from tiecast.models.propagation.batch import infer
from tiecast.models.propagation.blend import blend
from tiecast.models.propagation.methods import Diffusion, Paper, both_ways
from tiecast.models.propagation.rows import Rows
from tiecast.models.quality.live import FIRST_EXAMPLES
from tiecast.models.quality.measures import standard_error
from tiecast.models.quality.observations import Observations, Truth, sample_of
from tiecast.models.quality.predictions import predict, predict_alike

# The network under a half-life, of the events after one day and up to another.
Cut = Callable[[float | None, float, float], Network]

_PAST_SHARE = 0.75
_LONGEST_PERIOD = 90
_HALF_LIVES = (7, 30, 90, 365)
_DOCUMENT_BANDS = {"0": 0, "1-4": 1, "5-19": 5, "20-99": 20, "100+": 100}


def forecast(
    cut: Cut, documents_by_day: Mapping[int, int], similarity: Array, own: float | None
) -> Result:
    """The past ends at three quarters of the documents. `own` is the user's half-life, if any."""
    days = sorted(documents_by_day)
    shares = np.cumsum([documents_by_day[day] for day in days]) / sum(documents_by_day.values())
    # Quantiles, because the first and last dates may be wrong.
    first, last_known, last = (
        days[at] for at in np.searchsorted(shares, (0.05, _PAST_SHARE, 0.99)).tolist()
    )
    require(
        last_known - first > _HALF_LIVES[0] and last > last_known,
        f"the documents need more than {_HALF_LIVES[0]} days of past, and some days after it",
    )
    end = min(last_known + _LONGEST_PERIOD, last)
    future = Observations.of_topics(cut(None, last_known, end).own, similarity)
    whole_past = cut(None, -np.inf, last_known)
    counts = both_ways(whole_past.sent)
    people = sample_of(future.active & (np.diff(counts.indptr) > 0), affordable(counts))
    require(
        len(people) >= FOLDS,
        f"{FOLDS} people need a tie up to {_date(last_known)} and five documents in the "
        f"{end - last_known} days after it; {len(people)} have both",
    )
    truth = future.truth_of(people)
    plain, method = _qualities(whole_past, people, truth)
    runs: list[Result] = [{"half_life": None} | {way: spread(plain[way]) for way in plain}]
    half_lives = {float(one) for one in _HALF_LIVES if one < last_known - first}
    for half_life in sorted(half_lives | ({own} if own else set()), reverse=True):
        qualities, _ = _qualities(cut(half_life, -np.inf, last_known), people, truth)
        gains = qualities["profile"] - plain["profile"]
        runs.append(
            {"half_life": half_life, "profile_gain": float(gains.mean())}
            | {"profile_gain_standard_error": standard_error(gains)}
            | {way: spread(qualities[way]) for way in qualities}
        )
    calibration = _calibration(whole_past, method, people, truth, plain["profile"])
    period = {"until": _date(last_known), "days": end - last_known, "n": len(people)}
    return period | {"runs": runs, "calibration": calibration}


def _calibration(
    past: Network, method: Diffusion, people: Indices, truth: Truth, actual: Floats
) -> list[Result]:
    """The quality that profiles would have carried, beside the C that they went on to have."""
    assert truth.measure.similarity is not None
    seen, counts = Observations.of_topics(past.own, truth.measure.similarity), both_ways(past.sent)
    propagation, ties = seen.propagation(method, counts), Rows(counts)
    examples = sample_of(seen.active & (np.diff(counts.indptr) > 0), FIRST_EXAMPLES)
    taught = predict(propagation, ties, examples, known := seen.truth_of(examples))
    predictions = predict(propagation, ties, people, truth)
    predictor, inferred = published_quality(propagation, known, taught, predictions)
    documents = past.own.documents[people].sum(axis=1)
    published = predictor.with_own_side(inferred, seen.evidence[people], documents)
    bands = np.searchsorted(list(_DOCUMENT_BANDS.values()), documents.round(), "right") - 1
    return [
        {"documents": name, "n": int(rows.sum())}
        | {"published": float(published[rows].mean()), "actual": float(actual[rows].mean())}
        for band, name in enumerate(_DOCUMENT_BANDS)
        if (rows := (bands == band) & ~np.isnan(published)).any()
    ]


def _qualities(past: Network, people: Indices, truth: Truth) -> tuple[dict[str, Floats], Diffusion]:
    """The two methods see the neighbours' past alone. A profile adds the person's own."""
    assert truth.measure.similarity is not None
    seen = Observations.of_topics(past.own, truth.measure.similarity)
    fitted = Diffusion(fit_channel(both_ways(past.sent), seen))
    paper, diffusion = (
        infer(seen.propagation(method, both_ways(past.sent)), people)
        for method in (Paper(), fitted)
    )
    own = seen.vectors[people]
    popular = predict_alike(seen.active @ seen.vectors, truth).top
    vectors = {"paper": paper, "diffusion": diffusion, "own": own.toarray()}
    vectors["profile"] = blend(own, seen.evidence[people], diffusion)
    return {"popularity": truth.qualities(popular)} | {
        way: truth.qualities(np.where(rows.any(axis=1)[:, None], truth.measure.top(rows), popular))
        for way, rows in vectors.items()
    }, fitted


def _date(day: int) -> str:
    return (date(1970, 1, 1) + timedelta(day)).isoformat()
