"""The commands under "People and privacy" in --help."""

import contextlib
import json
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import click
import msgspec

from tiecast.commands.options import with_settings
from tiecast.commands.output import printable
from tiecast.errors import BrokerError, InputError, SettingsError
from tiecast.models.names import normalise_person
from tiecast.settings import Settings

if TYPE_CHECKING:
    from tiecast.queries.aliases import AliasSuggestion
    from tiecast.state.redis.store import Store


@click.command("prefer")
@click.argument("person")
@click.option("--hide", multiple=True, metavar="WORDS", help="Keep an interest out of the profile.")
@click.option("--hide-topic", multiple=True, type=int, metavar="N", help="The same, for a topic.")
@click.option("--confirm", multiple=True, metavar="WORDS", help="Keep an interest in it.")
@click.option("--reset", multiple=True, metavar="WORDS", help="Take back --hide or --confirm.")
@click.option("--dismiss", multiple=True, metavar="ADDRESS", help="Never recommend an item.")
@click.option("--restore", multiple=True, metavar="ADDRESS", help="Take back --dismiss.")
@click.option("--findable/--no-findable", default=None, help="Appear in `who` and `similar`.")
@click.option("--volunteer/--no-volunteer", default=None, help="Consent, in an opt-in store.")
@with_settings
def prefer_command(
    person: str, hide_topic: tuple[int, ...], settings: Settings, **options: Any
) -> None:
    """Hide or confirm someone's interests, or show what they have chosen."""
    from tiecast.client import Client

    options["hide"] += hide_topic
    choices = {name: value for name, value in options.items() if value not in (None, ())}
    with Client(settings.redis_url(), settings.namespace, settings.secret) as client:
        if choices and settings.kafka:
            from tiecast.streams.kafka.producer import Producer

            # Applied here as well, so that it holds even if no worker is running.
            with Producer.from_settings(settings) as client.producer:
                client.prefer(person, **choices)
            client.producer = None
        if choices:
            client.prefer(person, **choices)
        if client.person(person) is None:
            click.echo(printable(f"{person} has no profile yet."), err=True)
        click.echo(msgspec.json.encode(client.preferences(person)))


@click.command("disclose")
@click.argument("person")
@with_settings
def disclose_command(person: str, settings: Settings) -> None:
    """Print all that is stored about a person, as JSON."""
    from tiecast.client import Client

    with Client(settings.redis_url(), settings.namespace, settings.secret) as client:
        click.echo(msgspec.json.format(msgspec.json.encode(client.personal_data(person))))


@click.command("forget")
@click.argument("people", metavar="PERSON...", nargs=-1, required=True)
@click.option("--undo", is_flag=True, help="Lift the block. Nothing is restored.")
@with_settings
def forget_command(people: tuple[str, ...], undo: bool, settings: Settings) -> None:
    """Erase a person everywhere, and block later events about them.

    A pattern, such as '*@lists.example.org', stands for everyone in the store who matches it.
    """
    from tiecast.state.people import is_enrolled
    from tiecast.streams.ingest.erase import unblock
    from tiecast.streams.ingest.stage import Ingest

    store = settings.open_store()
    identities = settings.identities(store)
    names = _named(store, people, expand=not undo)
    ingest, outcomes = Ingest(store, identities), []
    with _settling(store):
        for name in names:
            if undo:
                lifted = unblock(store, identities, name)
                outcome = "is no longer blocked" if lifted else "was not blocked"
            else:
                known = is_enrolled(store, identities.person(name))
                ingest.forget(name)
                outcome = "is erased and blocked" if known else "was not known, and is now blocked"
            outcomes.append(printable(f"{name} {outcome}"))
    click.echo("\n".join(outcomes))
    if settings.kafka:
        _keep_blocks_in_kafka(store, settings)


def _named(store: "Store", given: tuple[str, ...], *, expand: bool) -> list[str]:
    from tiecast.state.people import read_people
    from tiecast.streams.identity import compile_patterns, is_pattern

    names = []
    for name in given:
        if not normalise_person(name):
            raise InputError("a person's name is empty")
        if not is_pattern(name):
            names.append(name)
        elif not expand or store.settings.secret_check:
            raise InputError(f"`{name}` cannot be matched with hashed names; name each person")
        elif found := list(
            filter(compile_patterns([normalise_person(name)]).match, read_people(store))
        ):
            names += found
        else:
            raise InputError(f"nobody in the store matches `{name}`")
    return names


def _as_alias_table(suggestions: "list[AliasSuggestion]") -> Iterator[str]:
    for at, one in enumerate(suggestions):
        if not at:
            yield "[aliases]"
        person, aliases = (
            json.dumps(part, ensure_ascii=False) for part in (one.person, one.aliases)
        )
        yield f"{person} = {aliases}" + (f"  # {one.name}" if one.name else "")


@click.command("aliases")
@with_settings
def aliases_command(settings: Settings) -> None:
    """Suggest which identities are one person's, as a table for `tiecast merge`."""
    from tiecast.queries.aliases import suggest_aliases

    lines = list(map(printable, _as_alias_table(suggest_aliases(settings.open_store()))))
    click.echo("\n".join(lines) or "# No identities look alike.")


@click.command("merge")
@click.argument("names", metavar="[PERSON ALIAS...]", nargs=-1)
@with_settings
def merge_command(names: tuple[str, ...], settings: Settings) -> None:
    """Make several identities one person, with all their history.

    With no names it takes the `aliases` setting, as in `tiecast merge --aliases FILE`. A merge
    cannot be undone.
    """
    from tiecast.streams.ingest.aliases import merge_aliases

    if len(names) == 1 or not (
        table := {names[0]: list(names[1:])} if names else settings.alias_table()
    ):
        raise SettingsError("name a person and their aliases, or give --aliases FILE")
    store = settings.open_store()
    with _settling(store):
        merged = merge_aliases(store, settings.identities(store), table)
    click.echo(f"Merged {merged:,} {'identity' if merged == 1 else 'identities'}.")


@click.command("upgrade")
@with_settings
def upgrade_command(settings: Settings) -> None:
    """Bring a store of an earlier tiecast to this one's format and privacy rules."""
    from tiecast.streams.upgrade import upgrade

    with _settling(store := settings.open_store()):
        upgrade(store)
    click.echo("The store is up to date.", err=True)


@contextlib.contextmanager
def _settling(store: "Store") -> Iterator[None]:
    """End only when what was erased has left all that is derived from it."""
    from tiecast.commands.progress import stage_progress
    from tiecast.state.redis.embedded import purge_history
    from tiecast.streams.replay import settle

    with store.freeing_memory():
        yield
        with stage_progress() as on_progress:
            settle(store, on_progress=on_progress)
    purge_history(store)


def _keep_blocks_in_kafka(store: "Store", settings: Settings) -> None:
    from tiecast.state.identities import read_blocks
    from tiecast.streams.kafka.blocks import publish_blocks
    from tiecast.streams.kafka.broker import Broker

    try:
        publish_blocks(Broker.from_settings(settings), read_blocks(store))
    except BrokerError as error:
        click.echo(f"Kafka has no copy of the block until a worker runs: {error}", err=True)


COMMANDS = [
    prefer_command,
    disclose_command,
    forget_command,
    aliases_command,
    merge_command,
    upgrade_command,
]
