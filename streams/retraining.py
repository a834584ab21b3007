"""An operator's two ways to change a store's model."""

from tiecast.errors import SettingsError
from tiecast.models.model import Model
from tiecast.state.model_keys import adopt, is_pinned, read_model
from tiecast.state.store import Store
from tiecast.state.training import request_training
from tiecast.state.transaction import Transaction


def ask_for_training(store: Store, *, unpin: bool = False) -> None:
    """Leave a request for the train stage. It survives a restart."""

    def fill(transaction: Transaction) -> None:
        if is_pinned(transaction):
            if not unpin:
                raise SettingsError(
                    "the store's model is pinned; switch it with --model DIR, or pass --unpin"
                )
            adopt(transaction, read_model(store), same_topics=True)
        request_training(transaction)

    store.atomically(fill)


def switch_to(store: Store, model: Model) -> None:
    """Pin `model`, whatever was there. Everyone's history is then re-expressed."""

    def fill(transaction: Transaction) -> None:
        [version] = transaction.read([("HGET", store.keys.private("model"), "version")])
        adopt(transaction, model, pinned=True, same_topics=version == model.version.encode())

    store.atomically(fill)
