"""The commands under "Ask" in --help."""

from collections.abc import Iterator
from datetime import date, timedelta
from typing import TYPE_CHECKING, Any

import click
import msgspec

from tiecast.commands import output
from tiecast.commands.options import with_settings
from tiecast.commands.output import (
    answering,
    describe_matches,
    is_for_people,
    limit_option,
    offset_option,
    printable,
    share_line,
    topic_option,
)
from tiecast.settings import Settings

if TYPE_CHECKING:
    from tiecast.client import Client
    from tiecast.queries.results import (
        Explanation,
        Lookup,
        Match,
        RankedText,
        Recommendations,
        Tie,
        Topic,
    )


def _describe_lookup(profile: "Lookup") -> Iterator[str]:
    if profile.fallback:
        yield "Their predicted quality is too low, so these are the popular interests."
    quality = "not predicted yet" if profile.quality is None else f"{profile.quality:.2f}"
    yield f"basis: {profile.basis}   quality: {quality}   model: {profile.model}"
    sections = {
        "Keywords": [(one.score, one.keyword) for one in profile.keywords],
        "Interests": [(i.score, f"{i.label}  (topic {i.topic})") for i in profile.interests],
        "Terms": [(one.score, one.term) for one in profile.terms],
        "Tag topics": [(one.score, " + ".join(one.tags)) for one in profile.tag_topics],
    }
    for title, rows in sections.items():
        if rows:
            yield from ("", title, *(share_line(*row) for row in rows))


@click.command("lookup")
@click.argument("person")
@click.option("--min-quality", type=float, help="Below this, give the popular interests.")
@answering(_describe_lookup)
def lookup_command(client: "Client", person: str, min_quality: float | None) -> "Lookup":
    """Show a person's interests."""
    from tiecast.queries.errors import NotFoundError

    if profile := client.person(person, min_quality=min_quality):
        return profile
    raise NotFoundError(f"not found: {person}")


@click.command("names")
@click.argument("prefix", default="")
@click.option("--limit", default=100, show_default=True, help="How many to show.")
@offset_option
@answering(list)
def names_command(client: "Client", prefix: str, **paging: int) -> list[str]:
    """List the people who have a profile, or those whose names start so."""
    return client.names(prefix, **paging)


def _describe_why(why: "Explanation") -> Iterator[str]:
    yield f"{why.person}: {why.label}" + ("" if why.topic is None else f"  (topic {why.topic})")
    if why.evidence:
        for one in why.evidence:
            yield share_line(one.share, f"{one.keyword}: {output.describe_evidence(one)}")
        return
    rows = [(why.own, "their own")]
    for source in why.sources:
        through = f"  (through {', then '.join(source.path[1:-1])})" if source.path[2:] else ""
        rows.append((source.share, source.person + through))
    others = "other neighbours" if why.named else "neighbours, whom this Redis user may not see"
    rows += [(why.others, others), (why.popular, "popularity")]
    lines = [share_line(share, text) for share, text in rows if round(share, 3)]
    yield from lines or ["Nothing gives them this interest."]


@click.command("why")
@click.argument("person")
@click.argument("words", nargs=-1)
@topic_option
@limit_option
@answering(_describe_why)
def why_command(
    client: "Client", person: str, words: tuple[str, ...], topic: int | None, limit: int
) -> "Explanation":
    """Show where an interest comes from.

    WORDS name a keyword, a term or a topic. Without them, the strongest interest is explained.
    """
    from tiecast.queries.outline import either

    return client.why(person, either(" ".join(words), topic), limit=limit)


def _describe_ties(ties: list["Tie"]) -> Iterator[str]:
    if ties:
        yield "strength    sent  received  person"
    for tie in ties:
        yield f"{tie.strength:8.2f}  {tie.sent:6.0f}  {tie.received:8.0f}  {tie.person}"


@click.command("ties")
@click.argument("person")
@limit_option
@offset_option
@answering(_describe_ties)
def ties_command(client: "Client", person: str, **paging: int) -> list["Tie"]:
    """Show a person's contacts, strongest first."""
    return client.ties(person, **paging)


@click.command("who")
@click.argument("words", nargs=-1)
@output.topic_option
@click.option("--near", metavar="PERSON", help="Favour those close to this person; show the path.")
@click.option("--since", metavar="DATE", help="Count only words used since, such as 2024-03-01.")
@click.option("--role", help="Only this role: employee, manager or executive.")
@click.option("--domain", help="Only addresses in this domain.")
@click.option("--among", metavar="PERSON", multiple=True, help="Only these people; repeat it.")
@output.limit_option
@output.offset_option
@output.answering(output.describe_matches)
def who_command(
    client: "Client", words: tuple[str, ...], topic: int | None, among: tuple[str, ...], **rest: Any
) -> list["Match"]:
    """Find who is interested in a subject, and say why.

    WORDS are a word, a phrase or a whole message; `-` reads them from standard input.
    """
    from tiecast.queries.outline import either

    text = click.open_file("-", errors="replace").read() if words == ("-",) else " ".join(words)
    about = either(text, topic)
    if about is None:
        raise click.UsageError("Give some words, or --topic.")
    matches = client.who(about, among=among or None, **rest)
    if not matches and isinstance(about, str) and is_for_people(as_json=False):
        hint = (
            "A word finds those who used it in public, or in several messages with several people."
        )
        click.echo(hint, err=True)
    return matches


