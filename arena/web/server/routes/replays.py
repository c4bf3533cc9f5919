"""These routes add what only a match's own players may see: a trial's replays, logs, and the coach's review."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from arena.dominoes.exported import ExportedMatch
from arena.dominoes.views import view_match
from arena.league.checks import kept_results
from arena.league.coaching import ask_coach, coach_of, keep_reviews, own_reviews
from arena.league.submissions import Submission
from arena.league.trial import TRIED, matches_that_were
from arena.results.export import Exporter
from arena.results.reviews import SeatReview, read_review
from arena.results.store import Store
from arena.web.server import answers, visitors
from arena.web.server.context import contest_of, context_of
from arena.web.server.refusals import Refusal
from arena.web.server.routes.matches import OwnSeat, public_match, read_seat, seats_held
from arena.web.server.routes.submissions import find_submission
from arena.web.site.public_results import PublicResults
from arena.web.site.replays import replay_values


class _OwnMatch(NamedTuple):
    record: ExportedMatch
    seats: list[OwnSeat]
    reviews_folder: Path


async def own_view(request: Request, results: PublicResults, match: int) -> dict[str, object]:
    """Return what the replay of a public match shows this visitor alone, which is nothing unless it held a seat."""
    if (who := await visitors.holder(request)) is None:
        return {}
    own = await context_of(request).in_thread(_own_public_match, request, results, who, match)
    return await _private_values(request, own) if own.seats else {}


async def review_public_match(request: Request) -> Response:
    (results, match), who = await public_match(request), await visitors.require_holder(request)
    await _review(request, await context_of(request).in_thread(_own_public_match, request, results, who, match))
    return answers.redirect(request, answers.address_of(request).removesuffix("/review") + ".html")


async def trial_replay(request: Request) -> Response:
    context, trial = context_of(request), await find_submission(request)
    own, losses = await context.in_thread(_trial_match, request, trial)
    private, match = await _private_values(request, own), own.record.match
    view = await context.in_thread(view_match, own.record, own.record.bots)
    shown = await context.in_thread(lambda: replay_values(view, read_review(own.reviews_folder, own.record)))
    next_loss = next((lost for lost in losses if lost > match), None)
    return await answers.page(request, "trial_replay.html", trial=trial, next_loss=next_loss, **shown, **private)


async def review_trial_match(request: Request) -> Response:
    own, _ = await context_of(request).in_thread(_trial_match, request, await find_submission(request))
    await _review(request, own)
    return answers.redirect(request, answers.address_of(request).removesuffix("/review"))


def _own_public_match(request: Request, results: PublicResults, who: int, match: int) -> _OwnMatch:
    context, store = context_of(request), results.store
    seats = [read_seat(context, store, match, seat) for seat in seats_held(context, results, who, match)]
    folder = own_reviews(contest_of(request).league, who, results.snapshot.info.number)
    return _OwnMatch(results.exporter.export(store.matches.record(match)), seats, folder)


def _trial_match(request: Request, trial: Submission) -> tuple[_OwnMatch, list[int]]:
    """Return the match that the address names, and the numbers of those that the tried bot lost."""
    match, folder = answers.number_in_path(request, "match"), kept_results(contest_of(request).league, trial.id)
    if not trial.score or match >= trial.score.matches or not folder.is_dir():
        raise Refusal(404, "There is no such match, or the trial is too old for its matches to be kept.")
    with Store.open(folder) as store:
        outcomes, rules = (
            store.matches.outcomes(store.info().rules.sides, range(trial.score.matches)),
            store.info().rules,
        )
        if match >= len(outcomes.match):
            raise Refusal(404, "The trial has started again, and hasn't yet reached that match.")
        held = [seat for seat in range(rules.players) if outcomes.sides["bot"][match, rules.side_of(seat)] == TRIED]
        record = Exporter.of(store, public=True).export(store.matches.record(match))
        seats = [read_seat(context_of(request), store, match, seat) for seat in held]
    return _OwnMatch(record, seats, folder), matches_that_were("lost", outcomes)


async def _private_values(request: Request, own: _OwnMatch) -> dict[str, object]:
    context = context_of(request)
    reviews = await context.in_thread(read_review, own.reviews_folder, own.record)
    coach = await context.in_thread(coach_of, contest_of(request).league)
    can_review = coach and own.record.hands and _unreviewed(own, reviews)
    return {"own_seats": own.seats, "own_reviews": reviews, "coach": coach[1].name if coach and can_review else ""}


async def _review(request: Request, own: _OwnMatch) -> None:
    """Have the coach review the visitor's seats, unless it has already. It reviews one match at a time."""
    context, contest, who = context_of(request), contest_of(request), await visitors.require_holder(request)
    if not own.seats:
        raise Refusal(403, "That match belongs to other entrants.")
    with context.limits.reviewing.holding(who):
        async with contest.coach_turn:
            if seats := _unreviewed(own, await context.in_thread(read_review, own.reviews_folder, own.record)):
                context.limits.reviews.spend(who)
                reviews = await ask_coach(contest.league, own.record, seats, context.pool)
                await context.in_thread(keep_reviews, own.reviews_folder, own.record, reviews)


def _unreviewed(own: _OwnMatch, reviews: Sequence[SeatReview]) -> list[int]:
    return [seat.number for seat in own.seats if all(review.seat != seat.number for review in reviews)]


ROUTES = [
    Route("/replays/{match}/review", review_public_match, methods=["POST"]),
    Route("/competitions/{competition}/replays/{match}/review", review_public_match, methods=["POST"]),
    Route("/submissions/{id}/matches/{match}", trial_replay),
    Route("/submissions/{id}/matches/{match}/review", review_trial_match, methods=["POST"]),
]
