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
from tiecast.streams.export import export
from tiecast.streams.identity import Identities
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
    assert "1 ignored" in cli("replay", "-", input=tie % 2).stderr
    assert "no longer blocked" in cli("forget", "--undo", "ann@x.org").stdout
    assert cli("export", "ties").stdout == ""
    cli("replay", "-", input=tie % 3)
    assert '"person":"ann@x.org","other":"bob","count":1' in cli("export", "ties").stdout
