"""Trials, drafts and the coach on a real server, and forms that are sent twice."""

import re
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from types import SimpleNamespace

import pytest

from arena.league.disk import CHECKS_KEPT
from arena.programs.house import STARTERS_FOLDER
from arena.results.store import Store
from tests.support import ARENA, arena, needs, write
from tests.web.server.serving import archive, bot_source, edit_config, eventually, make_league, serving

pytestmark = [needs("bwrap"), pytest.mark.xdist_group("trials")]
STARTER = (STARTERS_FOLDER / "python/strategy.py").read_text()
HEAVIEST, LIGHTEST = (f"{best}(turn.moves, key=sum)" for best in ("max", "min"))
# It values each move by its weight, so the lightest is always a mistake.
COACH = f"from arena.sdk import run\nrun(lambda turn: ({HEAVIEST}, '', [sum(move) / 12 for move in turn.moves]))\n"
SAME_SITE = {"Sec-Fetch-Site": "same-origin"}


def quick(secret, move=HEAVIEST):
    return bot_source(secret, move, pause=0)


@pytest.fixture(scope="module")
def club(tmp_path_factory):
    """Served with its ladder paused. It has a benchmark that coaches, a rival, and one that stays out of trials."""
    folder = tmp_path_factory.mktemp("trials") / "club"
    key = make_league(folder, 'coach = "wise"\nsubmissions_per_day = 3', rules=["target=40"])
    arena("submit", write(folder.parent / "wise.py", COACH), "--league", folder, "--benchmark")
    with serving(folder) as server:
        organiser, rival, shy = server.visitor(key), server.join("rival"), server.join("shy")
        rival.submit(quick("SECRET-OF-RIVAL", LIGHTEST))
        eventually(lambda: server.stranger.json("api/matches")["matches"])
        organiser.act("organiser/pause")
        shy.submit(archive({"bot.py": quick("shy"), "bot.toml": "browser_play = false"}), "shy.zip")
        organiser.act("organiser/pause")  # This brings the pages up to date.
        yield SimpleNamespace(server=server, organiser=organiser, rival=rival, shy=shy, folder=folder)


def number_of(response):
    assert response.status_code == 303, response.text
    return int(response.headers["Location"].rpartition("/")[2])


def secret_in(page):
    return re.search(r'name="once" value="(\w+)"', page.text)[1]


def key_in(page):
    assert page.status_code in (200, 201), page.text
    return re.search(r'id="key">(\w+)', page.text)[1]


def test_a_trial_ends_in_a_verdict_and_changes_nothing_public(club):
    public = ("leaderboard.json", "schedule.json", "api/matches", "")
    ann, before = club.server.join("ann"), [club.server.stranger.get(address).text for address in public]
    done = ann.submit(quick("SECRET-OF-ANN"), check=1, against="rival")
    trial = done["trial"]
    assert (done["state"], done["version"]) == ("passed", None)
    assert trial.keys() == {"against", "matches", "score", "low", "high", "faults", "verdict"}
    assert (trial["against"], trial["faults"]) == ("rival", 0)
    with Store.open(club.folder / f"checks/{done['id']}/results") as store:
        sides, rounds = store.snapshot().outcomes.sides, store.rounds()
    assert trial["matches"] == len(sides)
    assert trial["score"] == pytest.approx((sides["rank"][sides["bot"] == 0] == 1).mean(), abs=1e-4)
    assert trial["verdict"] == ("better" if trial["low"] >= 0.5 else "worse" if trial["high"] <= 0.5 else "unclear")
    assert trial["verdict"] != "unclear" or trial["high"] - trial["low"] <= 0.06
    assert all(round.sandbox for round in rounds)
    assert len({round.seed for round in rounds}) == len(rounds) > 1

    pages = [ann.get(f"submissions/{done['id']}{rest}").text for rest in ("", "/matches/0", "/matches/1")]
    assert "SECRET-OF-ANN" in pages[1] + pages[2]
    assert "SECRET-OF-RIVAL" not in "".join(pages)
    assert ann.json("api/me")["versions"] == []
    assert [club.server.stranger.get(address).text for address in public] == before
    arena("verify", club.server.url)

    entered = ann.outcome(number_of(ann.post("drafts", data={"base": f"s{done['id']}"})))
    assert (entered["state"], entered["version"], "trial" in entered) == ("accepted", 1, False)
    assert ann.submit(quick("SECRET-OF-ANN"))["state"] == "unchanged"


