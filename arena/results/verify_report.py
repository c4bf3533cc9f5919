"""This module tells a reader, in sentences, what was checked in some results and what else they should know."""

import math
from collections.abc import Iterator, Sequence

from arena.results.bracket import last_knockout, stage_count
from arena.results.numbered import ListedCompetition
from arena.results.rounds import Round
from arena.results.snapshot import Snapshot
from arena.results.store import current_entries
from arena.text import counted

_ROUNDS_LISTED = 5  # With more rounds than this, only the last is listed.
UNPROVABLE = (
    "Not checked, as no record can show it: that the bots chose these moves, took these times or truly faulted."
)


def replayed(count: int) -> str:
    return f"Replayed {_matches(count)}: every move, score and rank follows the rules."


def describe_checks(snapshot: Snapshot, seed_hashes: Sequence[str]) -> list[str]:
    return [
        replayed(len(snapshot.outcomes.match)),
        *_rounds(snapshot, seed_hashes),
        *_commitments(snapshot),
        *_knockout(snapshot),
        *(sentence for round in snapshot.rounds for sentence in _cuts(snapshot, round)),
        *_left_out(snapshot),
        *(f"History, {act.time}: {act.text}" for act in snapshot.history),
        UNPROVABLE,
    ]


def describe_unchecked(competition: ListedCompetition) -> str:
    title = competition.title
    if competition.state == "finished":
        return f"Not checked: {title}, " + (
            "whose files aren't here." if competition.revealed else "which isn't revealed."
        )
    if competition.state in ("waiting", "playing"):
        return f"Not checked: {title}, which is {competition.state}."
    ending = "failed" if competition.state == "failed" else "was cancelled"
    return f"{title.capitalize()} has no result, because it {ending}."


def _rounds(snapshot: Snapshot, seed_hashes: Sequence[str]) -> Iterator[str]:
    rounds = snapshot.rounds
    first = len(rounds) - 1 if len(rounds) > _ROUNDS_LISTED else 0
    if first:
        played = _matches(sum(map(snapshot.played, rounds[:first])))
        yield f"Rounds 1 to {first:,} have all that was due: {played}. Their deals come from their seeds."
    for round, digest in zip(rounds[first:], seed_hashes[first:], strict=True):
        deals = (
            "Its deals come from the seed" if round.seed else "Not checked: its deals, which come from a secret seed"
        )
        yield f"{_title(snapshot, round)} {_state(snapshot, round)}. {deals} with SHA-256 {digest}."
    if (ranked := snapshot.counted_rounds) and len(ranked) < len(rounds):
        yield f"The standings count {len(ranked):,} of the {len(rounds):,} rounds, from round {ranked[0].number}."
    if snapshot.more_to_come:
        yield "More rounds are to come."


def _state(snapshot: Snapshot, round: Round) -> str:
    played = snapshot.played(round)
    if not snapshot.is_complete(round):
        return f"is unfinished, so not checked for missing matches: {played:,} of {len(round.matches):,}"
    if played < len(round.matches):
        return f"ended early, with {played:,} of its {_matches(len(round.matches))}"
    possible = counted(math.comb(len(round.field), round.sides), "possible table")
    return f"is whole: {_matches(played)} at {len(set(round.tables)):,} of {possible}"


def _commitments(snapshot: Snapshot) -> Iterator[str]:
    if not snapshot.rounds:
        return
    first, last = snapshot.rounds[0], snapshot.rounds[-1]
    if last.commitment:
        yield (
            f"The commitments hold. The last, which binds every round's schedule, is {last.commitment}. "
            "Compare it with the last that was announced before play."
        )
    if bare := sum(not round.commitment for round in snapshot.rounds):
        which = "round 1" if bare == 1 else f"rounds 1 to {bare:,}"
        yield (
            f"Not checked, for want of a commitment made before play: that the bots, their files, the limits and the "
            f"number of deals of {which} are those that were planned. Compare the seeds' hashes with those announced."
        )
        if not snapshot.has_versions and len(first.tables) < math.comb(len(first.field), first.sides):
            yield "Not checked: that the tables it lacks were left out before play, by --gauntlet or --max-tables."
    yield "Not checked: that no later round was dropped, or that the names and the history are true and whole."
    if any(round.pairing == "adaptive" for round in snapshot.rounds):
        yield "Not checked: that the adaptive rounds' tables are those that the ratings would have chosen."
    if any(round.pairing == "everyday" for round in snapshot.rounds):
        yield "Not checked: how the everyday rounds were chosen. A server commits to each only once it is played."


