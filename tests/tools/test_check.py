import sys
from pathlib import Path

import pytest

from tests.support import FAULTY_BOTS, FIRST_MOVE_BOT, arena, faulty_bot, write

ONE_GAME = ("--preset", "duel", "--move-time", "300ms", "--bank", 0, "--start-time", "1s")


def bare_bot(source):
    return write("mine.py", f"import sys\nsys.path.insert(0, {str(FAULTY_BOTS)!r})\nfrom wire import *\n{source}")


def marked(done, mark):
    return [line for line in done.stdout.splitlines() if line.startswith(mark)]


def test_a_good_bot_gets_a_tick_for_everything():
    done = arena("check", "random")
    assert len(marked(done, "✓")) == 20
    assert "✓ plays teams, draw" in done.stdout
    assert not marked(done, "!")
    assert not list(Path().iterdir())


@pytest.mark.parametrize(
    ("mistake", "diagnosis"),
    [
        ("unflushed", "isn't flushed"),
        ("json", "JSON"),
        ("raw", "raw msgpack"),
        ("wrapped", "wrapped at 76"),
        ("bytes", "list of byte values"),
        ("zeros", "zeros"),
        ("stuck", "stuck to the front"),
        ("strings", "strings"),
        ("reversed", "reversed"),
    ],
)
def test_each_beginners_mistake_is_named(mistake, diagnosis):
    assert diagnosis in marked(arena("check", faulty_bot("beginner", mistake), *ONE_GAME, status=1), "✗")[0]


def test_crlf_is_mended_in_a_script_and_named_in_a_command():
    write("mine", f"#!{sys.executable}\r\n{FIRST_MOVE_BOT}").chmod(0o755)
    arena("check", "mine", *ONE_GAME)
    assert "CRLF" in arena("check", "mine=./mine --quick", status=1).stdout


@pytest.mark.parametrize(
    ("source", "mark", "title"),
    [
        ("serve(on_other=lambda m: m['type'] == 'weather' and 1 / 0)", "✗", "ignores unknown keys"),
        ("serve(lambda t: send(answer(t)) if len(t) == 12 else 1 / 0)", "✗", "ignores unknown keys"),
        ("serve(); time.sleep(600)", "!", "exits at the end"),
        ("serve(on_other=lambda m: m['type'] == 'match_end' and sys.exit())", "!", "plays several matches"),
        ("import random; serve(lambda t: send(answer(t, tile=random.choice(t['moves']))))", "!", "makes the same"),
        ("before_each_move(lambda: put(b'hmm\\n'))", "!", "writes only messages"),
    ],
)
def test_one_flaw_gets_one_mark(source, mark, title):
    done = arena("check", bare_bot(source), "--preset", "duel", status=int(mark == "✗"))
    (line,) = marked(done, ("✗", "!"))
    assert line.startswith(f"{mark} {title}")


def test_a_bot_that_dies_between_matches_is_warned_since_play_forgives_it():
    done = arena("check", bare_bot("serve(on_other=lambda m: m['type'] == 'match_end' and 1 / 0)"), *ONE_GAME[:2])
    assert "died between matches" in marked(done, "!")[0]
    assert "ZeroDivisionError" in done.stdout


def test_a_bot_that_knows_only_one_game_fails_the_others():
    done = arena("check", bare_bot("serve(lambda t: send(answer(t)) if len(t['counts']) < 4 else 1 / 0)"), status=1)
    assert [line.split(":")[0] for line in marked(done, "✗")] == [
        f"✗ plays {preset}, {game}" for preset in ("four", "teams") for game in ("block", "draw")
    ]


def test_the_trace_shows_both_directions_and_the_log():
    source = "from arena.sdk import run\nrun(lambda turn: print('\\x1bhmm') or (turn.moves[0], 'why'))"
    trace = arena("check", write("mine.py", source), "--trace", "--preset", "duel").stdout
    expected = ('> {"type": "hello"', '< {"type": "ready", "protocol": 1}', '"note": "why"}', "  log: \\x1bhmm")
    assert all(text in trace for text in expected)


@pytest.mark.parametrize(
    "when",
    ["max(turn.scores) >= 50", "turn.scores[turn.seat] >= 60", "turn.scores[1 - turn.seat] >= 60"],
    ids=["late", "winning", "losing"],
)
@pytest.mark.parametrize("move", ["min(turn.moves, key=sum)", "max(turn.moves, key=sum)"])
def test_a_check_plays_to_the_real_target_won_and_lost(when, move):
    write("late.py", f"from arena.sdk import run\nrun(lambda turn: 1 // 0 if {when} else {move})\n")
    assert "ZeroDivisionError" in arena("check", "late.py", "--preset", "duel", status=1).stdout


def test_a_crash_is_shown_with_its_whole_traceback_and_log():
    source = "import random\nfrom arena.sdk import run\ndef choose(turn):\n    print('I hold', len(turn.hand))\n"
    write("mine.py", f"{source}    return random.choice([])\nrun(choose)\n")
    report = arena("check", "mine.py", "--preset", "duel", status=1).stdout
    assert "    I hold 7\n    Traceback (most recent call last):\n" in report
    assert 'mine.py", line 5, in choose\n' in report
    assert "IndexError: Cannot choose from an empty sequence\nThe end of its log" in report
    assert " | " not in report


def test_a_bot_that_thinks_by_the_clock_isnt_told_to_seed_its_dice():
    thinking = "def choose(turn):\n    until = time.monotonic() + 0.006\n    while time.monotonic() < until:\n"
    source = f"import random, time\nfrom arena.sdk import run\n{thinking}        best = random.choice(turn.moves)\n"
    write("mine.py", f"{source}    return random.choice(turn.moves)\nrun(choose)\n")
    (warning,) = marked(arena("check", "mine.py", "--preset", "duel"), "! makes the same moves")
    assert "thinks until the clock" in warning
    assert "seed its dice" not in warning


@pytest.mark.parametrize(("move", "advice"), [("input('move?')", "take out input()"), ("None", "returned nothing")])
def test_a_first_programs_mistakes_get_their_own_advice(move, advice):
    write("mine.py", f"from arena.sdk import run\nrun(lambda turn: {move})\n")
    assert advice in arena("check", "mine.py", *ONE_GAME, status=1).stdout


def test_a_bot_that_wrote_nothing_isnt_sent_to_its_log():
    quits = "import sys\nsys.stdin.readline()\nprint('gqR0eXBlpXJlYWR5qHByb3RvY29sAQ==', flush=True)\n"
    said = arena("check", write("quits.py", quits), status=1).stdout
    assert "(crash)" in said
    assert "end of its log" not in said
