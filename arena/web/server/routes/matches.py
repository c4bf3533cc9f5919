"""These routes give matches as JSON to anyone, and a seat's log and transcript to its owner and the organiser.

Each has the same address within a competition as at the top. The replay page and an entrant's list of matches
share the helpers that find seats and matches.
"""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from starlette.requests import Request
from starlette.responses import PlainTextResponse, Response
from starlette.routing import Route

from arena.dominoes.exported import ExportedMatch
from arena.dominoes.records import unpack_sides
from arena.dominoes.transcript import transcript
from arena.league.entrants import get_entrant
from arena.league.keys import ORGANISER
from arena.results.logs import read_log
from arena.results.outcomes import RESULTS, MatchFilter
from arena.results.store import Store
from arena.values import plain_name
from arena.web.server import answers, visitors
from arena.web.server.answers import attachment
from arena.web.server.context import Context, context_of
from arena.web.server.openapi import MOST_MATCHES, USUAL_MATCHES, MatchList
from arena.web.server.refusals import Refusal
from arena.web.site.public_results import PublicResults


class OwnSeat(NamedTuple):
    number: int
    log: str
    why_empty: str
    fault: str  # The fault includes what it quotes from the log.
    benched: bool


async def list_matches(request: Request) -> Response:
    query, results = request.query_params, await _results_of(request)
    wanted, after = read_filter(query), answers.number_in(query, "after")
    limit = answers.number_in(query, "limit", 1, MOST_MATCHES) or USUAL_MATCHES

    def read() -> Response:
        found = find_matches(results, wanted)
        found = found[0 if after is None else found.searchsorted(after, "right") :]
        numbers = found[:limit].tolist()
        summaries = [results.exporter.summary(results.store.matches.record(number)) for number in numbers]
        return answers.json(MatchList(summaries, numbers[-1] if len(found) > limit else None))

    return await context_of(request).in_thread(read)


async def one_match(request: Request) -> Response:
    return answers.json(await _exported(request, *await public_match(request)))


async def log(request: Request) -> Response:
    context, (results, match, seat) = context_of(request), await _own_seat(request)
    return PlainTextResponse((await context.in_thread(read_seat, context, results.store, match, seat)).log)


async def seat_transcript(request: Request) -> Response:
    results, match, seat = await _own_seat(request)
    sent = await context_of(request).in_thread(transcript, await _exported(request, results, match), seat)
    return PlainTextResponse(b"".join(sent.lines), headers=attachment(f"match-{match}-seat-{seat}.txt"))


def seats_held(context: Context, results: PublicResults, who: int, match: int) -> list[int]:
    assert context.contest
    rules, sides = results.board.rules, unpack_sides(results.store.matches.record(match).sides)
    if who == ORGANISER:
        return list(range(rules.players))
    # A version has the same folder in every store, and no other has that folder.
    own, entries = (
        {entry.source for entry in get_entrant(context.contest.league, who).versions.values()},
        results.snapshot.entries,
    )
    return [seat for seat in range(rules.players) if entries[sides[rules.side_of(seat)].bot].source in own]


def read_seat(context: Context, store: Store, match: int, seat: int) -> OwnSeat:
    hide, found = context.private_paths.hide, read_log(store, match, seat)
    fault = next((fault for fault in store.matches.record(match).faults if fault.seat == seat), None)
    detail, benched = (hide(fault.detail()), fault.kind == "benched") if fault else ("", False)
    return OwnSeat(seat, hide(found.text.decode(errors="replace")), found.why_empty, detail, benched)


def read_filter(query: Mapping[str, str]) -> MatchFilter:
    bot, against = (plain_name(query[key]) if key in query else None for key in ("bot", "against"))
    result = next((known for known in RESULTS if known == query.get("result")), None)
    if "result" in query and result is None:
        raise Refusal(400, "result must be won, lost or fault.")
    return MatchFilter(bot, against, result)


def find_matches(results: PublicResults, wanted: MatchFilter) -> NDArray[np.int64]:
    for name in (wanted.bot, wanted.against):
        if name is not None and name not in results.entrants:
            raise Refusal(404, f"There is no bot called {name!r}.")
    return wanted.find(results.snapshot.outcomes, [entry.name for entry in results.snapshot.entries])


async def _results_of(request: Request) -> PublicResults:
    competition = answers.number_in_path(request, "competition") if "competition" in request.path_params else None
    return (await visitors.site_for(request, competition)).results


async def public_match(request: Request) -> tuple[PublicResults, int]:
    results, match = await _results_of(request), answers.number_in_path(request, "match")
    if not results.has_match(match):
        raise Refusal(404, f"There is no match {match}, or its deal is still being played.")
    return results, match


async def _exported(request: Request, results: PublicResults, match: int) -> ExportedMatch:
    return await context_of(request).in_thread(lambda: results.exporter.export(results.store.matches.record(match)))


async def _own_seat(request: Request) -> tuple[PublicResults, int, int]:
    (results, match), who = await public_match(request), await visitors.require_holder(request)
    context = context_of(request)
    seat = answers.number_in(request.query_params, "seat", most=results.board.rules.players - 1)
    if seat is None:
        raise Refusal(400, "Say which seat, as in ?seat=0.")
    if seat not in await context.in_thread(seats_held, context, results, who, match):
        raise Refusal(403, "That seat belongs to another entrant.")
    return results, match, seat


_HANDLERS = {"": list_matches, "/{match}": one_match, "/{match}/log": log, "/{match}/transcript": seat_transcript}
ROUTES = [
    Route(f"{prefix}/api/matches{path}", handler)
    for prefix in ("", "/competitions/{competition}")
    for path, handler in _HANDLERS.items()
]
