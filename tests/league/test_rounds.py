import shutil
import signal
from pathlib import Path

import pytest

from tests.support import arena, exported, faults_of, needs, running_arena, shown, stored_matches, wait_until, write

pytestmark = needs("bwrap")


def enter(name, bot="heavy"):
    arena("submit", bot, "--league", "league", "--name", name)


def tables_of(number):
    return {frozenset(match["bots"]) for match in exported("league") if match["round"] == number}


def played():
    return {row["bot"]: row["matches"] for row in shown("league")["standings"]}


def test_a_contest_from_init_to_its_final():
    arena("league", "init", "league", "--deals", 2, "--name", 'The "Cup" 🁣', "--rule", "target=10")
    assert "needs 2 entrants" in arena("league", "run", "league", status=2).stderr
    assert played() == {}
    for name in "abcd":
        enter(name)
    arena("league", "run", "league")
    assert len(tables_of(1)) == 6
    assert shown("league")["name"] == 'The "Cup" 🁣'
    assert "Every table" in arena("league", "run", "league").stderr

    enter("b", "random")
    assert "waiting" in arena("league", "list", "league").stdout
    arena("league", "run", "league")
    assert tables_of(2) == {frozenset(("b", other)) for other in "acd"}
    assert played() == dict.fromkeys("abcd", 12)
    last = exported("league")[-1]
    assert dict(zip(last["bots"], last["versions"], strict=True))["b"] == 2

    arena("league", "withdraw", "league", "c")
    assert played() == dict.fromkeys("abd", 8)
    assert "Did you mean" in arena("league", "withdraw", "league", "aa", status=2).stderr

    # A league is whole wherever it is moved.
    shutil.move("league", "old")
    shutil.copytree("old", "league")
    shutil.rmtree("old")
    arena("league", "run", "league", "--all")
    matches = exported("league")
    assert len(tables_of(3)) == 3
    assert played() == dict.fromkeys("abd", 8)
    assert not faults_of(matches)
    assert [match["match"] for match in matches] == list(range(48))
    assert len({repr(match["hands"][0]["dealt"]) for match in matches}) == 24
    for words in (
        ("verify",),
        ("resume",),
        ("replay", 47),
        ("transcript", 47, "--seat", 0),
        ("publish", "--to", "site"),
    ):
        assert arena(words[0], "league", *words[1:]).stdout
    arena("verify", "site")


def test_an_interrupted_round_resumes_and_a_submission_during_it_waits():
    arena("league", "init", "league", "--deals", 60, "--rule", "target=5")
    slow = "import time\nfrom arena.sdk import run\nrun(lambda turn: time.sleep(0.02) or turn.moves[0])"
    enter("slow", write("slow.py", slow))
    enter("a")
    with running_arena("league", "run", "league", "--jobs", 1) as process:
        wait_until(lambda: stored_matches("league"))
        process.send_signal(signal.SIGSTOP)
        assert "Another arena" in arena("league", "run", "league", status=2).stderr
        process.send_signal(signal.SIGCONT)
        enter("a", "random")
        process.send_signal(signal.SIGINT)
        assert "arena league run league" in process.communicate()[1]
    assert not shown("league")["complete"]
    arena("league", "run", "league")
    matches = exported("league")
    assert len(matches) == 120
    assert {(match["round"], *match["versions"]) for match in matches} == {(1, 1, 1)}


def test_an_entrant_that_no_longer_starts_sits_the_round_out():
    arena("league", "init", "league", "--deals", 1, "--rule", "target=5")
    for name in "abc":
        enter(name)
    (script,) = Path("league/versions").glob("*-c-v1/built/bot.py")
    script.rename("away.py")
    assert "c is broken" in arena("league", "run", "league").stderr
    assert played() == {"a": 2, "b": 2}
    Path("away.py").rename(script)
    arena("league", "run", "league")
    assert played() == dict.fromkeys("abc", 4)
    script.rename("away.py")
    enter("d")
    arena("league", "run", "league")
    assert played() == {"a": 6, "b": 6, "c": 4, "d": 4}
    config = Path("league/league.toml")
    config.write_text(config.read_text().replace("target = 5", "target = 6"))
    assert "target was 5" in arena("league", "run", "league", status=2).stderr


@pytest.mark.parametrize(
    ("words", "complaint"),
    [
        ("league init new --seed 1", "takes no seed"),
        ("league init new --move-time none", "needs a move time"),
        ("league init league", "already holds a league"),
        ("league run league", "takes no seed"),
        ("league run new", "isn't a league"),
    ],
)
def test_refusals(words, complaint):
    write("league/league.toml", "seed = 1")
    assert complaint in arena(*words.split(), status=2).stderr
    assert not Path("new").exists()
