from collections.abc import Iterator
from typing import TYPE_CHECKING

import click

from tiecast.answers import answering, limit_option, share_line, topic_option

if TYPE_CHECKING:
    from tiecast.client import Client
    from tiecast.queries.results import Explanation


def _describe(why: "Explanation") -> Iterator[str]:
    yield f"{why.person}: {why.label}" + ("" if why.topic is None else f"  (topic {why.topic})")
    rows = [(why.own, "their own")]
    for source in why.sources:
        through = f"  (through {', then '.join(source.path[1:-1])})" if source.path[2:] else ""
        rows.append((source.share, source.person + through))
    others = "other neighbours" if why.named else "neighbours, whom this Redis user may not see"
    rows += [(why.others, others), (why.popular, "popularity")]
    lines = [share_line(share, text) for share, text in rows if round(share, 3)]
    yield from lines or ["Nothing gives them this interest."]


@click.command()
@click.argument("person")
@click.argument("words", nargs=-1)
@topic_option
@limit_option
@answering(_describe)
def command(
    client: "Client", person: str, words: tuple[str, ...], topic: int | None, limit: int
) -> "Explanation":
    """Show where an interest comes from.

    WORDS name a term or a topic. Without them, the strongest interest is explained.
    """
    from tiecast.queries.outline import either

    return client.why(person, either(" ".join(words), topic), limit=limit)
