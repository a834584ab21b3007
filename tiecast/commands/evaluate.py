"""`tiecast evaluate`."""

from pathlib import Path

import click

from tiecast.errors import InputError
from tiecast.options import with_settings
from tiecast.settings import Settings


@click.command()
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
def command(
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

    from tiecast.progress import mover, progress_bar, stage_progress
    from tiecast.report.page import as_page
    from tiecast.report.sections import sections_of
    from tiecast.report.terminal import as_text
    from tiecast.streams.evaluation.study import evaluate
    from tiecast.streams.files import read_files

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
