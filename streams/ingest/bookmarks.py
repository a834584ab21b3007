"""Bookmarks: the latest event decides a user's post of a URL."""

from tiecast.models.names import normalise_labels
from tiecast.models.text.lexicon import Document
from tiecast.state.posts import Post, read_stored_posts, write_posts
from tiecast.streams.events import Bookmark
from tiecast.streams.ingest.merge import Merge, is_withdrawal


def merge_bookmarks(merge: Merge, bookmarks: list[tuple[Bookmark, int]]) -> None:
    latest = _latest_posts(merge, bookmarks)
    winners = {}
    stored = read_stored_posts(merge.transaction, list(latest))
    for (place, post), old in zip(latest.items(), stored, strict=True):
        if old is None or post.precedence > old.precedence:
            winners[place] = post
            replace_post(merge, place[0], old, post)
    write_posts(merge.transaction, winners)


def replace_post(merge: Merge, user: str, old: Post | None, new: Post) -> None:
    merge.sums.enter_post(user, old, -1)
    merge.sums.enter_post(user, new)
    if url := new.url or (old and old.url):
        merge.changes.posts.append((user, url))


def _latest_posts(
    merge: Merge, bookmarks: list[tuple[Bookmark, int]]
) -> dict[tuple[str, str], Post]:
    posts, with_text, documents = [], [], []
    for event, fingerprint in bookmarks:
        user, url = merge.author(event), event.url
        if user is None:
            continue
        if is_withdrawal(event):
            post = Post(event.seconds)
        else:
            tags = normalise_labels(event.tags or ())
            post = Post(event.seconds, fingerprint >> 96, url, tags, event.title or "")
            if event.text or event.terms or not event.public:
                documents.append(Document(post.heading, event.text, event.terms))
                post = post if event.public else Post(post.time, post.digest)
                with_text.append(post)
        posts.append(((user, url), post))
    if documents:
        bags = merge.read(documents, private=[not post.url for post in with_text])
        for post, bag in zip(with_text, bags, strict=True):
            post.bag = bag
    latest: dict[tuple[str, str], Post] = {}
    for place, post in posts:
        rival = latest.setdefault(place, post)
        if rival is not post and post.precedence > rival.precedence:
            latest[place] = post
    return latest
