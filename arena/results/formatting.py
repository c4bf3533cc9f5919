"""This module writes results as text.

FORMATS writes a leaderboard for the terminal, or as Markdown, JSON or CSV. MATCH_FORMATS writes a list of matches, and
`draw_bracket` draws a knockout.
"""

import csv
import io
import json
import re
import textwrap
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import astuple, fields

import msgspec
from rich.cells import cell_len, chop_cells, set_cell_size
from tabulate import tabulate

from arena.dominoes.exported import MatchSummary, format_for, json_line
from arena.dominoes.wording import describe_rules
from arena.files import write_atomically
from arena.results.league_results import leaderboard_of
from arena.results.numbered import ListedCompetition
from arena.results.short_names import short_names
from arena.results.standings import Leaderboard, ListedTie, Standing
from arena.results.store import Store
from arena.text import counted, duration, printable

WIDTH = 80
_MOST_BLOCKS = 3
_STRENGTH = ("Rank", "Bot", "Rating", "95% interval", "Could be", "Won", "Margin")
_CONDUCT = ("Matches", "Wins", "Faults", "Mean move", "Worst move")
_HEAD_TO_HEAD = "Head to head: % of shared matches in which the row ranked above the column."


def as_table(board: Leaderboard) -> str:
    parts = [
        "\n".join([_folded(printable(board.name), WIDTH), *(textwrap.fill(line, WIDTH) for line in _summary(board))]),
        _terminal_standings(board, _STRENGTH, _folded_names),
    ]
    if board.bracket:
        parts.insert(1, "\n".join(_folded(line, WIDTH) for line in _knockout(board)))
    if board.head_to_head:
        parts += [_terminal_standings(board, ("Rank", "Bot", *_CONDUCT), _short_names), *_terminal_head_to_head(board)]
    return "\n\n".join(parts) + "\n"


def as_markdown(board: Leaderboard) -> str:
    names = [markdown_text(standing.bot) for standing in board.standings]
    standings = _markdown_table(standings_rows(board, names))
    parts = [f"# {markdown_text(board.name)}", " ".join(_summary(board)), standings]
    if board.bracket:
        parts.insert(2, "\n".join(f"    {line}" for line in _knockout(board)))
    if board.head_to_head:
        numbers = [str(number) for number in range(1, len(names) + 1)]
        rows = [[number, name, *row] for number, name, row in zip(numbers, names, _percentages(board), strict=True)]
        parts += [_HEAD_TO_HEAD, _markdown_table([["", "Bot", *numbers], *rows])]
    return "\n\n".join(parts) + "\n"


def as_json(board: Leaderboard) -> str:
    # json indents slowly, and a large field has tens of thousands of pairs.
    compact = json.dumps({"format": format_for(board.rules), **msgspec.to_builtins(board)}, allow_nan=False)
    return msgspec.json.format(compact, indent=1) + "\n"


def as_csv(board: Leaderboard) -> str:
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow(field.name for field in fields(Standing))
    writer.writerows(map(spreadsheet_cell, astuple(row)) for row in board.standings)
    return text.getvalue()


FORMATS = {"table": as_table, "md": as_markdown, "json": as_json, "csv": as_csv}


def save_leaderboard(store: Store) -> None:
    """Bring the leaderboard's files in the store's folder up to date."""
    board = leaderboard_of(store)
    for suffix in ("md", "json", "csv"):
        write_atomically(store.folder / f"leaderboard.{suffix}", FORMATS[suffix](board).encode())


def markdown_text(text: str) -> str:
    entities = printable(text).replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")
    return re.sub(r"[\\`*_\[\]|~#!$:@]|(?<=www)\.", r"\\\g<0>", entities)


def spreadsheet_cell(value: object) -> object:
    """Return the value for a CSV cell. A leading quote keeps a spreadsheet from running a name as a formula."""
    if isinstance(value, bool):
        return str(value).lower()
    return f"'{value}" if isinstance(value, str) and value.lstrip().startswith(tuple("=+-@")) else value


def standings_rows(
    board: Leaderboard, names: Sequence[str], headers: Sequence[str] = _STRENGTH + _CONDUCT
) -> list[list[str]]:
    """Return the standings as rows of cells, with the headers first."""
    rows = [{"Bot": name, **_cells(standing)} for name, standing in zip(names, board.standings, strict=True)]
    return [list(headers), *([row[header] for header in headers] for row in rows)]


