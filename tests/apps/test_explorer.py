"""The explorer in Chromium: what people come for, by keyboard too, and what may go wrong."""

import json
import re
import shutil
from contextlib import contextmanager
from itertools import islice

import pytest

from tests.apps.office import GAS, LAW, OFFICE, add, bookmark, event, note, tie
from tiecast.demo.service import running_service
from tiecast.http.server import serving
from tiecast.http.tokens import tokens_of
from tiecast.streams.generate import Organisation

playwright = pytest.importorskip("playwright.sync_api", reason="playwright is not installed")
axe = pytest.importorskip("axe_playwright_python.sync_playwright").Axe()
expect = playwright.expect
expect.set_options(timeout=60_000)

MARKUP = "<img src=x onerror=alert(1)> & #?/%"
TOKEN = "a-token-of-some-length"
NAMED = [
    event("profile", user="ann.falk@x.org", name="Ann Falk", interests=["solar"]),
    *(tie(name, "bob", 20) for name in ("ann.falk@x.org", "info@a.org", "info@b.org", "gas")),
]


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
        errors, requests = [], []
        context.on("weberror", lambda error: errors.append(error.error))
        context.on("request", lambda request: requests.append(request.url))
        yield context.new_page()
        assert errors == []
        assert [url for url in requests if not url.startswith("http://127.0.0.1:")] == []


@pytest.fixture
def visit(page):
    @contextmanager
    def visiting(client, view="", **options):
        with serving(client, **{"port": 0} | options) as address:
            page.goto(f"{address}/#/{view}")
            yield address

    return visiting


def card(page, title):
    return page.locator(".card", has=page.get_by_role("heading", name=title, exact=True))


def link(within, name):
    return within.get_by_role("link", name=name, exact=True).first


def button(within, name):
    return within.get_by_role("button", name=name).first


def tab_to(target):
    """Reach a control as someone without a mouse does."""
    expect(target).to_be_visible()
    for _ in range(150):
        if target.evaluate("element => element === document.activeElement"):
            return
        target.page.keyboard.press("Tab")
    pytest.fail(f"the Tab key does not reach {target}")


def press(target):
    tab_to(target)
    target.page.keyboard.press("Enter")


def enter(page, label, text):
    tab_to(page.get_by_label(label, exact=True))
    page.keyboard.press("Control+A")
    page.keyboard.insert_text(text)
    page.keyboard.press("Enter")


def poll(page):
    """What the page does by itself every few seconds."""
    page.evaluate("dispatchEvent(new Event('refresh'))")


def test_one_box_finds_people_subjects_tags_and_messages(page, visit, client_of):
    with visit(client_of(OFFICE + NAMED)):
        expect(card(page, "Find who knows a subject")).to_contain_text("gas")
        for text in "falk", "Ann Falk":
            enter(page, "Search", text)
            expect(page).to_have_title(f"{text} · tiecast")
            expect(card(page, "People of that name")).to_contain_text("ann.falk@x.org")
            expect(page.get_by_label("Search")).to_have_value(text)
        enter(page, "Search", "gas")
        expect(link(card(page, "People of that name"), "gas")).to_be_visible()
        expect(card(page, "Who knows about this")).to_contain_text("gas: wrote 1 message")
        press(link(card(page, "Tags"), "gas"))
        expect(card(page, "Related tags")).to_contain_text("pipeline")
        press(link(page, "gas + pipeline"))
        expect(page.get_by_label("Its tags").get_by_role("link")).to_have_text(["gas", "pipeline"])
        enter(page, "Search", "Could someone show me round the golf course on Friday? " * 3)
        expect(card(page, "Who knows about this").locator("li").first).to_contain_text("fay")


def test_why_and_the_ties_picture_name_the_same_people(page, visit, client_of):
    with visit(client_of(OFFICE + NAMED), "person?person=dee") as address:
        press(button(page, "law"))
        expect(page.locator(".why")).to_contain_text("bob → cy")
        expect(page.locator(".ties li.named a")).to_have_text(["cy"])
        page.goto(f"{address}/#/person?person=bob")
        for name in "info@a.org", "info@b.org", "Ann Falk":
            expect(link(page.locator(".ties"), name)).to_be_visible()


def test_a_person_and_an_operator_have_their_say(page, visit, client_of):
    client = client_of(OFFICE)
    with visit(client, f"person?person=cy&topic={GAS}") as address:
        press(button(page, "Hide this interest"))
        expect(card(page, "Topics")).not_to_contain_text("pipeline")
        press(button(page, "Undo hidden"))
        expect(card(page, "Topics")).to_contain_text("pipeline")
        press(button(page, "Confirm this interest"))
        expect(card(page, "Their own say")).to_contain_text("confirmed gas")
        press(button(page, "Dismiss Pipeline maps"))
        expect(link(card(page, "Recommended"), "Pipeline maps")).to_have_count(0)
        press(button(page, "Stay out of searches"))
        expect(button(page, "Appear in searches")).to_be_visible()
        with page.expect_download() as download:
            press(button(page, "Download all"))
        assert json.loads(download.value.path().read_text())["person"] == "cy"

        page.goto(f"{address}/#/topic?topic={LAW}")
        enter(page, "New name", "Legal work")
        expect(page.locator("h1")).to_have_text("Legal work")
        expect(page.get_by_text("Saved.")).to_be_visible()
        press(button(page, "Hide this topic"))
        expect(button(page, "Show this topic again")).to_be_visible()
        press(link(page, "Topics"))
        expect(page.locator(".tiles li", has_text="Legal work")).to_contain_text("hidden")


