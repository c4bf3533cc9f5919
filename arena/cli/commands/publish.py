import sys
from pathlib import Path

import click

from arena.cli import options
from arena.text import counted, printable


@click.command("publish", short_help="Turn a tournament or a league into a web site.")
@options.folder
@click.option("--to", "site", metavar="SITE", type=options.PATH, required=True, help="The site's folder.")
@click.option("--replays", metavar="N", default="500", help="The most matches to make replays of.  [default: 500]")
@click.option("--match", "matches", metavar="N", multiple=True, help="Also make a replay of this match. Repeatable.")
def command(folder: Path, site: Path, replays: str, matches: tuple[str, ...]) -> None:
    """Write a static web site, even during a run.

    Publishing again replaces the site, and keeps every file in SITE that it didn't write.
    """
    from arena.cli.interrupts import run_on_pool
    from arena.render.site.publish import publish
    from arena.settings import values

    most = values.read_value(replays, values.whole(0, 1_000_000), "--replays")
    chosen = [values.read_value(match, values.whole(0, 2**62), "--match") for match in matches]
    missing = run_on_pool(lambda pool, report: publish(folder, site, most, pool, chosen))
    if missing and most:
        pairs = counted(missing, "pair of bots has", "pairs of bots have")
        print(f"{pairs} no replay. --replays {most + missing} would give every pair one.", file=sys.stderr)
    print(printable(str(site / "index.html")))
