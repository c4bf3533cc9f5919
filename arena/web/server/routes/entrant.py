"""These routes give an entrant its own page and matches, and let it download or go back to a version."""

import contextlib
import gzip
from typing import IO, cast
from urllib.parse import urlencode

import numpy as np
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from arena.league.acts import AlreadyDone, restore
from arena.league.checks import opponents_for
from arena.league.deadlines import now, submissions_left, trial_seconds_left, why_late, why_refused
from arena.league.drafts import STARTER, NoSuchBase, find_base, pack
from arena.league.entrants import Entrant, broken_bots, get_entrant
from arena.league.folder import League
from arena.league.keys import ORGANISER
from arena.league.submissions import submissions_of
from arena.results.version_ratings import VersionRating
from arena.text import slug
from arena.web.server import answers, visitors
from arena.web.server.answers import WrittenDownload
from arena.web.server.context import contest_of, context_of
from arena.web.server.openapi import LARGEST_NUMBER
from arena.web.server.refusals import Refusal
from arena.web.server.routes.matches import find_matches, read_filter
from arena.web.server.routes.submissions import outcome_of

_SUBMISSIONS_SHOWN = 20
_MATCHES_SHOWN = 40


async def own_page(request: Request) -> Response:
    context, contest, who = context_of(request), contest_of(request), await visitors.holder(request)
    if who is None or who == ORGANISER:
        asked = f"?{urlencode({'next': f'me?{request.url.query}'})}" if request.url.query else ""
        return answers.redirect(request, f"signin{asked}" if who is None else "organiser")
    league = contest.league
    me = await context.in_thread(get_entrant, league, who)

    def read() -> dict[str, object]:
        return {
            "closed": why_refused(league, now(), me),
            "is_late": bool(why_late(league, now(), me)),
            "left": submissions_left(league, me.id),
            "trial_seconds": trial_seconds_left(league, me.id),
            "opponents": opponents_for(league, me),
            **_editor(league, me, request.query_params.get("edit")),
        }

    last = next(iter(await context.in_thread(submissions_of, contest.store, who, 1)), None)
    return await answers.page(
        request,
        "me.html",
        me=me,
        settings=league.settings,
        play=contest.play,
        url=answers.site_url(request),
        outcome=last and last.kind != "restore" and await outcome_of(request, contest.checks.as_it_stands(last)),
        **await context.in_thread(read),
        **await history_of(request, me),
    )


async def history_of(request: Request, entrant: Entrant) -> dict[str, object]:
    """Return an entrant's submissions and versions, for its own page and for the organiser's page about it."""
    context, contest = context_of(request), contest_of(request)
    before = answers.number_in(request.query_params, "before") or LARGEST_NUMBER
    stored = await context.in_thread(submissions_of, contest.store, entrant.id, _SUBMISSIONS_SHOWN + 1, before)
    broken = await context.in_thread(broken_bots, contest.store)
    return {
        "submissions": list(map(contest.checks.as_it_stands, stored[:_SUBMISSIONS_SHOWN])),
        "older": f"?before={stored[-2].id}#submissions" if len(stored) > _SUBMISSIONS_SHOWN else "",
        "ratings": await rate_versions(request, entrant),
        "broken": "" if entrant.current_id is None else context.private_paths.hide(broken.get(entrant.current_id, "")),
    }


async def rate_versions(request: Request, entrant: Entrant) -> dict[int, VersionRating]:
    results = context_of(request).pages.site.results
    return await context_of(request).in_thread(lambda: results.version_ratings.of(list(entrant.versions)))


def _editor(league: League, me: Entrant, asked: str | None) -> dict[str, object]:
    """Open the editor on the files that were asked for, or else on the current version or the starter."""
    try:
        base, trouble = find_base(league, me, asked or (f"v{me.current.version}" if me.current else STARTER)), ""
    except NoSuchBase as error:
        base, trouble = find_base(league, me, STARTER), f"{error} This is the Python starter."
    return {"base": base, "strategy": base.strategy(), "editor_trouble": trouble, "asked_base": asked or ""}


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
    if version is None:
        raise Refusal(400, "Say which version to play.")
    context.limits.changes.spend(me.id)
    with contextlib.suppress(AlreadyDone):
        await context.in_thread(restore, contest.league, me.id, version, by_entrant=True)
    contest.play.wake()
    await context.pages.refresh()
    return answers.redirect(request, "me")


async def source(request: Request) -> Response:
    context, league, who = context_of(request), contest_of(request).league, await visitors.require_holder(request)
    visitors.require_owner(who, owner := answers.number_in_path(request, "entrant"))
    entrant, version = await context.in_thread(get_entrant, league, owner), answers.number_in_path(request, "version")
    base, name = await context.in_thread(find_base, league, entrant, f"v{version}"), f"{slug(entrant.name)}-v{version}"

    def write(stream: IO[bytes]) -> None:
        with gzip.GzipFile("", "wb", fileobj=stream) as compressed:
            pack(base, cast(IO[bytes], compressed), top=name)

    return WrittenDownload(f"{name}.tar.gz", write, context.limits.archive_downloads.holding(who))


ROUTES = [
    Route("/me", own_page),
    Route("/me/matches", own_matches),
    Route("/me/restore", go_back, methods=["POST"]),
    Route("/sources/{entrant}/{version}.tar.gz", source),
]
