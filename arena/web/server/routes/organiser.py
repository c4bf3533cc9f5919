"""These routes are the organiser's pages, and what can be done from them. `organiser_route` refuses anyone else."""

import shutil
from collections.abc import Awaitable, Callable
from dataclasses import replace
from functools import partial, wraps
from typing import IO

from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from arena import values
from arena.competitions.competition import cancel_unfinished
from arena.files import ScratchFolder
from arena.league.acts import (
    close_submissions,
    open_submissions,
    set_deadline,
)
from arena.league.backup import write_backup
from arena.league.deadlines import now
from arena.league.entrants import broken_bots, read_entrants
from arena.league.keys import ORGANISER
from arena.league.mark_sheets import MARKS_FORMATS, marks_json
from arena.league.marks import Mark, by_person, read_marks
from arena.play.pool import Loan
from arena.results.league_results import read_competitions
from arena.results.numbered import LADDER
from arena.results.snapshot import Snapshot
from arena.text import slug
from arena.web.server import answers, visitors
from arena.web.server.answers import WrittenDownload, attachment
from arena.web.server.auto_play import is_paused, set_paused
from arena.web.server.context import Context, contest_of, context_of
from arena.web.server.refusals import Refusal
from arena.web.site.publish import publish

Handler = Callable[[Request], Awaitable[Response]]
_ACTS_SHOWN = 200
_SHEET_TYPES = {"csv": "text/csv", "xlsx": "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet"}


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
            "extended": {entrant.name for entrant in everyone if entrant.deadline},
            "may_open": any(not replace(state, closed=False).why_refused(now(), one.deadline) for one in everyone),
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
        is_alone=context.address.this_machine_only,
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
                deadline = None if "none" in form else answers.moment_in(form, "deadline", "The deadline")
                await context.in_thread(set_deadline, contest.league, deadline)
                await contest.settings.read_again()
            await context.in_thread(open_submissions, contest.league)
        case "drop":
            async with contest.play.stopped():
                await context.in_thread(cancel_unfinished, contest.store)
        case _:
            raise Refusal(404, answers.NOT_FOUND)
    return await after_change(request, "organiser")


async def marks_sheet(request: Request) -> Response:
    if (style := request.path_params["style"]) not in _SHEET_TYPES:
        raise Refusal(404, answers.NOT_FOUND)
    context, found = context_of(request), await _chosen_marks(request)
    words = [context.pages.site.results.board.name, "marks"]
    words += (f"{key} {value}" for key, value in request.query_params.items() if key in ("competition", "by"))
    name = "-".join(map(slug, words))
    content = await context.in_thread(MARKS_FORMATS[style], found)
    return Response(content, headers=attachment(f"{name}.{style}"), media_type=_SHEET_TYPES[style])


async def marks_by_api(request: Request) -> Response:
    await visitors.require_organiser(request)
    return Response(marks_json(await _chosen_marks(request)), media_type="application/json")


async def backup(request: Request) -> Response:
    context, folder = context_of(request), contest_of(request).league.folder
    name = f"{slug(context.pages.site.results.board.name)}-{now():%Y-%m-%d-%H%M}.tar.gz"
    return WrittenDownload(name, partial(write_backup, folder), context.limits.archive_downloads.holding(ORGANISER))


async def site_download(request: Request) -> Response:
    """Publish the site, and send it as a zip. It is made first, so that an error is a page and not a broken file."""
    context, folder, anonymous = (
        context_of(request),
        contest_of(request).league.folder,
        "anonymous" in request.query_params,
    )
    name = slug(context.pages.site.results.board.name) + ("-anonymous" if anonymous else "")
    with context.limits.archive_downloads.holding(ORGANISER), ScratchFolder() as scratch:
        await publish(folder, scratch / name, None, Loan(context.pool), anonymous=anonymous)
        packed = await context.in_thread(shutil.make_archive, str(scratch / name), "zip", scratch, name)
        file = open(packed, "rb")  # noqa: SIM115  It can still be read once its folder has gone.

    def write(stream: IO[bytes]) -> None:
        with file:
            shutil.copyfileobj(file, stream)

    return WrittenDownload(f"{name}.zip", write, context.limits.archive_downloads.holding(ORGANISER))


async def _chosen_marks(request: Request) -> list[Mark]:
    context, typed = context_of(request), request.query_params.get("competition")
    chosen = None if typed is None else values.read_value(typed, values.competition, "competition")
    by = values.read_value(request.query_params.get("by", "entrant"), values.choice(("entrant", "person")), "by")

    def read() -> list[Mark]:
        store = contest_of(request).store
        marks = _read_marks(context, chosen, store.snapshot(whole_deals=True))
        return by_person(store, marks) if by == "person" else marks

    return await context.in_thread(read)


def _read_marks(context: Context, chosen: int | str | None, ladder: Snapshot) -> list[Mark]:
    """Read the marks, from the competitions that the pages already hold wherever those are up to date."""
    results = context.pages.whole.results
    store, snapshots = results.own.store, dict[int | str, Snapshot]({LADDER: ladder})
    for shown, stored in zip(results.competitions, read_competitions(store), strict=False):
        if shown == stored and shown.state == "finished":
            snapshots[shown.number] = results.parts[shown.number].store.snapshot()
    assert context.contest
    return read_marks(context.contest.league, chosen, snapshots)


async def after_change(request: Request, address: str) -> Response:
    contest_of(request).play.wake()
    await context_of(request).pages.refresh()
    return answers.redirect(request, address)


def organiser_route(path: str, handler: Handler, *methods: str) -> Route:
    @wraps(handler)
    async def guarded(request: Request) -> Response:
        await visitors.require_organiser(request)
        return await handler(request)

    return Route(f"/organiser{path}", guarded, methods=list(methods or ["GET"]))


ROUTES = [
    organiser_route("", overview),
    organiser_route("/marks.{style}", marks_sheet),
    Route("/api/marks", marks_by_api),
    organiser_route("/backup.tar.gz", backup),
    organiser_route("/site.zip", site_download),
    organiser_route("/{action}", control, "POST"),
]
