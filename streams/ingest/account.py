"""All that ingest holds of a person's ties and content, in a form that they can read."""

from collections.abc import Sequence
from datetime import date, timedelta
from typing import Any

from tiecast.models.clock import day_of
from tiecast.models.text.lexicon import Lexicon
from tiecast.models.topics.topic_model import SCALE
from tiecast.state.files import read_parts_of
from tiecast.state.own import DOCUMENTS, FIRST_TOPIC, WORDS, read_cells
from tiecast.state.people import WRITERS
from tiecast.state.posts import read_all_posts
from tiecast.state.redis.store import Store
from tiecast.state.samples import read_sampled_mail
from tiecast.state.ties import read_days_of

_EPOCH = date(1970, 1, 1)


def describe_person(store: Store, person: str, lexicon: Lexicon) -> dict[str, Any]:
    """Plain values, ready for JSON. Of what others wrote, only how often they wrote to them."""

    def words(content: bytes | None) -> dict[str, int] | None:
        return None if content is None else lexicon.unpack([content]).counts(0)

    def day(number: int) -> str | None:
        return _date(number) if store.settings.half_life else None

    [samples] = read_sampled_mail(store, [(person, 0)])
    [posts] = read_all_posts(store, [person])
    return {
        "ties": [
            {"from": sender, "to": recipient, "day": day(number), "count": count}
            for (sender, recipient), days in read_days_of(store, person).items()
            for number, count in sorted(days.items())
        ],
        "sums": [
            {"source": WRITERS[source], "day": day(number), **sums}
            for (_, source, number), sums in zip(*_sums(store, person), strict=True)
        ],
        "sampled_mail": [
            {"day": _date(one.day), "public": one.public, "words": words(one.bag)}
            for one in samples
        ],
        "bookmarks": [
            {
                "day": _date_of(post.time),
                "state": "public" if post.url else "withdrawn" if post.is_tombstone else "personal",
                "url": post.url or None,
                "title": post.title or None,
                "tags": list(post.tags),
                "words": words(post.bag),
            }
            for post in sorted(posts, key=lambda post: (post.time, post.digest))
        ],
        "files": [
            {
                "day": _date_of(part.kept.time if part.kept else part.time),
                "state": "personal" if part.kept else "withdrawn" if part.hidden else "public",
                "file": part.name or None,
                "title": part.title or None,
                "words": words(content.bag if (content := part.kept or part.content) else None),
            }
            for _, _, part in read_parts_of(store, [person])
        ],
    }


def _sums(store: Store, person: str) -> tuple[Sequence[tuple[str, int, int]], list[dict[str, Any]]]:
    cells, rows = read_cells(store, [person])
    sums = []
    for start, end in zip(rows.indptr[:-1], rows.indptr[1:], strict=True):
        row = dict(
            zip(rows.indices[start:end].tolist(), rows.data[start:end].tolist(), strict=True)
        )
        documents, words = row.pop(DOCUMENTS, 0), row.pop(WORDS, 0)
        topics = {str(at - FIRST_TOPIC): round(value / SCALE, 3) for at, value in row.items()}
        sums.append({"documents": documents, "words": words, "words_by_topic": topics})
    return cells, sums


def _date_of(time: float) -> str | None:
    return _date(day_of(time)) if time > -float("inf") else None


def _date(day: int) -> str:
    """Folded counts can stand under a day before the year 1."""
    return (_EPOCH + timedelta(max(day, (date.min - _EPOCH).days))).isoformat()
