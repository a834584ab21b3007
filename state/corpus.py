"""The stored documents, read as a corpus to learn from."""

import re
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np
from xxhash import xxh3_64_intdigest

from tiecast.models.arrays import Index
from tiecast.models.text.lexicon import Document, Lexicon
from tiecast.models.topics.corpus import Corpus
from tiecast.state.display_names import scan_display_names
from tiecast.state.files import count_files, read_parts_of, scan_files
from tiecast.state.people import read_people, slices
from tiecast.state.personal import read_personal
from tiecast.state.posts import count_posts, read_all_posts, scan_posts
from tiecast.state.redis.store import Reader, Store
from tiecast.state.samples import count_samples, person_number, read_sampled_mail

_PEOPLE_AT_ONCE = 250
_NAME_IN_ADDRESS = re.compile(r"([^\W\d_]+)[._]([^\W\d_]+)\d*(?:@|$)")
_MOST_WORDS_IN_A_NAME = 4


class _Entry(NamedTuple):
    writer: str
    content: str | bytes  # text, or a packed bag
    private: bool = False
    recipients: Sequence[int] = ()


def read_corpus(store: Store, lexicon: Lexicon, limit: int) -> Corpus:
    """All stored documents, or an even sample of about `limit`, in an order that repeats."""
    senders = read_people(store, "mail")
    sizes = count_samples(store, senders)
    share = min(1.0, limit / max(1, sum(sizes) + count_posts(store) + count_files(store)))
    entries = [
        *_mail(store, senders, sizes, share),
        *_personal(store, share),
        *_posts(store, share),
        *_files(store, share),
    ]
    people: Index[int] = Index()
    writers = people.number([person_number(entry.writer) for entry in entries])
    shown = (name for _, name in scan_display_names(store))
    addresses = filter(None, map(_NAME_IN_ADDRESS.match, read_people(store)))
    return Corpus(
        lexicon.unpack(entry.content for entry in entries),
        writers,
        np.array([entry.private for entry in entries], np.bool_),
        people.rows([entry.recipients for entry in entries]),
        name_words(name for name in shown if len(name.split()) <= _MOST_WORDS_IN_A_NAME),
        name_words(part for address in addresses for part in address.groups()),
    )


def read_contents(reader: Reader, person: str) -> list[str | bytes]:
    """All that is stored of what one person wrote, as texts and packed bags."""
    [mails], [posts] = read_sampled_mail(reader, [(person, 0)]), read_all_posts(reader, [person])
    files = [part for _, _, part in read_parts_of(reader, [person])]
    bags = [one.bag for part in files for one in (part.personal, part.content) if one and one.bag]
    return [*(one.bag for one in mails), *(post.content for post in posts), *bags]


def name_words(names: Iterable[str]) -> list[str]:
    """The words that bags would have for some names."""
    return list(Lexicon().read([Document(terms=dict.fromkeys(names, 1))]).counts(0))


def _mail(store: Store, senders: list[str], sizes: list[int], share: float) -> Iterator[_Entry]:
    wanted = [
        (sender, quota)
        for sender, size in zip(senders, sizes, strict=True)
        if (quota := _quota(sender, size, share))
    ]
    for some in slices(wanted, _PEOPLE_AT_ONCE):
        for (sender, _), mails in zip(some, read_sampled_mail(store, some), strict=True):
            yield from (_Entry(sender, one.bag, not one.public, one.recipients) for one in mails)


def _personal(store: Store, share: float) -> Iterator[_Entry]:
    for some in slices(read_people(store, "bookmark", "file"), _PEOPLE_AT_ONCE):
        for owner, documents in zip(some, read_personal(store, some), strict=True):
            documents.sort(key=lambda document: xxh3_64_intdigest(document.bag))
            for document in documents[: _quota(owner, len(documents), share)]:
                yield _Entry(owner, document.bag, private=True)


def _posts(store: Store, share: float) -> Iterator[_Entry]:
    for user, posts in scan_posts(store):
        posts.sort(key=lambda post: (post.digest, post.url))
        yield from (_Entry(user, post.content) for post in posts[: _quota(user, len(posts), share)])


def _files(store: Store, share: float) -> Iterator[_Entry]:
    # Public words need no count of writers, so all files go under one.
    for record in scan_files(store):
        if record.bag is not None and _quota(record.name, 1, share):
            yield _Entry("", record.bag)


def _quota(name: str, size: int, share: float) -> int:
    """`size * share`, rounded up or down by a draw that the name fixes."""
    return int(size * share + (xxh3_64_intdigest(name.encode()) >> 40) / (1 << 24))
