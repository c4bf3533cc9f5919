"""arena compare."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from arena.cli import options
from arena.text import printable

if TYPE_CHECKING:
    from arena.cli.progress import Progress
    from arena.inputs.config import Settings
    from arena.tournament.event import Play

_EXIT_CODES = {"better": 0, "not better": 3, "undecided": 4}


@click.command(short_help="Find out whether a new bot is better than an old one.")
@click.argument("new")
@click.argument("old")
@click.option("--elo0", metavar="ELO", help="A gain that should be called not better.  [default: 0]")
@click.option("--elo1", metavar="ELO", help="A gain that should be called better.  [default: 10]")
@click.option("--max-deals", "--deals", metavar="N", help="Give up after this many.  [default: 20000]")
@click.option("--format", metavar="NAME", help="text (the default) or json.")
@options.new_tournament
def compare(new: str, old: str, config: Path | None, **flags: Any) -> int:
    """Play NEW against OLD until it is clear whether NEW is stronger.

    Each kind of wrong verdict has a 5% chance. Exits 0 for better, 3 for not better and 4 for undecided.
    """
    from arena.cli.progress import Progress
    from arena.inputs.comparison import load_comparison
    from arena.tournament.event import start_tournament

    settings, question = load_comparison({**flags, "bots": (new, old)}, config)
    about = {
        "kind": "comparison",
        "name": settings.name or "Dominoes comparison",
        "elo0": question.elo0,
        "elo1": question.elo1,
        "style": question.format,
    }
    progress = Progress()
    folder, plan = start_tournament(settings, progress, _play(settings, progress), about)
    if folder:
        return _print_finding(folder)
    print(f"At most: {plan.describe_size()}")
    return 0


def resume_comparison(folder: Path, settings: "Settings", allow_changed: bool) -> int:
    from arena.cli.progress import Progress
    from arena.tournament.event import resume_tournament

    progress = Progress()
    resume_tournament(folder, settings, allow_changed, progress, _play(settings, progress))
    return _print_finding(folder)


def _play(settings: "Settings", progress: "Progress") -> "Play":
    from arena.ratings.sprt import BOUND
    from arena.tournament.comparison import Comparison

    def show_llr(llr: float) -> None:
        progress.status = f" at most; LLR {llr:+.2f} of ±{BOUND:.2f}"

    return Comparison(settings.jobs, show_llr).play


def _print_finding(folder: Path) -> int:
    """Also writes the folder's leaderboard files. Returns the exit code."""
    from arena.publish.finding import finding_as_json, finding_as_text
    from arena.publish.tables import save_leaderboard
    from arena.results.store import Store
    from arena.tournament.comparison import load_finding

    finding = load_finding(folder)
    save_leaderboard(folder)
    with Store.open(folder) as store:
        render = finding_as_json if store.about("style") == "json" else finding_as_text
        print(render(finding, *(entry.bot.name for entry in store.entries())))
    click.echo(f"\nResults are in {printable(str(folder))}", err=True)
    return _EXIT_CODES[finding.verdict]


COMMANDS = (compare,)
