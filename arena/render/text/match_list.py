"""A list of matches, written as they are read."""

from collections.abc import Iterable, Iterator

from arena.records.exported import MatchSummary, json_line
from arena.text import counted, printable


def as_table(matches: Iterable[MatchSummary]) -> Iterator[str]:
    count = 0
    for count, match in enumerate(matches, 1):
        if count == 1:
            yield _row("Match", "Round" if match.round else None, "Result, best first")
        sides = sorted(range(match.rules.sides), key=match.ranks.__getitem__)
        yield _row(match.match, match.round, ", ".join(_finish(match, side) for side in sides))
    yield f"{counted(count, 'match', 'matches')}.\n"


def as_json(matches: Iterable[MatchSummary]) -> Iterator[str]:
    yield "["
    for count, match in enumerate(matches):
        yield (",\n" if count else "\n") + json_line(match).decode().rstrip()
    yield "\n]\n"


FORMATS = {"table": as_table, "json": as_json}


def _row(match: object, round_number: object, result: str) -> str:
    return f"{match:>7}  " + (f"{round_number:>5}  " if round_number else "") + f"{printable(result)}\n"


def _finish(match: MatchSummary, side: int) -> str:
    rules = match.rules
    version = f" v{match.versions[side]}" if match.versions else ""
    seats = " and ".join(map(str, range(side, rules.players, rules.sides)))
    faults = "".join(f", forfeit: {fault.kind}" for fault in match.faults if rules.side_of(fault.seat) == side)
    return f"{match.bots[side]}{version} {match.scores[side]} ({'seats' if rules.teams else 'seat'} {seats}{faults})"
