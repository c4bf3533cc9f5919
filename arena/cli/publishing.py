"""arena publish, arena replay and arena verify."""

from pathlib import Path

import click

from arena.cli import options
from arena.text import printable


@click.command(short_help="Turn a tournament or a league into a web site.")
@options.folder
@click.option("--to", "site", metavar="SITE", type=options.PATH, required=True, help="The site's folder.")
@click.option("--replays", metavar="N", default="500", help="The most matches to make replays of.  [default: 500]")
def publish(folder: Path, site: Path, replays: str) -> None:
    """Write a static web site, even during a run.

    Publishing again replaces the site, and keeps every file in SITE that it didn't write.
    """
    from arena.inputs import values
    from arena.publish.site import publish

    publish(folder, site, values.read_value(replays, values.whole(0, 1_000_000), "--replays"))
    print(printable(str(site / "index.html")))


@click.command(short_help="Print a match's hands and score sheet.")
@options.folder
@click.argument("match", type=int)
def replay(folder: Path, match: int) -> None:
    """Print the hands and the score sheet of the match numbered MATCH."""
    from arena.publish.story import load_story
    from arena.publish.terminal import as_text
    from arena.results.export import Exporter
    from arena.results.store import Store

    with Store.open(folder) as store:
        print(as_text(load_story(Exporter(store).line(store.record(match)))))


@click.command(short_help="Check a folder, a site or an exported file.")
@click.argument("path", metavar="DIR|SITE|FILE", type=options.PATH)
def verify(path: Path) -> None:
    """Replay every match against the rules, and exit 1 at the first thing that is wrong.

    For a folder or a site, also check the deals, the schedule and the standings. A FILE is
    from `arena export`, plain or gzipped.
    """
    from arena.results.verify import verify

    for sentence in verify(path):
        print(printable(sentence))


COMMANDS = (publish, replay, verify)
