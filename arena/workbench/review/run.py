"""Reviewing one bot's matches."""

import shutil
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from itertools import chain, repeat
from pathlib import Path

import trio

from arena.errors import InputError, describe, ungrouped_errors
from arena.execution.pool import Pool
from arena.progress import MatchesPlayed, Notice, OnProgress, PlayEnded
from arena.records.decisions import Decision, decisions
from arena.records.exported import ExportedMatch
from arena.runtime.conditions import Conditions
from arena.settings.tournament import Settings
from arena.storage.results import FolderSource, ResultsSource
from arena.storage.reviews import SeatReview, save_review
from arena.tournaments.field import new_field
from arena.workbench.review.coach import AskCoach, Opinion, ReviewedSeat
from arena.workbench.review.sample import batches, sample_matches
from arena.workbench.review.summary import Summary, judge

_ASK_AGAIN_EVERY = 3  # Batches.


async def review(
    results: ResultsSource, bot: str, coach: str | None, most: int, settings: Settings, pool: Pool, report: OnProgress
) -> Summary:
    """`settings` holds the coach's limits. A folder of results keeps the review, for its replays."""
    matches = await trio.to_thread.run_sync(sample_matches, results, bot, most)
    asked = await trio.to_thread.run_sync(_decisions_by_match, matches, bot)
    if not any(asked.values()):
        raise InputError(f"{bot} made no decision in those matches, so there is nothing to review.")
    folder = results.store.folder if isinstance(results, FolderSource) else None
    settings = replace(settings, bots=(coach or _default_coach(report),), rules=matches[0].rules, out=folder)
    field = await new_field(settings, pool, report)
    job = partial(AskCoach, Conditions(settings.rules, settings.limits, field.sandbox), field.bots)
    summary, reviews = Summary(bot, field.bots[0].name, len(matches)), []
    for (match, seat), first, second in await _ask(job, batches(matches, bot), len(matches), pool, report):
        own = [decision for decision in asked[match.match] if decision.turn.seat == seat]
        again = chain(second, repeat(None))
        verdicts = [judge(match.match, *turn) for turn in zip(own, first, again, strict=False)]
        summary.add(verdicts)
        reviews.append((match, SeatReview(seat, summary.coach, [verdict.move for verdict in verdicts])))
    if folder:
        try:
            await trio.to_thread.run_sync(_save, folder, reviews)
        except OSError as error:
            report(Notice(f"The review can't be saved, so replays won't show it. {describe(error)}"))
    return summary


async def _ask(
    job: Callable[[list[ReviewedSeat], int], AskCoach],
    work: list[list[ReviewedSeat]],
    matches: int,
    pool: Pool,
    report: OnProgress,
) -> list[tuple[ReviewedSeat, list[Opinion], list[Opinion]]]:
    """Each seat with its opinions. Some are asked about again, to show the noise in the coach's values."""
    answered: list[tuple[ReviewedSeat, list[Opinion], list[Opinion]]] = []
    waiting, total = enumerate(work), sum(map(len, work))

    async def take_batches() -> None:
        for number, seats in waiting:
            first = await pool.run(job(seats, 1))
            second: list[list[Opinion]] = [[] for _ in seats]
            if number % _ASK_AGAIN_EVERY == 0 and any(opinion.values for opinions in first for opinion in opinions):
                second = await pool.run(job(seats, 2))
            answered.extend(zip(seats, first, second, strict=True))
            report(MatchesPlayed(matches * len(answered) // total, matches))

    report(MatchesPlayed(0, matches))
    try:
        with ungrouped_errors():
            async with trio.open_nursery() as nursery:
                for _ in range(max(1, pool.size)):
                    nursery.start_soon(take_batches)
    finally:
        report(PlayEnded())
    return sorted(answered, key=lambda answer: (answer[0].match.match, answer[0].seat))


def _decisions_by_match(matches: list[ExportedMatch], bot: str) -> dict[int, list[Decision]]:
    return {match.match: [one for one in decisions(match) if match.bots[one.turn.seat] == bot] for match in matches}


def _save(folder: Path, reviews: list[tuple[ExportedMatch, SeatReview]]) -> None:
    for match, seat_review in reviews:
        save_review(folder, match, seat_review)


def _default_coach(report: OnProgress) -> str:
    if shutil.which("cargo"):
        return "house:solver"
    report(Notice("solver needs cargo, so tracker coaches. It shows where it disagrees, but not what that costs."))
    return "house:tracker"
