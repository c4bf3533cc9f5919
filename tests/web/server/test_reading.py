"""A tournament's folder, shown while it is being played."""

import gzip
import json
from itertools import product

import msgspec
import pytest

from arena.dominoes import Rules
from arena.dominoes.exported import MatchSummary
from arena.results.outcomes import RESULTS, MatchFilter
from arena.results.store import Store
from tests.simulation import PRIVATE, Character, fits, make_store, plan_round, play_matches
from tests.support import wait_until
from tests.web.server.serving import serving

pytestmark = pytest.mark.xdist_group("shown")
RULES = Rules(players=3, target=10)
CHARACTERS = [Character("ann", fails="move"), Character("bob", 0.9), Character("cy", fails="end"), Character("Zoë Ü")]
PLAN = plan_round(range(4), RULES, 4)
UNPLAYED = 7  # So 6 and 8 are secret too.


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    folder = make_store(tmp_path_factory.mktemp("shown") / "cup", CHARACTERS, RULES, [PLAN], unplayed=[UNPLAYED])
    with serving(folder) as server:
        yield server


def downloaded(server, **query):
    return list(
        map(json.loads, gzip.decompress(server.stranger.get("matches.jsonl.gz", params=query).content).splitlines())
    )


def test_the_list_agrees_with_the_download_for_every_filter(server):
    matches = [{key: value for key, value in match.items() if key != "hands"} for match in downloaded(server)]
    assert any(match["faults"] for match in matches)
    for bot, against, result in product([None, "ann", "Zoë Ü"], [None, "cy"], [None, *RESULTS]):
        query = {key: value for key, value in {"bot": bot, "against": against, "result": result}.items() if value}
        if bot is None and result in ("won", "lost"):
            assert server.stranger.get("api/matches", params=query).status_code == 400
            continue
        pages = [server.stranger.json("api/matches", limit=7, **query)]
        while pages[-1]["next"] is not None:
            pages.append(server.stranger.json("api/matches", limit=7, after=pages[-1]["next"], **query))
        wanted = MatchFilter(bot, against, result)
        expected = [match for match in matches if fits(msgspec.convert(match, MatchSummary), wanted)]
        assert [match for page in pages for match in page["matches"]] == expected
    assert PRIVATE not in json.dumps(matches)


@pytest.mark.parametrize("query", ["limit=0", "limit=1001", "limit=٣", "after=-1", "after=" + "9" * 30, "result=drew"])
def test_a_bad_filter_is_named(server, query):
    response = server.stranger.get(f"api/matches?{query}")
    assert response.status_code == 400
    assert response.json()["error"].startswith(query.partition("=")[0])


def test_it_takes_nothing(server):
    assert server.link is None
    assert server.stranger.post("api/entrants", json={"name": "dee"}).status_code == 404
    assert server.stranger.get("organiser").status_code == 404
    assert "Get started" not in server.stranger.get("").text


def test_an_unchanged_page_isnt_sent_again(server):
    first = server.stranger.get("index.html")
    assert first.headers["Content-Encoding"] == "gzip"
    assert server.stranger.get("", headers={"If-None-Match": first.headers["ETag"]}).status_code == 304


def test_a_deal_and_the_seed_are_secret_until_they_are_played(server):
    get = server.stranger.get
    edition = get("schedule.json").headers["Arena-Edition"]
    before = downloaded(server)
    assert [match["match"] for match in before] == [match for match in PLAN.matches if match not in (6, 7, 8)]
    for address in ("api/matches/6", "api/matches/6/log?seat=0", "api/matches/8/transcript?seat=0", "replays/8.html"):
        assert get(address).status_code == 404
    assert PLAN.seed not in get("schedule.json").text + get("index.html").text

    with Store.open(server.folder, writing=True) as store:
        store.matches.add(play_matches(CHARACTERS, RULES, PLAN, [UNPLAYED]))
    wait_until(lambda: get("replays/8.html").status_code == 200)
    assert PLAN.seed in get("schedule.json").text
    assert server.stranger.json("leaderboard.json")["matches"] == len(before) + 3
    assert server.stranger.json("leaderboard.json", edition=edition)["matches"] == len(before)
    assert downloaded(server, edition=edition) == before
    assert get("leaderboard.json?edition=old").status_code == 409
