"""Matches as JSON, and each seat's log and transcript."""

import trio
from starlette.requests import Request
from starlette.responses import PlainTextResponse, Response
from starlette.routing import Route

from arena.records.exported import ExportedMatch
from arena.server import answers, visitors
from arena.server.context import context_of
from arena.server.downloads import attachment
from arena.server.match_search import find_matches, read_filter
from arena.server.own_logs import read_seat, seats_held
from arena.server.refusals import Refusal
from arena.server.shapes import MOST_MATCHES, USUAL_MATCHES, MatchList
from arena.storage.results import FolderSource
from arena.workbench.transcript import transcript


async def list_matches(request: Request) -> Response:
    query, results = request.query_params, context_of(request).pages.site.results
    wanted, after = read_filter(query), answers.number_in(query, "after")
    limit = answers.number_in(query, "limit", 1, MOST_MATCHES) or USUAL_MATCHES

    def read() -> Response:
        found = find_matches(results, wanted)
        found = found[0 if after is None else found.searchsorted(after, "right") :]
        numbers, source = found[:limit].tolist(), FolderSource(results.store)
        summaries = [source.summary(number, results.exporter) for number in numbers]
        return answers.json(MatchList(summaries, numbers[-1] if len(found) > limit else None))

    return await context_of(request).in_thread(read)


async def one_match(request: Request) -> Response:
    return answers.json(await _exported(request, _public_match(request)))


async def log(request: Request) -> Response:
    context, (match, seat) = context_of(request), await _own_seat(request)
    return PlainTextResponse((await context.in_thread(read_seat, context, match, seat)).log)


async def seat_transcript(request: Request) -> Response:
    match, seat = await _own_seat(request)
    sent = await context_of(request).in_thread(trio.run, transcript, await _exported(request, match), seat)
    return PlainTextResponse(b"".join(sent.lines), headers=attachment(f"match-{match}-seat-{seat}.txt"))


def _public_match(request: Request) -> int:
    match = answers.number_in_path(request, "match")
    if not context_of(request).pages.site.results.has_match(match):
        raise Refusal(404, f"There is no match {match}, or its deal is still being played.")
    return match


async def _exported(request: Request, match: int) -> ExportedMatch:
    results = context_of(request).pages.site.results
    return await context_of(request).in_thread(lambda: results.exporter.export(results.store.matches.record(match)))


async def _own_seat(request: Request) -> tuple[int, int]:
    match, who = _public_match(request), await visitors.require_holder(request)
    context = context_of(request)
    seat = answers.number_in(request.query_params, "seat", most=context.pages.site.results.board.rules.players - 1)
    if seat is None:
        raise Refusal(400, "Say which seat, as in ?seat=0.")
    if seat not in await context.in_thread(seats_held, context, who, match):
        raise Refusal(403, "That seat belongs to another entrant.")
    return match, seat


ROUTES = [
    Route("/api/matches", list_matches),
    Route("/api/matches/{match}", one_match),
    Route("/api/matches/{match}/log", log),
    Route("/api/matches/{match}/transcript", seat_transcript),
]
