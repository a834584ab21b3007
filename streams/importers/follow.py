"""New mail from an IMAP mailbox or a Maildir, as it arrives.

A mailbox is only ever read. Its place is saved after Kafka has taken the messages before it, so a
crash or a renumbered mailbox sends some again, and ingest knows them by their ids.
"""

import logging
import os
import ssl
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from datetime import UTC
from itertools import groupby
from pathlib import Path
from typing import Protocol
from urllib.parse import unquote, urlsplit

from imapclient import DRAFT, IMAPClient
from imapclient.exceptions import IMAPClientError

from tiecast.errors import BrokerError, InputError
from tiecast.streams.events import encode
from tiecast.streams.importers.blocks import read_blocks
from tiecast.streams.importers.mail import MailReader
from tiecast.streams.importers.mailboxes import MAX_MESSAGE_BYTES, RawMessage, one_message
from tiecast.streams.importers.source import ImportOptions, Source
from tiecast.streams.importers.state_files import replace_content, state_file
from tiecast.streams.importers.summary import ImportSummary

POLL_SECONDS = 1.0
_LONGEST_PAUSE_SECONDS = 60
_TIMEOUT_SECONDS = 60
_BATCH_MESSAGES = 25
_COARSEST_FILE_TIME_SECONDS = 2

_logger = logging.getLogger(__name__)

Batch = list[tuple[Path, int, RawMessage]]  # each message after where it is


class Inbox(Protocol):
    name: str

    def new_mail(self) -> Iterator[Batch]:
        """To ask for the next batch is to confirm the last. InputError may pass with time."""

    def close(self) -> None: ...


class ImapInbox:
    """One folder of an IMAP account. `imaps://` starts with TLS, and `imap://` needs STARTTLS."""

    def __init__(self, url: str, password: str, destination: str, *, from_start: bool) -> None:
        try:
            self._url = parts = urlsplit(url)
            self._port = parts.port or (993 if parts.scheme == "imaps" else 143)
        except ValueError:
            raise InputError("write the mailbox as imaps://USER@HOST:PORT/FOLDER") from None
        if parts.password is not None:
            raise InputError("others can see a password in a URL; set TIECAST_IMAP_PASSWORD")
        if not (parts.username and parts.hostname):
            raise InputError(f"{url} lacks a user or host; write imaps://USER@HOST/FOLDER")
        self.name, self._password = url, password
        self._folder = unquote(parts.path.strip("/")) or "INBOX"
        account = (unquote(parts.username), parts.hostname, self._port)
        self._place_file = state_file("imap", *account, self._folder, destination)
        if from_start:
            self._place_file.unlink(missing_ok=True)
        self._client: IMAPClient | None = None
        self._validity = 0

    def new_mail(self) -> Iterator[Batch]:
        try:
            client = self._client or self._connect()
            saved = self._place_file.read_bytes() if self._place_file.exists() else b"0 0"
            validity, last = map(int, saved.split())
            last *= validity == self._validity  # otherwise the old numbers mean nothing
            client.noop()
            # The range always holds the newest message, even one below its start.
            uids = sorted(uid for uid in client.search(["UID", f"{last + 1}:*"]) if uid > last)
            for start in range(0, len(uids), _BATCH_MESSAGES):
                wanted = uids[start : start + _BATCH_MESSAGES]
                yield self._fetch(client, wanted)
                replace_content(self._place_file, b"%d %d" % (self._validity, wanted[-1]))
        except (IMAPClientError, OSError) as error:
            self.close()
            raise InputError(f"cannot read {self.name}: {error}{_advice(error)}") from None

    def close(self) -> None:
        client, self._client = self._client, None
        if client:
            with suppress(IMAPClientError, OSError):
                client.shutdown()

    def _connect(self) -> IMAPClient:
        context, implicit = ssl.create_default_context(), self._url.scheme == "imaps"
        self._client = client = IMAPClient(
            self._url.hostname,
            self._port,
            ssl=implicit,
            ssl_context=context,
            timeout=_TIMEOUT_SECONDS,
        )
        client.normalise_times = False
        if not implicit:
            client.starttls(context)
        client.login(unquote(self._url.username or ""), self._password)
        self._validity = client.select_folder(self._folder, readonly=True)[b"UIDVALIDITY"]
        return client

    def _fetch(self, client: IMAPClient, uids: list[int]) -> Batch:
        parts = ["FLAGS", "INTERNALDATE", f"BODY.PEEK[]<0.{MAX_MESSAGE_BYTES}>"]
        folder, batch = self._folder.lower().replace(".", "/").rpartition("/")[2], []
        for uid, got in sorted(client.fetch(uids, parts).items()):
            if content := got.get(b"BODY[]<0>"):  # not there if it was deleted meanwhile
                filed = got[b"INTERNALDATE"].astimezone(UTC).isoformat()
                label = "drafts" if DRAFT in got[b"FLAGS"] else folder
                batch.append((Path(self._folder), uid, RawMessage(content, label, filed)))
        return batch


