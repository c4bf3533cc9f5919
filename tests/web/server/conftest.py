from types import SimpleNamespace

import pytest

from tests.web.server.serving import bot_source, eventually, make_league, serving


@pytest.fixture(scope="package")
def contest(tmp_path_factory):
    """Served and paused, after ann and bob have played. Final 1 is revealed, and knockout 2 isn't.

    Tests may add to it, but leave those two entrants as they are.
    """
    folder = tmp_path_factory.mktemp("served") / "contest"
    key = make_league(folder, 'max_size = "1M"\nsubmissions_per_day = 4')
    with serving(folder) as server:
        ann, bob, organiser = server.join("ann"), server.join("bob"), server.visitor(key)
        accepted = ann.submit(bot_source("SECRET-OF-ANN", "max(turn.moves, key=sum)"), "SECRET-OF-ANN.py")
        assert accepted["state"] == bob.submit(bot_source("SECRET-OF-BOB"))["state"] == "accepted"
        eventually(lambda: len(server.stranger.json("api/matches")["matches"]) >= 12)
        for kind in ("final", "knockout"):
            assert organiser.ending(organiser.start(kind, deals=1))["state"] == "finished"
        assert organiser.post("api/competitions/1/reveal").json()["revealed"]
        organiser.act("organiser/open")
        organiser.act("organiser/pause")
        trial = ann.submit(bot_source("SECRET-OF-ANN"), check=1, against="bob", deals=1)["id"]
        yield SimpleNamespace(
            server=server, ann=ann, bob=bob, organiser=organiser, submission=accepted["id"], trial=trial
        )


@pytest.fixture
def open_page():
    """The test fails on any error in a page's console."""
    from playwright.sync_api import sync_playwright

    from tests.web.site.browsing import launch

    problems = []

    def new_page(url, **options):
        page = browser.new_context(**options).new_page()
        page.set_default_timeout(90_000)
        page.on("console", lambda message: "status of 4" in message.text or problems.append(message.text))
        page.on("pageerror", problems.append)
        page.goto(url)
        return page

    with sync_playwright() as playwright:
        browser = launch(playwright)
        yield new_page
    assert not problems
