"""The published catalogue of items: what each is, its words, and who holds it.

To *hold* an item is to have bookmarked the page, opened the file or posted to the thread, in
public. Nothing here is private, and every read is a plain command that an app's user may send.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import Any, Literal, get_args

import msgspec
from xxhash import xxh3_64_hexdigest

from tiecast.state.redis.store import Store
from tiecast.state.redis.transaction import Argument, Transaction

Kind = Literal["page", "file", "thread"]
KINDS: tuple[Kind, ...] = get_args(Kind)
MOST_ITEMS = 100_000  # of each kind

# Keys are given without the namespace, as in a Listing. Sorted sets name an item by its `item_id`.
POPULAR = "items:popular"  # every item, by its number of holders
_DOCUMENTS = "items:item"


class Item(msgspec.Struct, frozen=True, gc=False):
    """As a member of a topic's sorted set."""

    kind: Kind
    address: str
    title: str


class ItemDocument(Item, frozen=True, gc=False):
    """`terms` gives stems their weights in a unit vector, and `words` spells them, in order."""

    time: float  # when it was last bookmarked, opened or posted to
    holders: int
    terms: dict[str, float]
    words: list[str]
    model: str
    topics: dict[int, float]  # the chief topics' shares of its words, the greatest first


def item_name(kind: str, address: str) -> str:
    return f"{kind}:{address}"


def item_id(name: str) -> str:
    return xxh3_64_hexdigest(name.encode())


def topic_items_key(model: str, topic: int) -> str:
    return f"items:topic:{model}:{topic}"


def word_key(kind: Kind, stem: str) -> str:
    return f"items:word:{kind}:{stem}"


def newest_key(kind: Kind) -> str:
    return f"items:newest:{kind}"


def holders_key(item: str) -> str:
    return f"items:holders:{item}"


def seen_key(person: str) -> str:
    return f"seen:{person}"


def unwanted_key(person: str) -> str:
    """What someone dismissed, and their own items about a hidden interest, not told apart."""
    return f"items:unwanted:{person}"


_encode = msgspec.json.Encoder().encode
_decode = msgspec.json.Decoder(ItemDocument).decode


def read_sizes(store: Store, keys: Iterable[str]) -> list[int]:
    return _send(store, (("ZCARD", key) for key in keys))


def read_first(store: Store, keys: Iterable[str], count: int | None = None) -> list[list[str]]:
    """The members of each sorted set, highest score first; all of them if no count is given."""
    replies = _send(store, (("ZRANGE", key, 0, (count or 0) - 1, "REV") for key in keys))
    return [list(map(bytes.decode, members)) for members in replies]


def read_newest(store: Store, kinds: Iterable[Kind], since: float, count: int) -> list[str]:
    window = "+inf", since, "BYSCORE", "REV", "LIMIT", 0, count
    replies = _send(store, (("ZRANGE", newest_key(kind), *window) for kind in kinds))
    return [member.decode() for members in replies for member in members]


def read_scores_of(store: Store, key: str, members: Collection[str]) -> dict[str, float]:
    """Of those members that the sorted set has."""
    [scores] = _send(store, [("ZMSCORE", key, *members)]) if members else [[]]
    pairs = zip(members, scores, strict=True)
    return {member: float(score) for member, score in pairs if score is not None}


def read_documents(store: Store, items: Collection[str]) -> dict[str, ItemDocument]:
    [stored] = _send(store, [("HMGET", _DOCUMENTS, *items)]) if items else [[]]
    return {item: _decode(one) for item, one in zip(items, stored, strict=True) if one}


def _send(store: Store, commands: Iterable[Sequence[Any]]) -> list[Any]:
    pipeline, prefix = store.redis.pipeline(transaction=False), store.keys.public("")
    for verb, key, *arguments in commands:
        pipeline.execute_command(verb, prefix + key, *arguments)
    return pipeline.execute()


def write_documents(transaction: Transaction, documents: Mapping[str, ItemDocument | None]) -> None:
    """Store those that differ from what is stored, and withdraw those given as None."""
    key = transaction.keys.public(_DOCUMENTS)
    [stored] = transaction.store.read([("HMGET", key, *documents)])
    changed: list[Argument] = []
    for (item, document), before in zip(documents.items(), stored, strict=True):
        if document is None:
            transaction.write("HDEL", key, item)
        elif (encoded := _encode(document)) != before:
            changed += item, encoded
    if changed:
        transaction.write("HSET", key, *changed)


def write_holders(
    transaction: Transaction,
    holders: Mapping[str, Mapping[str, float]],
    changed: Mapping[str, Collection[str] | None],
) -> None:
    """Publish who holds each item, and since when, both by item and by person.

    Only the people that `changed` names for an item are written. Where it has None, all the
    holders are compared with what is published.
    """
    prefix = transaction.keys.public("")
    unknown = [item for item, people in changed.items() if people is None]
    replies = transaction.store.read(
        ("ZRANGE", prefix + holders_key(item), 0, -1, "WITHSCORES") for item in unknown
    )
    differing = dict(changed)
    for item, flat in zip(unknown, replies, strict=True):
        published = zip(map(bytes.decode, flat[::2]), map(float, flat[1::2]), strict=True)
        differing[item] = {person for person, _ in holders[item].items() ^ published}
    added: dict[str, list[Argument]] = defaultdict(list)
    removed: dict[str, list[str]] = defaultdict(list)
    for item, people in differing.items():
        for person in people or ():
            time = holders[item].get(person)
            for key, member in (holders_key(item), person), (seen_key(person), item):
                if time is None:
                    removed[key].append(member)
                else:
                    added[key] += repr(time), member
    transaction.writes += [("ZREM", prefix + key, *members) for key, members in removed.items()]
    transaction.writes += [("ZADD", prefix + key, *flat) for key, flat in added.items()]
