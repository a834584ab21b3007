"""The whole state in memory, for training, evaluation and export."""

from collections.abc import Iterator, Sequence

import numpy as np
from scipy import sparse
from xxhash import xxh3_64_intdigest

from tiecast.models.network import Network
from tiecast.models.text.lexicon import Lexicon
from tiecast.models.topics.corpus import Corpus
from tiecast.models.topics.topic_model import TopicModel
from tiecast.state.declarations import read_declarations
from tiecast.state.files import scan_files
from tiecast.state.own import COLUMNS, Cell, own_interests, read_cells
from tiecast.state.people import WRITERS, read_people, slices
from tiecast.state.posts import scan_posts
from tiecast.state.redis.store import Store
from tiecast.state.samples import count_samples, read_samples
from tiecast.state.tallies import read_today
from tiecast.state.ties import scan_sent
from tiecast.streams.ingest.reexpress import reexpressed_cells

_PEOPLE_AT_ONCE = 250


def read_network(store: Store, topics: TopicModel | None = None) -> Network:
    """The state as it stands, or with `topics` as it would be under that model.

    It has everyone whom the store has met, also someone whose only post is deleted.
    """
    people, today = read_people(store), read_today(store)
    cells, rows = read_all_cells(store, people, topics)
    size = (
        topics.size if topics else int(store.redis.hget(store.keys.private("model"), "topics") or 0)
    )
    own = own_interests(people, cells, rows, size, today, store.settings.half_life)
    sent = read_sent_matrix(store, people, today)
    return Network(people, sent, own, *read_declared(store, people))


def read_all_cells(
    store: Store, people: Sequence[str], topics: TopicModel | None
) -> tuple[list[Cell], sparse.csr_array]:
    """The people's cells as they stand, or with `topics` as they would be under that model."""
    lexicon = Lexicon()
    cells: list[Cell] = []
    rows = [sparse.csr_array((0, COLUMNS), dtype=np.int64)]
    known = set(people)
    writers = [person for person in read_people(store, *WRITERS) if person in known]
    for some in slices(writers, _PEOPLE_AT_ONCE):
        more = (
            reexpressed_cells(store, topics, lexicon, some) if topics else read_cells(store, some)
        )
        cells += more[0]
        rows.append(more[1])
    return cells, sparse.vstack(rows, "csr")


def read_declared(
    store: Store, people: Sequence[str]
) -> tuple[sparse.csr_array, list[str], list[str | None]]:
    """People x terms, the sorted terms, and each person's role."""
    declarations = read_declarations(store, people)
    terms = sorted({term for said in declarations for term in said.interests})
    place = {term: index for index, term in enumerate(terms)}
    columns = [place[term] for said in declarations for term in said.interests]
    ends = np.cumsum([0, *(len(said.interests) for said in declarations)], dtype=np.int32)
    declared = sparse.csr_array(
        (np.ones(len(columns)), np.array(columns, np.int32), ends), (len(people), len(terms))
    )
    return declared, terms, [said.role for said in declarations]


def read_sent_matrix(store: Store, people: Sequence[str], today: int) -> sparse.csr_array:
    """The counts from each of `people` to each. Those who arrive meanwhile are left out."""
    place = {person: index for index, person in enumerate(people)}
    parts = [np.empty((3, 0))]
    for senders, recipients, counts in scan_sent(store, today):
        ends = [[place.get(name, -1) for name in names] for names in (senders, recipients)]
        parts.append(np.array([*ends, counts], np.float64))
    entries = np.hstack(parts)
    rows, columns, counts_ = entries[:, (entries[:2] >= 0).all(axis=0) & (entries[2] > 0)]
    places = rows.astype(np.int32), columns.astype(np.int32)
    return sparse.csr_array((counts_, places), shape=(len(people), len(people)))


def read_corpus(store: Store, lexicon: Lexicon, limit: int) -> Corpus:
    """All stored documents, or an even sample of about `limit`, in an order that repeats."""
    senders = read_people(store, "mail")
    sizes = count_samples(store, senders)
    post_counts = store.read(
        ("HLEN", store.keys.private("posts", user)) for user in read_people(store, "bookmark")
    )
    files = store.redis.scard(store.keys.private("public-files"))
    share = min(1.0, limit / max(1, sum(sizes) + sum(post_counts) + files))
    mail = list(_mail(store, senders, sizes, share))
    entries = [*mail, *_posts(store, share), *_files(store, share)]
    numbers: dict[str, int] = {}
    return Corpus(
        lexicon.unpack(content for _, content in entries),
        np.array([numbers.setdefault(writer, len(numbers)) for writer, _ in entries], np.int64),
        np.arange(len(entries)) < len(mail),
    )


Entries = Iterator[tuple[str, str | bytes]]  # a writer, and text or packed term counts


def _mail(store: Store, senders: list[str], sizes: list[int], share: float) -> Entries:
    wanted = [
        (sender, quota)
        for sender, size in zip(senders, sizes, strict=True)
        if (quota := _quota(sender, size, share))
    ]
    for some in slices(wanted, _PEOPLE_AT_ONCE):
        for (sender, _), mails in zip(some, read_samples(store, some), strict=True):
            yield from ((sender, bag) for _, bag in mails)


def _posts(store: Store, share: float) -> Entries:
    for user, posts in scan_posts(store):
        posts.sort(key=lambda post: (post.digest, post.url))
        yield from ((user, post.content) for post in posts[: _quota(user, len(posts), share)])


def _files(store: Store, share: float) -> Entries:
    # Public words need no count of writers, so all files go under one.
    for record in scan_files(store):
        if record.bag is not None and _quota(record.name, 1, share):
            yield "", record.bag


def _quota(name: str, size: int, share: float) -> int:
    """`size * share`, rounded up or down by a draw that the name fixes."""
    return int(size * share + (xxh3_64_intdigest(name.encode()) >> 40) / (1 << 24))
