"""Small made-up files, each with a trait of real ones. The right results are model-labelled."""

import json
from pathlib import Path

import pytest

from tiecast.errors import InputError
from tiecast.streams.events import decode, encode
from tiecast.streams.redaction import TextReducer

CASES = Path(__file__).with_name("cases")
NINE = 1_767_603_600  # 2026-01-05 09:00
ANN, BOB, CY = (f"{name}@example.org" for name in ("ann", "bob", "cy"))
ORDERED = "ordered pipeline valve"

ONLY_THESE_WORDS = {
    **{
        path.name: ORDERED
        for kind in ("quote", "attribution", "banner", "footer", "pgp")
        for path in CASES.glob(f"{kind}-*")
    },
    "lost-reply-after-snip.eml": ORDERED,
    "lost-reply-with-bar-quotes.eml": ORDERED,
    "lost-bottom-post-under-original-message.eml": ORDERED,
    "lost-banner-confidential-on-top.eml": ORDERED,
    "signature-german.eml": "ventil bestellt",
    "signature-mobile-localised.eml": "ventil bestellt",
    "chat-slack-markup.jsonl": "valve ordered",
}
KEPT_AND_DROPPED = {
    "lost-after-thanks-name.eml": (ORDERED, ""),
    "lost-gmail-wrapper.eml": (ORDERED, ""),
    "lost-gmail-html-inline.eml": (f"{ORDERED} compressor", "golf tennis ray"),
    "lost-title-case-heading.eml": ("valve compressor turbine", ""),
    "lost-from-to-itinerary.eml": ("pipeline valve inspection", ""),
    "lost-sent-with.eml": ("valve gaskets compressor", ""),
    "lost-html-tag-named-in-plain-text.eml": ("webpack bundle", ""),
    "notes-markdown-mentions-script.md": ("webpack bundle", ""),
    "charset-iso2022jp-undeclared.eml": ("ガス 価格 天然", ""),
    "charset-latin1-undeclared.eml": ("prüfung läuft", ""),
    "words-tech-tokens.txt": ("5g 3d r r&d 401k .net c++ c# f# s3 ec2 k8s", "net"),
    "words-korean.txt": ("밸브", "밸브를 밸브가 밸브는"),
    "words-japanese.txt": ("うなぎ すし", ""),
    "words-polish-swedish.txt": ("zawór", "jest nie ale och att det"),
    "words-names-that-are-subjects.eml": ("flux price pressure payment", ""),
}
# Of each event but for names, the fields that matter. None stands for a field that is absent.
EVENTS = {
    "bookmarks-no-doctype.html": [
        dict(type="bookmark", title="Valve guide", time=NINE + 400),
        dict(type="bookmark", public=False, personal=None, title=None),
    ],
    "pocket-export.html": [
        dict(tags=["gas", "valves"], time=NINE + 400),
        dict(tags=["pumps"], time=NINE + 1_400),
    ],
    "instapaper.csv": [
        dict(tags=["gas", "valves", "engineering"], text="Size the valve first"),
        dict(tags=["pumps"]),
    ],
    "bookmarks-same-url-two-folders.html": [dict(tags=["gas", "valves"])],
    "bookmarks-space-separated-tags.html": [dict(tags=["gas", "valves", "safety"])],
    "bookmarks-angle-in-description.html": [
        dict(title="A", text="pressure >> 5 and flow <3 -->+ fine"),
        dict(title="B", text="use the <script> tag here"),
        dict(title="C"),
        dict(title="D"),
    ],
    "bookmarks-service-folders.html": [dict(tags=None)] * 2,
    "url-list.txt": [dict(url=f"https://example.com/{page}") for page in ("valves", "pumps")],
    "takeout-labels-fr.mbox": [dict(subject="promo", bulk=True)],
    "apple-export": [dict(subject="real", bulk=None), dict(subject="junk", bulk=True)],
    "pipermail-obfuscated-senders.mbox": [
        dict(sender="@nn@ex@mp|e@org", text="The pipeline valve is ordered.", time=NINE + 60),
        dict(sender="bob@r@y@|ong@dep@rtment@ex@mp|e@org"),
        dict(sender="cy@ex@mp|e@org"),
    ],
    "exchange-legacy-dn.mbox": [dict(sender=ANN, recipients=[])],
    "charset-gbk-raw-subject.eml": [dict(subject="管道阀门")],
    "address-space-separated.eml": [dict(recipients=[BOB, CY])],
    "address-with-comments.eml": [dict(sender=ANN)],
    "mail-log-from-to.csv": [dict(recipients=[BOB, CY], text="The pipeline valve is ordered.")],
    "profiles-with-link-column.csv": [dict(type="profile", manager=BOB, interests=["gas"])],
    "ties-as-txt.txt": [dict(other="bob", count=3), dict(other="cy", count=2)],
    "ties-day-first-dates.csv": [dict(time=1_798_156_800), dict(time=1_794_528_000)],
    "ties-time-space.csv": [dict(time=NINE)] * 3,
    "bookmarks-apache-date.html": [dict(time=NINE - 3_600)],
    "ties-excel-1252.csv": [dict(user="José Núñez", other="Zoë Müller")],
    "ties-excel-unicode-text.tsv": [dict(user="José", other="Zoë")],
    "ties.xlsx": [dict(type="tie", user="ann", other="bob")],
    "ties-thousands-space.csv": [dict(count=1_200)],
    "notes-windows-1252.txt": [dict(text="Die Prüfung der Gasleitung läuft.")],
    "page-windows-1252.html": [dict(title="Prüfung", text="Die Gasleitung läuft.")],
    "outlook-mail-export.csv": [dict(sender=ANN, recipients=[BOB], text="The valve is ordered.")],
    "profiles-job-title-role.csv": [dict(manager=BOB, interests=["gas"], role=None)],
    "slack-export": [dict(type="chat", sender=ANN)],
    "events-as-json-array.json": [dict(type="tie", other="bob")],
    "apple-mail.emlx": [dict(sender=ANN, text="The pipeline valve is ordered.")],
}
REMARKS = {
    "exchange-legacy-dn.mbox": "1 with recipients left out that have no address",
    "takeout-labels-fr.mbox": "1 skipped, a draft",
    "profiles-job-title-role.csv": "1 with the role left out",
    "bookmarks-space-separated-tags.html": "1 with tags split at spaces",
}
REFUSALS = {
    "bookmarks-url-not-a-link.csv": "2 skipped, not a web page",
    "karakeep.json": "export the bookmarks as HTML",
}


