"""Table 1: how much each source of content, and all of them, tell of a neighbour's interests."""

import numpy as np
from scipy import sparse

from tiecast.evaluation.studies.gating import Result, spread
from tiecast.evaluation.studies.held_out import Round
from tiecast.evaluation.studies.parallel import side_by_side
from tiecast.evaluation.studies.validation import Validation
from tiecast.models.arrays import Floats
from tiecast.models.own import BOOKMARK, FILE, MAIL, OwnInterests
from tiecast.models.propagation.methods import method_named
from tiecast.models.propagation.rows import Rows
from tiecast.models.quality.observations import Observations
from tiecast.models.quality.predictions import predict

CONDITIONS = {"bookmarks": BOOKMARK, "files": FILE, "mail": MAIL}
_METHODS = ("paper", "diffusion")


def compare_sources(counts: sparse.csr_array, own: OwnInterests, topics: Validation) -> Result:
    """Neighbours show one source; the truth is from all. None for a source with no content."""
    similarity = topics.observations.measure.similarity
    assert similarity is not None
    present = {name: source for name, source in CONDITIONS.items() if own.words([source]).any()}
    together = {method: spread(topics.qualities(method)) for method in _METHODS}
    result: Result = dict.fromkeys(CONDITIONS) | {"all": together}
    for name, source in present.items():
        if len(present) == 1:
            result[name] = together
            continue
        shown = Observations.of_topics(own, similarity, [source])
        result[name] = {method: _with(counts, shown, topics, method) for method in _METHODS}
    return result


def _with(counts: sparse.csr_array, shown: Observations, topics: Validation, name: str) -> Result:
    ties = Rows(counts)

    def qualities(one: Round) -> Floats:
        seen, method = shown.without(one.hidden), method_named(name, one.weights)
        propagation = seen.propagation(method, counts)
        return predict(
            propagation, ties, one.tested, topics.observations.truth_of(one.tested)
        ).qualities

    return spread(np.concatenate(side_by_side(qualities, topics.rounds)))
