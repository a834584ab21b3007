"""Bookmarks from the HTML that browsers and services export, Pinboard's JSON, and lists of URLs."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

import msgspec

from tiecast.errors import InvalidEventError
from tiecast.models.names import normalise_label
from tiecast.models.privacy.urls import clean_url
from tiecast.models.text.markup import unescaped
from tiecast.streams.events import MAX_NAME_LENGTH, MAX_TAGS
from tiecast.streams.importers.source import (
    FOLDER_NAMES,
    MAX_TEXT_LENGTH,
    Fields,
    Records,
    Source,
    filled,
    tidy,
)

WEB_PAGE = re.compile(r"(?:https?|ftp)://", re.IGNORECASE)

# The format only resembles HTML: descriptions hold any "<", and URLs a bare "&". An HTML parser
# would lose every link after a description that names the script tag.
_ELEMENT = re.compile(
    r'<(/?(?:a|h3|dl|dt|dd|li))(?=[\s>])((?:[^<>"]++|"[^"]*+"){0,60}+)>|<a\s++href', re.IGNORECASE
)
_ATTRIBUTE = re.compile(r"""(?<![\w-])([\w-]++)\s?=\s?(?:"([^"]*+)"|'([^']*+)'|(\S*+))""")
_REFERENCE = re.compile(r"&#?\w{1,32}+;")
_FORMATTING = re.compile(r"</?(?:p|br|hr|b|i|em|strong|ul|ol|body|html) ?/?>", re.IGNORECASE)
_BUILT_IN_ATTRIBUTES = frozenset({"personal_toolbar_folder", "unfiled_bookmarks_folder"})


@dataclass
class Link:
    """A bookmark as any of the formats has it."""

    place: int
    user: str
    url: str
    time: str = ""
    shared: bool | None = None  # where the export says
    tags: list[str] = field(default_factory=list)
    title: str = ""
    text: str = ""

    def event(self, source: Source) -> Fields:
        """Empty for what is no web page. Raises InvalidEventError for an unclear date."""
        place = source.at(self.place)
        if not WEB_PAGE.match(url := self.url.strip()):
            source.summary.skip(place, "not a web page")
            return {}
        time = source.time(self.place, "" if self.time == "0" else self.time)
        event = {"type": "bookmark", "time": time, "user": self.user, "url": clean_url(url)}
        if self.shared is False:
            # The event withdraws an earlier public one, and has no need of the content.
            source.summary.note(place, "marked private, which count for nothing")
            return {**event, "public": False}
        labels = (normalise_label(tidy(tag[:MAX_NAME_LENGTH])) for tag in self.tags)
        tags = list(dict.fromkeys(filter(None, labels)))
        if len(tags) > MAX_TAGS:
            source.summary.note(place, f"with tags cut at {MAX_TAGS}")
        # A browser titles a page by its URL, secrets and all, where it has no title.
        title = "" if WEB_PAGE.match(self.title.strip()) else tidy(self.title)
        text = source.shortened(self.place, self.text)
        visibility = {"public": True} if self.shared else source.visibility(self.place)
        return event | filled(tags=tags[:MAX_TAGS], title=title, text=text) | visibility


def folder_tags(name: str) -> list[str]:
    """
    >>> folder_tags("Oil, Gas"), folder_tags("Other Bookmarks"), folder_tags("Imported from Opera")
    (['oil', ' gas'], [], [])
    """
    name = tidy(name).lower()
    if name in FOLDER_NAMES["bookmark_folders"] or name.startswith("imported from "):
        return []
    return name.split(",")


def read_bookmark_html(source: Source) -> Records:
    return _events(source, _netscape_links(source, source.owner()))


