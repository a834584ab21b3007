"""What a public item is about: its title, its chief terms and its topics."""

import heapq
import math
from collections import defaultdict
from collections.abc import Iterator, Mapping
from functools import lru_cache

import numpy as np

from tiecast.models.model import Model
from tiecast.models.text.bags import Bags
from tiecast.models.text.languages import stems_of
from tiecast.models.text.lexicon import Lexicon
from tiecast.state.files import read_file_records
from tiecast.state.items import Item, ItemDocument, Kind, item_name
from tiecast.state.posts import read_posts
from tiecast.state.redis.store import Store
from tiecast.state.threads import read_threads
from tiecast.streams.catalogue.holdings import Holders

_TERMS_PER_ITEM = 24
_POSTS_READ_PER_PAGE = 8
_LEAST_TOPIC_SHARE = 0.15
_LONGEST_TITLE = 300

_Texts = tuple[Item, list[str | bytes]]  # with its documents, as plain text or packed


def describe(
    store: Store, model: Model, lexicon: Lexicon, holders: Mapping[str, Holders]
) -> dict[str, ItemDocument]:
    """A document for each of the named items, but for one that has just been withdrawn."""
    found = [*_pages(store, holders), *_files(store, holders), *_threads(store, holders)]
    if not found:
        return {}
    bags = lexicon.unpack(text for _, texts in found for text in texts)
    bounds = np.cumsum([0, *(len(texts) for _, texts in found)]).tolist()
    topics, terms = _topics(model, bags, bounds), model.terms(bags)
    documents = {}
    for at, (item, _) in enumerate(found):
        name = item_name(item.kind, item.address)
        documents[name] = ItemDocument(
            *(item.kind, item.address, item.title[:_LONGEST_TITLE]),
            *(max(holders[name].values()), len(holders[name])),
            *_chief_terms(terms, range(bounds[at], bounds[at + 1])),
            *(model.version, topics[at]),
        )
    return documents


def _addresses(holders: Mapping[str, Holders], kind: Kind) -> list[str]:
    prefix = item_name(kind, "")
    return [name.removeprefix(prefix) for name in holders if name.startswith(prefix)]


def _pages(store: Store, holders: Mapping[str, Holders]) -> Iterator[_Texts]:
    places = [
        (user, url)
        for url in _addresses(holders, "page")
        for user in heapq.nsmallest(_POSTS_READ_PER_PAGE, holders[item_name("page", url)])
    ]
    posts = defaultdict(list)
    for post in filter(None, read_posts(store, places)):
        posts[post.url].append(post)
    for url, some in posts.items():
        title = next((post.title for post in some if post.title), "")
        yield Item("page", url, title), [post.content for post in some]


def _files(store: Store, holders: Mapping[str, Holders]) -> Iterator[_Texts]:
    for record in filter(None, read_file_records(store, _addresses(holders, "file"))):
        yield Item("file", record.name, record.title), [record.bag or ""]


def _threads(store: Store, holders: Mapping[str, Holders]) -> Iterator[_Texts]:
    """A thread is about its first message, and above all about its subject."""
    threads = _addresses(holders, "thread")
    for thread, parts in zip(threads, read_threads(store, threads), strict=True):
        if first := min(parts.values(), default=None):
            yield Item("thread", thread, first.subject), [first.bag, first.subject]


def _chief_terms(bags: Bags, rows: range) -> tuple[dict[str, float], list[str]]:
    """weight(stem) = the sum over the documents of 1 + log(count), scaled to a unit vector.

    How rare a stem is changes with every other item, so the query weighs that.
    """
    weights: dict[str, float] = defaultdict(float)
    spellings: dict[str, str] = {}
    for row in rows:
        for word, count in bags.counts(row).items():
            weights[stem := _stem(word)] += 1 + math.log(count)
            spellings.setdefault(stem, word)
    # Of words that are used equally, the longer tends to say more.
    stems = sorted(weights, key=lambda stem: (-weights[stem], -len(stem)))[:_TERMS_PER_ITEM]
    length = math.hypot(*map(weights.__getitem__, stems))
    terms = {stem: round(weights[stem] / length, 3) for stem in stems}
    return terms, list(map(spellings.__getitem__, stems))


@lru_cache(1 << 17)
def _stem(word: str) -> str:
    return stems_of([word])[0]


def _topics(model: Model, bags: Bags, bounds: list[int]) -> list[dict[int, float]]:
    topics: list[dict[int, float]] = [{} for _ in bounds[1:]]
    if model.topics is not None:
        weights = np.add.reduceat(model.topics.infer(bags).weights.toarray(), bounds[:-1])
        shares = (weights / np.maximum(weights.sum(axis=1, keepdims=True), 1)).round(3)
        items, numbers = np.nonzero(shares >= _LEAST_TOPIC_SHARE)
        chief = zip(
            (-shares[items, numbers]).tolist(), numbers.tolist(), items.tolist(), strict=True
        )
        for share, topic, item in sorted(chief):
            topics[item][topic] = round(-share, 3)
    return topics
