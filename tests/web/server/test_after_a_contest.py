"""What an organiser takes from a contest's page when it is over: its site, and its people for a second contest."""

import json
import zipfile
from pathlib import Path

from arena.league.folder import read_league
from tests.support import arena, needs
from tests.web.server.in_a_browser import click, download, sees
from tests.web.server.serving import bot_source, eventually, make_league, serving

ONLY_DUELS = "from arena.sdk import run\nrun(lambda turn: turn.moves[0] if turn.rules.players == 2 else None)\n"


@needs("bwrap", "chromium")
def test_the_site_is_downloaded_and_a_second_contest_is_made(open_page):
    key = make_league("contest", 'join = "open"')
    with serving("contest") as server:
        organiser, annabel = server.visitor(key), server.join("annabel")
        assert annabel.submit(bot_source("", pause=0))["state"] == "accepted"
        assert server.join("bobbin").submit(ONLY_DUELS)["state"] == "accepted"
        eventually(lambda: len(server.standings()) == 2)
        organiser.act("organiser/pause")
        page = open_page(server.link, viewport={"width": 360, "height": 740})
        click(page, "Sign in as the organiser")
        with zipfile.ZipFile(download(page, "Download the site")) as named:
            assert b"annabel" in named.read("contest/index.html")
        with zipfile.ZipFile(download(page, "Download it without names")) as anonymous:
            assert not [name for name in anonymous.namelist() if b"annabel" in name.encode() + anonymous.read(name)]
            anonymous.extractall()

        click(page, "Start a second contest")
        page.get_by_label("Its name").fill("../<Pairs>")
        page.get_by_label("Players").select_option("teams")
        click(page, "Make it")
        sees(page, "#sequel", "make serve CONTEST=contest-pairs")
        sees(page, "#sequel", "bobbin must submit a bot that plays this game.")
        assert page.evaluate("document.documentElement.scrollWidth") == 360
        again = organiser.post("organiser/sequel", data={"name": "pairs", "preset": "duel"})
        assert (again.status_code, "already a folder called contest-pairs" in again.text) == (409, True)
        assert organiser.post("organiser/sequel", data={"name": "next", "preset": "chess"}).status_code == 400

    standings = json.loads(Path("contest-anonymous/leaderboard.json").read_text())["standings"]
    assert {row["bot"] for row in standings} == {"Bot 1", "Bot 2"}
    arena("verify", "contest-anonymous")
    assert sorted(path.name for path in Path().iterdir()) == ["contest", "contest-anonymous", "contest-pairs"]
    with read_league(Path("contest-pairs")) as second:
        assert (second.title, second.settings.rules.teams, second.settings.move_time) == ("../<Pairs>", True, 5000)
        assert second.settings.join == "open"
        assert [entry.name for entry in second.current().values()] == ["annabel"]
    with serving("contest-pairs") as server:
        assert server.visitor(annabel.key).json("api/me")["name"] == "annabel"
        assert server.visitor(key).get("organiser").status_code == 200
