import json

import pytest

from tiecast.errors import InputError

TS = "1767312000.000100"
USERS = [
    {"id": "U1", "name": "ann", "updated": 5, "profile": {"email": "a@x.org", "real_name": "Ann"}},
    {"id": "U2", "name": "bob", "profile": {"email": "b@x.org"}},
    {"id": "U3", "name": "cy"},
    {"id": "U4", "name": "deploy", "is_bot": True},
]
EXPORT = {
    "users.json": USERS,
    "channels.json": [{"id": "C1", "name": "gas", "members": ["U1", "U2", "U3"]}],
    "groups.json": [{"id": "G1", "name": "law", "members": ["U1", "U2"]}],
    "dms.json": [{"id": "D1", "members": ["U1", "U2"]}],
    "D1/2026-01-02.json": [{"ts": TS, "user": "U2", "text": "ask <@U3>"}],
    "gas/2026-01-02.json": [
        {"ts": TS, "user": "U1", "text": "<@U3> <https://x.org/?a=1|the valve>"},
        {"ts": "1767312001.0", "user": "U2", "thread_ts": TS, "parent_user_id": "U1", "text": "ok"},
        {"ts": "1767312002.0", "user": "U4", "text": "deployed"},
        {"ts": "1767312003.0", "user": "U3", "subtype": "channel_join", "text": "has joined"},
    ],
    "law/2026-01-02.json": [{"ts": TS, "user": "U1", "text": "contract"}],
}


@pytest.mark.parametrize("public", [False, True])
def test_an_export_gives_chat_between_people(write, read, summary, tmp_path, public):
    for name, content in EXPORT.items():
        write(name, json.dumps(content))
    *chat, name = read(tmp_path, public=public)
    assert [(e["sender"], e["recipients"], e.get("replies_to"), "public" in e) for e in chat] == [
        ("b@x.org", ["a@x.org"], None, False),
        ("a@x.org", ["cy"], None, public),
        ("b@x.org", [], "a@x.org", public),
        ("a@x.org", [], None, False),
    ]
    assert chat[1]["text"] == "<@U3> the valve"
    assert chat[1]["thread"] == chat[2]["thread"] != chat[3]["thread"]
    assert name == {"type": "profile", "time": 5, "user": "a@x.org", "name": "Ann"}
    assert "2 skipped, a bot's message or a notice" in summary.report()
    assert read(tmp_path / "gas", public=public) == chat[1:3]


def test_a_day_without_its_export_says_what_is_missing(write, read):
    with pytest.raises(InputError, match=r"with the export's users\.json"):
        read(write("gas/2026-01-02.json", json.dumps(EXPORT["gas/2026-01-02.json"])))
