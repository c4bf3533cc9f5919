"""Killing the server at any moment, and starting it again."""

import contextlib
import random
import sqlite3
import time
from concurrent.futures import ThreadPoolExecutor

from tests.support import arena, marked_processes, needs, stored_matches, write
from tests.web.server.serving import archive, bot_source, eventually, make_league, serving

pytestmark = needs("bwrap")
ENDLESS_BUILD = 'build = ["sh", "-c", "echo compiling; sleep 7654321"]\nrun = ["{python}", "bot.py"]'


def test_kills_lose_no_upload_and_no_published_match():
    dice, organiser_key = random.Random("kills"), make_league("contest")
    keys, uploads, published = {}, [], []
    for life, name in enumerate(["ann", "bob", "cy", "ann"]):
        with serving("contest") as server:
            assert server.stranger.json("api/matches", limit=1000)["matches"][: len(published)] == published
            keys[name] = keys.get(name) or server.join(name).key
            if life >= 2:  # Then the kill comes during play too.
                before = stored_matches("contest")
                eventually(lambda: stored_matches("contest") > before)  # noqa: B023
            answer = server.visitor(keys[name]).upload(bot_source(f"life {life}"))
            assert answer.status_code == 202
            uploads.append(answer.json()["id"])
            time.sleep(dice.uniform(0, 0.8) * life)
            listed = server.stranger.json("api/matches", limit=1000)["matches"]
            published = [match for at, match in enumerate(listed) if match["match"] == at]
            server.process.kill()
    assert published
    arena("verify", "contest")

    with serving("contest") as server:
        organiser = server.visitor(organiser_key)
        outcomes = [organiser.outcome(number) for number in uploads]
        assert [(one["state"], one["version"]) for one in outcomes] == [("accepted", n) for n in (1, 1, 1, 2)]
        final = organiser.start("final", deals=8)
        eventually(lambda: stored_matches(f"contest/competitions/{final}"))
        server.process.kill()

    with serving("contest") as server:
        organiser = server.visitor(organiser_key)
        assert organiser.ending(final)["state"] == "finished"
        assert [mark["matches"] for mark in organiser.json("api/marks")] == [32] * 3
        assert server.visitor(keys["ann"]).upload(bot_source("late")).status_code == 403
        assert not [*server.folder.glob("uploads/*"), *server.folder.glob("versions/.*")]
    arena("verify", "contest")


def test_sigterm_stops_it_in_the_middle_of_a_build_and_an_upload_is_kept():
    make_league("contest")
    with serving("contest") as server:
        ann = server.join("ann")
        number = ann.upload(archive({"bot.toml": ENDLESS_BUILD, "bot.py": bot_source("ann")}), "bot.zip").json()["id"]
        eventually(lambda: "\ncompiling" in ann.json(f"api/submissions/{number}")["report"])
        server.process.terminate()
        assert server.process.wait(60) == 130
        assert list(server.folder.glob(f"uploads/{number}/bot.zip"))
    eventually(lambda: not marked_processes("7654321"))


def test_a_knockout_that_cannot_be_played_leaves_the_contest_open():
    key = make_league("contest")
    arena("submit", "house:heavy", "--league", "contest", "--benchmark")
    arena("submit", "house:random", "--league", "contest")
    with serving("contest") as server:
        answer = server.visitor(key).post("api/competitions", json={"kind": "knockout"})
        assert answer.status_code == 409
        assert "besides benchmarks" in answer.text
        assert server.join("ann").upload(bot_source("ann")).status_code == 202


def test_it_keeps_its_anchor_and_goes_on_answering_while_its_database_is_locked():
    organiser_key = make_league("contest", "anchor = 'heavy=1000'")
    for name in ("heavy", "random"):
        arena("submit", name, "--league", "contest")
    with serving("contest") as server:
        assert eventually(server.standings)["heavy"]["rating"] == 1000
        organiser = server.visitor(organiser_key)
        organiser.act("organiser/entrants/1/rename", name="Heavy II")
        server.join("ann").submit(bot_source("ann"))
        eventually(lambda: "ann" in server.standings())
        assert server.standings()["Heavy II"]["rating"] == 1000
        assert server.stranger.get("bots/heavy-ii.html").status_code == 200

        with contextlib.closing(sqlite3.connect("contest/results.db", timeout=60)) as db, ThreadPoolExecutor() as other:
            db.execute("BEGIN IMMEDIATE")
            waiting = other.submit(organiser.act, "organiser/close")
            for _ in range(20):  # The lock outlasts every request, so one that waited for it would never be answered.
                assert [server.stranger.get(page).status_code for page in ("healthz", "")] == [200, 200]
                time.sleep(0.1)
            assert not waiting.done()
            db.rollback()
            waiting.result()


def test_sleeping_builds_dont_stop_a_final_and_can_be_cancelled():
    key = make_league("contest")
    for name in ("heavy", "random"):
        arena("submit", name, "--league", "contest")
    with serving("contest") as server:
        ann, organiser = server.join("ann"), server.visitor(key)
        sleeper = archive({"bot.toml": ENDLESS_BUILD.replace("7654321", "7654322"), "bot.py": bot_source("ann")})
        first, *rest = (ann.upload(sleeper, "bot.zip", check=1).json()["id"] for _ in range(10))
        eventually(lambda: marked_processes("7654322"))
        assert organiser.ending(organiser.start("final"))["state"] == "finished"

        assert [ann.delete(f"api/submissions/{first}").json()["state"] for _ in range(2)] == ["cancelled"] * 2
        eventually(lambda: ann.json(f"api/submissions/{rest[0]}")["state"] == "checking")
        arena("league", "withdraw", "contest", "ann")
        assert {organiser.json(f"api/submissions/{number}")["state"] for number in rest} == {"cancelled"}
        eventually(lambda: not marked_processes("7654322") and not list(server.folder.glob("uploads/*")))


def test_a_bot_whose_interpreter_has_gone_fails_a_final_sits_out_and_its_owner_is_told(tmp_path):
    key, needed = make_league("contest", "sandbox = false"), write(tmp_path / "library", "")
    for name in ("heavy", "random"):
        arena("submit", name, "--league", "contest")
    with serving("contest") as server:
        ann, organiser = server.join("ann"), server.visitor(key)
        assert ann.submit(f"open({str(needed)!r})\n{bot_source('SECRET-OF-ANN')}")["state"] == "accepted"
        answer = organiser.post("api/competitions", json={"kind": "final"})
        assert (answer.status_code, "ann joined without being admitted" in answer.text) == (409, True)
        plan = organiser.post(
            "api/competitions", json={"kind": "final", "admit": [], "deals": 7, "dry_run": True}
        ).json()
        assert (plan["matches"], plan["entrants"], plan["left_out"]) == (14, ["heavy", "random"], ["ann"])
        assert "Open." in organiser.get("organiser").text
        needed.unlink()
        failed = organiser.ending(organiser.start("final"))
        assert failed["state"] == "failed"
        assert "FileNotFoundError" in failed["reason"]

    with serving("contest") as server:
        assert server.stranger.json("api/competitions/1") == failed | {"reason": "ann no longer starts."}
        assert "Final 1 couldn&#39;t start. ann no longer starts." in server.stranger.get("").text
        for visitor, page in ((server.visitor(ann.key), "me"), (server.visitor(key), "organiser")):
            assert "sitting out" in (text := visitor.get(page).text)
            assert "FileNotFoundError" in text
        eventually(lambda: server.standings().get("heavy", {}).get("matches", 0) > 10)
