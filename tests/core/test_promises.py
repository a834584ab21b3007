"""The promises of docs/design.md, on everything that is published, with every stage running."""

import json
import random
from contextlib import ExitStack, closing

import pytest

from tests.core.history import (
    PEOPLE,
    WORDS,
    everything_in,
    ingest,
    keys_in,
    mail,
    pinned,
    random_events,
)
from tiecast.state.keywords.index import export_index
from tiecast.state.progress import STAGES
from tiecast.streams.follower import follower_class
from tiecast.streams.identity import Identities
from tiecast.streams.ingest.aliases import merge_aliases
from tiecast.streams.replay import settle

GONE, KEPT = PEOPLE[:2]
SETTINGS = dict(tolerance=0, min_support=2, min_writers=1, max_recipients=3)


def varied_events(seed):
    """Random events with every newer field too: lists, threads, wide mail, names, preferences."""
    draw, events = random.Random(seed), random_events(seed, 100)
    for event in events:
        if "recipients" in event:
            extras = {
                "public": True,
                "thread": f"thread:{draw.randrange(4)}",
                "subject": draw.choice(["", "Re: "]) + draw.choice(WORDS),
                "replies_to": draw.choice(PEOPLE),
                "lists": ["team@corp.example"],
                "recipients": [*event["recipients"], "team@corp.example", "silent@corp.example"],
            }
            event |= {name: value for name, value in extras.items() if draw.random() < 0.4}
        elif event["type"] == "profile" and draw.random() < 0.5:
            event["name"] = event["user"][:3].title() + draw.choice([" Lee", " Ray"])
    crowd = [f"listener{number}@corp.example" for number in range(4)]
    events.append(mail(KEPT, crowd, "gas violin"))
    choices = [(kind, [word]) for kind in ("hide", "confirm", "reset") for word in WORDS]
    choices += [("findable", False), ("findable", True), ("dismiss", ["f0", "thread:1"])]
    for time, (kind, value) in enumerate(draw.sample(choices, 5)):
        events.append(dict(type="preference", time=time, user=draw.choice(PEOPLE)) | {kind: value})
    return events


def published(store):
    """Every key that apps may read, but for `quality`, which is learned online."""
    found = {}
    for key in store.redis.scan_iter(store.keys.public("*"), count=100_000):
        name, kind = key.decode().partition(":")[2], None
        if not name.startswith(("state:", "who:keywords:")):
            kind = store.redis.type(key)
        if kind == b"string":
            found[name] = _plain(store.redis.get(key))
        elif kind == b"hash":
            found[name] = {field: _plain(one) for field, one in store.redis.hgetall(key).items()}
        elif kind == b"zset":
            found[name] = dict(store.redis.zrange(key, 0, -1, withscores=True))
        elif kind is not None:
            found[name] = store.redis.smembers(key)
    return found | {"keywords": export_index(store)}


def _plain(value):
    try:
        return json.loads(value, object_hook=lambda fields: fields | {"quality": None})
    except ValueError:
        return value


def differences(first, second, path=()):
    """Where two values differ by more than rounding."""
    if isinstance(first, dict) and isinstance(second, dict):
        pairs = [(key, first.get(key), second.get(key)) for key in first | second]
    elif isinstance(first, list) and isinstance(second, list) and len(first) == len(second):
        pairs = list(zip(range(len(first)), first, second, strict=True))
    elif isinstance(first, float) and isinstance(second, float):
        return [] if first == pytest.approx(second, rel=1e-3, abs=2e-4) else [(path, first, second)]
    else:
        return [] if first == second else [(path, first, second)]
    return [found for key, a, b in pairs for found in differences(a, b, (*path, key))]


def run_live(store, steps):
    """Keep every stage running through the steps: each a list of events, or a function."""
    with ExitStack() as stack:
        stages = [stack.enter_context(closing(follower_class(name)(store))) for name in STAGES]
        for stage in stages:
            stage.claim()
        for step in steps:
            step() if callable(step) else ingest(store, step)
            while any([stage.step() for stage in stages]):  # noqa: C419
                pass


def shuffled_parts(events, seed, parts=4):
    events = random.Random(seed).sample(events, len(events))
    return [events[first::parts] for first in range(parts)]


@pytest.mark.parametrize(("seed", "half_life"), [(0, None), (1, 4)])
def test_any_order_with_resends_publishes_what_one_batch_does(new_store, play, seed, half_life):
    events = varied_events(seed)
    batch, live = (pinned(new_store(half_life=half_life, **SETTINGS)) for _ in "ab")
    play(batch, events)
    run_live(live, shuffled_parts(events + events[::5], seed))
    assert differences(published(batch), published(live)) == []


@pytest.mark.parametrize(("seed", "running"), [(2, True), (3, False)])
def test_a_late_forget_publishes_what_an_early_one_does(new_store, play, seed, running):
    events, forget = varied_events(seed), [dict(type="forget", time=0, user=GONE)]
    early, late = (pinned(new_store(**SETTINGS)) for _ in "ab")
    play(early, forget + events)
    if running:
        run_live(late, [events, forget])
    else:
        play(late, events)
        play(late, forget)
    assert differences(published(early), published(late)) == []
    assert [key for key, value in keys_in(late) if GONE in repr((key, value))] == []


@pytest.mark.parametrize(("seed", "half_life"), [(4, None), (5, 4)])
def test_a_late_alias_publishes_what_an_early_one_does(new_store, play, seed, half_life):
    events = varied_events(seed)
    early, late = (pinned(new_store(half_life=half_life, **SETTINGS)) for _ in "ab")
    merge_aliases(early, Identities(early), {GONE: KEPT})
    play(early, events)
    run_live(late, [events, lambda: merge_aliases(late, Identities(late), {GONE: KEPT})])
    assert differences(published(early), published(late)) == []


def test_no_running_text_of_private_mail_is_kept_by_any_stage(new_store):
    store = new_store(**SETTINGS)
    subject, text = "walrus merger rumour", "zebra quietly acquires rival shipyard"
    ingest(store, [mail(one, PEOPLE[:2], text, subject=subject, thread="t") for one in PEOPLE])
    settle(store)
    stored = everything_in(store)
    assert "shipyard" in stored
    words = [*subject.split(), *text.split()]
    assert [at for at in range(len(words) - 2) if " ".join(words[at : at + 3]) in stored] == []
