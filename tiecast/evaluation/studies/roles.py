"""Section 6.3.1: what `paper` loses when some people of one management role fall silent."""

from collections.abc import Sequence

import numpy as np
from scipy import sparse

from tiecast.evaluation.studies.gating import Result
from tiecast.evaluation.studies.parallel import side_by_side
from tiecast.evaluation.studies.skipping import require
from tiecast.models.arrays import Indices
from tiecast.models.propagation.methods import Paper
from tiecast.models.propagation.propagation import Own, Propagation
from tiecast.models.propagation.rows import Rows
from tiecast.models.propagation.transition_matrix import TransitionMatrix
from tiecast.models.quality.ego_features import ROLES
from tiecast.models.quality.observations import Observations, sample_of
from tiecast.models.quality.predictions import predict

_REPEATS = 10
_MOST_TESTED = 320


def compare_roles(
    counts: sparse.csr_array, topics: Observations, roles: Sequence[str | None]
) -> Result:
    """Each role loses the same number of writers: 1% of them all, or as many as the rarest has.

    Every tested person is inferred from all the writers who remain, without themselves.
    """
    writes = topics.evidence > 0
    holders = {role: np.flatnonzero((np.array(roles) == role) & writes) for role in ROLES}
    holders = {role: people for role, people in holders.items() if len(people)}
    require(len(holders) > 1, "writers need at least two different roles, from profile events")
    size = min(max(int(writes.sum()) // 100, 1), *map(len, holders.values()))
    tested = sample_of(topics.active & (np.diff(counts.indptr) > 0), _MOST_TESTED)
    truth, transitions, ties = (
        topics.truth_of(tested),
        TransitionMatrix(Paper(), counts),
        Rows(counts),
    )

    def mean_without(silent: Indices) -> float:
        seen = topics.without(np.isin(np.arange(len(roles)), silent))
        propagation = Propagation(Paper(), transitions, Own(seen.vectors, seen.evidence))
        return float(predict(propagation, ties, tested, truth).qualities.mean())

    random = np.random.default_rng(0)
    by_role = {}
    for role, people in holders.items():
        draws = [random.choice(people, size, replace=False) for _ in range(_REPEATS)]
        means = side_by_side(mean_without, draws)
        by_role[role] = {"mean": float(np.mean(means)), "sd": float(np.std(means))}
    nobody = mean_without(np.empty(0, np.int64))
    return {"left_out": size, "n": len(tested), "nobody": nobody, "roles": by_role}
