"""How an experiment says that the data cannot support it."""


class UnsupportedError(Exception):
    """The message says what the data lacks."""


def require(condition: object, lacking: str) -> None:
    if not condition:
        raise UnsupportedError(lacking)
