"""Where the keyword index is in Redis."""

from tiecast.state.redis.keys import Keys


class KeywordKeys:
    """What is under `who:` is binary, and for the client only. It holds what `who` would say.

    >>> KeywordKeys(Keys("tiecast")).block + "0"
    'tiecast:who:keywords:block:0'
    """

    def __init__(self, keys: Keys) -> None:
        self.totals = keys.public("who", "keywords", "totals")
        # Hashes. `block` is a prefix, completed by the block's number.
        self.frequencies = keys.public("who", "keywords", "frequencies")
        self.block = keys.public("who", "keywords", "block", "")
        self.records = keys.public("who", "keywords", "records")
        self.names = keys.public("who", "keywords", "names")
        self.numbers = keys.public("who", "keywords", "numbers")
        self.correspondents = keys.private("keywords", "correspondents")
        self.shown = keys.private("keywords", "shown")