def matches_as_table(matches: Iterable[MatchSummary]) -> Iterator[str]:
    count = 0
    for count, match in enumerate(matches, 1):
        if count == 1:
            yield _row("Match", "Round" if match.round else None, "Result, best first")
        sides = sorted(range(match.rules.sides), key=match.ranks.__getitem__)
        yield _row(match.match, match.round, ", ".join(_finish(match, side) for side in sides))
    yield f"{counted(count, 'match', 'matches')}.\n"


def matches_as_json(matches: Iterable[MatchSummary]) -> Iterator[str]:
    yield "["
    for count, match in enumerate(matches):
        yield (",\n" if count else "\n") + json_line(match).decode().rstrip()
    yield "\n]\n"


MATCH_FORMATS = {"table": matches_as_table, "json": matches_as_json}


def competitions_as_table(competitions: Sequence[ListedCompetition]) -> str:
    if not competitions:
        return "There are no finals, knockouts or markings yet.\n"
    rows = [[one.id, one.kind, one.state, _revealed(one), printable(one.reason or "")] for one in competitions]
    return tabulate(rows, ["Number", "Kind", "State", "Revealed", "Reason"], disable_numparse=True) + "\n"


def competitions_as_json(competitions: Sequence[ListedCompetition]) -> str:
    return json.dumps({"competitions": msgspec.to_builtins(competitions)}, indent=1) + "\n"


COMPETITION_FORMATS = {"table": competitions_as_table, "json": competitions_as_json}


def draw_bracket(ties: Sequence[ListedTie]) -> list[str]:
    """Draw the ties as a tree on its side, with the final at the left. The numbers are match wins in that tie."""
    fed = {id(earlier) for tie in ties for name in tie.bots if (earlier := _came_from(ties, tie, name))}
    return [line for tie in reversed(ties) if id(tie) not in fed for line in (*_draw(ties, tie, ""), "")][:-1]


def _revealed(competition: ListedCompetition) -> str:
    if competition.state in ("failed", "cancelled"):
        return ""
    return "yes" if competition.revealed else "no"


def _knockout(board: Leaderboard) -> list[str]:
    without_champion = "The knockout" if board.disqualified else "The knockout so far"
    title = without_champion if board.champion is None else f"Champion: {printable(board.champion)}"
    return [title, "", *draw_bracket(board.bracket)]


def _summary(board: Leaderboard) -> list[str]:
    progress = counted(board.matches, "match", "matches") + ("." if board.complete else " so far.")
    lines = [f"{describe_rules(board.rules)} {progress}"]
    if board.competition:
        lines.append(f"These are the standings of {board.kind} {board.competition}.")
    if board.disqualified:
        lines.append(printable(f"Disqualified: {', '.join(board.disqualified)}."))
    lines += [printable(f"{bot} has {partner} as its partner.") for bot, partner in board.partners.items()]
    if board.unsandboxed_league:
        lines.append("Played without the sandbox.")
    if any(row.benchmark for row in board.standings):
        lines.append("A benchmark is rated, and takes no rank.")
    return lines


def _cells(s: Standing) -> dict[str, str]:
    ranked = s.rated and not s.benchmark
    could_be = str(s.best_rank) if s.best_rank == s.worst_rank else f"{s.best_rank}-{s.worst_rank}"
    return {
        "Rank": str(s.rank) if ranked else "-",
        "Rating": f"{s.rating:.0f}" if s.rated else "-",
        "95% interval": f"{s.low:.0f} to {s.high:.0f}" if s.rated else "not yet rated",
        "Could be": could_be if ranked else "-",
        "Won": f"{s.win_rate:.1%}" if s.matches else "-",
        "Margin": f"{s.margin:+.1f}" if s.matches else "-",
        "Matches": f"{s.matches:,}",
        "Wins": f"{s.wins:,}",
        "Faults": f"{s.faults:,}",
        "Mean move": duration(s.mean_ms) if s.worst_ms else "-",
        "Worst move": duration(s.worst_ms) if s.worst_ms else "-",
    }


def _percentages(board: Leaderboard) -> list[list[str]]:
    """Return the head-to-head scores as a square, with a dash for bots that haven't met."""
    scores = {(meeting.bot, meeting.against): f"{100 * meeting.score:.0f}" for meeting in board.head_to_head}
    return [[scores.get((one.bot, other.bot), "-") for other in board.standings] for one in board.standings]


