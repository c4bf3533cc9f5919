import click


@click.command("replay", short_help="Print a match's hands and score sheet.")
@click.argument("place", metavar="DIR")
@click.argument("match", type=int)
def command(place: str, match: int) -> None:
    """Print the hands and the score sheet of the match numbered MATCH."""
    from arena.render.match_view import view_match
    from arena.render.text.replay import as_text
    from arena.storage.results import open_results

    with open_results(place) as results:
        print(as_text(view_match(results.match(match))))
