"""These routes let people join a league, and sign in and out."""

import re
import secrets
import unicodedata
from functools import partial

import msgspec
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from arena.errors import InputError
from arena.league.acts import join
from arena.league.entrants import NameTaken, get_entrant
from arena.league.keys import ORGANISER, Identity, identity_of_key, issue_key
from arena.league.privacy import entrant_behind
from arena.league.setup import needs_setting_up
from arena.web.server import answers, visitors
from arena.web.server.context import Granted, contest_of, context_of
from arena.web.server.openapi import Joined, Joining, Me, VersionStanding
from arena.web.server.receiving import require_disk_space
from arena.web.server.refusals import Refusal, as_refusal
from arena.web.server.routes.entrant import rate_versions

_CLOSED = "This league takes no new entrants, so ask the organiser for a key."
_DEAD_LINK = (
    "That link is used up, too old, or ended by a newer key. Ask the organiser for another or, if you are the "
    "organiser, get a key with: arena league key DIR --organiser"
)
_OWN_ADDRESS = re.compile(r"\w[\w-]*(/[\w-]+)*(\.[\w.]+)?(\?[\w=&%.+-]*)?", re.ASCII)


async def join_by_api(request: Request) -> Response:
    contest_of(request)
    try:
        joining = msgspec.json.decode(await request.body(), type=Joining)
    except (msgspec.DecodeError, UnicodeError, RecursionError) as error:
        raise Refusal(400, f"Send JSON with a name, and the code if there is one ({error}).") from None
    granted = await _join(request, joining)
    return answers.json(Joined(await _name_of(request, granted.who.holder), granted.key), 201)


async def join_page(request: Request) -> Response:
    contest = contest_of(request)
    league = contest.league
    values = {"settings": league.settings, "closed": _CLOSED if league.settings.join == "closed" else ""}
    if request.method != "POST":
        return await answers.page(request, "join.html", typed=request.query_params, problem="", **values)
    form = await answers.form_of(request)
    joining = Joining(form.get("name", ""), form.get("code"))
    try:
        granted = await contest.answered.once(form.get("once", ""), joining.name, partial(_join, request, joining))
    except (Refusal, InputError) as error:
        return await answers.page(request, "join.html", as_refusal(error).status, typed=form, problem=error, **values)
    return await key_page(request, granted, is_own=True, status=201)


async def new_own_key(request: Request) -> Response:
    """Replace the visitor's key. That ends its session, so the form's secret alone answers for a second click."""

    async def issue() -> Granted:
        if answers.address_of(request) == "organiser/key":
            await visitors.require_organiser(request)
        who = await visitors.require_identity(request)
        context_of(request).limits.changes.spend(who)
        return await grant_key(request, who)

    secret = (await answers.form_of(request)).get("once", "")
    return await key_page(request, await contest_of(request).answered.once(secret, None, issue), is_own=True)


async def grant_key(request: Request, who: Identity) -> Granted:
    return Granted(who, await context_of(request).in_thread(issue_key, contest_of(request).store.database, *who))


async def key_page(request: Request, granted: Granted, is_own: bool, status: int = 200) -> Response:
    await visitors.identity_with_key(request, granted.key)  # The command line may have replaced it since.
    name = "organiser" if granted.who.holder == ORGANISER else await _name_of(request, granted.who.holder)
    response = await answers.page(request, "key.html", status, name=name, key=granted.key, own=is_own)
    return await visitors.sign_in(request, response, granted.who) if is_own else response


async def sign_in_page(request: Request) -> Response:
    """Sign in with a key or the organiser's link. Only a POST uses the link up, so a chat's preview doesn't."""
    context, contest, then = context_of(request), contest_of(request), request.query_params.get("next", "")
    if request.method != "POST":
        link = request.query_params.get("link", "")
        found = await context.in_thread(identity_of_key, contest.store.database, link) if link else None
        name = await _name_of(request, found.holder) if found and found.holder != ORGANISER else ""
        is_organisers = secrets.compare_digest(link.encode(), contest.link.token.encode())
        return await answers.page(
            request, "signin.html", problem="", link=link, then=then, name=name, is_organisers=is_organisers
        )

    async def use_link() -> Granted:
        found = await context.in_thread(identity_of_key, contest.store.database, form["link"])
        if found and found.holder != ORGANISER:  # A personal link holds its person's key, so it lasts as long.
            return Granted(found)
        if not contest.link.use(form["link"]):
            context.limits.wrong_keys.spend(visitors.network(request))
            raise Refusal(401, _DEAD_LINK)
        return Granted(Identity(ORGANISER))

    if "link" in (form := await answers.form_of(request)):
        who = (await contest.answered.once(form.get("once", ""), form["link"], use_link)).who
    else:
        who = await visitors.identity_with_key(request, form.get("key", ""))
    context.limits.sign_ins.spend(who)
    home = "me"
    if who.holder == ORGANISER:
        home = "organiser/setup" if await context.in_thread(needs_setting_up, contest.league) else "organiser"
    address = then if _OWN_ADDRESS.fullmatch(then) else home
    return await visitors.sign_in(request, answers.redirect(request, address), who)


async def sign_out(request: Request) -> Response:
    if who := await visitors.identity(request):  # Otherwise the next person could go back to a key's page.
        contest_of(request).answered.forget(who)
    return await visitors.sign_out(request, answers.redirect(request, "index.html"))


async def whose_key(request: Request) -> Response:
    if (who := await visitors.require_holder(request)) == ORGANISER:
        return answers.json(Me("the organiser", True))
    me = await context_of(request).in_thread(get_entrant, contest_of(request).league, who)
    versions = [
        VersionStanding(
            me.versions[bot].version or 0, bot == me.current_id, r.rating, r.low, r.high, r.matches, r.faults
        )
        for bot, r in (await rate_versions(request, me)).items()
    ]
    return answers.json(Me(me.name, False, versions))


async def _name_of(request: Request, entrant: int) -> str:
    return (await context_of(request).in_thread(get_entrant, contest_of(request).league, entrant)).name


async def _join(request: Request, joining: Joining) -> Granted:
    context, contest, network = context_of(request), contest_of(request), visitors.network(request)
    league = contest.league

    def add() -> Granted:
        with league.store.database.transaction():
            if entrant_behind(league.store, joining.name):
                raise NameTaken("That name is taken. If it is yours, use the sign-in link from your organiser.")
            entrant = join(league, joining.name)
            return Granted(Identity(entrant.id), issue_key(league.store.database, entrant.id))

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
    Route("/me/key", new_own_key, methods=["POST"]),
    Route("/organiser/key", new_own_key, methods=["POST"]),
    Route("/signout", sign_out, methods=["POST"]),
]
