"""Ingests events into a Redis of its own, and runs every experiment on them."""

from collections.abc import Callable, Iterable
from tempfile import TemporaryFile
from typing import TYPE_CHECKING

import msgspec
from threadpoolctl import threadpool_limits

from tiecast.evaluation.analyses.run import analyse_tags
from tiecast.evaluation.answers.past import Spool
from tiecast.evaluation.answers.run import score_answers
from tiecast.evaluation.studies.experiments import NO_TEXT, run_experiments
from tiecast.evaluation.studies.gating import Result
from tiecast.evaluation.studies.skipping import Attempts, require
from tiecast.evaluation.studies.temporal import forecast
from tiecast.models.network import Network
from tiecast.models.topics.topic_model import TopicModel
from tiecast.state.model_keys import is_pinned, read_model
from tiecast.state.network import read_history
from tiecast.state.redis.embedded import scratch_redis
from tiecast.state.redis.store import Store, as_store_settings
from tiecast.state.rejections import Rejection
from tiecast.streams.generate import Organisation
from tiecast.streams.importers.event_files import Chunk
from tiecast.streams.replay import ingest_all
from tiecast.streams.train.run import learn_topics

if TYPE_CHECKING:
    from tiecast.settings import Settings

# A store with a half-life keeps each event's day, and this one is too long to fade anything.
_KEEPS_DAYS = 1e6


def evaluate(
    settings: "Settings",
    chunks: Iterable[Chunk],
    most_people: int,
    on_progress: Callable[[str], None] = lambda step: None,
) -> tuple[Result, list[Rejection]]:
    """The results, and the first rejected events. The settings' own Redis is never opened."""
    shape, attempts = as_store_settings(settings.shaping()), Attempts(on_progress)
    with scratch_redis() as url, TemporaryFile() as file:
        spool = Spool(file)
        scratch = msgspec.structs.replace(settings, redis=url, half_life=_KEEPS_DAYS)
        store = scratch.open_store(write=True)
        counts, rejections = ingest_all(store, scratch.identities(store), spool.recording(chunks))
        topics, pinned = _topics(store, on_progress), is_pinned(store)
        history = read_history(store, topics)
        tags = attempts.run("tags", lambda: analyse_tags(store))
        on_progress("answers")
        real = msgspec.structs.replace(settings, redis=url)
        answers = score_answers(real, store, spool, most_people, attempts)
        store.close()

    def temporal() -> Result:
        require(topics, NO_TEXT)
        assert topics
        days = history.documents_by_day()
        return forecast(history.network, days, topics.similarity, shape.half_life)

    network = history.network(shape.half_life)
    with threadpool_limits(1):  # the folds have the cores
        results = run_experiments(network, topics, shape.method, most_people, attempts)
        results |= {"temporal": attempts.run("temporal", temporal), "tags": tags}
    data = {"events": counts["applied"], "rejected": counts["rejected"], **_sizes(network)} | {
        "topics": history.topics,
        "topic_model": topics and ("pinned" if pinned else "trained on everyone's text"),
        "half_life": shape.half_life,
        "generated": Organisation.newcomer in network.people,
    }
    return {"data": data, "answers": answers, **results, "skipped": attempts.skipped}, rejections


def _topics(store: Store, on_progress: Callable[[str], None]) -> TopicModel | None:
    """A pinned model's, those that a long ingest learned on its way, or else new ones."""
    topics = read_model(store).topics
    if topics or is_pinned(store):
        return topics
    return learn_topics(store, lambda _: on_progress("train"))[1]


def _sizes(network: Network) -> Result:
    return {
        "people": len(network.people),
        "ties": int((network.sent + network.sent.T).nnz // 2),
        "writers": int(network.own.documents.any(axis=1).sum()),
        "declarers": int((network.declared.sum(axis=1) > 0).sum()),
    }
