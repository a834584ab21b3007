from collections.abc import Iterator
from typing import TYPE_CHECKING

import click

from tiecast.answers import answering, limit_option, offset_option

if TYPE_CHECKING:
    from tiecast.client import Client
    from tiecast.queries.results import Recommendation


def _describe(items: list["Recommendation"]) -> Iterator[str]:
    for item in items:
        yield f"{item.score:6.3f}  {item.kind}  {item.title}  {item.address}"


@click.command()
@click.argument("person")
@limit_option
@offset_option
@answering(_describe)
def command(client: "Client", person: str, **paging: int) -> list["Recommendation"]:
    """Suggest pages and public files that a person has not seen."""
    return client.recommend(person, **paging)
