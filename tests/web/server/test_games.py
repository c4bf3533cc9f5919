"""Playing the bots on a server, without the page."""

import json
import os
import re
import time
from concurrent.futures import ThreadPoolExecutor

import psutil
import pytest

from tests.support import FIRST_MOVE_BOT, arena, needs, stored_matches, wait_until, write
from tests.web.server.serving import archive, edit_config, make_league, serving

pytestmark = [needs("bwrap"), pytest.mark.xdist_group("games")]
WHERE = "import os\nfrom arena.sdk import run\nrun(lambda turn: (turn.moves[0], os.getcwd()))"
COACH = "from arena.sdk import run\nrun(lambda t: (t.moves[-1], '', [0.0] * (len(t.moves) - 1) + [1.0]))"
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


def new_game(server, bot=NAME):
    return start(server, bot).headers["Location"].removeprefix("./")


def go_on(server, game, screen):
    move = screen["choices"][0]["move"] if screen["status"] == "turn" else "next"
    assert server.stranger.post(f"{game}/move", data={"step": screen["step"], "move": move}).status_code == 200
    return screen_of(server, game)


def screen_of(server, game):
    return wait_until(lambda: (screen := server.stranger.json(f"{game}/screen"))["status"] != "waiting" and screen)


def test_a_whole_game_shows_only_its_own_seat_refuses_stale_moves_and_is_not_rated(server):
    visitor, game, turns = server.stranger, new_game(server), []
    replay = game.replace("games", "game-replays")
    assert visitor.get(replay).status_code == 404
    while (screen := screen_of(server, game))["status"] != "over":
        move = screen["choices"][-1]["move"] if screen["status"] == "turn" else "next"
        turns += [screen] * (screen["status"] == "turn")
        assert visitor.post(f"{game}/move", data={"step": screen["step"], "move": "9-9"}).status_code == 400
        assert screen_of(server, game) == screen
        sent = [visitor.post(f"{game}/move", data={"step": screen["step"], "move": move}) for _ in range(2)]
        assert [response.status_code for response in sent] == [200, 409]
    page = visitor.get(replay).raise_for_status().text
    hands = json.loads(re.search(r'id="story">(.*?)</script>', page)[1])["hands"]
    assert turns
    assert screen["sheet"] == [hand["scores"] for hand in hands]
    assert max(screen["sheet"][-1]) >= 40
    for turn in turns:
        hand = hands[len(turn["sheet"])]
        steps = hand["steps"][: len(turn["log"])]
        own = [hand["dealt"][0], *(step["held"] for step in steps if step["seat"] == 0)][-1]
        assert turn["table"]["racks"][0]["tiles"] == own
        seen = {frozenset(tile) for tile in own + [step["tile"] for step in steps if step["act"] == "play"]}
        told = re.findall(r"\[(\d), (\d)\]|(\d)-(\d)", re.sub(r'"scores": .*?]', "", json.dumps(turn | {"sheet": []})))
        assert {frozenset(int(half) for half in tile if half) for tile in told} <= seen
    assert {step["note"] for hand in hands for step in hand["steps"]} == {"", "/bot"}
    assert stored_matches(server.folder) == 0


def test_an_entrant_can_stay_out_and_the_organiser_can_turn_games_off(server):
    assert "shy" not in server.stranger.get("play").text
    assert start(server, "shy").status_code == 400
    game = new_game(server)
    edit_config(server.folder, "browser_play = false")
    wait_until(lambda: server.stranger.get("play").status_code == 403)
    assert start(server).status_code == 403
    assert screen_of(server, game)["status"] == "ended"
    edit_config(server.folder, "browser_play = true")
    wait_until(lambda: server.stranger.get("play").status_code == 200)


def test_forty_people_at_one_address_each_have_a_game_and_no_bot_waits_for_them(server):
    games = [new_game(server) for _ in range(40)]
    with ThreadPoolExecutor(40) as threads:
        screens = list(threads.map(lambda game: screen_of(server, game), games))
    assert {screen["status"] for screen in screens} <= {"turn", "hand over", "over"}
    assert not any(screen["notices"] for screen in screens)

    def bots():
        children = psutil.Process(server.process.pid).children(recursive=True)
        return [child for child in children if "bwrap" in child.as_dict(["name"]).values()]

    wait_until(lambda: not bots())
    assert len(psutil.Process(server.process.pid).children()) == 2  # The games' worker stays for the next move.
    listed = re.findall(r'href="[^"]*(games/\w+)"', server.stranger.get("play").text)
    assert listed == games[::-1][:20]
    assert "games/" not in server.visitor().get("play").text


def test_a_game_outlives_a_restart_and_a_rename_is_reviewed_only_when_over_and_is_forgotten_after_a_week():
    key = make_league("contest", 'coach = "wise"', rules=["target=40"])
    arena("submit", write("wise.py", COACH), "--league", "contest", "--benchmark")
    arena("submit", write("first.py", FIRST_MOVE_BOT), "--league", "contest")
    with serving("contest") as server:
        server.visitor(key).act("organiser/pause")
        game, old = new_game(server, "first"), new_game(server, "first")
        before = go_on(server, game, screen_of(server, game))
    arena("league", "rename", "contest", "first", "later")
    for kept, days in ((game, 6.9), (old, 7.1)):
        os.utime(f"contest/{kept}", (time.time() - days * 86_400,) * 2)
    with serving("contest") as server:
        visitor, replay = server.stranger, game.replace("games", "game-replays")
        assert visitor.get(old).status_code == 404
        screen = screen_of(server, game)
        assert json.dumps(screen) == json.dumps(before).replace("first", "later")
        while screen["status"] != "over":
            assert visitor.post(f"{replay}/review").status_code == 404
            screen = go_on(server, game, screen)
        assert "Show my mistakes" in visitor.get(replay).text
        for _ in range(2):
            visitor.act(f"{replay}/review")
        page = visitor.get(replay).text
        assert "Show my mistakes" not in page
        assert 'id="review"' in page
        visitor.act(f"{game}/leave")
        assert visitor.get(game).status_code == 404
