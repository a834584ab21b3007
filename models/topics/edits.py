"""What a store lays over its model: an operator's choices, and words that may not be shown."""

from functools import cached_property

import msgspec
import numpy as np
from numpy.typing import NDArray

from tiecast.models.text.languages import stems_of
from tiecast.models.text.spellings import hashes_of

_SAME_TOPIC = 0.5  # a cosine

# A topic's keywords as stems' hashes, with their weights. It finds the topic in any model.
Signature = dict[int, float]


class TopicEdit(msgspec.Struct, frozen=True):
    signature: Signature
    hidden: bool = False
    label: str = ""


class Edits(msgspec.Struct, frozen=True, dict=True):
    topics: list[TopicEdit] = []
    stop_words: list[str] = []
    names: list[int] = []  # hashes of the words in forgotten people's names
    # Terms of the current model that the store's documents no longer bear out, or are sensitive.
    unsupported: list[int] = []
    sensitive: list[int] = []
    checked_at: int = 0  # how many documents had come when `unsupported` was worked out

    def is_barred(self, word: str) -> bool:
        """Whether a word or a phrase is a stop word, or holds one or a forgotten name."""
        if self._names and not self._names.isdisjoint(hashes_of(word.split()).tolist()):
            return True
        if not self._stop_stems:
            return False
        [stem] = stems_of([word])
        return not self._stop_stems.isdisjoint([stem, *stem.split()])

    @cached_property
    def _names(self) -> frozenset[int]:
        return frozenset(self.names)

    @cached_property
    def _stop_stems(self) -> frozenset[str]:
        return frozenset(stems_of(self.stop_words))


def signature(words: list[str], weights: NDArray[np.floating]) -> Signature:
    unit = weights / np.linalg.norm(weights)
    return dict(zip(hashes_of(stems_of(words)).tolist(), unit.tolist(), strict=True))


def edited_topics(edit: TopicEdit, signatures: list[Signature]) -> list[int]:
    """The topic most like the one that was edited, if any is. Hiding follows a topic that splits.

    >>> gas, golf = (signature(words, np.ones(2)) for words in (["gas", "oil"], ["golf", "tee"]))
    >>> edited_topics(TopicEdit(signature(["golf"], np.ones(1))), [gas, golf])
    [1]
    """
    cosines = np.array(
        [sum(edit.signature.get(stem, 0) * one[stem] for stem in one) for one in signatures]
    )
    best = int(cosines.argmax())
    if edit.hidden and cosines[best] < 1 - 1e-9:  # it was hidden in another model
        return [int(topic) for topic in np.flatnonzero(cosines >= _SAME_TOPIC)]
    return [best] if cosines[best] >= _SAME_TOPIC else []
