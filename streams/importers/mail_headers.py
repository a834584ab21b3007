"""What a message's headers say: who, when, and whether a person wrote it."""

import re
from collections.abc import Mapping

from tiecast.streams.identity import is_left_out
from tiecast.streams.importers.times import mail_time

_DISPLAY_TEXT = re.compile(r'"(?:[^"\\]|\\.){0,998}+"(?!@)|\([^()]*+\)')
_ADDRESS = re.compile(r"(?<![^\s<>:])[^\s<>:@]++@[^\s<>?]++")
_LIST_ADDRESS_HEADERS = ("list-post", "x-mailing-list", "x-beenthere")
_CAMPAIGN_HEADERS = frozenset({"list-unsubscribe", "list-id", "x-campaign", "x-campaignid"})
_ROBOT_HEADERS = frozenset({"x-autoreply", "x-autorespond", "x-cron-env", "x-failed-recipients"})
_UNWANTED_LABELS = frozenset({"spam", "junk", "junk e-mail", "junk email", "category promotions"})
_DRAFT_LABELS = frozenset({"draft", "drafts"})
_THUNDERBIRD_EXPUNGED = re.compile(r"[0-9a-f]{3}[89a-f]")


def addresses(header: str) -> list[str]:
    """Every address, through groups, Outlook's semicolons and an archive's " at ".

    Strict parsers give up on a whole header for one such slip.

    >>> addresses('Team: a@x.org, "Lee, B@home" <B@x.org>;, c at x.org (Cy); Ray, D <d@x.org>')
    ['a@x.org', 'b@x.org', 'c@x.org', 'd@x.org']
    """
    found = []
    for entry in _DISPLAY_TEXT.sub(" ", header.lower()).replace(";", ",").split(","):
        if "@" not in entry and "." in entry.partition(" at ")[2]:
            entry = entry.replace(" at ", "@")
        if candidates := _ADDRESS.findall(entry):
            found.append(candidates[-1].strip("'"))
    return found


class Headers:
    """Decoded headers by lower-case name. `folder` counts as one more Gmail label."""

    def __init__(self, headers: Mapping[str, list[str]], folder: str) -> None:
        self._values = {name.lower(): values for name, values in headers.items()}
        self.labels = {folder, *map(str.strip, self["x-gmail-labels"].lower().split(","))}

    def __getitem__(self, name: str) -> str:
        return values[0].strip() if (values := self._values.get(name)) else ""

    def people(self, *names: str) -> list[str]:
        values = [value for name in names for value in self._values.get(name, ())]
        return list(dict.fromkeys(addresses(",".join(values)))) if values else []

    def lists(self) -> list[str]:
        """The addresses of the discussion list that carried the message. A newsletter has none."""
        return [] if self["list-post"].startswith("NO") else self.people(*_LIST_ADDRESS_HEADERS)

    def sender(self, lists: list[str]) -> str | None:
        senders = self.people("from") or self.people("sender")
        if senders and senders[0] in lists:  # the list put its own address there, for DMARC
            authors = self.people("x-original-from", "x-original-sender", "reply-to", "cc")
            senders = [author for author in authors if author not in lists]
        return senders[0] if senders else None

    def parent(self) -> str:
        """The id of the message that this one answers."""
        return message_id(self["in-reply-to"] or self["references"])

    def time(self, envelope: str) -> int | None:
        """When it was written, else delivered, else filed in the mbox."""
        return (
            mail_time(self["date"])
            or mail_time(self["received"].rpartition(";")[2])
            or mail_time(envelope)
        )

    def reason_to_skip(self) -> str | None:
        if self.labels & _DRAFT_LABELS or self["x-unsent"] == "1":
            return "a draft"
        if _THUNDERBIRD_EXPUNGED.fullmatch(self["x-mozilla-status"]):
            return "deleted in Thunderbird"
        return None

    def is_bulk(self, sender: str, *, discussion: bool) -> bool:
        """Spam and automatic mail always; mail to many unless they can answer on the list."""
        precedence = self["precedence"].lower()
        if (
            self.labels & _UNWANTED_LABELS
            or (self["x-spam-flag"] or self["x-spam-status"]).lower().startswith("yes")
            or self["auto-submitted"].lower() not in ("", "no")
            or precedence in ("junk", "auto_reply")
            or self["content-type"].lower().startswith("multipart/report")
            or not _ROBOT_HEADERS.isdisjoint(self._values)
            or is_left_out(sender, (), keep_automatic=False)
        ):
            return True
        to_many = precedence in ("bulk", "list") or not _CAMPAIGN_HEADERS.isdisjoint(self._values)
        return to_many and not discussion


def message_id(header: str) -> str:
    """The last id in a header, without its brackets.

    >>> message_id("<1@x.org> <2@x.org> (Ann's message)")
    '2@x.org'
    """
    return header.rpartition("<")[2].partition(">")[0].strip()
