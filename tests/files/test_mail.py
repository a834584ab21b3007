import base64
import gzip
import json
import tracemalloc
from unittest.mock import ANY

import pytest

from tiecast.errors import InputError
from tiecast.streams.importers.event_files import read_files

DAY = 1_767_312_000  # 2026-01-02
LIST = {"To": "dev@lists.org", "List-Post": "<mailto:dev@lists.org>", "Precedence": "bulk"}


def mail(body="Gas pipelines", headers=None, **more):
    usual = {"From": "ann@x.org", "To": "bob@x.org", "Date": "2 Jan 2026 01:00 +0100"}
    fields = usual | {"Message-ID": "<1@x.org>"} | (headers or {}) | more
    return "".join(f"{name}: {value}\n" for name, value in fields.items() if value) + f"\n{body}\n"


def mbox(*messages, envelope="ann@x.org Sat Jan  3 00:00:00 2026"):
    return "".join(f"From {envelope}\n{message}\n" for message in messages)


def test_encoded_headers_groups_and_charsets_are_decoded(write, read):
    message = mail(
        base64.b64encode("Газ".encode("koi8-r")).decode(),
        {"Content-Type": "text/plain; charset=koi8-r", "Content-Transfer-Encoding": "base64"},
        From="=?utf-8?q?Zo=C3=AB_at_Acme.com=2C_Sales?= <Ann@X.org>",
        To='Team: bob@x.org, "Cy, Jr" <cy@x.org>;, =?utf-8?q?<e=40x.org>,_Dee?= <dee@x.org>',
        Cc="undisclosed-recipients:;",
        Subject="=?iso-8859-1?q?Caf=E9?=",
    )
    assert read(write("one.eml", message)) == [
        {"type": "profile", "time": DAY, "user": "ann@x.org", "name": "Zoë at Acme.com, Sales"},
        {"type": "profile", "time": DAY, "user": "cy@x.org", "name": "Cy, Jr"},
        {
            "type": "email",
            "time": DAY,
            "id": "1@x.org",
            "sender": "ann@x.org",
            "recipients": ["bob@x.org", "cy@x.org", "dee@x.org"],
            "subject": "Café",
            "text": "Газ",
            "thread": ANY,
        },
    ]


@pytest.mark.parametrize(
    "kind", ["", "text/plain", "text/html;", 'text/plain;\n charset="US-ASCII"; format=flowed']
)
def test_utf8_without_its_label_is_read_as_utf8(write, read, kind):
    part = f"--b\nContent-Type: {kind or 'text/plain'}\n\nCafé\n--b--"
    whole = write("whole.eml", mail("Café", {"Content-Type": kind}))
    parts = write("parts.eml", mail(part, {"Content-Type": "multipart/mixed; boundary=b"}))
    assert [event["text"] for event in read(whole, parts)] == ["Café", "Café"]


def test_a_charset_on_a_folded_line_is_honoured(write, read):
    message = mail("Café", {"Content-Type": "text/plain;\r\n\tcharset=iso-8859-1"})
    assert read(write("one.eml", message.encode("latin-1")))[0]["text"] == "Café"


def test_an_html_only_body_becomes_the_senders_own_text(write, read):
    body = "<style>p{color:red}</style><p>R&amp;D budget</p><div class=yahoo_quoted>golf</div>"
    [event] = read(write("one.eml", mail(body, {"Content-Type": "text/html"})))
    assert event["text"] == "R&D budget"


def test_attachments_and_the_html_twin_are_not_text(write, read):
    parts = [
        "Content-Type: text/plain\n\nvalves",
        "Content-Type: text/html\n\n<p>valves</p>",
        "Content-Type: text/plain\nContent-Disposition: attachment\n\nsecret",
        "Content-Type: text/plain\nContent-Disposition: inline; filename=a.log\n\nsecret",
        "Content-Type: text/plain; name=b.log\n\nsecret",
        "Content-Type: message/rfc822\n\n" + mail("forwarded"),
    ]
    body = "".join(f"--b\n{part}\n" for part in parts) + "--b--"
    [event] = read(write("one.eml", mail(body, {"Content-Type": "multipart/mixed; boundary=b"})))
    assert event["text"] == "valves"


