"""Every table plays the same number of deals, whatever the results."""

from arena.pairing.interface import Pairing
from arena.pairing.round import Round


class RoundRobin(Pairing):
    def __init__(self, plan: Round) -> None:
        self._rounds = iter([plan])

    def next_round(self) -> Round | None:
        return next(self._rounds, None)
