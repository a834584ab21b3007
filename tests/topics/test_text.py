import random

import msgspec
import numpy as np
import pytest

from tiecast.models.text import lexicon as lexicon_module
from tiecast.models.text.lexicon import Document, Lexicon
from tiecast.models.text.scripts import spaced
from tiecast.models.topics.vocabulary import Vocabulary


def words(body, title=None, *, message=True):
    return set(Lexicon().read([Document(title, body, message=message)]).counts(0))


@pytest.mark.parametrize(
    "rest",
    [
        "> golf\n> more golf",
        "On Mon, 3 Jan 2022 at 10:00, Bo Ek <bo@x.org> wrote:\n> golf",
        "On Mon, 3 Jan 2022 at 10:00, Bo Ek\n<bo@x.org> wrote:\ngolf",
        "Am 03.01.2022 um 10:00 schrieb Bo Ek:\n> golf",
        "-----Original Message-----\nFrom: Bo\ngolf",
        "---------- Forwarded message ---------\ngolf",
        "Begin forwarded message:\ngolf",
        "From: Bo Ek\nSent: Monday\nTo: Ann\ngolf",
        "Bo Ek@ECT\n01/03/2001 10:00 AM\nTo: Ann\ncc:\nSubject: golf",
        "-- \nAnn, golf captain",
        "Best regards,\nAnn Lee\nGolf captain",
        "Zed Quill\nGolf Division\n713-555-0100",
        "Sent from my iPhone",
        "This e-mail is confidential and meant for golfers.",
        "<blockquote>golf<blockquote>more</blockquote>golf</blockquote>",
        "<style>p { color: red }</style><!-- golf --><p></p>",
        "https://x.org/golf www.golf.org golf.club@x.org 2024 po12345",
    ],
)
@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_only_the_senders_own_words_count(rest, line_end):
    text = f"Hi Zorba,\nThe gas pipeline.\n\n{rest}".replace("\n", line_end)
    assert words(text) == {"gas", "pipeline"}


@pytest.mark.parametrize(
    "text",
    [
        "> Which sport?\nGolf.\n> Which fuel?\nGas.",
        "On 3 Jan 2022, Bo wrote:\n> Which sport?\nGolf, and gas.",
        "Thanks,\nthe golf and gas are fine.",
        "From: golf, to gas.",
        "golf < gas",
    ],
)
def test_text_that_only_resembles_history_is_kept(text):
    assert words(text) == {"golf", "gas"}


@pytest.mark.parametrize("subject", ["Re: golf", "FW: golf", "[list] AW: golf", "回复：golf"])  # noqa: RUF001
def test_a_replys_subject_is_not_the_senders(subject):
    assert words("gas", subject) == {"gas"}


def test_names_go_from_mail_but_not_from_documents():
    text = "Alan Turing and Bill Zorba met the bill"
    bags = Lexicon().read([Document(body=text, message=True)])
    assert set(bags.without_surnames().counts(0)) == {"met", "bill"}
    assert words(text, message=False) == {"alan", "turing", "bill", "zorba", "met"}


def test_what_follows_a_given_name_may_be_a_subject():
    text = "Julia Flux, Mark Price, Max Pressure, Bill Payment"
    assert words(text) >= {"flux", "price", "pressure", "payment"}


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("C++, C# and MP3", {"c++", "c#", "mp3"}),
        ("5G 3D R R&D .NET 401k, PG&E", {"5g", "3d", "r", "r&d", ".net", "401k", "pg&e"}),
        ("io_uring on x86_64: __init sha256", {"io_uring", "x86_64", "init", "sha256"}),
        ("3rd 5pm 0x1f 1_000 10kg (c) r John R. ASP.NET", {"asp", ".net"}),
        ("밸브가 밸브를 밸브에서 그리고 하지만 있습니다 전문가", {"밸브", "전문가"}),
        ("うなぎとすしの設計について話しました。お願いします", {"うなぎ", "すし", "設計"}),
        ("自動車を買う。自動車", {"自動車"}),
        (
            "Zawór jest w magazynie, ale nie mamy tego. Ventilen är inte här och det var bra.",
            {"zawór", "magazynie", "ventilen"},
        ),
        ("The men set var on the bra of a hat", {"men", "var", "bra", "hat"}),
        ("Größe CAFÉ cafe\u0301 ﬁsh", {"größe", "café", "fish"}),
        ("Трубопровод и ГАЗ", {"трубопровод", "газ"}),
        ("天然气的价格", {"天然", "然气", "价格"}),
        ("가스 파이프라인", {"가스", "파이프라인"}),
        ("गैस पाइपलाइन", {"गैस", "पाइपलाइन"}),
        ("أنابيب الغاز", {"أنابيب", "الغاز"}),
        ("gas\0golf 🎉 \ud7ff", {"gas", "golf"}),
        ("x" * 61, set()),
    ],
)
def test_any_script_gives_words(text, expected):
    assert words(text) == expected


