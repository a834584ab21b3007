"""The lists of words that name no subject. They are data, in the folder `lists`."""

from importlib.resources import files


def word_list(name: str) -> frozenset[str]:
    """The words of `lists/NAME.txt`, without the lines that start with #."""
    lines = files(__package__).joinpath("lists", f"{name}.txt").read_text("utf-8").splitlines()
    return frozenset(word for line in lines if not line.startswith("#") for word in line.split())


STOP_WORDS = word_list("stop_words")
MESSAGE_FILLERS = word_list("message_fillers")
GIVEN_NAMES = word_list("given_names")
GIVEN_NAMES_OR_WORDS = word_list("given_names_or_words")
