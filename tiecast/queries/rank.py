"""Ordering the caller's own texts for a person."""

import re
from collections.abc import Sequence
from contextlib import suppress

import numpy as np
from scipy import sparse

from tiecast.models.arrays import Floats
from tiecast.models.keywords.weights import from_codes, term_ids
from tiecast.models.names import normalise_label
from tiecast.models.privacy.interests import covers
from tiecast.models.text.own_words import bare_subject
from tiecast.queries.errors import NotAllowedError, needing
from tiecast.queries.keywords import term_weights
from tiecast.queries.results import RankedText
from tiecast.queries.texts import Interpreter, Reading
from tiecast.state.keywords import index
from tiecast.state.preferences import read_preferences
from tiecast.state.profiles import Profile
from tiecast.state.redis.store import Store
from tiecast.state.tallies import read_fading_day
from tiecast.state.ties import read_contacts

_CONTACTS, _CONTACTS_WEIGHT = 20, 0.5
# Someone's own keywords count in full from this norm on, which is a few dozen messages.
_FULL_NORM = 10.0
_COMMONNESS_POWER = 0.7
_TOPICS_WEIGHT = 0.1
_KEYWORDS_NAMED = 3

_LEAST_OVERLAP = 0.8
_NUMBERING = re.compile(r"(?i)\b(?:v|rev|rc)?\d+\b")
_COMPARED_AT_ONCE = 256


def rank_texts(
    store: Store,
    reader: Interpreter,
    person: str | None,
    profile: Profile,
    texts: Sequence[str],
    *,
    use_ties: bool,
) -> list[RankedText]:
    """By keywords (the best text gets 1), a little by topics, and by the terms that it holds."""
    reading = reader.read(texts)
    own, inferred = _vectors(store, reading, person, use_ties)
    if not (own.any() or inferred.any()):
        shown = dict(
            zip(term_ids([one.keyword for one in profile.keywords]), profile.keywords, strict=True)
        )
        inferred = np.array([shown[term].score if term in shown else 0 for term in reading.ids])
    totals = index.read_totals(store)
    weights, counts = term_weights(store, reading.ids, totals)
    # A text of common words matches everybody, and so says little about this person.
    shares = counts["documents"] / max(totals.documents, 1)
    commonness = reading.uses @ (weights * shares**_COMMONNESS_POWER)
    scores = reading.uses @ (weights * (own + inferred))
    if scores.any():
        scores /= commonness + commonness.mean()
        scores /= scores.max()
    scores = (
        scores + _TOPICS_WEIGHT * _by_topics(reader, profile, texts) + _by_terms(profile, texts)
    )
    named = _strongest(reading, weights * own)
    order = np.argsort(-scores, kind="stable").tolist()
    return [RankedText(at, texts[at], round(float(scores[at]), 6), named[at]) for at in order]


def fold_copies(reader: Interpreter, ranked: Sequence[RankedText]) -> list[RankedText]:
    """The best of each group of texts that share four fifths of their terms, numbering aside."""
    plain = [_NUMBERING.sub(" ", _without_tags(one.text)) for one in ranked]
    has = sparse.csr_array(reader.read(plain).uses > 0, dtype=np.float32)
    sizes, leaders = has.sum(axis=1), np.arange(len(ranked))
    is_leader = np.zeros(len(ranked), np.bool_)
    for start in range(0, len(ranked), _COMPARED_AT_ONCE):
        end = start + _COMPARED_AT_ONCE
        for at, shared in enumerate((has[start:end] @ has[:end].T).toarray(), start):
            overlaps = shared / np.maximum(sizes[at] + sizes[:end] - shared, 1)
            like = np.flatnonzero((overlaps >= _LEAST_OVERLAP) & is_leader[:end])
            leaders[at], is_leader[at] = like[0] if len(like) else at, not len(like)
    folded = {
        at: RankedText(one.index, one.text, one.score, one.keywords)
        for at, one in enumerate(ranked)
        if is_leader[at]
    }
    for at in np.flatnonzero(~is_leader).tolist():
        folded[leaders[at]].copies.append(ranked[at].index)
    return list(folded.values())


