"""arena play, as a person or a pipe would use it."""

import os
import pty
import re
import signal
import subprocess
from itertools import pairwise

import psutil
import pytest

from arena.dominoes import TILES, Deal, Match, Rules
from arena.dominoes.drawing import draw_hand, draw_line, menu, read_choice
from arena.dominoes.rules import PRESETS
from arena.dominoes.views import view_hand
from tests.support import FIRST_MOVE_BOT, arena, faulty_bot, running_arena, wait_until, write

FIRST_MOVES = "1\n" * 2000


def first_moves_match(rules, seed):
    match = Match(rules, Deal.from_seed(seed))
    while not match.over:
        hand = match.next_hand()
        while hand.moves:
            hand.play(hand.moves[0])
        match.score_hand()
    return match


def read_until(process, text):
    seen = ""
    while not seen.endswith(text):
        character = process.stdout.read(1)
        assert character, seen
        seen += character
    return seen


@pytest.mark.parametrize(
    ("preset", "game", "seat"), [("duel", "draw", 1), ("three", "draw", 2), ("four", "block", 3), ("teams", "block", 0)]
)
def test_it_tells_the_whole_match_and_hides_what_others_drew(preset, game, seat):
    flags = ["--preset", preset, "--rule", f"game={game}", "--seat", seat, "--seed", "told"]
    said = arena("play", write("first.py", FIRST_MOVE_BOT), *flags, input=FIRST_MOVES).stdout
    match = first_moves_match(Rules(**PRESETS[preset], game=game), "told")
    names = ["You", "first", "first-2", "first-3"][: match.rules.players]
    expected = []
    for event in (event for hand in match.hands for event in hand.events):
        visible = event.act == "play" or (event.act == "draw" and event.seat == seat)
        expected.append(
            (names[event.seat - seat], event.act, f"{max(event.tile)}-{min(event.tile)}" if visible else "")
        )
    told = re.findall(r"^(?!Your)(\S+) (?:ha\w+ no .*, and )?(lead|play|pass|draw)e?s? ?(\d-\d)?", said, re.M)
    assert [(name, act.replace("lead", "play"), tile) for name, act, tile in told] == expected
    assert set(re.findall(r"^(\S+) .*only move", said, re.M)) == {"You"}
    ending = said[said.index("the match.") :]
    assert [int(score) for score in re.findall(r"\s(\d+)[,.]", ending)] == match.scores
    assert max(map(len, said.splitlines())) <= 80


def test_a_mistyped_move_asks_again_and_costs_nothing():
    flags = ["play", "heavy", "--seed", "typos", "--rule", "target=1"]
    typos = "\n0\n99\n9-9\nsix\n²\n\x1b[2J\n"
    clumsy, careful = (arena(*flags, input=typed + FIRST_MOVES).stdout for typed in (typos, ""))
    assert clumsy.count("Type a number from 1") == 6
    assert "You don't hold 9-9." in clumsy
    assert "\x1b" not in clumsy
    assert re.split(r"\n\nYou (?:play|lead)", clumsy)[1:] == re.split(r"\n\nYou (?:play|lead)", careful)[1:] != []


def test_a_tile_may_be_typed_either_way_round():
    position = {"moves": [(5, 3), (5, 1), (3, 5)], "hand": [(6, 6), (5, 3), (5, 1)], "ends": (5, 3)}
    typed = {"2": (5, 1), "1-5": (5, 1), "[5|1]": (5, 1), "5 3": (5, 3), "3,5": (3, 5)}
    assert {text: read_choice(text, **position) for text in typed} == typed
    with pytest.raises(ValueError, match="6-6 doesn't fit: the ends are 5 and 3"):
        read_choice("6-6", **position)


def test_the_line_joins_up_and_everything_fits_the_screen():
    for hand in first_moves_match(Rules(game="draw", target=500), "line").hands:
        line = view_hand(hand.events).line
        assert all(left[1] == right[0] for left, right in pairwise(line))
        assert sorted([line[0][0], line[-1][1]]) == sorted(hand.ends)
    for drawing in (draw_line(TILES), draw_hand(TILES)):
        assert [tuple(map(int, tile)) for tile in re.findall(r"│(\d)│(\d)│", drawing)] == list(TILES)
    for drawing in (draw_line(TILES), draw_hand(TILES), menu(TILES, ()), menu(TILES, (6, 5))):
        assert max(map(len, drawing.splitlines())) <= 80


@pytest.mark.parametrize("typed", ["", "1", "1\nq\n1\n"])
def test_leaving_early_offers_the_same_tiles_again(typed):
    options = {"input": typed, "env": os.environ | {"PYTHONIOENCODING": "ascii"}}
    said = arena("play", **options).stdout
    assert "You left the match." in said
    assert "+-+-+" in said
    assert said.startswith(arena("play", "--seed", said.split()[-1], **options).stdout)


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP])
def test_bots_rest_while_the_person_thinks_and_die_on_a_signal(number):
    bot = write("parent.py", f"import subprocess\nsubprocess.Popen(['sleep', '600'])\n{FIRST_MOVE_BOT}")
    with running_arena("play", bot, stdin=subprocess.PIPE) as process:
        read_until(process, "\nYour ")
        family = psutil.Process(process.pid).children(recursive=True)
        bots = [member for member in family if member.cmdline() != process.args]
        assert len(bots) == 2
        wait_until(lambda: all(member.status() == psutil.STATUS_STOPPED for member in bots))
        process.send_signal(number)
        assert process.wait(30) == 130
        assert process.stderr.read() == "Interrupted.\n"
    assert not any(member.is_running() for member in family)


def test_a_terminal_waits_between_hands():
    keyboard, terminal = pty.openpty()
    with running_arena("play", "heavy", "--seed", "pause", stdin=terminal) as process:
        os.write(keyboard, b"1\n" * 8)
        assert "Score:" in read_until(process, "Press Enter for the next hand. ")
    os.close(keyboard)
    os.close(terminal)


def test_a_forfeit_is_explained():
    said = arena("play", faulty_bot("illegal"), "--seed", "error", input=FIRST_MOVES).stdout
    assert "illegal forfeits the match (illegal)." in said
    assert "You win the match." in said


def test_bots_are_built_first():
    write("mine/source.txt", FIRST_MOVE_BOT)
    write("mine/bot.toml", 'build = "cp source.txt bot.py"\nrun = "{python} bot.py"')
    assert "Order of play: You, mine." in arena("play", "mine", input="").stdout


@pytest.mark.parametrize(
    ("words", "advice"),
    [(["heavy", "random"], "--preset three"), (["--seat", "2"], "--seat"), (["mute=true"], "mute is broken")],
)
def test_bad_input_is_refused_before_the_deal(words, advice):
    done = arena("play", *words, input="", status=2)
    assert advice in done.stderr
    assert not done.stdout
