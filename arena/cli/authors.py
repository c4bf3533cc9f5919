"""These commands are for a bot's author: new, check, play, review and debug."""

import contextlib
import shlex
import signal
import sys
from functools import partial
from pathlib import Path
from typing import Any

import click

from arena.cli import exit_codes, options
from arena.cli.output import check_progress, say
from arena.errors import ArenaError, InputError
from arena.settings import GAME_KEYS, KEYS, LIMIT_KEYS, WORKER_KEYS, flags_of, load_settings
from arena.text import printable


@click.command("new", short_help="Make a working bot to edit.")
@click.argument("language")
@options.folder
def new_command(language: str, folder: Path) -> None:
    """Make a working bot in DIR, a new or empty folder, which gives the bot its name.

    LANGUAGE is c, cpp, go, java, javascript, python, rust or typescript.
    """
    from arena.programs.house import copy_starter

    strategy = copy_starter(language, folder.expanduser())
    bot = str(folder.expanduser())
    bot = printable(shlex.quote(f"./{bot}" if bot.startswith(("-", "house:")) else bot))
    heavy = "house:heavy" if Path("heavy").exists() else "heavy"
    steps = {
        f"arena check {bot}": "does it follow the protocol?",
        f"arena run {bot} {heavy}": "play a house bot",
        f"arena compare {bot} {heavy}": "is it really better?",
    }
    print(f"Made a bot in {printable(str(folder))}. It plays as it is. To make it yours, edit\n")
    print(f"  {printable(str(strategy))}\n\nThen:\n")
    for line, purpose in steps.items():
        print(f"  {line:{max(map(len, steps))}}  # {purpose}")


@click.command("check", short_help="See whether a bot follows the protocol.")
@click.argument("spec", metavar="BOT")
@click.option("--league", metavar="DIR|FILE|URL", help="Answer as submit would, for a league or its league.toml.")
@click.option("--against", metavar="NAME", help="With --league: go on to play this entrant or benchmark, unrated.")
@click.option("--deals", metavar="N", help="With --against: play this many.  [default: until the answer is clear]")
@click.option("--trace", is_flag=True, help="Show the conversation, decoded, and the bot's log.")
@options.flags(*GAME_KEYS, *LIMIT_KEYS, "sandbox")
def check_command(
    spec: str, league: str | None, against: str | None, deals: str | None, trace: bool, **flags: Any
) -> int:
    """See whether a bot follows the protocol. Exits 1 if any check fails.

    It plays every preset and both games, or only the one that --preset and --rule describe.
    With --league it does all that submit does, short of entering the bot.
    """
    if deals is not None and against is None:
        raise InputError("--deals is for a trial, so name an opponent with --against.")
    if against is not None and league is None:
        raise InputError("--against needs --league. To play a bot on this machine, use: arena compare BOT OTHER")
    if league is None:
        return _check_here(spec, trace, flags)
    if given := [key for key, value in {"trace": trace, **flags}.items() if value and key != "sandbox"]:
        flag = flags_of(given[0])[0] if given[0] in KEYS else f"--{given[0]}"
        raise InputError(f"With --league the check is the league's own, so leave out {flag}.")

    from arena import values
    from arena.league.client import send_to_server
    from arena.league.submissions import MOST_DEALS
    from arena.results.http import is_url

    count = None if deals is None else values.read_value(deals, values.whole(1, MOST_DEALS), "--deals")
    if is_url(league):
        passed = send_to_server(spec, league, say, check=1, against=against, deals=count)
        return exit_codes.DONE if passed else exit_codes.FAILED
    return _check_for_league(spec, league, against, count, bool(flags["sandbox"]))


@click.command("play", short_help="Play a match yourself, in the terminal.")
@click.argument("bots", metavar="[BOT]...", nargs=-1)
@options.flags(*GAME_KEYS, "seed")
@click.option("--seat", metavar="N", default="0", help="Yours, counted from 0.  [default: 0]")
@options.flags(*LIMIT_KEYS)
def play_command(seat: str, **flags: Any) -> None:
    """Play a match in the terminal. The limits are for the bots: you have all the time you like.

    The bots take the seats after yours in order, and the list repeats if it is short. With teams,
    the second is your partner. With none, you play tracker.
    """
    from arena import values
    from arena.cli.running import run_on_pool
    from arena.cli.terminal import play_in_terminal

    settings = load_settings(flags)
    number = values.read_value(seat, values.whole(0, settings.rules.players - 1), "--seat")
    run_on_pool(partial(play_in_terminal, settings, number), jobs=1)


