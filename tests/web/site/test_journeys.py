"""A reader's journeys through one league, served from a subfolder under a strict content security policy."""

import functools
import json
import threading
from dataclasses import replace
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace

import pytest
from playwright.sync_api import expect, sync_playwright

from arena.dominoes import Rules
from arena.results.export import exported_matches
from arena.results.store import Store
from tests.simulation import Character, field_of, make_store, plan_round, publish, tournament
from tests.support import needs
from tests.web.site.browsing import launch, serious_faults
from tests.web.site.contests import add_knockout, long_names, review, short_rounds

pytestmark = needs("chromium")
KINDS_OF_PAGE = ["index", "bots/newcomer", "replays/index", "pairs/1-2", "bracket", "ties/3-1"]
NOTE = "I expect the other side to pass soon, so I keep my double for later"


class StrictHandler(SimpleHTTPRequestHandler):
    def end_headers(self):
        self.send_header("Content-Security-Policy", "default-src 'self'")
        super().end_headers()

    def log_message(self, *arguments):
        pass


@pytest.fixture(scope="module")
def contest(tmp_path_factory):
    top, rules = tmp_path_factory.mktemp("journeys"), Rules(game="draw", target=30)
    field = [replace(bot, version=1) for bot in long_names(6)]
    field[0], field[5] = replace(field[0], note=NOTE), replace(field[5], fails="move", failure_rate=0.15)
    rounds = [plan_round(range(6), rules, 1), *short_rounds(range(6), 3, rules, start=1, first_deal=15)]
    folder = make_store(top / "out", [*field, Character("newcomer", version=1)], rules, rounds, kind="league")
    add_knockout(folder, field, range(5), rated=False)
    mistake = review(folder, 0, seat=0)
    publish(folder, top / "site", 100)
    with Store.open(folder) as store:
        matches = list(exported_matches(store))
    with ThreadingHTTPServer(("127.0.0.1", 0), functools.partial(StrictHandler, directory=top)) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield SimpleNamespace(
            url=f"http://127.0.0.1:{server.server_port}/site",
            names=[bot.name for bot in field],
            matches=matches,
            mistake=mistake,
            board=json.loads((top / "site/leaderboard.json").read_text()),
            forfeit=next(match for match in matches if match.faults and match.faults[0].event > 1),
        )
        server.shutdown()


@pytest.fixture(scope="module")
def tab():
    with sync_playwright() as playwright:
        yield launch(playwright).new_page(permissions=["clipboard-read", "clipboard-write"])


@pytest.fixture
def visit(tab, contest):
    problems = []

    def note(problem):
        problems.append(str(problem))

    def go(path, width=1280, height=800):
        tab.goto("about:blank")
        tab.set_viewport_size({"width": width, "height": height})
        tab.goto(path if "://" in path else f"{contest.url}/{path}")
        return tab

    for event in ("console", "pageerror"):
        tab.on(event, note)
    yield go
    for event in ("console", "pageerror"):
        tab.remove_listener(event, note)
    assert not problems


def every_kind_of_page(contest):
    return [f"{page}.html" for page in KINDS_OF_PAGE] + [
        "bots/department-of-computing-group-5-evening-class.html",
        f"replays/0.html#hand={contest.mistake.hand + 1}&move={contest.mistake.event + 1}",
        f"replays/{contest.forfeit.match}.html#hand=99",
        *(f"presentation.html#scene={scene}" for scene in (1, 3, 4)),
    ]


def test_axe_finds_nothing_serious_and_nothing_is_wider_than_320_px(visit, contest):
    for path in every_kind_of_page(contest):
        page = visit(path)
        assert not serious_faults(page), path
        page.set_viewport_size({"width": 320, "height": 640})
        assert page.evaluate("document.documentElement.scrollWidth") == 320, path


@pytest.mark.parametrize("width", [320, 660, 920])
def test_the_standings_keep_every_column_and_no_label_overprints(visit, width):
    page = visit("index.html", width, 640)
    for selector in (".standings thead th:nth-child(n + 5)", ".axis i"):
        spans = page.locator(selector).evaluate_all(
            """cells => cells.filter(cell => cell.checkVisibility({visibilityProperty: true})).map(cell => {
                const text = document.createRange();
                text.selectNodeContents(cell);
                return [text.getBoundingClientRect().left, text.getBoundingClientRect().right];
            })"""
        )
        edges = [0, *(edge for span in spans for edge in span), width]
        assert len(spans) >= (5 if "thead" in selector else 2)
        assert edges == sorted(edges)


