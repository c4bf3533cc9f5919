"""Seating a person among bots for one match."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import trio

from arena.bot import Bot
from arena.dominoes import Deal
from arena.errors import InputError
from arena.faults import Foul
from arena.inputs.config import Settings
from arena.play.person import YOU, Person
from arena.play.terminal import Left, Terminal
from arena.players.build import BuildFailed, build_if_stale
from arena.players.house import installed
from arena.players.naming import find_bots
from arena.players.player import Player
from arena.players.supervisor import Supervisor
from arena.publish.wording import describe_rules
from arena.schedule.round import new_seed
from arena.text import counted, unique
from arena.tournament.referee import Referee, Seat

_USUAL_OPPONENT = "house:tracker"


async def play_match(settings: Settings, seat: int, warn: Callable[[str], None]) -> None:
    rules, seed = settings.rules, settings.seed or new_seed()
    bots = _fill_seats(settings)
    with Supervisor(settings.limits) as supervisor:
        players = [Player(bot, rules, supervisor) for bot in bots]
        await _start(players, supervisor, warn)
        terminal = Terminal(while_waiting=supervisor.patrol)
        names = [YOU, *(bot.name for bot in bots)]
        # The lists begin with the person, and a negative index counts round the table.
        person = Person(rules, [names[place - seat] for place in range(rules.players)], terminal)
        seats: list[Seat] = [person, *players]
        referee = Referee(rules, Deal.from_seed(seed), [seats[place - seat] for place in range(rules.players)])
        person.faults = referee.faults
        terminal.say(describe_rules(rules))
        terminal.say(f"Order of play: {', '.join(names)}." + (f" Your partner is {names[2]}." if rules.teams else ""))
        terminal.say("Type a move's number or its tile, or q to leave.")
        try:
            await referee.play()
        except Left:
            terminal.say("You left the match.")
        if not settings.seed:
            terminal.say(f"For the same tiles again: --seed {seed}")
        async with trio.open_nursery() as nursery:
            for player in players:
                nursery.start_soon(player.retire)


def _fill_seats(settings: Settings) -> list[Bot]:
    """A bot for each seat after the person's, repeating the list if it is short."""
    free = settings.rules.players - 1
    if len(settings.bots) > free:
        raise InputError(
            f"This game has room for you and {counted(free, 'bot')}, not {len(settings.bots)}. "
            "Name fewer, or choose a larger table with --preset three, four or teams."
        )
    found, _ = find_bots(settings.bots or [_USUAL_OPPONENT], settings.bots_folder)
    bots = [installed(found[place % len(found)]) for place in range(free)]
    names = unique([YOU, *(bot.name for bot in bots)])[1:]
    return [replace(bot, name=name) for bot, name in zip(bots, names, strict=True)]


async def _start(players: Sequence[Player], supervisor: Supervisor, warn: Callable[[str], None]) -> None:
    broken = []
    for player in players:
        try:
            await build_if_stale(player.bot, supervisor, warn)
            await player.start()
        except (BuildFailed, Foul) as failure:
            broken.append(f"{player.bot.name} is broken. {failure}")
    if broken:
        raise InputError("\n".join(broken))
