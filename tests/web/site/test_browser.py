"""The site in headless Chromium. Every test fails on a console error, or on a request that leaves the site."""

import functools
import random
import threading
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from itertools import combinations
from pathlib import Path

import pytest
from playwright.sync_api import expect, sync_playwright

from arena.dominoes import Rules
from tests.simulation import Character, field_of, league, publish, tournament
from tests.support import exported, needs
from tests.web.site.browsing import launch

pytestmark = needs("chromium")
PHONE = {"width": 360, "height": 740}
MARKUP = "</script><img src=x onerror=alert(1)>"


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield launch(playwright)


@pytest.fixture
def visit(browser):
    problems, pages = [], []

    def open_page(folder, path="index.html", root=None, **options):
        publish(Path(folder), Path("site"), 30)
        root = root or Path("site").resolve().as_uri()
        page = browser.new_page(**options)
        pages.append(page)
        page.on("console", lambda message: problems.append(message.text))
        page.on("pageerror", problems.append)
        # Leaving a page aborts any fetch of its icon.
        page.on("requestfailed", lambda request: request.failure == "net::ERR_ABORTED" or problems.append(request))
        page.on("request", lambda request: request.url.startswith(root) or problems.append(request.url))
        page.goto(f"{root}/{path}")
        return page

    yield open_page
    for page in pages:
        page.close()
    assert not problems


@pytest.fixture(params=["file", "subfolder"])
def root(request, tmp_path):
    if request.param == "file":
        yield None
        return
    with ThreadingHTTPServer(
        ("127.0.0.1", 0), functools.partial(SimpleHTTPRequestHandler, directory=tmp_path)
    ) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}/site"
        server.shutdown()


def pips_shown(page, selector):
    return page.locator(f"{selector} circle").count()


def test_from_the_standings_to_a_bot_to_the_end_of_a_replay(root, visit):
    # `root` comes first so that its server outlives the page, which may still be fetching its icon.
    page = visit(tournament("out", field_of(3), Rules(players=4, teams=True, target=30)), root=root)
    page.locator(".standings").get_by_role("link", name="bot-1").click()
    expect(page.locator("h1")).to_have_text("bot-1")
    page.locator("a.match").first.click()
    expect(page.locator("#place")).to_have_text("Hand 1, deal")
    match = exported("out")[int(Path(page.url).stem)]
    for hand in match["hands"]:
        assert pips_shown(page, ".rack") == 168
        for _ in range(len(hand["events"]) + 1):
            page.keyboard.press("ArrowRight")
        assert pips_shown(page, "#line") == sum(sum(e["tile"]) for e in hand["events"] if e["act"] == "play")
        ending = "tied" if hand["winner"] is None else f"scores {hand['points']} point"
        expect(page.locator("#happening")).to_contain_text(ending)
        page.get_by_role("button", name="Forward").click()
    expect(page.locator("#sheet tfoot td")).to_have_text(list(map(str, match["scores"])))
    expect(page.locator("#happening")).to_contain_text(f"{match['bots'][match['ranks'].index(1)]} wins")


def test_a_seat_sees_only_what_it_knew_and_every_move_has_a_link(visit):
    folder = tournament("out", [Character("a"), Character("b", note="secret")], Rules(game="draw"), deals=1)
    number, move, hand = next(
        (number, move, hand)
        for number, hand in enumerate(exported(folder)[0]["hands"], 1)
        for move, event in enumerate(hand["events"], 1)
        if (event["seat"], event["act"]) == (1, "draw")
    )
    drawn = "draws {}-{}".format(*hand["events"][move - 1]["tile"])
    page = visit(folder, f"replays/0.html#hand={number}&move={move}")
    expect(page.locator("#happening")).to_contain_text(drawn)
    assert pips_shown(page, ".felt") == 168
    page.locator("#view").select_option("0")
    assert pips_shown(page, ".seat.side-1") == pips_shown(page, "#boneyard") == 0 < pips_shown(page, ".seat.side-0")
    assert drawn not in page.locator("main").inner_text()
    assert page.locator("#moves li").count() == move
    page.keyboard.press("ArrowLeft")
    page.wait_for_url(f"**/0.html#hand={number}&move={move - 1}&seat=0")
    before = page.locator("main").inner_text()
    page.reload()
    assert page.locator("main").inner_text() == before


