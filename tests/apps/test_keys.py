"""docs/keys.md, taken at its word."""

import json
import re
import shutil
import subprocess
from pathlib import Path
from urllib.parse import urlsplit

import httpx
import pytest
from redis.exceptions import NoPermissionError

from tests.apps.office import GAS, OFFICE, add, bookmark, names, note, tie
from tiecast import Client, NotAllowedError
from tiecast.http.server import serving
from tiecast.state.profiles import Profile

PAGE = (Path(__file__).parents[2] / "docs" / "keys.md").read_text(encoding="utf-8")
VECTORS = re.findall(r"^\| `(.+)` \| `(.+)` \| `(#[0-9a-f]{32})` \|$", PAGE, re.MULTILINE)
READER, MODEL_READER = re.findall(r"```text\n(ACL SETUSER.*?)```", PAGE, re.DOTALL)
SECRET = "correct horse"


def as_app(admin, *commands):
    user = f"{admin.namespace}-app"
    for command in commands:
        words = command.replace("tiecast-app", user).replace("tiecast:", f"{admin.namespace}:")
        admin.store.redis.execute_command(*words.split())
    return Client(f"unix://{user}:PASSWORD@{urlsplit(admin.url).path}", admin.namespace)


@pytest.mark.parametrize(("secret", "column"), [(None, 1), (SECRET, 2)])
def test_profiles_are_at_the_keys_of_the_test_vectors(client_of, secret, column):
    client = client_of([note(given, gas=5) for given, *_ in VECTORS], secret=secret)
    assert len(VECTORS) == 6
    for vector in VECTORS:
        assert client.key_name(vector[0]) == vector[column]
        assert client.store.redis.exists(f"{client.namespace}:person:{vector[column]}")


@pytest.mark.skipif(not shutil.which("node"), reason="Node is not installed")
def test_the_node_function_gives_the_test_vectors():
    [function] = re.findall(r"```js\n(.*?)```", PAGE, re.DOTALL)
    calls = [f"personKey(...{json.dumps([v[0], s])})" for v in VECTORS for s in (None, SECRET)]
    script = f"{function}\nconsole.log(JSON.stringify([{', '.join(calls)}]))"
    printed = subprocess.check_output(["node", "--input-type=module"], input=script.encode())
    assert json.loads(printed) == [f"tiecast:person:{name}" for v in VECTORS for name in v[1:]]


def test_every_field_of_a_profile_is_documented():
    assert [field for field in Profile.__struct_fields__ if f"`{field}`" not in PAGE] == []


def test_the_app_user_reads_every_published_key_and_no_internal_one(client_of):
    admin = client_of(OFFICE, aliases={"ann": ["annie"]})
    redis = as_app(admin, READER).store.redis
    for key in admin.store.redis.keys(f"{admin.namespace}:*"):
        if b":state:" in key:
            with pytest.raises(NoPermissionError):
                redis.hget(key, "bob")
        else:
            read = {b"string": ["GET", key], b"hash": ["HGET", key, "x"], b"zset": ["ZCARD", key]}
            redis.execute_command(*read[admin.store.redis.type(key)])
    for command in "KEYS *", "SCAN 0", "EVAL return 0", f"SET {admin.namespace}:popular x":
        with pytest.raises(NoPermissionError):
            redis.execute_command(*command.split())


def test_the_app_user_gets_what_the_page_promises(client_of):
    admin = client_of(OFFICE)
    app = as_app(admin, READER)
    allowed = [
        lambda client: (client.people(["cy", "nobody"]), client.person("cy", min_quality=1)),
        lambda client: (
            client.topics(),
            client.names(),
            client.search_people("an"),
            client.who(GAS),
        ),
        lambda client: (client.similar("cy"), client.recommend("ann", use_ties=False)),
        lambda client: (client.tags.topics(), client.tags.related("gas"), client.tags.users("gas")),
    ]
    assert [ask(app) for ask in allowed] == [ask(admin) for ask in allowed]
    for ask in (
        *(lambda: app.ties("ann"), lambda: app.network("ann"), lambda: app.who(GAS, near="cy")),
        *(lambda: app.who("gas"), lambda: app.rank("cy", ["gas"]), lambda: app.tags.users("tee")),
    ):
        with pytest.raises(NotAllowedError, match="may not read"):
            ask()
    for person, about in ("cy", GAS), ("bob", GAS), ("cy", "law"), ("bob", "law"):
        veiled, full = app.why(person, about), admin.why(person, about)
        assert (veiled.named, veiled.sources, full.named) == (False, [], True)
        assert veiled.own == pytest.approx(full.own, abs=0.01)
        assert veiled.own + veiled.others == pytest.approx(1)
    with app.changes(["gus"]) as changes:
        add(admin.store, [tie("gus", "ann")])
        assert changes.wait(10) == ["gus"]


def test_a_server_with_the_app_user_gives_first_pages_and_refuses_the_rest(client_of):
    posts = [bookmark(f"p{number}", "https://x.org/gas", "gas") for number in range(12)]
    with (
        serving(as_app(client_of(posts), READER), port=0) as address,
        httpx.Client(base_url=f"{address}/v1", trust_env=False, timeout=60) as http,
    ):
        assert http.get("/tags/users?tag=gas").json()["next"] == 10
        for path in "/tags/users?tag=gas&offset=10", "/ties?person=p1", "/status":
            assert http.get(path).status_code == 403


def test_with_the_model_the_app_user_reads_words_but_still_no_ties(client_of):
    app = as_app(client_of(OFFICE), READER, MODEL_READER)
    assert names(app.who("pipelines"))[0] == "ann"
    assert app.rank("fay", ["gas", "tee"])[0].text == "tee"
    with pytest.raises(NotAllowedError, match="ties"):
        app.who("gas", near="cy")
