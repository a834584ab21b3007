"""Every experiment of Wen and Lin's paper that one network supports."""

from functools import partial

from tiecast.evaluation.studies.gating import Result
from tiecast.evaluation.studies.overlap import measure_overlap
from tiecast.evaluation.studies.regression import Regression
from tiecast.evaluation.studies.roles import compare_roles
from tiecast.evaluation.studies.skipping import Attempts, require
from tiecast.evaluation.studies.sources import compare_sources
from tiecast.evaluation.studies.validation import (
    Validation,
    compare_lifts,
    compare_terms,
    compare_topics,
    gate_live,
    validate,
)
from tiecast.models.network import Network
from tiecast.models.propagation.methods import both_ways
from tiecast.models.quality.observations import Observations
from tiecast.models.topics.topic_model import TopicModel

NO_TEXT = "there is no text to learn topics from"


def run_experiments(
    network: Network, model: TopicModel | None, method: str, most_people: int, attempts: Attempts
) -> Result:
    """A skipped experiment is None. `gating` is of what the service publishes under `method`."""
    counts, run = both_ways(network.sent), attempts.run

    def observed() -> tuple[TopicModel, Observations]:
        require(model, NO_TEXT)
        assert model
        return model, Observations.of_topics(network.own, model.similarity)

    topic_folds = run("implicit", lambda: validate(counts, observed()[1], most_people))
    declared = Observations.of_terms(network.declared)
    term_folds = run("explicit", lambda: validate(counts, declared, most_people))
    topics = partial(attempts.needed, "implicit", topic_folds)
    terms = partial(attempts.needed, "explicit", term_folds)

    def gate(folds: Validation) -> Result:
        return {name: gate_live(folds, name) for name in ("paper", "diffusion")}

    live_topics = run("live_predictor", lambda: gate(topics()))
    live_terms = run("live_predictor_terms", lambda: gate(terms()))
    served = {"of": "topics" if model else "declared terms", "method": method}
    regression = run("svr", lambda: Regression(network, topics(), term_folds))
    svr = partial(attempts.needed, "svr", regression)
    return {
        "implicit": topic_folds and compare_topics(topic_folds),
        "explicit": term_folds and compare_terms(term_folds),
        "gating": run("gating", lambda: gate_live(topics() if model else terms(), method) | served),
        "lift_ratio": run("lift_ratio", lambda: compare_lifts(topics())),
        "sources": run("sources", lambda: compare_sources(counts, network.own, topics())),
        "overlap": run("overlap", lambda: measure_overlap(network, *observed(), most_people)),
        "live_predictor": live_topics,
        "live_predictor_terms": live_terms,
        "svr": regression and regression.gate_topics(),
        "svr_terms": run("svr_terms", lambda: svr().gate_terms(terms())),
        "ablations": run("ablations", lambda: svr().ablate()),
        "roles": run("roles", lambda: compare_roles(counts, topics().observations, network.roles)),
    }
