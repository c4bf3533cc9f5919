from dataclasses import replace

import numpy as np
import pytest

from arena.competitions.pairing import Knockout, RoundSetup, Terms
from arena.dominoes import Rules
from arena.dominoes.limits import Limits
from arena.dominoes.records import Record, pack_side
from arena.results.bracket import knockout_ties
from arena.results.outcomes import outcomes_of
from arena.results.snapshot import Snapshot
from arena.results.store import CompetitionInfo


def play(entrants, score_of, **terms):
    """`score_of` gives a bot's score in a match, from its id and its side."""
    pairing = Knockout(Terms("knockout", "s", **terms), RoundSetup(tuple(range(entrants)), 2, Limits()))
    so_far, records = Snapshot.before_play(CompetitionInfo("tournament", "Cup", Rules())), []
    while round := pairing.next_round(so_far):
        for match in round.matches:
            bots = round.seating(*round.locate(match))
            scores = [score_of(bot, side) for side, bot in enumerate(bots)]
            sides = (
                pack_side(bot, score, 1 + (score < max(scores)), None, [])
                for bot, score in zip(bots, scores, strict=True)
            )
            records.append(Record(match, b"".join(sides), b"", ()))
        so_far = replace(so_far, rounds=[*so_far.rounds, round], outcomes=outcomes_of([records], 2))
    return pairing.rounds, knockout_ties(pairing.rounds, outcomes_of([records], 2))


@pytest.mark.parametrize("entrants", [2, 3, 5, 8, 13])
def test_the_best_seeds_get_the_byes_and_meet_last(entrants):
    rounds, ties = play(entrants, lambda bot, side: 100 - bot, deals=2)
    first = {bot for tie in ties if tie.stage == 1 for bot in tie.bots}
    assert len(ties) == entrants - 1
    assert first == set(range(2 ** len(rounds) - entrants, entrants))
    assert (ties[-1].bots, ties[-1].wins, ties[-1].winner) == ((0, 1), (4, 0), 0)
    assert len({round.seed for round in rounds} - {"s"}) == len(rounds)


@pytest.mark.parametrize(("points_for_a_loss", "winner", "rule"), [(10, 3, "points"), (0, 0, "seed")])
def test_a_level_tie_goes_to_points_and_then_to_the_better_seed(points_for_a_loss, winner, rule):
    _, ties = play(4, lambda bot, side: 100 if side else points_for_a_loss * bot, deals=3)
    assert (ties[-1].wins, ties[-1].winner, ties[-1].decided_by) == ((3, 3), winner, rule)


def test_a_budget_is_shared_among_the_ties():
    _, ties = play(6, lambda bot, side: bot, most_matches=109)
    assert np.array([len(tie.matches) for tie in ties]).tolist() == [20, 20, 22, 22, 24]
