"""What a model may show: under the privacy rules, after a forget, and as an operator edits it."""

import json

import msgspec
import pytest
import xxhash

from tests.topics.subjects import EARLY, LATE, mail, subject_of
from tiecast.errors import InputError
from tiecast.models.model import Model
from tiecast.state.model_keys import read_model
from tiecast.state.training import read_training
from tiecast.streams.replay import settle
from tiecast.streams.train.editing import edit_stop_words, edit_topic
from tiecast.streams.train.pinning import switch_to, upgrade_model


def published(store):
    keys = [*store.redis.scan_iter(store.keys.public("topic", "*"))]
    keys += store.redis.scan_iter(store.keys.public("person", "*"))
    return b"".join(store.redis.mget(keys)).decode()


def note(sender, text, time=1):
    return dict(type="email", time=time, sender=sender, recipients=["reader0"], text=text)


def topic_of(store, word):
    topics = read_model(store).topics
    return int(topics.counts[[topics.words.index(word)]].argmax())


def test_a_small_store_says_why_it_has_no_topics_until_a_word_is_in_wide_use(new_store, play):
    store = new_store()
    play(store, mail(["gas"], 12, writers=4))
    assert read_model(store).topics is None
    assert "4 writers so far" in read_training(store)[1].outcome
    play(store, mail(["gas"], 30, seed=1, writers=5))
    assert subject_of(read_model(store).topics.label(0)) == "gas"


def test_a_public_use_does_not_unlock_a_word_for_private_mail(new_store, play, profile):
    store = new_store()
    post = dict(type="bookmark", time=1, user="cy", url="https://x.org/1", tags=["zeppelin"])
    play(store, [*mail(["gas"], 30, writers=5), post, note("writer0", "zeppelin zeppelin")])
    assert profile(store, "cy")["interests"][0]["label"] == "zeppelin"
    assert "zeppelin" not in json.dumps([profile(store, "writer0"), profile(store, "reader0")])


@pytest.mark.parametrize("pinned", [False, True])
def test_a_forget_takes_the_words_and_the_name_out_without_a_training(store, play, pinned):
    hers = [note("zia.quill@x.org", "zeppelin gas", time) for time in range(40)]
    about = [note("writer0", "gas for quill", time) for time in range(40)]
    play(store, mail(EARLY, 520) + hers + about)
    model = read_model(store)
    if pinned:
        switch_to(store, model)
    assert all(word in published(store) for word in ("zeppelin", "quill"))
    play(store, [dict(type="forget", time=1, user="zia.quill@x.org")])
    assert read_model(store).version == model.version
    assert not any(word in published(store) for word in ("zeppelin", "quill"))
    assert "gas" in published(store)
    play(store, [note("writer1", "zeppelin")])
    assert "zeppelin" in published(store)


def test_hiding_renaming_and_stop_words_outlast_a_training(store, play, profile):
    play(store, mail(EARLY, 45))
    first = read_model(store).version
    edit_topic(store, topic_of(store, "golf"), hidden=True)
    edit_topic(store, topic_of(store, "gas"), label="Gas transport")
    edit_stop_words(store, add=["Verdicts"])
    for more in [], mail(LATE + EARLY, 90, seed=1, writers=6):
        play(store, more)
        assert "Gas transport" in [one["label"] for one in profile(store, "reader0")["interests"]]
        assert "golf" not in [
            subject_of(one["label"]) for one in profile(store, "writer1")["interests"]
        ]
        assert "verdict" not in read_model(store).topics.words
    with pytest.raises(InputError, match="look the topic up again"):
        edit_topic(store, 0, hidden=True, version=first)
    edit_topic(store, topic_of(store, "golf"), hidden=False)
    settle(store)
    assert "golf" in [subject_of(one["label"]) for one in profile(store, "writer1")["interests"]]


def test_a_format_1_model_loads_under_its_version_and_is_held_to_the_rules(new_store, store, play):
    events = mail(["gas"], 30, writers=5) + mail(["golf"], 9, seed=1, writers=3)
    play(store, events)
    stored = msgspec.msgpack.decode(read_model(store).to_bytes())
    del stored["version"], stored["topics"]["notes"]
    words = stored["topics"]["words"]
    words[words.index("tariff")] = "chemotherapy"
    packed = msgspec.msgpack.encode(stored | {"format": 1})
    old, strict = Model.from_bytes(packed), new_store()
    assert old.version == xxhash.xxh3_64_hexdigest(packed)[:12]
    switch_to(strict, old)
    assert "chemotherapy" not in published(strict)
    play(strict, events)
    assert "golf" in published(strict)
    strict.atomically(upgrade_model)
    settle(strict)
    assert ("gas" in published(strict), "golf" in published(strict)) == (True, False)
