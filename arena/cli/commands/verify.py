import click

from arena.text import printable


@click.command("verify", short_help="Check a folder, a site, a server or an exported file.")
@click.argument("place", metavar="DIR|SITE|URL|FILE")
def command(place: str) -> None:
    """Replay every match against the rules, and exit 1 at the first thing that is wrong.

    For a folder, a site or the URL of a site or server, also check the deals, the schedule, its
    commitments and the standings. A FILE is from `arena export`, plain or gzipped.
    """
    from arena.verification.verify import verify

    for sentence in verify(place):
        print(printable(sentence))
