"""The table in Chromium."""

import contextlib

import pytest
from playwright.sync_api import expect

from arena.dominoes.rules import PRESETS
from tests.support import FIRST_MOVE_BOT, arena, needs, write
from tests.web.server.in_a_browser import click
from tests.web.server.serving import make_league, serving
from tests.web.site.browsing import serious_faults

pytestmark = needs("bwrap", "chromium")
NAME = "<b>ann</b>"
UPRIGHT, SIDEWAYS = {"width": 360, "height": 640}, {"width": 640, "height": 360}
IN_VIEW = """(selector) => [...document.querySelectorAll(selector)].map((each) => each.getBoundingClientRect())
    .every((box) => box.width > 0 && box.left >= 0 && box.top >= -1
        && box.right <= innerWidth && box.bottom <= innerHeight + 1)"""


@contextlib.contextmanager
def club(preset, target):
    make_league("contest", preset=preset, rules=[f"target={target}"])
    arena("submit", write("first.py", FIRST_MOVE_BOT), "--name", NAME, "--league", "contest")
    with serving("contest") as server:
        yield server


def deal(open_page, server, **options):
    page = open_page(server.url + "play", viewport=UPRIGHT, has_touch=True, **options)
    click(page, "Deal")
    return page


def status_of(page):
    return page.locator("#game:is([data-status=turn], [data-status*=over])").get_attribute("data-status")


def step_of(page):
    return page.request.get(f"{page.url}/screen?now").json()["step"]


def playable(page):
    return page.locator("#hand [aria-disabled=false]")


def by_touch(page):
    (playable(page).first if status_of(page) == "turn" else page.get_by_role("button", name="Next hand")).tap()
    if page.locator("#hand [aria-pressed=true]").count():
        page.get_by_role("button", name="On the").last.tap()


def by_keyboard(page):
    page.keyboard.press("ArrowRight")
    page.keyboard.press("Enter")
    if page.locator("#hand [aria-pressed=true]").count():
        page.keyboard.press("Enter")


def by_dragging(page):
    if status_of(page) != "turn":
        return by_touch(page)
    playable(page).first.drag_to(page.locator("#line"))
    if page.locator("#hand [aria-pressed=true]").count():
        page.get_by_role("button", name="On the").first.click()


def play_out(page, act):
    acts = 0
    while status_of(page) != "over":
        act(page)
        acts += 1
    assert step_of(page) == acts


@pytest.mark.parametrize("preset", PRESETS)
def test_each_preset_is_played_to_its_end_by_touch_and_by_keyboard(open_page, preset):
    with club(preset, 2 if preset == "jamaican" else 15) as server:
        page = deal(open_page, server, reduced_motion="reduce")
        status_of(page)
        for size in (SIDEWAYS, UPRIGHT):
            page.set_viewport_size(size)
            page.wait_for_function(IN_VIEW, arg=".scoreboard, #hand > *, #line, .seat, #news")
            assert page.evaluate("document.documentElement.scrollWidth") <= size["width"]
        assert page.get_by_text("Partner", exact=True).count() == PRESETS[preset]["teams"]
        assert not serious_faults(page)
        play_out(page, by_touch)
        first = page.url
        click(page, "Rematch")
        page.wait_for_url(lambda url: url != first)
        play_out(page, by_keyboard)
        expect(page.locator("#result")).to_contain_text("the match")
        scores = page.locator(".scoreboard b").all_inner_texts()
        assert scores == page.locator("#sheet tbody tr:last-child b").all_inner_texts()
        assert NAME in page.locator(".scoreboard").inner_text()
        click(page, "Watch the replay")
        expect(page.locator("#viewer .scoreboard")).to_contain_text(NAME)
        assert not serious_faults(page)


def test_a_double_tap_plays_once_escape_cancels_a_reload_keeps_the_game_and_leaving_asks(open_page):
    with club("duel", 10_000) as server:
        page = deal(open_page, server, reduced_motion="reduce")

        def moves_by_tile():
            status_of(page)
            choices = page.request.get(f"{page.url}/screen").json()["choices"]
            tiles = ["-".join(map(str, choice["tile"])) for choice in choices]
            return {tiles.count(tile): page.get_by_role("button", name=tile, exact=True) for tile in tiles}

        while 1 not in (tiles := moves_by_tile()):
            by_dragging(page)
        step = step_of(page)
        tiles[1].dblclick()
        status_of(page)
        assert step_of(page) == step + 1

        while 2 not in (tiles := moves_by_tile()):
            by_dragging(page)
        tiles[2].tap()
        expect(page.get_by_role("button", name="On the")).to_have_count(2)
        page.keyboard.press("Escape")
        expect(page.get_by_role("button", name="On the")).to_have_count(0)
        expect(tiles[2]).to_be_focused()

        other = page.context.new_page()
        other.goto(page.url)
        by_touch(other)
        status_of(other)
        by_touch(page)
        expect(page.locator("#news")).to_contain_text("your move wasn't played")

        game, line = page.url, page.locator("#line").get_attribute("aria-label")
        page.goto(server.url + "play")
        assert not serious_faults(page)
        page.get_by_role("link", name="Carry on").click()
        expect(page.locator("#line")).to_have_attribute("aria-label", line)
        page.once("dialog", lambda dialog: dialog.dismiss())
        click(page, "Leave the game")
        assert page.request.get(game).ok
        page.once("dialog", lambda dialog: dialog.accept())
        click(page, "Leave the game")
        page.wait_for_url("**/play")
        assert page.request.get(game).status == 404


def test_each_event_is_shown_in_turn_and_spoken(open_page):
    with club("teams", 100) as server:
        page = open_page(server.url, viewport=UPRIGHT, has_touch=True)
        click(page, NAME)
        click(page, "Play this bot")
        page.add_init_script("""window.shown = [];
            new MutationObserver(() => shown.push(document.getElementById("news")?.textContent))
                .observe(document, { childList: true, subtree: true });""")
        click(page, "Deal")
        by_touch(page)
        status_of(page)
        log, shown = page.locator("#so-far li").all_text_contents(), iter(page.evaluate("shown"))
        assert len(log) >= 4
        assert all(line in shown for line in log)  # Looking in an iterator also checks the order.
        assert set(log) <= set(page.locator("#spoken p").all_text_contents())
