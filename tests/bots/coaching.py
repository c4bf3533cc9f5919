"""Showing that a review means something."""

import json
from pathlib import Path

from arena.results.readers import open_results
from arena.results.reviews import read_review
from tests.support import arena, exported, write

# It plays as `solver` does, except that now and then it makes the move which solver likes least, and notes the cost.
_BLUNDERER = """import base64, random, subprocess, sys, msgpack
solver = subprocess.Popen([{program!r}], stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0)
for line in sys.stdin.buffer:
    message = msgpack.unpackb(base64.b64decode(line))
    solver.stdin.write(line)
    if message["type"] == "match":
        random.seed(message["seed"])
    if message["type"] in ("hello", "turn"):
        answer = msgpack.unpackb(base64.b64decode(solver.stdout.readline()))
        values = answer.get("values")
        if values and max(values) - min(values) > 0.06 and random.random() < 0.3:
            answer |= {{"tile": message["moves"][values.index(min(values))], "note": "blunder"}}
        print(base64.b64encode(msgpack.packb(answer)).decode(), flush=True)
"""


def reviewed(folder, bot, coach):
    return json.loads(arena("review", folder, bot, "--coach", coach, "--format", "json").stdout)


def blunderer(program):
    return write("blunderer.py", _BLUNDERER.format(program=str(program)))


def planted_blunders(folder):
    return {
        (match["match"], hand_number, move)
        for match in exported(folder)
        for hand_number, hand in enumerate(match["hands"], 1)
        for move, event in enumerate(hand["events"], 1)
        if event.get("note") == "blunder"
    }


def marked_mistakes(folder):
    with open_results(folder) as results:
        seats = [(match.match, seat) for match in results.matches() for seat in read_review(Path(folder), match)]
    return {(match, move.hand + 1, move.event + 1) for match, seat in seats for move in seat.moves if move.mistake}
