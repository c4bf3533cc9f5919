"""These routes let a visitor play the bots in the browser. games.py runs the matches."""

from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from arena.dominoes.views import view_match
from arena.errors import InputError
from arena.league.folder import League
from arena.results.store import Entry
from arena.web.server import answers, visitors
from arena.web.server.context import contest_of, context_of
from arena.web.server.games import Game
from arena.web.server.refusals import Refusal
from arena.web.site.replays import replay_values

_WAIT_SECONDS = 5
_TURNED_OFF = "The organiser has turned games in the browser off."


async def choose_bots(request: Request) -> Response:
    league = _league(request)
    rules, willing = league.settings.rules, await context_of(request).in_thread(_willing_bots, league)
    seats = {1: "Opponents", 2: "Partner"} if rules.teams else {at: f"Opponent {at}" for at in range(1, rules.players)}
    return await answers.page(
        request,
        "play.html",
        rules=rules,
        seats={1: "Opponent"} if rules.players == 2 else seats,
        names=sorted(willing, key=str.casefold),
        chosen=request.query_params.get("bot"),
    )


async def start(request: Request) -> Response:
    context, league, form = context_of(request), _league(request), await answers.form_of(request)
    settings, willing = league.settings, await context.in_thread(_willing_bots, league)
    if settings.rules.teams:  # As in a rated match, one bot holds both seats of the other side.
        form["seat3"] = form.get("seat1", "")
    names = {seat: form.get(f"seat{seat}", "") for seat in range(1, settings.rules.players)}
    if not willing.keys() >= set(names.values()):
        raise Refusal(400, "Choose a bot from the list for every seat.")
    bots = {}
    for seat, name in names.items():
        try:
            bots[seat] = await context.in_thread(league.bot, willing[name])
        except InputError:
            raise Refusal(409, f"{name} can't play at the moment, so choose another.") from None
    token = contest_of(request).games.start(league.conditions(), bots, visitors.network(request), context.tasks)
    return answers.redirect(request, f"games/{token}")


async def game_page(request: Request) -> Response:
    game = _game(request)
    seating = {
        "labels": ["You", *game.names[1:]],
        "sides": list(map(game.rules.side_of, range(game.rules.players))),
        "handSize": game.rules.hand_size,
        "boneyardSize": game.rules.undealt if game.rules.game == "draw" else 0,
    }
    return await answers.page(request, "game.html", game=game, token=request.path_params["token"], seating=seating)


async def screen(request: Request) -> Response:
    return answers.json(await _game(request).next_screen(_WAIT_SECONDS))


async def move(request: Request) -> Response:
    game, form = _game(request), await answers.form_of(request)
    game.act(answers.number_in(form, "step"), form.get("move", ""))
    return answers.json(await game.next_screen(_WAIT_SECONDS))


async def leave(request: Request) -> Response:
    _game(request).end("You left the game.")
    return answers.redirect(request, "play")


async def replay(request: Request) -> Response:
    game = _game(request)
    if (record := game.record) is None:
        raise Refusal(404, "A game has a replay only once it has been played to its end.")
    view = await context_of(request).in_thread(view_match, record, game.names)
    return await answers.page(request, "game_replay.html", **replay_values(view, []))


def _league(request: Request) -> League:
    if not (league := contest_of(request).league).settings.browser_play:
        raise Refusal(403, _TURNED_OFF)
    return league


def _game(request: Request) -> Game:
    game = contest_of(request).games.get(request.path_params["token"])
    if not contest_of(request).league.settings.browser_play:
        game.end(_TURNED_OFF)
    return game


def _willing_bots(league: League) -> dict[str, Entry]:
    return {entry.name: entry for entry in league.current().values() if entry.browser_play}


ROUTES = [
    Route("/play", choose_bots),
    Route("/games", start, methods=["POST"]),
    Route("/games/{token}", game_page),
    Route("/games/{token}/screen", screen),
    Route("/games/{token}/move", move, methods=["POST"]),
    Route("/games/{token}/leave", leave, methods=["POST"]),
    Route("/game-replays/{token}", replay),
]
