"""A Slack export as `chat` events.

An export lists its people in users.json and its conversations in four more files. Each
conversation is a folder, with a file of messages for each day.
"""

import re
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path
from typing import Annotated, NamedTuple

import msgspec

from tiecast.streams.importers.blocks import read_blocks
from tiecast.streams.importers.source import Fields, Records, Source, filled

_CONVERSATION_FILES = ("channels.json", "groups.json", "dms.json", "mpims.json")
_DAY_FILE = re.compile(r"\d{4}-\d\d-\d\d\.json")
_WRITTEN_BY_PEOPLE = (None, "thread_broadcast", "file_share", "me_message")
_MENTION = re.compile(r"<@(\w+)")
_LINK = re.compile(r"<(?:https?|mailto):[^<>|]*+(?:\|([^<>]*+))?>")

Timestamp = Annotated[str, msgspec.Meta(pattern=r"^[0-9]{1,11}(\.[0-9]{1,9})?$")]


class _Details(msgspec.Struct, frozen=True):
    email: str | None = None
    real_name: str | None = None


class _User(msgspec.Struct):
    id: str
    name: str = ""
    is_bot: bool = False
    updated: int = 0
    profile: _Details = _Details()

    @property
    def person(self) -> str:
        """The address, where the export has it, makes one person of their chat and their mail."""
        return self.profile.email or self.name or self.id

    @property
    def is_person(self) -> bool:
        return not self.is_bot and self.id != "USLACKBOT"


class _Listed(msgspec.Struct):
    id: str
    name: str | None = None
    members: list[str] = []
    is_private: bool = False


class _Message(msgspec.Struct):
    ts: Timestamp
    user: str | None = None
    text: str | None = None
    subtype: str | None = None
    bot_id: str | None = None
    thread_ts: Timestamp | None = None
    parent_user_id: str | None = None


class _Conversation(NamedTuple):
    id: str
    addressed: list[str]  # a direct message is to its members, a channel's post to nobody
    is_open: bool


def export_folder(file: Path) -> Path | None:
    """The Slack export to which a file belongs."""
    if _DAY_FILE.fullmatch(file.name):
        folder = file.absolute().parent.parent
    elif file.name in ("users.json", *_CONVERSATION_FILES):
        folder = file.absolute().parent
    else:
        return None
    listed = any((folder / name).is_file() for name in _CONVERSATION_FILES)
    return folder if listed and (folder / "users.json").is_file() else None


class SlackExport:
    def __init__(self, folder: Path, first: Source) -> None:
        self._folder, self._options, self._summary = folder, first.options, first.summary

    def read(self, source: Source) -> Records:
        if source.path.name == "users.json":
            yield from self._names(source)
        elif source.path.name not in _CONVERSATION_FILES:
            name = source.path.absolute().parent.name
            conversation = self._conversations.get(name, _Conversation(name, [], False))
            for place, message in enumerate(source.json(list[_Message], "a day of Slack"), 1):
                for event in self._events(source, place, conversation, message):
                    yield place, event

    def _source(self, name: str) -> Source:
        path = self._folder / name
        return Source(path, read_blocks(path), self._options, self._summary)

    @cached_property
    def _users(self) -> dict[str, _User]:
        users = self._source("users.json").json(list[_User], "beside a usable users.json")
        return {user.id: user for user in users}

    @cached_property
    def _conversations(self) -> dict[str, _Conversation]:
        found = {}
        for name in _CONVERSATION_FILES:
            if (self._folder / name).is_file():
                for one in self._source(name).json(list[_Listed], f"beside a usable {name}"):
                    addressed = one.members if name in ("dms.json", "mpims.json") else []
                    is_open = name == "channels.json" and not one.is_private
                    found[one.name or one.id] = _Conversation(one.id, addressed, is_open)
        return found

    def _names(self, source: Source) -> Records:
        for place, user in enumerate(self._users.values(), 1):
            if user.is_person and not user.profile.email:
                remedy = "an alias joins each to their mail"
                source.summary.note(source.at(place), "known by a Slack name alone", remedy)
            if user.is_person and (name := user.profile.real_name):
                time = user.updated or source.modified
                yield place, {"type": "profile", "time": time, "user": user.person, "name": name}

    def _person(self, user_id: str | None) -> str | None:
        """Guests from other workspaces are not listed, and are known by their ids."""
        user = self._users.get(user_id or "", _User(user_id or ""))
        return user.person if user_id and user.is_person else None

    def _events(
        self, source: Source, place: int, conversation: _Conversation, message: _Message
    ) -> Iterator[Fields]:
        sender = self._person(message.user)
        if not sender or message.bot_id or message.subtype not in _WRITTEN_BY_PEOPLE:
            source.summary.skip(source.at(place), "a bot's message or a notice")
            return
        if conversation.is_open and not source.options.public:
            remedy = "if everyone may see them, add --public"
            source.summary.note(source.at(place), "in open channels, kept private", remedy)
        text = message.text or ""
        ids = {*conversation.addressed, *filter(self._users.__contains__, _MENTION.findall(text))}
        if conversation.addressed:  # someone who is named in a direct message does not get it
            ids.intersection_update(conversation.addressed)
        answered = self._person(message.parent_user_id)
        root = message.thread_ts or message.ts
        yield {
            "type": "chat",
            "time": float(message.ts),
            "id": f"{conversation.id}/{message.ts}",
            "sender": sender,
            "recipients": sorted(set(filter(None, map(self._person, ids))) - {sender}),
            **filled(
                text=source.shortened(place, _LINK.sub(r"\1", text)),
                public=(conversation.is_open and source.options.public) or None,
                replies_to=answered if answered != sender else None,
                thread=f"https://slack.com/archives/{conversation.id}/p{root.replace('.', '')}",
            ),
        }
