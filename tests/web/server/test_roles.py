"""Every route, as a stranger, a rival, the owner and the organiser."""

import gzip
import re

import pytest

from arena.results.store import Store
from arena.web.server.serve import ROUTE_MODULES
from tests.support import ROOT, needs
from tests.web.server.serving import bot_source

pytestmark = [needs("bwrap"), pytest.mark.xdist_group("served")]
ANYONE, ORGANISER_ONLY = (200, 200, 200, 200), (401, 403, 403, 200)
OWNER_ONLY, ENTRANTS_ONLY, UNREVEALED = (401, 403, 200, 200), (401, 200, 200, 403), (404, 404, 404, 200)
SITE = ["", "index.html", "bots/ann.html", "badges/ann.svg", "replays/index.html", "replays/0.html", "pairs/1-2.html"]
SITE += ["leaderboard.json", "leaderboard.csv", "schedule.json", "matches.jsonl.gz", "rounds.jsonl.gz"]
TOP = ["assets/site.css", "assets/live.js", "ladder.html", "ladder.json"]
NEVER_SERVED = [
    "results.db",
    "league.toml",
    "versions/",
    "uploads/1/bot.py",
    "assets/..%2f..%2fleague.toml",
    "logs/ann.log",
    "competitions/1/results.db",
    "competitions/1/logs/ann.log",
]