def test_a_cell_and_an_opponents_row_lead_to_that_pairs_matches(visit, contest):
    first, second = (row["bot"] for row in contest.board["standings"][:2])
    theirs = [f"Match {m.match}Watch" for m in contest.matches[:36] if set(m.bots) == {first, second}]
    page = visit("index.html")
    page.locator(".heat td a").first.click()
    expect(page.locator("a.match small")).to_have_text(theirs)
    page.locator("h1").get_by_role("link", name=second).click()
    page.locator("#opponents").get_by_role("link", name=first).click()
    expect(page.locator("a.match small")).to_have_text(theirs)
    page.locator("a.match").first.click()
    expect(page.locator("#place")).to_have_text("Hand 1, deal")


def test_the_standings_are_searched_and_sorted_and_two_bots_are_picked_by_name(visit, contest):
    page, rows = visit("index.html", 360, 640), [row for row in contest.board["standings"] if row["rated"]]
    names = page.locator(".standings tbody tr:visible th a")
    for row in range(2):
        expect(names.nth(row)).to_be_in_viewport(ratio=0.9)
    ranked = names.all_inner_texts()
    page.get_by_role("button", name="Bot", exact=True).click()
    expect(names).to_have_text(sorted(ranked, key=str.casefold))
    page.get_by_role("button", name="Rating", exact=True).dblclick()
    expect(names).to_have_text(
        [*(row["bot"] for row in sorted(rows, key=lambda row: round(row["rating"]))), "newcomer"]
    )
    page.locator("#find").fill("NEWC")
    expect(names).to_have_text(["newcomer"])
    for select, row in zip(page.locator("#pick-two select").all(), rows[2:4], strict=True):
        select.select_option(label=row["bot"])
    page.locator("#pick-two button").click()
    page.wait_for_url("**/pairs/*")
    assert set(page.locator("h1 a").all_inner_texts()) == {row["bot"] for row in rows[2:4]}


def test_a_cell_of_a_large_field_leads_to_its_pair_too(visit, monkeypatch, tmp_path):
    monkeypatch.setattr("arena.web.site.site._MOST_LINKED", 2)
    folder = tournament("out", field_of(4), Rules(target=10), deals=1)
    tab_thread = threading.Thread(target=publish, args=(folder, "site", 0))  # Playwright has this thread's loop.
    tab_thread.start()
    tab_thread.join()
    page = visit((tmp_path / "site/index.html").as_uri())
    names = page.locator(".heat thead bdi").all_inner_texts()
    page.locator(".heat tbody tr").nth(3).locator("td").nth(1).click()
    expect(page.locator("h1 a")).to_have_text(sorted([names[3], names[1]]))


def test_a_badges_snippet_is_ready_to_copy(visit, contest):
    page = visit("bots/newcomer.html")
    page.get_by_role("button", name="Copy").click()
    expect(page.locator("#copy")).to_have_text("Copied")
    snippet = f"[![Rank]({contest.url}/badges/newcomer.svg)]({contest.url}/bots/newcomer.html)"
    assert page.evaluate("navigator.clipboard.readText()") == snippet


@pytest.mark.parametrize("size", [(1366, 650), (1280, 800), (360, 640), (640, 360)])
def test_the_table_the_buttons_and_the_caption_share_the_first_screen(visit, contest, size):
    move = next(at for at, event in enumerate(contest.matches[0].hands[0].events, 1) if event.note)
    page = visit(f"replays/0.html#hand=1&move={move}", *size)
    expect(page.locator("#details")).to_contain_text(NOTE)
    for part in (".felt", "#play", "#scrub", "#happening", "#details"):
        expect(page.locator(part)).to_be_in_viewport(ratio=0.99)
    assert page.locator("#line").bounding_box()["height"] > 120
    expect(page.locator("#moves [aria-current] .note")).to_have_count(1)


def test_a_forfeit_is_linked_and_marked_on_the_seat_the_sheet_the_slider_and_the_moves(visit, contest):
    fault = contest.forfeit.faults[0]
    page = visit(f"replays/{contest.forfeit.match}.html")
    expect(page.locator(".forfeited")).to_have_count(0)
    page.locator(".notice").get_by_role("link", name=f"Hand {fault.hand + 1}, after move {fault.event}").click()
    expect(page.locator("#place")).to_have_text(f"Hand {fault.hand + 1}, move {fault.event}")
    expect(page.locator(".seat.acting .role")).to_have_text(f"Seat {fault.seat}")
    expect(page.locator(".seat.acting .lacks")).to_have_text("forfeited")
    expect(page.locator("#sheet tfoot td").nth(fault.seat).locator("em")).to_be_visible()
    expect(page.locator("#marks .fault")).to_be_visible()
    expect(page.locator("#moves [aria-current]")).to_contain_text("forfeits: timeout")


