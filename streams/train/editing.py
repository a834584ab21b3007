"""An operator's say over topics. It takes effect at once, and outlasts every training."""

from collections.abc import Callable, Iterable

from msgspec.structs import replace

from tiecast.errors import InputError
from tiecast.models.model import Model
from tiecast.models.text.lexicon import Document, Lexicon
from tiecast.models.topics.edits import Edits, TopicEdit, edited_topics
from tiecast.state.model_keys import end_grace, read_edits, read_model, read_summary, write_edits
from tiecast.state.redis.store import Store
from tiecast.state.redis.transaction import Transaction

MAX_LABEL = 100
MAX_STOP_WORDS = 10_000


def edit_topic(
    store: Store,
    topic: int,
    *,
    hidden: bool | None = None,
    label: str | None = None,
    version: str | None = None,
) -> None:
    """Hide, show or rename a topic. None leaves a thing as it is, and "" restores the label.

    With `version`, it is refused if the topic's number comes from another model than the current.
    """
    if label is not None:
        label = " ".join(label.split())
        if len(label) > MAX_LABEL or not label.isprintable():
            raise InputError(f"a label is at most {MAX_LABEL} printable characters")

    def change(model: Model, edits: Edits) -> Edits:
        if version not in (None, model.version):
            raise InputError(f"the model is now {model.version}; look the topic up again")
        if not model.topics or not 0 <= topic < model.topics.size:
            raise InputError(f"there is no topic {topic}; `tiecast topics` lists them")
        signatures = model.topics.signatures
        kept, edit = [], TopicEdit(signatures[topic])
        for old in edits.topics:
            reached = edited_topics(old, signatures)
            if topic in reached:
                edit = replace(
                    edit, hidden=edit.hidden or old.hidden, label=old.label or edit.label
                )
                kept += [replace(old, signature=signatures[one]) for one in reached if one != topic]
            else:
                kept.append(old)
        edit = replace(
            edit,
            hidden=edit.hidden if hidden is None else hidden,
            label=edit.label if label is None else label,
        )
        return replace(edits, topics=[*kept, edit] if edit.hidden or edit.label else kept)

    _edit(store, change)


def read_stop_words(store: Store) -> list[str]:
    """The operator's own, beside those that tiecast ships."""
    return read_edits(store).stop_words


def edit_stop_words(store: Store, add: Iterable[str] = (), remove: Iterable[str] = ()) -> None:
    """A stop word leaves labels and keywords in any inflection, and an unpinned model retrains."""
    added, removed = _as_words(add), _as_words(remove)

    def change(_: Model, edits: Edits) -> Edits:
        words = sorted(added.union(edits.stop_words) - removed)
        if len(words) > MAX_STOP_WORDS:
            raise InputError(f"a store takes at most {MAX_STOP_WORDS:,} stop words")
        return replace(edits, stop_words=words)

    _edit(store, change)


def _as_words(texts: Iterable[str]) -> set[str]:
    """As bags have them. "e-mail" is a word, while the words of a phrase may matter elsewhere."""
    given = list(texts)
    if phrase := next((text for text in given if len(text.split()) > 1), None):
        raise InputError(f"a stop word is one word, and {phrase[:MAX_LABEL]!r} is more")
    return set(Lexicon().read([Document(terms=dict.fromkeys(given, 1))]).counts(0))


def _edit(store: Store, change: Callable[[Model, Edits], Edits]) -> None:
    def fill(transaction: Transaction) -> None:
        read_summary(transaction)  # so that a model adopted meanwhile fails the commit
        edits, model = read_edits(transaction), read_model(store)
        write_edits(transaction, model, change(model, edits))
        end_grace(transaction)

    store.atomically(fill)
