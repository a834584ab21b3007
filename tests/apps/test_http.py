import json
import socket
import subprocess
import sys
from contextlib import contextmanager
from itertools import product

import httpx
import jsonschema
import msgspec
import pytest

from tests.apps.office import GAS, LAW, OFFICE, add, event, tie
from tiecast import Client, Producer
from tiecast.errors import SettingsError
from tiecast.http import event_routes, replies
from tiecast.http.server import serving
from tiecast.http.tokens import tokens_of
from tiecast.models.model import Model
from tiecast.queries import ranked
from tiecast.streams.kafka.broker import Broker
from tiecast.streams.kafka.embedded import embedded_kafka
from tiecast.streams.kafka.reader import read_everything

TOKEN = "a-token-of-some-length"
# A value for each required parameter.
EXAMPLES = {
    "person": "cy",
    "topic": GAS,
    "tag": "gas",
    "text": "an",
    "prefix": "g",
    "url": "https://x.org/pipes",
}


@contextmanager
def browsing(client, **options):
    with (
        serving(client, port=0, **options) as address,
        httpx.Client(base_url=address, trust_env=False, timeout=60) as http,
    ):
        yield http


@pytest.fixture(scope="module")
def http(office):
    with browsing(office) as http:
        yield http


@pytest.fixture(autouse=True)
def tokens_kept_apart(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "state"))


def plain(result):
    return json.loads(msgspec.json.encode(result))


def test_every_route_answers_as_the_openapi_document_says(http):
    document = http.get("/openapi.json").json()
    checked = 0
    for path, operations in document["paths"].items():
        if "get" in operations and path != "/v1/changes":
            parameters = operations["get"].get("parameters", [])
            names = [one["name"] for one in parameters if one["required"]]
            names += ["topic"] * (path == "/v1/who")
            given = {name: EXAMPLES[name] for name in names}
            response = http.get(path, params=given)
            assert response.status_code == 200, (path, response.text)
            content = operations["get"]["responses"]["200"]["content"]["application/json"]
            schema = content["schema"] | {"components": document["components"]}
            jsonschema.validate(response.json(), schema)
            checked += 1
    assert checked > 20


def test_answers_are_the_clients(http, office):
    def get(path, **parameters):
        return http.get(f"/v1/{path}", params=parameters).json()

    assert get("lookup", person="A <ANN>") == plain(office.person("ann"))
    assert get("lookup", person="cy", min_quality=1)["fallback"] is True
    assert get("people", person=["bob", "a/b?c"]) == [plain(office.person("bob")), None]
    assert get("why", person="cy", words="law") == plain(office.why("cy", "law"))
    assert get("who", words="gas", near="dee")["items"] == plain(office.who("gas", near="dee"))
    assert get("tags/users", tag=["gas", "pipeline"])["items"] == plain(
        office.tags.users(["gas", "pipeline"])
    )
    ordered = http.post("/v1/rank", params={"person": "fay"}, json=["gas", "golf"])
    assert ordered.json() == plain(office.rank("fay", ["gas", "golf"]))


@pytest.mark.parametrize("limit", [1, 3, 7])
def test_following_next_gives_everything_once(http, office, limit):
    names, offset = [], 0
    while offset is not None:
        page = http.get("/v1/names", params={"limit": limit, "offset": offset}).json()
        names, offset = names + page["items"], page["next"]
    assert names == office.names()
    assert page["items"], "the last page says that it is the last"


def test_a_list_does_not_end_silently_at_a_limit():
    def bounded(limit, offset):
        return range(50_000)[ranked.page(limit, offset)]

    assert replies.Paging(10, 9_990).of(bounded).next == 10_000


