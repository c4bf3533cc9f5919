"""Who is in a league's next round, and at which tables."""

import math
from collections.abc import Collection, Sequence
from dataclasses import replace

from arena.errors import InputError
from arena.league.folder import League
from arena.pairing.passes import table_depths
from arena.pairing.round import Round, counted_rounds, new_seed
from arena.pairing.tables import MOST_TABLES, Table, all_tables
from arena.settings.tournament import Settings
from arena.storage.leaderboard import load_leaderboard
from arena.text import counted

NOTHING_LACKING = (
    "Every table has been played with the current versions. "
    "For more matches, use --pairing adaptive with a budget, or start over with --all."
)


def round_model(settings: Settings, playing: Sequence[int], absent: Collection[int], rounds: Sequence[Round]) -> Round:
    """One that sits a round out keeps its place in the standings, from the matches that it has."""
    listed = {bot for plan in counted_rounds(rounds) if absent for bot in plan.field}
    field = (*playing, *sorted(listed.intersection(absent)))
    return Round("", field, (), 0, settings.limits, sandbox=settings.sandbox)


def every_table(field: Sequence[int], playing: Collection[int], sides: int, check_only: bool = False) -> list[Table]:
    if (count := math.comb(len(playing), sides)) > MOST_TABLES:
        raise InputError(f"{len(playing)} entrants make {count:,} tables, which is too many. Use --pairing adaptive.")
    places = [place for place, bot in enumerate(field) if bot in playing]
    return [] if check_only else [tuple(places[at] for at in table) for table in all_tables(len(places), sides)]


def lacking_round(
    settings: Settings, model: Round, playing: Collection[int], rounds: Sequence[Round], afresh: bool
) -> Round | None:
    """The tables that have had neither a plain round robin nor as many deals in other ways."""
    earlier = [] if afresh else counted_rounds(rounds)
    depths, met = table_depths(earlier), table_depths(plan for plan in earlier if plan.pairing == "round-robin")
    tables = {
        table: frozenset(model.field[at] for at in table)
        for table in every_table(model.field, playing, settings.rules.sides)
    }
    lacking = tuple(table for table, bots in tables.items() if bots not in met and depths[bots] < settings.deals)
    first_deal = rounds[-1].next_deal if rounds else 0
    plan = replace(model, seed=new_seed(), number=len(rounds) + 1, first_deal=first_deal, afresh=afresh)
    return replace(plan, tables=lacking, deals=settings.deals) if lacking else None


def knockout_field(league: League, top: int | None) -> list[int]:
    """The current versions, seeded by the standings. Benchmarks stay out, and entrants with no rating come last."""
    order = {row.bot: at for at, row in enumerate(load_leaderboard(league.store).standings) if row.rated}
    entrants = {bot: entry.bot.name for bot, entry in league.current().items() if not entry.benchmark}
    require_a_table(len(entrants), 2, "besides benchmarks it has")
    return sorted(entrants, key=lambda bot: order.get(entrants[bot], len(order)))[:top]


def require_a_table(entrants: int, sides: int, which: str) -> None:
    if entrants < sides:
        raise InputError(
            f"The league's game needs {sides} entrants, and {which} {counted(entrants, 'entrant')}. "
            "Add more with: arena submit SOURCE --league DIR"
        )
