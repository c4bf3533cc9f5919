"""Putting chosen positions to a bot's real process."""

import subprocess
import sys

from arena.dominoes.limits import Limits
from arena.dominoes.messages import hello_line, match_line, turn_line
from tests.support import ROOT, decode, encode

TRACKER = [sys.executable, ROOT / "bots/tracker/bot.py"]


def opening(rules):
    return [decode(hello_line(rules, Limits())), decode(match_line(0, 1))]


def turn_of(hand, scores=None):
    return decode(turn_line(1, hand, scores or [0] * hand.rules.sides, 1000, 0))


def answers(command, messages):
    done = subprocess.run(command, input=b"".join(map(encode, messages)), capture_output=True, timeout=120)
    assert done.returncode == 0, done.stderr
    return [decode(line) for line in done.stdout.split()]


def choices(command, rules, turns):
    return [tuple(answer["tile"]) for answer in answers(command, [*opening(rules), *turns])[1:]]
