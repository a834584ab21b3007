import json
import random
import threading

import pytest

from tests.topics.subjects import EARLY, LATE, mail, subject_of
from tiecast.errors import DeposedError
from tiecast.models.model import Model
from tiecast.models.topics.topic_model import TopicModel
from tiecast.state.changelog import read_log_end
from tiecast.state.model_keys import read_model
from tiecast.state.tallies import read_counts
from tiecast.state.training import read_training
from tiecast.streams.export import export
from tiecast.streams.propagate.stage import Propagator
from tiecast.streams.replay import settle
from tiecast.streams.train import run as learning
from tiecast.streams.train.pinning import ask_for_training, switch_to
from tiecast.streams.train.stage import Trainer


def outcome(store):
    return read_training(store)[1].outcome


def retrain(store):
    ask_for_training(store)
    settle(store)


def forget(person):
    return dict(type="forget", time=1, user=person)


def test_ann_writes_about_pipelines_and_bobs_profile_shows_it(store, play, profile):
    to_bob = dict(type="email", sender="ann", recipients=["bob"])
    texts = "The gas pipelines are full.", "New tariffs for gas pipelines were filed."
    play(store, [to_bob | dict(time=1, text=text) for text in texts])
    assert profile(store, "bob")["interests"][0]["label"].startswith("gas, pipelines")


def test_twenty_events_give_everyone_their_subject_repeatably(new_store, play, profile):
    first, second = new_store(min_writers=1), new_store(min_writers=1)
    play(first, mail(EARLY, 20))
    play(second, mail(EARLY, 20)[::-1])
    labels = [profile(first, f"reader{n}")["interests"][0]["label"] for n in range(12)]
    assert list(map(subject_of, labels)) == EARLY * 4
    assert list(export(first, "people")) == list(export(second, "people"))


def test_a_small_store_learns_each_new_word(store, play):
    play(store, mail(EARLY, 20, writers=6))
    play(store, mail(["bread"], 1, seed=1))
    assert {"yeast", "oven", "dough", "crust"} & set(read_model(store).topics.words)


def test_the_first_model_loses_none_of_what_came_before(new_store, play):
    events = mail(EARLY + LATE, 600, writers=2) + mail(LATE, 300, seed=1, writers=2)
    learner, pinned = new_store(min_writers=1), new_store(min_writers=1)
    play(learner, events)
    switch_to(pinned, read_model(learner))
    play(pinned, events)
    assert [one["own"] for one in export(learner, "people")] == [
        one["own"] for one in export(pinned, "people")
    ]


def test_growth_by_half_retrains_and_topics_keep_their_numbers(store, play):
    play(store, mail(EARLY, 600))
    old = read_model(store).topics
    play(store, mail(EARLY, 200, seed=1))
    assert "600 documents" in outcome(store)
    play(store, mail(LATE, 200, seed=2))
    new = read_model(store).topics
    assert outcome(store).startswith("on growth, learned 6 topics")
    assert [subject_of(new.label(n)) for n in range(3)] == [
        subject_of(old.label(n)) for n in range(3)
    ]


def test_a_fall_in_fit_retrains_long_before_growth_would(store, play):
    play(store, mail(EARLY, 1_200))
    first = read_model(store).version
    play(store, mail(EARLY, 200, seed=1))
    assert read_model(store).version == first
    play(store, mail(LATE, 200, seed=2))
    assert outcome(store).startswith("on drift, learned 6 topics")


def test_a_worse_model_is_not_adopted(store, play, monkeypatch):
    play(store, mail(EARLY, 1_200))
    good = read_model(store)
    muddled = TopicModel(good.topics.words, good.topics.counts[::-1])
    monkeypatch.setattr(learning, "train_topics", lambda *_: muddled)
    retrain(store)
    assert read_model(store).version == good.version
    assert outcome(store).startswith("on request, kept the model")


def test_a_retrain_drops_a_forgotten_persons_words_however_well_they_fit(store, play):
    secret = dict(type="email", time=1, sender="eve", recipients=["bob"], text="zeppelin")
    play(store, [*mail(EARLY, 1_200, writers=9), secret])
    assert "zeppelin" in read_model(store).topics.words
    play(store, [forget("eve")])
    retrain(store)
    assert "zeppelin" not in read_model(store).topics.words
    for key in store.redis.scan_iter(store.keys.public("topic", "*")):
        is_expiring = 0 < store.redis.ttl(key) <= 600
        assert is_expiring or b"zeppelin" not in store.redis.get(key)


def test_forgetting_the_only_writer_leaves_no_topics(store, play):
    play(store, mail(EARLY, 5, writers=1))
    play(store, [forget("writer0")])
    assert read_model(store).topics is None


def test_declared_terms_alone_get_learned_weights(store, play):
    draw, events = random.Random(0), []
    for n in range(120):
        interests = [f"team{n % 6}", f"hobby{draw.randrange(9)}"]
        events.append(dict(type="profile", time=1, user=f"p{n}", interests=interests))
        events += [
            dict(type="tie", time=1, user=f"p{n}", other=f"p{(n + d) % 120}") for d in (6, 12)
        ]
    play(store, events)
    model = read_model(store)
    assert model.topics is None
    assert model.weights.terms != Model.untrained().weights.terms


