"""These routes give an entrant its own page and matches, and let it download or go back to a version."""

import tarfile
from functools import partial
from pathlib import Path
from typing import IO
from urllib.parse import urlencode

import numpy as np
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from arena.league.acts import restore
from arena.league.deadlines import now, submissions_left, why_late
from arena.league.entrants import Entrant, broken_bots, get_entrant
from arena.league.keys import ORGANISER
from arena.league.submissions import Submission, submissions_of
from arena.programs.versions import SOURCE
from arena.text import slug
from arena.web.server import answers, visitors
from arena.web.server.answers import WrittenDownload
from arena.web.server.context import contest_of, context_of
from arena.web.server.refusals import Refusal
from arena.web.server.routes.matches import find_matches, read_filter

_SUBMISSIONS_SHOWN = 20
_MATCHES_SHOWN = 40


async def own_page(request: Request) -> Response:
    context, contest, who = context_of(request), contest_of(request), await visitors.holder(request)
    if who is None or who == ORGANISER:
        return answers.redirect(request, "signin" if who is None else "organiser")
    league = contest.league
    me = await context.in_thread(get_entrant, league, who)
    return await answers.page(
        request,
        "me.html",
        me=me,
        broken=await why_broken(request, me),
        settings=league.settings,
        closed=await context.in_thread(why_late, league, now()),
        left=await context.in_thread(submissions_left, league, who),
        submissions=await recent_submissions(request, who),
        play=contest.play,
        url=answers.site_url(request),
    )


async def recent_submissions(request: Request, entrant: int) -> list[Submission]:
    contest = contest_of(request)
    stored = await context_of(request).in_thread(submissions_of, contest.store, entrant, _SUBMISSIONS_SHOWN)
    return list(map(contest.checks.as_it_stands, stored))


async def why_broken(request: Request, entrant: Entrant) -> str:
    """Say why the entrant's current version is sitting out, or return "" if it isn't."""
    context = context_of(request)
    broken = await context.in_thread(broken_bots, contest_of(request).store)
    return "" if entrant.current_id is None else context.private_paths.hide(broken.get(entrant.current_id, ""))


async def own_matches(request: Request) -> Response:
    context, me = context_of(request), await visitors.require_entrant(request)
    query = {key: value for key, value in request.query_params.items() if value}
    wanted, before = read_filter(query | {"bot": me.name}), answers.number_in(query, "before")
    results = context.pages.site.results
    found = await context.in_thread(find_matches, results, wanted) if me.name in results.entrants else np.empty(0, int)
    older = found if before is None else found[: found.searchsorted(before)]
    shown = older[::-1][:_MATCHES_SHOWN].tolist()
    more = f"?{urlencode(query | {'before': shown[-1]})}" if len(older) > len(shown) else None
    return await answers.page(request, "matches.html", me=me, wanted=wanted, total=len(found), shown=shown, more=more)


async def go_back(request: Request) -> Response:
    context, contest, me = context_of(request), contest_of(request), await visitors.require_entrant(request)
    version = answers.number_in(await answers.form_of(request), "version", 1)
    context.limits.changes.spend(me.id)
    await context.in_thread(restore, contest.league, me.id, version, by_entrant=True)
    contest.play.wake()
    await context.pages.refresh()
    return answers.redirect(request, "me")


async def source(request: Request) -> Response:
    context, league, who = context_of(request), contest_of(request).league, await visitors.require_holder(request)
    visitors.require_owner(who, owner := answers.number_in_path(request, "entrant"))
    entrant, version = await context.in_thread(get_entrant, league, owner), answers.number_in_path(request, "version")
    entry = next((entry for entry in entrant.versions.values() if entry.version == version), None)
    if entry is None:
        raise Refusal(404, f"There is no version {version}.")
    name = f"{slug(entrant.name)}-v{version}"
    write = partial(_write_source, league.folder / entry.source / SOURCE, name)
    return WrittenDownload(f"{name}.tar.gz", write, context.limits.archive_downloads.holding(who))


def _write_source(folder: Path, name: str, stream: IO[bytes]) -> None:
    def without_owner(member: tarfile.TarInfo) -> tarfile.TarInfo:
        member.uid, member.gid, member.uname, member.gname = 0, 0, "", ""
        return member

    with tarfile.open(fileobj=stream, mode="w|gz") as archive:
        archive.add(folder, name, filter=without_owner)


ROUTES = [
    Route("/me", own_page),
    Route("/me/matches", own_matches),
    Route("/me/restore", go_back, methods=["POST"]),
    Route("/sources/{entrant}/{version}.tar.gz", source),
]
