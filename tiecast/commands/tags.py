"""`tiecast tags`."""

from collections.abc import Iterator
from datetime import date, timedelta
from typing import TYPE_CHECKING, Any

import click
import msgspec

from tiecast.answers import answering, limit_option, offset_option

if TYPE_CHECKING:
    from tiecast.client import Client

# The method of the tag client that answers each question, and the words that follow the question.
_QUESTIONS = {
    "topics": ("topics", "[TAG]"),
    "trending": ("trending", ""),
    "popular": ("popular", ""),
    "related": ("related", "TAG"),
    "users": ("users", "TAG..."),
    "urls": ("urls", "TAG..."),
    "user-topics": ("topics_of_user", "PERSON"),
    "user-urls": ("urls_of_user", "PERSON"),
    "url-topics": ("topics_of_url", "URL"),
}
_WORD_COUNTS = {"": (0,), "[TAG]": (0, 1)}
_NAME_FIELDS = ("tags", "tag", "user", "url")


def _describe(entries: list[msgspec.Struct]) -> Iterator[str]:
    """A column for each number, and then the name.

    >>> from tiecast.tag_client import RelatedTag, SavedUrl, TopicPosts
    >>> list(_describe([RelatedTag("soup", 1200, 0.25)]))
    ['     posts       share  tag', '     1,200       25.0%  soup']
    >>> [list(_describe([one]))[1] for one in (SavedUrl("x.org", 1e9), TopicPosts(("a", "b"), 3))]
    ['2001-09-09  x.org', '         3  a + b']
    """
    for place, fields in enumerate(map(msgspec.structs.asdict, entries)):
        numbers = {name: one for name, one in fields.items() if isinstance(one, int | float)}
        [kind] = fields.keys() & _NAME_FIELDS
        if place == 0:
            yield "".join(f"{name:>10}  " for name in numbers) + kind
        name = " + ".join(fields[kind]) if kind == "tags" else fields[kind]
        yield "".join(f"{_shown(*number):>10}  " for number in numbers.items()) + name


def _shown(name: str, number: float) -> str:
    if name == "time":
        return str(date(1970, 1, 1) + timedelta(seconds=number))
    return format(number, {"share": ".1%", "usual": ",.1f"}.get(name, ","))


@click.command()
@click.argument("question", type=click.Choice(_QUESTIONS), default="topics", metavar="[QUESTION]")
@click.argument("words", nargs=-1)
@limit_option
@offset_option
@click.option("--all", "whole", is_flag=True, help="Show the whole answer.")
@answering(_describe)
def command(
    client: "Client", question: str, words: tuple[str, ...], limit: int, offset: int, whole: bool
) -> Any:
    """Ask about tags, and the topics that they form.

    \b
    topics [TAG]        all topics, or those with a tag, by support (the default)
    trending            topics with more posts this week than usual
    popular             tags, by their posts
    related TAG         tags, by the posts they share with this one
    users TAG...        who has posts with all these tags
    urls TAG...         URLs posted with all these tags
    user-topics PERSON  a person's topics
    user-urls PERSON    a person's bookmarks, newest first
    url-topics URL      a URL's topics
    """
    method, usage = _QUESTIONS[question]
    several = usage.endswith("...")
    if not (words if several else len(words) in _WORD_COUNTS.get(usage, (1,))):
        raise click.UsageError(f"Ask it as: tiecast tags {question} {usage}".rstrip())
    arguments = [words] if several else words
    return getattr(client.tags, method)(*arguments, offset=offset, limit=None if whole else limit)
