import sys
from functools import partial
from typing import Any

import click

from arena.cli import options
from arena.cli.output import say


@click.command("review", short_help="Find out where a bot loses its matches.")
@click.argument("place", metavar="DIR")
@click.argument("bot")
@click.option("--coach", metavar="BOT", help="Any bot.  [default: solver, or tracker with no cargo]")
@click.option("--matches", "most", metavar="N", default="100", help="How many to review.  [default: 100]")
@click.option("--format", "style", metavar="NAME", default="text", help="text (the default) or json.")
@options.limits
@options.workers
@options.sandbox
def command(place: str, bot: str, coach: str | None, most: str, style: str, **flags: Any) -> None:
    """Put BOT's stored turns to a coach, which sees only what that seat saw.

    It shows how much chance of winning BOT gives up, where, and the costliest decisions. The limits are the coach's.
    """
    from arena.cli.interrupts import run_on_pool
    from arena.render.text.tiles import fit_encoding
    from arena.settings import values
    from arena.settings.tournament import RUN_READERS, load_settings
    from arena.storage.results import open_results
    from arena.workbench.review.run import review
    from arena.workbench.review.text import review_as_json, review_as_text

    settings = load_settings(flags)
    count = values.read_value(most, RUN_READERS["deals"], "--matches")
    as_json = values.read_value(style, values.choice(("text", "json")), "--format") == "json"
    with open_results(place) as results:
        work = partial(review, results, values.plain_name(bot), coach, count, settings)
        summary = run_on_pool(work, settings.jobs, settings.cluster)
    say(review_as_json(summary) if as_json else fit_encoding(review_as_text(summary, place), sys.stdout.encoding))
