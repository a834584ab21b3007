import json

import pytest

from tiecast.errors import InputError

DAY = 1_767_312_000  # 2026-01-02


def export(body):
    return f"<!DOCTYPE NETSCAPE-Bookmark-file-1>\n<H1>Bookmarks</H1>\n<DL><p>\n{body}\n</DL><p>\n"


def test_folders_become_tags_but_the_browsers_own_do_not(write, read, summary):
    page = export(f"""
        <DT><H3 PERSONAL_TOOLBAR_FOLDER="true">Barre personnelle</H3>
        <DL><p>
            <DT><H3>Oil &amp; Gas, Energy</H3>
            <DD>About the folder
            <DL><p>
                <DT><A HREF="https://a.example/?x=1&copy=2&amp;y=3" ADD_DATE="{DAY}"
                       TAGS="C++,energy">Valves  &amp; pumps</A>
                <DD>First line
second line
                <DT><H3>Empty</H3>
                <DD>Not about the valves
                <DL><p></DL><p>
            </DL><p>
            <DT><A HREF="place:sort=8">Most visited</A>
        </DL><p>
        <DT><H3>Other Bookmarks</H3>
        <DL><p><DT><A HREF="https://b.example/" ADD_DATE="{DAY}">Golf</A></DL><p>""")
    common = {"type": "bookmark", "time": DAY, "user": "me", "public": False, "personal": True}
    assert read(write("bookmarks.html", page)) == [
        common
        | {
            "url": "https://a.example/?x=1&copy=2&y=3",
            "tags": ["c++", "energy", "oil & gas"],
            "title": "Valves & pumps",
            "text": "First line\nsecond line",
        },
        common | {"url": "https://b.example/", "title": "Golf"},
    ]
    assert "1 skipped, not a web page" in summary.report()


@pytest.mark.parametrize("stamp", [DAY, DAY * 10**3, DAY * 10**6, (DAY + 11_644_473_600) * 10**6])
def test_dates_in_any_unit_are_the_same_moment(write, read, stamp):
    page = export(f'<DT><A HREF="https://a.example/" ADD_DATE="{stamp}">A</A>')
    assert read(write("bookmarks.html", page))[0]["time"] == DAY


def test_a_private_bookmark_leaves_its_content_behind(write, read):
    link = f'<DT><A HREF="https://a.example/" ADD_DATE="{DAY}" PRIVATE="1" TAGS="illness">A</A>'
    pin = {"href": "https://a.example/", "time": "2026-01-02T00:00:00Z", "shared": "no"}
    paths = write("a.html", export(link)), write("b.json", json.dumps([pin | {"tags": "illness"}]))
    private = {"type": "bookmark", "time": DAY, "user": "me", "url": pin["href"], "public": False}
    assert read(*paths) == [private, private]


def test_pinboard_keeps_its_dotted_tags_private(write, read):
    pin = {"href": "https://a.example/", "description": "Valves", "extended": "Notes"}
    [event] = read(
        write("pins.json", json.dumps([pin | {"tags": "Gas .jobhunt", "shared": "yes"}]))
    )
    assert (event["tags"], event["title"], event["text"]) == (["gas"], "Valves", "Notes")


def test_a_broken_link_is_named_and_the_others_are_kept(write, read):
    links = [f'<DT><A HREF="https://{name}.example/">A <![ B</A>' for name in "abc"]
    links[1], events = '<DT><A HREF="https://b.example/" <', []
    with pytest.raises(InputError, match=r"html:5: a link's tag or quote is never closed"):
        read(write("bookmarks.html", export("\n".join(links))), into=events)
    assert [(event["url"][8], event["title"]) for event in events] == [
        ("a", "A <![ B"),
        ("c", "A <![ B"),
    ]


@pytest.mark.parametrize(("public", "expected"), [(False, [False, True, False]), (True, [1, 1, 0])])
def test_a_bookmark_is_public_only_if_the_export_or_the_user_says_so(write, read, public, expected):
    marks = enumerate(["", 'PRIVATE="0"', 'PRIVATE="1"'])
    page = export("".join(f'<DT><A HREF="https://x.org/{n}" {mark}>A</A>' for n, mark in marks))
    assert [event["public"] for event in read(write("a.html", page), public=public)] == expected


def test_secrets_leave_a_url_and_a_title_that_repeats_it(write, read):
    url = "https://ann:hunter2@host.example/path?token=SECRET"
    [event] = read(write("a.html", export(f'<DT><A HREF="{url}">{url}</A>')), public=True)
    assert (event["url"], event.get("title")) == ("https://host.example/path", None)


def test_bookmarks_without_an_owner_ask_for_one(write, read):
    with pytest.raises(InputError, match="name the owner with --user"):
        read(write("bookmarks.html", export("")), user=None)
