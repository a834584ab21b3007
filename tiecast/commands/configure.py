"""`tiecast configure`."""

import click
import msgspec

from tiecast.errors import SettingsError
from tiecast.options import with_settings
from tiecast.settings import Settings
from tiecast.state.shape import CHANGEABLE

_OPTIONS = sorted(name.replace("_", "-") for name in CHANGEABLE)


@click.command()
@click.option("--reset", multiple=True, type=click.Choice(_OPTIONS), help="Back to its default.")
@with_settings
def command(reset: tuple[str, ...], settings: Settings) -> None:
    """Change settings of an existing store.

    Running workers follow. --topics and --min-writers apply from the next `tiecast retrain`.
    """
    from tiecast.progress import stage_progress
    from tiecast.state.store import as_shape, write_shape
    from tiecast.state.transaction import Transaction
    from tiecast.streams.settle import settle

    store = settings.open_store()
    wanted = settings.shaping()
    store.require_shape({name: wanted[name] for name in wanted.keys() - CHANGEABLE})
    if not reset and not wanted.keys() & CHANGEABLE:
        raise SettingsError(f"name what to change: --{', --'.join(_OPTIONS)}")

    def change(transaction: Transaction) -> None:
        transaction.start_generation()
        store.refresh()
        fields = msgspec.structs.asdict(store.shape) | wanted
        kept = {name: one for name, one in fields.items() if name.replace("_", "-") not in reset}
        write_shape(transaction, as_shape(kept))

    store.atomically(change)
    store.refresh()
    with stage_progress() as on_progress:
        settle(store, on_progress=on_progress)
    click.echo("The store has settled under its new settings.", err=True)
