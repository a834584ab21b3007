"""Enron in time order into an empty store, beside a model that was trained on all of it."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np

from benchmarks.mail_store import enron_store
from benchmarks.measure import Figure, Stopwatch, event_file
from tiecast.evaluation.studies.validation import compare_topics, validate
from tiecast.models.propagation.methods import both_ways
from tiecast.models.quality.observations import Observations
from tiecast.state.model_keys import read_model
from tiecast.state.network import read_network
from tiecast.state.redis.store import Store
from tiecast.state.training import read_training
from tiecast.streams.identity import Identities
from tiecast.streams.importers.event_files import read_files
from tiecast.streams.replay import ingest_all, settle
from tiecast.streams.train.run import learn_topics

TESTED_PEOPLE = 2_000


def run(data: Path) -> Iterator[Figure]:
    with enron_store(data) as whole:
        streamed = Store.create(whole.url, "streamed")
        with Stopwatch() as watch:
            outcomes = stream(streamed, event_file(data, "enron"))
        last, best = read_model(streamed).topics, learn_topics(whole)[1]
        kept = read_network(streamed)
        # The store without a model has every message's terms, so it gives the exact history.
        exact, reference = read_network(whole, last), read_network(whole, best)

    yield Figure("streaming, CPU", watch.cpu, "s")
    for reason in "growth", "drift":
        yield Figure(f"trainings on {reason}", sum(f"on {reason}," in one for one in outcomes))
    yield Figure("models not adopted", sum("kept the model" in one for one in outcomes))
    yield Figure("topics, streamed", last.size)
    yield Figure("topics, trained on all", best.size)
    ours, theirs = lift(kept, last), lift(reference, best)
    yield Figure("lift, streamed", ours)
    yield Figure("lift, trained on all", theirs)
    yield Figure("lift, streamed over trained on all", 100 * ours / theirs, "%")

    errors = abs(kept.own.vectors() - exact.own.vectors()).sum(axis=1)
    estimated = errors[errors > 1e-9]
    yield Figure("writers", int(exact.own.documents.any(axis=1).sum()))
    yield Figure("writers whose history is an estimate", len(estimated))
    yield Figure("their error, median", float(np.median(estimated)), "L1")
    yield Figure("their error, worst", float(estimated.max()), "L1")


def stream(store: Store, events: Path) -> list[str]:
    """As a service that keeps up: training ends before the next chunk comes."""
    outcomes = {}
    for chunk in read_files([str(events)]):
        ingest_all(store, Identities(store, None), [chunk])
        settle(store, ["train"])
        record = read_training(store)[1]
        outcomes[record.totals] = record.outcome
    settle(store, ["propagate"])
    return list(outcomes.values())


def lift(network, topics) -> float:
    observations = Observations.of_topics(network.own, topics.similarity)
    validation = validate(both_ways(network.sent), observations, TESTED_PEOPLE)
    return compare_topics(validation)["diffusion"]["lift"]
