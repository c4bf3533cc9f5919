from collections import Counter
from pathlib import Path

import click

from arena.cli import exit_codes, options
from arena.cli.output import say


@click.command("import")
@options.folder
@click.argument("source", type=options.PATH)
@click.option("--dry-run", is_flag=True, help="Say who is new or changed, and build and enter nothing.")
@click.option("--jobs", type=click.IntRange(1), metavar="N", help="Checks at once.  [default: one a core]")
def command(folder: Path, source: Path, dry_run: bool, jobs: int | None) -> int:
    """Submit a whole class. Exits 1 if any entry isn't taken.

    SOURCE is Moodle's or Canvas's "download all" zip, or a folder with one file or folder for each entrant.
    """
    from arena.cli.interrupts import run_on_pool
    from arena.league.class_import import import_class
    from arena.league.folder import open_league
    from arena.render.text.entrants import identical_files
    from arena.storage.entrants import identical_groups, read_entrants

    with open_league(folder) as league:
        results = run_on_pool(
            lambda pool, _: import_class(league, source, dry_run, pool, say), jobs or league.config.settings.jobs
        )
        groups = identical_groups(list(read_entrants(league.store).values()))
    states = Counter(result.state for result in results)
    counts = ", ".join(f"{number:,} {state}" for state, number in sorted(states.items()))
    say(f"\n{counts}.{' This was a dry run, so nothing was built or entered.' * dry_run}")
    for names in groups:
        say(identical_files(names))
    return exit_codes.FAILED if states.keys() & {"refused", "questioned", "unchecked"} else exit_codes.DONE
