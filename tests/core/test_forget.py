import json
import random

import pytest

from tests.core.history import (
    PEOPLE,
    everything_in,
    fetch,
    ingest,
    mail,
    pinned,
    random_events,
    summary,
)
from tiecast.state.changelog import read_log_end
from tiecast.state.identities import read_blocks
from tiecast.state.people import read_people
from tiecast.streams.export import export
from tiecast.streams.identity import Identities
from tiecast.streams.ingest.erase import adopt_blocks, unblock
from tiecast.streams.ingest.stage import Ingest
from tiecast.streams.replay import settle

GONE = PEOPLE[0]
FORGET = dict(type="forget", time=0, user=GONE)


def without(events, person):
    kept = []
    for event in events:
        if person in (event.get("sender"), event.get("user"), event.get("other")):
            continue
        if "recipients" in event:
            event = event | {"recipients": [one for one in event["recipients"] if one != person]}
        kept.append(event | {"manager": ""} if event.get("manager") == person else event)
    return kept


def exported(store):
    people = [line | {"profile": line["profile"]["interests"]} for line in export(store, "people")]
    return people, list(export(store, "ties")), list(export(store, "tag-topics"))


@pytest.mark.parametrize("method", ["diffusion", "paper"])
@pytest.mark.parametrize("seed", range(2))
def test_forget_leaves_no_trace_and_equals_a_history_without_them(new_store, play, seed, method):
    events = random_events(seed, ties_in_time=False)
    events.append(dict(type="bookmark", time=0, user=GONE, url="http://zebra", tags=["walrus"]))
    forgot, never = (pinned(new_store(method=method, tolerance=0, min_support=2)) for _ in "ab")
    play(forgot, events)
    assert GONE in everything_in(forgot)
    play(forgot, [FORGET])
    play(never, without(events, GONE))
    assert [word for word in (GONE, "zebra", "walrus") if word in everything_in(forgot)] == []
    assert exported(forgot) == exported(never)


@pytest.mark.parametrize("seed", range(4))
def test_it_does_not_matter_when_the_forget_arrives(new_store, seed):
    events, draw = random_events(seed), random.Random(seed)
    first, anywhere = (pinned(new_store()) for _ in "ab")
    ingest(first, [FORGET, *events])
    ingest(anywhere, draw.sample([FORGET, *events], len(events) + 1), 11)
    assert summary(anywhere) == summary(first)
    settle(anywhere)
    assert GONE not in everything_in(anywhere)


def test_a_worker_that_is_running_follows_the_block(store):
    worker = Ingest(store, Identities(store))
    worker.apply([fetch([mail(GONE, ["bob"])])])
    Ingest(store, Identities(store)).forget(GONE)
    worker.apply([fetch([mail(GONE, ["bob"], time=1)])])
    settle(store)
    assert GONE not in everything_in(store)


def test_undo_lifts_the_block_on_every_alias_and_restores_nothing(cli, tmp_path):
    (tmp_path / "tiecast.toml").write_text('[aliases]\n"ann@x.org" = ["annie"]\n')
    tie = '{"type": "tie", "time": %d, "user": "annie", "other": "bob"}'
    cli("replay", "-", input=tie % 1)
    assert cli("forget", "annie").stdout == "annie is erased and blocked\n"
    assert "left out 1" in cli("replay", "-", input=tie % 2).stderr
    assert "no longer blocked" in cli("forget", "--undo", "ann@x.org").stdout
    assert cli("export", "ties").stdout == ""
    cli("replay", "-", input=tie % 3)
    assert '"person":"ann@x.org","other":"bob","count":1' in cli("export", "ties").stdout


def test_a_block_outlasts_a_fresh_start_even_under_a_new_secret(cli, monkeypatch):
    ties = "\n".join(
        json.dumps(dict(type="tie", time=0, user=user, other="bob"))
        for user in (GONE, "cyd@hr.org")
    )
    cli("replay", "-", input=ties)
    cli("forget", GONE, "*@hr.org")
    assert "left out 2" in cli("replay", "--fresh", "-", input=ties).stderr
    monkeypatch.setenv("TIECAST_SECRET", "s3")
    assert "left out 2" in cli("replay", "--fresh", "-", input=ties).stderr


def test_copies_of_blocks_name_nobody_and_hold_in_any_store(new_store):
    first, rebuilt = new_store(), new_store()
    for store, name in (first, GONE), (first, "cyd"), (rebuilt, "dee"):
        Ingest(store, Identities(store)).forget(name)
    before_undo = read_blocks(first)
    unblock(first, Identities(first), "cyd")
    ingest(rebuilt, [mail(GONE, ["bob"]), mail("cyd", ["bob"])])
    for copies in read_blocks(first), before_undo:
        assert GONE not in repr(copies)
        adopt_blocks(rebuilt, Identities(rebuilt), copies)
    ingest(rebuilt, [mail(one, ["bob"], time=1) for one in (GONE, "dee")])
    assert read_people(rebuilt) == ["bob", "cyd"]


def test_forgetting_and_undoing_start_no_generation(store, play):
    play(store, [mail(GONE, ["bob"])])
    generation, _ = read_log_end(store)
    play(store, [FORGET])
    unblock(store, Identities(store), GONE)
    assert read_log_end(store)[0] == generation