@pytest.mark.parametrize(
    ("path", "status", "error"),
    [
        ("/v1/lookup?person=nobody", 404, "not found: nobody"),
        ("/v1/lookup?person=%ff%00", 404, "not found"),
        ("/v1/lookup", 400, "person: Field required"),
        ("/v1/lookup?person=ann&min_quality=nan", 400, "between 0 and 1"),
        ("/v1/who", 400, "give words or a topic"),
        ("/v1/who?words=gas&topic=0", 400, "either"),
        (f"/v1/topic?topic={10**30}", 404, "not found"),
        ("/v1/names?limit=1001", 400, "limit"),
        ("/v1/names?offset=10000", 400, "at most 10,000"),
        ("/v1/tags/users?tag=", 400, "tags"),
        ("/v1/nothing", 404, "Not Found"),
    ],
)
def test_a_bad_request_gets_one_clear_line(http, path, status, error):
    response = http.get(path)
    assert response.status_code == status
    assert error in response.json()["error"]


def test_a_server_may_start_before_its_store(redis_url):
    with browsing(Client(redis_url, "absent")) as http:
        assert http.get("/health").status_code == 503
        for path in "/v1/popular", "/v1/changes":
            assert http.get(path).status_code == 503
            assert "no store" in http.get(path).json()["error"]


def test_without_a_token_other_hosts_and_sites_are_refused(http):
    assert http.get("/v1/popular", headers={"host": "localhost:1"}).status_code == 200
    assert http.get("/", headers={"host": "other.example"}).status_code == 421
    for headers in {"origin": "http://other.example"}, {"sec-fetch-site": "cross-site"}:
        assert http.post("/v1/events", headers=headers, content="{}").status_code == 403
    assert "default-src 'self'" in http.get("/").headers["content-security-policy"]


def bearer(token):
    return {"authorization": f"Bearer {token}"}


def test_with_a_token_the_data_needs_it(office):
    with browsing(office, tokens=tokens_of(TOKEN)) as http:
        for wrong in {}, bearer("wrong"), {"authorization": TOKEN}:
            assert http.get("/v1/popular", headers=wrong).status_code == 401
        right = bearer(TOKEN) | {"host": "proxy.example"}
        assert http.get("/v1/popular", headers=right).status_code == 200
        assert http.get("/health").status_code == http.get("/").status_code == 200


def test_the_lookup_token_reads_no_ties_and_changes_nothing(client_of):
    tokens = tokens_of(TOKEN)
    with browsing(client_of(OFFICE), tokens=tokens) as http:
        http.headers.update(bearer(tokens.lookup))
        for path in "lookup?person=cy", "who?words=gas", "tags/popular":
            assert http.get(f"/v1/{path}").status_code == 200
        closed = "ties network why members communities preferences personal-data status changed"
        for path in closed.split():
            assert http.get(f"/v1/{path}?person=cy").status_code == 403
        assert http.get("/v1/who?words=gas&ne%61r=cy").status_code == 403
        for path in "events", "preferences", "curation":
            assert http.post(f"/v1/{path}?person=cy&topic=0", json={}).status_code == 403

        def signals(token):
            page = http.get("/v1/recommend?person=cy", headers=bearer(token)).json()
            return {reason["signal"] for item in page["items"] for reason in item["reasons"]}

        assert "contacts" in signals(tokens.full) - signals(tokens.lookup)


def test_a_weak_token_and_an_open_network_are_refused(office):
    for tokens in ("short",), (TOKEN, "short"), (TOKEN, TOKEN):
        with pytest.raises(SettingsError, match="token must"):
            tokens_of(*tokens)
    with pytest.raises(SettingsError, match="only loopback"), serving(office, host="0.0.0.0"):
        pass