@click.command("review", short_help="Find out where a bot loses its matches.")
@click.argument("place", metavar="DIR")
@click.argument("bot")
@click.option("--coach", metavar="BOT", help="Any bot.  [default: solver, or tracker with no cargo]")
@click.option("--matches", "most", metavar="N", help="How many to review.  [default: 100]")
@click.option("--match", "numbers", type=int, metavar="N", multiple=True, help="Review just this match. Repeatable.")
@click.option("--format", "style", metavar="NAME", default="text", help="text (the default) or json.")
@options.flags(*LIMIT_KEYS, *WORKER_KEYS, "sandbox")
def review_command(
    place: str, bot: str, coach: str | None, most: str | None, numbers: tuple[int, ...], style: str, **flags: Any
) -> None:
    """Put BOT's stored turns to a coach, which sees only what that seat saw.

    It shows how much chance of winning BOT gives up, where, and the costliest decisions. The limits are the coach's.
    """
    from arena import values
    from arena.cli.running import run_on_pool
    from arena.dominoes.drawing import fit_encoding
    from arena.results.readers import open_results
    from arena.tools.review import chosen_matches, review, sample_matches
    from arena.tools.review_summary import review_as_json, review_as_text

    if most is not None and numbers:
        raise InputError("Give --matches to say how many, or --match to say which, but not both.")
    settings, bot = load_settings(flags), values.plain_name(bot)
    count = 100 if most is None else values.read_value(most, KEYS["deals"].read, "--matches")
    as_json = values.read_value(style, values.choice(("text", "json")), "--format") == "json"
    with open_results(place) as results:
        matches = chosen_matches(results, bot, numbers) if numbers else sample_matches(results, bot, count)
        summary = run_on_pool(partial(review, results, bot, matches, coach, settings), settings.jobs, settings.cluster)
    say(review_as_json(summary) if as_json else fit_encoding(review_as_text(summary, place), sys.stdout.encoding))


@click.command("debug", short_help="Replay a match to a bot, for a debugger.")
@click.argument("place", metavar="DIR")
@click.argument("match", type=int)
@click.argument("spec", metavar="BOT")
@click.option("--seat", type=int, required=True, metavar="N", help="The seat, counted from 0.")
@click.option("--hand", type=int, metavar="H", help="The hand to stop in, counted from 1 as in a replay.")
@click.option("--move", type=int, metavar="M", help="The move of that hand to stop at, counted from 1.")
@click.option("--gdb", is_flag=True, help="Run the bot under gdb.")
def debug_command(place: str, match: int, spec: str, seat: int, hand: int | None, move: int | None, gdb: bool) -> None:
    """Play a seat's turns to BOT again, with no clock and with the terminal free.

    In a Python bot, breakpoint() opens pdb: from the chosen move, if there is one. Exits 1 if the bot faults.
    """
    import trio

    from arena.cli.running import run_interruptibly, run_on_pool
    from arena.dominoes.drawing import fit_encoding
    from arena.dominoes.transcript import transcript
    from arena.results.readers import open_results
    from arena.tools.debug import built_bot, chosen_line, debug

    if (hand is None) != (move is None):
        raise InputError("Give --hand and --move together, as in --hand 2 --move 5.")
    with open_results(place) as results:
        sent = transcript(results.match(match), seat)
    stop = None if hand is None or move is None else chosen_line(sent, hand, move)
    with contextlib.ExitStack() as until_the_end:
        bot = run_on_pool(partial(built_bot, spec, until_the_end), jobs=1)
        work = partial(debug, bot, sent, stop, gdb, lambda event: say(fit_encoding(str(event), sys.stdout.encoding)))
        if gdb:
            signal.signal(signal.SIGINT, lambda *_: None)  # Ctrl-C is meant for gdb.
            trio.run(work)
        else:
            run_interruptibly(work)


def _check_here(spec: str, trace: bool, flags: dict[str, Any]) -> int:
    from arena.cli.running import run_on_pool
    from arena.play.pool import Pool
    from arena.play.preparing import conditions_for, copy_bots
    from arena.progress import OnProgress
    from arena.tools.check import check_bot, every_game

    settings = load_settings({**flags, "bots": [spec]})
    games = {"the chosen game": settings.rules} if flags["preset"] or flags["rules"] else every_game()

    async def check(pool: Pool, progress: OnProgress) -> bool:
        (bot,) = await copy_bots(settings, pool.cleanup, progress)
        passed = await check_bot(bot, games, conditions_for(settings, [bot]), pool, progress, trace)
        say(f"\n{bot.name} {'is ready to play' if passed else 'failed'}.")
        return passed

    return exit_codes.DONE if run_on_pool(check, jobs=1, progress=check_progress()) else exit_codes.FAILED


def _check_for_league(source: str, league: str, against: str | None, deals: int | None, needs_sandbox: bool) -> int:
    from arena.cli.running import run_on_pool
    from arena.league.checks import check_for_league
    from arena.league.folder import load_league_settings

    folder = Path(league).parent if Path(league).is_file() else Path(league)
    settings = load_league_settings(Path(league))
    if needs_sandbox and not settings.sandbox:
        raise InputError("That league has sandbox = false, so leave out --sandbox or --league.")
    checked = run_on_pool(
        partial(check_for_league, folder, settings, source, against, deals), jobs=1, progress=check_progress()
    )
    if checked.state != "passed":
        raise InputError(checked.summary) if checked.bad_source else ArenaError(checked.summary)
    say(f"\n{checked.summary}")
    return exit_codes.DONE


COMMANDS = [new_command, check_command, play_command, review_command, debug_command]
