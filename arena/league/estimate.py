"""How long a league's next play would take, from its bots' measured speed."""

import numpy as np

from arena.league.folder import League, require_league
from arena.league.round_plans import (
    NOTHING_LACKING,
    knockout_field,
    lacking_round,
    require_a_table,
    round_model,
)
from arena.pairing.table_choice import PRECISION
from arena.ratings.scale import ELO, Floats
from arena.ratings.totals import totals_of
from arena.settings.tournament import Settings
from arena.text import counted, long_duration
from arena.tournaments.series import series_terms

_ARENA_SECONDS = 0.003  # The arena's own share of a match, roughly.
_MOVES_FOR_A_POINT = 1 / 3  # What a bot is asked in a match, for each point of the target.
_MATCHES_TO_SETTLE = 2 * (1.96 * 2 * ELO / PRECISION) ** 2  # For each bot, against even opponents.


def estimate_play(league: League, settings: Settings, afresh: bool, jobs: int) -> str:
    require_league(league.store)
    store, sides, terms = league.store, settings.rules.sides, series_terms(settings)
    rounds, ids = store.rounds(), list(league.current())
    matches: float
    seconds, measured = _seconds_for_a_match(league, settings)
    if rounds and not store.is_complete(last := rounds[-1]):
        ids = list(last.field)
        matches = sum(len(span) - store.matches.count(span) for span in last.due)
        what, seated = f"Round {last.number} is unfinished:", [ids[at] for table in last.tables for at in table]
        terms = None
    elif settings.pairing == "knockout":
        seated = ids = knockout_field(league, settings.top)
        what, matches = f"A knockout of {len(ids)}:", (len(ids) - 1) * settings.deals * sides
    elif settings.pairing == "adaptive":
        require_a_table(len(ids), sides, "it has")
        what, seated = f"Adaptive rounds among {len(ids)} bots: up to about", ids
        matches = round(_MATCHES_TO_SETTLE * len(ids) / sides, -2) if not (terms and terms.has_budget) else 10**12
    else:
        require_a_table(len(ids), sides, "it has")
        plan = lacking_round(settings, round_model(settings, ids, (), rounds), ids, rounds, afresh)
        if plan is None:
            return NOTHING_LACKING
        what, seated = (
            plan.describe_size().rpartition(", ")[0] + ",",
            [ids[at] for table in plan.tables for at in table],
        )
        matches = len(plan.matches)
    pace = (sides * float(np.mean(seconds[seated])) + _ARENA_SECONDS) / jobs
    if terms:
        matches = min(matches, terms.most_matches or matches, (terms.most_seconds or np.inf) / pace)
    lines = [f"{what} {counted(int(matches), 'match', 'matches')}."]
    lines.append(
        f"That would take about {long_duration(matches * pace)}, with {counted(jobs, 'match', 'matches')} at once."
    )
    if unmeasured := sum(not measured[bot] for bot in set(seated)):
        lines.append(
            f"{counted(unmeasured, 'bot')} with no match yet may be quicker: each is taken to use all its time."
        )
    return "\n".join(lines)


def _seconds_for_a_match(league: League, settings: Settings) -> tuple[Floats, list[bool]]:
    """By bot id: its thinking time in a match, and whether that is measured. A new version is like the last."""
    entries = league.store.entries()
    totals = totals_of(league.store.matches.outcomes(settings.rules.sides))
    played, ms = totals.by_bot(len(entries), totals.matches[:, None]), totals.by_bot(len(entries), totals.total_ms)
    by_name: dict[str, float] = {}
    seconds, measured = np.zeros(len(entries)), []
    at_most = settings.limits.move_ms / 1000 * settings.rules.target * _MOVES_FOR_A_POINT
    for bot, entry in enumerate(entries):
        if played[bot]:
            by_name[entry.bot.name] = ms[bot] / played[bot] / 1000
        seconds[bot] = by_name.get(entry.bot.name, at_most)
        measured.append(entry.bot.name in by_name)
    return seconds, measured
