"""These functions say in plain words what kind of competition this is, how far it has got and who is winning."""

from typing import NamedTuple

from arena.text import counted, ordinal
from arena.web.site.public_results import BotPage, PublicResults


class Status(NamedTuple):
    stage: str
    kind: str


def status(results: PublicResults) -> Status:
    snapshot, board = results.snapshot, results.board
    rounds = [round for round in snapshot.rounds if not round.cancelled]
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


def is_final(results: PublicResults) -> bool:
    """Return whether a league's standings started over, and have had the same bots and pairing since."""
    rounds = results.counted_rounds
    if not results.snapshot.league or not rounds:
        return False
    earlier = any(round.number < rounds[0].number and not round.cancelled for round in results.snapshot.rounds)
    return earlier and all((round.field, round.pairing) == (rounds[0].field, rounds[0].pairing) for round in rounds)


def headline(results: PublicResults) -> str:
    board, ranked = results.board, results.ranked
    latest = [round for round in results.snapshot.rounds if not round.cancelled][-1:]
    if results.account.headline:
        return results.account.headline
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


def place(results: PublicResults, entrant: BotPage) -> str:
    """Say where the entrant stands, in a few words."""
    standing = entrant.standing
    if entrant.entry.withdrawn:
        return "Withdrawn"
    if standing is None or not standing.rated:
        return "Not yet rated"
    return "Benchmark" if standing.rank is None else f"{ordinal(standing.rank)} of {len(results.ranked)}"


def uncounted_reasons(results: PublicResults) -> str:
    """Say why the records hold matches that the standings leave out."""
    snapshot, rounds = results.snapshot, results.counted_rounds
    started = rounds[0].number if rounds else 0
    gone = [
        results.entrant_of(bot).entry.withdrawn
        for bot in results.history.spans.keys() - results.field
        if results.history.spans[bot][1] >= started
    ]
    started_over = any(round.number < started and not round.cancelled for round in snapshot.rounds)
    reasons = {
        "before the standings started over": started_over,
        "by other versions": not all(gone),
        "by entrants that withdrew": any(gone),
        "in a cancelled round": any(round.cancelled and snapshot.played(round) for round in snapshot.rounds),
        "in a knockout": any(round.stage and not round.rated for round in snapshot.rounds),
        "only to measure the pace": any(not round.stage and not round.rated for round in snapshot.rounds),
    }
    return _listed([reason for reason, holds in reasons.items() if holds] or ["by other versions"], "or", len(reasons))


def _listed(names: list[str], word: str, most: int = 2) -> str:
    if len(names) > most:
        names = [*names[: most - 1], counted(len(names) - most + 1, "other")]
    return f"{', '.join(names[:-1])} {word} {names[-1]}" if len(names) > 1 else names[0]