@pytest.fixture
def paused_training(monkeypatch):
    """Events that say a run has read its corpus, and that let it go on."""
    reached, resume, train = threading.Event(), threading.Event(), learning.train_topics

    def pause(*arguments):
        reached.set()
        resume.wait()
        return train(*arguments)

    def start(store):
        monkeypatch.setattr(learning, "train_topics", pause)
        trainer = Trainer(store, live=True)
        trainer.claim()
        while not reached.is_set():
            trainer.step()
        return trainer, resume

    yield start
    resume.set()


def test_a_crash_midway_leaves_the_old_model_serving_and_the_next_owner_finishes(
    store, play, feed, profile, paused_training
):
    play(store, mail(EARLY, 60))
    old = read_model(store).version
    feed(store, mail(LATE, 60, seed=1))
    trainer, resume = paused_training(store)
    feed(store, [dict(type="tie", time=1, user="writer0", other="newcomer")])
    settle(store, ["propagate"])
    assert profile(store, "newcomer")["model"] == old
    trainer.close()
    resume.set()
    assert read_model(store).version == old
    settle(store)
    assert profile(store, "newcomer")["model"] == read_model(store).version != old


def test_a_deposed_trainer_adopts_nothing(store, feed, paused_training):
    feed(store, mail(EARLY, 60))
    trainer, resume = paused_training(store)
    successor = Trainer(store)
    successor.claim()
    resume.set()
    with pytest.raises(DeposedError):
        trainer.step()
    assert read_model(store).topics is None
    trainer.close()
    successor.close()


def test_a_training_outlasts_a_forget_and_shows_nothing_of_that_person(
    store, feed, paused_training, monkeypatch
):
    feed(store, mail(EARLY, 600, writers=3))
    trainer, resume = paused_training(store)
    monkeypatch.setattr(learning, "train_topics", None)  # a second run would fail
    feed(store, [forget("writer1")])
    store.atomically(lambda transaction: transaction.start_generation())
    trainer.step()
    resume.set()
    while trainer.step():
        pass
    trainer.close()
    topics = read_model(store).topics
    assert {subject_of(topics.label(n)) for n in range(3)} == {"gas", "law", None}
    assert topics.hidden.sum() == 1


def test_new_weights_keep_the_version_and_the_history(store, play, feed):
    play(store, mail(EARLY, 45))
    version, generation = read_model(store).version, read_log_end(store)[0]
    feed(store, [dict(type="tie", time=n, user="writer0", other=f"p{n}") for n in range(45)])
    settle(store, ["train"])
    assert read_training(store)[1].weighed_at == 90
    assert (read_model(store).version, read_log_end(store)[0]) == (version, generation)


@pytest.mark.parametrize("seed", range(3))
def test_each_event_counts_once_across_model_switches(new_store, play, feed, seed):
    """Nobody outgrows their sample here, so history is exact under the last model."""
    draw = random.Random(seed)
    events = mail(EARLY, 150, seed=seed) + mail(LATE, 150, seed=seed + 10)
    post = dict(type="bookmark", user="writer1", tags=["golf", "comet"])
    events[::30] = [post | dict(time=n, url=f"u{n % 4}", deleted=n % 3 == 0) for n in range(10)]
    store, done = new_store(min_writers=1), 0
    while done < len(events):
        end = done + draw.randint(10, 70)
        feed(store, events[max(0, done - draw.randint(0, 40)) : end])  # with some sent again
        done = end
        # After "train" alone, the next batch meets people whose history is still stale.
        settle(store, draw.choice([[], ["train"], ["train"], ["train", "propagate"]]))
    settle(store)
    reference = new_store(min_writers=1)
    switch_to(reference, read_model(store))
    play(reference, events)
    assert read_counts(store)["applied"] == len(events)
    assert list(export(store, "ties")) == list(export(reference, "ties"))
    assert [one["own"] for one in export(store, "people")] == [
        one["own"] for one in export(reference, "people")
    ]


def test_a_new_subject_reaches_profiles_while_a_reader_never_sees_a_gap(store, play, feed, profile):
    play(store, mail(EARLY, 600))
    ingested, settled, models, faults = threading.Event(), threading.Event(), set(), []

    def follow(stage, until):
        stage.claim()
        while True:
            is_last = until.is_set()
            if not stage.step(wait=0.01) and is_last:
                return stage.close()

    def poll():
        while not settled.wait(0.002):
            for person in "reader0", "writer1":
                seen = profile(store, person)
                models.add(seen["model"])
                for interest in seen["interests"] or faults.append(seen) or []:
                    key = store.keys.public("topic", seen["model"], str(interest["topic"]))
                    if json.loads(store.redis.get(key) or "{}").get("label") != interest["label"]:
                        faults.append(seen)

    trained = threading.Event()
    threads = [
        (threading.Thread(target=follow, args=(Trainer(store, live=True), ingested)), ingested),
        (threading.Thread(target=follow, args=(Propagator(store, live=True), trained)), trained),
        (threading.Thread(target=poll), settled),
    ]
    for thread, _ in threads:
        thread.start()
    late = mail(LATE, 600, seed=1)
    for first in range(0, len(late), 20):
        feed(store, late[first : first + 20])
    for thread, end in threads:
        end.set()
        thread.join()

    assert not faults
    assert len(models) > 1
    labels = [one["label"] for one in profile(store, "reader0")["interests"]]
    assert set(map(subject_of, labels)) == {"gas", "bread"}