def test_playing_scrubbing_and_a_wild_link(visit):
    page = visit(tournament("out", field_of(2), deals=1), "replays/0.html#hand=x&move=-4&seat=9")
    expect(page.locator("#place")).to_have_text("Hand 1, deal")
    page.clock.install()
    page.keyboard.press("Space")
    page.clock.run_for(2000)
    page.get_by_role("button", name="Pause").click()
    paused = page.locator("#scrub").input_value()
    assert int(paused) >= 3
    page.clock.run_for(5000)
    expect(page.locator("#scrub")).to_have_value(paused)
    page.locator("#scrub").fill("5")
    expect(page.locator("#place")).to_have_text("Hand 1, move 5")
    page.keyboard.press("PageDown")
    expect(page.locator("#place")).to_have_text("Hand 2, deal")


def test_names_authors_notes_and_faults_stay_text(visit):
    field = [Character(MARKUP, fails="end", failure_rate=1, cause=MARKUP, note=MARKUP, author=MARKUP), Character("b")]
    page = visit(tournament("out", field, deals=1, name=MARKUP))
    expect(page.locator("h1")).to_have_text(MARKUP)
    page.locator(".standings").get_by_role("link", name=MARKUP).click()
    expect(page.locator("#faults td").last).to_have_text(f"{MARKUP}.")
    page.locator("#faults a").first.click()
    expect(page.locator("#details")).to_contain_text(f"forfeits (memory). {MARKUP}")
    page.keyboard.press("Home")
    page.locator("#moves a.side-0", has_text="ms").first.click()
    expect(page.locator("#details")).to_contain_text(f"“{MARKUP}”")


def test_on_a_phone_in_the_dark_without_javascript(visit):
    page = visit(league("out"), viewport=PHONE, color_scheme="dark", java_script_enabled=False)
    assert page.locator(".standings .range").count() == 4
    for link in (".standings a", "a.match", "nav a[href$='replays/index.html']", ".brand"):
        for box in (panel.bounding_box() for panel in page.locator("main > *, .standings, .opponents").all()):
            assert not box or box["x"] + box["width"] <= PHONE["width"]
        page.locator(link).first.press("Enter")
        page.wait_for_load_state()
    expect(page.locator("h1")).to_have_text("Spring Cup")


def long_line(dice, tiles, length):
    """That many of the tiles, in an order that could be played, with each on an arm."""
    while True:
        lead, *rest = dice.sample(tiles, len(tiles))
        ends, plays, bias = list(lead), [{"tile": lead, "arm": None}], dice.choice([0, 0.5, 1])
        while fits := [(tile, arm) for tile in rest for arm in (0, 1) if ends[arm] in tile]:
            wanted = dice.random() < bias
            tile, arm = min(fits, key=lambda fit: (fit[1] != wanted, fit[0][0] != fit[0][1]))
            rest.remove(tile)
            plays.append({"tile": (ends[arm], sum(tile) - ends[arm]), "arm": arm})
            ends[arm] = sum(tile) - ends[arm]
        if len(plays) >= length:
            return plays


def halves(placed):
    dx, dy = {0: (0.5, 0), 90: (0, 0.5), 180: (-0.5, 0), 270: (0, -0.5)}[placed["angle"] % 360]
    return [(placed["x"] - dx, placed["y"] - dy), (placed["x"] + dx, placed["y"] + dy)]


@pytest.mark.parametrize(("tiles", "length"), [("double-six", 28), ("double-nine", 49)])
def test_the_longest_lines_are_laid_end_to_end_and_never_meet_themselves(visit, tiles, length):
    page = visit(tournament("out", field_of(2), deals=1), "replays/0.html")
    dice = random.Random(1)
    lines = [long_line(dice, Rules(tiles=tiles).tile_set.tiles, length) for _ in range(60)]
    for reach in (7, 10, 13):
        layouts = page.evaluate("([lines, reach]) => lines.map((line) => layLine(line, reach))", [lines, reach])
        for plays, layout in zip(lines, layouts, strict=True):
            squares = list(map(halves, layout))
            arms = [[at for at, play in enumerate(plays) if play["arm"] == arm] for arm in (0, 1)]
            chain = [*(squares[at][::-1] for at in reversed(arms[0])), squares[0], *(squares[at] for at in arms[1])]
            assert max(abs(x) for tile in chain for x, _ in tile) <= reach + 1
            for (first, one), (second, other) in combinations(enumerate(chain), 2):
                gap = min(max(abs(a[0] - b[0]), abs(a[1] - b[1])) for a in one for b in other)
                assert gap == 1 if second == first + 1 else gap > 1
