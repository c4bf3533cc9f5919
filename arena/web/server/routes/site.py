"""These routes serve what anyone may read.

A newcomer gets the rules, the starters and the protocol. `any_file` answers every address that no other route takes,
from the files that are kept ready or by rendering the site. With ?edition=, the standings and the downloads are those
that go with an earlier schedule.json.
"""

import io
import re
import zipfile
from collections.abc import AsyncIterator
from functools import cache
from pathlib import PurePosixPath

import numpy as np
import trio
from numpy.typing import NDArray
from starlette.convertors import PathConvertor, register_url_convertor
from starlette.requests import Request
from starlette.responses import PlainTextResponse, Response
from starlette.routing import Route

from arena.files import ScratchFolder
from arena.league.deadlines import now, why_refused
from arena.play.toolchains import installed_toolchains
from arena.programs.house import BOTS_FOLDER, copy_starter, languages
from arena.results.export import Exporter
from arena.results.formatting import as_csv, as_json
from arena.results.schedule import EARLIER_ROUNDS, LADDER_JSON, RECORDS, SCHEDULE, PublicSchedule
from arena.results.store import Store
from arena.web.server import answers, visitors
from arena.web.server.answers import Download, attachment
from arena.web.server.context import contest_of, context_of
from arena.web.server.openapi import LeagueFacts, openapi_document
from arena.web.server.pages import Edition, ReadyFile, static_files
from arena.web.server.refusals import Refusal
from arena.web.server.routes.replays import own_view
from arena.web.site.downloads import SOURCE_ARCHIVE, compressed_records
from arena.web.site.overview import FRONT_PAGE
from arena.web.site.site import Site
from arena.web.site.whole_site import WholeSite, split_address

_TYPES = {
    ".html": "text/html",
    ".css": "text/css",
    ".js": "text/javascript",
    ".csv": "text/csv",
    ".json": "application/json",
    ".svg": "image/svg+xml",
    ".gz": "application/gzip",
}
_LEADERBOARDS = {"leaderboard.json": as_json, "leaderboard.csv": as_csv, LADDER_JSON: as_json}
_KEPT_READY = {FRONT_PAGE, SCHEDULE, SOURCE_ARCHIVE, "leaderboard.json", "leaderboard.csv"}
_REPLAY = re.compile(r"replays/([0-9]{1,16})\.html")


async def start_page(request: Request) -> Response:
    context, league = context_of(request), contest_of(request).league
    return await answers.page(
        request,
        "start.html",
        settings=league.settings,
        closed=await context.in_thread(why_refused, league, now()),
        toolchains=await context.in_thread(installed_toolchains),
        languages=await context.in_thread(languages),
        url=answers.site_url(request),
    )


async def league_facts(request: Request) -> Response:
    name, config = context_of(request).pages.site.results.board.name, contest_of(request).league.settings
    return answers.json(LeagueFacts(name, config.max_size, config.max_files))


async def starter(request: Request) -> Response:
    if (language := request.path_params["language"]) not in await context_of(request).in_thread(languages):
        raise Refusal(404, answers.NOT_FOUND)
    content = await context_of(request).in_thread(_starter_zip, language)
    return Response(content, headers=attachment(f"{language}-bot.zip"), media_type="application/zip")


async def protocol(request: Request) -> Response:
    return PlainTextResponse(await context_of(request).in_thread((BOTS_FOLDER.parent / "protocol.md").read_bytes))


async def health(request: Request) -> Response:
    return PlainTextResponse("ok\n")


async def openapi(request: Request) -> Response:
    context = context_of(request)
    return answers.json(await context.in_thread(openapi_document, context.address.prefix))


async def any_file(request: Request) -> Response:
    context, address = context_of(request), answers.address_of(request) or FRONT_PAGE
    competition, inner = split_address(address)
    if competition is not None:
        return await _within(request, await visitors.site_for(request, competition), inner)
    if address in (RECORDS, EARLIER_ROUNDS):
        edition = _chosen_edition(request) or context.pages.edition
        return _download(
            request, address, context.pages.site.results.store, edition.exporter, edition.matches, edition.schedule
        )
    if address in _LEADERBOARDS and (chosen := _chosen_edition(request)):
        board = chosen.ladder if address == LADDER_JSON else chosen.board
        return Response(await context.in_thread(_LEADERBOARDS[address], board), media_type=_type(address))
    if address in _KEPT_READY:
        file, edition = await context.pages.ready_file(address)
        response = _ready(request, address, file)
        if address == SCHEDULE:
            context.pages.keep(edition)
            response.headers["Arena-Edition"] = edition.token
        return response
    if address in static_files():
        return _ready(request, address, static_files()[address])
    if _REPLAY.fullmatch(address):
        return await _within(request, context.pages.site, address)
    return await _rendered(request, context.pages.whole, address)


