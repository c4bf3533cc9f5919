"""The starters and the Perl bot, each made and built once with its real toolchain."""

import functools
import json
import multiprocessing
import re
import shutil
import subprocess
import time
from concurrent.futures import ProcessPoolExecutor
from dataclasses import astuple
from itertools import combinations

import pytest
import trio

from arena.dominoes import Deal, Rules
from arena.dominoes.limits import Limits
from arena.dominoes.rules import CLUB_GAMES, SEATINGS
from arena.play.launch import Conditions
from arena.play.player import Player
from arena.play.referee import Referee
from arena.play.supervisor import Supervisor
from arena.programs.contents import git_ignores, list_files
from arena.programs.house import languages
from arena.programs.manifest import expand
from tests.programs.inputs import find_bot
from tests.starters.conversation import RULES, adds_unknown_messages, conversation, turns_of
from tests.support import ROOT, arena, decode, encode, faults_of, needs, play, wait_until
from tests.web.server.serving import eventually, make_league, serving

pytestmark = [pytest.mark.xdist_group("starters"), needs("bwrap")]

HERE = ROOT / "tests" / "starters"
TOOLCHAINS = {
    "c": ("cc", "make", "pkg-config"),
    "cpp": ("c++", "make"),
    "go": ("go",),
    "java": ("java", "javac", "mvn"),
    "javascript": ("node", "npm"),
    "python": (),
    "rust": ("cargo",),
    "typescript": ("node", "npm"),
    "perl": ("perl",),
}
PROBES = {"c": "strategy.c", "go": "strategy.go", "java": "Strategy.java", "javascript": "strategy.js"}
PROBES |= {"cpp": "strategy.cpp", "typescript": "strategy.ts"}


def each_of(names):
    return pytest.mark.parametrize("language", [pytest.param(name, marks=needs(*TOOLCHAINS[name])) for name in names])


def has_msgpack_c():
    return any(subprocess.run(["pkg-config", name]).returncode == 0 for name in ("msgpack-c", "msgpack"))


def available(language):
    return all(map(shutil.which, TOOLCHAINS[language])) and (language != "c" or has_msgpack_c())


def build_in_the_sandbox(source):
    arena("run", source, "heavy", "--dry-run", "--sandbox", "--jobs", 1, timeout=900)


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    """Each starter is built once, from nothing, in the sandbox."""
    parent = tmp_path_factory.mktemp("with space")

    @functools.cache
    def build(language):
        if not available(language):
            pytest.skip("needs msgpack-c")
        if language == "perl":
            source = HERE / "perl" / "bot.pl"
        else:
            arena("new", language, source := parent / language)
        build_in_the_sandbox(source)
        return source

    return build


def talk(path, messages):
    """Its answers and its log."""
    version = find_bot(path, sandboxed=True).version
    lines = b"".join(map(encode, messages))
    done = subprocess.run(expand(version.run), cwd=version.built, input=lines, capture_output=True, timeout=60)
    assert done.returncode == 0, done.stderr.decode()
    return [decode(line) for line in done.stdout.split()], done.stderr.decode()


def test_every_starter_is_tested():
    assert {*languages(), "perl"} == set(TOOLCHAINS)


@each_of(TOOLCHAINS)
def test_it_passes_the_check(built, language):
    arena("check", built(language), "--sandbox")


@each_of(languages())
def test_git_ignores_all_that_the_build_makes(built, language):
    kit = ROOT / "bots" / "kits" / language
    copy = find_bot(built(language), sandboxed=True).version.built
    made = set(list_files(copy, git_ignores(copy))) - set(list_files(kit, git_ignores(kit)))
    assert made <= {"Cargo.lock"}  # Its author will want to commit that.


@each_of(TOOLCHAINS)
def test_it_sheds_pips_whatever_a_later_arena_adds(built, language):
    messages = conversation()
    answers, _ = talk(built(language), messages)
    assert answers[0] == {"type": "ready", "protocol": 1}
    for turn, answer in zip(turns_of(messages), answers[1:], strict=True):
        assert answer["id"] == turn["id"]
        assert answer["tile"] in turn["moves"]
        assert sum(answer["tile"]) == max(map(sum, turn["moves"]))
    assert talk(built(language), adds_unknown_messages(messages))[0] == answers


@each_of([*PROBES, "python"])
def test_its_dice_follow_the_seed_of_each_match(built, language):
    hello, start, *rest = conversation()
    tie = turns_of(rest)[0] | {"moves": [[6, 0], [5, 1], [4, 2], [3, 3]]}
    matches = [message for seed in (1, 4_000_000_000, 1) for message in (start | {"seed": seed}, *[tie] * 30)]
    answers, _ = talk(built(language), [hello, *matches])
    assert answers[1:31] == answers[61:] != answers[31:61]
    assert answers[1]["note"] == "sheds 6 pips"


