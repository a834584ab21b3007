import tomllib

import pytest

from tests.core.history import PEOPLE, everything_in, mail, pinned, random_events, summary
from tests.privacy.company import lines
from tiecast import Client
from tiecast.settings import Settings
from tiecast.state.declarations import read_declarations
from tiecast.state.display_names import read_display_names
from tiecast.state.people import read_people
from tiecast.state.preferences import scan_preferences
from tiecast.streams.export import export
from tiecast.streams.identity import Identities
from tiecast.streams.ingest.aliases import merge_aliases
from tiecast.streams.replay import settle

PERSON, *ALIASES = PEOPLE[:3]


def named(user, name, time=0):
    return dict(type="profile", time=time, user=user, name=name)


def everything(store):
    people = read_people(store)
    profiles = [line["profile"] | {"quality": None} for line in export(store, "people")]
    stored = read_declarations(store, people), read_display_names(store, people)
    return (
        summary(store),
        profiles,
        list(export(store, "tag-topics")),
        stored,
        scan_preferences(store),
    )


@pytest.mark.parametrize(("seed", "half_life"), [(0, None), (1, None), (2, 5)])
def test_a_merge_equals_a_replay_under_that_alias(new_store, play, seed, half_life):
    events = [
        *random_events(seed, ties_in_time=False),
        *(named(one, f"Name {at}", -at % 2) for at, one in enumerate(PEOPLE[:2])),
        dict(type="preference", time=0, user=ALIASES[0], hide=["golf"]),
        dict(type="preference", time=0, user=PERSON, hide=["violin"]),
    ]
    settings = dict(tolerance=0, min_support=2, min_writers=1, half_life=half_life)
    merged, replayed = (pinned(new_store(**settings)) for _ in "ab")
    play(merged, events)
    assert merge_aliases(merged, Identities(merged), {PERSON: ALIASES}) == 2
    settle(merged)
    Settings(
        redis=replayed.url, namespace=replayed.keys.namespace, aliases={PERSON: ALIASES}
    ).open_store(write=True)
    play(replayed, events)
    assert everything(merged) == everything(replayed)
    assert everything_in(merged).count(ALIASES[0]) == 1  # in the table of aliases


def test_suggested_aliases_can_be_merged_and_people_found_by_any_name(cli, tmp_path):
    work, home, other = "ann.falk@corp.example", "af77@home.example", "ann.berg@corp.example"
    events = [
        mail(work, [other, "info@a.example", "info@b.example"]),
        mail(home, [other]),
        named(home, "Falk, Ann"),
        named(other, "Ann Bérg"),
        named("never.seen@corp.example", "Ann Unseen"),
    ]
    cli("replay", "-", input=lines(events))
    with Client() as client:

        def found(text):
            return [one.person for one in client.search_people(text)]

        assert found("falk") == found("Ann Fa") == [home, work]
        assert found("ann berg") == found(other) == [other]
        assert found("unseen") == []
        (tmp_path / "a.toml").write_text(table := cli("aliases").stdout)
        assert tomllib.loads(table) == {"aliases": {work: [home]}}
        assert "tiecast merge" in cli("replay", "-", "--aliases", "a.toml", input="").stderr
        assert cli("merge", "--aliases", "a.toml").stdout == "Merged 1 identity.\n"
        assert client.search_people("falk")[0].name == "Falk, Ann"
        assert found("falk") == found(home) == [work]
        assert {tie.person: tie.count for tie in client.ties(home)}[other] == 2


def test_a_hashed_store_keeps_no_display_name(redis_url, namespace, feed):
    store = Settings(redis=redis_url, namespace=namespace, secret="s").open_store(write=True)
    feed(store, [named("ann", "Ann Zubiri"), mail("ann", ["bob"])], secret="s")
    assert "zubiri" not in everything_in(store).lower()
