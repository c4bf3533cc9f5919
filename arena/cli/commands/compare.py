from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from arena.cli import exit_codes, options
from arena.cli.output import print_results

if TYPE_CHECKING:
    from arena.execution.pool import Pool
    from arena.progress import OnProgress


@click.command("compare", short_help="Find out whether a new bot is better than an old one.")
@click.argument("new")
@click.argument("old")
@click.option("--elo0", metavar="ELO", help="A gain that should be called not better.  [default: 0]")
@click.option("--elo1", metavar="ELO", help="A gain that should be called better.  [default: 10]")
@click.option("--max-deals", "--deals", metavar="N", help="Give up after this many.  [default: 20000]")
@click.option("--format", metavar="NAME", help="text (the default) or json.")
@options.new_tournament
def command(new: str, old: str, config: Path | None, **flags: Any) -> int:
    """Play NEW against OLD until it is clear whether NEW is stronger.

    Each kind of wrong verdict has a 5% chance. Exits 0 for better, 3 for not better and 4 for undecided.
    """
    from arena.cli.interrupts import run_on_pool
    from arena.settings.comparison import load_comparison
    from arena.tournaments.comparison import play_comparison, prepare_comparison

    settings, question = load_comparison({**flags, "bots": (new, old)}, config)

    async def play(pool: "Pool", report: "OnProgress") -> Path | None:
        ready = await prepare_comparison(settings, pool, report)
        if settings.dry_run:
            print(f"At most: {ready.plan.describe_size()}")
            return None
        return await play_comparison(question, ready, pool, report)

    folder = run_on_pool(play, settings.jobs, settings.cluster)
    return print_results(folder) if folder else exit_codes.DONE
