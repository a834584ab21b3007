"""The one way in which an event's text becomes words that may be stored."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from tiecast.models.text.bags import Bags
from tiecast.models.text.lexicon import Document, Lexicon
from tiecast.streams.identity import Identities

# No text within the size of an event has more. Counts in `terms` could, and overflow a sum.
MAX_DOCUMENT_WORDS = 1_000_000


def read_content(
    lexicon: Lexicon, identities: Identities, documents: Sequence[Document], private: Sequence[bool]
) -> tuple[Bags, NDArray[np.bool_]]:
    """A bag for each document, and which of the private ones lost their words as sensitive."""
    bags = lexicon.read(documents)
    if identities.are_hashed:
        bags = bags.without_surnames()
    screened = identities.screen.clean(bags, private, documents)
    return _bounded(screened), (bags.sizes > 0) & (screened.sizes == 0)


def _bounded(bags: Bags) -> Bags:
    """Scale the counts of an overlong document down, keeping each of its words."""
    if bags.sizes.max(initial=0) <= MAX_DOCUMENT_WORDS:
        return bags
    scales = np.repeat(
        MAX_DOCUMENT_WORDS / bags.sizes.clip(MAX_DOCUMENT_WORDS), np.diff(bags.bounds)
    )
    return replace(bags, repeats=np.ceil(bags.repeats * scales).astype(np.int64))
