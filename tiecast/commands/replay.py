"""`tiecast replay`."""

import itertools
import time

import click

from tiecast.options import with_settings
from tiecast.settings import Settings


@click.command()
@click.argument("files", metavar="FILE...", nargs=-1, required=True)
@click.option("--fresh", is_flag=True, help="Empty the store first.")
@click.option("--user", help="Who owns the bookmarks or documents among the files.")
@with_settings
def command(files: tuple[str, ...], fresh: bool, user: str | None, settings: Settings) -> None:
    """Run files through the stages, without Kafka.

    Adds to the store and returns when it has settled. A FILE holds events, or is anything that
    `tiecast import` reads. If events are rejected, the rest are applied and the exit status is 1.
    """
    from tiecast.progress import mover, progress_bar, stage_progress
    from tiecast.state.people import group_key
    from tiecast.streams.files import read_files
    from tiecast.streams.replay import replay

    started = time.monotonic()
    with progress_bar("ingest", unit="B") as bar:
        chunks = iter(read_files(files, user=user, on_progress=mover(bar)))
        # An input that cannot be read must show before --fresh deletes anything.
        first = list(itertools.islice(chunks, 1))
        store = settings.open_store(write=True, fresh=fresh)
        identities = settings.identities(store)
        with stage_progress(after=bar) as on_progress:
            counts, rejections = replay(
                store, identities, itertools.chain(first, chunks), on_progress
            )
    for rejection in rejections:
        click.echo(rejection, err=True)
    if counts["rejected"] > len(rejections):
        click.echo("`tiecast rejected` lists the others.", err=True)
    people = store.redis.scard(group_key(store.keys, "all"))
    uncounted = [f"{counts[kind]:,} {kind}" for kind in ("bulk", "ignored") if counts[kind]]
    aside = f" ({', '.join(uncounted)})" if uncounted else ""
    click.echo(
        f"{counts['applied']:,} events applied{aside}, "
        f"{counts['repeated']:,} repeated, {counts['rejected']:,} rejected; "
        f"{people:,} people; {time.monotonic() - started:.1f} s",
        err=True,
    )
    if counts["rejected"]:
        raise SystemExit(1)
