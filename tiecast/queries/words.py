"""What some words may stand for: declared terms and tags, as a phrase or singly."""

from collections import defaultdict
from contextlib import suppress

from tiecast.models.names import normalise_label
from tiecast.models.tags.spelling import tag_speller
from tiecast.queries.errors import NotAllowedError
from tiecast.queries.tags import TagClient
from tiecast.state.catalogue import tag_subject, term_subject
from tiecast.state.redis.store import Store
from tiecast.state.tags.topics import read_tag_counts

_MOST_WORDS = 8


def named_subjects(store: Store, words: str) -> dict[str, float]:
    terms = {term_subject(term): weight for term, weight in _labels(words).items()}
    return terms | {tag_subject(tag): weight for tag, weight in _tags(store, words).items()}


def users_of_rare_tags(store: Store, client: TagClient, words: str) -> dict[str, float]:
    """Those who used a tag that is below the support, and so in no list, with their share of it."""
    tags = _tags(store, words)
    counts = read_tag_counts(store, list(tags)) if tags else []
    shares: dict[str, float] = defaultdict(float)
    with suppress(NotAllowedError):
        for (tag, weight), posts in zip(tags.items(), counts, strict=True):
            if posts and posts < store.settings.min_support:
                for one in client.users(tag, limit=None):
                    shares[one.user] += weight * one.posts / posts
    return shares


def _labels(words: str) -> dict[str, float]:
    """
    >>> _labels(" Natural gas ")
    {'natural': 0.25, 'gas': 0.25, 'natural gas': 1.0}
    """
    phrase = normalise_label(words)
    parts = phrase.split()[:_MOST_WORDS]
    return dict.fromkeys(parts, 0.5 / max(len(parts), 1)) | {phrase: 1.0}


def _tags(store: Store, words: str) -> dict[str, float]:
    spell = tag_speller(store.settings.stem_tags)
    return {tag: weight for label, weight in _labels(words).items() for tag in spell([label])}