def _terminal_standings(
    board: Leaderboard, headers: Sequence[str], fit: Callable[[Leaderboard, int], list[str]]
) -> str:
    """Draw these columns of the standings. The names get whatever room the numbers leave."""

    def drawn(names: Sequence[str]) -> list[str]:
        # The headers go in as a row, because tabulate would pad real headers.
        rows = standings_rows(board, names, headers)
        return tabulate(rows, tablefmt="plain", disable_numparse=True, colalign=_alignment(headers)).split("\n")

    room = WIDTH - len(drawn([""] * len(board.standings))[0]) + len("Bot")
    header, *lines = drawn(fit(board, max(room, 8)))
    return "\n".join([header, "-" * len(header), *lines])


def _terminal_head_to_head(board: Leaderboard) -> list[str]:
    """Draw the head-to-head scores in blocks of as many columns as fit."""
    square = _percentages(board)
    digits = len(str(len(square)))
    names = _short_names(board, 16)
    width = max(map(cell_len, names))
    labels = [f"{number:>{digits}} {set_cell_size(name, width)}" for number, name in enumerate(names, 1)]
    across = (WIDTH - digits - 1 - width) // 4
    shown = min(len(square), _MOST_BLOCKS * across)
    blocks = []
    for first in range(0, shown, across):
        columns = range(first, min(first + across, shown))
        rows = [(" " * (digits + 1 + width), [str(at + 1) for at in columns])]
        rows += [(label, row[first : columns.stop]) for label, row in zip(labels, square, strict=True)]
        blocks.append("\n".join(label + "".join(f"{cell:>4}" for cell in cells) for label, cells in rows))
    blocks[0] = f"{_HEAD_TO_HEAD}\n{blocks[0]}"
    if shown < len(square):
        blocks.append(f"--format md has the columns after {shown}.")
    return blocks


def _markdown_table(rows: list[list[str]]) -> str:
    align = _alignment(rows[0]) if rows[1:] else None
    return tabulate(rows[1:], rows[0], "pipe", disable_numparse=True, colalign=align)


def _alignment(headers: Sequence[str]) -> list[str]:
    return ["left" if header == "Bot" else "right" for header in headers]


def _folded(text: str, width: int) -> str:
    return "\n".join(chop_cells(text, width))


def _folded_names(board: Leaderboard, width: int) -> list[str]:
    return [_folded(printable(standing.bot), width) for standing in board.standings]


def _short_names(board: Leaderboard, width: int) -> list[str]:
    """Shorten the names to the width. Where two still look alike, the rank beside each tells them apart."""
    names = [printable(standing.bot) for standing in board.standings]
    short = short_names(names, width)
    return [chop_cells(short[name], width)[0] for name in names]


def _row(match: object, round_number: object, result: str) -> str:
    return f"{match:>7}  " + (f"{round_number:>5}  " if round_number else "") + f"{printable(result)}\n"


def _finish(match: MatchSummary, side: int) -> str:
    rules = match.rules
    version = f" v{match.versions[side]}" if match.versions else ""
    seats = " and ".join(map(str, range(side, rules.players, rules.sides)))
    faults = "".join(f", forfeit: {fault.kind}" for fault in match.faults if rules.side_of(fault.seat) == side)
    names = " and ".join(dict.fromkeys(match.bots[side :: rules.sides]))
    return f"{names}{version} {match.scores[side]} ({'seats' if rules.teams else 'seat'} {seats}{faults})"


def _draw(ties: Sequence[ListedTie], tie: ListedTie, indent: str) -> Iterator[str]:
    (one, other), (wins, losses) = map(printable, tie.bots), tie.wins
    if tie.winner is None:
        yield f"{one} v {other}, {wins}-{losses} so far"
    else:
        if tie.winner != tie.bots[0]:
            one, other, wins, losses = other, one, losses, wins
        how = ""
        if tie.walkover:
            how = " by withdrawal"
        elif wins == losses:
            how = " on the tie-break"
        yield f"{one} beat {other} {wins}-{losses}{how}"
    earlier = [found for name in tie.bots if (found := _came_from(ties, tie, name))]
    for at, inner in enumerate(earlier, 1):
        first, *rest = _draw(ties, inner, indent + ("   " if at == len(earlier) else "│  "))
        yield from (f"{indent}{'└─' if at == len(earlier) else '├─'} {first}", *rest)


def _came_from(ties: Sequence[ListedTie], tie: ListedTie, name: str) -> ListedTie | None:
    return next((earlier for earlier in ties if earlier.stage == tie.stage - 1 and earlier.winner == name), None)
