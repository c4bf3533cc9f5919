from pathlib import Path
from typing import Any

import click

from arena.cli import exit_codes, options
from arena.cli.output import print_check_progress, say
from arena.errors import ArenaError, InputError


@click.command("check", short_help="See whether a bot follows the protocol.")
@click.argument("spec", metavar="BOT")
@click.option("--league", metavar="DIR|FILE|URL", help="Answer as submit would, for a league or its league.toml.")
@click.option("--trace", is_flag=True, help="Show the conversation, decoded, and the bot's log.")
@options.rules
@options.limits
@options.sandbox
def command(spec: str, league: str | None, trace: bool, **flags: Any) -> int:
    """See whether a bot follows the protocol. Exits 1 if any check fails.

    It plays every preset and both games, or only the one that --preset and --rule describe.
    With --league it does all that submit does, short of entering the bot.
    """
    if league is None:
        return _check_here(spec, trace, flags)
    for key in (key for key, value in {"trace": trace, **flags}.items() if value and key != "sandbox"):
        raise InputError(f"With --league the check is the league's own, so leave out --{key.replace('_', '-')}.")

    from arena.server.client import send_to_server
    from arena.storage.results import is_url

    if is_url(league):
        return exit_codes.DONE if send_to_server(spec, league, check=True, say=say) else exit_codes.FAILED
    return _check_for_league(spec, league, bool(flags["sandbox"]))


def _check_here(spec: str, trace: bool, flags: dict[str, Any]) -> int:
    from arena.cli.interrupts import run_on_pool
    from arena.programs.lookup import find_bot
    from arena.runtime.conditions import Conditions
    from arena.runtime.sandbox.hidden_paths import sandbox_for
    from arena.settings.tournament import load_settings
    from arena.workbench.checklist import check_bot, every_game

    settings = load_settings(flags)
    bot = find_bot(spec, sandboxed=settings.sandbox)
    games = {"the chosen game": settings.rules} if flags["preset"] or flags["rule"] else every_game()
    sandbox = sandbox_for([bot], Path("leaderboards")) if settings.sandbox else None
    conditions = Conditions(settings.rules, settings.limits, sandbox)
    passed = run_on_pool(lambda pool, _: check_bot(bot, games, conditions, pool, print_check_progress, trace), jobs=1)
    say(f"\n{bot.name} {'is ready to play' if passed else 'failed'}.")
    return exit_codes.DONE if passed else exit_codes.FAILED


def _check_for_league(source: str, league: str, needs_sandbox: bool) -> int:
    from arena.cli.interrupts import run_on_pool
    from arena.league.config import load_config
    from arena.league.trial_submission import try_submitting

    folder = Path(league).parent if Path(league).is_file() else Path(league)
    config = load_config(Path(league), {})
    if needs_sandbox and not config.settings.sandbox:
        raise InputError("That league has sandbox = false, so leave out --sandbox or --league.")
    outcome = run_on_pool(lambda pool, _: try_submitting(folder, config, source, pool, print_check_progress), jobs=1)
    if outcome.state != "passed":
        raise (InputError if outcome.bad_source else ArenaError)(outcome.summary)
    say(f"\n{outcome.summary}")
    return exit_codes.DONE
