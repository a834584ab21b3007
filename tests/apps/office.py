"""A small office, under a model whose topics are known."""

import itertools
import json

from scipy import sparse

from tiecast.models.model import Model
from tiecast.models.propagation.weights import Weights
from tiecast.models.topics.topic_model import TopicModel
from tiecast.settings import Settings
from tiecast.state.model_keys import adopt
from tiecast.streams.importers.event_files import Chunk
from tiecast.streams.replay import replay

GAS, LAW, GOLF, SOLAR = range(4)
WORDS = ["gas", "pipeline", "law", "contract", "golf", "tee", "solar", "panel"]
COUNTS = sparse.csr_array(([6, 4] * 4, (range(8), [0, 0, 1, 1, 2, 2, 3, 3])))
MODEL = Model(TopicModel(WORDS, COUNTS), Weights())

_times = itertools.count(1_700_000_000)


def event(kind, **fields):
    return {"type": kind, "time": next(_times), **fields}


def tie(user, other, count=1):
    return event("tie", user=user, other=other, count=count)


def note(sender, **terms):
    return event("email", sender=sender, recipients=[], terms=terms)


def bookmark(user, url, tags, **fields):
    return event("bookmark", user=user, url=url, tags=tags.split(), **fields)


def opened(user, file, public=True, **fields):
    return event("file", user=user, file=file, public=public, **fields)


# The ties and declared terms of the worked example in docs/interests.md.
CHAIN = [
    *(tie("ann", "bob", 600), tie("bob", "ann", 400), tie("ann", "cy", 5), tie("bob", "cy", 1000)),
    *(tie("cy", "dee", 10), tie("dee", "eve", 40), tie("eve", "fay")),
    event("profile", user="ann", interests=["gas"]),
    event("profile", user="bob", interests=["gas", "law"]),
    event("profile", user="fay", interests=["golf"]),
]
OFFICE = [
    *CHAIN,
    *(note("ann", gas=400, pipeline=200), note("bob", law=300, gas=100), note("fay", golf=500)),
    note("hal", solar=90, gas=10),
    bookmark("ann", "https://x.org/pipes", "gas pipeline", title="Pipeline maps"),
    bookmark("bob", "https://x.org/pipes", "gas pipeline"),
    bookmark("bob", "https://x.org/prices", "gas", title="Gas prices"),
    bookmark("fay", "https://x.org/tees", "golf tee", title="Golf tees"),
    bookmark("bob", "https://x.org/secret", "gas", title="Gas secrets", public=False),
    opened("bob", "contract.docx", title="Model contract", text="contract law " * 5),
    opened("bob", "salaries.xlsx", public=False, title="Gas law", text="gas law"),
]


def add(store, events, secret=None):
    payloads = [json.dumps(one).encode() for one in events]
    chunk = Chunk("events", range(1, len(payloads) + 1), payloads)
    outcome = replay(store, Settings(secret=secret).identities(store), [chunk])
    assert not outcome.first_rejections


def build(url, namespace, events, model=MODEL, **settings):
    settings = Settings(
        redis=url, namespace=namespace, **{"min_support": 2, "min_writers": 1} | settings
    )
    store = settings.open_store(write=True)
    store.atomically(lambda transaction: adopt(transaction, model, pinned=True))
    add(store, events, settings.secret)
    return store


def names(results):
    return [one.person for one in results]
