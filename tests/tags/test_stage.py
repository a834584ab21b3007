import hashlib
import json
import random

import pytest
from xxhash import xxh3_64_digest

from tests.tags.reference import Expected, bookmark, published, random_bookmarks
from tiecast.state.changelog import read_changes, read_log_end
from tiecast.state.redis.transaction import Transaction
from tiecast.state.status import read_status
from tiecast.state.tags.clusters import PostReader
from tiecast.state.tags.topics import export_tag_topics
from tiecast.streams.identity import Identities
from tiecast.streams.ingest.stage import Ingest
from tiecast.streams.tags import stage as stage_module


def batches(events, draw):
    while events:
        size = draw.choice([1, 1, 2, 5, 25])
        yield events[:size]
        events = events[size:]


def everything_in(store):
    """The names and contents of all the store's keys."""
    redis = store.redis
    readers = {
        b"string": redis.get,
        b"hash": redis.hgetall,
        b"set": redis.smembers,
        b"zset": lambda key: redis.zrange(key, 0, -1),
        b"list": lambda key: redis.lrange(key, 0, -1),
        b"stream": redis.xrange,
    }
    return {key: readers[redis.type(key)](key) for key in redis.keys(store.keys.public("*"))}


@pytest.mark.parametrize("window", [None, 12])
@pytest.mark.parametrize("seed", range(3))
def test_every_key_is_right_after_every_batch(new_store, start, follow, seed, window):
    store = new_store(min_support=2 + 3 * seed, tag_window=window)
    stage, seen = start(store), []
    for batch in batches(random_bookmarks(seed, 300), random.Random(seed)):
        follow(stage, batch)
        seen += batch
        assert published(store) == Expected(seen, store.settings.min_support, window).published()


@pytest.mark.parametrize("window", [None, 12])
@pytest.mark.parametrize("seed", range(3))
def test_a_stage_that_dies_midway_leaves_nothing_wrong(
    new_store, start, feed, follow, monkeypatch, seed, window
):
    monkeypatch.setattr(stage_module, "_ARGUMENTS_PER_COMMIT", 25)
    store, draw = new_store(min_support=3, tag_window=window), random.Random(seed)
    stage, seen = start(store), []
    for batch in batches(random_bookmarks(seed, 160, users=6, urls=6, tags=9), draw):
        feed(store, batch)
        seen += batch
        for _ in range(draw.randrange(12)):
            stage.step()
        if draw.random() < 0.6:
            stage = start(store)
        if draw.random() < 0.4:
            follow(stage)
            assert published(store) == Expected(seen, 3, window).published()


def test_a_replay_that_gave_up_its_memory_still_takes_more_posts(
    new_store, start, follow, monkeypatch
):
    monkeypatch.setattr(stage_module, "_MOST_POSTS_KEPT_IN_REPLAY", 5)
    stage, events = start(new_store(min_support=3)), random_bookmarks(2, 90)
    for end in 30, 60, 90:
        follow(stage, events[end - 30 : end])
        assert published(stage.store) == Expected(events[:end], 3).published()


def test_the_order_of_arrival_changes_nothing(new_store, start, follow):
    events, draw = random_bookmarks(9, 250), random.Random(9)
    stage = start(new_store(min_support=4, tag_window=20))
    for batch in batches(draw.sample(events, len(events)), draw):
        follow(stage, batch)
    assert published(stage.store) == Expected(events, 4, 20).published()


def test_a_topic_that_crosses_the_threshold_has_its_whole_history(new_store, start, follow):
    stage = start(new_store(min_support=3))
    for user, url in ("ann", "x"), ("ann", "y"):
        follow(stage, [bookmark(user, url, ["Food", " recipes"])])
    assert list(export_tag_topics(stage.store)) == []
    follow(stage, [bookmark("bob", "z", ["food", "recipes", "soup"])])
    assert list(export_tag_topics(stage.store)) == [
        {"tags": ["food", "recipes"], "support": 3, "users": 2, "urls": 3}
    ]


def test_a_topic_of_many_tags_is_listed_under_a_short_key(new_store, start, feed, follow):
    stage, tags = start(new_store(min_support=2)), [f"tag{number:02}" for number in range(50)]
    follow(stage, [bookmark(user, "x", tags) for user in ("ann", "bob")])
    key = hashlib.sha1(json.dumps(tags, separators=(",", ":")).encode()).hexdigest()
    assert published(stage.store)["topics:tag07"] == {key: 2}
    assert PostReader(stage.store).topics_of_user("ann") == [(tuple(tags), 1)]
    feed(stage.store, [bookmark("bob", "x", [], day=1, deleted=True)])
    follow(start(stage.store))
    assert not [name for name in published(stage.store) if name.startswith("topic")]


def test_one_wrong_date_cannot_empty_the_window(new_store, start, follow):
    stage = start(new_store(min_support=3, tag_window=7))
    follow(stage, [bookmark("ann", f"x{day}", ["food"], day) for day in range(10)])
    follow(stage, [bookmark("bob", "y", ["golf"], day=9_000)])
    assert published(stage.store)["topics"] == {'["food"]': 7}


def test_a_post_of_101_tags_is_rejected_with_the_cause(store, feed):
    tags = [f"t{number}" for number in range(101)]
    outcome = feed(store, [bookmark("ann", "x", tags), bookmark("ann", "y", tags[:100])])
    assert (outcome.counts["applied"], outcome.counts["rejected"]) == (1, 1)
    assert "100" in str(outcome.first_rejections[0])
    assert "tags" in str(outcome.first_rejections[0])