def requests_to_try(contest):
    """By route: the request, and what each of the four gets. What they post is refused or changes nothing."""
    seat = contest.server.stranger.json("api/matches/0")["bots"].index("ann")
    seat_in_final = contest.server.stranger.json("competitions/1/api/matches/0")["bots"].index("ann")
    return {
        "/healthz": [("GET healthz", ANYONE)],
        "/start": [("GET start", ANYONE)],
        "/protocol.md": [("GET protocol.md", ANYONE)],
        "/starters/{language}.zip": [("GET starters/c.zip", ANYONE), ("GET starters/...zip", [404] * 4)],
        "/join": [("GET join", ANYONE), ("POST join", [403] * 4)],
        "/signin": [("GET signin", ANYONE), ("POST signin", [401] * 4)],
        "/signout": [("POST signout", [303] * 4)],
        "/me": [(f"GET me{query}", (303, 200, 200, 303)) for query in ("", f"?edit=s{contest.trial}")],
        "/me/matches": [("GET me/matches?result=lost", ENTRANTS_ONLY)],
        "/me/restore": [("POST me/restore", (401, 400, 400, 403))],
        "/sources/{entrant}/{version}.tar.gz": [("GET sources/1/1.tar.gz", OWNER_ONLY)],
        "/submissions": [("POST submissions", (401, 400, 400, 403))],
        "/submissions/{id}": [
            (f"GET submissions/{number}", OWNER_ONLY) for number in (contest.submission, contest.trial)
        ],
        "/submissions/{id}/cancel": [(f"POST submissions/{contest.submission}/cancel", (401, 403, 303, 303))],
        "/drafts": [("POST drafts", (401, 404, 404, 403))],
        "/submissions/{id}/matches/{match}": [
            (f"GET submissions/{contest.trial}/matches/0", OWNER_ONLY),
            (f"GET submissions/{contest.trial}/matches/2", (401, 403, 404, 404)),
        ],
        "/submissions/{id}/matches/{match}/review": [
            (f"POST submissions/{contest.trial}/matches/0/review", (401, 403, 409, 409))
        ],
        "/replays/{match}/review": [("POST replays/0/review", (401, 409, 409, 409))],
        "/competitions/{competition}/replays/{match}/review": [
            ("POST competitions/1/replays/0/review", (401, 409, 409, 409)),
            ("POST competitions/2/replays/0/review", (404, 404, 404, 409)),
        ],
        "/me/key": [("GET me/key", [404] * 4)],  # A new key would end the others' tests, so test_trials.py posts it.
        "/organiser/key": [("GET organiser/key", [404] * 4)],
        "/organiser/competitions": [("POST organiser/competitions", (401, 403, 403, 400))],
        "/organiser/competitions/{number}": [("GET organiser/competitions/1", ORGANISER_ONLY)],
        "/organiser/competitions/{number}/{action}": [("POST organiser/competitions/1/cancel", (401, 403, 403, 409))],
        "/api/marks": [("GET api/marks", ORGANISER_ONLY)],
        "/api/competitions": [("GET api/competitions", ANYONE), ("POST api/competitions", (401, 403, 403, 400))],
        "/api/competitions/{number}": [("GET api/competitions/1", ANYONE), ("GET api/competitions/9", [404] * 4)],
        "/api/competitions/{number}/leaderboard": [
            ("GET api/competitions/1/leaderboard", ANYONE),
            ("GET api/competitions/2/leaderboard", ORGANISER_ONLY),
        ],
        "/api/competitions/{number}/{action}": [
            ("POST api/competitions/1/reveal", ORGANISER_ONLY),
            ("POST api/competitions/2/cancel", (401, 403, 403, 409)),
        ],
        **{
            f"/competitions/{{competition}}/api/matches{route}": [
                (f"GET competitions/1/api/matches{address}", statuses),
                (f"GET competitions/2/api/matches{address}", UNREVEALED),
            ]
            for route, address, statuses in [
                ("", "", ANYONE),
                ("/{match}", "/0", ANYONE),
                ("/{match}/log", f"/0/log?seat={seat_in_final}", OWNER_ONLY),
                ("/{match}/transcript", f"/0/transcript?seat={seat_in_final}", OWNER_ONLY),
            ]
        },
        "/organiser": [("GET organiser", ORGANISER_ONLY)],
        "/organiser/marks.{style}": [
            (f"GET organiser/marks.{rest}", ORGANISER_ONLY) for rest in ("csv", "xlsx?by=person")
        ],
        "/organiser/setup": [("GET organiser/setup", ORGANISER_ONLY), ("POST organiser/setup", (401, 403, 403, 400))],
        "/organiser/slide": [("GET organiser/slide", ORGANISER_ONLY)],
        "/organiser/roster": [("POST organiser/roster", (401, 403, 403, 400))],
        "/organiser/import": [
            ("GET organiser/import", ORGANISER_ONLY),
            ("POST organiser/import", (401, 403, 403, 400)),
        ],
        "/organiser/entrants/{entrant}/upload": [("POST organiser/entrants/1/upload", (401, 403, 403, 400))],
        "/organiser/site.zip": [("GET organiser/site.zip", ORGANISER_ONLY)],
        "/organiser/sequel": [
            ("GET organiser/sequel", ORGANISER_ONLY),
            ("POST organiser/sequel", (401, 403, 403, 400)),
        ],
        "/organiser/backup.tar.gz": [("GET organiser/backup.tar.gz", ORGANISER_ONLY)],
        # Posting it would build and run bots beside the others' tests, so test_similar.py does that.
        "/organiser/similar": [("GET organiser/similar", ORGANISER_ONLY)],
        "/organiser/similar/{one}/{other}": [
            ("GET organiser/similar/0/1", ORGANISER_ONLY),
            ("GET organiser/similar/0/starter:c", ORGANISER_ONLY),
            ("GET organiser/similar/0/house:nobody", (401, 403, 403, 404)),
        ],
        "/organiser/{action}": [("POST organiser/pause", (401, 403, 403, 303))],
        "/organiser/entrants/{entrant}": [("GET organiser/entrants/1", ORGANISER_ONLY)],
        "/organiser/entrants/{entrant}/{action}": [("POST organiser/entrants/1/rename", (401, 403, 403, 400))],
        "/play": [("GET play", ANYONE)],
        "/games": [("POST games", [400] * 4)],
        "/games/{token}": [("GET games/guess", [404] * 4)],
        "/games/{token}/screen": [("GET games/guess/screen", [404] * 4)],
        "/games/{token}/move": [("POST games/guess/move", [404] * 4)],
        "/games/{token}/leave": [("POST games/guess/leave", [404] * 4)],
        "/game-replays/{token}": [("GET game-replays/guess", [404] * 4)],
        "/game-replays/{token}/review": [("POST game-replays/guess/review", [404] * 4)],
        "/api/openapi.json": [("GET api/openapi.json", ANYONE)],
        "/api/league": [("GET api/league", ANYONE)],
        "/api/me": [("GET api/me", (401, 200, 200, 200))],
        "/api/entrants": [("POST api/entrants", [400] * 4), ("GET api/entrants", [405] * 4)],
        "/api/submissions": [("POST api/submissions", (401, 400, 400, 403))],
        "/api/submissions/{id}": [
            (f"GET api/submissions/{contest.submission}", OWNER_ONLY),
            (f"GET api/submissions/{contest.trial}", OWNER_ONLY),
            (f"DELETE api/submissions/{contest.submission}", (401, 403, 409, 409)),
        ],
        "/api/matches": [("GET api/matches", ANYONE)],
        "/api/matches/{match}": [("GET api/matches/0", ANYONE), ("GET api/matches/99999999", [404] * 4)],
        "/api/matches/{match}/log": [(f"GET api/matches/0/log?seat={seat}", OWNER_ONLY)],
        "/api/matches/{match}/transcript": [(f"GET api/matches/0/transcript?seat={seat}", OWNER_ONLY)],
        "/{address:site_address}": [(f"GET {address}", ANYONE) for address in SITE + TOP]
        + [(f"GET competitions/1/{address}", ANYONE) for address in SITE]
        + [(f"GET competitions/2/{address}", UNREVEALED) for address in [*SITE, "bracket.html", "presentation.html"]]
        + [(f"GET {address}", [404] * 4) for address in NEVER_SERVED],
    }


