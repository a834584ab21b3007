"""The lists of words that name no subject. They are data, in the folder `lists`."""

from importlib.resources import files


def word_list(name: str, *sections: str) -> frozenset[str]:
    """The words of `lists/NAME.txt`, or of some of its [sections]. A # starts a line of comment."""
    words: set[str] = set()
    section = ""
    for line in files(__package__).joinpath("lists", f"{name}.txt").read_text("utf-8").split("\n"):
        if line.startswith("["):
            section = line.strip("[]")
        elif not line.startswith("#") and (section in sections or not sections):
            words.update(line.split())
    return frozenset(words)


STOP_WORDS = word_list("stop_words")
ENGLISH_STOP_WORDS = STOP_WORDS - word_list("stop_words", "other languages")
MESSAGE_FILLERS = word_list("message_fillers")
GIVEN_NAMES = word_list("given_names")
GIVEN_NAMES_OR_WORDS = word_list("given_names_or_words")
