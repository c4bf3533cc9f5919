"""These routes show the organiser which bots choose alike, ask the ones that are new, and show two sources."""

from dataclasses import replace
from functools import partial

from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from arena.league.drafts import NoSuchBase
from arena.league.side_by_side import side_by_side
from arena.league.similar import BotsAsked, ask_everyone, read_findings
from arena.progress import ProgressEvent
from arena.tools.agreement import CAUTION
from arena.web.server import answers, visitors
from arena.web.server.context import Contest, Context, contest_of, context_of
from arena.web.server.refusals import Refusal

_PAIRS_SHOWN = 300


async def findings_page(request: Request) -> Response:
    await visitors.require_organiser(request)
    context = context_of(request)
    asking = replace(contest_of(request).asking)  # It is read first, so a page that says it has ended has all of it.
    findings = await context.in_thread(read_findings, contest_of(request).league)
    return await answers.page(
        request,
        "similar.html",
        findings=findings,
        not_compared=[(name, context.private_paths.hide(reason)) for name, reason in findings.not_compared],
        asking=asking,
        caution=CAUTION,
        most_pairs=_PAIRS_SHOWN,
    )


async def start_asking(request: Request) -> Response:
    await visitors.require_organiser(request)
    context, contest = context_of(request), contest_of(request)
    if not contest.asking.is_running:
        contest.asking.start(context.tasks, context.private_paths, partial(_ask, context, contest))
    return answers.redirect(request, "organiser/similar")


async def sources_page(request: Request) -> Response:
    await visitors.require_organiser(request)
    league, keys = contest_of(request).league, request.path_params
    try:
        listings = await context_of(request).in_thread(side_by_side, league, keys["one"], keys["other"])
    except NoSuchBase as error:
        raise Refusal(404, str(error)) from None
    return await answers.page(request, "side_by_side.html", listings=listings, caution=CAUTION)


async def _ask(context: Context, contest: Contest) -> None:
    def note(event: ProgressEvent) -> None:
        if isinstance(event, BotsAsked):
            contest.asking.done, contest.asking.total = event.done, event.total

    await ask_everyone(contest.league, context.pool, note)


ROUTES = [
    Route("/organiser/similar", findings_page),
    Route("/organiser/similar", start_asking, methods=["POST"]),
    Route("/organiser/similar/{one}/{other}", sources_page),
]
