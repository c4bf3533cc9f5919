"""What kind of event it is, how far it has got and who is winning, in plain words."""

from typing import NamedTuple

from arena.ratings.sequential_test import ComparisonResult
from arena.render.site.entrants import Entrant
from arena.render.site.results import Results
from arena.render.wording import ordinal
from arena.text import counted


class Status(NamedTuple):
    stage: str
    kind: str


def status(results: Results) -> Status:
    snapshot, board = results.snapshot, results.board
    rounds = [plan for plan in snapshot.rounds if not plan.cancelled]
    if not snapshot.league:
        kind = "Knockout" if board.bracket else snapshot.info.kind.capitalize()
        return Status("Finished" if board.complete else "In progress", kind)
    if not rounds:
        return Status("Open", "League")
    over = board.complete or snapshot.rounds[-1].cancelled
    if rounds[-1].stage and board.bracket:
        return Status("Knockout result" if board.champion else "Playing the knockout", "League")
    if is_final(results):
        return Status("Final standings" if over else "Playing the final", "League")
    return Status(f"{'After' if over else 'Playing'} round {rounds[-1].number:,}", "League")


def is_final(results: Results) -> bool:
    """Whether a league's standings started over, and have had the same bots and pairing since."""
    rounds = results.counted_rounds
    if not results.snapshot.league or not rounds:
        return False
    earlier = any(plan.number < rounds[0].number and not plan.cancelled for plan in results.snapshot.rounds)
    return earlier and all((plan.field, plan.pairing) == (rounds[0].field, rounds[0].pairing) for plan in rounds)


def headline(results: Results) -> str:
    board, ranked = results.board, results.ranked
    latest = [plan for plan in results.snapshot.rounds if not plan.cancelled][-1:]
    if results.comparison:
        new, old = (entry.bot.name for entry in results.snapshot.entries[:2])  # Any others are copies.
        return _verdict(results.comparison, new, old)
    if results.snapshot.info.kind == "comparison":
        return "The comparison has no verdict yet."
    if board.bracket and latest[0].stage:
        return f"{board.champion} won the knockout." if board.champion else "The knockout has no winner yet."
    if not ranked:
        return "No entrant has been rated yet."
    first, *rest = ranked
    over = board.complete and (not results.snapshot.league or is_final(results))
    if level := [standing.bot for standing in rest if standing.rank == first.rank]:
        return f"{_listed([first.bot, *level], 'and')} {'finished' if over else 'are'} level in first place."
    if not rest:
        return f"{first.bot} is the only rated entrant."
    rivals = [standing.bot for standing in rest if standing.best_rank == 1]
    lead = f"{first.bot} {'won' if over else 'leads'}"
    if first.worst_rank == 1:
        return f"{lead}, and its lead is settled: luck is unlikely to explain it."
    doubt = f"{_listed(rivals, 'or')} could be as strong" if rivals else "more matches could change it"
    return f"{lead}, but its lead isn't settled: {doubt}."


def place(results: Results, entrant: Entrant) -> str:
    """Where it stands, in a few words."""
    standing = entrant.standing
    if entrant.entry.withdrawn:
        return "Withdrawn"
    if standing is None or not standing.rated:
        return "Not yet rated"
    return "Benchmark" if standing.rank is None else f"{ordinal(standing.rank)} of {len(results.ranked)}"


def uncounted_reasons(results: Results) -> str:
    """Why the records hold matches that the standings leave out."""
    snapshot, rounds = results.snapshot, results.counted_rounds
    started = rounds[0].number if rounds else 0
    gone = [
        results.entrant_of(bot).entry.withdrawn
        for bot in results.history.spans.keys() - results.field
        if results.history.spans[bot][1] >= started
    ]
    reasons = {
        "before the standings started over": any(p.number < started and not p.cancelled for p in snapshot.rounds),
        "by other versions": not all(gone),
        "by entrants that withdrew": any(gone),
        "in a cancelled round": any(plan.cancelled and snapshot.played(plan) for plan in snapshot.rounds),
        "in a knockout": any(plan.stage and not plan.rated for plan in snapshot.rounds),
        "only to measure the pace": any(not plan.stage and not plan.rated for plan in snapshot.rounds),
    }
    return _listed([reason for reason, holds in reasons.items() if holds] or ["by other versions"], "or", len(reasons))


def _verdict(result: ComparisonResult, new: str, old: str) -> str:
    deals = counted(result.deals, "deal")
    if result.reason == "identical":
        return f"Not better: {new} and {old} made the same moves in all {deals}."
    if result.verdict == "undecided":
        cause = "forfeits would decide it" if result.reason == "faults" else f"{deals} didn't settle it"
        return f"Undecided between {new} and {old}: {cause}."
    gain = f"gains less than {result.elo1:g} Elo on {old}, if anything"
    if result.verdict == "better":
        gain = f"gains more than {result.elo0:g} Elo on {old}" if result.elo0 else f"is stronger than {old}"
    return f"{result.verdict.capitalize()}: {new} {gain}."


def _listed(names: list[str], word: str, most: int = 2) -> str:
    if len(names) > most:
        names = [*names[: most - 1], counted(len(names) - most + 1, "other")]
    return f"{', '.join(names[:-1])} {word} {names[-1]}" if names[1:] else names[0]
