"""These functions say in plain words what kind of competition this is, how far it has got and who is winning."""

from typing import NamedTuple

from arena.results.rounds import Round
from arena.text import counted, listed, ordinal
from arena.web.site.public_results import BotPage, PublicResults


class Status(NamedTuple):
    stage: str
    kind: str


def status(results: PublicResults) -> Status:
    account, complete, rounds = results.account, results.board.complete, results.snapshot.rounds
    if not account.goes_on:
        return Status(account.when_finished if complete else "In progress", account.title)
    if not (last := _last_round(results)):
        return Status("Open", account.title)
    return Status(f"{'After' if complete or rounds[-1].cancelled else 'Playing'} round {last.number:,}", account.title)


def headline(results: PublicResults) -> str:
    board, ranked, last = results.board, results.ranked, _last_round(results)
    if results.account.headline:
        return results.account.headline
    if board.bracket and last and last.stage:
        without = "The knockout has no winner." if board.disqualified else "The knockout has no winner yet."
        return f"{board.champion} won the knockout." if board.champion else without
    if not ranked:
        return "No entrant has been rated yet."
    first, *rest = ranked
    over = board.complete and not results.account.goes_on
    if level := [standing.bot for standing in rest if standing.rank == first.rank]:
        return f"{_listed([first.bot, *level], 'and')} {'finished' if over else 'are'} level in first place."
    if not rest:
        return f"{first.bot} is the only rated entrant."
    rivals = [standing.bot for standing in rest if standing.best_rank == 1]
    lead = f"{first.bot} {'won' if over else 'leads'}"
    if board.standings[0].benchmark:
        lead += " among the entrants"
    if first.worst_rank == 1:
        return f"{lead}, and its lead is settled: luck is unlikely to explain it."
    doubt = f"{_listed(rivals, 'or')} could be as strong" if rivals else "more matches could change it"
    return f"{lead}, but its lead isn't settled: {doubt}."


def place(results: PublicResults, entrant: BotPage) -> str:
    """Say where the entrant stands, in a few words."""
    standing = entrant.standing
    if entrant.entry.withdrawn:
        return "Disqualified" if entrant.entry.disqualified else "Withdrawn"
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
    left_out = [round for round in snapshot.rounds if round.cancelled or not round.rated]
    counting = snapshot.counting
    reasons = {
        "before the standings started over": any(
            not round.cancelled for round in snapshot.rounds[: max(0, started - 1)]
        ),
        "by other versions": not all(gone),
        "by entrants that were disqualified" if results.board.disqualified else "by entrants that withdrew": any(gone),
        "before a version started afresh": bool(counting.counts_from),
        "under other limits": not all(counting.has_todays(limits) for _, limits in counting.spans),
        "in a cancelled round": any(round.cancelled and snapshot.played(round) for round in left_out),
        "in a knockout": any(round.stage and not round.rated for round in left_out),
        "only to measure the pace": any(not round.stage and not round.rated for round in left_out),
    }
    return _listed([reason for reason, holds in reasons.items() if holds] or ["by other versions"], "or", len(reasons))


def _last_round(results: PublicResults) -> Round | None:
    return next((round for round in reversed(results.snapshot.rounds) if not round.cancelled), None)


def _listed(names: list[str], word: str, most: int = 2) -> str:
    if len(names) > most:
        names = [*names[: most - 1], counted(len(names) - most + 1, "other")]
    return listed(names, word)
