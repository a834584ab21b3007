"""The settings that shape a store, which it remembers."""

from typing import Annotated, Literal

import msgspec
from msgspec import Meta

from tiecast.models.privacy.sensitive import Group

MAX_TOPICS = 10_000

Method = Literal["diffusion", "paper"]
Positive = Annotated[int, Meta(ge=1, le=1_000_000_000)]


class StoreSettings(msgspec.Struct, frozen=True, kw_only=True):
    method: Method = "diffusion"
    topics: Annotated[int, Meta(ge=1, le=MAX_TOPICS)] | None = None
    tolerance: Annotated[float, Meta(ge=0, le=2)] = 0.02
    min_support: Positive = 30
    max_recipients: Positive = 20
    min_writers: Positive = 4
    allow_sensitive: tuple[Group, ...] = ()
    opt_in: bool = False
    half_life: Annotated[float, Meta(ge=1, le=1e6)] | None = None
    tag_window: Positive | None = None
    stem_tags: bool = False
    member_domains: tuple[str, ...] = ()
    keep_automatic: bool = False
    # Tells a wrong secret from the right one; None where names are not hashed.
    secret_check: str | None = None
    # The format that the store was made in, if it was upgraded. Its older mail gives no keywords.
    upgraded_from: int | None = None


# What these decide is derived from stored state, so it can be worked out again.
CHANGEABLE = frozenset(
    {"method", "topics", "tolerance", "min_support", "min_writers", "tag_window", "stem_tags"}
    | {"allow_sensitive"}
)
