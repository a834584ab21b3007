"""Random histories of bookmarks, and every answer about them by the plainest means."""

import json
import math
import random
from collections import Counter, defaultdict
from itertools import combinations, permutations

import pytest

from tiecast.models.clock import current_day
from tiecast.models.tags.ranking import HEAD, name_order, topic_order

DAY = 86_400
START = 20_000 * DAY


def bookmark(user, url, tags, day=0, **fields):
    event = {"type": "bookmark", "user": user, "url": url, "tags": list(tags)}
    return event | {"time": START + day * DAY} | fields


def random_bookmarks(seed, count, users=16, urls=18, tags=7, days=60):
    """Places recur, so many events retag, delete or hide a post. Some arrive late."""
    draw = random.Random(seed)

    def one_of(prefix, size):
        return f"{prefix}{int(size * draw.random() ** 1.7)}"

    def event(number):
        chosen = {one_of("t", tags) for _ in range(draw.randrange(7))}
        fate = draw.choices([{}, {"deleted": True}, {"public": False}], [8, 1.5, 0.5])[0]
        day = days * number / count - draw.expovariate(1) * (draw.random() < 0.2) * 10
        return bookmark(one_of("user", users), one_of("url", urls), sorted(chosen), day, **fate)

    return [event(number) for number in range(count)]


def closed_sets(posts, min_support):
    """A set is closed when it is the intersection of some posts."""
    meets = set()
    for post in set(map(frozenset, posts)):
        meets |= {post, *(post & other for other in meets)}
    supports = {tuple(sorted(one)): sum(map(one.issubset, posts)) for one in meets if one}
    return {tags: support for tags, support in supports.items() if support >= min_support}


def bounded_sets(posts, min_support, saturation):
    """The closed sets that the bound keeps, and the saturated tags."""
    exact = closed_sets(posts, min_support)
    sets_of_tag = Counter(tag for tags in exact for tag in tags)
    saturated = {
        tag
        for tag, count in sets_of_tag.items()
        if count > saturation.limit(sum(tag in post for post in posts), min_support)
    }

    def is_closure_of_two(tags):
        pairs = map(set, combinations([*tags, *tags], 2))
        return any(sum(map(pair.issubset, posts)) == exact[tags] for pair in pairs)

    kept = [tags for tags in exact if not saturated.issuperset(tags) or is_closure_of_two(tags)]
    return {tags: exact[tags] for tags in kept}, saturated


def _ranked(counts, order):
    return sorted(counts.items(), key=lambda one: (-one[1], order(one[0])))


class Expected:
    """What the events amount to. The clusters are those of the slides' naive algorithm."""

    def __init__(self, events, min_support, window=None, unlisted=()):
        latest = {(one["user"], one["url"]): one for one in sorted(events, key=lambda e: e["time"])}
        self.kept = [e for e in latest.values() if e.get("public", True) and not e.get("deleted")]
        self.today = current_day(Counter(int(post["time"] // DAY) for post in self.kept))
        self.posts = [post for post in self.kept if not window or self._age(post) < window]
        self.supports = closed_sets([post["tags"] for post in self.posts], min_support)
        self.clusters = defaultdict(Counter)
        self.topics_of = defaultdict(Counter)
        for post in self.posts:
            for topic in filter(set(post["tags"]).issuperset, self.supports):
                for kind in "user", "url":
                    if post[kind] not in unlisted:
                        self.clusters[kind, topic][post[kind]] += 1
                    self.topics_of[kind, post[kind]][topic] += 1

    def cluster(self, kind, topic):
        return _ranked(self.clusters[kind, topic], name_order)

    def topics(self, kind, name):
        return _ranked(self.topics_of[kind, name], topic_order)

    def urls_of(self, user):
        return _ranked({p["url"]: p["time"] for p in self.posts if p["user"] == user}, name_order)

    def published(self):
        """Every key under `tags:` but the summary."""
        keys = defaultdict(dict)
        for post in self.posts:
            for tag in post["tags"]:
                keys["counts"][tag] = keys["counts"].get(tag, 0) + 1
                keys["names"][tag] = 0
            for tag, other in permutations(post["tags"], 2):
                keys[f"related:{tag}"][other] = keys[f"related:{tag}"].get(other, 0) + 1
            keys["user"][post["user"]] = self._owner("user", post["user"])
            if self.topics("url", post["url"]):
                keys["url"][post["url"]] = self._owner("url", post["url"])
        for topic, support in self.supports.items():
            name = json.dumps(topic, separators=(",", ":"), ensure_ascii=False)
            for listing in "topics", *(f"topics:{tag}" for tag in topic):
                keys[listing][name] = support
            recent, usual = self._trend(topic)
            if recent - usual > 2:
                keys["trending"][name] = pytest.approx((recent - usual) / math.sqrt(usual + 1))
            keys["topic"][name] = {"tags": list(topic), "support": support}
            keys["topic"][name] |= {"recent": recent, "usual": pytest.approx(usual)}
            for kind in "user", "url":
                cluster = self.cluster(kind, topic)
                keys["topic"][name] |= {f"{kind}s": len(cluster), f"top_{kind}s": _head(cluster)}
        return dict(keys)

    def _owner(self, kind, name):
        answers = {"topics": self.topics(kind, name), "urls": kind == "user" and self.urls_of(name)}
        answers = {field: answer for field, answer in answers.items() if answer}
        sizes = {field: len(answer) for field, answer in answers.items()}
        return sizes | {f"top_{field}": _head(answer) for field, answer in answers.items()}

    def _age(self, post):
        return self.today - int(post["time"] // DAY)

    def _trend(self, topic):
        def count(first, last, cap):
            posts = (post for post in self.kept if set(topic) <= set(post["tags"]))
            users = Counter(post["user"] for post in posts if first <= self._age(post) < last)
            return sum(min(posts, cap) for posts in users.values())

        days = max((age - 6 for age in map(self._age, self.kept) if 7 <= age < 35), default=0)
        recent, earlier = count(0, 7, 2), count(7, 35, 2 * math.ceil(days / 7))
        return recent, earlier * 7 / days if days else recent


def _head(answer):
    return json.loads(json.dumps(answer[:HEAD]))


def published(store):
    """The same keys, read with plain Redis commands."""
    prefix, redis, keys = store.keys.public("tags", ""), store.redis, {}
    for key in map(bytes.decode, redis.keys(prefix + "*")):
        name = key.removeprefix(prefix)
        if name in ("topic", "user", "url"):
            keys[name] = {one.decode(): json.loads(doc) for one, doc in redis.hgetall(key).items()}
        elif name != "summary":
            keys[name] = {one.decode(): n for one, n in redis.zrange(key, 0, -1, withscores=True)}
    return keys
