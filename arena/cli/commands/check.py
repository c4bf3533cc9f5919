from pathlib import Path
from typing import Any

import click

from arena.cli import exit_codes, options
from arena.cli.output import print_check_progress, say


@click.command("check", short_help="See whether a bot follows the protocol.")
@click.argument("spec", metavar="BOT")
@click.option("--trace", is_flag=True, help="Show the conversation, decoded, and the bot's log.")
@options.rules
@options.limits
@options.sandbox
def command(spec: str, trace: bool, **flags: Any) -> int:
    """See whether a bot follows the protocol. Exits 1 if any check fails.

    It plays every preset and both games, or only the one that --preset and --rule describe.
    """
    from arena.cli.interrupts import run_on_pool
    from arena.programs.lookup import find_bot
    from arena.runtime.conditions import Conditions
    from arena.runtime.sandbox.hidden_paths import sandbox_for
    from arena.settings.tournament import load_settings
    from arena.workbench.checklist import check_bot, every_game

    settings, bot = load_settings(flags), find_bot(spec)
    games = {"the chosen game": settings.rules} if flags["preset"] or flags["rule"] else every_game()
    sandbox = sandbox_for([bot], Path("leaderboards")) if settings.sandbox else None
    conditions = Conditions(settings.rules, settings.limits, sandbox)
    passed = run_on_pool(lambda pool, _: check_bot(bot, games, conditions, pool, print_check_progress, trace), jobs=1)
    say(f"\n{bot.name} {'is ready to play' if passed else 'failed'}.")
    return exit_codes.DONE if passed else exit_codes.FAILED
