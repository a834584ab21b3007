"""Replay tests of recommend.py. Run them with `pytest examples`."""

from pathlib import Path

from examples.recommend import suggestions

EVENTS = Path(__file__).with_name("events.jsonl")
NEWCOMER = "newcomer@example.org"


def test_a_newcomer_is_suggested_what_their_team_reads(tiecast_replay, tiecast_snapshot):
    client = tiecast_replay(EVENTS)
    assert client.person(NEWCOMER).basis == "inferred"
    tiecast_snapshot(sorted(suggestions(client, NEWCOMER)))


def test_before_anyone_writes_to_them_they_get_what_is_popular(tiecast_replay):
    client = tiecast_replay(EVENTS, until="2026-01-15")
    assert client.person(NEWCOMER) is None
    assert suggestions(client, NEWCOMER)


def test_a_bookmarked_page_is_not_suggested_again(tiecast_replay):
    page = "https://example.com/valves"
    saved = {"type": "bookmark", "time": "2026-02-01", "user": NEWCOMER, "url": page}
    client = tiecast_replay(EVENTS, saved)
    assert "Choosing a pipeline valve" not in suggestions(client, NEWCOMER)
