"""Mail and chat: content for the sender alone, and a tie to each recipient.

A wide message, with more than `max_recipients`, says little about who knows whom. It is a tie
only to the person whom it answers.
"""

from collections import defaultdict
from itertools import chain

import numpy as np
from numpy.typing import NDArray

from tiecast.models.messages import ReadMessage
from tiecast.models.own import MAIL
from tiecast.models.text.bags import Bags
from tiecast.models.text.lexicon import Document
from tiecast.models.text.own_words import bare_subject, is_reply_subject
from tiecast.state.messages import MOST_RECIPIENTS, StoredMessage, add_messages
from tiecast.state.people import enrol
from tiecast.streams.catalogue.threads import merge_threads
from tiecast.streams.events import Message
from tiecast.streams.ingest.content import read_content
from tiecast.streams.ingest.merge import Merge, WrittenMail

Readable = tuple[Message, ReadMessage]
Threads = tuple[list[ReadMessage], Bags]


def merge_messages(merge: Merge, events: list[tuple[Message, int]]) -> Threads | None:
    """Do all that needs nothing from the store, and return what `store_threads` takes."""
    readable = _add_ties(merge, events)
    if not readable:
        return None
    documents = [Document(one.subject, one.text, one.terms, True) for one, _ in readable]
    private = [not one.public for one, _ in readable]
    bags, sensitive = read_content(merge.sums.lexicon, merge.identities, documents, private)
    subjects, has_subject, sensitive_subject = _read_subjects(merge, readable)
    sensitive |= sensitive_subject
    merge.counts["sensitive"] += int(sensitive.sum())
    merge.counts["wordless"] += int((~sensitive & (bags.sizes == 0)).sum())

    kept = np.flatnonzero(~sensitive & ((bags.sizes > 0) | has_subject)).tolist()
    messages, bags = [readable[at][1] for at in kept], bags.take(kept)
    packed = bags.pack()
    _keep_for_keywords(merge, messages, packed, [subjects[at] for at in kept])
    _add_content(merge, messages, bags, packed)
    return messages, bags


def store_threads(merge: Merge, messages: list[ReadMessage], bags: Bags) -> None:
    if any(message.thread for message in messages):
        merge.changes.threads += merge_threads(merge.transaction, messages, bags)


def _add_ties(merge: Merge, events: list[tuple[Message, int]]) -> list[Readable]:
    identities, counts = merge.identities, merge.counts
    most_recipients = merge.transaction.settings.max_recipients

    def people(names: list[str], sender: str) -> list[str]:
        return [one for one in map(identities.__getitem__, names) if one and one != sender]

    readable = []
    for event, fingerprint in events:
        names, lists = event.recipients, event.lists
        if event.bulk:
            counts["bulk"] += 1
            continue
        if lists and event.sender in lists:
            counts.update(("ignored", "automatic"))
            continue
        if (sender := identities[event.sender]) is None:
            merge.leave_out(event.sender)
            continue
        if lists:
            names = [name for name in names if name not in lists]
        if wide := len(names) > most_recipients:
            counts["wide"] += 1
        answered = [event.replies_to] if event.replies_to else []
        if answered and answered[0] not in names:
            names = names + answered
        # One tie for each address, so that joining two later gives what an alias would have.
        others = people(answered if wide else names, sender)
        merge.add_ties(sender, others, merge.sums.day(event.seconds))
        if (event.text or event.subject or event.terms) and merge.may_read(sender):
            recipients = tied = sorted(set(others))
            if wide:
                recipients = sorted(set(people(names, sender)))
            public = bool(event.public)
            reply = bool(answered or (event.subject and is_reply_subject(event.subject)))
            message = ReadMessage(
                sender, recipients, tied, event.seconds, fingerprint, public, reply
            )
            if public and event.thread:
                message.thread, message.subject = event.thread, event.subject
            readable.append((event, message))
    return readable


def _read_subjects(
    merge: Merge, readable: list[Readable]
) -> tuple[list[bytes], NDArray[np.bool_], NDArray[np.bool_]]:
    """Each subject's packed words, whether it has any, and whether they were sensitive.

    A reply's subject is not its sender's content, but it shows what they answer. The messages of
    a thread share theirs, so each is read once.
    """
    numbers: dict[tuple[str | None, bool], int] = {}
    rows = [
        numbers.setdefault((event.subject, one.public), len(numbers)) for event, one in readable
    ]
    documents = [
        Document(subject and bare_subject(subject), message=True) for subject, _ in numbers
    ]
    private = [not public for _, public in numbers]
    bags, sensitive = read_content(merge.sums.lexicon, merge.identities, documents, private)
    packed = bags.pack()
    return [packed[row] for row in rows], bags.sizes[rows] > 0, sensitive[rows]


def _keep_for_keywords(
    merge: Merge, messages: list[ReadMessage], bags: list[bytes], subjects: list[bytes]
) -> None:
    # Nothing may be attributed to a ties-only person, not even what is written to them.
    addressed = set(chain.from_iterable(one.recipients for one in messages))
    unread = set(filter(merge.identities.is_ties_only, addressed))
    by_sender, untied = defaultdict(list), set()
    for one, bag, subject in zip(messages, bags, subjects, strict=True):
        recipients, wide = one.recipients, one.tied != one.recipients
        if unread:
            recipients = [name for name in recipients if name not in unread]
        if wide and len(recipients) <= MOST_RECIPIENTS:
            untied.update(recipients)
        facts = one.fingerprint >> 65, one.time, recipients, one.public, wide
        by_sender[one.sender].append(StoredMessage(*facts, bag, subject, one.reply))
    add_messages(merge.transaction, by_sender)
    enrol(merge.transaction, "all", untied)  # they have no tie, but may have keywords


def _add_content(
    merge: Merge, messages: list[ReadMessage], bags: Bags, packed: list[bytes]
) -> None:
    sums, worded = merge.sums, np.flatnonzero(bags.sizes).tolist()
    if written := [messages[at] for at in worded]:
        merge.mail = WrittenMail(
            messages=written,
            rows=[sums.row((one.sender, MAIL, sums.day(one.time))) for one in written],
            bags=[packed[at] for at in worded],
        )
        sums.enter_bags(merge.mail.rows, bags.take(worded), [not one.public for one in written])
