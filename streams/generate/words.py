"""Names and words for a generated organisation: English first, then coined but pronounceable."""

from importlib.resources import files

import numpy as np
from numpy.typing import NDArray

WORDS_PER_SUBJECT = 16

_SYLLABLES = [consonant + vowel for consonant in "bdfgklmnprtvz" for vowel in "aiou"]


def _listed(name: str) -> list[str]:
    return files(__package__).joinpath(f"{name}.txt").read_text("utf-8").split()


FILLER = _listed("filler")


def coined_word(number: int) -> str:
    """A different word for each number, with an ending that no stemmer removes.

    >>> coined_word(0), coined_word(1)
    ('bababak', 'runobik')
    """
    base = len(_SYLLABLES)
    rounds, number = divmod(number, base**3)
    # The multiplier shares no factor with the base, so neighbours differ but never collide.
    number = number * 107_017 % base**3 + rounds * base**3
    syllables: list[str] = []
    while number or len(syllables) < 3:
        number, digit = divmod(number, base)
        syllables.insert(0, _SYLLABLES[digit])
    return "".join(syllables) + "k"


def subject_words(subjects: int) -> NDArray[np.object_]:
    """One row of words per subject, commonest first. No word is in two rows.

    >>> subject_words(2)[:, :3].tolist()
    [['pipeline', 'gas', 'compressor'], ['contract', 'clause', 'liability']]
    """
    words = _listed("subjects")
    words += map(coined_word, range(len(words), subjects * WORDS_PER_SUBJECT))
    return np.array(words, dtype=object).reshape(-1, WORDS_PER_SUBJECT)[:subjects]


def display_name(address: str) -> str:
    """
    >>> display_name("ann.falk2@example.org")
    'Ann Falk'
    """
    return address.partition("@")[0].rstrip("0123456789").replace(".", " ").title()


def addresses(people: int, random: np.random.Generator) -> list[str]:
    """Distinct mail addresses, numbered once the plain names run out."""
    names = [
        f"{given}.{family}"
        for given in _listed("given_names")
        for family in _listed("family_names")
    ]
    random.shuffle(names)
    return [
        f"{names[number % len(names)]}{number // len(names) or ''}@example.org"
        for number in range(people)
    ]
