"""Taking what rested on a forgotten person out of what a model shows, without training it again."""

from collections.abc import Collection, Iterable

import numpy as np
from msgspec.structs import replace

from tiecast.models.privacy.circles import people_needed
from tiecast.models.text.languages import stems_of
from tiecast.models.text.lexicon import Lexicon
from tiecast.models.text.spellings import hashes_of
from tiecast.models.topics.corpus import Rules, weigh_evidence
from tiecast.models.topics.edits import Edits
from tiecast.models.topics.topic_model import TopicModel
from tiecast.models.topics.training import documents_needed
from tiecast.state.corpus import name_words, read_contents, read_corpus
from tiecast.state.model_keys import KEYWORDS
from tiecast.state.redis.store import Store
from tiecast.state.redis.transaction import Transaction
from tiecast.state.samples import SAMPLE_SIZE, count_samples
from tiecast.state.training import Doubt, add_doubt, count_forgetting

_WRITERS_OF_AN_ORDINARY_WORD = 50


def note_forgetting(transaction: Transaction, person: str, names: Iterable[str] = ()) -> None:
    """Call it before erasing the person's documents. `names` are addresses and display names."""
    words = Lexicon().unpack(read_contents(transaction, person)).spellings.words
    named = name_words(
        name.partition("@")[0].replace("_", " ") for name in names if not name.startswith("#")
    )
    # Training may have seen more of a busy writer's mail than is still stored.
    is_partial = count_samples(transaction, [person])[0] >= SAMPLE_SIZE
    stems = hashes_of(stems_of(words)).tolist()
    add_doubt(transaction, Doubt(stems, hashes_of(named).tolist(), is_partial=is_partial))
    count_forgetting(transaction)


def doubted_terms(
    topics: TopicModel, doubts: Collection[Doubt], *, pinned: bool, lost: int, min_writers: int
) -> list[int]:
    """The terms that may be shown, and that the loss of `lost` writers may have left too rare.

    A pinned model may come from other documents, so what the store lacks tells nothing of it.
    """
    terms = topics.showable
    if not any(doubt.everything or (doubt.is_partial and not pinned) for doubt in doubts):
        stems = hashes_of(stems_of([topics.words[term] for term in terms]))
        doubted = np.array([stem for doubt in doubts for stem in doubt.stems], np.uint64)
        terms = terms[np.isin(stems, doubted)]
    if topics.notes.writers:
        terms = terms[np.array(topics.notes.writers)[terms] - lost < people_needed(min_writers)]
    return [int(term) for term in terms]


def are_prominent(topics: TopicModel, terms: Collection[int]) -> bool:
    """Whether any is among a topic's published keywords, and so worth reading the store for."""
    published = np.concatenate([top[:KEYWORDS] for top, _ in topics.top_terms])
    return bool(np.isin(published, list(terms)).any())


def unsupported_terms(
    store: Store, topics: TopicModel, terms: Collection[int], rules: Rules
) -> list[int]:
    """Those of `terms` that the store's documents would no longer let a model learn."""
    if not terms:
        return []
    chosen = np.array(sorted(terms))
    corpus = read_corpus(store, Lexicon(), documents_needed(topics.size))
    counts = topics.vocabulary.count(corpus.bags)[:, chosen]
    evidence = weigh_evidence(corpus, counts, [topics.words[term] for term in chosen], rules)
    return [int(term) for term in chosen[evidence.writers == 0]]


def with_names(edits: Edits, topics: TopicModel | None, doubts: Collection[Doubt]) -> Edits:
    """Bar the words of forgotten names, but for those that many write, as they do "price"."""
    names = {name for doubt in doubts for name in doubt.names}
    if names and topics and topics.notes.writers:
        common = np.array(topics.notes.writers) >= _WRITERS_OF_AN_ORDINARY_WORD
        names -= set(hashes_of(topics.words)[common].tolist())
    return replace(edits, names=sorted(names.union(edits.names)))
