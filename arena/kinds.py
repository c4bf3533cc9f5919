"""This module lists every kind of competition, for a caller that has only a folder of results."""

from arena.competitions.comparison import Comparison
from arena.competitions.competition import Competition
from arena.competitions.tournament import Tournament
from arena.competitions.tuning import Tuning
from arena.league.kinds import LEAGUE_KINDS
from arena.league.running import LeagueRun
from arena.league.trial import Trial
from arena.results.store import Store

KINDS: dict[str, type[Competition]] = {kind.kind: kind for kind in (Tournament, Comparison, Tuning, LeagueRun, Trial)}
KINDS |= LEAGUE_KINDS


def kind_of(store: Store) -> type[Competition]:
    with store.database.as_damage():
        return KINDS[store.info().kind]
