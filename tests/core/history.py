"""Random histories full of collisions, and what they should come to, worked out plainly."""

import json
import random
from collections import Counter, defaultdict

import numpy as np
from scipy import sparse

from tiecast.models.model import Model
from tiecast.models.propagation.weights import Weights
from tiecast.models.topics.topic_model import TopicModel
from tiecast.state.network import read_network
from tiecast.state.people import read_people
from tiecast.streams.export import export
from tiecast.streams.identity import Identities
from tiecast.streams.ingest.batch import Fetch
from tiecast.streams.ingest.stage import Ingest
from tiecast.streams.train.pinning import pin

DAY = 86_400
PEOPLE = [f"{name}@corp.example" for name in ("ann", "bob", "cyd", "dee", "eve", "fay", "gus")]
WORDS = ["gas", "golf", "lawsuit", "violin"]
# One word a topic, so that a document's weights are its word counts.
MODEL = Model(TopicModel(WORDS, sparse.csr_array(1000 * np.eye(len(WORDS)))), Weights())


def pinned(store):
    store.atomically(lambda transaction: pin(transaction, MODEL))
    return store


def mail(sender, recipients, text="", time=0, **more):
    return dict(type="email", time=time, sender=sender, recipients=recipients, text=text, **more)


def ingest(store, events, batch_size=1000, secret=None):
    return Ingest(store, Identities(store, secret), batch_size).apply([fetch(events)])


def fetch(events, first=0, source="events"):
    payloads = [one if isinstance(one, bytes) else json.dumps(one).encode() for one in events]
    return Fetch(source, range(first, first + len(events)), payloads)


def random_events(seed, count=120, *, ties_in_time=True):
    draw = random.Random(seed)
    times = draw.choices(range(12), k=count) if ties_in_time else draw.sample(range(999), count)
    scale = DAY if ties_in_time else DAY // 80
    return [_random_event(draw) | {"time": time * scale} for time in times]


def _random_event(draw):
    user, other = draw.choices(PEOPLE, k=2)
    words = draw.choices(WORDS, k=draw.randrange(4))
    kind = draw.choice(["email", "email", "chat", "bookmark", "bookmark", "file", "tie", "profile"])
    shown = {"public": draw.random() < 0.8, "deleted": draw.random() < 0.15}
    if not shown["public"] and len(words) % 2:
        shown["personal"] = True
    if kind in ("email", "chat"):
        recipients = draw.choices(PEOPLE, k=draw.randrange(4))
        return mail(user, recipients, " ".join(words), bulk=draw.random() < 0.1) | {"type": kind}
    if kind == "bookmark":
        url = f"https://pages.example/{draw.randrange(3)}"
        return dict(type=kind, user=user, url=url, tags=sorted(set(words)), **shown)
    if kind == "file":
        return dict(type=kind, user=user, file=f"f{draw.randrange(3)}", **shown) | (
            {"text": " ".join(words)} if words else {}
        )
    if kind == "tie":
        return dict(type=kind, user=user, other=other, count=draw.randrange(1, 30))
    fields = {"interests": words, "manager": draw.choice([other, ""]), "role": "manager"}
    return dict(type=kind, user=user) | dict(draw.sample(sorted(fields.items()), 2))


def summary(store):
    """Ties, own interests and declared terms, as plain values."""
    network = read_network(store)
    own = network.own.vectors().toarray()
    declared = network.declared.toarray()
    return {
        "ties": {(t["person"], t["other"]): round(t["count"], 6) for t in export(store, "ties")},
        "own": {
            person: row.round(4).tolist()
            for person, row in zip(read_people(store), own, strict=True)
            if row.any()
        },
        "declared": {
            person: [network.terms[at] for at in np.flatnonzero(row)]
            for person, row in zip(network.people, declared, strict=True)
            if row.any()
        },
    }


def expected_summary(events, today=None, half_life=None):
    """For events with distinct times."""

    def weight(event):
        return 0.5 ** (max(today - event["time"] // DAY, 0) / half_life) if half_life else 1

    ties, posts, fields, files, contents, opened = Counter(), {}, {}, {}, {}, {}
    documents, personal = defaultdict(list), {}
    ever_opened = {
        (one["user"], one["file"])
        for one in events
        if one["type"] == "file" and one["public"] and not one["deleted"]
    }
    for event in sorted(events, key=lambda event: event["time"]):
        kind, user = event["type"], event.get("user")
        shown = event.get("public") and not event.get("deleted")
        kept = event.get("personal") and not event["deleted"]
        if kind in ("email", "chat") and not event["bulk"]:
            for other in set(event["recipients"]):
                ties[event["sender"], other] += weight(event)
            documents[event["sender"], 0.4, "mail"].append((event["text"].split(), weight(event)))
        elif kind == "tie":
            ties[user, event["other"]] += event["count"] * weight(event)
        elif kind == "bookmark":
            posts[user, event["url"]] = (event["tags"] if shown or kept else [], weight(event))
        elif kind == "file" and event.get("personal"):
            personal[user, event["file"]] = kept and (event["text"].split(), weight(event))
            if (user, event["file"]) in ever_opened:
                files[event["file"]] = False
        elif kind == "file":
            personal.pop((user, event["file"]), None)
            files[event["file"]] = shown
            if shown:
                opened[user, event["file"]] = weight(event)
                if "text" in event:
                    contents[event["file"]] = event["text"].split()
        elif kind == "profile":
            fields |= {(user, name): event for name in ("interests", "manager") if name in event}
    for (user, _), document in posts.items():
        documents[user, 0.4, "bookmark"].append(document)
    for user, file in opened.keys() | personal.keys():
        words = contents.get(file, []) if files.get(file) and (user, file) in opened else []
        documents[user, 0.2, "file"].append(
            personal.get((user, file)) or (words, opened.get((user, file), 0))
        )
    for (user, name), event in fields.items():
        if name == "manager" and event["manager"]:
            ties[user, event["manager"]] += weight(event)
    return {
        "ties": {
            (a, b): round(ties[a, b] + ties[b, a], 6)
            for pair in list(ties)
            for a, b in (pair, pair[::-1])
            if a != b
        },
        "own": _own_interests(documents),
        "declared": {
            user: sorted(set(event["interests"]))
            for (user, name), event in fields.items()
            if name == "interests" and event["interests"]
        },
    }


def _own_interests(documents):
    own = defaultdict(float)
    for (person, source_weight, _), some in documents.items():
        if n := sum(share for words, share in some if words):
            sums = sum(share * np.array([words.count(w) for w in WORDS]) for words, share in some)
            own[person] += source_weight * n / (n + 5) * sums / sums.sum()
    return {person: (vector / vector.sum()).round(4).tolist() for person, vector in own.items()}


def everything_in(store):
    """Every key of the store with its value, as one string."""
    return repr(keys_in(store))


def keys_in(store):
    reads = {
        b"string": ("GET",),
        b"hash": ("HGETALL",),
        b"set": ("SMEMBERS",),
        b"zset": ("ZRANGE", 0, -1),
        b"list": ("LRANGE", 0, -1),
        b"stream": ("XRANGE", "-", "+"),
    }
    keys = sorted(store.redis.scan_iter(store.keys.public("*"), count=10_000))
    kinds = store.read(("TYPE", key) for key in keys)
    names = [kind[b"ok"] for kind in kinds]
    values = store.read(
        (reads[name][0], key, *reads[name][1:]) for key, name in zip(keys, names, strict=True)
    )
    return list(zip(keys, values, strict=True))
