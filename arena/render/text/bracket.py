"""A knockout's bracket, for the terminal."""

from collections.abc import Iterator, Sequence

from arena.ratings.standings import ListedTie
from arena.text import printable


def draw_bracket(ties: Sequence[ListedTie]) -> list[str]:
    """A tree on its side, with the final at the left. The number is a bot's match wins in that tie."""
    fed = {id(earlier) for tie in ties for name in tie.bots if (earlier := _came_from(ties, tie, name))}
    return [line for tie in reversed(ties) if id(tie) not in fed for line in (*_draw(ties, tie, ""), "")][:-1]


def _draw(ties: Sequence[ListedTie], tie: ListedTie, indent: str) -> Iterator[str]:
    (one, other), (wins, losses) = map(printable, tie.bots), tie.wins
    if tie.winner is None:
        yield f"{one} v {other}, {wins}-{losses} so far"
    else:
        if tie.winner != tie.bots[0]:
            one, other, wins, losses = other, one, losses, wins
        how = " by withdrawal" if tie.walkover else " on the tie-break" * (wins == losses)
        yield f"{one} beat {other} {wins}-{losses}{how}"
    earlier = [found for name in tie.bots if (found := _came_from(ties, tie, name))]
    for at, inner in enumerate(earlier, 1):
        first, *rest = _draw(ties, inner, indent + ("   " if at == len(earlier) else "│  "))
        yield from (f"{indent}{'└─' if at == len(earlier) else '├─'} {first}", *rest)


def _came_from(ties: Sequence[ListedTie], tie: ListedTie, name: str) -> ListedTie | None:
    return next((earlier for earlier in ties if earlier.stage == tie.stage - 1 and earlier.winner == name), None)