def test_the_map_leads_to_people_and_each_route_can_be_run(page, visit, office):
    with visit(office, "map") as address:
        press(card(page, "What each is about").get_by_role("link").first)
        press(card(page, "People").get_by_role("link").first)
        expect(page.get_by_role("heading", name="Strongest ties")).to_be_visible()
        page.goto(f"{address}/#/api")
        lookup = page.locator(".operation", has_text="/v1/lookup")
        press(lookup.locator("summary"))
        expect(lookup).to_contain_text("Authorization: Bearer")
        press(button(lookup, "Run"))
        expect(lookup.locator(".reply")).to_contain_text('"interests"')


def test_every_example_of_the_api_works(page, visit, client_of):
    with visit(client_of(OFFICE), "api"):
        expect(page.locator(".operation").first).to_be_visible()
        page.evaluate(
            "document.querySelectorAll('.operation form').forEach(f => f.requestSubmit())"
        )
        expect(page.locator(".reply")).to_have_count(page.locator(".operation").count())
        replies = page.locator(".reply").all_text_contents()
    [failed] = [reply for reply in replies if not reply.startswith("200")]
    assert "--kafka" in failed


def test_the_address_keeps_what_was_chosen_loaded_and_scrolled(page, visit, client_of):
    crowd = [note(f"p{number:02}", golf=5 + number) for number in range(12)]
    page.set_viewport_size({"width": 390, "height": 500})
    with visit(client_of(OFFICE + NAMED + crowd), "search?text=golf"):
        who = card(page, "Who knows about this")
        enter(page, "Nearest to", "nobody")
        expect(who).to_contain_text("Nobody is called nobody")
        enter(page, "Nearest to", "Ann Falk")
        expect(page).to_have_url(re.compile("near=ann.falk"))
        expect(who.locator("li")).to_have_count(10)
        button(who, "More").click()
        expect(button(who, "More")).to_have_count(0)
        rows, last = who.locator("li").count(), who.locator("li").last
        last.get_by_role("link").first.click()
        expect(page.locator(".summary")).to_be_visible()
        for come_back in page.go_back, page.reload:
            come_back()
            expect(who.locator("li")).to_have_count(rows)
            expect(last).to_be_in_viewport()
            expect(page.get_by_label("Nearest to")).to_have_value("ann.falk@x.org")


def test_updates_keep_the_focus_and_move_nothing_under_the_pointer(page, visit, client_of):
    client = client_of([*OFFICE, tie("gus", "fay")])
    with visit(client, "person?person=gus") as address:
        tab_to(golf := button(card(page, "Topics"), "golf"))
        expect(link(card(page, "Similar people"), "fay")).to_be_visible()
        add(client.store, [note("gus", solar=900)])
        expect(card(page, "Topics")).to_contain_text("solar")
        expect(golf).to_be_focused()
        add(client.store, [event("forget", user="fay")])
        poll(page)
        expect(link(page, "fay")).to_have_count(0)
        expect(link(page, "Golf tees")).to_have_count(0)

        add(client.store, [tie("ida", "ann")])
        page.goto(f"{address}/#/operations")
        feed = card(page, "Profiles changing")
        link(feed, "ida").hover()
        before = feed.inner_text()
        add(client.store, [tie("jo", "ann")])
        with page.expect_response("**/v1/display-names?*person=jo*"):
            poll(page)
        expect(card(page, "Events applied")).to_contain_text(str(len(OFFICE) + 5))
        assert feed.inner_text() == before
        page.mouse.move(0, 0)
        expect(link(feed, "jo")).to_be_visible()


def test_many_tabs_all_stay_alive(page, visit, office):
    with visit(office) as address:
        for view in ["operations", "person?person=ann"] * 4:
            tab = page.context.new_page()
            tab.goto(f"{address}/#/{view}")
            expect(tab.locator(".rows li").first).to_be_visible()