def test_serve_makes_a_private_token_and_prints_a_link_with_it(office, cli, tmp_path, monkeypatch):
    monkeypatch.setenv("TIECAST_NAMESPACE", office.namespace)
    command = [sys.executable, "-m", "tiecast", "serve", "--port", "0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            address, token = server.stdout.readline().split()[-1].split("/#/?token=")
            with httpx.Client(base_url=address, trust_env=False, timeout=60) as http:
                assert http.get("/v1/ties?person=ann").status_code == 401
                assert http.post("/v1/events", json=event("forget", user="ann")).status_code == 401
                assert http.get("/v1/ties?person=ann", headers=bearer(token)).status_code == 200
                lookup = bearer(cli("token", "--lookup").stdout.strip())
                assert http.get("/v1/ties?person=ann", headers=lookup).status_code == 403
        finally:
            server.terminate()
    assert cli("token").stdout.strip() == token
    assert cli("token", "--namespace", "other").stdout.strip() != token
    assert {path.stat().st_mode & 0o777 for path in tmp_path.rglob("token")} == {0o600}


def test_people_and_operators_have_their_say(client_of):
    with browsing(client_of(OFFICE)) as http:

        def topics():
            return [one["topic"] for one in http.get("/v1/lookup?person=ann").json()["interests"]]

        assert GAS in topics()
        http.post("/v1/preferences?person=ann", json={"hide": [GAS], "findable": False})
        assert GAS not in topics()
        assert http.get("/v1/preferences?person=ann").json()["findable"] is False
        assert "bob" in http.get("/v1/personal-data?person=ann").text
        listed = http.get("/v1/members?person=bob").json()["items"]
        assert {"ann", "bob"} & {one["person"] for one in listed} == {"bob"}
        assert http.post("/v1/preferences?person=ann", json={"hid": []}).status_code == 400

        http.post(f"/v1/curation?topic={LAW}", json={"label": "Legal"})
        assert "Legal" in http.get("/v1/lookup?person=bob").text
        http.post(f"/v1/curation?topic={LAW}", json={"hidden": True})
        assert LAW not in topics()


def test_the_map_leaves_out_small_groups(client_of):
    def group(name, size):
        return [tie(f"{name}{a}", f"{name}{b}", 5) for a in range(size) for b in range(a)]

    bridges = [tie(f"gas{n}", f"law{n}") for n in range(3)]
    said = [
        event("profile", user=f"{one}{n}", interests=[one])
        for one, n in product(["gas", "law"], [0, 1])
    ]
    events = [*group("gas", 12), *group("law", 10), *group("golf", 4), *bridges, *said]
    first, second = client_of(events, model=Model.untrained(), min_writers=4).communities.all()
    assert [(one.size, one.subjects[0].label) for one in (first, second)] == [
        (12, "gas"),
        (10, "law"),
    ]
    assert [(link.community, link.ties) for link in first.links] == [(2, 3)]


def test_a_busy_port_is_named(cli):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        result = cli("serve", "--port", taken.getsockname()[1])
    assert result.exit_code == 1
    assert "choose another with --port" in result.stderr


def test_changes_stream_as_server_sent_events(client_of):
    client = client_of(OFFICE)
    with browsing(client) as http, http.stream("GET", "/v1/changes?person=Gus") as stream:
        assert stream.headers["content-type"].startswith("text/event-stream")
        add(client.store, [tie("gus", "ann")])
        assert next(line for line in stream.iter_lines() if "data" in line) == 'data: ["gus"]'


def test_intake_publishes_whole_requests_or_nothing(office, monkeypatch):
    events = [tie("ann", f"p{number}") for number in range(5)]
    with (
        embedded_kafka() as broker,
        Producer(broker) as producer,
        browsing(office) as http,
    ):
        monkeypatch.setattr(office, "producer", producer)
        refused = http.post("/v1/events", json=[tie("ann", "unsent"), {"type": "tie", "time": 0}])
        assert refused.status_code == 400
        assert refused.json()["error"].startswith("event 2: ")
        for body in b"", b"[", b"\xff", b"[" * 100_000:
            assert http.post("/v1/events", content=body).status_code == 400
        lines = "\ufeff" + "\r\n".join(map(json.dumps, events[3:]))
        bodies = json.dumps(events[:2]), json.dumps(events[2], indent=2), lines
        answers = [http.post("/v1/events", content=body).json() for body in bodies]
        assert answers == [{"accepted": 2}, {"accepted": 1}, {"accepted": 2}]
        for module, limit in (event_routes, "MAX_EVENTS"), (replies, "MAX_BODY_BYTES"):
            with monkeypatch.context() as patch:
                patch.setattr(module, limit, 4)
                assert http.post("/v1/events", json=events).status_code == 413

        assert list(map(json.loads, read_everything(Broker(broker)))) == events


def test_intake_without_kafka_says_how_to_have_it(http):
    response = http.post("/v1/events", json=tie("ann", "bob"))
    assert (response.status_code, "--kafka" in response.json()["error"]) == (501, True)
