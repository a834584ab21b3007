from typing import TYPE_CHECKING

import click

from tiecast import answers

if TYPE_CHECKING:
    from tiecast.client import Client
    from tiecast.queries.results import Match


@click.command()
@click.argument("words", nargs=-1)
@answers.topic_option
@click.option("--near", metavar="PERSON", help="Nearest to this person first, with the path.")
@answers.limit_option
@answers.offset_option
@answers.answering(answers.describe_matches)
def command(
    client: "Client", words: tuple[str, ...], topic: int | None, near: str | None, **paging: int
) -> list["Match"]:
    """Find who is interested in a subject."""
    from tiecast.queries.outline import either

    about = either(" ".join(words), topic)
    if about is None:
        raise click.UsageError("Give some words, or --topic.")
    return client.who(about, near=near, **paging)
