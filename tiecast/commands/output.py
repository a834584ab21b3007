"""What the query commands share: a client, paging, and answers for people or for programs."""

import functools
import sys
from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING, Any

import click
import msgspec

from tiecast.commands.options import with_settings
from tiecast.errors import InputError
from tiecast.settings import Settings

if TYPE_CHECKING:
    from tiecast.queries.results import Evidence, Match

Command = Callable[..., Any]

_EVIDENCE_SHOWN, _SHARED_SHOWN = 3, 6

limit_option = click.option("--limit", default=10, show_default=True, help="How many to show.")
offset_option = click.option("--offset", default=0, help="How many to skip.")
topic_option = click.option("--topic", type=int, help="A topic's number, in place of words.")


def answering(describe: Callable[[Any], Iterable[str]]) -> Callable[[Command], Command]:
    """Give a command `client`, and print what it returns: `describe`d on a terminal, else JSON."""

    def decorate(function: Command) -> Command:
        @with_settings
        @click.option("--json", "as_json", is_flag=True, help="Print JSON, as when piped.")
        @functools.wraps(function)
        def answer(settings: Settings, as_json: bool, **parameters: Any) -> None:
            from tiecast.client import Client
            from tiecast.queries.errors import NotFoundError

            with Client(settings.redis_url(), settings.namespace, settings.secret) as client:
                try:
                    result = function(client, **parameters)
                except UnicodeEncodeError:
                    raise InputError("an argument is not valid UTF-8") from None
                except NotFoundError as error:
                    name = parameters.get("person") or parameters.get("near")
                    unknown = name and is_for_people(as_json) and not client.person(name)
                    similar = client.search_people(name or "", limit=3) if unknown else []
                    names = " or ".join(one.person for one in similar)
                    hint = f"; did you mean {names}?" if names else ""
                    raise NotFoundError(printable(f"{error}{hint}")) from None
            if is_for_people(as_json):
                click.echo("\n".join(map(printable, describe(result))) or "Nothing found.")
            else:
                click.echo(msgspec.json.encode(result))

        return answer

    return decorate


def is_for_people(as_json: bool) -> bool:
    return not as_json and sys.stdout.isatty()


def printable(line: str) -> str:
    r"""Users' text must not be able to steer the terminal.

    >>> printable("ann\x1b[2J")
    'ann?[2J'
    """
    return "".join(character if character.isprintable() else "?" for character in line)


def share_line(share: float, text: str) -> str:
    """
    >>> share_line(0.25, "gas")
    ' 25.0%  ███         gas'
    """
    return f"{share:6.1%}  {'█' * min(int(share * 10 + 0.95), 10):10}  {text}"


def describe_matches(matches: Iterable["Match"]) -> Iterable[str]:
    for match in matches:
        route = ""
        if match.path:
            through = (
                f"through {', then '.join(match.path[1:-1])}" if match.path[2:] else "a contact"
            )
            route = f"  (distance {match.distance:.1f}, {through})"
        yield f"{match.score:6.3f}  {match.person}{route}"
        for one in match.evidence[:_EVIDENCE_SHOWN]:
            yield f"          {one.keyword}: {describe_evidence(one)}"
        if match.shared:
            yield f"          {', '.join(match.shared[:_SHARED_SHOWN])}"


def describe_evidence(evidence: "Evidence") -> str:
    """
    >>> from tiecast.queries.results import Evidence
    >>> describe_evidence(Evidence("gas", 1, written=255, received=3, last="2024-03-01"))
    'wrote 255+, received 3, last 2024-03-01'
    """
    counts = {"wrote": evidence.written, "received": evidence.received, "saved": evidence.saved}
    parts = [f"{verb} {count}{'+' * (count == 255)}" for verb, count in counts.items() if count]
    parts += [f"topic {evidence.topic}"] * (evidence.topic is not None)
    parts += ["declared"] * evidence.declared + ["inferred from contacts"] * evidence.inferred
    return ", ".join(parts + [f"last {evidence.last}"] * bool(evidence.last))
