"""`tiecast generate`"""

from typing import IO, Any

import click

_COUNT = click.IntRange(min=0)
_SOME = click.IntRange(min=1)


@click.command("generate")
@click.option("--people", type=click.IntRange(min=2), default=300, show_default=True)
@click.option("--seed", type=_COUNT, default=0, show_default=True)
@click.option("--contributors", type=_SOME, help="People who write.  [default: a quarter]")
@click.option("--subjects", type=_SOME, help="True subjects.  [default: 0.7 x root of people]")
@click.option("--messages", type=_COUNT, help="Mails and chats.  [default: 50 a contributor]")
@click.option("--bookmarks", type=_COUNT, help="Bookmarks.  [default: 16 a contributor]")
@click.option("--urls", type=_SOME, help="Distinct pages.  [default: a quarter of the bookmarks]")
@click.option("--tags", type=_SOME, help="Distinct tags, at least 16 a subject.")
@click.option("--files", type=_COUNT, help="Shared files.  [default: 1 a contributor]")
@click.option("--days", type=click.IntRange(1, 36_500), default=90, show_default=True)
@click.option("--shift", is_flag=True, help="Change every subject halfway through.")
@click.option("--out", type=click.File("wb"), default="-", help="In place of standard output.")
@click.option("--truth", type=click.File("wb"), help="Also write everyone's true interests here.")
def command(out: IO[bytes], truth: IO[bytes] | None, **sizes: Any) -> None:
    """Write the events of a made-up organisation.

    The last few are mails to newcomer@example.org, who has written nothing.
    """
    from itertools import chain

    from msgspec.json import Encoder

    from tiecast.progress import progress_bar
    from tiecast.streams.generate import Organisation

    organisation = Organisation(**sizes)
    encode_lines = Encoder().encode_lines
    with progress_bar("Generating", organisation.size, " events") as bar:
        for batch in chain(organisation.batches(), [organisation.welcome()]):
            out.write(encode_lines(batch))
            bar.update(len(batch))
    if truth:
        people = [*organisation.people, organisation.newcomer]
        truth.write(
            encode_lines({"person": p, "interests": organisation.interests(p)} for p in people)
        )
