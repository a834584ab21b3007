"""Private content at ingest: what it shapes, and what is never stored of it."""

import pytest

from tests.core.history import everything_in, ingest, mail, pinned, summary
from tiecast.state.files import scan_files
from tiecast.state.personal import read_personal
from tiecast.state.posts import scan_posts

PERSONAL = dict(time=1, user="ann", public=False, personal=True)
BOOKMARK = dict(type="bookmark", url="https://zebra.example", tags=["gas"], title="Golf Walrus")
FILE = dict(type="file", file="zebra.md", title="Golf Walrus", text="gas")


@pytest.mark.parametrize("item", [BOOKMARK, FILE], ids=["bookmark", "file"])
def test_a_personal_item_shapes_its_owner_is_listed_to_nobody_and_can_be_deleted(store, play, item):
    play(pinned(store), [item | PERSONAL])
    assert summary(store)["own"] == {"ann": [0.5, 0.5, 0, 0]}
    assert (list(scan_posts(store)), list(scan_files(store))) == ([], [])
    assert len(read_personal(store, ["ann"])[0]) == 1
    assert [one for one in ("zebra", "Golf Walrus") if one in everything_in(store)] == []
    play(store, [item | PERSONAL | {"deleted": True}])
    assert summary(store)["own"] == {}
    assert "walrus" not in everything_in(store)


@pytest.mark.parametrize("item", [BOOKMARK, FILE], ids=["bookmark", "file"])
@pytest.mark.parametrize("step", [1, -1])
def test_importing_again_as_personal_withdraws_what_was_public(store, item, step):
    for event in [item | dict(time=1, user="ann", public=True), item | PERSONAL][::step]:
        ingest(pinned(store), [event])
    assert (list(scan_posts(store)), list(scan_files(store))) == ([], [])
    assert summary(store)["own"] == {"ann": [0.5, 0.5, 0, 0]}


def test_a_personal_file_leaves_others_files_of_that_name_alone(store):
    shared = FILE | dict(time=0, user="bob", public=True, title="", text="violin")
    others = FILE | PERSONAL | dict(user="cyd", title="", text="lawsuit violin")
    ingest(pinned(store), [shared, others, FILE | PERSONAL, FILE | PERSONAL | {"deleted": True}])
    assert [record.name for record in scan_files(store)] == ["zebra.md"]
    assert summary(store)["own"].keys() == {"bob", "cyd"}


@pytest.mark.parametrize(
    "event",
    [
        mail("ann", ["bob"], "walrus chemotherapy"),
        mail("ann", ["bob"], "walrus", subject="Re: chemotherapy"),
        mail("ann", ["bob"], terms={"walrus": 1, "chemotherapy": 2}),
        mail("ann", ["bob"], "The password is walrus"),
        BOOKMARK | PERSONAL | {"tags": ["chemotherapy"]},
        FILE | PERSONAL | {"text": "chemotherapy"},
    ],
)
def test_nothing_is_stored_of_sensitive_private_content_but_public_content_is_read(store, event):
    ingest(store, [event])
    assert [one for one in ("walrus", "chemotherapy") if one in everything_in(store)] == []
    ingest(store, [event | {"public": True, "time": 2}])
    assert "walrus" in everything_in(store).lower()
