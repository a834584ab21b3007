"""What ingest leaves out of valid events: each cause, with its remedy."""

from collections.abc import Mapping

from tiecast.state.store_settings import StoreSettings

# By the name of its count, which status shows too.
_OMISSIONS = {
    "bulk": (
        "messages marked `bulk` (spam, newsletters, automatic mail)",
        "to count one, send it without that mark",
    ),
    "automatic": (
        "events of robots and lists, such as no-reply@",
        "the setting keep_automatic, or an alias, makes such an address a person",
    ),
    "outsider": ("events of people outside member_domains", "add their domain, or an alias"),
    "blocked": (
        "events of people who are excluded or forgotten",
        "`tiecast forget --undo NAME` lifts a block",
    ),
    "ties_only": ("the content of events of ties_only people", "that setting names them"),
    "not_volunteered": (
        "the content of events of people who have not volunteered",
        "a `preference` event volunteers, for what arrives after it",
    ),
    "not_public": (
        "bookmarks and files that are not public",
        "mark one `personal` to let it shape its owner's interests",
    ),
    "wide": (
        "the ties of messages with over {settings.max_recipients} recipients",
        "their words and replies count; max_recipients sets the limit",
    ),
    "sensitive": (
        "the words of private documents that tell of a sensitive subject or a credential",
        "the setting allow_sensitive lets a group of subjects through",
    ),
    "wordless": (
        "messages with no words of their own, once quotes, names and stop words are gone",
        "`tiecast import --terms` shows what is kept",
    ),
    "lists": (
        "addresses taken for mailing lists or robots",
        "one is a person once it writes, or has a `role` in a `profile` event",
    ),
}


def describe(counts: Mapping[str, int], settings: StoreSettings) -> list[str]:
    """A line for each cause that occurred, the commonest first.

    >>> describe({"applied": 9, "outsider": 2, "bulk": 0}, StoreSettings())
    ['left out 2: events of people outside member_domains; add their domain, or an alias']
    """
    found = sorted((one for one in _OMISSIONS if counts.get(one)), key=lambda one: -counts[one])
    return [
        f"left out {counts[cause]:,}: " + "; ".join(_OMISSIONS[cause]).format(settings=settings)
        for cause in found
    ]