def test_terms_count_as_their_text_would():
    bags = Lexicon().read(
        [
            Document(body="Pipelines pipelines the gas"),
            Document(terms={"PIPELINES": 2, "the gas": 1}),
        ]
    )
    assert bags.counts(0) == bags.counts(1) == {"gas": 1, "pipelines": 2}
    assert Vocabulary(["gas", "pipeline"]).count(bags).toarray().tolist() == [[1, 2], [1, 2]]


def random_documents(count):
    draw = random.Random(0)
    pieces = [*"abcdeGHİßΣя天气ガのก1+#@./:<>&;=-_ \n\t\0'", "\u0301", "ﬁ", "www.", "Jeff ", "  "]
    return [
        Document(body="".join(draw.choices(pieces, k=draw.randint(0, 80))), message=number % 2 > 0)
        for number in range(count)
    ]


def test_a_document_reads_the_same_in_any_batch_and_after_the_table_is_dropped(monkeypatch):
    documents = random_documents(600)
    together = Lexicon().read(documents).pack()
    monkeypatch.setattr(lexicon_module, "MAX_SPELLINGS", 50)
    lexicon = Lexicon()
    assert [lexicon.read([document]).pack()[0] for document in documents] == together


def test_packed_counts_come_back_unchanged():
    packed = Lexicon().read(random_documents(3_000)).pack()
    assert Lexicon().unpack(packed).pack() == packed


def test_packed_counts_come_back_at_any_size_and_from_format_1():
    many = {f"w{chr(97 + n % 26)}{chr(97 + n // 26)}x": 1 + n * n for n in range(300)}
    terms = [{}, {"c++": 127, "c#": 128, "z" * 31: 10**12, "z" * 32: 1, "я" * 30: 2}, many]
    packed = Lexicon().read(Document(terms=one) for one in terms).pack()
    bags = Lexicon().unpack([*packed, *map(msgspec.msgpack.encode, terms), "The gas"])
    assert [bags.counts(row) for row in range(7)] == [*terms, *terms, {"gas": 1}]


def pairs(bags):
    spelled = [bags.spellings.words[word] for word in bags.words]
    return {
        f"{spelled[first]} {spelled[second]}" for first, second in zip(*bags.pairs, strict=True)
    }


def test_of_word_order_only_separate_pairs_are_stored():
    texts = "shadow stack guard page, and a fault", "Fault. guard-page or shadow stack".lower()
    packed = Lexicon().read(Document(body=text) for text in texts).pack()
    assert packed[0] == packed[1]
    assert b"shadow stack" not in packed[0]
    assert pairs(Lexicon().unpack(packed[:1])) == {"shadow stack", "guard page"}


def test_a_dropped_word_takes_its_pair_along_in_the_rows_asked_for():
    bags = Lexicon().read([Document(body="shadow stack, guard page")] * 2)
    left = bags.without(bags.spellings.flagged("stack".__eq__), np.array([True, False]))
    assert pairs(left.take([0])) == {"guard page"}
    assert pairs(left.take([1])) == {"shadow stack", "guard page"}


def test_long_runs_of_combining_marks_are_cut_before_normalising():
    assert spaced("e" + "\u0301\u0316" * 75_000 + "gas").split()[1:] == ["gas"]
    assert len(spaced("\uff9e\u0316" * 75_000)) < 40
