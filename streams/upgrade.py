"""Bringing a store of format 1 to format 2, and under its rules on privacy.

Each step is a commit that can be repeated, so an upgrade that is cut short goes on at the next
start, and several workers may start at once.
"""

import copy
import re
from collections.abc import Callable, Sequence
from functools import partial

from msgspec.structs import replace

from tiecast.models.privacy.screen import Screen
from tiecast.models.privacy.urls import clean_url
from tiecast.models.text.lexicon import Lexicon
from tiecast.state import format_1
from tiecast.state.files import (
    WHOLE,
    file_id,
    personal_part,
    read_all_parts,
    read_parts,
    read_parts_of,
    write_parts,
)
from tiecast.state.people import WRITERS, add_stale, read_people, slices
from tiecast.state.posts import Post, read_posts_of, read_stored_posts, write_posts
from tiecast.state.redis.store import Store
from tiecast.state.redis.transaction import Transaction
from tiecast.state.samples import upgrade_samples
from tiecast.streams.identity import read_sensitive_terms
from tiecast.streams.ingest.lists import find_stored_lists
from tiecast.streams.train.pinning import upgrade_model

_PEOPLE_AT_ONCE = 100
_ABSOLUTE_PATH = re.compile(r"/|[A-Za-z]:[\\/]")

Screening = Callable[[list[bytes]], list[bytes]]


def upgrade(store: Store) -> bool:
    """False if the store was up to date. Otherwise the stages must settle afterwards."""
    store.refresh()
    if not store.is_outdated:
        return False
    writer = _writer(store)
    writer.atomically(format_1.begin_upgrade)
    writer = _writer(store)

    def step(fill: Callable[[Transaction], None]) -> None:
        writer.atomically(lambda one: fill(one) if format_1.is_upgrading(one) else None)

    screen = partial(_screened, Screen(read_sensitive_terms(writer)), Lexicon())
    step(format_1.convert_blocks)
    for people in slices(read_people(writer, *WRITERS), _PEOPLE_AT_ONCE):
        step(partial(_upgrade_writers, people, screen))
        parts = read_parts_of(writer, people)
        for file, name in {file: part.name for file, _, part in parts}.items():
            if name != clean_url(name) or _ABSOLUTE_PATH.match(name):
                step(partial(_upgrade_file, file, screen))
    step(_finish)
    store.refresh()
    return True


def convert_blocks(store: Store) -> None:
    """All that is worth upgrading in a store that is about to be emptied."""
    _writer(store).atomically(format_1.convert_blocks)


def _writer(store: Store) -> Store:
    writer = copy.copy(store)
    writer.refresh()
    writer.is_outdated = False
    return writer


def _screened(screen: Screen, lexicon: Lexicon, packed: list[bytes]) -> list[bytes]:
    bags = screen.clean(lexicon.unpack(packed), [True] * len(packed))
    return [bag if size else b"" for bag, size in zip(bags.pack(), bags.sizes, strict=True)]


def _upgrade_writers(people: Sequence[str], screen: Screening, transaction: Transaction) -> None:
    """Screen their mail and clean their URLs. Being stale, their sums are then worked out anew."""
    upgrade_samples(transaction, format_1.take_unconverted(transaction, people), screen)
    add_stale(transaction, people)
    changed: dict[tuple[str, str], Post] = {}
    for user, posts in zip(people, read_posts_of(transaction, people), strict=True):
        for post in posts:
            if (url := clean_url(post.url)) != post.url:
                rival = changed.get((user, url)) or read_stored_posts(transaction, [(user, url)])[0]
                changed[user, post.url] = Post(post.time)
                if rival is None or post.precedence > rival.precedence:
                    changed[user, url] = replace(post, url=url)
    write_posts(transaction, changed)


def _upgrade_file(file: str, screen: Screening, transaction: Transaction) -> None:
    [record], [parts] = (
        read_parts(transaction, [(file, WHOLE)]),
        read_all_parts(transaction, [file]),
    )
    if record is None or not record.name:
        return
    if (name := clean_url(record.name)) != record.name:
        moved = {(file_id(name), user): part for user, part in (parts | {WHOLE: record}).items()}
        rivals = read_parts(transaction, list(moved))
        for (place, part), rival in zip(moved.items(), rivals, strict=True):
            renamed = replace(part, name=part.name and name).joined(rival)
            write_parts(transaction, {(file, place[1]): None, place: renamed})
    elif len(parts) == 1:
        # An absolute path that only one person has is a document that they imported.
        bag = screen([record.bag])[0] if record.bag else None
        personal = personal_part(record.time, bag or None)
        write_parts(transaction, {(file, min(parts)): personal, (file, WHOLE): personal.shared()})


def _finish(transaction: Transaction) -> None:
    find_stored_lists(transaction)
    upgrade_model(transaction)
    format_1.end_upgrade(transaction)
