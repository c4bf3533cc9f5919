"""What a newcomer needs: the rules, the starters and the protocol."""

import io
import zipfile
from functools import cache

from starlette.requests import Request
from starlette.responses import PlainTextResponse, Response
from starlette.routing import Route

from arena.league.admission import now, why_late
from arena.programs.house import BOTS_FOLDER
from arena.programs.starters import copy_starter, languages
from arena.server import answers
from arena.server.context import contest_of, context_of
from arena.server.downloads import attachment
from arena.server.refusals import Refusal
from arena.server.shapes import LeagueFacts
from arena.server.toolchains import installed_toolchains
from arena.system.scratch import ScratchFolder


async def start_page(request: Request) -> Response:
    context, league = context_of(request), contest_of(request).league
    return await answers.page(
        request,
        "start.html",
        config=league.config,
        closed=await context.in_thread(why_late, league, now()),
        toolchains=await context.in_thread(installed_toolchains),
        languages=languages(),
        url=answers.site_url(request),
    )


async def league_facts(request: Request) -> Response:
    name, config = context_of(request).pages.site.results.board.name, contest_of(request).league.config
    return answers.json(LeagueFacts(name, config.max_size, config.max_files))


async def starter(request: Request) -> Response:
    if (language := request.path_params["language"]) not in languages():
        raise Refusal(404, answers.NOT_FOUND)
    content = await context_of(request).in_thread(_starter_zip, language)
    return Response(content, headers=attachment(f"{language}-bot.zip"), media_type="application/zip")


async def protocol(request: Request) -> Response:
    return PlainTextResponse(await context_of(request).in_thread((BOTS_FOLDER.parent / "protocol.md").read_bytes))


@cache
def _starter_zip(language: str) -> bytes:
    packed = io.BytesIO()
    with ScratchFolder() as scratch, zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as archive:
        copy_starter(language, scratch / f"{language}-bot")
        for path in sorted(scratch.rglob("*")):
            archive.write(path, path.relative_to(scratch))
    return packed.getvalue()


ROUTES = [
    Route("/start", start_page),
    Route("/api/league", league_facts),
    Route("/starters/{language}.zip", starter),
    Route("/protocol.md", protocol),
]
