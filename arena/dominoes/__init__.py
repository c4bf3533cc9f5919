"""The rules engine: no I/O and no clock. docs/python.md lists the public names and attributes."""

from arena.dominoes.deal import Deal
from arena.dominoes.events import Event
from arena.dominoes.guess import guess_hand
from arena.dominoes.hand import Hand, IllegalMove
from arena.dominoes.match import Match
from arena.dominoes.rules import Rules
from arena.dominoes.scoring import Result
from arena.dominoes.tiles import TILES, Move, Tile

__all__ = ["TILES", "Deal", "Event", "Hand", "IllegalMove", "Match", "Move", "Result", "Rules", "Tile", "guess_hand"]
