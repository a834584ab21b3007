from collections.abc import Iterator
from typing import TYPE_CHECKING

import click

from tiecast.answers import answering, share_line

if TYPE_CHECKING:
    from tiecast.client import Client
    from tiecast.queries.results import Lookup


def _describe(profile: "Lookup") -> Iterator[str]:
    if profile.fallback:
        yield "Their predicted quality is too low, so these are the popular interests."
    quality = "not predicted yet" if profile.quality is None else f"{profile.quality:.2f}"
    yield f"basis: {profile.basis}   quality: {quality}   model: {profile.model}"
    sections = {
        "Interests": [(i.score, f"{i.label}  (topic {i.topic})") for i in profile.interests],
        "Terms": [(one.score, one.term) for one in profile.terms],
        "Tag topics": [(one.score, " + ".join(one.tags)) for one in profile.tag_topics],
    }
    for title, rows in sections.items():
        if rows:
            yield from ("", title, *(share_line(*row) for row in rows))


@click.command()
@click.argument("person")
@click.option("--min-quality", type=float, help="Below this, give the popular interests.")
@answering(_describe)
def command(client: "Client", person: str, min_quality: float | None) -> "Lookup":
    """Show a person's interests."""
    from tiecast.queries.errors import NotFoundError

    if profile := client.person(person, min_quality=min_quality):
        return profile
    raise NotFoundError(f"not found: {person}")
