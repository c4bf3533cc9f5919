"""A stranger's file is refused quickly, and in little memory, once it passes a limit."""

import contextlib
import gzip
import json
import os
import resource
from pathlib import Path

import pytest

from arena.dominoes import Rules
from arena.dominoes.drawing import match_as_text
from arena.dominoes.exported import json_line
from arena.dominoes.transcript import decisions
from arena.dominoes.views import view_match
from arena.errors import ArenaError, InputError
from arena.results.formatting import matches_as_table
from arena.results.outcomes import MatchFilter
from arena.results.readers import open_results
from arena.results.untrusted_files import LARGEST_FILE, LONGEST_LINE
from arena.results.verify import verify
from tests.results.sites import write_site
from tests.simulation import Character, field_of, tournament
from tests.support import arena

MIB = 2**20


def capped():
    resource.setrlimit(resource.RLIMIT_DATA, (400 * MIB, 400 * MIB))
    resource.setrlimit(resource.RLIMIT_CPU, (20, 20))


@pytest.fixture
def site():
    return write_site(tournament("out", field_of(2), Rules(target=10), deals=1))


@pytest.mark.parametrize(
    ("start", "piece", "pieces", "complaint"),
    [
        (b'{"hands":[', b"[]," * (MIB // 3), 36, "over the limit of 16 MiB"),
        (b'{"hands":[{"dealt":[', b"[]," * (MIB // 3), 15, "lists and objects"),
        (b"", b"\n" * MIB, 1000, "blank lines in a row"),
        (b"", b" " * MIB + b"\n", 1000, "250 times its size"),
    ],
    ids=["long line", "many lists", "blank lines", "padding"],
)
def test_a_small_gzip_of_a_great_deal(start, piece, pieces, complaint):
    Path("bomb.gz").write_bytes(gzip.compress(start) + gzip.compress(piece) * pieces)
    assert complaint in arena("verify", "bomb.gz", status=2, preexec_fn=capped).stderr


def test_the_longest_game_with_a_note_on_every_move_is_within_the_limits():
    talkers = [Character(name, note="n" * 200) for name in "abcd"]
    with open_results(tournament("out", talkers, Rules(players=4, target=1000, game="draw"), deals=1)) as results:
        line = json_line(results.match(0))
    assert 10 * len(line) < LONGEST_LINE
    assert 10 * (line.count(b"[") + line.count(b"{")) < LONGEST_LINE // 16


@pytest.mark.parametrize("name", ["schedule.json", "leaderboard.json", "leaderboard.csv"])
def test_a_huge_file_in_a_site(site, name):
    (site / name).touch()
    os.truncate(site / name, 100 * LARGEST_FILE)
    with pytest.raises(InputError, match=f"{name} is over the limit of 64 MiB"):
        verify(site)


def test_a_pipe_in_a_site_is_not_waited_for(site):
    (site / "matches.jsonl.gz").unlink()
    os.mkfifo(site / "matches.jsonl.gz")
    with pytest.raises(InputError, match="lacks its matches"):
        verify(site)


@pytest.mark.parametrize(
    ("change", "complaint"),
    [
        ({"field": list(range(30_000))}, "length <= 2000"),
        ({"deals": 2**39}, "Match 2 is missing"),
        ({"deals": 2**39, "tables": [[0, 1]] * 100_000, "pairing": "adaptive"}, "impossible number of deals"),
        ({"tables": [[]]}, "malformed"),
        ({"withdrawn": [5]}, "impossible"),
    ],
)
def test_a_schedule_that_asks_too_much(site, change, complaint):
    schedule = json.loads((site / "schedule.json").read_text())
    schedule["rounds"][0] |= change
    (site / "schedule.json").write_text(json.dumps(schedule))
    with pytest.raises(ArenaError, match=complaint):
        verify(site)


@pytest.mark.parametrize(
    "tie", [{"bots": ["a"]}, {"wins": []}, {"bots": ["a", "a"]}, {"stage": 10_000}], ids=lambda tie: str(*tie)
)
def test_a_bracket_that_could_not_be_drawn(site, tie):
    board = json.loads((site / "leaderboard.json").read_text())
    board["bracket"] = [{"stage": 1, "bots": ["a", "b"], "wins": [2, 0], "winner": "a"} | tie]
    (site / "leaderboard.json").write_text(json.dumps(board))
    with open_results(site) as results, pytest.raises(InputError, match="no knockout has its bracket"):
        results.leaderboard()


def slots(value):
    """Each key, and the first item of each list."""
    for key in list(value) if isinstance(value, dict) else range(len(value))[:1]:
        yield value, key
        if isinstance(value[key], dict | list):
            yield from slots(value[key])


def test_a_wild_value_anywhere_in_a_match_gives_a_message_or_an_answer(site):
    def draw(results):
        for found in results.matches():
            match_as_text(view_match(found))
            list(decisions(found))

    def listing(results):
        return list(matches_as_table(results.summaries(MatchFilter("bot-0", result="lost"))))

    match, refused = json.loads(gzip.decompress((site / "matches.jsonl.gz").read_bytes()).splitlines()[0]), set()
    for holder, key in list(slots(match)):
        honest = holder[key]
        for holder[key] in (-1, 10**400, [], None):
            Path("wild.jsonl").write_text(json.dumps(match))
            with open_results("wild.jsonl") as results:
                for read in (draw, listing):
                    with contextlib.suppress(ArenaError):
                        read(results)
            try:
                verify("wild.jsonl")
            except ArenaError:
                refused.add(key)
        holder[key] = honest
    assert refused >= match.keys()
