from pathlib import Path

import click

from arena.cli import options
from arena.text import printable


@click.command("verify", short_help="Check a folder, a site or an exported file.")
@click.argument("path", metavar="DIR|SITE|FILE", type=options.PATH)
def command(path: Path) -> None:
    """Replay every match against the rules, and exit 1 at the first thing that is wrong.

    For a folder or a site, also check the deals, the schedule and the standings. A FILE is
    from `arena export`, plain or gzipped.
    """
    from arena.verification.verify import verify

    for sentence in verify(path):
        print(printable(sentence))