def _advice(error: Exception) -> str:
    if isinstance(error, ssl.SSLCertVerificationError):
        return "; to trust your own authority, name its certificate in SSL_CERT_FILE"
    return ""


class MaildirInbox:
    """A Maildir with its folders. A message's name stays the same up to its colon."""

    def __init__(self, path: Path, destination: str, *, from_start: bool) -> None:
        self.name, self._path = str(path), path
        self._sent_file = state_file("maildir", str(path.resolve()), destination)
        if from_start:
            self._sent_file.unlink(missing_ok=True)
        self._sent_file.touch()
        self._sent = set(self._sent_file.read_bytes().split(b"\0"))
        self._listed: dict[Path, float] = {}

    def new_mail(self) -> Iterator[Batch]:
        try:
            if not (folders := list(_maildir_folders(self._path))):
                raise InputError(f"{self._path} is not a Maildir: it has no folders new and cur")
            for folder in folders:
                # Only a folder that has changed is listed, which a large one makes worth while.
                now, changed = time.time(), folder.stat().st_mtime
                if self._listed.get(folder) != changed:
                    yield from self._new_in(folder)
                    if now - changed > _COARSEST_FILE_TIME_SECONDS:
                        self._listed[folder] = changed
        except OSError as error:
            raise InputError(f"cannot read {error.filename}: {error.strerror}") from None

    def close(self) -> None:
        pass

    def _new_in(self, folder: Path) -> Iterator[Batch]:
        files = (file for file in sorted(folder.iterdir()) if not file.name.startswith("."))
        new = [file for file in files if _unique_name(file) not in self._sent and file.is_file()]
        for _, numbered in groupby(enumerate(new), lambda one: one[0] // _BATCH_MESSAGES):
            batch = [(file, 1, message) for _, file in numbered for message in _read(file)]
            yield batch
            names = [_unique_name(file) for file, _, _ in batch]
            self._sent.update(names)
            with self._sent_file.open("ab") as sent:
                sent.write(b"".join(b"\0" + name for name in names))


def _maildir_folders(path: Path) -> Iterator[Path]:
    if (path / "new").is_dir() and (path / "cur").is_dir():
        yield from (path / "new", path / "cur")
    for entry in sorted(path.iterdir()):
        if entry.name not in ("new", "cur", "tmp") and entry.is_dir() and not entry.is_symlink():
            yield from _maildir_folders(entry)


def _unique_name(file: Path) -> bytes:
    return os.fsencode(file.name.partition(":")[0])


def _read(file: Path) -> list[RawMessage]:
    """Nothing if a mail program has just renamed it. It is then found under its new name."""
    source = Source(file, read_blocks(file), ImportOptions(), ImportSummary())
    try:
        return [one._replace(filed=str(source.modified)) for one in one_message(source)]
    except (InputError, FileNotFoundError):
        if file.exists():
            raise
        return []


def follow(
    inboxes: Sequence[Inbox],
    deliver: Callable[[list[bytes]], None],
    options: ImportOptions,
    summary: ImportSummary,
    stop: threading.Event,
) -> None:
    """Run until stopped. An inbox that never answered is an error; one that did is waited for."""
    reader, working, pause = MailReader(), set(), POLL_SECONDS
    try:
        while not stop.is_set():
            failure = None
            for inbox in inboxes:
                try:
                    for batch in inbox.new_mail():
                        working.add(inbox)
                        deliver(list(_payloads(reader, batch, options, summary)))
                        if stop.is_set():
                            return
                    working.add(inbox)
                except (InputError, BrokerError) as error:
                    if inbox not in working:
                        raise
                    _logger.warning("%s; trying again", failure := error)
                    reader = MailReader()  # the names that it gave may not have arrived
            pause = min(2 * pause, _LONGEST_PAUSE_SECONDS) if failure else POLL_SECONDS
            stop.wait(pause)
    finally:
        for inbox in inboxes:
            inbox.close()


def _payloads(
    reader: MailReader, batch: Batch, options: ImportOptions, summary: ImportSummary
) -> Iterator[bytes]:
    for path, place, message in batch:
        source = Source(path, iter(()), options, summary)
        for payload in map(encode, reader.events(source, place, message)):
            if source.is_valid(place, payload):
                yield payload