@pytest.fixture
def words(read):
    def words(name):
        event = decode(encode(read(CASES / name)[-1]))
        TextReducer()(event)
        return {term for term in event.terms if " " not in term}

    return words


@pytest.mark.parametrize("name", sorted(ONLY_THESE_WORDS))
def test_only_the_senders_words_are_kept(words, name):
    assert words(name) == set(ONLY_THESE_WORDS[name].split())


@pytest.mark.parametrize("name", KEPT_AND_DROPPED)
def test_the_writers_words_are_not_lost(words, name):
    kept, dropped = (set(one.split()) for one in KEPT_AND_DROPPED[name])
    assert words(name) & (kept | dropped) == kept


@pytest.mark.parametrize("name", EVENTS)
def test_a_file_gives_its_events(read, summary, name):
    events = [event for event in read(CASES / name) if "name" not in event]
    pairs = zip(events, EVENTS[name], strict=True)
    assert [{field: event.get(field) for field in right} for event, right in pairs] == EVENTS[name]
    assert REMARKS.get(name, "") in summary.report()


@pytest.mark.parametrize("name", REFUSALS)
def test_a_refusal_names_its_cause(read, name):
    with pytest.raises(InputError, match=REFUSALS[name]):
        read(CASES / name)


def test_a_null_count_is_one(read):
    assert decode(encode(read(CASES / "event-null-count.jsonl")[0])).count == 1


def test_people_are_found_by_terms_of_one_letter_or_with_a_digit(cli):
    cli("replay", CASES / "who-5g-and-r.jsonl")
    for term, person in (("5G", "cy"), ("R", "dee")):
        assert json.loads(cli("who", term).stdout)[0]["person"] == person
