"""Everything that the methods need to know of a population, at one moment."""

from dataclasses import dataclass

from scipy import sparse

from tiecast.models.own import OwnInterests


@dataclass(frozen=True)
class Network:
    """Rows follow `people`: everyone whom the store has met, sorted."""

    people: list[str]
    sent: sparse.csr_array  # messages from the row to the column
    own: OwnInterests
    declared: sparse.csr_array  # people x terms, 1 where declared
    terms: list[str]  # sorted
    roles: list[str | None]
