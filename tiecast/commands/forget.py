"""`tiecast forget`."""

import contextlib
import time

import click

from tiecast.errors import InputError
from tiecast.options import with_settings
from tiecast.settings import Settings


@click.command()
@click.argument("people", metavar="PERSON...", nargs=-1, required=True)
@click.option("--undo", is_flag=True, help="Lift the block. Nothing is restored.")
@with_settings
def command(people: tuple[str, ...], undo: bool, settings: Settings) -> None:
    """Erase a person everywhere, and block later events about them."""
    import redis

    from tiecast.models.names import normalise_person
    from tiecast.progress import stage_progress
    from tiecast.state.people import group_key
    from tiecast.streams.erase import unblock
    from tiecast.streams.settle import settle
    from tiecast.streams.stages.ingest import Ingest

    if not all(map(normalise_person, people)):
        raise InputError("a person's name is empty")
    store = settings.open_store()
    identities = settings.identities(store)
    ingest, outcomes = Ingest(store, identities), []
    for name in people:
        if undo:
            outcome = (
                "is no longer blocked" if unblock(store, identities, name) else "was not blocked"
            )
        else:
            known = store.redis.sismember(group_key(store.keys, "all"), identities.person(name))
            ingest.forget(name)
            outcome = "is erased and blocked" if known else "was not known, and is now blocked"
        outcomes.append(f"{name} {outcome}")
    with stage_progress() as on_progress:
        settle(store, on_progress=on_progress)
    if not settings.redis and not undo:
        # The append-only file holds every earlier write until it is rewritten.
        while store.redis.info("persistence")["aof_rewrite_in_progress"]:
            time.sleep(0.05)
        with contextlib.suppress(redis.ResponseError):  # one began just now, after the erasure
            store.redis.bgrewriteaof()
    click.echo("\n".join(outcomes))