def test_an_earlier_version_plays_the_current_one_and_a_forfeit_shows_only_its_own_log(club):
    bea, tiring = club.server.join("bea"), "turns = iter(range(10**9))\n"
    for label in ("FIRST", "SECOND"):  # Each passes its check, whose processes are short-lived.
        source = tiring + quick(label, f"{HEAVIEST} if next(turns) < {150 if label == 'FIRST' else 170} else 1 // 0")
        assert bea.submit(source)["state"] == "accepted"
    response = bea.post("api/submissions", params={"check": 1, "against": "bea", "version": 1, "deals": 60})
    done = bea.outcome(response.json()["id"])
    assert done["trial"]["matches"] == 120
    assert done["trial"]["faults"] > 0
    assert "ZeroDivisionError" in done["report"]
    assert "bea forfeited" in done["report"]
    assert "SECOND" not in done["report"]
    assert "✓ answers hello" not in done["report"]


@pytest.mark.parametrize(
    ("query", "status", "cause"),
    [
        ({"against": "rival"}, 400, "needs check=1"),
        ({"check": 1, "deals": 5}, 400, "what it is against"),
        ({"check": 1, "against": "rival", "deals": 10_001}, 400, "from 1 to 10,000"),
        ({"check": 1, "against": "rivel"}, 404, "Did you mean rival?"),
        ({"check": 1, "against": "shy"}, 403, "stays out"),
        ({"check": 1, "against": "rival", "version": 1}, 400, "not both"),
        ({"commit": "HEAD"}, 400, "whole hash"),
    ],
)
def test_a_bad_request_is_refused_at_once(club, query, status, cause):
    response = club.rival.upload(quick("x"), **query)
    assert response.status_code == status
    assert cause in response.json()["error"]


def test_a_bot_that_stays_out_of_others_trials_still_meets_its_owner(club):
    assert club.shy.submit(quick("new"), check=1, against="shy", deals=1)["trial"]["matches"] == 2
    assert "shy" not in re.findall(r'<option value="(.*?)"', club.rival.get("me").text)


def test_nobody_can_start_from_anothers_files(club):
    thief = club.server.join("thief")
    theirs = club.rival.submit(quick("SECRET-OF-RIVAL", "turn.moves[0]"), check=1)["id"]
    for base in (f"s{theirs}", "v1", "../1", ""):
        assert thief.post("drafts", data={"base": base}).status_code == 404
        assert "SECRET-OF-RIVAL" not in thief.get("me", params={"edit": base}).text


def test_a_cancelled_trial_keeps_its_score_and_holds_up_no_submission(club):
    cy = club.server.join("cy")
    number = cy.upload(bot_source("slow", pause=0.005), check=1, against="wise", deals=10_000).json()["id"]
    eventually(lambda: cy.json(f"api/submissions/{number}")["trial"]["matches"])
    assert cy.outcome(number_of(cy.post("drafts", data={"base": f"s{number}"})))["state"] == "accepted"
    cancelled = cy.delete(f"api/submissions/{number}").json()
    assert cancelled["state"] == "cancelled"
    eventually(lambda: not (club.folder / f"checks/{number}/version/built").exists())
    assert cy.json(f"api/submissions/{number}") == cancelled
    assert cy.get(f"submissions/{number}/matches/0").status_code == 200


def test_old_checks_are_deleted(club):
    dee = club.server.join("dee")
    dee.submit(quick("dee"))
    query = {"check": 1, "against": "wise", "version": 1, "deals": 1}
    numbers = [
        dee.outcome(dee.post("api/submissions", params=query).json()["id"])["id"] for _ in range(CHECKS_KEPT + 1)
    ]
    assert [(club.folder / f"checks/{number}").exists() for number in numbers] == [False] + [True] * CHECKS_KEPT
    assert "no longer kept" in dee.get(f"submissions/{numbers[0]}").text
    assert dee.get(f"submissions/{numbers[0]}/matches/0").status_code == 404
    assert "no longer kept" in dee.post("drafts", data={"base": f"s{numbers[0]}"}).text