@pytest.mark.parametrize("by", ["key", "cookie"])
def test_every_route_gives_each_role_only_its_own(contest, by):
    server, table = contest.server, requests_to_try(contest)
    assert table.keys() == {route.path for module in ROUTE_MODULES for route in module.ROUTES}
    with Store.open(server.folder) as store:
        seeds = [round.seed for round in store.rounds() if not store.is_complete(round)]
    private = [*seeds, str(server.folder.parent), str(ROOT), contest.ann.key, contest.bob.key, contest.organiser.key]
    roles = {
        "stranger": (None, ["SECRET-OF-ANN", "SECRET-OF-BOB", server.code]),
        "rival": (contest.bob.key, ["SECRET-OF-ANN", server.code]),
        "owner": (contest.ann.key, ["SECRET-OF-BOB", server.code]),
        "organiser": (contest.organiser.key, []),
    }
    for place, (role, (key, secrets)) in enumerate(roles.items()):
        visitor, found = server.visitor(key if by == "key" else None), set()
        visitor.headers["Origin"] = server.url.rstrip("/")
        for request, statuses in (pair for pairs in table.values() for pair in pairs):
            if key and by == "cookie" and not visitor.cookies:
                visitor.act("signin", key=key)
            response = visitor.request(*request.split(" "))
            assert response.status_code == statuses[place], f"{request} as the {role}: {response.text}"
            assert "default-src 'none'" in response.headers["Content-Security-Policy"]
            assert "unsafe" not in response.headers["Content-Security-Policy"]
            content = gzip.decompress(response.content) if response.content[:2] == b"\x1f\x8b" else response.content
            text = f"{response.headers} {content.decode(errors='replace')}"
            if "backup" not in request or role != "organiser":
                assert not [secret for secret in (*private, *secrets) if secret in text], f"{request} as the {role}"
            if "SECRET-OF-ANN" in text:
                assert response.headers["Cache-Control"] == "no-store"
                found.add(re.sub(r"\d|\?.*", "", request))
        if role == "owner":  # So the search above could have found it.
            assert found >= {"GET api/matches//log", "GET replays/.html", "GET sources//.tar.gz", "GET submissions/"}


def test_only_the_organiser_replaces_the_organisers_key(contest):
    for address in ("me/key", "organiser/key"):
        assert contest.server.visitor().post(address, data={"once": "0" * 40}).status_code == 401
    assert contest.bob.post("organiser/key").status_code == 403


def test_another_site_cant_act_for_a_visitor(contest):
    browser = contest.server.visitor()
    cookie = browser.post("signin", data={"key": contest.organiser.key}).headers["Set-Cookie"].lower()
    assert "httponly" in cookie
    assert "samesite=lax" in cookie
    elsewhere = ["http://127.0.0.1:1", "null", f"{contest.server.url.rstrip('/')}.example"]
    for headers in [{}, {"Sec-Fetch-Site": "same-site"}, *({"Origin": origin} for origin in elsewhere)]:
        assert browser.post("organiser/close", headers=headers).status_code == 403
    assert "Close submissions" in browser.get("organiser").text
    forged = {"Origin": elsewhere[0]}
    assert contest.server.visitor().post("signin", data={"key": contest.bob.key}, headers=forged).status_code == 403


def test_signing_out_ends_the_session_itself(contest):
    browser = contest.server.visitor()
    browser.act("signin", key=contest.bob.key)
    copied = contest.server.visitor(cookies=dict(browser.cookies))
    assert copied.json("api/me")["name"] == "bob"
    browser.post("signout", headers={"Sec-Fetch-Site": "same-origin"})
    assert copied.get("api/me").status_code == 401


def test_a_name_stays_text(contest):
    visitor = contest.server.join(name := "<img src=x onerror=alert(1)>")
    visitor.submit(bot_source("x") + "<b>", "<i>.py")
    for page in (visitor.get("me").text, contest.organiser.get("organiser").text):
        assert "&lt;img src=x" in page
        assert name not in page
