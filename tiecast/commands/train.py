"""`tiecast train`."""

import time

import click

from tiecast.options import with_settings
from tiecast.settings import Settings


@click.command()
@click.argument("files", metavar="FILE...", nargs=-1, required=True)
@click.option("--out", metavar="DIR", required=True, help="The folder to write the model to.")
@click.option("--user", help="Who owns the bookmarks or documents among the files.")
@with_settings
def command(files: tuple[str, ...], out: str, user: str | None, settings: Settings) -> None:
    """Learn a model from files, for `--model DIR` to pin.

    It touches no store. DIR/topics.tsv lists the topics. If events are rejected, the model is
    learned from the rest and the exit status is 1.
    """
    from msgspec.structs import replace

    from tiecast.models.model import Model
    from tiecast.progress import mover, progress_bar
    from tiecast.state.embedded import scratch_redis
    from tiecast.state.model_files import save_model
    from tiecast.streams.files import read_files
    from tiecast.streams.learning import learn
    from tiecast.streams.replay import ingest_all

    started = time.monotonic()
    with scratch_redis() as url:
        store = replace(settings, redis=url, model=None).open_store(write=True)
        with progress_bar("ingest", unit="B") as bar:
            chunks = read_files(files, user=user, on_progress=mover(bar))
            counts, rejections = ingest_all(store, settings.identities(store), chunks)
        with progress_bar("train", total=100) as bar:
            move = mover(bar)
            lesson = learn(
                store, Model.untrained(), on_progress=lambda share: move(int(100 * share), 100)
            )
    save_model(lesson.model, out)
    for rejection in rejections:
        click.echo(rejection, err=True)
    click.echo(
        f"model {lesson.model.version} in {out}: {lesson.outcome}; "
        f"{counts['rejected']:,} events rejected; {time.monotonic() - started:.1f} s",
        err=True,
    )
    if counts["rejected"]:
        raise SystemExit(1)
