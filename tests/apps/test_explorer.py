import shutil

import pytest

from tests.apps.office import OFFICE, add, bookmark, event, note, tie
from tiecast.http.server import serving

playwright = pytest.importorskip("playwright.sync_api", reason="playwright is not installed")
expect = playwright.expect
expect.set_options(timeout=30_000)

MARKUP = "<img src=x onerror=alert(1)> & #?/%"


@pytest.fixture(scope="module")
def browser():
    if not (program := shutil.which("chromium") or shutil.which("chromium-browser")):
        pytest.skip("Chromium is not installed")
    with playwright.sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=program)


@pytest.fixture
def page(browser):
    """It must meet no script error, and ask nothing of another site."""
    with browser.new_context() as context:
        page, errors, requests = context.new_page(), [], []
        page.on("pageerror", lambda error: errors.append(error))
        page.on("request", lambda request: requests.append(request.url))
        yield page
        assert errors == []
        assert [url for url in requests if not url.startswith("http://127.0.0.1:")] == []


def card(page, title):
    return page.locator(".card", has=page.get_by_role("heading", name=title))


def search(page, text):
    page.get_by_label("A person or a subject").fill(text)
    page.keyboard.press("Enter")


def test_a_visitor_finds_a_person_and_browses_topics_and_tags(page, office):
    with serving(office, port=0) as address:
        page.goto(address)
        search(page, "Dee")
        expect(page.locator(".heading")).to_contain_text("From their neighbours alone")
        expect(page.locator(".network text")).to_have_text(["eve", "cy"])
        expect(page.locator(".interest .bar.inferred").first).to_be_visible()
        page.locator(".interest", has_text="law").click()
        expect(card(page, "Why")).to_contain_text("bob → cy")
        page.locator(".subject a").click()
        expect(card(page, "Pages and files")).to_contain_text("Model contract")

        search(page, "golf")
        expect(card(page, "Who is interested").locator("li").first).to_contain_text("fay")
        page.get_by_label("Nearest to").fill("cy")
        page.keyboard.press("Enter")
        expect(card(page, "Who is interested")).to_contain_text("fay ← eve ← dee ← cy")
        page.get_by_role("link", name="Topics", exact=True).click()
        expect(page.locator(".tile")).to_have_count(4)
        page.get_by_role("link", name="Tag topics").click()
        card(page, "By support").get_by_text("gas + pipeline").click()
        expect(page.locator(".heading")).to_contain_text("2 bookmarks")
        page.get_by_role("link", name="API").click()
        expect(page.locator("main")).to_contain_text("/v1/recommend")
        page.goto(f"{address}/#/person?person=nobody")
        expect(page.locator("main")).to_contain_text("not found: nobody")


def test_counts_and_profiles_change_as_events_arrive(page, client_of):
    client = client_of(OFFICE)
    with serving(client, port=0) as address:
        with page.expect_response("**/v1/changes"):
            page.goto(address)
        add(client.store, [tie("gus", "fay")])
        expect(card(page, "Events applied")).to_contain_text(str(len(OFFICE) + 1))
        with page.expect_response("**/v1/changes?person=gus"):
            card(page, "Profiles changing").get_by_text("gus").click()
        add(client.store, [note("gus", solar=900)])
        expect(page.locator(".interest").first).to_contain_text("solar")
        expect(card(page, "What their neighbours alone suggest")).to_contain_text("golf")
        add(client.store, [event("forget", user="gus")])
        expect(page.locator("main")).to_contain_text("not found: gus")


def test_users_text_stays_text_and_only_web_addresses_are_links(page, client_of):
    events = [tie(MARKUP, "ann", 50), event("profile", user=MARKUP, interests=[MARKUP])]
    events += [bookmark("bob", "javascript:alert(1)", "gas", title=f"gas {MARKUP}")]
    with serving(client_of(OFFICE + events), port=0) as address:
        page.goto(address)
        card(page, "People").get_by_title(MARKUP).click()
        expect(page.locator("h1")).to_have_text(MARKUP)
        expect(card(page, "Interests")).to_contain_text(MARKUP)
        expect(card(page, "Recommended")).to_contain_text(MARKUP)
        expect(page.locator("main a[href='https://x.org/prices']")).to_have_count(1)
        expect(page.locator("main img, a[href^=javascript]")).to_have_count(0)


def test_the_page_asks_for_the_token(page, office):
    with serving(office, port=0, token="a-token-of-some-length") as address:
        page.goto(f"{address}/#/person?person=ann")
        page.get_by_label("Token").fill("a-token-of-some-length")
        page.keyboard.press("Enter")
        expect(page.locator(".interest").first).to_contain_text("gas")
