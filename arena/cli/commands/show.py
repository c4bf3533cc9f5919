import click


@click.command("show")
@click.argument("place", metavar="DIR")
@click.option("--format", "style", metavar="NAME", default="table", help="table (the default), md, json or csv.")
def command(place: str, style: str) -> None:
    """Print a leaderboard, even during a run."""
    from arena.render.text.leaderboard import FORMATS
    from arena.settings import values
    from arena.storage.results import open_results

    render = FORMATS[values.read_value(style, values.choice(FORMATS), "--format")]
    with open_results(place) as results:
        print(render(results.leaderboard()), end="")
