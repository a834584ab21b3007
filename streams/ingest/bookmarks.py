"""Bookmarks: the latest event decides a user's post of a URL."""

from tiecast.models.names import normalise_labels
from tiecast.models.own import BOOKMARK
from tiecast.models.text.lexicon import Document
from tiecast.state.posts import Post, read_stored_posts, write_posts
from tiecast.streams.events import Bookmark
from tiecast.streams.ingest.merge import Merge


def merge_bookmarks(merge: Merge, bookmarks: list[tuple[Bookmark, int]]) -> None:
    latest = _latest_posts(merge, bookmarks)
    winners = {}
    stored = read_stored_posts(merge.transaction, list(latest))
    sums = merge.sums
    for (place, post), old in zip(latest.items(), stored, strict=True):
        if old is not None and old.precedence >= post.precedence:
            continue
        winners[place] = post
        if old is not None and old.url:
            sums.enter((place[0], BOOKMARK, sums.day(old.time)), old.content, -1)
        elif not post.url:
            continue
        if post.url:
            sums.enter((place[0], BOOKMARK, sums.day(post.time)), post.content)
        merge.changes.posts.append(place)
    write_posts(merge.transaction, winners)


def _latest_posts(
    merge: Merge, bookmarks: list[tuple[Bookmark, int]]
) -> dict[tuple[str, str], Post]:
    latest: dict[tuple[str, str], Post] = {}
    with_text, documents = [], []
    for event, fingerprint in bookmarks:
        if (user := merge.author(event.user)) is None:
            continue
        if event.deleted or not event.public:
            post = Post(event.seconds)
        else:
            tags = normalise_labels(event.tags or ())
            post = Post(event.seconds, fingerprint >> 96, event.url, tags, event.title or "")
            if event.text or event.terms:
                with_text.append(post)
                documents.append(Document(post.heading, event.text, event.terms))
        rival = latest.setdefault((user, event.url), post)
        if rival is not post and post.precedence > rival.precedence:
            latest[user, event.url] = post
    if documents:
        for post, bag in zip(with_text, merge.sums.lexicon.read(documents).pack(), strict=True):
            post.bag = bag
    return latest
