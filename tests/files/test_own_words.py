import pytest

from tiecast.models.text.markup import without_markup
from tiecast.models.text.own_words import own_text


def own(text):
    return " ".join(own_text(without_markup(text, message=True)).split())


@pytest.mark.parametrize(
    "rest",
    [
        "On Mon, 3 Jan 2022 at 10:00, Bo Ek\n<bo@x.org> wrote:\ngolf",
        "Dne 3. 1. 2022 v 10:00 Bo Ek <bo@x.org>:\ngolf",
        "Bo Ek <bo@x.org> 于2022年1月3日周一 10:00写道\uff1a\n> golf",
        "On 3 Jan 2022, Bo wrote:\ngolf\n\nOn 2 Jan 2022, Ann wrote:\n> tennis",
        "Feladó: Bo <bo@x.org>\nElküldve: 2022. január 3. 10:00\nCímzett: Ann\nTárgy: Golf\n\ngolf",
        f"{'_' * 32}\nSaatja: Bo\nSaadetud: 3. jaanuar 2022 10:00\nAdressaat: A\nTeema: G\n\ngolf",
        "From: Bo Ek\n\nSent: Monday\n\nTo: Ann\n\ngolf",
        "Bo Ek@ECT\n01/03/2001 10:00 AM\nTo: Ann,\nCy\ncc:\nSubject: golf",
        "\tBo Ek 01/03/2001 10:00 AM \t   To: Ann  cc:   Subject: golf\n\ngolf",
        ">>> Bo Ek <bo@x.org> 01/03/22 10:00AM >>>\ngolf",
        "2011/4/19 Bo Ek <bo@x.org>\n\n> golf",
        "On Dec 16, 2011, at 12:47 PM, Bo Ek\n<bo@x.org>\nwrote:\n\n> golf",
        "\u202aOn 3 Jan 2022 at 10:00 \u202aBo\u202c wrote:\u202c\n\ngolf",
        "--Algne kiri--\nSaatja: Bo\nSaadetud: 3.1.2022 10:00\nAdressaat: A\nTeema: G\n\ngolf",
        "    Bo> golf",
        "From: Bo\nSubject: x\n\nOn 3 Jan 2022 at 10:00, Ann wrote:\n> tennis\ngolf",
        "-------- Messaggio originale --------\ngolf",
        "Met vriendelijke groet,\nAnn Lee\nGolf captain",
        "Zed Quill\nGolf Division\n713-555-0100",
        "Envoyé de mon iPhone\n\n> golf",
        "Signed-off-by: Ann Lee <ann@x.org>",
        "DISCLAIMER\n\nGolf is played at your own risk.",
        '<div class="gmail_signature">golf</div>',
        "<blockquote>golf<blockquote>more</blockquote>golf</blockquote>",
        "&#" + "9" * 4_301 + ";",
    ],
)
@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_what_others_or_programs_wrote_goes(rest, line_end):
    assert own(f"Hi Zorba,\nThe valve.\n\n{rest}".replace("\n", line_end)) == "The valve."


@pytest.mark.parametrize(
    "above",
    [
        "On 3 Jan 2022, Bo wrote:\n\nSNIP\n\n> golf",
        "From: Bo <bo@x.org>\nDate: 3 Jan 2022 10:00\n\n> golf",
        "------- Original Message -------\nOn 3 Jan 2022 at 10:00, Bo wrote:\n\n> golf",
        "From: Ann <ann@x.org>\n\nChanges: none",
        "Regards,\nAnn Lee\n\n> golf",
        "Call\nZed Quill\n713-555-0100",
        "This e-mail is confidential, and meant only for its addressee. " * 3,
        "In 1859 Darwin wrote:",
        "The meeting on 3 Jan 2022 at 10:00 covers:",
        "-----\nWhat: Lunch\nWhen: Monday 10:00\nWhere: Room 5\nWho: All",
        "Host: Bo Ek\nWhen: 3 Jan 2022 10:00\nWhere: Room 5\nTopic: Gas",
        "commit 5a43001c\nAuthor: Bo <bo@x.org>\nDate: Mon Jan 3 10:00:00 2022",
        "Use <b>bold</b> and the <script> tag.",
        "| size | price |\n| 5 | 9 |",
    ],
)
def test_the_writers_words_below_what_resembles_an_ending_stay(above):
    text = own(f"{above}\n\nThe valve.")
    assert text.endswith("The valve.")
    assert "golf" not in text