def test_pages_say_that_the_server_is_gone_and_recover(page, visit, client_of):
    client = client_of(
        [*OFFICE, *(bookmark("ann", f"https://x.org/{n}", "gas") for n in range(12))]
    )
    with visit(client, "tag?tag=gas") as address:
        pages = card(page, "Pages")
        expect(pages.locator("li")).to_have_count(10)
        operations = page.context.new_page()
        operations.goto(f"{address}/#/operations")
        expect(rate := card(operations, "Events a second").locator(".figure")).to_have_text("0")
    button(pages, "More").click()
    expect(page.get_by_role("alert")).to_contain_text("does not answer")
    expect(pages.locator("li")).to_have_count(10)
    expect(rate).to_have_text("\N{EN DASH}")
    link(page, "gas + pipeline").click()
    expect(page.locator(".heading")).to_contain_text("does not answer")
    expect(page.locator(".heading")).not_to_contain_text("No tag topic")
    with visit(client, "person?person=gus", port=int(address.rpartition(":")[2])):
        expect(page.locator("h1")).to_have_text("Not found")
        expect(page.get_by_role("alert")).to_have_count(0)
        add(client.store, [tie("gus", "fay")])
        expect(page.locator("h1")).to_have_text("gus")


def test_users_text_stays_text_and_only_web_addresses_are_links(page, visit, client_of):
    events = [tie(MARKUP, "ann", 50), event("profile", user=MARKUP, interests=[MARKUP])]
    events += [bookmark("ann", "javascript:alert(1)", "gas", title=f"gas {MARKUP}")]
    with visit(client_of(OFFICE + events), "person?person=ann"):
        link(page.locator(".ties"), MARKUP).click()
        expect(page.locator("h1")).to_have_text(MARKUP)
        expect(card(page, "Declared terms")).to_contain_text(MARKUP)
        expect(card(page, "Recommended")).to_contain_text(MARKUP)
        expect(page.locator("main a[href='https://x.org/pipes']")).to_have_count(1)
        expect(page.locator("main img, a[href^=javascript]")).to_have_count(0)


def test_the_token_comes_by_link_or_by_hand(page, visit, office):
    with visit(office, "person?person=ann", tokens=tokens_of(TOKEN)) as address:
        for wrong, message in ("wrong", "not this server's"), (f"\u201c{TOKEN}", "curly quote"):
            enter(page, "Token", wrong)
            expect(page.get_by_role("alert")).to_contain_text(message)
        enter(page, "Token", TOKEN)
        expect(page.locator(".interest").first).to_contain_text("gas")
        page.evaluate("localStorage.clear()")
        other = page.context.new_page()
        other.goto(f"{address}/#/?token={TOKEN}")
        expect(card(other, "Look someone up")).to_be_visible()
        assert TOKEN not in other.url


def test_hashed_names_can_be_found_and_given_as_printed(page, visit, client_of):
    client = client_of(OFFICE + NAMED, secret="correct horse")
    ann, cy = (client.stored_name(name)[:9] for name in ("ann", "cy"))
    with visit(client, "search?text=ann"):
        expect(link(card(page, "People of that name"), ann)).to_be_visible()
        enter(page, "Search", "pipeline")
        expect(page.locator("h1")).to_have_text("pipeline")
        enter(page, "Nearest to", cy)
        expect(card(page, "Who knows about this")).to_contain_text(re.compile(f"Reach them.*{cy}"))
        page.get_by_role("link", name=ann).first.click()
        expect(page.locator("h1")).to_have_text(ann)
        expect(page.locator("main")).not_to_contain_text("Falk")


@pytest.mark.parametrize(("width", "scheme"), [(1280, "light"), (390, "dark")])
def test_each_view_is_accessible_and_fits(page, visit, office, width, scheme):
    page.set_viewport_size({"width": width, "height": 800})
    page.emulate_media(color_scheme=scheme)
    views = "search?text=gas person?person=bob map community?person=bob topics topic?topic=0"
    titles = set()
    with visit(office) as address:
        for view in "", *views.split(), "tags", "tag?tag=gas", "operations", "api":
            page.goto(f"{address}/#/{view}")
            page.wait_for_function("old => !old.includes(document.title)", arg=["tiecast", *titles])
            expect(page.locator(".loading")).to_have_count(0)
            page.evaluate("document.querySelector('details')?.setAttribute('open', '')")
            titles.add(page.title())
            violations = axe.run(page).response["violations"]
            assert [one for one in violations if one["impact"] in ("serious", "critical")] == []
            assert page.evaluate("document.documentElement.scrollWidth") <= width, view
            assert not re.search(r"\b0\.0%|undefined|NaN", page.locator("main").inner_text()), view


def test_the_page_follows_a_worker_that_is_still_filling_the_store(page, visit):
    organisation = Organisation(people=60)
    events = organisation.events()
    with running_service(None, "tiecast", "diffusion") as service, visit(service.client):
        expect(page.locator("main")).to_contain_text("The store has nobody yet")
        service.producer.deliver(islice(events, 100))
        card(page, "Look someone up").get_by_role("link").first.click(timeout=120_000)
        tab_to(choice := button(page, "Stay out of searches"))
        service.producer.deliver(events)
        expect(page.locator(".interest").first).to_be_visible(timeout=120_000)
        expect(choice).to_be_focused()
        page.keyboard.press("Enter")
        expect(button(page, "Appear in searches")).to_be_visible()
