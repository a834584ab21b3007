import click
import msgspec

from tiecast.answers import is_for_people, printable
from tiecast.options import with_settings
from tiecast.settings import Settings


@click.command()
@click.argument("people", nargs=-1)
@click.option("--json", "as_json", is_flag=True, help="Print JSON Lines, as when piped.")
@click.option("--count", type=click.IntRange(1), help="Stop after this many changes.")
@with_settings
def command(settings: Settings, people: tuple[str, ...], as_json: bool, count: int | None) -> None:
    """Print profiles as they change: those of PEOPLE, or everyone's."""
    from itertools import islice

    from tiecast.client import Client

    client = Client(settings.redis_url(), settings.namespace, settings.secret)
    with client, client.changes(people or None) as changes:
        click.echo("Watching; Ctrl-C stops.", err=True)
        changed = (
            one for names in changes for one in zip(names, client.people(names), strict=True)
        )
        for person, profile in islice(changed, count):
            if not is_for_people(as_json):
                click.echo(msgspec.json.encode({"person": person, "profile": profile}))
            elif profile is None:
                click.echo(printable(f"{person}  withdrawn"))
            else:
                labels = [one.label for one in profile.interests] + [t.term for t in profile.terms]
                click.echo(printable(f"{person}  {profile.basis}  {'; '.join(labels[:3])}"))
