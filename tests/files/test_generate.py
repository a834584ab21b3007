from collections import Counter, defaultdict

import pytest

from tiecast.errors import InputError
from tiecast.streams.events import decode, encode
from tiecast.streams.generate import Organisation
from tiecast.streams.train.run import learn_topics


def subjects_written(organisation, events):
    subject_of = {word: name for name, words in organisation.subjects.items() for word in words}
    written = defaultdict(Counter)
    for event in events:
        if "sender" in event:
            written[event["sender"]].update(
                filter(None, map(subject_of.get, event["text"].split()))
            )
    return written


def test_a_seed_repeats_and_another_differs():
    first, again, other = (list(Organisation(40, seed).events()) for seed in (1, 1, 2))
    assert first == again != other


@pytest.mark.parametrize("people", [2, 3, 17, 120])
def test_events_are_valid_in_time_order_and_name_everyone(people):
    organisation = Organisation(people)
    events = [*organisation.events(), *organisation.welcome()]
    times = [decode(encode(event)).time for event in events]
    assert times == sorted(times)
    assert len(events) == organisation.size + len(organisation.welcome())
    assert {event["user"] for event in events if "user" in event} == set(organisation.people)
    assert not any(event["sender"] in event["recipients"] for event in events if "sender" in event)


def test_few_people_write_unevenly_and_about_their_true_interests():
    organisation = Organisation(300)
    written = subjects_written(organisation, organisation.events())
    assert set(written) <= set(organisation.contributors)
    busiest = sorted(written, key=lambda person: -written[person].total())
    assert written[busiest[0]].total() > 5 * written[busiest[len(busiest) // 2]].total()
    for person in busiest[:5]:
        shares = {name: n / written[person].total() for name, n in written[person].items()}
        assert shares == pytest.approx(organisation.interests(person), abs=0.12)


def test_the_newcomer_only_hears_of_their_teams_subject():
    organisation = Organisation(100)
    assert organisation.newcomer.encode() not in encode(list(organisation.events()))
    heard = sum(subjects_written(organisation, organisation.welcome()).values(), Counter())
    assert list(heard) == list(organisation.interests(organisation.newcomer))[:1]


def test_a_shift_brings_only_unseen_subjects():
    organisation = Organisation(60, shift=True)
    person, events = organisation.contributors[0], list(organisation.events())
    early, late = (
        subjects_written(organisation, half)
        for half in (
            [event for event in events if event["time"] < organisation.halfway],
            [event for event in events if event["time"] >= organisation.halfway],
        )
    )
    assert set().union(*early.values()).isdisjoint(set().union(*late.values()))
    assert set(early[person]) <= set(organisation.interests(person, before_shift=True))
    assert set(late[person]) <= set(organisation.interests(person))


def test_the_numbers_of_pages_tags_and_subjects_are_as_asked():
    organisation = Organisation(400, subjects=40, messages=0, bookmarks=9000, urls=3000, tags=1500)
    bookmarks = [event for event in organisation.events() if event["type"] == "bookmark"]
    assert len({word for words in organisation.subjects.values() for word in words}) == 40 * 16
    assert len(bookmarks) == 9000
    assert len({event["url"] for event in bookmarks}) == pytest.approx(3000, rel=0.02)
    assert len({tag for e in bookmarks for tag in e["tags"]}) == pytest.approx(1500, rel=0.05)


def test_more_contributors_than_people_is_refused():
    with pytest.raises(InputError, match="contributors"):
        Organisation(5, contributors=6)


def test_private_mail_alone_gives_every_subject_under_the_default_rules(store, feed):
    organisation = Organisation(bookmarks=0, files=0, messages=1_500)
    feed(store, organisation.events())
    topics = learn_topics(store)[1]
    labels = {topics.label(topic).split(", ")[0] for topic in range(topics.size)}
    assert all(labels.intersection(words) for words in organisation.subjects.values())


def test_people_have_names_and_tags_are_real_words():
    organisation = Organisation()
    events, known = list(organisation.events()), set().union(*organisation.subjects.values())
    assert {
        word for one in events for tag in one.get("tags", ()) for word in tag.split("-")
    } <= known
    for one in events:
        if one["type"] == "profile":
            assert one["user"].startswith(one["name"].lower().replace(" ", "."))
