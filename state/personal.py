"""Personal bookmarks and documents: private content, of which only the words are kept."""

from collections.abc import Sequence
from typing import NamedTuple

from tiecast.models.own import BOOKMARK, FILE
from tiecast.state.files import read_parts_of
from tiecast.state.posts import read_all_posts
from tiecast.state.redis.store import Reader


class PersonalDocument(NamedTuple):
    source: int  # BOOKMARK or FILE
    time: float
    bag: bytes  # packed term counts


def read_personal(reader: Reader, people: Sequence[str]) -> list[list[PersonalDocument]]:
    """Each of some distinct people's, in an order that repeats."""
    found = {
        person: [
            PersonalDocument(BOOKMARK, post.time, post.bag)
            for post in posts
            if not post.url and post.bag is not None
        ]
        for person, posts in zip(people, read_all_posts(reader, people), strict=True)
    }
    for _, person, part in read_parts_of(reader, people):
        if kept := part.kept:
            found[person].append(PersonalDocument(FILE, kept.time, kept.bag))
    return [sorted(documents) for documents in found.values()]