def test_the_editor_changes_only_the_strategy(club):
    eve, text = club.server.join("eve"), STARTER.replace("sheds", "</textarea> sheds é\t")
    first = eve.outcome(number_of(eve.post("drafts", data={"base": "starter", "text": text.replace("\n", "\r\n")})))
    assert first["version"] == 1
    (source,) = club.folder.glob("versions/*-eve-v1/source")
    assert (source / "strategy.py").read_bytes() == text.encode()
    assert (source / "sdk.py").read_bytes() == (STARTERS_FOLDER / "python/sdk.py").read_bytes()
    assert "&lt;/textarea&gt; sheds é\t" in eve.get("me").text
    assert eve.outcome(number_of(eve.post("drafts", data={"base": "v1", "text": text})))["state"] == "unchanged"
    assert "at most 200,000 bytes" in eve.post("drafts", data={"base": "v1", "text": "#" * 200_001}).text


def test_the_coach_reviews_a_match_for_its_player_alone(club):
    stranger = club.server.stranger
    match = max(range(2), key=lambda match: len(club.rival.get(f"replays/{match}.html").text))
    assert "Show my mistakes" in club.rival.get(f"replays/{match}.html").text
    with ThreadPoolExecutor() as threads:
        answers = list(threads.map(club.rival.post, [f"replays/{match}/review"] * 2))
    assert [answer.status_code for answer in answers] == [303, 303]
    page = club.rival.get(answers[0].next_request.url).text
    assert "Chance of winning" in page
    assert "Show my mistakes" not in page
    assert "Chance of winning" not in stranger.get(f"replays/{match}.html").text

    trial = club.rival.submit(quick("light", LIGHTEST), check=1, against="wise", deals=3)["id"]
    for match in range(6):
        club.rival.act(f"submissions/{trial}/matches/{match}/review")
    pages = [club.rival.get(f"submissions/{trial}/matches/{match}").text for match in range(6)]
    assert "A mistake, says wise" in "".join(pages)


def test_joining_and_replacing_a_key_are_safe_to_send_twice(club):
    first, second = (club.server.visitor() for _ in range(2))  # The first answer, with its cookie, never arrives.
    form = {"name": "fay", "code": club.server.code, "once": secret_in(first.get("join"))}
    with ThreadPoolExecutor() as threads:
        (key,) = {
            key_in(page) for page in threads.map(lambda browser: browser.post("join", data=form), (first, second))
        }
    assert second.json("api/me")["name"] == "fay"
    assert club.server.visitor().post("join", data=form | {"once": "0" * 40}).status_code == 409

    again, cookies = {"once": secret_in(second.get("me"))}, dict(second.cookies)
    browsers = [club.server.visitor(cookies=cookies) for _ in range(2)]
    (new_key,) = {key_in(browser.post("me/key", data=again, headers=SAME_SITE)) for browser in browsers}
    assert club.server.visitor(key).get("api/me").status_code == 401
    assert club.server.visitor(new_key).json("api/me")["name"] == "fay"
    assert club.server.visitor().post("join", data=form).status_code == 409

    second.cookies.clear()
    second.act("signin", key=new_key)
    second.post("signout", headers=SAME_SITE)
    assert club.server.visitor().post("me/key", data=again).status_code == 401


def test_the_other_forms_are_safe_to_send_twice(club):
    gus = club.server.join("gus")
    for label in "abc":  # The last one uses up the day's limit.
        sent = [gus.post("submissions", files={"file": ("bot.py", quick(label))}) for _ in range(2)]
        assert number_of(sent[0]) == number_of(sent[1])
        gus.outcome(number_of(sent[0]))
    assert gus.post("submissions", files={"file": ("bot.py", quick("d"))}).status_code == 429
    for version in (1, 1, 2, 1):
        gus.act("me/restore", version=version)
    assert [(one["version"], one["current"]) for one in gus.json("api/me")["versions"]] == [
        (1, True),
        (2, False),
        (3, False),
    ]
    assert gus.get("me").text.count(">Going back</a>") == 3

    address = re.search(r'"(organiser/entrants/\d+)"[^>]*>(<bdi>)?gus', club.organiser.get("organiser").text)[1]
    for action in ("withdraw", "withdraw", "restore", "restore", "admit", "admit"):
        club.organiser.act(f"{address}/{action}")
    form = {"once": secret_in(club.organiser.get(address))}
    (key,) = {key_in(club.organiser.post(f"{address}/key", data=form)) for _ in range(2)}
    assert club.server.visitor(key).json("api/me")["name"] == "gus"

    form = {"link": club.server.link.rpartition("=")[2], "once": secret_in(club.server.stranger.get(club.server.link))}
    for _ in range(2):
        club.server.visitor().act("signin", **form)
    assert club.server.visitor().post("signin", data=form | {"once": "0" * 40}).status_code == 401


