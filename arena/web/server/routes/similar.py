"""These routes show the organiser which bots choose alike, ask the ones that are new, and show two sources."""

import logging
from dataclasses import dataclass

from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from arena.errors import ArenaError, describe
from arena.league.drafts import NoSuchBase
from arena.league.side_by_side import side_by_side
from arena.league.similar import BotsAsked, ask_everyone, read_findings
from arena.progress import ProgressEvent
from arena.tools.agreement import CAUTION
from arena.web.server import answers, visitors
from arena.web.server.context import Contest, Context, contest_of, context_of
from arena.web.server.refusals import Refusal

_PAIRS_SHOWN = 300
_log = logging.getLogger("arena.server")


@dataclass
class _Asking:
    """A server asks the bots once at a time, and this is how far it has got."""

    progress: BotsAsked | None = None  # This is None unless the bots are being asked.
    trouble: str = ""

    def note(self, event: ProgressEvent) -> None:
        if isinstance(event, BotsAsked):
            self.progress = event

    async def run(self, context: Context, contest: Contest) -> None:
        try:
            await ask_everyone(contest.league, context.pool, self.note)
        except (ArenaError, OSError) as error:
            _log.error(describe(error))
            self.trouble = context.private_paths.hide(describe(error))
        except Exception:  # An error that escaped would stop the server.
            _log.exception("The bots couldn't be compared.")
            self.trouble = "The server has had some trouble, which is in its log."
        finally:
            self.progress = None


async def findings_page(request: Request) -> Response:
    await visitors.require_organiser(request)
    context, asking = context_of(request), _asking_of(request)
    progress = asking.progress  # It is read first, so that a page that says the asking has ended has all of it.
    findings = await context.in_thread(read_findings, contest_of(request).league)
    return await answers.page(
        request,
        "similar.html",
        findings=findings,
        not_compared=[(name, context.private_paths.hide(reason)) for name, reason in findings.not_compared],
        progress=progress,
        trouble=asking.trouble,
        caution=CAUTION,
        most_pairs=_PAIRS_SHOWN,
    )


async def start_asking(request: Request) -> Response:
    await visitors.require_organiser(request)
    context, contest, asking = context_of(request), contest_of(request), _asking_of(request)
    if not asking.progress:
        asking.progress, asking.trouble = BotsAsked(0, 0), ""
        context.tasks.start_soon(asking.run, context, contest)
    return answers.redirect(request, "organiser/similar")


async def sources_page(request: Request) -> Response:
    await visitors.require_organiser(request)
    league, keys = contest_of(request).league, request.path_params
    try:
        listings = await context_of(request).in_thread(side_by_side, league, keys["one"], keys["other"])
    except NoSuchBase as error:
        raise Refusal(404, str(error)) from None
    return await answers.page(request, "side_by_side.html", listings=listings, caution=CAUTION)


def _asking_of(request: Request) -> _Asking:
    if not hasattr(request.app.state, "asking"):
        request.app.state.asking = _Asking()
    asking: _Asking = request.app.state.asking
    return asking


ROUTES = [
    Route("/organiser/similar", findings_page),
    Route("/organiser/similar", start_asking, methods=["POST"]),
    Route("/organiser/similar/{one}/{other}", sources_page),
]
