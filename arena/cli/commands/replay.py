from pathlib import Path

import click

from arena.cli import options


@click.command("replay", short_help="Print a match's hands and score sheet.")
@options.folder
@click.argument("match", type=int)
def command(folder: Path, match: int) -> None:
    """Print the hands and the score sheet of the match numbered MATCH."""
    from arena.render.match_view import view_match
    from arena.render.text.replay import as_text
    from arena.storage.results import open_results

    with open_results(folder) as results:
        print(as_text(view_match(results.match(match))))