@cache
def _starter_zip(language: str) -> bytes:
    packed = io.BytesIO()
    with ScratchFolder() as scratch, zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as archive:
        copy_starter(language, scratch / f"{language}-bot")
        for path in sorted(scratch.rglob("*")):
            archive.write(path, path.relative_to(scratch))
    return packed.getvalue()


async def _within(request: Request, site: Site, address: str) -> Response:
    """Answer from one site. In a replay, a visitor who held a seat sees its log beside the table."""
    context, results = context_of(request), site.results
    number = results.snapshot.info.number
    is_hidden = number is not None and not context.pages.whole.is_revealed(number)
    if address in (RECORDS, EARLIER_ROUNDS):
        return _download(
            request, address, results.store, results.exporter, results.snapshot.outcomes.match, site.schedule
        )
    replay = _REPLAY.fullmatch(address)
    own = await own_view(request, results, int(replay[1])) if replay and results.has_match(int(replay[1])) else {}
    response = await _rendered(request, site, address, is_hidden=is_hidden, **own)
    response.headers["Cache-Control"] = "no-store" if own or is_hidden else "private, no-cache"
    return response


async def _rendered(request: Request, site: Site | WholeSite, address: str, /, **values: object) -> Response:
    context = context_of(request)
    if address.endswith("/"):
        address += FRONT_PAGE
    if (content := await context.in_thread(context.pages.render, site, address, **values)) is None:
        raise Refusal(404, answers.NOT_FOUND)
    return Response(content, headers={"Cache-Control": "no-cache"}, media_type=_type(address))


def _download(
    request: Request, name: str, store: Store, exporter: Exporter, matches: NDArray[np.int64], schedule: PublicSchedule
) -> Response:
    context = context_of(request)

    async def earlier_rounds() -> AsyncIterator[bytes]:
        pieces = schedule.earlier_pieces()
        while piece := await trio.to_thread.run_sync(next, pieces, b"", limiter=context.compressing):
            yield piece

    pieces = (
        compressed_records(store, exporter, matches, context.pool, context.compressing)
        if name == RECORDS
        else earlier_rounds()
    )
    return Download(name, pieces, context.limits.record_downloads.holding(visitors.network(request)))


def _ready(request: Request, address: str, file: ReadyFile) -> Response:
    headers = {"ETag": file.etag, "Cache-Control": "no-cache", "Vary": "Accept-Encoding"}
    if request.headers.get("if-none-match") == file.etag:
        return Response(status_code=304, headers=headers)
    if "gzip" in request.headers.get("accept-encoding", "") and not address.endswith(".gz"):
        return Response(file.gzipped, headers=headers | {"Content-Encoding": "gzip"}, media_type=_type(address))
    return Response(file.content, headers=headers, media_type=_type(address))


def _type(address: str) -> str:
    return _TYPES.get(PurePosixPath(address).suffix, "application/octet-stream")


def _chosen_edition(request: Request) -> Edition | None:
    if "edition" not in request.query_params:
        return None
    if edition := context_of(request).pages.kept(request.query_params["edition"]):
        return edition
    raise Refusal(409, f"That edition is no longer kept, so start again from {SCHEDULE}.")


class _SiteAddress(PathConvertor):
    regex = "(?!api/).*"  # Leaving out api/ lets a wrong method there be told apart from a wrong address.


register_url_convertor("site_address", _SiteAddress())
ROUTES = [
    Route("/start", start_page),
    Route("/api/league", league_facts),
    Route("/starters/{language}.zip", starter),
    Route("/protocol.md", protocol),
    Route("/healthz", health),
    Route("/api/openapi.json", openapi),
    Route("/{address:site_address}", any_file),
]
