"""These routes are the organiser's pages, and what can be done from them. `_route` refuses anyone else."""

import shutil
from collections.abc import Awaitable, Callable
from functools import partial, wraps

from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from arena.league.acts import rename, restore, set_closed, withdraw
from arena.league.admission import is_closed, now, why_late
from arena.league.backup import write_backup
from arena.league.entrants import get_entrant, read_entrants
from arena.league.keys import ORGANISER, issue_key
from arena.league.marks import marks_csv, read_marks
from arena.text import slug
from arena.web.server import answers, visitors
from arena.web.server.answers import WrittenDownload, attachment
from arena.web.server.auto_play import Finale
from arena.web.server.context import contest_of, context_of
from arena.web.server.refusals import Refusal
from arena.web.server.routes.entrant import recent_submissions

Handler = Callable[[Request], Awaitable[Response]]
_ACTS_SHOWN = 200


async def overview(request: Request) -> Response:
    context, contest = context_of(request), contest_of(request)
    league, results = contest.league, context.pages.site.results

    def read() -> dict[str, object]:
        rounds, everyone = league.store.rounds(), read_entrants(league.store).values()
        return {
            "marks": read_marks(league.store, results.snapshot),
            "ids": {entrant.name: entrant.id for entrant in everyone},
            "names": {entrant.id: entrant.name for entrant in everyone},
            "history": league.store.history()[::-1][:_ACTS_SHOWN],
            "closed": is_closed(league),
            "late": why_late(league, now()),
            "unfinished": bool(rounds) and not league.store.is_complete(rounds[-1]),
            "free_disk": shutil.disk_usage(league.folder).free,
        }

    queue = contest.checks.pending
    troubles = [contest.settings.trouble, contest.checks.trouble, contest.play.trouble, *contest.play.skipped]
    return await answers.page(
        request,
        "organiser.html",
        **await context.in_thread(read),
        contest=contest,
        settings=league.settings,
        pools=list(dict.fromkeys([contest.play.pool, context.pool])),
        queue=queue,
        troubles=[context.private_paths.hide(trouble) for trouble in troubles if trouble],
    )


async def control(request: Request) -> Response:
    context, contest, form = context_of(request), contest_of(request), await answers.form_of(request)
    match action := request.path_params["action"]:
        case "pause" | "resume":
            await contest.play.pause(action == "pause")
        case "close" | "open":
            await context.in_thread(set_closed, contest.league, action == "close")
        case "final":
            await contest.play.start_finale(Finale("final", answers.number_in(form, "deals", 1, 1_000_000)))
        case "knockout":
            await contest.play.start_finale(Finale("knockout", answers.number_in(form, "top", 2, 1_000_000)))
        case "cancel":
            await contest.play.cancel()
        case "key":
            key = await context.in_thread(issue_key, contest.store.database, ORGANISER)
            response = await answers.page(request, "key.html", name="organiser", key=key, own=True)
            return await visitors.sign_in(request, response, ORGANISER)
        case _:
            raise Refusal(404, answers.NOT_FOUND)
    return await _after_change(request, "organiser")


async def entrant_page(request: Request) -> Response:
    number, league = answers.number_in_path(request, "entrant"), contest_of(request).league
    entrant = await context_of(request).in_thread(get_entrant, league, number)
    submissions = await recent_submissions(request, number)
    return await answers.page(request, "entrant.html", entrant=entrant, submissions=submissions)


async def change_entrant(request: Request) -> Response:
    context, league, form = context_of(request), contest_of(request).league, await answers.form_of(request)
    entrant = await context.in_thread(get_entrant, league, answers.number_in_path(request, "entrant"))
    match request.path_params["action"]:
        case "rename":
            await context.in_thread(rename, league, entrant.id, form.get("name", ""))
        case "withdraw":
            await context.in_thread(withdraw, league, entrant.id)
        case "restore":
            await context.in_thread(restore, league, entrant.id, answers.number_in(form, "version", 1))
        case "key":
            key = await context.in_thread(issue_key, league.store.database, entrant.id)
            return await answers.page(request, "key.html", name=entrant.name, key=key, own=False)
        case _:
            raise Refusal(404, answers.NOT_FOUND)
    return await _after_change(request, f"organiser/entrants/{entrant.id}")


async def marks(request: Request) -> Response:
    context, store = context_of(request), contest_of(request).store
    await context.pages.refresh()
    results = context.pages.site.results
    text = await context.in_thread(lambda: marks_csv(read_marks(store, results.snapshot)))
    return Response(text, headers=attachment(f"{slug(results.board.name)}-marks.csv"), media_type="text/csv")


async def backup(request: Request) -> Response:
    context, folder = context_of(request), contest_of(request).league.folder
    name = f"{slug(context.pages.site.results.board.name)}-{now():%Y-%m-%d-%H%M}.tar.gz"
    return WrittenDownload(name, partial(write_backup, folder), context.limits.archive_downloads.holding(ORGANISER))


async def _after_change(request: Request, address: str) -> Response:
    contest_of(request).play.wake()
    await context_of(request).pages.refresh()
    return answers.redirect(request, address)


def _route(path: str, handler: Handler, method: str = "GET") -> Route:
    @wraps(handler)
    async def guarded(request: Request) -> Response:
        await visitors.require_organiser(request)
        return await handler(request)

    return Route(f"/organiser{path}", guarded, methods=[method])


ROUTES = [
    _route("", overview),
    _route("/marks.csv", marks),
    _route("/backup.tar.gz", backup),
    _route("/{action}", control, "POST"),
    _route("/entrants/{entrant}", entrant_page),
    _route("/entrants/{entrant}/{action}", change_entrant, "POST"),
]
