"""One store under default settings, with every kind of secret in it."""

from pathlib import Path

import pytest

from tests.core.history import everything_in
from tests.privacy.company import (
    ANN,
    BOB,
    CYD,
    DEE,
    EVE,
    STAFF,
    START,
    WORK,
    conversation,
    lines,
    mail,
    published,
    work,
)
from tiecast import Client
from tiecast.testing import Replays

HOME, LAWYER, INTERN = "ann@home.example", "counsel@law.example", "intern@corp.example"
PAGE = dict(type="bookmark", time=START, tags=["valve", "pipeline"], title="Valve charts")
PERSONAL = dict(time=START, user=EVE, public=False, personal=True, title="Narwhal")
DEFAULTS = dict(min_writers=None)  # in place of the fixture's 1


@pytest.fixture(scope="module")
def client():
    events = [
        *work(),
        # Half of the company, each to someone else: wide use, but sensitive.
        *(mail(one, [STAFF[at - 1]], "chemotherapy, wig", at) for at, one in enumerate(STAFF)),
        *conversation([ANN, HOME, LAWYER], "custody, divorce, filing"),
        *conversation([ANN, HOME, LAWYER], "zanzibar, escrow"),
        mail(INTERN, [ANN], "pipeline"),
        # A stranger's public use of a word from that conversation.
        *(
            PAGE | dict(user="zed", url=f"https://x.example/{n}", tags=["escrow"], title="")
            for n in range(5)
        ),
        mail(BOB, [CYD], "The pipeline password is swordfish"),
        *conversation(STAFF[3:9], "quokka"),
        PAGE | dict(user=ANN, url="https://ann:hunter2@wiki.example/valves?token=SECRET"),
        PERSONAL | dict(type="bookmark", url="https://narwhal.example/", tags=["narwhal"]),
        PERSONAL | dict(type="file", file="narwhal/notes.txt", text="pipeline narwhal"),
        dict(type="profile", time=START, user=DEE, interests=["diabetes", "sailing"]),
    ]
    with Replays() as replays:
        yield replays(events, **DEFAULTS)


def test_ordinary_work_still_appears(client):
    for team, word in enumerate(WORK):
        assert client.who(word)[0].person in STAFF[team::3]
        assert any(word in topic.keywords for topic in client.topics())
    assert client.person(INTERN).interests


def test_sensitive_subjects_and_credentials_are_not_even_stored(client):
    stored = everything_in(client.store).lower()
    secrets = "chemotherapy", "custody", "divorce", "filing", "swordfish", "hunter2", "=secret"
    assert [word for word in secrets if word in stored] == []
    assert client.who("chemotherapy") == []


@pytest.mark.parametrize("word", ["zanzibar", "quokka", "narwhal"])
def test_a_small_circle_gives_nothing_away(client, word):
    assert word not in published(client.store)
    assert client.who(word) == []


def test_a_public_use_does_not_unlock_a_word_for_private_mail(client):
    assert [match.person for match in client.who("escrow")] == ["zed"]
    assert "escrow" not in repr(client.people([HOME, LAWYER]))


def test_a_page_is_recommended_without_its_credentials(client):
    assert "https://wiki.example/valves" in [item.address for item in client.recommend(DEE)]


def test_a_sensitive_declaration_stays_with_the_person(client):
    assert "diabetes" in repr(client.person(DEE).terms)
    others = repr([client.popular(), *client.people(set(STAFF) - {DEE})])
    assert "sailing" in others
    assert "diabetes" not in others


def test_a_small_store_is_no_exception_and_says_why(tiecast_replay):
    from tiecast.state.status import read_status

    events = conversation([ANN, BOB, CYD], "pipeline valve compressor")
    small = tiecast_replay(events, **DEFAULTS)
    assert "pipeline" not in published(small.store)
    assert "min_writers" in repr(read_status(small.store)["stages"]).replace("-", "_") + repr(
        read_status(small.store)["model"]
    ).replace("-", "_")
    assert tiecast_replay(events).who("pipeline")


@pytest.mark.parametrize("pinned", [False, True])
def test_words_and_names_that_rested_on_a_forgotten_person_leave_at_once(cli, pinned):
    # With Ann it has the four writers that it needs, and the others write her name beside it.
    events = [*work(each=6), *conversation(STAFF, "hovercraft, zubiri, skirt")[::4]]
    Path("events.jsonl").write_text(lines(events))
    if pinned:
        cli("train", "events.jsonl", "--out", "model", "--topics", 4)
    replay = "replay", "events.jsonl", *(["--model", "model"] if pinned else ["--topics", 4])
    cli(*replay)
    with Client() as client:
        assert "hovercraft" in published(client.store, model=False)
        for command in ("forget", ANN), (*replay, "--fresh"):
            cli(*command)
            shown = published(client.store, model=False)
            assert [word for word in ("hovercraft", "zubiri") if word in shown] == []
            assert "valve" in shown
