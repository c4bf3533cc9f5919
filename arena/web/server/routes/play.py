"""These routes let a visitor play the bots in the browser, and watch the game afterwards. games.py runs the matches."""

import contextlib

from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from arena.dominoes.match import new_seed
from arena.dominoes.screens import SEAT
from arena.dominoes.views import view_match
from arena.league.coaching import ask_coach, coach_of, keep_reviews
from arena.league.folder import League
from arena.league.games import KEPT_SECONDS, Game, NoSuchGame, add_game, game_folder, willing_bots
from arena.results.reviews import read_review
from arena.web.server import answers, visitors
from arena.web.server.context import contest_of, context_of
from arena.web.server.games import TURNED_OFF, OpenGame, open_game
from arena.web.server.refusals import Refusal
from arena.web.site.replays import replay_values, seating

_WAIT_SECONDS = 5
_COOKIE = "games"
_MOST_LISTED = 20


async def choose_bots(request: Request) -> Response:
    league = _league(request)
    rules, willing = league.settings.rules, await context_of(request).in_thread(willing_bots, league)
    seats = {1: "Opponents", 2: "Partner"} if rules.teams else {at: f"Opponent {at}" for at in range(1, rules.players)}
    return await answers.page(
        request,
        "play.html",
        rules=rules,
        seats={1: "Opponent"} if rules.players == 2 else seats,
        names=sorted(willing, key=str.casefold),
        chosen=request.query_params.get("bot"),
        own_games=await _own_games(request),
    )


async def start(request: Request) -> Response:
    context, league, form = context_of(request), _league(request), await answers.form_of(request)
    rules, willing = league.settings.rules, await context.in_thread(willing_bots, league)
    if rules.teams:  # As in a rated match, one bot holds both seats of the other side.
        form["seat3"] = form.get("seat1", "")
    names = [form.get(f"seat{seat}", "") for seat in range(1, rules.players)]
    if not willing.keys() >= set(names):
        raise Refusal(400, "Choose a bot from the list for every seat.")
    context.limits.games.spend(visitors.network(request))
    token = await context.in_thread(add_game, league, Game(rules, new_seed(), [willing[name][0] for name in names]))
    return await _listing(request, token, answers.redirect(request, f"games/{token}"))


async def game_page(request: Request) -> Response:
    opened = await _game(request)
    company = opened.company
    table = seating(company.rules, company.labels, company.roles, company.sides)
    return await _listing(request, opened.token, await answers.page(request, "game.html", opened=opened, seating=table))


async def screen(request: Request) -> Response:
    seconds = 0 if "now" in request.query_params else _WAIT_SECONDS
    return answers.json(await contest_of(request).games.screen(request.path_params["token"], seconds))


async def move(request: Request) -> Response:
    token, form = (await _game(request)).token, await answers.form_of(request)
    step, action = answers.number_in(form, "step"), form.get("move", "")
    return answers.json(await contest_of(request).games.act(token, step, action))


async def leave(request: Request) -> Response:
    await contest_of(request).games.delete(request.path_params["token"])
    return answers.redirect(request, "play")


async def replay(request: Request) -> Response:
    context, league, opened = context_of(request), contest_of(request).league, await _game(request)
    record = opened.exported()

    def read() -> dict[str, object]:
        reviews, coach = read_review(game_folder(league, opened.token), record), coach_of(league)
        return replay_values(view_match(record), reviews) | {"coach": coach[1].name if coach and not reviews else ""}

    return await answers.page(request, "game_replay.html", opened=opened, **await context.in_thread(read))


async def review(request: Request) -> Response:
    """Have the coach review the visitor's moves. A game that isn't over has no record, so it can't be asked early."""
    context, contest, opened = context_of(request), contest_of(request), await _game(request)
    record, folder = opened.exported(), game_folder(contest.league, opened.token)
    with context.limits.reviewing.holding(opened.token):
        async with contest.coach_turn:
            if not await context.in_thread(read_review, folder, record):
                context.limits.game_reviews.spend(visitors.network(request))
                reviews = await ask_coach(contest.league, record, [SEAT], context.pool)
                await context.in_thread(keep_reviews, folder, record, reviews)
    return answers.redirect(request, f"game-replays/{opened.token}")


def _league(request: Request) -> League:
    if not (league := contest_of(request).league).settings.browser_play:
        raise Refusal(403, TURNED_OFF)
    return league


async def _game(request: Request) -> OpenGame:
    return await open_game(contest_of(request).league, request.path_params["token"])


async def _own_games(request: Request) -> list[OpenGame]:
    """Return the games that this browser's cookie lists, latest first."""
    games = []
    for token in visitors.cookie(request, _COOKIE).split(".")[:_MOST_LISTED]:
        with contextlib.suppress(NoSuchGame):
            games.append(await open_game(contest_of(request).league, token))
    return games


async def _listing(request: Request, token: str, response: Response) -> Response:
    """Put the game first in the browser's list. The cookie outlives its games, which play may keep for many weeks."""
    tokens = dict.fromkeys([token, *(opened.token for opened in await _own_games(request))])
    return visitors.with_cookie(request, response, _COOKIE, ".".join(list(tokens)[:_MOST_LISTED]), 8 * KEPT_SECONDS)


ROUTES = [
    Route("/play", choose_bots),
    Route("/games", start, methods=["POST"]),
    Route("/games/{token}", game_page),
    Route("/games/{token}/screen", screen),
    Route("/games/{token}/move", move, methods=["POST"]),
    Route("/games/{token}/leave", leave, methods=["POST"]),
    Route("/game-replays/{token}", replay),
    Route("/game-replays/{token}/review", review, methods=["POST"]),
]
