"""These routes let people join a league, and sign in and out."""

import secrets
import unicodedata

import msgspec
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from arena.errors import InputError
from arena.league.acts import join
from arena.league.entrants import Entrant, get_entrant
from arena.league.keys import ORGANISER, issue_key
from arena.web.server import answers, visitors
from arena.web.server.context import contest_of, context_of
from arena.web.server.openapi import Joined, Joining, Me
from arena.web.server.refusals import Refusal, as_refusal
from arena.web.server.routes.submissions import require_disk_space

_CLOSED = "This league takes no new entrants, so ask the organiser for a key."


async def join_by_api(request: Request) -> Response:
    contest_of(request)
    try:
        joining = msgspec.json.decode(await request.body(), type=Joining)
    except (msgspec.DecodeError, UnicodeError, RecursionError) as error:
        raise Refusal(400, f"Send JSON with a name, and the code if there is one ({error}).") from None
    entrant, key = await _join(request, joining)
    return answers.json(Joined(entrant.name, key), 201)


async def join_page(request: Request) -> Response:
    league = contest_of(request).league
    values = {"settings": league.settings, "closed": _CLOSED if league.settings.join == "closed" else ""}
    if request.method != "POST":
        return await answers.page(request, "join.html", typed={}, problem="", **values)
    form = await answers.form_of(request)
    try:
        entrant, key = await _join(request, Joining(form.get("name", ""), form.get("code")))
    except (Refusal, InputError) as error:
        return await answers.page(request, "join.html", as_refusal(error).status, typed=form, problem=error, **values)
    response = await answers.page(request, "key.html", 201, name=entrant.name, key=key, own=True)
    return await visitors.sign_in(request, response, entrant.id)


async def sign_in_page(request: Request) -> Response:
    """Sign in with a key or the organiser's link. Only a POST uses the link up, so a chat's preview doesn't."""
    context, contest = context_of(request), contest_of(request)
    if request.method != "POST":
        return await answers.page(request, "signin.html", problem="", link=request.query_params.get("link", ""))
    form = await answers.form_of(request)
    if "link" not in form:
        who = await visitors.holder_with_key(request, form.get("key", ""))
    elif contest.link.use(form["link"]):
        who = ORGANISER
    else:
        context.limits.wrong_keys.spend(visitors.network(request))
        raise Refusal(401, "That link is used up or too old, so get a key with: arena league key DIR --organiser")
    context.limits.sign_ins.spend(who)
    return await visitors.sign_in(request, answers.redirect(request, "organiser" if who == ORGANISER else "me"), who)


async def sign_out(request: Request) -> Response:
    return await visitors.sign_out(request, answers.redirect(request, "index.html"))


async def whose_key(request: Request) -> Response:
    if (who := await visitors.require_holder(request)) == ORGANISER:
        return answers.json(Me("the organiser", True))
    return answers.json(
        Me((await context_of(request).in_thread(get_entrant, contest_of(request).league, who)).name, False)
    )


async def _join(request: Request, joining: Joining) -> tuple[Entrant, str]:
    context, contest, network = context_of(request), contest_of(request), visitors.network(request)
    league = contest.league

    def add() -> tuple[Entrant, str]:
        with league.store.database.transaction():
            entrant = join(league, joining.name)
            return entrant, issue_key(league.store.database, entrant.id)

    if league.settings.join == "closed":
        raise Refusal(403, _CLOSED)
    if league.settings.join == "code":
        context.limits.wrong_codes.require(network)
        if not secrets.compare_digest(_bare(joining.code or ""), _bare(contest.settings.join_code)):
            context.limits.wrong_codes.spend(network)
            raise Refusal(403, "That isn't the join code, which the organiser can give you.")
    context.limits.joins.spend(network)
    await context.in_thread(require_disk_space, league.folder)
    return await context.in_thread(add)


def _bare(code: str) -> bytes:
    """Return the code without the case, spaces and dashes that people get wrong."""
    plain = unicodedata.normalize("NFKC", code).casefold()
    return ("".join(char for char in plain if unicodedata.category(char) not in ("Zs", "Pd", "Cc")) or plain).encode()


ROUTES = [
    Route("/api/entrants", join_by_api, methods=["POST"]),
    Route("/api/me", whose_key),
    Route("/join", join_page, methods=["GET", "POST"]),
    Route("/signin", sign_in_page, methods=["GET", "POST"]),
    Route("/signout", sign_out, methods=["POST"]),
]
