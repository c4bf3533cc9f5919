"""What the scripts of a replay and of the presentation are given to draw."""

from typing import Any

import msgspec

from arena.render.match_view import MatchView, view_match
from arena.render.site.knockout import Contender, Knockout, Slot
from arena.render.site.results import Results
from arena.text import printable


def match_view(results: Results, match: int) -> MatchView:
    record = results.exporter.export(results.store.matches.record(match))
    return view_match(record, [results.entrants[name].short for name in record.bots])


def replay_data(view: MatchView) -> dict[str, Any]:
    rules = view.record.rules
    return {
        "seats": view.seats,
        "labels": view.bots,
        "sides": list(map(rules.side_of, range(rules.players))),
        "drawing": rules.game == "draw",
        "hands": msgspec.to_builtins(view.hands),
        "faults": msgspec.to_builtins(view.faults),
        "verdict": view.verdict,
    }


def presentation_data(results: Results, knockout: Knockout) -> list[dict[str, Any]]:
    return [
        {"name": name, "slots": [_slot(results, slot) for slot in slots]} for name, slots in knockout.stages.items()
    ]


def _slot(results: Results, slot: Slot) -> dict[str, Any]:
    return {
        "contenders": [contender and _contender(contender) for contender in slot.contenders],
        "result": printable(slot.result),
        "deciding": None if slot.deciding is None else _last_hand(results, slot.deciding),
    }


def _contender(contender: Contender) -> dict[str, Any]:
    names = {"name": printable(contender.entrant.name), "short": printable(contender.entrant.short)}
    return names | {"seed": contender.seed, "wins": contender.wins, "won": contender.won}


def _last_hand(results: Results, match: int) -> dict[str, Any] | None:
    view = match_view(results, match)
    if not view.hands:
        return None
    data, last = replay_data(view), len(view.hands) - 1
    return data | {
        "hands": data["hands"][last:],
        "faults": [fault | {"hand": fault["hand"] - last} for fault in data["faults"]],
        "scores": view.hands[-2].scores if last else [0] * len(view.sides),
    }
