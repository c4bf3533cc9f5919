"""This module holds all that exists only to read or verify results of format 1, which the first release wrote."""

import math
from collections.abc import Sequence
from dataclasses import replace
from itertools import takewhile

import msgspec
import numpy as np

from arena.dominoes.exported import ExportedMatch, Mismatch
from arena.dominoes.records import BENCHED
from arena.results.ratings import fit_ratings
from arena.results.rounds import Round, fewest_tables, round_of
from arena.results.snapshot import Snapshot
from arena.results.standings import Leaderboard, rank_by_fit
from arena.results.totals import totals_of

# The leaderboard files of format 1 lack these keys.
LATER_KEYS = {"rating_method", "anchor", "champion", "bracket", "benchmark", "rated"}


def leaderboard_by_method_1(snapshot: Snapshot) -> Leaderboard:
    """Return the leaderboard by rating method 1.

    That method doesn't rate a match with a benched bot, and gives wins for a match that every side forfeited.
    """
    board, field, outcomes = snapshot.leaderboard(), snapshot.field, snapshot.counted()
    if not field:
        return replace(board, rating_method=1)
    names, sides = [snapshot.entries[bot].name for bot in field], outcomes.sides
    unbenched = outcomes.where(np.asarray((sides["fault"] != BENCHED).all(axis=1)))
    fit = fit_ratings(len(field), totals_of(unbenched).among(field))
    benchmarks = {row.bot for row in board.standings if row.benchmark}
    tables, everyone = snapshot.totals.among(field), np.ones(len(field), bool)
    standings, meetings = rank_by_fit(fit, everyone, tables, names, benchmarks, snapshot.info.anchor)

    firsts = np.bincount(sides["bot"][sides["rank"] == 1], minlength=len(snapshot.entries))
    wins = dict(zip(names, firsts[field].tolist(), strict=True))
    standings = [
        replace(row, wins=wins[row.bot], win_rate=float(np.round(wins[row.bot] / max(row.matches, 1), 4)))
        for row in standings
    ]
    return replace(board, standings=standings, head_to_head=meetings, rating_method=1)


def note_on_method_1(snapshot: Snapshot, board: Leaderboard, first_release: bool) -> str:
    said = (
        "leaderboard.json is checked by rating method 1, that of the first release, which doesn't rate benched matches."
    )
    then, now = ([(row.bot, row.rating) for row in each.standings] for each in (board, snapshot.leaderboard()))
    if then == now:
        return said
    if not first_release:
        raise Mismatch(
            "leaderboard.json is rated by method 1, though these results are from a release that rates by method 2."
        )
    return f"{said} Today's method gives other ratings, with {now[0][0]} on top."


def with_limits_and_seeds(match: ExportedMatch, rounds: Sequence[Round]) -> ExportedMatch:
    """Fill in the match's limits and seeds from the schedule, because a site of format 1 leaves them out."""
    if match.limits or not (round := round_of(rounds, match.match)):
        return match
    deal = round.deal(*round.locate(match.match)[:2])
    seeds = list(map(deal.bot_seed, range(match.rules.players))) if round.seed else None
    return msgspec.structs.replace(match, limits=round.limits, seeds=seeds)


def check_uncommitted_rounds(snapshot: Snapshot) -> None:
    """Check the tables of the rounds that have no commitment.

    Only the first release made such rounds, and its choice of tables can be worked out again.
    """
    met: set[frozenset[int]] = set()
    for round in takewhile(lambda round: not round.commitment, snapshot.rounds):
        plain = round.pairing == "round-robin" and round.rated and not round.shared_deals
        if not plain or (round.number > 1 and not snapshot.has_versions):
            raise Mismatch(f"Round {round.number} lacks a commitment, which every round of its kind has.")
        if round.afresh:
            met.clear()
        tables = {frozenset(round.field[place] for place in table) for table in round.tables}
        if not (_fills_league(round, tables, met) if snapshot.has_versions else _fills_tournament(round)):
            raise Mismatch(f"Round {round.number} doesn't have the tables that were due among its bots.")
        met |= tables


def _fills_league(round: Round, tables: set[frozenset[int]], met: set[frozenset[int]]) -> bool:
    """Say whether the round has every table that hasn't yet met.

    Bots that sat the round out come last in the field, and must have played before.
    """
    size = 1 + max(table[-1] for table in round.tables)
    playing, resting = set(round.field[:size]), set(round.field[size:])
    lacking = math.comb(size, round.sides) - sum(table <= playing for table in met)
    return tables.isdisjoint(met) and len(tables) == lacking and not resting.difference(*met)


def _fills_tournament(round: Round) -> bool:
    """Say whether the round has every table, or a gauntlet's, or the sample of either that --max-tables gives."""
    bots, sides, count = len(round.field), round.sides, len(round.tables)
    if count == math.comb(bots, sides):
        return True
    if count < fewest_tables(bots, sides):
        return False
    from arena.results.sampling import sample_tables

    gauntlets = set(round.tables[0]).intersection(*round.tables)
    return any(list(round.tables) == sample_tables(bots, sides, count, gauntlet) for gauntlet in (*gauntlets, None))
