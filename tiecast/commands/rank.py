from collections.abc import Iterator
from typing import TYPE_CHECKING

import click

from tiecast.answers import answering

if TYPE_CHECKING:
    from tiecast.client import Client
    from tiecast.queries.results import RankedText


def _describe(texts: list["RankedText"]) -> Iterator[str]:
    return (f"{one.score:6.3f}  {one.text}" for one in texts)


@click.command()
@click.argument("person")
@click.argument("texts", nargs=-1)
@answering(_describe)
def command(client: "Client", person: str, texts: tuple[str, ...]) -> list["RankedText"]:
    """Order your own texts for a person.

    Without TEXTS, each line of standard input is one.
    """
    lines = texts or [line.rstrip("\r\n") for line in click.open_file("-", errors="replace")]
    return client.rank(person, lines)
