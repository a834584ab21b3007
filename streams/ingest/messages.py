"""Mail and chat: a tie to each recipient, and content for the sender alone."""

import numpy as np

from tiecast.models.clock import day_of
from tiecast.models.own import MAIL
from tiecast.models.text.lexicon import Document
from tiecast.streams.events import Message
from tiecast.streams.ingest.merge import Merge, WrittenMail

_DRAWS = 1 << 48


def merge_messages(merge: Merge, messages: list[tuple[Message, int]]) -> None:
    identities, sums = merge.identities, merge.sums
    most_recipients = merge.transaction.settings.max_recipients
    written, documents = [], []
    for message, fingerprint in messages:
        if message.bulk or len(message.recipients) > most_recipients:
            merge.counts["bulk"] += 1
        elif (sender := identities[message.sender]) is None:
            merge.counts["ignored"] += 1
        else:
            recipients = set(map(identities.__getitem__, message.recipients))
            merge.add_ties(sender, recipients, sums.day(message.seconds))
            has_content = message.text or message.subject or message.terms
            if has_content and not identities.is_ties_only(sender):
                written.append((sender, message.seconds, fingerprint))
                documents.append(Document(message.subject, message.text, message.terms, True))
    if not documents:
        return
    bags = sums.lexicon.read(documents)
    worded = np.flatnonzero(bags.sizes)
    if written := [written[at] for at in worded.tolist()]:
        merge.mail = WrittenMail(
            senders=[sender for sender, _, _ in written],
            days=[day_of(time) for _, time, _ in written],
            draws=[((bits >> 16) % _DRAWS + 0.5) / _DRAWS for _, _, bits in written],
            rows=[sums.row((sender, MAIL, sums.day(time))) for sender, time, _ in written],
            bags=bags.take(worded),
        )
        sums.enter_bags(merge.mail.rows, merge.mail.bags)
