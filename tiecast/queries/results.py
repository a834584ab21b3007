"""What the queries return. `msgspec.json.encode` gives the JSON of the commands and of HTTP."""

from typing import Literal

from msgspec import Struct

from tiecast.state.items import Kind
from tiecast.state.profiles import Profile


class Lookup(Profile, gc=False):
    """A published profile, or with `fallback` the popular one in place of a doubtful one."""

    fallback: bool = False


class Topic(Struct, frozen=True, omit_defaults=True):
    """A topic's twenty likeliest words, and their probabilities."""

    topic: int
    model: str
    label: str
    keywords: list[str]
    weights: list[float]
    hidden: bool = False
    generic: bool = False  # vague or everyone's, and so in few profiles


class Tie(Struct, frozen=True):
    """A contact. `strength` is the paper's equation 5, from the asker's side."""

    person: str
    strength: float
    count: float
    sent: float
    received: float


class Link(Struct, frozen=True):
    """A tie between two of someone's contacts."""

    person: str
    other: str
    count: float


class EgoNetwork(Struct, frozen=True):
    ties: list[Tie]
    links: list[Link]


class Source(Struct, frozen=True):
    """A neighbour's share of an interest. `path` is the chief route, from them to the person."""

    person: str
    share: float
    path: list[str]


class Evidence(Struct, frozen=True):
    """What connects a person with one of the words asked about, and its `share` of their score.

    The counts are of recent messages, and of bookmarks and files; they stop at 255. `last` is the
    latest use, as an ISO date. `inferred` marks a term or topic that only their contacts have.
    """

    keyword: str
    share: float
    written: int = 0
    received: int = 0
    saved: int = 0
    last: str | None = None
    declared: bool = False
    inferred: bool = False
    topic: int | None = None  # set if `keyword` is this topic's label


class Explanation(Struct, frozen=True, kw_only=True):
    """Where an interest comes from. `own`, `popular`, `others` and the sources sum to 1, or to 0.

    `named` is false for a caller who may not read ties; `others` then covers every neighbour.
    """

    person: str
    topic: int | None = None
    term: str | None = None
    label: str
    own: float
    popular: float
    sources: list[Source] = []
    others: float
    named: bool = False
    evidence: list[Evidence] = []  # for words that are among their keywords


class Match(Struct, frozen=True, omit_defaults=True):
    """Someone found. With `near`, those within three ties have a distance and a path to them."""

    person: str
    score: float
    distance: float | None = None
    path: list[str] | None = None
    evidence: list[Evidence] = []  # from `who`, strongest first
    shared: list[str] = []  # from `similar`: keywords that both profiles show


Signal = Literal["words", "topic", "holders", "contacts", "popular"]


class Reason(Struct, frozen=True):
    """A signal's share of an item's score. `text` is ready to show, and never names a person."""

    signal: Signal
    share: float
    text: str


class Recommendation(Struct, frozen=True):
    """A public item. `time` is when it was last bookmarked, opened or posted to."""

    kind: Kind
    address: str
    title: str
    score: float
    topic: int | None
    time: float
    holders: int
    reasons: list[Reason]


class Recommendations(list[Recommendation]):
    """The best first. If there is none, `cause` says why."""

    cause: str | None = None


class RankedText(Struct, frozen=True):
    """One of the caller's texts; `index` is its place in the list that was given."""

    index: int
    text: str
    score: float
    keywords: list[str] = []  # the person's own keywords that count most in it
    copies: list[int] = []  # with `fold`, the indexes of the near-copies that it stands for
