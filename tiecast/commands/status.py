"""`tiecast status`."""

import json
import re
import shlex
from collections.abc import Iterator, Mapping
from typing import Any
from urllib.parse import unquote

import click

from tiecast.options import with_settings
from tiecast.settings import Settings


@click.command()
@click.option("--json", "as_json", is_flag=True, help="Print one JSON object.")
@with_settings
def command(as_json: bool, settings: Settings) -> None:
    """Show what the store holds, and whether it has settled."""
    from tiecast.state.status import read_status

    store = settings.open_store()
    without_credentials = re.sub(r"(?<=//).*@|\?.*", "", store.url) if settings.redis else store.url
    status = {"redis": without_credentials} | read_status(store, overlap=True)
    if as_json:
        click.echo(json.dumps(status))
        return
    for name, text in _rows(status):
        click.echo(f"{name:<11}{text}")


def _rows(status: Mapping[str, Any]) -> Iterator[tuple[str, str]]:
    url, model = status["redis"], status["model"]
    yield "redis", url
    if url.startswith("unix://"):
        yield "", f"redis-cli -s {shlex.quote(unquote(url.removeprefix('unix://')))}"
    yield "store", f"namespace {status['namespace']}, format {status['format']}"
    yield "settled", "yes" if status["settled"] else "no"
    yield "events", _listed(status["events"])
    if status["lag"] is not None:
        yield "lag", f"{status['lag']:,} events in Kafka"
    yield "people", _listed(status["people"])
    if status["overlap"]:
        yield "overlap", _listed(status["overlap"])
    yield "model", _listed(model) if model["version"] else "none yet"
    for name, stage in status["stages"].items():
        yield name, _listed(stage | {"pending_since": None})
    yield "settings", _listed(status["settings"])
    for rejection in status["last_rejections"]:
        yield "rejected", rejection


def _listed(facts: Mapping[str, Any]) -> str:
    return ", ".join(
        f"{name.replace('_', ' ')} {_shown(value)}"
        for name, value in facts.items()
        if value not in (None, [], ())
    )


def _shown(value: Any) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, list | tuple):
        return " ".join(map(str, value))
    return f"{value:,}" if isinstance(value, int) else str(value)
