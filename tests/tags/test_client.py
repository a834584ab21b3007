import json

import msgspec
import pytest

from tests.tags.reference import Expected, bookmark, random_bookmarks
from tiecast.errors import InputError
from tiecast.queries.tags import TagClient
from tiecast.state.redis.store import Store
from tiecast.streams.replay import settle


def rows(entries):
    return list(map(msgspec.structs.astuple, entries))


def paged(ask, name, size=7):
    """The whole answer, from pages that start inside the published head and run past it."""
    found = []
    while page := ask(name, offset=len(found), limit=size):
        found += page
    return rows(found)


@pytest.mark.parametrize("window", [None, 30])
def test_pages_add_up_to_the_naive_clusters(new_store, start, follow, window):
    stage, events = start(new_store(min_support=8, tag_window=window)), random_bookmarks(3, 600)
    for first in range(0, len(events), 100):
        follow(stage, events[first : first + 100])
    tags, expected = TagClient(stage.store, str), Expected(events, 8, window)
    assert {one.tags: one.support for one in tags.topics(limit=None)} == expected.supports
    assert len(tags.users("t0", limit=None)) > 10
    for topic in expected.supports:
        assert paged(tags.users, topic) == expected.cluster("user", topic)
        assert paged(tags.urls, topic) == expected.cluster("url", topic)
    for user in {event["user"] for event in events}:
        assert paged(tags.topics_of_user, user) == expected.topics("user", user)
        assert paged(tags.urls_of_user, user) == expected.urls_of(user)
    for url in {event["url"] for event in events}:
        assert paged(tags.topics_of_url, url) == expected.topics("url", url)


def test_clusters_stay_whole_when_the_hints_are_written_anew(new_store, start, follow):
    stage = start(new_store())
    follow(stage, [bookmark("ann", "kept", ["steady"])])
    for day in range(5):
        follow(stage, [bookmark(f"user{n}", "x", [f"t{day % 2}"], day) for n in range(600)])
    tags = TagClient(stage.store, str)
    assert (len(tags.users("t0", limit=None)), tags.users("t1")) == (600, [])
    assert rows(tags.urls("steady")) == [("kept", 1)]


def test_related_tags_are_ranked_by_shared_posts(tagged):
    posts = [["c++", "stl"], ["C++", "stl", "boost"], ["c++"], ["c++"], ["c#", "linq"]]
    tags = tagged([bookmark("ann", str(n), post) for n, post in enumerate(posts)])
    assert rows(tags.related(" C++")) == [("stl", 2, 0.5), ("boost", 1, 0.25)]
    assert rows(tags.popular(limit=2)) == [("c++", 4), ("stl", 2)]
    assert tags.related("unknown") == []


def test_a_burst_trends_and_a_steady_topic_does_not(tagged):
    steady = [bookmark("ann", f"s{day}", ["news"], day) for day in range(40)]
    burst = [bookmark(f"user{n % 6}", f"b{n}", ["eclipse"], 38) for n in range(12)]
    spam = [bookmark("bob", f"c{n}", ["casino", "news"], 38) for n in range(30)]
    [topic] = tagged(steady + burst + spam, min_support=5).trending()
    assert (topic.tags, topic.recent, topic.usual) == (("eclipse",), 12, 0)


def test_tags_are_found_by_prefix_the_most_used_first(tagged):
    posts = [["java", "jam"], ["javascript", "c++"], ["javascript", "日本語"]]
    tags = tagged([bookmark("ann", str(number), post) for number, post in enumerate(posts)])
    assert rows(tags.search(" JAV")) == [("javascript", 2), ("java", 1)]
    assert rows(tags.search("ja", offset=1, limit=1)) == [("jam", 1)]
    assert [one.tag for text in ("c+", "日", "*") for one in tags.search(text)] == ["c++", "日本語"]


def test_stemming_joins_spellings_and_drops_stop_words(tagged):
    posts = [["fishing", "the"], ["fished"], ["fish", "fishes"]]
    events = [bookmark("ann", str(n), post) for n, post in enumerate(posts)]
    tags = tagged(events, min_support=3, stem_tags=True)
    assert rows(tags.popular()) == [("fish", 3)]
    assert tags.topic("Fishing").support == 3
    assert tagged(events, min_support=3).topics() == []


def test_tags_that_look_like_syntax_stay_text(tagged):
    odd = ['a","b', "*", "topics:x", "日本語", "a b\nc"]
    tags = tagged([bookmark(user, "x", odd) for user in ("ann", "bob")], min_support=2)
    assert [topic.tags for topic in tags.topics("*")] == [tuple(sorted(odd))]
    assert len(tags.users(odd[:2])) == 2
    assert tags.topics("a") == tags.users(["a", "b"]) == []


@pytest.mark.parametrize(
    ("tags", "paging"),
    [([], {}), (" ", {}), (map(str, range(101)), {}), ("a", {"offset": -1})],
)
def test_a_bad_question_is_refused(tagged, tags, paging):
    with pytest.raises(InputError):
        tagged([]).users(tags, **paging)


@pytest.fixture
def ask(cli, namespace, redis_url, feed):
    store = Store.create(redis_url, namespace, min_support=2)
    days = enumerate([1, 3, 5, 6, 7, 8, 9, 10, 11, 11, 11, 11])
    feed(store, [bookmark(f"user{n}", f"x{n % 2}", ["food", f"t{n % 2}"], day) for n, day in days])
    settle(store, ["tags"])
    store.close()
    return lambda *words: cli("tags", *words)


def test_the_command_answers_every_question(ask):
    def answer(*words):
        return json.loads(ask(*words).stdout)

    assert [one["support"] for one in answer()] == [12, 6, 6]
    assert [one["tags"] for one in answer("topics", "t1")] == [["food", "t1"]]
    assert answer("popular", "--limit", 1) == [{"tag": "food", "posts": 12}]
    assert answer("related", "t0") == [{"tag": "food", "posts": 6, "share": 1.0}]
    assert [len(answer("users", "food", *more)) for more in ([], ["--all"], ["t0"])] == [10, 12, 6]
    assert answer("urls", "food", "t1") == [{"url": "x1", "posts": 6}]
    assert answer("user-topics", "User0")[0] == {"tags": ["food", "t0"], "posts": 1}
    assert answer("user-urls", "user3")[0]["url"] == "x1"
    assert answer("url-topics", "x0", "--offset", 1) == [{"tags": ["food"], "posts": 6}]
    assert [(one["recent"], one["usual"]) for one in answer("trending")] == [
        (10, 3.5),
        (5, 1.75),
        (5, 1.75),
    ]


@pytest.mark.parametrize("words", [["related"], ["users"], ["popular", "x"], ["topics", "a", "b"]])
def test_the_command_says_how_to_ask(ask, words):
    result = ask(*words)
    assert result.exit_code == 2
    assert f"tiecast tags {words[0]}" in result.stderr.splitlines()[-1]
