"""This package holds the game. It does no I/O and reads no clock.

The engine is tiles.py, rules.py, hand.py and match.py. A `Match` takes its shuffles from a `Deal` and gives out one
`Hand` at a time. The caller plays the hand's moves until it has none, and then has the match score it.

messages.py writes the protocol's lines to a bot, and answers.py reads the bot's answers. limits.py and faults.py say
what a bot may use, and what it can do wrong.

A finished match is stored as records.py packs it, and published as exported.py shapes it. replay.py plays it again on
the engine, to check it and to feed transcript.py and views.py. drawing.py turns views into text, screens.py turns them
into a browser's game, and wording.py puts the rules into words.

guess.py deals the hidden tiles for a bot that searches, and luck.py measures the luck of a deal. observation.py and
environment.py are for training. docs/python.md lists the public names and attributes.
"""

from arena.dominoes.guess import guess_hand
from arena.dominoes.hand import Hand, IllegalMove
from arena.dominoes.match import Deal, Match
from arena.dominoes.rules import Result, Rules
from arena.dominoes.tiles import Event, Move, Tile

TILES = Rules().tile_set.tiles

__all__ = ["TILES", "Deal", "Event", "Hand", "IllegalMove", "Match", "Move", "Result", "Rules", "Tile", "guess_hand"]