@pytest.mark.parametrize(
    ("asked", "landing"),
    [("me/matches?result=lost", "/me/matches?result=lost"), ("signin?next=//example.invalid", "/me")],
)
def test_signing_in_leads_to_the_page_that_asked(club, asked, landing):
    browser = club.server.visitor()
    page = browser.get(asked)
    action = page.url.join(re.search(r'class="fields" method="post" action="(.*?)"', page.text)[1])
    assert browser.post(action, data={"key": club.rival.key}).next_request.url.raw_path.decode() == landing


def test_the_command_line_plays_a_trial_and_keeps_a_commit(club, monkeypatch):
    hal = club.server.join("hal")
    monkeypatch.setenv("ARENA_KEY", hal.key)
    write("mine/bot.py", quick("hal"))
    for league in (club.server.url, club.folder):
        printed = arena("check", "mine", "--league", league, "--against", "rival", "--deals", 3).stdout
        assert "✓ plays the league's game" in printed
        assert " in 6 matches, with a 95% interval of " in printed
    assert "needs --league" in arena("check", "mine", "--against", "rival", status=2).stderr

    def git(*words):
        identity = ["-c", "user.name=hal", "-c", "user.email=hal@example.invalid"]
        return subprocess.run(
            ["git", "-C", "mine", *identity, *words], check=True, capture_output=True, text=True
        ).stdout

    for words in (["init"], ["add", "."], ["commit", "-m", "First"]):
        git(*words)
    arena("submit", "mine#HEAD", "--league", club.server.url)
    (mark,) = (mark for mark in club.organiser.json("api/marks") if mark["name"] == "hal")
    assert mark["commit"] == git("rev-parse", "HEAD").strip()


def test_the_arena_installs_from_the_server_with_its_starters(club):
    Path("arena.tar.gz").write_bytes(club.server.stranger.get("domino-arena.tar.gz").content)
    assert f"pip install {club.server.url}domino-arena.tar.gz" in club.server.stranger.get("start").text
    install = ["install", "--python", sys.executable, "--no-deps", "--no-build-isolation", "--target", "home"]
    subprocess.run([sys.executable, "-m", "uv", "pip", *install, "./arena.tar.gz"], check=True)
    own = {"cwd": "home", "check": True, "capture_output": True, "text": True}
    assert "/home/arena/" in subprocess.run([sys.executable, "-c", "import arena; print(arena.__file__)"], **own).stdout
    for words in (["new", "python", "mine"], ["run", "mine", "heavy", "--deals", "1"]):
        subprocess.run([*(word for word in ARENA if word != "-P"), *words], **own)


def test_the_allowance_ends_a_trial_and_refuses_the_next_but_no_submission():
    make_league("contest", 'trial_time_per_day = "4s"')
    arena("submit", "heavy", "--league", "contest", "--benchmark")
    with serving("contest") as server:
        ann = server.join("ann")
        done = ann.submit(bot_source("ann"), check=1, against="heavy", deals=10_000)
        assert 2 <= done["trial"]["matches"] < 400
        assert "used up" in done["report"]
        refused = ann.upload(bot_source("ann"), check=1)
        assert refused.status_code == 429
        assert 86_000 < int(refused.headers["Retry-After"]) <= 86_400
        assert server.join("bob").upload(bot_source("bob"), check=1).status_code == 202
        assert ann.submit(bot_source("ann"))["state"] == "accepted"
        edit_config("contest", 'trial_time_per_day = "1h"')
        eventually(lambda: ann.upload(bot_source("ann"), check=1).status_code == 202 or time.sleep(0.5))
