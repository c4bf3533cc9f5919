from types import SimpleNamespace

import pytest

from tests.web.server.serving import bot_source, eventually, make_league, serving


@pytest.fixture(scope="package")
def contest(tmp_path_factory):
    """Served and paused, after ann and bob have played. Tests may add to it, but leave those two as they are."""
    folder = tmp_path_factory.mktemp("served") / "contest"
    key = make_league(folder, 'max_size = "1M"\nsubmissions_per_day = 4')
    with serving(folder) as server:
        ann, bob, organiser = server.join("ann"), server.join("bob"), server.visitor(key)
        accepted = ann.submit(bot_source("SECRET-OF-ANN", "max(turn.moves, key=sum)"), "SECRET-OF-ANN.py")
        assert accepted["state"] == bob.submit(bot_source("SECRET-OF-BOB"))["state"] == "accepted"
        eventually(lambda: len(server.stranger.json("api/matches")["matches"]) >= 12)
        organiser.act("organiser/pause")
        yield SimpleNamespace(server=server, ann=ann, bob=bob, organiser=organiser, submission=accepted["id"])
