"""An operator's ways to choose a store's model: pin one, switch to one, or ask for a training."""

from tiecast.errors import SettingsError
from tiecast.models.model import Model
from tiecast.state.identities import read_blocks
from tiecast.state.model_files import load_model
from tiecast.state.model_keys import adopt, end_grace, is_pinned, read_model, read_summary
from tiecast.state.redis.store import Store
from tiecast.state.redis.transaction import Transaction
from tiecast.state.training import Doubt, add_doubt, request_training


def load_pinned(folder: str, topics: int | None) -> Model:
    model = load_model(folder)
    if topics and model.topics and model.topics.size != topics:
        raise SettingsError(f"the model in {folder} has {model.topics.size} topics, not {topics}")
    return model


def pin(transaction: Transaction, model: Model) -> None:
    """Adopt the model, unless the store's history is expressed in another's topics."""
    current = read_summary(transaction)
    same = current.version == model.version
    if not same and (current.topics or current.pinned):
        raise SettingsError(
            f"the store uses model {current.version}, not {model.version}; leave --model out, "
            "or switch with `tiecast retrain --model DIR`"
        )
    if not current.pinned or read_model(transaction.store).weights != model.weights:
        _adopt_pinned(transaction, model)


def ask_for_training(store: Store, *, unpin: bool = False) -> None:
    """Leave a request for the train stage. It survives a restart."""

    def fill(transaction: Transaction) -> None:
        if is_pinned(transaction):
            if not unpin:
                raise SettingsError(
                    "the store's model is pinned; switch it with --model DIR, or pass --unpin"
                )
            adopt(transaction, read_model(store))
        request_training(transaction)

    store.atomically(fill)


def switch_to(store: Store, model: Model) -> None:
    """Pin `model`, whatever was there. Everyone's history is then re-expressed."""
    store.atomically(lambda transaction: _adopt_pinned(transaction, model))


def upgrade_model(transaction: Transaction) -> None:
    """Hold a format 1 store's model to today's rules. An unpinned one is also trained again."""
    end_grace(transaction)
    add_doubt(transaction, Doubt(everything=True))


def _adopt_pinned(transaction: Transaction, model: Model) -> None:
    # It may have been trained before someone was forgotten.
    if read_blocks(transaction) and read_summary(transaction).version != model.version:
        add_doubt(transaction, Doubt(everything=True))
    adopt(transaction, model, pinned=True)
