import json

import pytest

from tests.live.samples import lines, mail, write_raw

ANN, BOB = "ann.zubiri@corp.com", "bob.quill@corp.com"


@pytest.fixture
def record(live_cli, monkeypatch):
    def run(*options):
        monkeypatch.delenv("TIECAST_REDIS", raising=False)
        return list(map(json.loads, live_cli("record", *options).stdout.splitlines()))

    return run


def test_range_includes_its_start_and_not_its_end(live, send, record):
    send([mail(day * 86_400, f"p{day}") for day in range(9)])
    write_raw(live.broker, [b"not an event"])
    recorded = record("--since", "1970-01-03", "--until", 5 * 86_400)
    assert [event["time"] for event in recorded] == [2 * 86_400, 3 * 86_400, 4 * 86_400]


def test_no_field_keeps_a_name(send, record):
    page = {"url": "https://corp.com/~zubiri", "tags": ["gas", "Quill"], "title": "Zubiri's gas"}
    send(
        [
            mail(1, ANN, BOB, id=f"<1.{ANN}>", subject="For quill", text=f"Gas! Write to {ANN}"),
            {"type": "bookmark", "time": 2, "user": BOB, **page},
            {"type": "file", "time": 3, "user": ANN, "file": "/home/zubiri/a", "public": True},
            {"type": "profile", "time": 4, "user": ANN, "manager": BOB, "interests": ["zubiri"]},
            {"type": "tie", "time": 5, "user": BOB, "other": ANN, "note": "unknown field, Zubiri"},
        ]
    )
    recorded = record()
    assert not [word for word in ("zubiri", "quill", "corp") if word in lines(recorded).lower()]
    message, bookmark, _, profile, tie = recorded
    assert message["terms"]["gas"] == 1
    assert (bookmark["tags"], bookmark["title"]) == (["gas"], "gas")
    assert message["sender"] == profile["user"] == tie["other"] != profile["manager"]


def test_what_a_store_would_not_count_is_not_revealed(send, record):
    private = {"url": "https://a.org", "public": False, "title": "Divorce", "tags": ["divorce"]}
    send(
        [
            mail(1, ANN, BOB, text="divorce"),
            mail(2, BOB, ANN),
            {"type": "bookmark", "time": 3, "user": BOB, **private},
            mail(4, "lawyer@corp.com", BOB, text="divorce"),
            mail(5, "zed@outside.org", BOB, text="divorce"),
            {"type": "forget", "time": 99, "user": ANN},
        ]
    )
    recorded = record(
        "--until", 9, "--ties-only", "lawyer@corp.com", "--member-domains", "corp.com"
    )
    assert [event["time"] for event in recorded] == [2, 3, 4]
    assert "divorce" not in lines(recorded).lower()
    assert recorded[0]["recipients"][0].startswith("noreply+")


def test_fixture_replays_to_the_same_ties(send, record, live_cli, redis_url):
    send([mail(1, ANN, BOB), mail(2, BOB, ANN), mail(3, "noreply@corp.com", ANN)])
    fixture = lines(record())
    live_cli("replay", "-", "--redis", redis_url, input=fixture)
    ties = live_cli("export", "ties", "--redis", redis_url).stdout.splitlines()
    assert [json.loads(tie)["count"] for tie in ties] == [2, 2]


def test_rejected_events_can_be_fetched_mended_and_resent(live, live_cli, start_ingest):
    worker = start_ingest()
    broken = json.dumps(mail(1) | {"time": "yesterday"}, indent=1)
    write_raw(live.broker, [json.dumps(mail(0)), broken])
    worker.catch_up()
    [fetched] = live_cli("record", "--rejected").stdout.splitlines()
    assert json.loads(fetched) == json.loads(broken)
    live_cli("publish", "-", input=fetched.replace('"yesterday"', "1"))
    worker.catch_up()
    assert json.loads(live_cli("status", "--json").stdout)["events"]["applied"] == 2
