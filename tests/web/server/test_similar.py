"""The organiser's pages of similar bots."""

import pytest
import trio

from arena.errors import ArenaError
from arena.league.private_paths import PrivatePaths
from arena.web.server.errands import Errand
from tests.league.similar_bots import ORIGINAL, RENAMED, TRACKER
from tests.support import needs
from tests.web.server.in_a_browser import click, sees
from tests.web.server.serving import make_league, serving


@needs("bwrap")
def test_the_organiser_compares_the_bots_and_reads_two_sources(open_page):
    key = make_league("contest")
    with serving("contest") as server:
        organiser = server.visitor(key)
        organiser.act("organiser/pause")
        for name, code in {"ann": ORIGINAL, "<b>bob": RENAMED, "cy": f"{TRACKER}# Mine.\n"}.items():
            assert (entrant := server.join(name)).submit(code)["state"] == "accepted"
        assert server.stranger.post("organiser/similar").status_code == 401
        assert entrant.post("organiser/similar").status_code == 403

        page = open_page(server.link, viewport={"width": 360, "height": 740})
        click(page, "Sign in as the organiser")
        page.wait_for_url("**/organiser")
        page.goto(f"{server.url}organiser/similar")
        sees(page, "#asking", "Not asked yet: <b>bob, ann, cy, house:heavy")
        click(page, "Compare the bots")
        organiser.act("organiser/similar")
        sees(page, "#asking", "Every current version has been asked.")
        sees(page, "#pairs", "<b>bob and ann")
        sees(page, "#findings", "Play like house:tracker")
        assert page.evaluate("document.documentElement.scrollWidth") == 360

        click(page, "Sources of <b>bob and ann")
        sees(page, ".listing", '"""<script>Holds')
        sees(page, ".listing mark", "from arena.sdk import run")
        assert page.evaluate("document.documentElement.scrollWidth") == 360
        page.go_back()
        click(page, "Sources of cy and house:tracker")
        sees(page, ".sources section + section h2", "house:tracker")


@pytest.mark.parametrize("error", [ArenaError("No worker starts."), OSError(28, "No space"), KeyError("a mistake")])
async def test_an_error_in_an_errand_is_shown_and_never_stops_the_server(tmp_path, error):
    async def fail():
        raise error

    errand = Errand()
    async with trio.open_nursery() as tasks:
        errand.start(tasks, PrivatePaths(tmp_path), fail)
        assert errand.is_running
    assert not errand.is_running
    assert errand.trouble
