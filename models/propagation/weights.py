"""What `diffusion` learns. The weights are frozen with a model's version."""

import msgspec


class Band(msgspec.Struct, frozen=True):
    """How people with at least `contacts` contacts weigh the three steps and popularity."""

    contacts: int = 0
    steps: tuple[float, float, float] = (1.0, 1.0, 1.0)
    prior: float = 0.0

    def __post_init__(self) -> None:
        if not all(weight >= 0 for weight in (*self.steps, self.prior)):
            raise ValueError("a weight is negative")


class ChannelWeights(msgspec.Struct, frozen=True, kw_only=True):
    """The weights for one kind of interest; `Diffusion` has the equations."""

    mutual: float = 0.0
    taker_exponent: float = 0.5
    giver_exponent: float = 0.5
    saturation: float = 0.0
    half_evidence: float = 300.0
    bands: tuple[Band, ...] = (Band(),)  # by rising `contacts`, the first from 0
    sharpness: float = 1.0


class Weights(msgspec.Struct, frozen=True, kw_only=True):
    """Evidence is counted in words for topics, and in terms for declared terms."""

    topics: ChannelWeights = ChannelWeights(mutual=2.0, saturation=16.0, half_evidence=150.0)
    terms: ChannelWeights = ChannelWeights(half_evidence=0.0)

    def __post_init__(self) -> None:
        # The error bound needs a convex power, and the whole vector to apply it to.
        if not self.topics.sharpness >= 1 or self.terms.sharpness != 1:
            raise ValueError("sharpness must be at least 1 for topics, and 1 for terms")
