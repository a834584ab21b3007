"""A model in a folder, as `tiecast train` writes it and `--model` reads it."""

from pathlib import Path

from tiecast.errors import InputError
from tiecast.models.model import Model

_MODEL, _LISTING = "model.msgpack", "topics.tsv"


def save_model(model: Model, folder: Path | str) -> None:
    """Write the model, and beside it a list of its topics for people to read."""
    folder = Path(folder)
    lines = ["topic\tlabel\tkeywords\n"]
    if topics := model.topics:
        for topic in range(topics.size):
            keywords = " ".join(word for word, _ in topics.keywords(topic, 20))
            lines.append(f"{topic}\t{topics.label(topic)}\t{keywords}\n")
    try:
        folder.mkdir(parents=True, exist_ok=True)
        (folder / _LISTING).write_text("".join(lines), encoding="utf-8")
        unfinished = folder / f"{_MODEL}.part"
        unfinished.write_bytes(model.to_bytes())
        unfinished.replace(folder / _MODEL)
    except OSError as error:
        raise InputError(f"cannot write a model to {folder}: {error.strerror}") from None


def load_model(folder: Path | str) -> Model:
    try:
        return Model.from_bytes((Path(folder) / _MODEL).read_bytes())
    except OSError as error:
        raise InputError(
            f"no model in {folder} ({error.strerror}); `tiecast train FILE --out DIR` writes one"
        ) from None
