"""The slides' optional preprocessing of tags: stop words go, and words take their Porter stem."""

from collections.abc import Callable, Iterable

import Stemmer

from tiecast.models.text.stop_words import STOP_WORDS


def tag_speller(stem_tags: bool) -> Callable[[Iterable[str]], tuple[str, ...]]:
    """A function from a post's normalised tags to those that count, for one thread at a time.

    Tags that are not plain words are never stemmed.

    >>> tag_speller(stem_tags=True)(["fishing", "fished", "the", "c++", "web-services"])
    ('c++', 'fish', 'web-services')
    """
    stemmer = Stemmer.Stemmer("porter")

    def stem(tag: str) -> str:
        return (stemmer.stemWord(tag) or tag) if tag.isalpha() else tag

    def stems(tags: Iterable[str]) -> tuple[str, ...]:
        return tuple(sorted({stem(tag) for tag in tags if tag not in STOP_WORDS}))

    return stems if stem_tags else tuple
