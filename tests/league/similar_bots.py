"""An original bot, the ways in which a student might disguise it, and some other ideas."""

from tests.support import ROOT

TRACKER = (ROOT / "bots" / "tracker" / "bot.py").read_text()

ORIGINAL = '''\
"""Keeps its long suits open, and its heavy tiles for later."""

from arena.sdk import run

SUIT, DOUBLE, PIPS = 8, 5, -1


def worth(move, turn):
    suit = sum(move[1] in tile for tile in turn.hand)
    return SUIT * suit + DOUBLE * (move[0] == move[1]) + PIPS * sum(move)


def choose(turn):
    return max(turn.moves, key=lambda move: worth(move, turn))


run(choose)
'''
RENAMED = ORIGINAL.replace("worth", "value").replace("SUIT", "LENGTH").replace("Keeps", "<script>Holds")
NUDGED = ORIGINAL.replace("8, 5, -1", "8, 6, -1")
REFORMATTED = """\
import arena.sdk
arena.sdk.run(lambda t: max(t.moves, key=lambda m: 8*sum(m[1] in x for x in t.hand) + 5*(m[0]==m[1]) - m[0] - m[1]))
"""
IN_JAVASCRIPT = """\
export function choose(turn) {
  const worths = turn.moves.map(([a, b]) => 8 * turn.hand.filter((t) => t.includes(b)).length + 5 * (a === b) - a - b);
  return { move: turn.moves[worths.indexOf(Math.max(...worths))] };
}
"""


def playing(move, label=""):
    return f"import random, time\nfrom arena.sdk import run\nrun(lambda turn: {move})\n# {label}\n"
