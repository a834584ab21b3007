"""Random histories, and what they amount to, worked out from the events alone."""

import random
from collections import Counter
from itertools import product

import msgspec
import numpy as np
from scipy import sparse

from tests.propagation.reference import normalised
from tiecast.models.model import Model
from tiecast.models.propagation.weights import Band, ChannelWeights, Weights
from tiecast.models.topics.topic_model import TopicModel

DAY = 86_400
# Each word is a topic of its own, so that a document's topics are its word counts.
WORDS = ["".join(letters) for letters in product("bdgkv", "ao", "mprz", "x")]
TERMS = [f"term {number}" for number in range(70)]
BANDS = Band(0, (1, 0.6, 0.1), 0.05), Band(2, (1, 0, 0.4), 0), Band(5, (0.5, 1, 1), 0.2)
_LEARNED = Weights(
    topics=ChannelWeights(
        mutual=1, taker_exponent=0.8, giver_exponent=0.3, saturation=8, bands=BANDS, sharpness=2.5
    ),
    terms=ChannelWeights(giver_exponent=0.7, half_evidence=0, bands=BANDS),
)
LEARNED = msgspec.convert(msgspec.to_builtins(_LEARNED), Weights)  # with floats, as when stored


def model_of(weights):
    return Model(TopicModel(WORDS, sparse.eye_array(len(WORDS), format="csr")), weights)


def random_events(seed, people, count, days=1, forgets=0):
    """Few people write, and few are written to. Times differ, so the latest event is plain."""
    draw = random.Random(seed)
    names = [f"p{number}" for number in range(people)]

    def someone(skew):
        return names[int(people * draw.random() ** skew)]

    def event(user):
        favourites = random.Random(user).sample(WORDS, 6)
        kind = draw.choices(["email", "tie", "bookmark", "profile"], [5, 3, 3, 1])[0]
        if kind == "email":
            terms = {word: draw.randint(1, 30) for word in draw.sample(favourites, 3)}
            recipients = [someone(1) for _ in range(draw.randint(1, 2))]
            return {"type": kind, "sender": user, "recipients": recipients, "terms": terms}
        if kind == "tie":
            count = draw.choice([1, 1, 8, 40, 900])
            return {"type": kind, "user": someone(2), "other": someone(1), "count": count}
        if kind == "profile":
            interests = draw.sample(TERMS, draw.choice([0, 1, 4, 12]))
            return {"type": kind, "user": someone(2), "interests": interests}
        post = {"type": kind, "user": someone(2), "url": f"https://x.org/{draw.randint(0, 1)}"}
        gone = draw.choice([{}, {}, {}, {"deleted": True}, {"public": False}])
        return post | {"tags": draw.sample(WORDS[:5], 2)} | gone

    times = draw.sample(range(DAY, (days + 1) * DAY), count + forgets)
    events = [event(someone(4)) for _ in range(count)]
    events += [{"type": "forget", "user": someone(2)} for _ in range(forgets)]
    return [one | {"time": time} for one, time in zip(events, times, strict=True)]


class History:
    def __init__(self, events, today=0, half_life=None):
        forgotten = {event["user"] for event in events if event["type"] == "forget"}
        self.sent, documents, posts, declared = Counter(), [], {}, {}
        for event in sorted(events, key=lambda event: event["time"]):
            user = event.get("user") or event["sender"]
            if user in forgotten:
                continue
            weight = 0.5 ** (max(today - event["time"] // DAY, 0) / half_life) if half_life else 1
            for other in set(event.get("recipients", [event.get("other", user)])) - forgotten:
                if other != user:
                    self.sent[user, other] += weight * event.get("count", 1)
            if event["type"] == "email":
                documents.append((user, 0, weight, event["terms"]))
            elif event["type"] == "profile":
                declared[user] = event["interests"]
            elif event.get("deleted") or event.get("public") is False:
                posts.pop((user, event["url"]), None)
            elif event["type"] == "bookmark":
                posts[user, event["url"]] = user, 1, weight, Counter(event["tags"])
        documents += posts.values()
        self.people = sorted(
            {user for pair in self.sent for user in pair}
            | {user for user, *_ in documents}
            | {user for user, terms in declared.items() if terms}
        )
        self.declared = self.matrix({u: Counter(terms) for u, terms in declared.items()}, TERMS)

        sums, counts = np.zeros((2, len(self.people), len(WORDS))), np.zeros((2, len(self.people)))
        for user, source, weight, terms in documents:
            counts[source, self.people.index(user)] += weight
            for word, count in terms.items():
                sums[source, self.people.index(user), WORDS.index(word)] += weight * count
        shares = (counts / (counts + 5))[:, :, None]
        self.own = normalised(shares[0] * normalised(sums[0]) + shares[1] * normalised(sums[1]))
        self.mailed = normalised(counts.T)[:, 0]
        self.words = sums.sum(axis=(0, 2))

    def matrix(self, weights, columns):
        rows = [[weights.get(one, {}).get(column, 0) for column in columns] for one in self.people]
        return np.array(rows, float).reshape(len(self.people), len(columns))


def drain(stage):
    while stage.step():
        pass
