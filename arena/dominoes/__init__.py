"""The rules engine: no I/O and no clock. docs/python.md lists the public names and attributes."""

from arena.dominoes.guess import guess_hand
from arena.dominoes.hand import Hand, IllegalMove
from arena.dominoes.match import Deal, Match
from arena.dominoes.rules import Result, Rules
from arena.dominoes.tiles import TILES, Event, Move, Tile

__all__ = ["TILES", "Deal", "Event", "Hand", "IllegalMove", "Match", "Move", "Result", "Rules", "Tile", "guess_hand"]
