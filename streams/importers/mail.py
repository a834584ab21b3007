"""Mail as events."""

import sys
import time
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator

from fast_mail_parser import ParseError, PyLazyMimePart, parse_email_tree
from xxhash import xxh3_64_intdigest, xxh3_128_hexdigest

from tiecast.models.addresses import is_list_address, is_robot_address
from tiecast.models.text.markup import html_text
from tiecast.models.text.own_words import is_reply_subject
from tiecast.streams.events import MAX_LISTS, MAX_NAME_LENGTH
from tiecast.streams.importers.mail_headers import Headers, Mailbox, decode_words
from tiecast.streams.importers.mailboxes import RawMessage
from tiecast.streams.importers.source import Fields, Records, Source, decoded, filled

_LONGEST_THREAD = 200
_MOST_ENCODED_WORDS = 1_000
_EXPORT_ADDRESSES = "export the mail with Internet (SMTP) addresses"


class MailReader:
    """Reads any number of mailboxes.

    Some of what a message needs stands in others: who wrote its parent, which addresses are lists,
    what people call themselves. So that the order of files makes no difference, `everything` gives
    all the messages once beforehand, and their headers are noted.
    """

    def __init__(self, everything: Callable[[], Iterable[RawMessage]] = tuple) -> None:
        self._everything = everything
        self._lists: set[str] = set()
        self._messages: dict[int, tuple[str, str]] = {}  # the author and the oldest ancestor
        self._own_names: defaultdict[str, Counter[str]] = defaultdict(Counter)
        self._named: dict[str, str] = {}

    def read(self, source: Source, messages: Iterable[RawMessage]) -> Records:
        everything, self._everything = self._everything, tuple
        for headers in map(Headers, everything()):
            self._note(headers)
            # Only here: were lists learned on the way, a message that is sent twice could have
            # other recipients the second time, and so count twice.
            self._lists.update(headers.lists)
        for place, message in enumerate(messages, 1):
            for event in self.events(source, place, message):
                yield place, event

    def events(self, source: Source, place: int, message: RawMessage) -> Iterator[Fields]:
        """The message, after any new names in its headers."""
        headers, summary, where = Headers(message), source.summary, source.at(place)
        self._note(headers)
        if reason := headers.reason_to_skip():
            return summary.skip(where, reason)
        if not (sender := headers.sender):
            return summary.skip(where, "no sender's address", _EXPORT_ADDRESSES)
        try:
            text = source.shortened(place, _body(message.content))
        except ParseError:
            return summary.skip(where, "a damaged message")

        addressed = headers.mailboxes("to", "cc")
        addresses = dict.fromkeys(one.address for one in addressed if one.address)
        lists = {*headers.lists, *filter(self._is_list, addresses)}
        recipients = [address for address in addresses if address not in lists]
        chat = "chat" in headers.labels
        if chat and not recipients and source.options.user:
            recipients = [source.options.user]
        subject, written = decode_words(headers["subject"]), headers.time()
        identity = headers.message_id
        if not 0 < len(identity) <= MAX_NAME_LENGTH:
            parts = (identity, written, sender.address, subject, text)
            identity = xxh3_128_hexdigest(repr(parts).encode())
        seconds = written or source.undated(place)
        envelope = {"type": "chat" if chat else "email", "time": seconds, "id": identity}
        envelope["sender"] = sender.address
        event = {**envelope, "recipients": recipients, **filled(subject=subject, text=text)}

        if kind := headers.kind_of_bulk(sender, discussion=bool(lists)):
            summary.note(where, f"marked bulk, which counts for nothing: {kind}")
            # A sender among its own lists is no person, in the replies to it either.
            yield {**event, "bulk": True, **filled(lists=[sender.address] * sender.is_robot)}
            return None
        if not all(one.address for one in addressed):
            summary.note(where, "with recipients left out that have no address", _EXPORT_ADDRESSES)
        posted = not chat and (bool(lists) or headers.is_from_archive())
        if posted and not source.options.public:
            summary.note(where, "sent to lists, kept private", "for a public archive, add --public")
        elif source.options.public and not posted:
            summary.note(where, "not sent to a list, so private in spite of --public")

        if seconds <= time.time():  # a name from the future could never be replaced
            yield from self._names(sender, addressed, seconds)
        answered = self._answered(headers, subject)
        yield event | filled(
            public=(posted and source.options.public) or None,
            lists=sorted(lists)[:MAX_LISTS],
            replies_to=answered if answered != sender.address else None,
            thread=self._thread(headers, identity),
        )
        # Only the sender's copy has Bcc. In the event above it would make that copy count twice.
        blind = dict.fromkeys(one.address for one in headers.mailboxes("bcc") if one.address)
        if blind_copies := [a for a in blind if a not in addresses and not self._is_list(a)]:
            yield {**envelope, "recipients": blind_copies}
        return None

    def _note(self, headers: Headers) -> None:
        key = _key(headers.message_id)
        if (sender := headers.sender) and not (headers.message_id and key in self._messages):
            oldest = sys.intern(headers.ancestors[0]) if headers.ancestors else ""
            self._messages[key] = (sys.intern(sender.address), oldest)
            if _is_name(sender):
                self._own_names[sender.address][sender.name] += 1

    def _is_list(self, address: str) -> bool:
        return address in self._lists or is_list_address(address)

    def _answered(self, headers: Headers, subject: str) -> str | None:
        """The parent's author. Where the parent is missing, mail programs have put them first."""
        if not headers.ancestors:
            return None
        if parent := self._messages.get(_key(headers.ancestors[-1])):
            return parent[0]
        first = next((one.address for one in headers.mailboxes("to")), "")
        return first if is_reply_subject(subject) and not self._is_list(first) else None

    def _thread(self, headers: Headers, identity: str) -> str:
        """A hash of the first message's id, since an id often holds its writer's address."""
        root = headers.ancestors[0] if headers.ancestors else identity
        for _ in range(_LONGEST_THREAD):  # some programs name the parent alone
            if not (oldest := self._messages.get(_key(root), ("", ""))[1]):
                break
            root = oldest
        return f"thread:{_key(root):016x}"

    def _names(self, sender: Mailbox, addressed: list[Mailbox], seconds: int) -> Iterator[Fields]:
        """People's commonest names for themselves, and for those who never write, others'.

        What one person calls another in private, such as "Mum", is not taken.
        """
        given = addressed if len(addressed) > 1 else []
        for mailbox in (sender, *given):
            address, name = mailbox
            if address in self._own_names:
                if mailbox is not sender:
                    continue
                name = min(self._own_names[address].items(), key=lambda use: (-use[1], use[0]))[0]
            elif address in self._named or " " not in name or not _is_name(mailbox):
                continue
            if self._named.get(address) != name:
                self._named[address] = name
                if not (self._is_list(address) or is_robot_address(address)):
                    yield {"type": "profile", "time": seconds, "user": address, "name": name}


