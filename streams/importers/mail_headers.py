"""What a message's headers say: who, when, and whether a person wrote it."""

import re
from functools import cached_property, lru_cache
from typing import NamedTuple

from fast_mail_parser import ParseError, parse_email

from tiecast.models.addresses import is_robot_address
from tiecast.streams.events import MAX_NAME_LENGTH
from tiecast.streams.importers.mailboxes import RawMessage
from tiecast.streams.importers.source import FOLDER_NAMES, decoded, tidy
from tiecast.streams.importers.times import mail_time

_END_OF_HEADERS = re.compile(rb"\n\r?\n")
_FIELD = re.compile(r"\n([!-9;-~]++)[ \t]?:(.*+)")
_MESSAGE_ID = re.compile(r"<([^<>]*+)>")

# Commas and "@" mean nothing within quotes, comments and encoded words (RFC 2047, section 6.2).
_QUOTED = r'"(?:[^"\\]++|\\.){0,30}+"'
_COMMENT = r"\((?:[^()]++|\([^()]*+\)){0,9}+\)"
_ENCODED = r"=\?[^?\s]{1,60}+\?[bqBQ]\?[^?]{0,998}+\?="
_ENTRY = re.compile(rf'(?:[^,;"(=]++|{_QUOTED}|{_COMMENT}|{_ENCODED}|["(=])++[,;]?')
_DISPLAY_TEXT = re.compile(rf"{_QUOTED}(?!@)|{_ENCODED}")
_COMMENTS = re.compile(_COMMENT)
_ADDRESS = re.compile(r"(?<![^\s<>:])[^\s<>:@]++@[^\s<>?]++")
# Pipermail writes "ann at x.org", and some archives blur that to "@nn @end|ng |rom x@org".
_ARCHIVED_ADDRESS = re.compile(r"([^\s<]++) (?:at (?=\S+\.)|@end\S{3} \S{4} |m@\S{5} \S{3} )(\S+)")
_LIST_IN_NAME = re.compile(r" (?:via|\(via) .*")
_ROBOT_NAME = re.compile(
    r"\b(?:test|build|ci|review|tracker|release)[ -](?:ro)?bot\b|\[bot\]", re.I
)
_MAX_ENTRY_LENGTH = 2_000
_MAX_DISPLAY_NAME_LENGTH = 100

_LIST_ADDRESS_HEADERS = ("list-post", "x-mailing-list", "x-beenthere")
_CAMPAIGN_HEADERS = frozenset({"list-unsubscribe", "list-id", "x-campaign", "x-campaignid"})
_ROBOT_HEADERS = frozenset({"x-autoreply", "x-autorespond", "x-cron-env", "x-failed-recipients"})
_THUNDERBIRD_EXPUNGED = re.compile(r"[0-9a-f]{3}[89a-f]")


class Mailbox(NamedTuple):
    address: str  # empty where the header gives only a name
    name: str

    @property
    def is_robot(self) -> bool:
        return _ROBOT_NAME.search(self.name) is not None


def mailboxes(header: str) -> list[Mailbox]:
    """Everyone in a header, through groups, Outlook's semicolons and an archive's " at ".

    Strict parsers give up on a whole header for one such slip.

    >>> for one in mailboxes('Team: a@x.org;, c at x.org (Cy); Ray, D <D@x.org>, Eve Moss'):
    ...     print(tuple(one))
    ('a@x.org', '')
    ('c@x.org', 'Cy')
    ('d@x.org', 'Ray, D')
    ('', 'Eve Moss')
    """
    found: list[Mailbox] = []
    surname = ""  # "Ray," may be the start of an unquoted "Ray, D <d@x.org>"
    for entry in _ENTRY.findall(header):
        people = _read_entry(entry[-_MAX_ENTRY_LENGTH:])
        if surname and people:
            address, name = people[0]
            if address and name:
                people = (Mailbox(address, f"{surname}, {name}"), *people[1:])
            else:
                found.append(Mailbox("", surname))
            surname = ""
        if entry[-1] == "," and people and not people[0].address:
            surname = people[0].name
        else:
            found += people
    return [*found, Mailbox("", surname)] if surname else found


@lru_cache(1 << 16)
def _read_entry(entry: str) -> tuple[Mailbox, ...]:
    entry = tidy(entry.rstrip(",;"))
    bare = _COMMENTS.sub("", _DISPLAY_TEXT.sub(" ", entry)).lower().strip()
    before, bracket, inside = bare.rpartition("<")
    if "@" not in inside and " at " not in inside:
        inside = bare
    if archived := _ARCHIVED_ADDRESS.match(inside.rstrip("> ")):
        addresses = [f"{archived[1]}@{archived[2]}"]
    else:
        addresses = [address.strip("'") for address in _ADDRESS.findall(inside)]
    if not addresses:
        is_group = bare.endswith(":") or "recipients" in before + bare.partition("/")[0]
        return () if is_group or not entry else (Mailbox("", _display_name(entry)),)
    if bracket:
        name = entry.rpartition("<")[0]
    else:
        name = comment[0][1:-1] if (comment := _COMMENTS.search(entry)) else ""
    name = _display_name(name) if len(addresses) == 1 else ""
    return tuple(Mailbox(one, name) for one in addresses if len(one) <= MAX_NAME_LENGTH)


