"""A message as ingest hands it on: people under their stored names, and no running text."""

import msgspec


class ReadMessage(msgspec.Struct, gc=False):
    """A new message whose content counts. Its words come beside it, as a row of a `Bags`."""

    sender: str
    recipients: list[str]  # sorted and distinct; with the person answered, without the sender
    time: float
    fingerprint: int  # 128 bits, the same for every copy
    public: bool
    wide: bool  # it had more recipients than `max_recipients`, and ties the sender to none of them
    replies_to: str | None
    thread: str | None  # only if public
    subject: str | None  # only if public