def test_status_shows_the_bound_and_the_saturated_tags(store, start, follow):
    tags = {f"t{number:02}" for number in range(40)}
    follow(start(store), [bookmark("ann", absent, tags - {absent}) for absent in tags])
    facts = read_status(store)["stages"]["tags"]
    assert (facts["saturation_bound"], facts["saturated_tags"], facts["topics"]) == (
        20_000,
        40,
        820,
    )
    assert facts["saturated"][:2] == ["t00", "t01"]


@pytest.mark.parametrize("others", [0, 120])
def test_forget_leaves_no_trace_of_the_person_or_of_what_only_they_posted(
    new_store, start, follow, others
):
    stage, events = start(new_store(min_support=2)), random_bookmarks(1, others)
    theirs = [bookmark("zelda", f"hideout{n}", ["t0", "ocarina"], day=55) for n in range(3)]
    follow(stage, events)
    follow(stage, [*theirs, bookmark("zelda", "url0", ["t0", "t1"])])
    traces = "zelda", "hideout", "ocarina"
    assert all(trace in repr(everything_in(stage.store)) for trace in traces)
    Ingest(stage.store, Identities(stage.store, None)).forget("Zelda")
    follow(stage)
    assert [
        key
        for key, value in everything_in(stage.store).items()
        if any(trace in repr((key, value)) for trace in traces)
    ] == []
    assert published(stage.store) == Expected(events, 2).published()
    hints = b"".join(one for one in everything_in(stage.store).values() if isinstance(one, bytes))
    assert xxh3_64_digest(b"zelda")[4:] not in hints


def test_a_restart_tells_the_other_stages_of_someone_whose_posts_have_gone(
    new_store, start, feed, follow
):
    store = new_store(min_support=1)
    follow(start(store), [bookmark("ann", "x", ["food"]), bookmark("bob", "x", ["food"])])
    feed(store, [bookmark("ann", "x", [], day=1, deleted=True)])
    _, before = read_log_end(store)
    follow(start(store))
    assert "ann" in read_changes(store, before, read_log_end(store)[1]).tagged


def test_endless_retagging_does_not_grow_redis(new_store, start, follow):
    stage, sizes = start(new_store()), []
    for day in range(40):
        follow(stage, [bookmark(f"user{n}", "x", [f"t{day % 2}", "t"], day) for n in range(150)])
        hints = stage.store.redis.keys(stage.store.keys.private("tag-hints", "*"))
        sizes.append(sum(map(stage.store.redis.strlen, hints)))
    assert 0 < max(sizes[20:]) <= max(sizes[:20])


def test_a_stream_without_bookmarks_writes_no_tag_key(store, start, follow):
    follow(start(store), [{"type": "tie", "time": 0, "user": "ann", "other": "bob"}])
    assert store.redis.keys(store.keys.public("*tag*")) == []


def test_someone_who_never_bookmarks_gets_a_neighbours_tag_topics(new_store, play):
    store = new_store(min_support=2)
    tie = {"type": "tie", "time": 0, "user": "ann", "other": "bob"}
    play(store, [tie, *(bookmark("ann", url, ["food", "recipes"]) for url in "xy")])
    for person in "ann", "bob":
        profile = json.loads(store.redis.get(store.keys.public("person", person)))
        assert profile["tag_topics"] == [{"tags": ["food", "recipes"], "score": 1}]


def test_long_tags_cost_no_more_than_a_few_times_their_size(store, start, follow):
    posts = [[f"{post}-{tag}-".ljust(250, "x") for tag in range(100)] for post in range(10)]
    follow(start(store), [bookmark("ann", f"x{n}", tags) for n, tags in enumerate(posts)])
    keys = store.redis.keys(store.keys.public("*tag*"))
    assert len(published(store)["counts"]) == 1_000
    assert sum(map(store.redis.memory_usage, keys)) < 2_000_000


def test_someone_who_chose_not_to_be_found_is_in_no_list_of_users(new_store, start, follow):
    store, draw = new_store(min_support=3), random.Random(0)
    stage, seen, unlisted = start(store), [], set()
    for time, batch in enumerate(batches(random_bookmarks(4, 200), draw)):
        user = f"user{draw.randrange(6)}"
        unlisted ^= {user}
        choice = {
            "type": "preference",
            "time": time,
            "user": user,
            "findable": user not in unlisted,
        }
        stage = start(store) if draw.random() < 0.2 else stage
        follow(stage, [choice, *batch] if time % 2 else [choice])
        seen += batch if time % 2 else []
        expected = Expected(seen, 3, unlisted=unlisted)
        assert published(store) == expected.published()
    assert PostReader(store).users_of(["t0"]) == expected.cluster("user", ("t0",)) != []


@pytest.mark.parametrize("live", [False, True])
def test_a_restart_writes_only_what_changed(new_store, start, feed, follow, monkeypatch, live):
    store, events, written = new_store(min_support=3), random_bookmarks(3, 200), []
    follow(start(store), events)
    commit = Transaction.commit
    monkeypatch.setattr(Transaction, "commit", lambda it: (written.extend(it.writes), commit(it)))
    stage = start(store, live=live)
    follow(stage)
    assert not [write for write in written if "tag" in write[1]]

    events += bookmark("user0", "url0", ["t0"], day=60), bookmark("zed", "new", ["rare"], day=60)
    follow(stage, events[-2:-1])
    feed(store, events[-1:])
    written.clear()
    follow(start(store, live=live))
    assert published(store) == Expected(events, 3).published()
    tag_writes = [write for write in written if ":tags:" in write[1]]
    assert [write[1].split(":")[-1] for write in tag_writes] == [
        "summary",
        "counts",
        "names",
        "user",
    ]
    assert tag_writes[-1][2::2] == ("zed",)