def _without_tags(text: str) -> str:
    first, _, rest = text.partition("\n")
    return f"{bare_subject(first)}\n{rest}"


def _vectors(
    store: Store, reading: Reading, person: str | None, use_ties: bool
) -> tuple[Floats, Floats]:
    """The person's weight for each of the texts' terms, and their contacts'."""
    own, inferred = np.zeros((2, len(reading.ids)))
    if person is None:
        return own, inferred
    [number] = index.read_numbers(store, [person]).tolist()
    if record := index.read_records(store, [number])[0]:
        own = _unit_vector(reading, record) * min(
            from_codes(record.summary["norm"])[0] / _FULL_NORM, 1
        )
    if use_ties:
        with suppress(NotAllowedError), needing("ties"):
            inferred = _CONTACTS_WEIGHT * _of_contacts(store, reading, person, number)
    return own, inferred


def _of_contacts(store: Store, reading: Reading, person: str, number: int) -> Floats:
    """Keywords spread to contacts here, where they order texts and are shown for nobody."""
    correspondents = index.read_correspondents(store, number)
    numbers, strengths = correspondents["person"].tolist(), from_codes(correspondents["weight"])
    if not numbers:  # they may have ties without mail
        ties = read_contacts(store, person, read_fading_day(store))
        names = sorted(ties, key=lambda one: -sum(ties[one]))[: 2 * _CONTACTS]
        numbers = index.read_numbers(store, names).tolist()
        strengths = np.sqrt([sum(ties[one]) for one in names])
    records = zip(index.read_records(store, numbers), strengths, strict=True)
    closest = [(one, strength) for one, strength in records if one and len(one.entries)][:_CONTACTS]
    vector = np.zeros(len(reading.ids))
    for record, strength in closest:
        vector += strength * _unit_vector(reading, record)
    if hidden := read_preferences(store, [person])[0].hidden:
        words = " ".join(hidden).replace(",", " ").split()
        vector[[at for at in np.flatnonzero(vector) if covers(words, reading.words[at])]] = 0
    return vector / (sum(strength for _, strength in closest) or 1)


def _unit_vector(reading: Reading, record: index.Record) -> Floats:
    vector = np.zeros(len(reading.ids))
    if len(record.entries) and len(vector):
        terms, weights = record.entries["term"], from_codes(record.entries["weight"])
        places = np.searchsorted(reading.ids, terms).clip(max=len(vector) - 1)
        is_shared = reading.ids[places] == terms
        vector[places[is_shared]] = weights[is_shared] / np.linalg.norm(weights)
    return vector


def _strongest(reading: Reading, weights: Floats) -> list[list[str]]:
    parts = sparse.coo_array(reading.uses * weights)
    parts.eliminate_zeros()
    order = np.lexsort((-parts.data, parts.row))
    rows, columns = parts.row[order], parts.col[order]
    is_first = np.arange(len(rows)) - np.searchsorted(rows, rows) < _KEYWORDS_NAMED
    named: list[list[str]] = [[] for _ in range(parts.shape[0])]
    for row, column in zip(rows[is_first].tolist(), columns[is_first].tolist(), strict=True):
        named[row].append(reading.words[column])
    return named


def _by_topics(reader: Interpreter, profile: Profile, texts: Sequence[str]) -> Floats:
    """A topic beyond the published ten counts by its likeness to them."""
    topics = reader.model.topics
    if not (topics and profile.interests):
        return np.zeros(len(texts))
    if profile.model == reader.model.version:
        likeness = topics.similarity[[one.topic for one in profile.interests]] ** 2
    else:  # it awaits republishing after a retraining, and only its labels still mean much
        likeness = reader.topic_shares([one.label for one in profile.interests])
    interests = np.array([one.score for one in profile.interests]) @ likeness
    return np.asarray(reader.topic_shares(texts) @ interests)


def _by_terms(profile: Profile, texts: Sequence[str]) -> Floats:
    scores = np.zeros(len(texts))
    lowered = [normalise_label(text) for text in texts] if profile.terms else []
    for one in profile.terms:
        whole = re.compile(rf"(?<!\w){re.escape(one.term)}(?![\w+#])")
        scores += [one.score * bool(one.term in text and whole.search(text)) for text in lowered]
    return scores