@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
@pytest.mark.parametrize(
    "envelope",
    [
        "MAILER-DAEMON",
        "a b at x.org Jan 3 0:00",
        "- Sat Jan 03 00:00:00 2026",
        "17@xxx Sat Jan 03 00:00:00 +0000 2026",
        "",
    ],
)
def test_from_in_a_body_does_not_start_a_message(write, read, envelope, line_end):
    first = mail(
        "Café:\n\nFrom now on\nNote: gas\n\nFrom 9:00 to 10:00\nRoom: 5\n\n>From here\n>>From there"
    )
    content = mbox(first, mail("two"), envelope=envelope).replace("\n", line_end)
    assert [event["text"] for event in read(write("Inbox", content))] == [
        "Café:\n\nFrom now on\nNote: gas\n\nFrom 9:00 to 10:00\nRoom: 5\n\nFrom here\n>From there",
        "two",
    ]


def test_a_missing_date_comes_from_delivery_then_the_envelope_then_the_file(write, read, summary):
    delivered = mail(Date="never", Received="by mx; Fri, 2 Jan 2026 00:00:05 +0000")
    single = write("one.eml", mail(Date=""))
    events = read(write("all.mbox", mbox(delivered, mail(Date=""))), single)
    assert [event["time"] for event in events] == [
        DAY + 5,
        DAY + 86_400,
        single.stat().st_mtime // 1,
    ]
    assert summary.remarks()[0].startswith("1 without a date")


@pytest.mark.parametrize(
    ("headers", "bulk"),
    [
        ({"X-Gmail-Labels": "Unread,Spam"}, True),
        ({"X-Spam-Status": "Yes, score=9"}, True),
        ({"X-Spam-Status": "No, score=0"}, False),
        ({"Auto-Submitted": "auto-replied"}, True),
        ({"Auto-Submitted": "no"}, False),
        ({"List-Unsubscribe": "<https://shop.example/leave>"}, True),
        ({"List-Id": "news.shop.example", "List-Post": "NO"}, True),
        ({"From": "Shop <no-reply@shop.example>"}, True),
        ({"From": "kernel test robot <lkp@x.org>"}, True),
        ({"From": "ci-bot+7@x.org"}, True),
        ({"X-Gmail-Labels": "Kategorie Werbung"}, True),
        ({"X-Gmail-Labels": "Staff promotions"}, False),
        ({"From": "bruno.replying@x.org"}, False),
        (LIST | {"List-Unsubscribe": "<mailto:leave@lists.org>"}, False),
        (LIST | {"X-Spam-Flag": "YES"}, True),
    ],
)
def test_spam_newsletters_and_robots_are_bulk_but_discussion_is_not(write, read, headers, bulk):
    [event] = read(write("one.eml", mail(headers=headers)))
    assert event.get("bulk", False) is bulk


@pytest.mark.parametrize("order", [1, -1])
def test_lists_threads_and_the_person_answered_are_found_in_any_order(write, read, order):
    cross_posted = {"To": "dev@lists.org, cy@x.org", "Cc": "gas@lists.x.org"}
    messages = [
        mail(headers=LIST),
        mail(From="bob@x.org", headers={"Message-ID": "<2>", "In-Reply-To": "<1@x.org>"} | LIST),
        # The sender's own copy, without the list's headers, names its parent alone.
        mail(headers={"Message-ID": "<3>", "In-Reply-To": "<2>"} | cross_posted),
        mail(headers={"Message-ID": "<4>"}),
    ]
    paths = [write(f"{number}.mbox", mbox(one)) for number, one in enumerate(messages)]
    events = read(*paths[::order])[::order]
    assert [(e["recipients"], e.get("lists"), e.get("replies_to")) for e in events] == [
        ([], ["dev@lists.org"], None),
        ([], ["dev@lists.org"], "ann@x.org"),
        (["cy@x.org"], ["dev@lists.org", "gas@lists.x.org"], "bob@x.org"),
        (["bob@x.org"], None, None),
    ]
    assert [event["thread"] == events[0]["thread"] for event in events] == [True, True, True, False]
    assert "x.org" not in events[0]["thread"]


@pytest.mark.parametrize(("subject", "answered"), [("Re: gas", "bob@x.org"), ("[2/3] gas", None)])
def test_a_reply_whose_parent_is_missing_answers_its_first_addressee(
    write, read, subject, answered
):
    [event] = read(
        write("a.eml", mail(To="bob@x.org, cy@x.org", References="<0>", Subject=subject))
    )
    assert event.get("replies_to") == answered


@pytest.mark.parametrize("public", [False, True])
def test_only_posts_to_lists_become_public_and_only_on_request(write, read, summary, public):
    events = read(write("a.mbox", mbox(mail(headers=LIST), mail())), public=public)
    assert [event.get("public", False) for event in events] == [public, False]
    assert ("in spite of --public" if public else "add --public") in summary.report()


