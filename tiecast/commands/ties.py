from collections.abc import Iterator
from typing import TYPE_CHECKING

import click

from tiecast.answers import answering, limit_option, offset_option

if TYPE_CHECKING:
    from tiecast.client import Client
    from tiecast.queries.results import Tie


def _describe(ties: list["Tie"]) -> Iterator[str]:
    if ties:
        yield "strength    sent  received  person"
    for tie in ties:
        yield f"{tie.strength:8.2f}  {tie.sent:6.0f}  {tie.received:8.0f}  {tie.person}"


@click.command()
@click.argument("person")
@limit_option
@offset_option
@answering(_describe)
def command(client: "Client", person: str, **paging: int) -> list["Tie"]:
    """Show a person's contacts, strongest first."""
    return client.ties(person, **paging)