def _knockout(snapshot: Snapshot) -> Iterator[str]:
    if stages := last_knockout(snapshot.rounds):
        total = counted(stage_count(len(stages[0].field)), "stage")
        yield f"The knockout has {len(stages)} of its {total}, which follow from its results. Not checked: its seeding."


def _cuts(snapshot: Snapshot, round: Round) -> Iterator[str]:
    """Yield a sentence for each way in which the round lacks matches in good order."""
    title = _title(snapshot, round)
    if round.cancelled:
        played = f"{snapshot.played(round):,} of its {_matches(len(round.matches))}"
        yield f"{title} was cancelled after {played}, and none of them counts."
    for bot in round.withdrawn:
        name = snapshot.entries[bot].name
        yield f"{name} was withdrawn or sat out during round {round.number}, so its tables there may lack matches."
    if round.planned_deals and round.planned_deals > round.deals:
        deals = f"{counted(round.deals, 'deal')}, of at most {round.planned_deals:,}"
        yield f"{title} stopped after {deals}. Not checked: that its test stopped it there, or its verdict."


def _left_out(snapshot: Snapshot) -> Iterator[str]:
    entries = snapshot.entries
    ranked = {entries[bot].name for bot in snapshot.field}
    withdrawn = {entry.name for entry in entries if entry.withdrawn}
    if disqualified := [entry.name for entry in entries if entry.disqualified]:
        yield f"Disqualified, and so not in the standings: {', '.join(disqualified)}."
    absent = [name for name in current_entries(entries) if name not in ranked and name not in disqualified]
    if names := [name for name in absent if name in withdrawn]:
        yield f"Withdrawn, and so not in the standings: {', '.join(names)}."
    if names := [name for name in current_entries(entries) if name in withdrawn and name in ranked]:
        yield f"Withdrawn once, and back in the standings: {', '.join(names)}."
    if (names := [name for name in absent if name not in withdrawn]) and not _tried_candidates(snapshot):
        yield f"Entered, but not in the last rated round, and so not in the standings: {', '.join(names)}."
    if names := [f"{entry.name} to version {entry.version}" for entry in entries if entry.restored]:
        yield f"Restored to an earlier version: {', '.join(names)}."
    if not all(snapshot.counting.has_todays(limits) for _, limits in snapshot.counting.spans):
        yield "The limits have changed, so the standings count only the deals that today's would have allowed."
    if names := [entries[bot].name for bot in snapshot.field if entries[bot].benchmark]:
        yield f"Benchmarks, which take no rank: {', '.join(names)}."
    if (anchor := snapshot.info.anchor) and anchor.bot in ranked:
        yield f"The ratings are anchored on {anchor.bot} at {anchor.rating:g}."
    elif anchor:
        yield f"The anchor, {anchor.bot}, isn't in the standings, so the ratings have a mean of 1500."


def _title(snapshot: Snapshot, round: Round) -> str:
    return f"Round {round.number}" if snapshot.has_versions or len(snapshot.rounds) > 1 else "The schedule"


def _tried_candidates(snapshot: Snapshot) -> bool:
    """Say whether the last round is on shared deals.

    Such rounds each try other candidates, so most bots are rightly out of the standings.
    """
    return any(round.shared_deals for round in snapshot.rounds[-1:])


def _matches(count: int) -> str:
    return counted(count, "match", "matches")
