"""Ingest's part in the catalogue: it stores what public messages say of their threads."""

from collections.abc import Sequence

from tiecast.models.messages import ReadMessage
from tiecast.models.text.bags import Bags
from tiecast.state.redis.transaction import Transaction
from tiecast.state.threads import Place, ThreadPart, add_thread_parts

_LONGEST_SUBJECT = 300


def merge_threads(
    transaction: Transaction, messages: Sequence[ReadMessage], bags: Bags
) -> list[str]:
    """Returns the addresses of the threads touched. Row i of `bags` is message i."""
    rows = [row for row, message in enumerate(messages) if message.public and message.thread]
    parts: dict[Place, ThreadPart] = {}
    for row, bag in zip(rows, bags.take(rows).pack() if rows else (), strict=True):
        message = messages[row]
        subject = (message.subject or "")[:_LONGEST_SUBJECT]
        part = ThreadPart(message.time, message.fingerprint >> 96, subject, bag, message.time)
        place = message.thread or "", message.sender
        parts[place] = part.joined(parts.get(place))
    add_thread_parts(transaction, parts)
    return list(dict.fromkeys(thread for thread, _ in parts))