def _netscape_links(source: Source, user: str) -> Iterator[Link]:
    """H3 names the folder that the next DL opens, and DD describes the link or folder before it."""
    elements = list(_elements(source))
    # Some services separate tags by spaces. Firefox, which dates changes, has tags of two words.
    spaced = not any("," in one.get("tags", "") or "last_modified" in one for *_, one in elements)
    folders: list[list[str]] = []
    heading, link, describing = "", None, False
    for line, name, text, attributes in elements:
        if link and (name == "dd" or (describing and name in ("a", "/a"))):
            describing = True
            if len(link.text) <= MAX_TEXT_LENGTH:
                link.text += text
        elif name == "a":
            if link:
                yield link
            tags = attributes.get("tags", "").split(None if spaced else ",")
            if spaced and len(tags) > 1:
                source.summary.note(source.at(line), "with tags split at spaces: none has a comma")
            private = attributes.get("private", "").lower()
            link = Link(
                line,
                user,
                attributes.get("href", ""),
                attributes.get("add_date") or attributes.get("time_added", ""),
                shared=private in ("0", "false", "no") if private else None,
                tags=tags + [tag for folder in folders[-MAX_TAGS:] for tag in folder[:MAX_TAGS]],
                title=text,
            )
        elif name != "/a":
            if link:
                yield link
                link, describing = None, False
            if name == "h3":
                heading = text if _BUILT_IN_ATTRIBUTES.isdisjoint(attributes) else ""
            elif name == "dl":
                folders.append(folder_tags(heading))
                heading = ""
            elif name == "/dl":
                del folders[-1:]
    if link:
        yield link


def _elements(source: Source) -> Iterator[tuple[int, str, str, dict[str, str]]]:
    """Each tag of the format: its line, its name, the text after it and its attributes."""
    before, *parts = _ELEMENT.split(source.text())
    line = before.count("\n") + 1
    for name, attributes, text in zip(parts[::3], parts[1::3], parts[2::3], strict=True):
        if name is None:
            source.summary.fault(source.at(line), "a link's tag or quote is never closed")
            name, attributes = "dt", ""
        values = {
            key.lower(): _plain("".join(value))
            for key, *value in _ATTRIBUTE.findall(attributes)
            if not key.lower().startswith("icon")
        }
        yield line, name.lower(), _plain(_FORMATTING.sub(" ", text)), values
        line += attributes.count("\n") + text.count("\n")


def _plain(text: str) -> str:
    return _REFERENCE.sub(lambda reference: unescaped(reference[0]), text)


class _Pin(msgspec.Struct):
    href: str
    time: str | int | None = None
    description: str | bool | None = None  # Pinboard writes false for a missing title
    extended: str | None = None
    shared: str | bool | None = None
    tags: str | list[str] | None = None


def read_pinboard(source: Source) -> Records:
    user, pins = source.owner(), source.json(list[_Pin], "a Pinboard export")
    return _events(source, (_pinned(number, user, pin) for number, pin in enumerate(pins, 1)))


def _pinned(number: int, user: str, pin: _Pin) -> Link:
    tags = pin.tags.split() if isinstance(pin.tags, str) else pin.tags or []
    return Link(
        number,
        user,
        pin.href,
        str(pin.time or ""),
        shared=None if pin.shared is None else str(pin.shared).strip().lower() in ("yes", "true"),
        tags=[tag for tag in tags if not tag.startswith(".")],  # Pinboard's private tags
        title=pin.description if isinstance(pin.description, str) else "",
        text=pin.extended or "",
    )


def read_url_list(source: Source) -> Records:
    user, lines = source.owner(), enumerate(source.text().split("\n"), 1)
    return _events(source, (Link(number, user, url) for number, url in lines if url.strip()))


def _events(source: Source, links: Iterable[Link]) -> Records:
    """A page in several folders is one bookmark with all their tags, and private if one is."""
    pages: dict[str, Link] = {}
    for link in links:
        if (first := pages.setdefault(link.url.strip(), link)) is not link:
            first.tags += link.tags
            first.title, first.text = first.title or link.title, first.text or link.text
            first.shared = False if link.shared is False else first.shared
    for link in pages.values():
        try:
            if event := link.event(source):
                yield link.place, event
        except InvalidEventError as error:
            source.summary.fault(source.at(link.place), str(error))