def _key(message_id: str) -> int:
    return xxh3_64_intdigest(message_id.encode())


def _is_name(mailbox: Mailbox) -> bool:
    return bool(mailbox.address and mailbox.name) and "@" not in mailbox.name


def _body(content: bytes) -> str:
    """The plain text, else the HTML without its markup."""
    # The parser's time grows with the square of the encoded words that one line opens.
    if content.count(b"=?") > _MOST_ENCODED_WORDS and any(
        line.count(b"=?") > _MOST_ENCODED_WORDS for line in content.split(b"\n")
    ):
        raise ParseError
    parts = list(_inline_parts(parse_email_tree(content, mode="lazy")))
    text = "\n".join(_text(part) for part in parts if part.content_type == "text/plain")
    if not text or text.isspace():
        pages = (_text(part) for part in parts if part.content_type == "text/html")
        text = html_text("\n".join(pages), message=True)
    return text.replace("\r\n", "\n")


def _inline_parts(part: PyLazyMimePart) -> Iterator[PyLazyMimePart]:
    """A part with a file name is an attachment, even where it is to be shown inline."""
    if part.content_type.startswith("multipart/") and part.children:
        for child in part.children:
            if not child.filename:
                yield from _inline_parts(child)
    elif (part.disposition or "").lower() != "attachment":
        yield part


def _text(part: PyLazyMimePart) -> str:
    kinds = (values[0] for name, values in part.headers.items() if name.lower() == "content-type")
    return decoded(part.content or b"", label=next(kinds, "").encode())
