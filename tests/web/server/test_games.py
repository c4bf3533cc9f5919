"""Playing the bots in the browser."""

import json
import re

import psutil
import pytest
import trio
from playwright.sync_api import expect, sync_playwright

from arena.dominoes import Rules
from arena.dominoes.limits import Limits
from arena.play.launch import Conditions
from arena.web.server import games as game_module
from arena.web.server.games import MOST_FOR_AN_ADDRESS, GameList
from arena.web.server.refusals import Refusal
from tests.programs.inputs import find_bot
from tests.support import FIRST_MOVE_BOT, needs, stored_matches, wait_until
from tests.web.server.serving import archive, edit_config, make_league, serving
from tests.web.site.browsing import launch, serious_faults

pytestmark = [needs("bwrap"), pytest.mark.xdist_group("games")]
WHERE = "import os\nfrom arena.sdk import run\nrun(lambda turn: (turn.moves[0], os.getcwd()))"
NAME = "<b>ann</b>"


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    folder = tmp_path_factory.mktemp("games") / "contest"
    key = make_league(folder, preset="teams", rules=["target=40", "game=draw", "hand_size=5"])
    with serving(folder) as server:
        server.visitor(key).act("organiser/pause")
        shy = archive({"bot.py": FIRST_MOVE_BOT, "bot.toml": 'run = "{python} bot.py"\nbrowser_play = false'})
        assert (
            server.join(NAME).submit(WHERE)["state"] == server.join("shy").submit(shy, "shy.zip")["state"] == "accepted"
        )
        yield server


def start(server, bot=NAME):
    return server.stranger.post("games", data={"seat1": bot, "seat2": bot})


def screen_of(server, game):
    return wait_until(lambda: (screen := server.stranger.json(f"{game}/screen"))["status"] != "waiting" and screen)


def test_a_whole_game_shows_only_its_own_seat_refuses_stale_moves_and_is_not_rated(server):
    visitor, game, turns = server.stranger, start(server).headers["Location"].removeprefix("./"), []
    replay = game.replace("games", "game-replays")
    assert visitor.get(replay).status_code == 404
    while (screen := screen_of(server, game))["status"] != "over":
        move = screen["choices"][-1]["move"] if screen["status"] == "turn" else "next"
        turns += [screen] * (screen["status"] == "turn")
        assert visitor.post(f"{game}/move", data={"step": screen["step"], "move": "9-9"}).status_code == 400
        assert screen_of(server, game) == screen
        sent = [visitor.post(f"{game}/move", data={"step": screen["step"], "move": move}) for _ in range(2)]
        assert [response.status_code for response in sent] == [200, 409]
    hands = json.loads(re.search(r'id="story">(.*?)</script>', visitor.get(replay).text)[1])["hands"]
    assert turns
    assert screen["sheet"] == [hand["scores"] for hand in hands]
    assert max(screen["sheet"][-1]) >= 40
    for turn in turns:
        hand = hands[len(turn["sheet"])]
        steps = hand["steps"][: len(turn["log"])]
        own = [hand["dealt"][0], *(step["held"] for step in steps if step["seat"] == 0)][-1]
        assert turn["table"]["racks"][0]["tiles"] == own
        seen = {frozenset(tile) for tile in own + [step["tile"] for step in steps if step["act"] == "play"]}
        told = re.findall(r"\[(\d), (\d)\]|(\d)-(\d)", json.dumps(turn | {"sheet": []}))
        assert {frozenset(int(half) for half in tile if half) for tile in told} <= seen
    assert {step["note"] for hand in hands for step in hand["steps"]} == {"", "/bot"}
    assert stored_matches(server.folder) == 0


def test_an_entrant_can_stay_out_and_the_organiser_can_turn_games_off(server):
    assert "shy" not in server.stranger.get("play").text
    assert start(server, "shy").status_code == 400
    game = start(server).headers["Location"].removeprefix("./")
    edit_config(server.folder, "browser_play = false")
    wait_until(lambda: server.stranger.get("play").status_code == 403)
    assert start(server).status_code == 403
    assert screen_of(server, game)["status"] == "ended"
    edit_config(server.folder, "browser_play = true")
    wait_until(lambda: server.stranger.get("play").status_code == 200)


async def test_games_are_capped_and_an_idle_one_ends_and_frees_its_place(monkeypatch):
    monkeypatch.setattr(game_module, "IDLE_SECONDS", 0.1)
    games, before = GameList(), set(psutil.Process().children(recursive=True))
    seating = Conditions(Rules(), Limits()), {1: find_bot("house:heavy")}, "address"
    async with trio.open_nursery() as tasks:
        first, *others = (games.get(games.start(*seating, tasks)) for _ in range(MOST_FOR_AN_ADDRESS))
        with pytest.raises(Refusal, match="Too many games"):
            games.start(*seating, tasks)
        for game in others:
            game.end("You left the game.")
    assert "Nothing was played" in first.screen().text
    assert set(psutil.Process().children(recursive=True)) <= before
    async with trio.open_nursery() as tasks:
        games.get(games.start(*seating, tasks)).end("You left the game.")


@needs("chromium")
def test_a_visitor_plays_by_touch_keyboard_and_dragging_on_a_phone_and_watches_the_replay(server):
    with sync_playwright() as playwright, launch(playwright) as browser:
        page, errors = browser.new_page(viewport={"width": 360, "height": 640}, has_touch=True), []
        page.on("pageerror", errors.append)
        page.set_default_timeout(120_000)
        page.goto(server.url)
        page.get_by_role("link", name="Play", exact=True).click()
        assert not serious_faults(page)
        page.get_by_role("button", name="Deal").click()
        game, moves = page.locator("#game:is([data-status=turn], [data-status*=over])"), 0
        while (status := game.get_attribute("data-status")) != "over":
            step = page.request.get(f"{page.url}/screen").json()["step"]
            if status == "hand over":
                page.keyboard.press("Enter")
            else:
                if moves == 0:
                    shown = page.locator("#game").inner_html()
                    page.reload()
                    assert game.inner_html() == shown
                    assert not serious_faults(page)
                    assert page.evaluate("document.documentElement.scrollWidth") <= 360
                tile = page.locator("#hand [aria-disabled=false]").first
                (lambda: page.keyboard.press("Enter"), tile.tap, lambda tile=tile: tile.drag_to(page.locator("#line")))[
                    moves % 3
                ]()
                if page.locator("#hand [aria-pressed=true]").count():
                    page.get_by_role("button", name="On the").last.tap()
                moves += 1
            wait_until(lambda step=step: page.request.get(f"{page.url}/screen").json()["step"] == step + 1)
        expect(page.get_by_role("status")).to_contain_text("the match")
        assert moves
        assert page.locator("#sheet tbody tr").count()
        assert NAME in page.locator("#sheet").inner_text()
        page.get_by_role("link", name="Watch the replay").click()
        expect(page.locator("#viewer")).to_be_visible()
        assert not errors
        assert not serious_faults(page)
