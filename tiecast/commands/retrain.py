"""`tiecast retrain`."""

import click

from tiecast.errors import SettingsError
from tiecast.options import with_settings
from tiecast.settings import Settings


@click.command()
@click.option("--unpin", is_flag=True, help="Let a store with a pinned model learn again.")
@with_settings
def command(unpin: bool, settings: Settings) -> None:
    """Learn a new model from the store, or switch to --model DIR.

    Ingest and lookups go on meanwhile. A running worker does the work, or else this command does.
    A learned model that fits worse than the current one is not adopted.
    """
    from tiecast.progress import stage_progress
    from tiecast.state.model_keys import read_model
    from tiecast.state.training import read_training
    from tiecast.streams.pinning import load_pinned
    from tiecast.streams.retraining import ask_for_training, switch_to
    from tiecast.streams.settle import settle

    if unpin and settings.model:
        raise SettingsError("--unpin needs the model setting left out")
    store = settings.open_store()
    store.require_shape(settings.shaping())
    if settings.model:
        switch_to(store, load_pinned(settings.model, store.shape.topics))
    else:
        ask_for_training(store, unpin=unpin)
    with stage_progress() as on_progress:
        settle(store, on_progress=on_progress)
    outcome = "pinned" if settings.model else read_training(store)[1].outcome
    click.echo(f"model {read_model(store).version}; {outcome}", err=True)
