"""Seating the person at the terminal among bots, for one match."""

from dataclasses import replace

from arena.cli.terminal import PersonLeft, Terminal
from arena.cli.terminal_person import YOU, TerminalPerson
from arena.dominoes import Deal
from arena.errors import InputError
from arena.execution.pool import Pool
from arena.pairing.round import new_seed
from arena.programs.bot import Bot
from arena.programs.lookup import find_bots
from arena.progress import Notice, OnProgress
from arena.runtime.conditions import Conditions
from arena.settings.tournament import Settings
from arena.text import counted, unique
from arena.tournaments.person_game import PersonGame, play_with_person

_USUAL_OPPONENT = "house:tracker"


async def play_in_terminal(settings: Settings, seat: int, pool: Pool, report: OnProgress) -> None:
    rules, seed, terminal = settings.rules, settings.seed or new_seed(), Terminal()
    bots = {(seat + step) % rules.players: bot for step, bot in enumerate(_fill_seats(settings), 1)}
    for notice in dict.fromkeys(notice for bot in bots.values() for notice in bot.notices()):
        report(Notice(notice))
    person = TerminalPerson(
        rules, seat, [bots[at].name if at in bots else YOU for at in range(rules.players)], terminal
    )
    game = PersonGame(Conditions(rules, settings.limits), bots, Deal.from_seed(seed))
    try:
        person.end_match(await play_with_person(game, person, pool, report))
    except PersonLeft:
        terminal.say("You left the match.")
    if not settings.seed:
        terminal.say(f"For the same tiles again: --seed {seed}")


def _fill_seats(settings: Settings) -> list[Bot]:
    """A bot for each seat after the person's, repeating the list if it is short."""
    free = settings.rules.players - 1
    if len(settings.bots) > free:
        raise InputError(
            f"This game has room for you and {counted(free, 'bot')}, not {len(settings.bots)}. "
            "Name fewer, or choose a larger table with --preset three, four or teams."
        )
    found, _ = find_bots(settings.bots or [_USUAL_OPPONENT], settings.bots_folder)
    bots = [found[place % len(found)] for place in range(free)]
    names = unique([YOU, *(bot.name for bot in bots)])[1:]
    return [replace(bot, name=name) for bot, name in zip(bots, names, strict=True)]
