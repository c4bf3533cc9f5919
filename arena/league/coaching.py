"""A league's coach is a benchmark that reviews a match for whoever played in it. Nobody else sees that review."""

import logging
from collections.abc import Sequence
from pathlib import Path

import trio

from arena.dominoes.exported import ExportedMatch
from arena.errors import InputError
from arena.league.folder import League
from arena.league.readiness import ready_versions
from arena.league.states import Conflict
from arena.play.pool import Pool
from arena.progress import ignore
from arena.results.reviews import REVIEWS, SeatReview, save_review
from arena.results.store import Entry
from arena.tools.review import review_seats

_COACHING = "coaching"
_REVIEWS_KEPT = 100
_log = logging.getLogger("arena.server")


def coach_of(league: League) -> tuple[int, Entry] | None:
    """Return the coach with its bot id, if the league has one."""
    named = ((bot, entry) for bot, entry in league.current().items() if entry.name == league.settings.coach)
    return next(((bot, entry) for bot, entry in named if entry.benchmark), None)


def own_reviews(league: League, holder: int, competition: int | None) -> Path:
    """Return the folder for one person's reviews of the ladder's matches, or of a competition's."""
    return league.folder / _COACHING / str(holder) / str(competition or "ladder")


async def ask_coach(league: League, match: ExportedMatch, seats: Sequence[int], pool: Pool) -> list[SeatReview]:
    if not (coach := await trio.to_thread.run_sync(coach_of, league)):
        raise Conflict("This league has no coach.")
    if (competition := (await trio.to_thread.run_sync(league.state)).under_way) and not competition.reason:
        raise Conflict(f"The workers are busy with {competition.title}, so ask the coach when that has ended.")
    field, broken = await ready_versions(league, dict([coach]), league.conditions(), pool, ignore)
    try:
        if broken:
            raise InputError(broken[coach[0]])
        return await review_seats(match, seats, field.bots[coach[0]], field.conditions, pool)
    except InputError as error:  # It may quote the coach's log.
        _log.error(error)
        raise Conflict("The coach failed, through no fault of yours. The server's log says why.") from None


def keep_reviews(folder: Path, match: ExportedMatch, reviews: Sequence[SeatReview]) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    for review in reviews:
        save_review(folder, match, review)
    for old in sorted((folder / REVIEWS).glob("*.json"), key=lambda path: path.stat().st_mtime)[:-_REVIEWS_KEPT]:
        old.unlink()