def _display_name(phrase: str) -> str:
    if '"' not in phrase and "=?" not in phrase:
        phrase = phrase.rpartition(":")[2]  # after a group's label
    name = decode_words(phrase.strip(" \"'")).replace("\\", "").replace('"', "")
    return tidy(_LIST_IN_NAME.sub("", name)).strip("'")[:_MAX_DISPLAY_NAME_LENGTH]


def decode_words(value: str) -> str:
    """
    >>> decode_words("=?iso-8859-1?q?Caf=E9?= au lait")
    'Café au lait'
    """
    if "=?" not in value:
        return value
    try:
        return parse_email(
            f"Subject: {tidy(value[:_MAX_ENTRY_LENGTH])}\n\n".encode(), mode="metadata"
        ).subject
    except ParseError:
        return value


class Headers:
    """A message's headers by lower-case name, unfolded, with encoded words still encoded."""

    def __init__(self, message: RawMessage) -> None:
        self._message = message
        end = _END_OF_HEADERS.search(content := message.content)
        head = decoded(content[: end.start()] if end else content, label=content)
        self._values: dict[str, list[str]] = {}
        head = head.replace("\r", "").replace("\0", "").replace("\n ", " ").replace("\n\t", " ")
        for name, value in _FIELD.findall("\n" + head):
            self._values.setdefault(name.lower(), []).append(value.strip())

    def __getitem__(self, name: str) -> str:
        return values[0] if (values := self._values.get(name)) else ""

    def mailboxes(self, *names: str) -> list[Mailbox]:
        values = (value for name in names for value in self._values.get(name, ()))
        return [mailbox for value in values for mailbox in mailboxes(value)]

    @cached_property
    def labels(self) -> set[str]:
        """Gmail's labels, and the folder as one more."""
        labels = decode_words(self["x-gmail-labels"]).lower().split(",")
        return {self._message.folder, *(tidy(label.replace(":", " ")) for label in labels)}

    @cached_property
    def lists(self) -> list[str]:
        """The addresses of the discussion list that carried the message. A newsletter has none."""
        if self["list-post"].startswith("NO"):
            return []
        return [one.address for one in self.mailboxes(*_LIST_ADDRESS_HEADERS) if one.address]

    @cached_property
    def sender(self) -> Mailbox | None:
        senders = [one for one in self.mailboxes("from", "sender") if one.address]
        if senders and senders[0].address in self.lists:  # the list put itself there, for DMARC
            authors = self.mailboxes("x-original-from", "x-original-sender", "reply-to", "cc")
            senders = [one for one in authors if one.address not in ("", *self.lists)]
        return senders[0] if senders else None

    @cached_property
    def message_id(self) -> str:
        return self["message-id"].rpartition("<")[2].partition(">")[0].strip()

    @cached_property
    def ancestors(self) -> list[str]:
        """The ids of the thread's earlier messages, from its first to the one that this answers."""
        parent = _MESSAGE_ID.findall(self["in-reply-to"])[-1:] or self["in-reply-to"].split()[:1]
        ids = map(str.strip, _MESSAGE_ID.findall(self["references"]) + parent)
        return [one for one in ids if 0 < len(one) <= MAX_NAME_LENGTH]

    def time(self) -> int | None:
        """When it was written, else delivered, else filed in the mailbox."""
        return (
            mail_time(self["date"])
            or mail_time(self["received"].rpartition(";")[2])
            or mail_time(self._message.filed)
        )

    def is_from_archive(self) -> bool:
        """Pipermail's archives keep no sign of an addressee."""
        return self._values.keys().isdisjoint(("to", "cc", "bcc", "received", "delivered-to"))

    def reason_to_skip(self) -> str | None:
        if self.labels & FOLDER_NAMES["drafts"] or self["x-unsent"] == "1":
            return "a draft"
        if _THUNDERBIRD_EXPUNGED.fullmatch(self["x-mozilla-status"]):
            return "deleted in Thunderbird"
        return None

    def kind_of_bulk(self, sender: Mailbox, *, discussion: bool) -> str | None:
        """Spam and automatic mail always; mail to many unless they can answer on the list."""
        precedence = self["precedence"].lower()
        flagged = (self["x-spam-flag"] or self["x-spam-status"]).lower().startswith("yes")
        if flagged or self.labels & FOLDER_NAMES["junk"]:
            return "spam"
        if (
            self["auto-submitted"].lower() not in ("", "no")
            or precedence in ("junk", "auto_reply")
            or self["content-type"].lower().startswith("multipart/report")
            or not _ROBOT_HEADERS.isdisjoint(self._values)
            or is_robot_address(sender.address)
            or sender.is_robot
        ):
            return "automatic mail"
        to_many = precedence in ("bulk", "list") or not _CAMPAIGN_HEADERS.isdisjoint(self._values)
        if (to_many and not discussion) or any(map(_is_promotions, self.labels)):
            return "newsletters and promotions"
        return None


def _is_promotions(label: str) -> bool:
    category, _, name = label.partition(" ")
    return category in FOLDER_NAMES["categories"] and name in FOLDER_NAMES["promotions"]