@click.command("similar")
@click.argument("person")
@limit_option
@offset_option
@answering(describe_matches)
def similar_command(client: "Client", person: str, **paging: int) -> list["Match"]:
    """Find people with like interests."""
    return client.similar(person, **paging)


def _describe_recommend(items: "Recommendations") -> Iterator[str]:
    for item in items:
        yield f"{item.score:7.3g}  {item.kind}  {item.title}  {item.address}"
        yield f"{'':9}{'; '.join(reason.text for reason in item.reasons)}"


@click.command("recommend")
@click.argument("person")
@click.option("--since", type=click.DateTime(), metavar="DATE", help="Only what is as new, in UTC.")
@click.option("--kind", type=click.Choice(["page", "file", "thread"]), help="Only this kind.")
@click.option("--exclude", multiple=True, metavar="ADDRESS", help="An item to leave out.")
@limit_option
@offset_option
@answering(_describe_recommend)
def recommend_command(client: "Client", person: str, **options: Any) -> "Recommendations":
    """Suggest public pages, files and threads that a person has not seen."""
    items = client.recommend(person, **options)
    if items.cause:
        click.echo(items.cause, err=True)
    return items


def _describe_rank(texts: list["RankedText"]) -> Iterator[str]:
    for one in texts:
        keywords = f"  ({', '.join(one.keywords)})" if one.keywords else ""
        copies = f"  (and {len(one.copies)} like it)" if one.copies else ""
        yield f"{one.score:6.3f}  {one.text}{keywords}{copies}"


@click.command("rank")
@click.argument("person")
@click.argument("texts", nargs=-1)
@click.option("--fold", is_flag=True, help="Show only the best of each set of near-copies.")
@answering(_describe_rank)
def rank_command(
    client: "Client", person: str, texts: tuple[str, ...], fold: bool
) -> list["RankedText"]:
    """Order your own texts for a person.

    Without TEXTS, each line of standard input is one.
    """
    lines = texts or [line.rstrip("\r\n") for line in click.open_file("-", errors="replace")]
    if client.person(person) is None:
        click.echo(printable(f"{person} is not known, so this is the popular order."), err=True)
    return client.rank(person, lines, fold=fold)


def _describe_topics(topics: list["Topic"]) -> Iterator[str]:
    return (f"{one.topic:4}  {', '.join(one.keywords[:10])}" for one in topics)


@click.command("topics")
@click.option("--limit", default=2_000, show_default=True, help="How many to show.")
@offset_option
@click.option("--hidden", is_flag=True, help="Also list those that an operator hid.")
@answering(_describe_topics)
def topics_command(client: "Client", hidden: bool, **paging: int) -> list["Topic"]:
    """List the topics, with their numbers and keywords."""
    return client.topics(hidden=hidden, **paging)


# The method of the tag client that answers each question, and the words that follow the question.
_QUESTIONS = {
    "topics": ("topics", "[TAG]"),
    "trending": ("trending", ""),
    "popular": ("popular", ""),
    "search": ("search", "PREFIX"),
    "related": ("related", "TAG"),
    "users": ("users", "TAG..."),
    "urls": ("urls", "TAG..."),
    "user-topics": ("topics_of_user", "PERSON"),
    "user-urls": ("urls_of_user", "PERSON"),
    "url-topics": ("topics_of_url", "URL"),
}
_WORD_COUNTS = {"": (0,), "[TAG]": (0, 1)}
_NAME_FIELDS = ("tags", "tag", "user", "url")


def _describe_tags(entries: list[msgspec.Struct]) -> Iterator[str]:
    """A column for each number, and then the name.

    >>> from tiecast.queries.tags import RelatedTag, SavedUrl, TopicPosts
    >>> list(_describe_tags([RelatedTag("soup", 1200, 0.25)]))
    ['     posts       share  tag', '     1,200       25.0%  soup']
    >>> entries = SavedUrl("x.org", 1e9), TopicPosts(("a", "b"), 3)
    >>> [list(_describe_tags([one]))[1] for one in entries]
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


@click.command("tags")
@click.argument("question", type=click.Choice(_QUESTIONS), default="topics", metavar="[QUESTION]")
@click.argument("words", nargs=-1)
@limit_option
@offset_option
@click.option("--all", "whole", is_flag=True, help="Show the whole answer.")
@answering(_describe_tags)
def tags_command(
    client: "Client", question: str, words: tuple[str, ...], limit: int, offset: int, whole: bool
) -> Any:
    """Ask about tags, and the topics that they form.

    \b
    topics [TAG]        all topics, or those with a tag, by support (the default)
    trending            topics with more posts this week than usual
    popular             tags, by their posts
    search PREFIX       tags that start so, by their posts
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


@click.command("watch")
@click.argument("people", nargs=-1)
@click.option("--json", "as_json", is_flag=True, help="Print JSON Lines, as when piped.")
@click.option("--count", type=click.IntRange(1), help="Stop after this many changes.")
@with_settings
def watch_command(
    settings: Settings, people: tuple[str, ...], as_json: bool, count: int | None
) -> None:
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


COMMANDS = [
    lookup_command,
    names_command,
    why_command,
    ties_command,
    who_command,
    similar_command,
    recommend_command,
    rank_command,
    topics_command,
    tags_command,
    watch_command,
]
