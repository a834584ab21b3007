"""Names and words for a generated organisation: English first, then coined but pronounceable."""

from importlib.resources import files

import numpy as np
from numpy.typing import NDArray

WORDS_PER_SUBJECT = 16

_FILLER = """the and for with about this that our your from will have should could before after
    please thanks week today tomorrow update question note plan idea draft review"""
_GIVEN = """ada amir ann bea bob carlos chen cy dara dee elif emil eve farah fay gus hana ian ines
    jo kai kofi lena li mara max mei nia noor olga omar pia raj rosa sam tao uma vic wen yuki zoe"""
_FAMILY = """abe adler baker bose costa cruz diaz dube eze falk gill haas ito jung kahn kim lind
    lopez mori moss nagy novak okoro ortiz park patel quinn rao reyes sato silva tan toth ueda
    vega wolf wu yang young zhou"""
_SYLLABLES = [consonant + vowel for consonant in "bdfgklmnprtvz" for vowel in "aiou"]

FILLER = _FILLER.split()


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
    words = files(__package__).joinpath("subjects.txt").read_text("utf-8").split()
    words += map(coined_word, range(len(words), subjects * WORDS_PER_SUBJECT))
    return np.array(words, dtype=object).reshape(-1, WORDS_PER_SUBJECT)[:subjects]


def addresses(people: int, random: np.random.Generator) -> list[str]:
    """Distinct mail addresses, numbered once the plain names run out."""
    names = [f"{given}.{family}" for given in _GIVEN.split() for family in _FAMILY.split()]
    random.shuffle(names)
    return [
        f"{names[number % len(names)]}{number // len(names) or ''}@example.org"
        for number in range(people)
    ]