@pytest.fixture
def field(built):
    """The tests above report any language that has to sit out."""
    paths = [built(language) for language in TOOLCHAINS if available(language)]
    return paths + [built("python")] * (4 - len(paths))


def test_they_play_a_tournament(field):
    matches = play(*field, "--deals", 1, "--jobs", 1, "--sandbox")
    assert len(matches) == len(field) * (len(field) - 1)
    assert not faults_of(matches)


def play_every_table(field, games):
    async def play_game(rules):
        with Supervisor() as supervisor:
            conditions = Conditions(rules, Limits())
            players = [Player(find_bot(path, sandboxed=True), conditions, supervisor) for path in field]
            for number, table in enumerate(combinations(players, rules.players)):
                referee = Referee(rules, Deal.from_seed("starters", number), table)
                await referee.play()
                assert referee.match.over
                assert not referee.faults
            assert [await player.stop() for player in players] == [0] * len(players)

    for rules in games:
        trio.run(play_game, rules)


def test_they_play_each_other_in_every_game(field):
    """Every table of a round robin, without its hundreds of launches. With teams, partners differ too."""
    games = [Rules(**seating, game=game, target=1) for seating in SEATINGS.values() for game in ("block", "draw")]
    games += [Rules(**club | {"target": 1}) for club in CLUB_GAMES.values()]
    # A supervisor kills every other child of its process.
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as elsewhere:
        elsewhere.submit(play_every_table, field, games).result()


@needs("make")
def test_the_c_starter_says_what_to_install(monkeypatch, tmp_path):
    monkeypatch.setenv("PKG_CONFIG_LIBDIR", str(tmp_path))
    monkeypatch.delenv("PKG_CONFIG_PATH", raising=False)
    arena("new", "c", "mine")
    assert "apt install libmsgpack-dev" in arena("run", "mine", "heavy", status=2).stderr


@pytest.fixture(scope="module")
def served(tmp_path_factory):
    make_league(folder := tmp_path_factory.mktemp("starters") / "contest")
    arena("submit", "heavy", "--league", folder, "--benchmark")
    with serving(folder) as server:
        yield server, server.visitor(arena("league", "key", folder, "--organiser").stdout.split()[-1])


@each_of(languages())
def test_it_is_downloaded_from_a_server_uploaded_and_rated(served, language):
    if not available(language):
        pytest.skip("needs msgpack-c")
    server, organiser = served
    entrant = server.join(language)
    number = entrant.upload(entrant.get(f"starters/{language}.zip").content, f"{language}-bot.zip").json()["id"]
    wait_until(
        lambda: entrant.json(f"api/submissions/{number}")["state"] not in ("queued", "checking") or time.sleep(1), 900
    )
    assert entrant.outcome(number)["state"] == "accepted", entrant.outcome(number)["report"]
    assert eventually(lambda: server.standings().get(language))["faults"] == 0
    assert re.search(r'<label for="code"><b>\S*[sS]trategy\.\w+</b>, from version 1', entrant.get("me").text)
    organiser.act(f"organiser/entrants/{len(organiser.json('api/marks'))}/withdraw")  # The ladder can then rest.


@each_of(PROBES)
def test_an_edited_strategy_is_told_the_whole_turn_and_may_print(built, language):
    """Each probe prints all that it is given. It takes the strategy's place for good, so this test comes last."""
    folder = built(language)
    shutil.copy(HERE / "probes" / PROBES[language], next(folder.rglob(PROBES[language])))
    build_in_the_sandbox(folder)
    turns = turns_of(conversation())
    assert {"play", "pass", "draw"} == {event["act"] for turn in turns for event in turn["events"]}
    answers, log = talk(folder, adds_unknown_messages(conversation()))
    assert answers[1:] == [{"type": "play", "id": turn["id"], "tile": turn["moves"][0]} for turn in turns]
    printed = [line for line in log.splitlines() if "double-six" in line]  # A JVM may add warnings.
    for turn, line in zip(turns, printed, strict=True):
        events = [[event.get(key, []) for key in ("seat", "act", "tile", "ends")] for event in turn["events"]]
        fields = [value for key, value in (turn | {"events": events}).items() if key not in ("type", "id")]
        assert re.findall(r"[\w-]+", line) == re.findall(r"[\w-]+", json.dumps([astuple(RULES), fields]))
