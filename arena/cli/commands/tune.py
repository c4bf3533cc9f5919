from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from arena.cli import exit_codes, options
from arena.text import printable

if TYPE_CHECKING:
    from arena.execution.pool import Pool
    from arena.progress import OnProgress


@click.command("tune", short_help="Search for the best values of a bot's variables.")
@click.argument("bots", metavar="BOT", nargs=-1, required=True)
@click.option("--against", metavar="BOT ...", multiple=True, help="Its opponents.  [default: its own first values]")
@click.option("--deals", metavar="N", help="For the whole search, without the comparison.  [default: 10000]")
@click.option("--write", is_flag=True, help="Save the best values to bot.toml, if they prove better.")
@click.option("--format", metavar="NAME", help="text (the default) or json.")
@options.new_tournament
def command(bots: tuple[str, ...], against: tuple[str, ...], write: bool, config: Path | None, **flags: Any) -> int:
    """Search the ranges in BOT's bot.toml, and then compare the best values with the first ones on new deals.

    Exits 0 on any verdict.
    """
    from arena.cli.interrupts import run_on_pool
    from arena.settings.tuning import load_tuning
    from arena.workbench.tuning.run import play_tuning, prepare_tuning

    bot, *others = bots  # click gives an option one word, so the rest of `--against A B` arrives here.
    if others and not against:
        raise click.UsageError("Name one bot to tune, and its opponents after --against.")
    settings = load_tuning({**flags, "bots": (bot, *against, *others)}, config)

    async def play(pool: "Pool", report: "OnProgress") -> Path | None:
        ready = await prepare_tuning(settings, write, pool, report)
        if settings.dry_run:
            print(ready.size)
            return None
        return await play_tuning(ready, pool, report)

    folder = run_on_pool(play, settings.jobs, settings.cluster)
    return finish_tuning(folder) if folder else exit_codes.DONE


def finish_tuning(folder: Path) -> int:
    """Prints its result, writes its files, and returns the exit code."""
    from arena.render.text.leaderboard import save_leaderboard
    from arena.render.text.progress import TerminalProgress
    from arena.storage.store import Store
    from arena.workbench.tuning.closing import COMPARISON
    from arena.workbench.tuning.run import write_if_asked
    from arena.workbench.tuning.text import tuning_report

    save_leaderboard(folder)
    save_leaderboard(folder / COMPARISON)
    with Store.open(folder) as store:
        print(tuning_report(store))
    write_if_asked(folder, TerminalProgress())
    click.echo(f"\nResults are in {printable(str(folder))}", err=True)
    return exit_codes.DONE
