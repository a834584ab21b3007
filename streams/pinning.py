"""`--model DIR`: a store that keeps to one model."""

from tiecast.errors import SettingsError
from tiecast.models.model import Model
from tiecast.state.model_files import load_model
from tiecast.state.model_keys import adopt
from tiecast.state.transaction import Transaction


def load_pinned(folder: str, topics: int | None) -> Model:
    model = load_model(folder)
    if topics and model.topics and model.topics.size != topics:
        raise SettingsError(f"the model in {folder} has {model.topics.size} topics, not {topics}")
    return model


def pin(transaction: Transaction, model: Model) -> None:
    """Adopt the model, unless the store's history is expressed in another's topics."""
    key = transaction.keys.private("model")
    [(version, topics, pinned)] = transaction.read([("HMGET", key, "version", "topics", "pinned")])
    same = version == model.version.encode()
    if not same and (int(topics) or pinned == b"1"):
        raise SettingsError(
            f"the store uses model {version.decode()}, not {model.version}; leave --model out, "
            "or switch with `tiecast retrain --model DIR`"
        )
    if pinned != b"1":
        adopt(transaction, model, pinned=True, same_topics=same)
