"""`load_bracket` lays out the last knockout as its pages show it, stage by stage."""

from dataclasses import dataclass

import numpy as np

from arena.results.bracket import Tie, first_lineup, last_knockout, stage_count, stage_name
from arena.results.outcomes import Outcomes
from arena.text import counted
from arena.web.site.public_results import BotPage, PublicResults


@dataclass(frozen=True)
class Contender:
    entrant: BotPage
    seed: int
    wins: int | None = None  # This is None until the tie begins.
    won: bool = False


@dataclass(frozen=True)
class Slot:
    """A slot is a place in the bracket: a tie, a bye, or a tie still to come."""

    stage: str
    stem: str
    contenders: list[Contender | None]  # A contender is None while it is unknown. A bye has only one.
    matches: list[int]
    result: str = ""  # The result is empty until a tie begins.
    remark: str = ""  # The remark adds what the score doesn't say.
    deciding: int | None = None  # This is the number of the match that decided the tie.

    @property
    def winner(self) -> Contender | None:
        return next((contender for contender in self.contenders if contender and contender.won), None)


@dataclass(frozen=True)
class Bracket:
    stages: dict[str, list[Slot]]  # The stages are keyed by name. Without a knockout there are none.

    @property
    def ties(self) -> list[Slot]:
        """Return the ties that have begun."""
        return [slot for slots in self.stages.values() for slot in slots if slot.result]


def load_bracket(results: PublicResults) -> Bracket:
    rounds = last_knockout(results.snapshot.rounds)
    if not rounds:
        return Bracket({})
    entrants = list(map(results.entrant_of, rounds[0].field))
    ties = {(tie.stage, frozenset(tie.places)): tie for tie in results.snapshot.ties()}
    lineup, stages = first_lineup(len(entrants)), dict[str, list[Slot]]()
    for stage in range(1, stage_count(len(entrants)) + 1):
        name = stage_name(stage, len(entrants))
        slots = stages[name] = []
        for number, places in enumerate(zip(lineup[::2], lineup[1::2], strict=True), 1):
            stem = f"{stage}-{number}"
            known = [place for place in places if place is not None]
            if tie := ties.get((stage, frozenset(known))):
                slots.append(_tie_slot(results, name, stem, known, tie))
            elif stage == 1 and len(known) == 1:
                slots.append(Slot(name, stem, [Contender(entrants[known[0]], known[0] + 1, won=True)], []))
            else:
                waiting = [None if place is None else Contender(entrants[place], place + 1) for place in places]
                slots.append(Slot(name, stem, waiting, []))
        lineup = [slot.winner.seed - 1 if slot.winner else None for slot in slots]
    return Bracket(stages)


def _tie_slot(results: PublicResults, stage: str, stem: str, places: list[int], tie: Tie) -> Slot:
    played = results.snapshot.outcomes.within(tie.matches)
    contenders: list[Contender | None] = []
    for place in places:
        at = tie.places.index(place)
        contenders.append(Contender(results.entrant_of(tie.bots[at]), place + 1, tie.wins[at], tie.winner == place))
    matches = played.match.tolist()
    if tie.winner is None:
        progress = (
            f"It is still being played: {len(matches):,} of {counted(len(tie.matches), 'match', 'matches')} so far."
        )
        return Slot(stage, stem, contenders, matches, progress, "Being played")
    won = tie.places.index(tie.winner)
    winner, loser = (results.entrant_of(tie.bots[at]).name for at in (won, 1 - won))
    wins = f"{tie.wins[won]:,}–{tie.wins[1 - won]:,}"
    result = {
        "wins": f"{winner} wins {wins}.",
        "points": f"Level at {wins}, {winner} wins on points, {tie.points[won]:,} to {tie.points[1 - won]:,}.",
        "seed": f"Level at {wins} and on points, {winner} wins as the better seed.",
        "withdrawal": f"{winner} wins, because {loser} withdrew.",
    }[tie.decided_by]
    remark = "" if tie.decided_by == "wins" else f"Decided by {tie.decided_by}"
    return Slot(stage, stem, contenders, matches, result, remark, _deciding_match(played, tie, won))


def _deciding_match(played: Outcomes, tie: Tie, winner: int) -> int | None:
    """Return the win that put the winner out of the loser's reach. In a level tie, return its last win."""
    own, other = (played.sides[played.sides["bot"] == tie.bots[at]] for at in (winner, 1 - winner))
    wins, losses = ((side["rank"] == 1) & (side["fault"] == 0) for side in (own, other))
    if tie.decided_by == "withdrawal" or not wins.any():
        return None
    out_of_reach = wins & (wins.cumsum() - losses.cumsum() > np.arange(len(wins))[::-1])
    return int(played.match[out_of_reach][0] if out_of_reach.any() else played.match[wins][-1])
