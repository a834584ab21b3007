import json
import random
import time
from typing import get_args

import pytest

from tiecast.errors import InvalidEventError
from tiecast.models.privacy.screen import Screen
from tiecast.models.privacy.sensitive import Group, SensitiveTerms, shipped_groups
from tiecast.models.privacy.urls import clean_url
from tiecast.models.text.lexicon import Document, Lexicon
from tiecast.streams.events import BaseEvent, Holds, decode, encode, fields_holding, json_schema
from tiecast.streams.ingest.batch import fingerprint
from tiecast.streams.redaction import NameHasher, TextReducer


def screened(document, private=True, **settings):
    bags = Lexicon().read([document])
    return set(Screen(SensitiveTerms(**settings)).clean(bags, [private], [document]).counts(0))


def event(**fields):
    return decode(json.dumps({"time": 0, **fields}).encode())


@pytest.mark.parametrize(
    "text",
    [
        "My chemotherapy starts Tuesday, so the valve waits",
        "Meine Scheidung und das Ventil",
        "Started the new job search, valve people first",
        "The union meeting is by the valve",
        "The valve password is swordfish",
        "Password for the valve portal: swordfish",
        "export DB_PASSWORD=swordfish for the valve",
        "valve API key: swordfish",
    ],
)
def test_a_private_text_that_tells_gives_no_words_and_a_public_one_does(text):
    assert screened(Document(body=text)) == set()
    assert screened(Document(body=text), private=False)


@pytest.mark.parametrize(
    ("text", "word"),
    [
        ("Resume the job after the search index is built", "index"),
        ("A tagged union, a race and an abort in the health check", "union"),
        ("The strike price in our offer to the third party", "strike"),
        ("Our lawyer filed the lawsuit before the bankruptcy", "lawsuit"),
        ("The key is that the token bucket drains", "bucket"),
        ("Password rotation policy for the firewall", "rotation"),
        ("Custody transfer at the meter", "meter"),
        ("sha256sum on x86_64 and k8s", "x86_64"),
    ],
)
def test_work_that_only_sounds_sensitive_keeps_its_words(text, word):
    assert word in screened(Document(body=text))


def test_terms_have_no_order_to_clear_them():
    assert screened(Document(terms={"password": 1, "swordfish": 1})) == set()
    assert screened(Document(terms={"valve": 1, "doctor": 1, "tr0ub4dor": 1})) == {"valve"}


def test_an_operator_extends_the_list_or_allows_a_group():
    ward = Document(body="oncology ward rota")
    assert screened(ward, allowed=["health"]) == {"oncology", "ward", "rota"}
    assert screened(Document(body="divorce"), allowed=["health"]) == set()
    assert screened(Document(body="Project Falcon budget"), extra=["project falcon"]) == set()
    assert set(shipped_groups()) == set(get_args(Group))


@pytest.mark.parametrize(
    ("url", "cleaned"),
    [
        ("https://ann:hunter2@host/path?token=SECRET", "https://host/path"),
        ("wiki/page?token=x", "wiki/page"),
        ("?token=x", "about:blank"),
        ("ftp://ann:pa/ss@host/a", "ftp://host/a"),
        ("https://h/a?q=gas&API_KEY=x&page=2", "https://h/a?q=gas&page=2"),
        ("https://h/a?X-Amz-Credential=a&X-Amz-Signature=b", "https://h/a"),
        ("https://h/a;jsessionid=A1B2?x=1#access_token=b", "https://h/a?x=1"),
        ("https://h/#/page?pwd=a&tab=2", "https://h/#/page?tab=2"),
        ("https://h/login?next=https%3A%2F%2Fh%2Fa%3Ftoken%3Dx", "https://h/login"),
        ("https://h/cb?code=4f9a8b7c6d5e4f3a2b1c&lang=de", "https://h/cb?lang=de"),
        ("https://h/reset/9f8e7d6c5b4a39281706f5e4", "https://h/reset/"),
        ("https://h/a?t=eyJhbGciOiJIUzI1NiJ9.e30.abc", "https://h/a"),
    ],
)
def test_credentials_leave_a_url(url, cleaned):
    assert clean_url(url) == cleaned


@pytest.mark.parametrize(
    "url",
    [
        "https://medium.com/@ann/gas?keywords=a&author=b&code=US#key-facts",
        "https://h:8080/list/1@x.org/?",
        "https://[::1]:80/a@b",
        "https://git.example/commit/?id=" + "a1" * 20,
        "https://youtube.example/watch?v=dQw4w9WgXcQ&list=PLx0sYbCqOb8TBPRdmBHs5Iftvv9TPboYG",
        "https://news.example/akiane-paints-her-first-portrait",
        "notes/why?.txt",
    ],
)
def test_an_ordinary_address_stays_as_it_is(url):
    assert clean_url(url) == url


def test_cleaning_a_url_twice_changes_nothing():
    draw = random.Random(0)
    pieces = [*"/?#&;=@:%", "a", "token", "://", "token=x", "%2F", "sid=1"]
    for _ in range(2_000):
        once = clean_url("https://" + "".join(draw.choices(pieces, k=10)))
        assert clean_url(once) == once


def test_a_field_that_does_not_say_what_it_holds_is_refused():
    class Meeting(BaseEvent, tag="meeting", kw_only=True):
        agenda: str

    with pytest.raises(TypeError, match=r"Meeting\.agenda"):
        fields_holding(Meeting, Holds.TEXT)


def test_a_producer_that_hashes_and_reduces_sends_no_name():
    who = "zubiri@x.org"
    thread = dict(id=f"<1.{who}>", thread=f"mid:{who}", replies_to=who, lists=[f"dev-{who}"])
    for one in (
        event(type="email", sender=who, recipients=[who], text="Ask Jeff Zubiri", **thread),
        event(type="profile", user=who, manager=who, name="Ann Zubiri"),
        event(type="preference", user=who, hide=["golf"]),
    ):
        TextReducer(drop_surnames=True)(one)
        NameHasher("secret", lambda name: False)(one)
        assert b"zubiri" not in encode(one).lower()


def test_a_producer_that_hashes_drops_what_a_worker_could_not_tell_is_ties_only():
    mail = event(type="email", sender="counsel.lee", recipients=["bob"], text="walrus")
    NameHasher("secret", lambda name: False, ties_only=lambda name: "counsel" in name)(mail)
    assert (mail.text, len(mail.recipients)) == (None, 1)


@pytest.mark.parametrize("number", [2**64, -(2**63) - 1, 10**40])
def test_an_id_of_any_size_has_a_fingerprint(number):
    ties = [event(type="tie", user="a", other="b", id=one) for one in (number, number + 1)]
    assert fingerprint(ties[0]) != fingerprint(ties[1])


def test_null_means_what_an_absent_field_does():
    tie, bookmark = dict(type="tie", user="a", other="b"), dict(type="bookmark", user="a", url="u")
    assert event(**tie, count=None) == event(**tie)
    assert event(**bookmark, public=None) == event(**bookmark)


def test_only_an_event_that_could_never_be_replaced_is_refused_for_its_date():
    ahead = time.time() + 2 * 86_400
    assert event(type="tie", user="a", other="b", time=ahead).seconds == ahead
    for kind in "bookmark", "file", "profile", "preference":
        with pytest.raises(InvalidEventError, match="more than a day ahead"):
            event(type=kind, user="a", url="u", file="f", public=True, time=ahead)


def test_the_schema_has_only_the_keywords_of_json_schema():
    assert "discriminator" not in json.dumps(json_schema())
