"""Real posts for the tag benchmarks, and what pyfim and the slides' algorithm make of them."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path

from fim import fpgrowth

from benchmarks.measure import event_file
from tiecast.models.names import normalise_labels
from tiecast.models.tags.post_table import Posting
from tiecast.models.tags.ranking import name_order
from tiecast.state.changelog import Changes
from tiecast.state.people import slices
from tiecast.state.posts import Post, write_posts
from tiecast.state.redis.store import Store
from tiecast.state.tags.topics import Tags
from tiecast.streams.events import decode
from tiecast.streams.importers.event_files import read_files

Cluster = list[tuple[str, int]]


def read_postings(data: Path, name: str) -> list[Posting]:
    """In the file's order. In these data sets no user posts a URL twice."""
    lines = (line for chunk in read_files([event_file(data, name)]) for line in chunk.payloads)
    events = (decode(line) for line in lines if b'"type":"bookmark"' in line)
    return [(one.user, one.url, normalise_labels(one.tags or ()), one.seconds) for one in events]


def store_postings(store: Store, postings: Sequence[Posting]) -> None:
    """Write the posts as ingest does, and nothing else, so that all in Redis is the tags' state."""
    for some in slices(postings, 20_000):
        posts = {
            (user, url): Post(time, name_order(url) % (1 << 32), url, tags)
            for user, url, tags, time in some
        }
        transaction = store.transaction()
        write_posts(transaction, posts)
        transaction.announce(Changes(posts=list(posts)))
        transaction.commit()


def mine(transactions: Sequence[Tags], min_support: int) -> list[tuple[Tags, int]]:
    return fpgrowth(transactions, target="c", supp=-min_support, zmin=1, report="a")


def supports_of(mined: list[tuple[Tags, int]]) -> dict[Tags, int]:
    return {tuple(sorted(tags)): support for tags, support in mined}


def naive_clusters(
    postings: Sequence[Posting], topics: Sequence[Tags]
) -> Iterator[tuple[Cluster, Cluster]]:
    """Each topic's users and URLs, ranked by their posts that have all its tags."""
    posts_of = defaultdict(set)
    for user, url, tags, _ in postings:
        for tag in tags:
            posts_of[tag].add((user, url))
    for topic in topics:
        users, urls = zip(*set.intersection(*map(posts_of.get, topic)), strict=True)
        yield _ranked(users), _ranked(urls)


def _ranked(names: Sequence[str]) -> Cluster:
    return sorted(Counter(names).items(), key=lambda one: (-one[1], name_order(one[0])))
