import json
import random

import pytest

from tests.core.history import everything_in, ingest, mail, pinned, summary
from tests.privacy.company import ANN, DEE, STAFF, START, SUBJECTS, lines, work
from tiecast.state.preferences import Preferences, read_preferences
from tiecast.state.training import request_training
from tiecast.streams.replay import settle
from tiecast.testing import Replays

FAN = "fan@corp.example"  # silent, and knows only Ann
MANUAL, CHARTS = "https://wiki.example/manual", "https://wiki.example/charts"


def prefer(user, time=0, **choices):
    return dict(type="preference", time=time, user=user, **choices)


@pytest.fixture(scope="module")
def client():
    page = dict(type="bookmark", time=START, user=ANN, tags=SUBJECTS[0])
    tie = dict(type="tie", time=START, user=FAN, other=ANN, count=50)
    with Replays() as replays:
        yield replays(work(each=6), page | {"url": MANUAL}, page | {"url": CHARTS}, tie, topics=3)


def topic_scores(client, person, word):
    profile = client.person(person)
    return [one.score for one in profile.interests if word in client.topic(one.topic).keywords]


def test_a_hidden_interest_leaves_does_not_spread_and_outlasts_a_new_model(client):
    [before], topic = topic_scores(client, FAN, "valve"), client.person(ANN).interests[0].topic
    client.hide(ANN, topic, "valve")
    for _ in "before", "after retraining":
        assert topic_scores(client, ANN, "valve") == []
        assert "valve" not in repr(client.person(ANN))
        assert ANN not in [match.person for match in client.who("valve", limit=99)]
        assert sum(topic_scores(client, FAN, "valve")) < before
        client.store.atomically(request_training)
        settle(client.store)
    client.reset(ANN, *client.preferences(ANN).hidden)
    assert topic_scores(client, ANN, "valve")


def test_a_confirmed_interest_is_shown_and_found(client):
    client.confirm(DEE, "firewall")
    assert "firewall" in [one.keyword for one in client.person(DEE).keywords]
    assert DEE in [match.person for match in client.who("firewall", limit=99)]


def test_a_dismissed_item_is_not_recommended(client):
    def recommended():
        return {item.address for item in client.recommend(STAFF[6])}

    client.dismiss(STAFF[6], MANUAL)
    assert recommended() == {CHARTS}
    client.restore(STAFF[6], MANUAL)
    assert recommended() == {CHARTS, MANUAL}


def test_someone_who_is_not_findable_is_in_no_list_of_people(client):
    def found():
        topic = client.person(DEE).interests[0].topic
        lists = client.who("valve", limit=99), client.who(topic, limit=99), client.similar(STAFF[6])
        return [DEE in [match.person for match in matches] for matches in lists]

    assert found() == [True] * 3
    client.set_findable(DEE, False)
    assert found() == [False] * 3
    assert client.person(DEE).interests


def test_personal_data_has_their_own_words_and_nobody_elses(client):
    data = client.personal_data(STAFF[1])
    assert json.loads(json.dumps(data)) == data
    assert data["messages_received"]
    assert data["profile"]["interests"]
    assert {word for one in data["latest_messages"] for word in one["terms"]} == set(SUBJECTS[1])


def test_the_latest_choice_wins_in_any_order(new_store):
    events = [
        prefer("ann", 1, hide=["Golf", "gas"], dismiss=["u"], findable=False),
        prefer("ann", 2, reset=["golf"], confirm=["law"]),
        prefer("ann", 2, hide=["law"], findable=True),
    ]
    for seed in range(4):
        ingest(store := new_store(), random.Random(seed).sample(events, 3), batch_size=1 + seed % 2)
        assert read_preferences(store, ["ann"]) == [Preferences(("gas", "law"), (), ("u",))]


def test_damaged_choices_leave_their_owner_unlisted(store):
    store.redis.hset(store.keys.private("preferences"), "ann", b"\xc1")
    assert read_preferences(store, ["ann"]) == [Preferences(findable=False)]


def test_under_opt_in_only_volunteers_are_read_and_withdrawal_erases(new_store):
    store = pinned(new_store(opt_in=True, min_writers=1))
    written = [mail(one, ["dee"], f"gas {one}fish") for one in ("ann", "bob", "cyd")]
    ingest(store, [*written, prefer("ann", volunteer=True), prefer("cyd", volunteer=True)])
    assert list(summary(store)["own"]) == ["ann", "cyd"]
    assert "bobfish" not in everything_in(store)
    ingest(store, [prefer(one, 1, volunteer=False) for one in ("ann", "cyd")])
    assert summary(store)["own"] == {}
    assert len(summary(store)["ties"]) == 6
    assert "fish" not in everything_in(store)


def test_the_commands(cli):
    cli("replay", "-", input=lines([mail("ann", ["bob"])]))
    chosen = json.loads(cli("prefer", "Ann", "--hide", "golf", "--no-findable").stdout)
    assert (chosen["hidden"], chosen["findable"]) == (["golf"], False)
    assert json.loads(cli("disclose", "ann").stdout)["preferences"] == chosen
    cli("replay", "--fresh", "-", input=lines([mail("ann", ["bob"])]))
    assert json.loads(cli("prefer", "ann").stdout) == chosen
    assert "not found" in cli("disclose", "zed").stderr
    cli("forget", "ann")
    assert "blocked" in cli("prefer", "ann", "--hide", "gas").stderr
    assert json.loads(cli("disclose", "ann").stdout) == {"person": "ann", "blocked": True}