def test_names_are_peoples_own_and_a_private_nickname_is_not_taken(write, read):
    messages = [
        mail(From="ann <ann@x.org>", To="Dearest Mum <mum@x.org>"),
        mail(From="Bob Ray <bob@x.org>", To="Annie Bee <ann@x.org>, Moss, Cy <cy@x.org>"),
        *[mail(From="Ann Lee <ann@x.org>", Cc="Gas List <gas@lists.x.org>")] * 2,
        mail(From="Dee Later <dee@x.org>", Date="2 Jan 2099 01:00 +0100"),
    ]
    numbered = [one.replace("<1@", f"<{number}@") for number, one in enumerate(messages)]
    events = read(write("a.mbox", mbox(*numbered)))
    assert [(event["user"], event["name"]) for event in events if "name" in event] == [
        ("ann@x.org", "Ann Lee"),
        ("bob@x.org", "Bob Ray"),
        ("cy@x.org", "Moss, Cy"),
    ]


def test_a_pipermail_archive_gives_people_and_whom_they_answer(write, read):
    reply = {"From": "bob at x.org (Bob)", "Message-ID": "<2@x.org>", "In-Reply-To": "<1@x.org>"}
    content = mbox(
        mail(From="ann at x.org (Ann Lee)", To=""),
        mail(headers=reply, To=""),
        envelope="ann at x.org  Sat Jan  3 00:00:00 2026",
    )
    *_, answer = read(write("2026-January.txt.gz", gzip.compress(content.encode())))
    assert (answer["sender"], answer["replies_to"]) == ("bob@x.org", "ann@x.org")


def test_a_list_that_rewrites_the_sender_does_not_become_the_author(write, read):
    headers = LIST | {"From": "Ann via Dev <dev@lists.org>", "Reply-To": "ann@x.org"}
    assert read(write("one.eml", mail(headers=headers)))[0]["sender"] == "ann@x.org"


@pytest.mark.parametrize("message_id", ["<1@x.org>", ""])
def test_one_message_gives_one_event_from_the_senders_and_a_recipients_mailbox(
    write, read, message_id
):
    headers = {"Message-ID": message_id}
    sent, blind = read(write("Sent.mbox", mbox(mail(headers=headers, Bcc="cy@x.org"))))
    delivered = mail(headers=headers, Received="by mx; 3 Jan 2026 00:00 +0000")
    assert read(write("bob.eml", delivered.replace("\n", "\r\n"))) == [sent]
    assert blind["recipients"] == ["cy@x.org"]
    assert "text" not in blind


def test_a_maildir_is_read_without_drafts_or_unfinished_deliveries(write, read, summary, tmp_path):
    write("Maildir/cur/1767312000.a.host:2,S", mail("read"))
    write("Maildir/cur/1767312001.b.host:2,DS", mail("draft"))
    write("Maildir/new/1767312002.c.host", mail("unread"))
    write("Maildir/tmp/1767312003.d.host", mail("half"))
    write("Maildir/.Junk/cur/1767312004.e.host:2,", mail("pills"))
    events = read(tmp_path / "Maildir")
    assert {event["text"]: "bulk" in event for event in events} == {
        "read": False,
        "unread": False,
        "pills": True,
    }
    assert any(remark.startswith("1 skipped, a draft") for remark in summary.remarks())


def test_unusable_messages_are_counted_and_finding_nothing_is_an_error(write, read):
    content = mbox(mail(From=""), mail(headers={"X-Mozilla-Status": "0009"}))
    with pytest.raises(InputError, match=r"found no events.*no sender.*deleted in Thunderbird"):
        read(write("Inbox", content))


def test_a_huge_attachment_is_passed_over_in_bounded_memory(tmp_path):
    body = "--b\n\nvalves\n--b\nContent-Type: video/mp4\n\n"
    with (tmp_path / "all.mbox").open("wb") as file:
        file.write(mbox(mail(body, {"Content-Type": "multipart/mixed; boundary=b"})).encode())
        file.seek(300 << 20)
        file.write(b"\n" + mbox(mail("next")).encode())
    tracemalloc.start()
    [chunk] = read_files([tmp_path / "all.mbox"])
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert [json.loads(payload)["text"] for payload in chunk.payloads] == ["valves", "next"]
    assert peak < 130 << 20


def test_a_line_of_endless_encoded_words_is_skipped_before_the_parser_sees_it(write, read, summary):
    [event] = read(write("a.mbox", mbox(mail(Subject="=?" * 1_000_000), mail("next"))))
    assert event["text"] == "next"
    assert "1 skipped, a damaged message" in summary.report()
