"""Checks on the schedule itself: its shape, its commitments, and that its tables were the due ones."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import groupby, takewhile

from arena.dominoes import Rules
from arena.pairing import bracket
from arena.pairing.commitment import commitment_of
from arena.pairing.round import Round
from arena.pairing.tables import fewest_tables
from arena.records.exported import Mismatch
from arena.storage.entries import Entry
from arena.storage.snapshot import Snapshot

_PAIRINGS = ("round-robin", "pass", "adaptive", "knockout")


def check_rounds(rules: Rules, entries: Sequence[Entry], rounds: Sequence[Round]) -> None:
    """All that the other checks take for granted."""
    next_deal = 0
    for number, plan in enumerate(rounds, 1):
        title = f"The schedule of round {plan.number}"
        if plan.number != number:
            raise Mismatch(f"Round {number} is missing from the schedule, which has round {plan.number} there.")
        if not _is_possible(rules, entries, plan):
            raise Mismatch(f"{title} has a bot or a table that is repeated or impossible.")
        if plan.first_deal != next_deal:
            problem = "overlaps the round before" if plan.first_deal < next_deal else "leaves out deals before it"
            raise Mismatch(f"{title} {problem}.")
        if plan.matches.stop >= 2**53 or (plan.planned_deals or plan.deals) < plan.deals:
            raise Mismatch(f"{title} has an impossible number of deals.")
        if plan.pairing not in _PAIRINGS or (plan.stage and plan.pairing != "knockout"):
            raise Mismatch(f"{title} has an impossible pairing: {plan.pairing!r:.40} at stage {plan.stage}.")
        next_deal = plan.next_deal


def _is_possible(rules: Rules, entries: Sequence[Entry], plan: Round) -> bool:
    places = range(len(plan.field))
    names = {entries[bot].bot.name for bot in plan.field if bot in range(len(entries))}
    tables = [table for table, _ in groupby(plan.tables)] if plan.pairing == "adaptive" else plan.tables
    return (
        len(names) == len(places)
        and all(bot in range(len(entries)) for bot in plan.withdrawn)
        and len(set(tables)) == len(tables)
        and all(len(t) == rules.sides and list(t) == sorted({at for at in t if at in places}) for t in tables)
    )


def check_commitments(snapshot: Snapshot, seed_hashes: Sequence[str], ids: Sequence[int]) -> None:
    """`ids` gives the id that each of the snapshot's bots was committed under."""
    if list(ids) != sorted(set(ids)):
        raise Mismatch("The schedule's bots have ids that are repeated or out of order.")
    file_hashes = [""] * (max(ids, default=0) + 1)
    for number, entry in zip(ids, snapshot.entries, strict=True):
        file_hashes[number] = entry.sha256
    before: tuple[str, Round] | None = None
    for listed, seed_sha256 in zip(snapshot.rounds, seed_hashes, strict=True):
        field, withdrawn = (tuple(ids[bot] for bot in bots) for bots in (listed.field, listed.withdrawn))
        plan = replace(listed, field=field, withdrawn=withdrawn)
        due = commitment_of(plan, seed_sha256, snapshot.info.rules, file_hashes, before)
        if plan.commitment and plan.commitment != due:
            raise Mismatch(f"Round {plan.number} doesn't fit its commitment: it, or a round before it, was changed.")
        if not plan.commitment and before and before[1].commitment:
            raise Mismatch(f"Round {plan.number} lacks a commitment, though the round before it has one.")
        before = due, plan


def check_uncommitted_rounds(snapshot: Snapshot) -> None:
    """Only the first release made rounds with no commitment, and its choice of tables can be worked out again."""
    met: set[frozenset[int]] = set()
    for plan in takewhile(lambda plan: not plan.commitment, snapshot.rounds):
        plain = plan.pairing == "round-robin" and plan.rated and not plan.shared_deals
        if not plain or (plan.number > 1 and not snapshot.league):
            raise Mismatch(f"Round {plan.number} lacks a commitment, which every round of its kind has.")
        if plan.afresh:
            met.clear()
        tables = {frozenset(plan.field[place] for place in table) for table in plan.tables}
        if not (_fills_league(plan, tables, met) if snapshot.league else _fills_tournament(plan)):
            raise Mismatch(f"Round {plan.number} doesn't have the tables that were due among its bots.")
        met |= tables


def _fills_league(plan: Round, tables: set[frozenset[int]], met: set[frozenset[int]]) -> bool:
    """It has every table not yet met. Bots that sat it out come last in the field, and have played before."""
    size = 1 + max(table[-1] for table in plan.tables)
    playing, resting = set(plan.field[:size]), set(plan.field[size:])
    lacking = math.comb(size, plan.sides) - sum(table <= playing for table in met)
    return tables.isdisjoint(met) and len(tables) == lacking and not resting.difference(*met)


def _fills_tournament(plan: Round) -> bool:
    """It has every table, or those of a gauntlet, or the sample of either that --max-tables gives."""
    bots, sides, count = len(plan.field), plan.sides, len(plan.tables)
    if count == math.comb(bots, sides):
        return True
    if count < fewest_tables(bots, sides):
        return False
    from arena.pairing.sampling import sample_tables  # It is slow to import.

    gauntlets = set(plan.tables[0]).intersection(*plan.tables)
    return any(list(plan.tables) == sample_tables(bots, sides, count, gauntlet) for gauntlet in (*gauntlets, None))


def check_knockouts(snapshot: Snapshot) -> None:
    """Each stage has the ties that the stage before it gave."""
    for stages in _knockouts(snapshot.rounds):
        lineup, before = bracket.first_lineup(len(stages[0].field)), None
        for stage, plan in enumerate(stages, 1):
            follows = before is None or (plan.field == before.field and not before.cancelled)
            if plan.stage != stage or not follows or len(lineup) < 2 or plan.tables != bracket.tables_of(lineup):
                raise Mismatch(f"Round {plan.number} isn't the stage of the knockout that the results before it give.")
            if plan is not stages[-1]:
                lineup, before = bracket.next_lineup(lineup, bracket.ties_of(plan, snapshot.outcomes)), plan


def _knockouts(rounds: Sequence[Round]) -> Iterator[list[Round]]:
    stages: list[Round] = []
    for plan in rounds:
        if plan.stage == 1 and stages:
            yield stages
            stages = []
        if plan.stage:
            stages.append(plan)
    if stages:
        yield stages
