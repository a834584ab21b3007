"""A message as ingest hands it on: people under their stored names, and no running text."""

import msgspec


class ReadMessage(msgspec.Struct, gc=False):
    """A new message whose content counts. Its words come beside it, as a row of a `Bags`."""

    sender: str
    recipients: list[
        str
    ]  # sorted and distinct; with lists and the person answered, without the sender
    time: float
    fingerprint: int  # 128 bits, the same for every copy
    public: bool
    tied: list[str]  # those of them to whom it is a tie
    thread: str | None = None  # only if public
    subject: str | None = None  # only with a thread
