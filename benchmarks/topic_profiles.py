"""The topics that profiles show, with default settings: on Enron, kbuild and 150 known subjects."""

import random
from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

import msgspec

from benchmarks.measure import Figure, Stopwatch, event_file, option
from benchmarks.retraining import lift
from tiecast.models.topics.topic_model import TopicModel
from tiecast.state.model_keys import read_model
from tiecast.state.network import read_network
from tiecast.state.people import WRITERS, read_people
from tiecast.state.profiles import read_documents
from tiecast.state.redis.embedded import scratch_redis
from tiecast.state.redis.store import Store
from tiecast.streams.generate import Organisation
from tiecast.streams.identity import Identities
from tiecast.streams.importers.event_files import read_files
from tiecast.streams.replay import ingest_all, settle

SAMPLE, TOP_WORDS, NEEDED = 50, 10, 8


def run(data: Path) -> Iterator[Figure]:
    for name in option("SETS", "generated,kbuild,enron").split(","):
        if name != "generated":
            yield from measure(name, event_file(data, name))
            continue
        organisation = Organisation(3_000, subjects=150)
        with TemporaryDirectory() as folder:
            path = Path(folder, "events.jsonl")
            path.write_bytes(msgspec.json.Encoder().encode_lines(organisation.events()))
            yield from measure(name, path, organisation.subjects.values())


def measure(name: str, events: Path, subjects: Iterable[list[str]] = ()) -> Iterator[Figure]:
    """Without known subjects, it prints a sample of the shown topics, for someone to judge."""
    with scratch_redis() as url:
        store = Store.create(url)
        ingest_all(store, Identities(store, None), read_files([str(events)]))
        with Stopwatch() as training:
            settle(store, ["train"])
        settle(store, ["propagate"])
        topics = read_model(store).topics
        writers, everyone = (
            shown(store, read_people(store, *WRITERS)),
            shown(store, read_people(store)),
        )
        network = read_network(store)
    leaders = Counter(some[0] for some in writers if some)
    listed = Counter(topic for some in everyone for topic in some)
    yield Figure(f"{name}: training, CPU", training.cpu, "s")
    yield Figure(f"{name}: topics", topics.size)
    yield Figure(f"{name}: topics in profiles", len(listed))
    yield Figure(
        f"{name}: writers whom one topic leads", 100 * max(leaders.values()) / len(writers), "%"
    )
    yield Figure(
        f"{name}: labels with a phrase",
        100 * sum(map(has_phrase, map(topics.label, listed))) / len(listed),
        "%",
    )
    if subjects:
        yield Figure(f"{name}: subjects found", found(topics, subjects))
        return
    yield Figure(f"{name}: lift over popularity", lift(network, topics))
    for topic in random.Random(0).sample(sorted(listed), SAMPLE):
        words = " ".join(word for word, _ in topics.keywords(topic, TOP_WORDS))
        print(f"{topic}\t{listed[topic]} profiles\t{topics.label(topic)}\t{words}")


def shown(store: Store, people: list[str]) -> list[list[int]]:
    profiles = map(msgspec.json.decode, filter(None, read_documents(store, people)))
    return [[interest["topic"] for interest in profile["interests"]] for profile in profiles]


def has_phrase(label: str) -> bool:
    return any(" " in part for part in label.split(", "))


def found(topics: TopicModel, subjects: Iterable[list[str]]) -> int:
    """The subjects that have eight of some topic's top ten words."""
    tops = [{word for word, _ in topics.keywords(topic, TOP_WORDS)} for topic in range(topics.size)]
    return sum(any(len(top.intersection(words)) >= NEEDED for top in tops) for words in subjects)
