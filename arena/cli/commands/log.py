import sys

import click


@click.command("log", short_help="Print what one seat's bot wrote in a match.")
@click.argument("folder", metavar="DIR")
@click.argument("match", type=int)
@click.option("--seat", type=int, required=True, metavar="N", help="From 0.")
def command(folder: str, match: int, seat: int) -> None:
    """Print what the bot in one seat wrote to its log in the match numbered MATCH.

    DIR is a tournament's or a league's own folder. Sites and exports hold no logs.
    """
    from arena.errors import InputError
    from arena.storage.match_logs import read_log
    from arena.storage.results import FolderSource, is_url, open_results
    from arena.text import printable_lines

    if is_url(folder):
        raise InputError(
            f"A server shows your log beside the replay. Sign in at {folder} and open the match on My page."
        )
    with open_results(folder) as results:
        if not isinstance(results, FolderSource):
            raise InputError(f"{folder} holds no logs, since they are private. Name the folder where it was played.")
        log = read_log(results.store, match, seat)
    if not log.text:
        print(log.why_empty, file=sys.stderr)
    elif sys.stdout.isatty():  # A terminal would obey a stranger's escape codes.
        sys.stdout.write(printable_lines(log.text.decode(errors="backslashreplace")))
    else:
        sys.stdout.buffer.write(log.text)