def test_a_review_has_a_graph_and_marks_that_a_rivals_view_hides(visit, contest):
    page = visit("replays/0.html")
    asked = sum(e.seat == 0 and e.ms is not None for hand in contest.matches[0].hands for e in hand.events)
    assert len(page.locator(".graph polyline").get_attribute("points").split()) == asked
    page.get_by_text("1 mistake").click()
    page.locator("#review li a").click()
    expect(page.locator("#place")).to_have_text(f"Hand {contest.mistake.hand + 1}, move {contest.mistake.event + 1}")
    expect(page.locator("#details")).to_contain_text("A mistake, says <b>coach: it leaves a 45% chance")
    dot, cursor = page.locator(".graph circle").get_attribute("cx"), page.locator("#cursor").get_attribute("x1")
    assert float(dot[:-1]) == pytest.approx(float(cursor[:-1]), abs=0.01)
    expect(page.locator("#marks .mistake, #moves .mistake")).to_have_count(2)
    page.locator("#view").select_option("1")
    expect(page.locator(".mistake")).to_have_count(0)
    assert "says" not in page.locator("main").inner_text()


def test_the_controls_do_what_a_reader_expects(visit, contest):
    page = visit("replays/0.html#hand=1&move=3")
    page.get_by_role("link", name="Skip to the content").press("Enter")
    assert page.url.endswith("#hand=1&move=3")
    assert page.evaluate("document.activeElement.id") == "main"
    row = page.locator("#moves a").nth(8)
    row.hover()
    before = row.bounding_box()
    row.click()
    expect(page.locator("#place")).to_have_text("Hand 1, move 9")
    assert row.bounding_box() == before
    page.get_by_role("button", name="Forward").click()
    page.keyboard.press("Space")
    expect(page.get_by_role("button", name="Pause")).to_be_visible()


def test_a_rack_has_no_room_for_tiles_that_are_still_to_be_drawn(visit, contest):
    def grows(hand):
        changes = [{"draw": 1, "play": -1, "pass": 0}[event.act] for event in hand.events if event.seat == 1]
        return any(sum(changes[:at]) > 0 for at in range(len(changes)))

    match, hand = next((m.match, at) for m in contest.matches for at, hand in enumerate(m.hands, 1) if grows(hand))
    page = visit(f"replays/{match}.html#hand={hand}&move=0&seat=0")
    assert {rack.get_attribute("viewBox") for rack in page.locator(".rack").all()} == {f"0 0 {7 * 1.12} 2"}


def test_each_tie_of_the_bracket_leads_to_its_matches(visit, contest):
    page = visit("bracket.html")
    expect(page.locator("a.tie")).to_have_count(4)
    expect(page.get_by_text("Bye")).to_have_count(3)
    page.locator("a.tie").last.click()
    expect(page.locator(".lede")).to_contain_text(f"{contest.board['champion']} wins")
    expect(page.locator("#matches small")).to_have_text([f"Match {m.match}Watch" for m in contest.matches[-4:]])
    page.locator("#deciding a").click()
    expect(page.locator("#result")).to_contain_text("doesn't count toward the ratings")


def test_the_presentation_gives_no_result_away_early(visit, contest):
    page = visit("presentation.html", 1920, 1080)
    page.clock.install()
    scene, told = page.locator("#scene"), []
    while "Champion" not in scene.inner_text():
        if page.locator(".ties").count():
            page.keyboard.press("Space")
        names = page.locator(".pair bdi").all_inner_texts()
        assert page.locator(".pair b").all_inner_texts() == ["?", "?"]
        assert not page.locator(".winner").count()
        assert "wins" not in page.locator("body").inner_text()
        page.keyboard.press("Space")
        assert "wins" not in scene.inner_text()
        assert not page.locator("#line .tile").count()
        if told:
            page.keyboard.press("Space")
        else:
            page.clock.run_for(90_000)  # It plays by itself, and then waits.
        assert "wins" in page.locator(".commentary").inner_text()
        assert page.locator("#line .tile").count()
        page.keyboard.press("Space")
        wins = dict(zip(names, map(int, page.locator(".pair b").all_inner_texts()), strict=True))
        told.append((wins, page.locator(".winner bdi").inner_text()))
        assert scene.evaluate("scene => scene.scrollHeight <= scene.clientHeight")
        page.keyboard.press("Space")
    assert told == [(dict(zip(t["bots"], t["wins"], strict=True)), t["winner"]) for t in contest.board["bracket"]]
    page.reload()
    expect(page.locator(".champion bdi")).to_have_text(contest.board["champion"])
