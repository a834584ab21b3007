"""Tag topics: exactness, one post against mining again with pyfim, bulk, memory and queries."""

import random
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from pathlib import Path

import numpy as np
from msgspec.structs import astuple

from benchmarks.measure import Figure, Stopwatch
from benchmarks.tag_posts import mine, naive_clusters, read_postings, store_postings, supports_of
from tiecast.models.tags.index import TagIndex
from tiecast.models.tags.post_table import Posting
from tiecast.models.tags.ranking import HEAD
from tiecast.queries.tags import TagClient
from tiecast.state.people import slices
from tiecast.state.redis.embedded import scratch_redis
from tiecast.state.redis.store import Store
from tiecast.streams.process import collect_garbage_rarely
from tiecast.streams.tags.stage import TagTopics

_SUPPORT = 30
_SINGLE_POSTS = 1_000
_PREFIXES = 3
_WHOLE_CLUSTERS = 50  # of each prefix; the other clusters are compared by size and head


def run(data: Path) -> Iterator[Figure]:
    collect_garbage_rarely()
    delicious = read_postings(data, "delicious")
    for support in 30, 10:
        yield _compare_prefixes(delicious, support)
    for name in "citeulike", "delicious", "math":
        postings = read_postings(data, name)
        yield from _one_post(name, postings)
    yield from _through_redis("math", postings)


def _settle(stage: TagTopics) -> None:
    while stage.step():
        pass


def _compare_prefixes(postings: Sequence[Posting], support: int) -> Figure:
    """A running stage takes each prefix's last posts one at a time."""
    draw, done, compared = random.Random(support), 0, 0
    with (
        scratch_redis() as url,
        closing(TagTopics(Store.create(url, min_support=support))) as stage,
    ):
        stage.claim()
        tags = TagClient(stage.store, str)
        for end in *sorted(draw.sample(range(100, len(postings)), _PREFIXES - 1)), len(postings):
            for until in range(max(done, end - 50), end + 1):
                store_postings(stage.store, postings[done:until])
                _settle(stage)
                done = until
            topics = tags.topics(limit=None)
            expected = supports_of(mine([post[2] for post in postings[:end]], support))
            assert {topic.tags: topic.support for topic in topics} == expected
            clusters = naive_clusters(postings[:end], [topic.tags for topic in topics])
            for topic, (users, urls) in zip(topics, clusters, strict=True):
                assert (topic.users, topic.top_users) == (len(users), users[:HEAD])
                assert (topic.urls, topic.top_urls) == (len(urls), urls[:HEAD])
                if draw.random() * len(topics) < _WHOLE_CLUSTERS:
                    assert list(map(astuple, tags.users(topic.tags, limit=None))) == users
                    assert list(map(astuple, tags.urls(topic.tags, limit=None))) == urls
            compared += len(topics)
    return Figure(f"delicious prefixes, support {support}: topics equal to pyfim's", compared)


def _one_post(name: str, postings: Sequence[Posting]) -> Iterator[Figure]:
    """Both sides work in memory, on one thread, so CPU time is also their wall time."""
    index = TagIndex(_SUPPORT)
    for some in slices(postings[:-_SINGLE_POSTS], 20_000):
        index.posts.put(some)
    index.advance()
    costs = []
    for posting in postings[-_SINGLE_POSTS:]:
        started = time.process_time()
        index.posts.put([posting])
        index.advance()
        costs.append(time.process_time() - started)
    transactions, minings = [post[2] for post in postings], []
    for _ in range(3):
        with Stopwatch() as watch:
            mined = mine(transactions, _SUPPORT)
        minings.append(watch.cpu)
    found = {index.topics.spell(topic): n for topic, n in index.closed.supports.items()}
    assert found == supports_of(mined)
    yield Figure(f"{name}: topics, equal to pyfim's", len(found))
    yield Figure(f"{name}: mining again with pyfim, CPU", min(minings) * 1e3, "ms")
    for label, cost in zip(("median", "p99"), np.percentile(costs, [50, 99]), strict=True):
        yield Figure(f"{name}: topics after one post, {label} CPU", cost * 1e3, "ms")
        yield Figure(f"{name}: cheaper than pyfim, {label}", min(minings) / cost, "times")


def _through_redis(name: str, postings: Sequence[Posting]) -> Iterator[Figure]:
    with scratch_redis() as url, closing(TagTopics(Store.create(url), live=True)) as stage:
        store, bulk = stage.store, postings[:-_SINGLE_POSTS]
        store_postings(store, bulk)
        stage.claim()
        wall, cpu = _timed(store, lambda: _settle(stage))
        yield Figure(f"{name}: the stage in bulk", len(bulk) / wall, "posts/s")
        yield Figure(f"{name}: by CPU, with Redis's", len(bulk) / cpu, "posts/s")
        costs = []
        for posting in postings[-_SINGLE_POSTS:]:
            store_postings(store, [posting])
            costs.append(_timed(store, lambda: _settle(stage)))
        for label, percentile in ("median", 50), ("p99", 99):
            wall, cpu = np.percentile(costs, percentile, axis=0) * 1e3
            yield Figure(f"{name}: one post, all published, {label}", wall, f"ms (CPU {cpu:.2f})")
        yield Figure(f"{name}: posts and tag keys", store.redis.info()["used_memory"] / 1e6, "MB")
        for label, ask in _questions(TagClient(store, str)).items():
            wall, cpu = _timed(store, ask)
            yield Figure(f"{name}: {label}", wall * 1e3, f"ms (CPU {cpu * 1e3:.1f})")


def _questions(tags: TagClient) -> dict[str, Callable[[], object]]:
    topics = tags.topics(limit=None)
    largest, middle = topics[0], topics[len(topics) // 2]
    tag, (user, _), (url, _) = largest.tags[0], largest.top_users[0], largest.top_urls[0]
    return {
        "related tags": lambda: tags.related(tag),
        "a tag's top topics": lambda: tags.topics(tag),
        "a topic's top users": lambda: tags.users(largest.tags),
        "a user's top topics": lambda: tags.topics_of_user(user),
        "all topics": lambda: tags.topics(limit=None),
        f"all users of {middle.support:,} posts": lambda: tags.users(middle.tags, limit=None),
        f"all users of {largest.support:,} posts": lambda: tags.users(largest.tags, limit=None),
        "all topics of a heavy user": lambda: tags.topics_of_user(user, limit=None),
        "all URLs of a heavy user": lambda: tags.urls_of_user(user, limit=None),
        "all topics of a URL": lambda: tags.topics_of_url(url, limit=None),
    }


def _timed(store: Store, action: Callable[[], object]) -> tuple[float, float]:
    """Wall seconds, and CPU seconds with Redis's."""
    before = store.redis.info("cpu")
    with Stopwatch() as watch:
        action()
    after = store.redis.info("cpu")
    in_redis = sum(after[kind] - before[kind] for kind in ("used_cpu_user", "used_cpu_sys"))
    return watch.wall, watch.cpu + in_redis
