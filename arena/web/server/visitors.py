"""These functions find out who is asking and from where, and refuse a visitor who lacks the right.

A program sends its key with each request. A browser trades the key for a session, which it keeps in a cookie.
"""

from urllib.parse import urlsplit

from starlette.requests import Request
from starlette.responses import Response

from arena.league.entrants import Entrant, get_entrant
from arena.league.keys import (
    ORGANISER,
    SESSION_SECONDS,
    Identity,
    end_session,
    identity_of_key,
    identity_of_session,
    start_session,
)
from arena.web.server.connections import is_loopback, network_of
from arena.web.server.context import contest_of, context_of
from arena.web.server.refusals import Refusal
from arena.web.site.site import Site


def network(request: Request) -> str:
    """Return the visitor's network. With --url, a proxy on the same host is believed about whom it speaks for."""
    host = request.client.host if request.client else ""
    if context_of(request).address.public and is_loopback(host):
        host = ",".join(request.headers.getlist("x-forwarded-for")).rpartition(",")[2].strip() or host
    return network_of(host)


def require_own_site(request: Request) -> None:
    """Refuse a change that another site asked for. A browser says which site that was, and no page can forge it."""
    address, host = context_of(request).address, request.headers.get("host", "")
    contest = context_of(request).contest
    # Otherwise any web page could reach the server under a name of its own, and submit.
    if contest and not contest.league.settings.sandbox and not is_loopback(_host_name(host)):
        raise Refusal(403, "A league without the sandbox answers only to localhost.")
    if request.method in ("GET", "HEAD"):
        return
    origin, site = request.headers.get("origin"), request.headers.get("sec-fetch-site")
    foreign = site not in (None, "same-origin", "none")
    foreign |= origin not in (None, address.origin, f"http://{host}", f"https://{host}")
    unproven = not origin and not site and session_token(request) and "authorization" not in request.headers
    if foreign or unproven:
        raise Refusal(403, "That request didn't come from this site's own pages.")


async def identity(request: Request) -> Identity | None:
    context = context_of(request)
    if context.contest and "authorization" in request.headers:
        scheme, _, key = request.headers["authorization"].partition(" ")
        if scheme.lower() == "bearer":  # Any other scheme is meant for a proxy.
            return await identity_with_key(request, key)
    if context.contest and (token := session_token(request)):
        return await context.in_thread(identity_of_session, context.contest.store.database, token)
    return None


async def holder(request: Request) -> int | None:
    """Return an entrant's id, or ORGANISER, or None for a stranger."""
    return found.holder if (found := await identity(request)) else None


async def identity_with_key(request: Request, key: str) -> Identity:
    """Return whose key it is. A right key always works, so that one joker can't lock a classroom out."""
    context = context_of(request)
    found = await context.in_thread(identity_of_key, contest_of(request).store.database, key)
    if found is None:
        context.limits.wrong_keys.spend(network(request))
        raise Refusal(401, "That key is wrong, or a newer one has ended it.")
    return found


async def require_identity(request: Request) -> Identity:
    contest_of(request)
    if (found := await identity(request)) is None:
        raise Refusal(401, "This needs your key.")
    return found


async def require_holder(request: Request) -> int:
    return (await require_identity(request)).holder


async def require_organiser(request: Request) -> None:
    if await require_holder(request) != ORGANISER:
        raise Refusal(403, "That is for the organiser.")


async def require_entrant(request: Request) -> Entrant:
    if (found := await require_holder(request)) == ORGANISER:
        raise Refusal(403, "That is for an entrant, and this is the organiser's key.")
    return await context_of(request).in_thread(get_entrant, contest_of(request).league, found)


def require_owner(who: int, owner: int) -> None:
    if who not in (owner, ORGANISER):
        raise Refusal(403, "That belongs to another entrant.")


async def site_for(request: Request, competition: int | None) -> Site:
    """Return the ladder's results, or a competition's if this visitor may see them."""
    pages = context_of(request).pages
    if competition is None:
        return pages.site
    site = pages.whole.part(competition)
    if not site and await holder(request) == ORGANISER:
        await pages.refresh()
        site = pages.whole.part(competition, as_organiser=True)
    if not site:
        raise Refusal(404, f"Competition {competition} has no results, or they haven't been revealed.")
    return site


def session_token(request: Request) -> str | None:
    return cookie(request, "session") or None


def cookie(request: Request, purpose: str) -> str:
    return request.cookies.get(_cookie_name(request, purpose), "")


async def sign_in(request: Request, response: Response, who: Identity) -> Response:
    token = await context_of(request).in_thread(start_session, contest_of(request).store.database, who)
    return with_cookie(request, response, "session", token, SESSION_SECONDS)


async def sign_out(request: Request, response: Response) -> Response:
    database = contest_of(request).store.database
    await context_of(request).in_thread(end_session, database, session_token(request) or "")
    return with_cookie(request, response, "session", "", 0)


def with_cookie(request: Request, response: Response, purpose: str, value: str, seconds: int) -> Response:
    address = context_of(request).address
    secure = address.https or request.headers.get("x-forwarded-proto") == "https"
    response.set_cookie(
        _cookie_name(request, purpose),
        value,
        seconds,
        path=address.prefix,
        secure=secure,
        httponly=True,
        samesite="lax",
    )
    return response


def _cookie_name(request: Request, purpose: str) -> str:
    """Return a name that includes the port, because browsers share cookies between the ports of a host."""
    return f"arena-{purpose}-{context_of(request).address.port}"


def _host_name(header: str) -> str:
    try:
        return urlsplit(f"//{header}").hostname or ""
    except ValueError:
        return ""
