from pathlib import Path

import click

from arena.cli import options
from arena.text import printable


@click.command("publish", short_help="Turn a tournament or a league into a web site.")
@options.folder
@click.option("--to", "site", metavar="SITE", type=options.PATH, required=True, help="The site's folder.")
@click.option("--replays", metavar="N", default="500", help="The most matches to make replays of.  [default: 500]")
def command(folder: Path, site: Path, replays: str) -> None:
    """Write a static web site, even during a run.

    Publishing again replaces the site, and keeps every file in SITE that it didn't write.
    """
    from arena.cli.interrupts import run_on_pool
    from arena.render.site.publish import publish
    from arena.settings import values

    most = values.read_value(replays, values.whole(0, 1_000_000), "--replays")
    run_on_pool(lambda pool, report: publish(folder, site, most, pool))
    print(printable(str(site / "index.html")))
