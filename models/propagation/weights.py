"""What `diffusion` learns. The weights are frozen with a model's version."""

import msgspec


class Band(msgspec.Struct, frozen=True):
    """How people with at least `contacts` contacts weigh the three steps and popularity.

    The popular vector is added at the weight `prior + prior_share * reach`, where reach is the
    sum of the weighted steps. That weight may be negative; the steps' may not.
    """

    contacts: int = 0
    steps: tuple[float, float, float] = (1.0, 1.0, 1.0)
    prior: float = 0.0
    prior_share: float = 0.0


class ChannelWeights(msgspec.Struct, frozen=True, kw_only=True):
    """The weights for one kind of interest; `Diffusion` has the equations."""

    sent: float = 1.0
    received: float = 1.0
    taker_exponent: float = 0.5
    giver_exponent: float = 0.5
    half_evidence: float = 300.0
    power: float = 1.0
    bands: tuple[Band, ...] = (Band(),)  # by rising `contacts`, the first from 0


class Weights(msgspec.Struct, frozen=True, kw_only=True):
    """Evidence is counted in words for topics, and in terms for declared terms."""

    topics: ChannelWeights = ChannelWeights()
    terms: ChannelWeights = ChannelWeights(half_evidence=10.0)
