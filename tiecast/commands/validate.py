"""`tiecast validate`"""

from collections.abc import Sequence

import click

from tiecast.commands.import_ import valid_payloads


@click.command("validate")
@click.argument("paths", metavar="FILE...", nargs=-1, required=True)
@click.option("--user", help="Owner of imported bookmarks and documents.")
def command(paths: Sequence[str], user: str | None) -> None:
    """Check events as a worker would, and store nothing.

    Names the line and the cause of each invalid event (the first 20), and any field that would be
    ignored. Exits with 1 if an event is invalid.
    """
    for _ in valid_payloads(paths, user, summary_on_stderr=False):
        pass
