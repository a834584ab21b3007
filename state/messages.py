"""Each sender's latest messages, as bags of words: the evidence behind keywords.

`messages:<sender>` is a sorted set by time, cut to its latest entries, so it is bounded and does
not depend on the order of arrival. The larger the store, the fewer each sender keeps.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence

import msgspec

from tiecast.state.changelog import Changes
from tiecast.state.people import read_members
from tiecast.state.redis.store import Reader, Store
from tiecast.state.redis.transaction import Argument, Transaction

# An announcement to more people than this says little about any of them.
MOST_RECIPIENTS = 100
_LONGEST_WINDOW, _SHORTEST_WINDOW = 512, 64
_MESSAGES_FOR_LONGEST_WINDOW = 1_000_000
# Earlier than any event: in a change record, "all of this sender's messages".
EVER = -1e12


class StoredMessage(msgspec.Struct, array_like=True, gc=False):
    digest: int  # first, since Redis orders messages of one time by their bytes
    time: float
    recipients: list[str]  # people and mailing lists, sorted, without the sender
    public: bool
    wide: bool  # some recipient got no tie from it, so the ties cannot lead to it
    bag: bytes  # the sender's own words, packed
    subject: bytes  # the subject's words, packed, a reply's too; empty if it has none
    reply: bool = False


_encode = msgspec.msgpack.Encoder().encode
_decode = msgspec.msgpack.Decoder(StoredMessage).decode


def window_for(messages: int) -> int:
    """How many messages each sender keeps, in a store that has taken in so many.

    >>> [window_for(count) for count in (200_000, 1_500_000, 20_000_000)]
    [512, 256, 64]
    """
    halvings = (messages // _MESSAGES_FOR_LONGEST_WINDOW).bit_length()
    return max(_LONGEST_WINDOW >> halvings, _SHORTEST_WINDOW)


def read_window(store: Store) -> int:
    [count] = store.read([("GET", store.keys.private("messages-taken"))])
    return window_for(int(count or 0))


def add_messages(transaction: Transaction, sent: Mapping[str, Sequence[StoredMessage]]) -> None:
    """Add each sender's new messages. It watches nothing, so it causes no conflict."""
    if not sent:
        return
    keys = transaction.keys
    key = keys.private("messages", "")
    # A count that is out of date only keeps too many, and readers take the latest.
    window = read_window(transaction.store)
    untied: dict[str, set[str]] = defaultdict(set)
    touched = []
    for sender, messages in sent.items():
        members: list[Argument] = []
        for message in messages:
            if len(message.recipients) > MOST_RECIPIENTS:
                message = msgspec.structs.replace(message, recipients=[])
            if message.wide:
                untied[sender].update(message.recipients)
            members += repr(message.time), _encode(message)
        transaction.write("ZADD", key + sender, *members)
        transaction.write("ZREMRANGEBYRANK", key + sender, 0, -window - 1)
        touched.append((sender, min(message.time for message in messages)))
    _note_untied(transaction, untied)
    transaction.write("SADD", keys.private("senders"), *sent)
    transaction.write("INCRBY", keys.private("messages-taken"), sum(map(len, sent.values())))
    transaction.announce(Changes(messages=touched))


def read_senders(store: Store) -> list[str]:
    return read_members(store, store.keys.private("senders"))


def read_messages(
    reader: Reader, wanted: Iterable[tuple[str, float]], window: int = _LONGEST_WINDOW
) -> list[list[StoredMessage]]:
    """For each (sender, time), their messages from that time on, latest first."""
    key = reader.keys.private("messages", "")
    replies = reader.read(
        ("ZRANGE", key + sender, "+inf", repr(since), "BYSCORE", "REV", "LIMIT", 0, window)
        for sender, since in wanted
    )
    return [list(map(_decode, members)) for members in replies]


def trim_messages(transaction: Transaction, senders: Iterable[str], window: int) -> None:
    key = transaction.keys.private("messages", "")
    transaction.writes += [("ZREMRANGEBYRANK", key + one, 0, -window - 1) for one in senders]


def erase_messages(transaction: Transaction, person: str) -> None:
    """Remove what a person sent, and their name from what others sent."""
    _rename(transaction, person, None)


def move_messages(transaction: Transaction, alias: str, person: str) -> None:
    """Make an alias's messages, sent and received, the person's."""
    _rename(transaction, alias, person)


def _note_untied(transaction: Transaction, recipients: Mapping[str, Collection[str]]) -> None:
    """Who wrote to whom without a tie, both ways, so that either name can be found and erased."""
    keys, senders = transaction.keys, defaultdict(list)
    for sender, others in recipients.items():
        if others:
            transaction.write("SADD", keys.private("addressees", sender), *others)
        for other in others:
            senders[other].append(sender)
    key = keys.private("addressed", "")
    transaction.writes += [("SADD", key + one, *some) for one, some in senders.items()]


def _rename(transaction: Transaction, old: str, new: str | None) -> None:
    keys = transaction.keys
    tied, untied, addressees = (
        {name.decode() for name in names}
        for names in transaction.read(
            ("SMEMBERS", keys.private(one, old)) for one in ("heard", "addressed", "addressees")
        )
    )
    senders = sorted(tied | untied | {old})
    stored = read_messages(transaction, [(sender, EVER) for sender in senders])
    touched = {old: EVER}
    for sender, messages in zip(senders, stored, strict=True):
        owner = new if sender == old else sender
        for message in messages:
            if sender == old or old in message.recipients:
                transaction.write("ZREM", keys.private("messages", sender), _encode(message))
                if owner is not None:
                    renamed = {new if one == old else one for one in message.recipients}
                    message.recipients = sorted(one for one in renamed if one and one != owner)
                    member = repr(message.time), _encode(message)
                    transaction.write("ZADD", keys.private("messages", owner), *member)
                    touched[owner] = EVER
    transaction.writes += [("SREM", keys.private("addressees", one), old) for one in untied]
    transaction.writes += [("SREM", keys.private("addressed", one), old) for one in addressees]
    for kind in "messages", "addressed", "addressees":
        transaction.write("UNLINK", keys.private(kind, old))
    transaction.write("SREM", keys.private("senders"), old)
    if new is not None:
        _note_untied(transaction, {one: [new] for one in untied} | {new: addressees - {new}})
        if new in touched:
            transaction.write("SADD", keys.private("senders"), new)
    transaction.announce(Changes(messages=list(touched.items())))
