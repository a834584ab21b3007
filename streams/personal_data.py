"""All that a store holds of one person, for them to read."""

from datetime import UTC, datetime
from typing import Any

import msgspec

from tiecast.models.names import normalise_person
from tiecast.models.text.lexicon import Lexicon
from tiecast.state.declarations import read_declarations
from tiecast.state.display_names import read_display_names
from tiecast.state.erasure import read_mentions
from tiecast.state.messages import EVER, read_messages
from tiecast.state.people import is_enrolled
from tiecast.state.preferences import Choices, read_choices
from tiecast.state.profiles import read_profiles
from tiecast.state.redis.store import Store
from tiecast.streams.identity import Identities
from tiecast.streams.ingest.account import describe_person


def personal_data(store: Store, identities: Identities, name: str) -> dict[str, Any] | None:
    """None if there is nothing. What others wrote to them is counted, but is not theirs to read."""
    person, lexicon = identities.person(name), Lexicon()
    [choices], [display_name] = read_choices(store, [person]), read_display_names(store, [person])
    left_out = identities.cause(normalise_person(name))
    if not (is_enrolled(store, person) or display_name or choices != Choices()):
        return {"person": person, "blocked": True} if left_out == "blocked" else None

    def words(bag: bytes) -> dict[str, int]:
        return lexicon.unpack([bag]).counts(0) if bag else {}

    [declared], [sent] = read_declarations(store, [person]), read_messages(store, [(person, EVER)])
    mentions = read_mentions(store, person)
    found = {
        "person": person,
        "aliases": identities.names_of(person)[1:],
        "name": display_name,
        "ties_only": identities.is_ties_only(person),
        "declared": {one: getattr(declared, one) for one in ("role", "interests", "manager")},
        "manages": mentions.managed,
        "preferences": choices.preferences,
        "profile": read_profiles(store, [person])[0],
        **describe_person(store, person, lexicon),
        "latest_messages": [
            {
                "time": _shown(message.time),
                "recipients": message.recipients,
                "public": message.public,
                "terms": words(message.bag),
                "subject_terms": words(message.subject),
            }
            for message in sent
        ],
        "messages_received": mentions.messages,
        "threads": [
            {
                "thread": thread,
                "subject": part.subject,
                "time": _shown(part.first),
                "terms": words(part.bag),
            }
            for thread, part in mentions.threads.items()
        ],
    }
    return dict(msgspec.json.decode(msgspec.json.encode(found)))


def _shown(seconds: float) -> str:
    return datetime.fromtimestamp(seconds, UTC).isoformat()
