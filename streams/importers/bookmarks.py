"""Bookmarks from the HTML that browsers and Delicious export, and from Pinboard's JSON."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from html.parser import HTMLParser

import msgspec

from tiecast.errors import InvalidEventError
from tiecast.models.names import normalise_label
from tiecast.streams.events import MAX_TAGS
from tiecast.streams.importers.source import (
    MAX_LINE_BYTES,
    MAX_TEXT_LENGTH,
    Fields,
    Records,
    Source,
    UnusableFileError,
    filled,
    tidy,
)
from tiecast.streams.importers.times import written_time

_WEB_PAGE = re.compile(r"(?:https?|ftp)://", re.IGNORECASE)
# Exports leave "&" bare in URLs, where the parser would read "&copy=1" as a copyright sign.
_BARE_AMPERSAND = re.compile(r"&(?!#?\w+;)")
_BUILT_IN_ATTRIBUTES = frozenset({"personal_toolbar_folder", "unfiled_bookmarks_folder"})
_BUILT_IN_FOLDERS = re.compile(
    r"(?:other |mobile |unsorted )?(?:bookmarks|favou?rites)(?: bar| menu| toolbar)?|reading list"
    r"|imported(?: from .*)?|new folder|favoris|favoriten|favoritos|menu signets|lesezeichenmenü"
)


@dataclass
class Link:
    """A bookmark as any of the formats has it."""

    place: int
    user: str
    url: str
    time: str
    public: bool
    tags: list[str] = field(default_factory=list)
    title: str = ""
    text: str = ""

    def event(self, source: Source) -> Fields:
        """Raises InvalidEventError for a date that cannot be read."""
        time = source.undated(self.place) if self.time in ("", "0") else written_time(self.time)
        event = {"type": "bookmark", "time": time, "user": self.user, "url": self.url.strip()}
        if not self.public:
            # The event withdraws an earlier public one, and has no need of the content.
            source.summary.note(source.at(self.place), "marked private, which count for nothing")
            return {**event, "public": False}
        tags = list(dict.fromkeys(filter(None, (normalise_label(tidy(t)) for t in self.tags))))
        if len(tags) > MAX_TAGS:
            source.summary.note(source.at(self.place), f"with tags cut at {MAX_TAGS}")
        text = source.shortened(self.place, self.text)
        return event | filled(tags=tags[:MAX_TAGS], title=tidy(self.title), text=text, public=True)


def read_bookmark_html(source: Source) -> Records:
    parser = _NetscapeParser(source.owner())
    for passage in source.passages():
        # The parser raises AssertionError at a "<![" that it does not know.
        parser.feed(_BARE_AMPERSAND.sub("&amp;", passage).replace("<![", "&lt;!["))
        # The last link may yet get a description.
        yield from _events(source, parser.links[:-1])
        del parser.links[:-1]
        if len(parser.rawdata) > MAX_LINE_BYTES:
            break
    if parser.rawdata.startswith("<"):
        place = source.at(parser.getpos()[0])
        source.summary.fault(place, "a tag, quote or comment is never closed; the rest is unread")
    else:
        parser.close()
    yield from _events(source, parser.links)


class _Pin(msgspec.Struct):
    href: str
    time: str | int | None = None
    description: str | bool | None = None  # Pinboard writes false for a missing title
    extended: str | None = None
    shared: str | bool | None = "yes"
    tags: str | list[str] | None = None


def read_pinboard(source: Source) -> Records:
    try:
        pins = msgspec.json.decode(source.whole(), type=list[_Pin])
    except msgspec.DecodeError as error:
        raise UnusableFileError(
            f"a JSON array must be a Pinboard export ({error}); events go one to a line"
        ) from None
    user = source.owner()
    return _events(source, (_pinned(number, user, pin) for number, pin in enumerate(pins, 1)))


def _pinned(number: int, user: str, pin: _Pin) -> Link:
    tags = pin.tags.split() if isinstance(pin.tags, str) else pin.tags or []
    return Link(
        number,
        user,
        pin.href,
        str(pin.time or ""),
        public=pin.shared in ("yes", True),
        tags=[tag for tag in tags if not tag.startswith(".")],  # Pinboard's private tags
        title=pin.description if isinstance(pin.description, str) else "",
        text=pin.extended or "",
    )


def _events(source: Source, links: Iterable[Link]) -> Records:
    for link in links:
        if not _WEB_PAGE.match(link.url.strip()):
            source.summary.skip(source.at(link.place), "not a web page")
            continue
        try:
            yield link.place, link.event(source)
        except InvalidEventError as error:
            source.summary.fault(source.at(link.place), str(error))


class _NetscapeParser(HTMLParser):
    """H3 names the folder that the next DL opens, and DD describes the link or folder before it."""

    def __init__(self, user: str) -> None:
        super().__init__()
        self.links: list[Link] = []
        self._user = user
        self._folders: list[list[str]] = []
        self._heading = ""
        self._after_link = False
        self._reading = ""

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        if tag == "dd":
            self._reading = "text" if self._after_link else ""
        elif tag == "dt":
            self._reading, self._after_link = "", False
        elif tag == "h3":
            self._reading = "heading" if _BUILT_IN_ATTRIBUTES.isdisjoint(dict(attrs)) else ""
            self._heading = ""
        elif tag == "dl":
            name = tidy(self._heading).lower()
            self._folders.append([] if _BUILT_IN_FOLDERS.fullmatch(name) else name.split(","))
            self._reading = self._heading = ""
        elif tag == "a" and self._reading != "text":
            attributes = {name: value or "" for name, value in attrs}
            tags = attributes.get("tags", "").split(",")
            tags += [name for folder in self._folders[-MAX_TAGS:] for name in folder]
            url, time = attributes.get("href", ""), attributes.get("add_date", "")
            public = attributes.get("private", "").lower() in ("", "0", "false", "no")
            self.links.append(Link(self.getpos()[0], self._user, url, time, public, tags))
            self._reading, self._after_link = "title", True

    def handle_endtag(self, tag: str) -> None:
        if tag == "dl":
            del self._folders[-1:]
        if tag in ("dl", "h3") or (tag == "a" and self._reading == "title"):
            self._reading = ""

    def handle_data(self, data: str) -> None:
        if self._reading == "heading":
            self._heading += data
        elif self._reading == "title":
            self.links[-1].title += data
        elif self._reading == "text" and len(self.links[-1].text) <= MAX_TEXT_LENGTH:
            self.links[-1].text += data
