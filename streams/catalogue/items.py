"""Who holds each public page and file, and where the catalogue lists it."""

import bisect
import heapq
import math
from collections import defaultdict
from collections.abc import Sequence

import msgspec
import numpy as np

from tiecast.models.model import Model
from tiecast.models.text.lexicon import Lexicon
from tiecast.state.catalogue import (
    MILLION,
    Item,
    Listing,
    item_id,
    items_key,
    seen_key,
    topic_subject,
)
from tiecast.state.changelog import Changes
from tiecast.state.files import file_id, read_all_parts, read_file_records, scan_files
from tiecast.state.posts import read_posts, scan_posts
from tiecast.state.redis.store import Store

# A rebuild lists this many pages, the most bookmarked; later bookmarks add to them.
MAX_PAGES = 50_000
_POSTS_READ_PER_PAGE = 5
_LEAST_SHARE = 0.15
_WORDS_FOR_HALF_WEIGHT = 3
_LONGEST_TITLE = 300

_Described = tuple[Item, Sequence[str], list[str | bytes]]  # with its holders and its documents


class ItemIndex:
    """Items are named `page:URL` and `file:NAME`."""

    def __init__(self, store: Store, model: Model) -> None:
        self._store = store
        self._model = model
        self._lexicon = Lexicon()
        self._holders: dict[str, list[str]] = defaultdict(list)

    def load(self) -> list[str]:
        """Read everything, and name the items to list."""
        for user, posts in scan_posts(self._store):
            for post in posts:
                self._holders[post.url].append(user)
        pages = heapq.nsmallest(MAX_PAGES, self._holders, lambda u: (-len(self._holders[u]), u))
        files = (record.name for record in scan_files(self._store))
        return [f"page:{url}" for url in pages] + [f"file:{name}" for name in files]

    def absorb(self, changes: Changes) -> list[str]:
        """Reread what changed, and name the items to list again."""
        for (user, url), post in zip(
            changes.posts, read_posts(self._store, changes.posts), strict=True
        ):
            holders = self._holders[url]
            at = bisect.bisect_left(holders, user)
            holders[at : bisect.bisect_right(holders, user)] = [user] if post else []
            if not holders:
                del self._holders[url]
        return [f"page:{url}" for _, url in changes.posts] + [f"file:{f}" for f in changes.files]

    def listings(self, names: Sequence[str]) -> dict[str, Listing]:
        """An item scores its share of a topic, more for more words and for more holders."""
        listings: dict[str, Listing] = {name: {} for name in names}
        described = self._pages(_addresses(names, "page:")) + self._files(
            _addresses(names, "file:")
        )
        if self._model.topics is None or not described:
            return listings
        bags = self._lexicon.unpack(one for *_, some in described for one in some)
        starts = np.cumsum([0] + [len(some) for *_, some in described[:-1]])
        weights = np.add.reduceat(self._model.topics.infer(bags).weights.toarray(), starts)
        words = np.add.reduceat(bags.sizes, starts)
        shares = weights / np.maximum(weights.sum(axis=1, keepdims=True), 1)
        for (item, holders, _), row, size in zip(described, shares, words.tolist(), strict=True):
            scale = MILLION * math.log2(1 + len(holders)) * size / (size + _WORDS_FOR_HALF_WEIGHT)
            topics = np.flatnonzero(row >= _LEAST_SHARE).tolist()
            scores = {
                items_key(topic_subject(self._model.version, topic)): round(row[topic] * scale)
                for topic in topics
            }
            if scores:
                listings[f"{item.kind}:{item.address}"] = {
                    msgspec.json.encode(item).decode(): scores,
                    item_id(item.kind, item.address): dict.fromkeys(map(seen_key, holders), 0),
                }
        return listings

    def _pages(self, urls: list[str]) -> list[_Described]:
        readers = {url: self._holders.get(url, [])[:_POSTS_READ_PER_PAGE] for url in urls}
        posts = defaultdict(list)
        for post in read_posts(self._store, [(u, url) for url in urls for u in readers[url]]):
            if post:
                posts[post.url].append(post)
        return [
            (
                Item("page", url, next((p.title for p in some if p.title), "")[:_LONGEST_TITLE]),
                self._holders[url],
                [post.content for post in some],
            )
            for url, some in posts.items()
        ]

    def _files(self, names: list[str]) -> list[_Described]:
        records = read_file_records(self._store, names)
        readers = read_all_parts(self._store, [file_id(name) for name in names])
        return [
            (
                Item("file", name, record.title[:_LONGEST_TITLE]),
                sorted(user for user, part in parts.items() if part.opened is not None),
                [record.bag],
            )
            for name, record, parts in zip(names, records, readers, strict=True)
            if record and record.bag is not None
        ]


def _addresses(names: Sequence[str], kind: str) -> list[str]:
    return [name.removeprefix(kind) for name in names if name.startswith(kind)]
