"""The commands under "Models" in --help."""

import time
from pathlib import Path
from typing import TYPE_CHECKING

import click

from tiecast.commands.options import with_settings
from tiecast.errors import InputError, SettingsError
from tiecast.settings import Settings

if TYPE_CHECKING:
    from tiecast.state.redis.store import Store


@click.command("train")
@click.argument("files", metavar="FILE...", nargs=-1, required=True)
@click.option("--out", metavar="DIR", required=True, help="The folder to write the model to.")
@click.option("--user", help="Who owns the bookmarks or documents among the files.")
@with_settings
def train_command(files: tuple[str, ...], out: str, user: str | None, settings: Settings) -> None:
    """Learn a model from files, for `--model DIR` to pin.

    It touches no store. DIR/topics.tsv lists the topics. If events are rejected, the model is
    learned from the rest and the exit status is 1.
    """
    from msgspec.structs import replace

    from tiecast.commands.progress import mover, progress_bar
    from tiecast.models.model import Model
    from tiecast.state.model_files import save_model
    from tiecast.state.redis.embedded import scratch_redis
    from tiecast.streams.importers.event_files import read_files
    from tiecast.streams.replay import ingest_all
    from tiecast.streams.train.run import learn

    started = time.monotonic()
    with scratch_redis() as url:
        store = replace(settings, redis=url, model=None).open_store(write=True)
        with progress_bar("ingest", unit="B") as bar:
            chunks = read_files(files, user=user, on_progress=mover(bar))
            counts, rejections = ingest_all(store, settings.identities(store), chunks)
        with progress_bar("train", total=100) as bar:
            move = mover(bar)
            result = learn(
                store, Model.untrained(), on_progress=lambda share: move(int(100 * share), 100)
            )
    save_model(result.model, out)
    for rejection in rejections:
        click.echo(rejection, err=True)
    click.echo(
        f"model {result.model.version} in {out}: {result.outcome}; "
        f"{counts['rejected']:,} events rejected; {time.monotonic() - started:.1f} s",
        err=True,
    )
    if counts["rejected"]:
        raise SystemExit(1)


@click.command("retrain")
@click.option("--unpin", is_flag=True, help="Let a store with a pinned model learn again.")
@with_settings
def retrain_command(unpin: bool, settings: Settings) -> None:
    """Learn a new model from the store, or switch to --model DIR.

    Ingest and lookups go on meanwhile. A running worker does the work, or else this command does.
    A learned model that fits worse than the current one is not adopted.
    """
    from tiecast.state.model_keys import read_model
    from tiecast.state.training import read_training
    from tiecast.streams.train.pinning import ask_for_training, load_pinned, switch_to

    if unpin and settings.model:
        raise SettingsError("--unpin needs the model setting left out")
    store = settings.open_store()
    store.require_settings(settings.shaping())
    if settings.model:
        switch_to(store, load_pinned(settings.model, store.settings.topics))
    else:
        ask_for_training(store, unpin=unpin)
    _settle(store)
    outcome = "pinned" if settings.model else read_training(store)[1].outcome
    click.echo(f"model {read_model(store).version}; {outcome}", err=True)


@click.command("edit-topic")
@click.argument("topic", type=click.IntRange(min=0))
@click.option("--hide/--show", "hidden", default=None, help="Keep it out of all profiles, or not.")
@click.option("--label", help='Its new name. "" restores the learned one.')
@with_settings
def edit_topic_command(
    topic: int, hidden: bool | None, label: str | None, settings: Settings
) -> None:
    """Hide or rename a topic, in this model and in later ones.

    TOPIC is its number in `tiecast topics`. The command returns when profiles show the change.
    """
    from tiecast.state.model_keys import read_model
    from tiecast.streams.train.editing import edit_topic

    if hidden is None and label is None:
        raise click.UsageError("give --hide, --show or --label")
    store = settings.open_store()
    edit_topic(store, topic, hidden=hidden, label=label)
    if topics := read_model(store).topics:
        state = "hidden" if topics.hidden[topic] else "shown"
        click.echo(f"topic {topic} is {state}: {topics.label(topic)}", err=True)
    _settle(store)


@click.command("stop-words")
@click.argument("words", metavar="[WORD]...", nargs=-1)
@click.option("--remove", is_flag=True, help="Let the words count again.")
@with_settings
def stop_words_command(words: tuple[str, ...], remove: bool, settings: Settings) -> None:
    """Add words that name no subject here, and list them all.

    They leave labels and keywords at once, in every inflection, and a model that is not pinned is
    trained again without them.
    """
    from tiecast.streams.train.editing import edit_stop_words, read_stop_words

    store = settings.open_store()
    if words:
        edit_stop_words(store, add=() if remove else words, remove=words if remove else ())
        _settle(store)
    for word in read_stop_words(store):
        click.echo(word)


def _settle(store: "Store") -> None:
    from tiecast.commands.progress import stage_progress
    from tiecast.streams.replay import settle

    with stage_progress() as on_progress:
        settle(store, on_progress=on_progress)


@click.command("evaluate")
@click.argument("files", metavar="FILE...", nargs=-1, required=True)
@click.option("--json", "as_json", is_flag=True, help="Print every figure as one JSON object.")
@click.option(
    "--report",
    type=click.Path(dir_okay=False, writable=True, path_type=Path),
    default="tiecast-evaluation.html",
    show_default=True,
    help="Where to write the report with its plots.",
)
@click.option(
    "--sample",
    type=click.IntRange(min=10),
    default=5_000,
    show_default=True,
    help="The most people to test.",
)
@click.option("--user", help="Who owns the bookmarks or documents among the files.")
@with_settings
def evaluate_command(
    files: tuple[str, ...],
    as_json: bool,
    report: Path,
    sample: int,
    user: str | None,
    settings: Settings,
) -> None:
    """Run the papers' experiments on your own data.

    Uses a temporary Redis, and never your store. What the data cannot support is skipped, with
    the reason. If events are rejected, the rest are evaluated and the exit status is 1.
    """
    import json

    from tiecast.commands.progress import mover, progress_bar, stage_progress
    from tiecast.evaluation.report.page import as_page
    from tiecast.evaluation.report.sections import sections_of
    from tiecast.evaluation.report.terminal import as_text
    from tiecast.evaluation.run import evaluate
    from tiecast.streams.importers.event_files import read_files

    _check(report, files)
    with progress_bar("ingest", unit="B") as bar, stage_progress(after=bar) as on_progress:
        chunks = read_files(files, user=user, on_progress=mover(bar))
        results, rejections = evaluate(settings, chunks, sample, on_progress)
    sections = sections_of(results)
    click.echo(json.dumps(results, allow_nan=False) if as_json else as_text(sections))
    report.write_text(as_page([Path(file).name for file in files], sections), encoding="utf-8")
    for rejection in rejections:
        click.echo(rejection, err=True)
    click.echo(f"The report is in {report}", err=True)
    if rejections:
        raise SystemExit(1)


def _check(report: Path, files: tuple[str, ...]) -> None:
    """Faults that would otherwise show only after minutes of work, or cost an input."""
    if not report.parent.is_dir():
        raise InputError(f"cannot write {report}: there is no folder {report.parent}")
    if report.resolve() in (Path(file).resolve() for file in files):
        raise InputError(f"the report would overwrite the input {report}; choose another --report")


COMMANDS = [
    train_command,
    retrain_command,
    edit_topic_command,
    stop_words_command,
    evaluate_command,
]
