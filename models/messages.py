"""A message as ingest hands it on: people under their stored names, and no running text."""

import msgspec


class ReadMessage(msgspec.Struct, gc=False):
    """A new message whose content counts. Its words come beside it, as a row of a `Bags`."""

    sender: str
    recipients: list[str]  # sorted and distinct; with the person answered, without the sender
    tied: list[str]  # those of them to whom it is a tie
    time: float
    fingerprint: int  # 128 bits, the same for every copy
    public: bool
    reply: bool
    thread: str | None = None  # only if public
    subject: str | None = None  # only with a thread
