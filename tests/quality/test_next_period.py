from dataclasses import replace

import numpy as np
import pytest

from tests.quality.networks import SIMILARITY, team_network
from tiecast.evaluation.studies.skipping import UnsupportedError
from tiecast.evaluation.studies.temporal import forecast
from tiecast.models.own import OwnInterests
from tiecast.state.network import read_history

DAY = 86_400


def mail(day, recipient):
    about = {"type": "email", "sender": "ann", "text": "gas pipeline"}
    return about | {"time": day * DAY, "recipients": [recipient]}


def test_a_period_holds_its_own_events_faded_as_of_its_last_day(new_store, feed):
    store = new_store(half_life=1e6)
    feed(store, [mail(10, "bob"), mail(20, "bob"), mail(21, "cy"), mail(22, "cy")])
    history = read_history(store, None)

    past, future = history.network(10, until=20), history.network(None, after=20)

    assert past.sent.toarray()[0].tolist() == [0, 1.5, 0]
    assert future.sent.toarray()[0].tolist() == [0, 0, 2]
    assert (past.own.documents.sum(), future.own.documents.sum()) == (1.5, 2)
    assert history.documents_by_day() == {10: 1, 20: 1, 21: 1, 22: 1}


def changing_on(change):
    """A hundred days of the same mail, whose topics move on by one on the day `change`."""
    network = team_network(people=36)
    old = network.own.sums[0]
    new = old[:, np.roll(np.arange(old.shape[1]), 1)]

    def cut(half_life, after, until):
        days = np.arange(max(after + 1, 0), until + 1)
        weights = 0.5 ** ((until - days) / (half_life or np.inf))
        sums = old * weights[days < change].sum() + new * weights[days >= change].sum()
        sums.eliminate_zeros()
        return replace(network, own=OwnInterests([sums, 0 * sums, 0 * sums], network.own.documents))

    result = forecast(cut, dict.fromkeys(range(100), 1), SIMILARITY, own=14)
    return result, {run["half_life"]: run for run in result["runs"]}


def test_a_half_life_wins_where_the_subject_has_changed():
    result, runs = changing_on(55)

    assert (result["until"], result["days"], list(runs)) == ("1970-03-16", 24, [None, 30, 14, 7])
    assert runs[7]["profile"]["mean"] > 0.8 > 0.2 > runs[None]["profile"]["mean"]
    assert runs[7]["profile_gain"] > 0.6


def test_nothing_after_the_date_reaches_the_forecast():
    result, runs = changing_on(75)

    assert [run["profile"]["max"] for run in runs.values()] == [0, 0, 0, 0]
    assert all(row["published"] > 0.5 > row["actual"] for row in result["calibration"])
    assert sum(row["n"] for row in result["calibration"]) == result["n"]


def test_wrong_dates_do_not_make_a_history_of_one_day():
    with pytest.raises(UnsupportedError, match="more than 7 days"):
        forecast(None, {-3_000: 1, 100: 500, 27_000: 1}, SIMILARITY, None)
