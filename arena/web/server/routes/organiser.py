"""These routes are the organiser's pages, and what can be done from them. `_route` refuses anyone else."""

import contextlib
import shutil
from collections.abc import Awaitable, Callable
from datetime import datetime
from functools import partial, wraps

from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from arena import values
from arena.competitions.competition import cancel_unfinished
from arena.league.acts import (
    AlreadyDone,
    admit,
    close_submissions,
    open_submissions,
    rename,
    restore,
    set_deadline,
    withdraw,
)
from arena.league.backup import write_backup
from arena.league.deadlines import now
from arena.league.entrants import broken_bots, get_entrant, read_entrants
from arena.league.keys import ORGANISER, Identity
from arena.league.marks import Mark, marks_csv, marks_json, read_marks
from arena.results.league_results import read_competitions
from arena.results.numbered import LADDER
from arena.results.snapshot import Snapshot
from arena.text import slug
from arena.web.server import answers, visitors
from arena.web.server.answers import WrittenDownload, attachment
from arena.web.server.auto_play import is_paused, set_paused
from arena.web.server.context import Context, contest_of, context_of
from arena.web.server.refusals import Refusal
from arena.web.server.routes.accounts import grant_key, key_page
from arena.web.server.routes.entrant import history_of

Handler = Callable[[Request], Awaitable[Response]]
_ACTS_SHOWN = 200


async def overview(request: Request) -> Response:
    context, contest = context_of(request), contest_of(request)
    league = contest.league

    def read() -> dict[str, object]:
        state, everyone, broken = league.state(), read_entrants(league.store).values(), broken_bots(league.store)
        playing = [one for one in everyone if not one.withdrawn and one.current_id in broken]
        return {
            "marks": _read_marks(context, LADDER, context.pages.site.results.snapshot),
            "state": state,
            "paused": is_paused(league.store.database),
            "sitting_out": [context.private_paths.hide(broken[one.current_id or 0]) for one in playing],
            "ids": {entrant.name: entrant.id for entrant in everyone},
            "names": {entrant.id: entrant.name for entrant in everyone},
            "history": league.store.history()[::-1][:_ACTS_SHOWN],
            "late": state.why_late(now()),
            "is_past_deadline": state.is_past_deadline(now()),
            "unfinished": league.store.is_unfinished(),
            "free_disk": shutil.disk_usage(league.folder).free,
        }

    queue = contest.checks.pending
    troubles = [contest.settings.trouble, *contest.checks.troubles, contest.play.trouble]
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
            async with contest.play.stopped():
                await context.in_thread(set_paused, contest.store.database, action == "pause")
        case "close":
            await context.in_thread(close_submissions, contest.league)
        case "open":
            if "deadline" in form or "none" in form:
                await context.in_thread(set_deadline, contest.league, None if "none" in form else _deadline_in(form))
                await contest.settings.read_again()
            await context.in_thread(open_submissions, contest.league)
        case "drop":
            async with contest.play.stopped():
                await context.in_thread(cancel_unfinished, contest.store)
        case _:
            raise Refusal(404, answers.NOT_FOUND)
    return await _after_change(request, "organiser")


async def entrant_page(request: Request) -> Response:
    number, league = answers.number_in_path(request, "entrant"), contest_of(request).league
    entrant = await context_of(request).in_thread(get_entrant, league, number)
    return await answers.page(request, "entrant.html", entrant=entrant, **await history_of(request, entrant))


async def change_entrant(request: Request) -> Response:
    context, league, form = context_of(request), contest_of(request).league, await answers.form_of(request)
    entrant = await context.in_thread(get_entrant, league, answers.number_in_path(request, "entrant"))
    match request.path_params["action"]:
        case "rename":
            await context.in_thread(rename, league, entrant.id, form.get("name", ""))
        case "withdraw":
            with contextlib.suppress(AlreadyDone):
                await context.in_thread(withdraw, league, entrant.id)
            await contest_of(request).checks.read_again()
        case "admit":
            await context.in_thread(admit, league, entrant.id)
        case "restore":
            with contextlib.suppress(AlreadyDone):
                await context.in_thread(restore, league, entrant.id, answers.number_in(form, "version", 1))
        case "key":
            issue = partial(grant_key, request, Identity(entrant.id))
            granted = await contest_of(request).answered.once(form.get("once", ""), entrant.id, issue)
            return await key_page(request, granted, is_own=False)
        case _:
            raise Refusal(404, answers.NOT_FOUND)
    return await _after_change(request, f"organiser/entrants/{entrant.id}")


async def marks(request: Request) -> Response:
    found = await _chosen_marks(request)
    name = slug(f"{context_of(request).pages.site.results.board.name} marks {found[0].source if found else ''}")
    return Response(marks_csv(found), headers=attachment(f"{name}.csv"), media_type="text/csv")


async def marks_by_api(request: Request) -> Response:
    await visitors.require_organiser(request)
    return Response(marks_json(await _chosen_marks(request)), media_type="application/json")


async def backup(request: Request) -> Response:
    context, folder = context_of(request), contest_of(request).league.folder
    name = f"{slug(context.pages.site.results.board.name)}-{now():%Y-%m-%d-%H%M}.tar.gz"
    return WrittenDownload(name, partial(write_backup, folder), context.limits.archive_downloads.holding(ORGANISER))


async def _chosen_marks(request: Request) -> list[Mark]:
    context, typed = context_of(request), request.query_params.get("competition")
    chosen = None if typed is None else values.read_value(typed, values.competition, "competition")
    return await context.in_thread(
        lambda: _read_marks(context, chosen, contest_of(request).store.snapshot(whole_deals=True))
    )


def _read_marks(context: Context, chosen: int | str | None, ladder: Snapshot) -> list[Mark]:
    """Read the marks, from the competitions that the pages already hold wherever those are up to date."""
    results = context.pages.whole.results
    store, snapshots = results.own.store, dict[int | str, Snapshot]({LADDER: ladder})
    for shown, stored in zip(results.competitions, read_competitions(store), strict=False):
        if shown == stored and shown.state == "finished":
            snapshots[shown.number] = results.parts[shown.number].store.snapshot()
    return read_marks(store, chosen, snapshots)


def _deadline_in(form: dict[str, str]) -> datetime:
    """Read a deadline that the form gives in the browser's own time, with that time's offset from UTC."""
    moment: datetime = values.read_value(form["deadline"] + form.get("offset", "+00:00"), values.moment, "The deadline")
    return moment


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
    Route("/api/marks", marks_by_api),
    _route("/backup.tar.gz", backup),
    _route("/{action}", control, "POST"),
    _route("/entrants/{entrant}", entrant_page),
    _route("/entrants/{entrant}/{action}", change_entrant, "POST"),
]
