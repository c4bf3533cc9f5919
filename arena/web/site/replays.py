"""This module chooses which matches get replays, and works out what a replay shows.

`replay_data` and `presentation_data` give the pages' scripts what to draw. `view_review` turns a coach's review into a
graph and advice.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass
from itertools import accumulate, chain, combinations, zip_longest
from typing import Any, NamedTuple

import msgspec
import numpy as np

from arena.dominoes import Rules
from arena.dominoes.tiles import tile_name
from arena.dominoes.views import MatchView, RecordedStep, view_match
from arena.results.reviews import ReviewedMove, SeatReview
from arena.text import ordinal, printable
from arena.web.site.knockout import Bracket, Contender, Slot
from arena.web.site.profiles import PER_LIST, find_highlights
from arena.web.site.public_results import PublicResults

_PLACES_PRESENTED = 5


@dataclass(frozen=True)
class Advice:
    seat: int
    hand: int
    move: int  # Moves count from 1, as in a replay's address.
    text: str
    mistake: bool
    listed: bool  # A mistake is listed, and so is any disagreement of a coach that gives no values.


class GraphPoint(NamedTuple):
    """A point is measured in percent of the graph, from its top left."""

    x: float
    y: float
    best_y: float
    mistake: bool


@dataclass(frozen=True)
class ReviewView:
    coaches: dict[int, str]  # The coaches and the lines are keyed by seat.
    lines: dict[int, list[GraphPoint]]
    hand_starts: list[float]
    advice: list[Advice]

    @property
    def listed(self) -> list[Advice]:
        return [advice for advice in self.advice if advice.listed]


def match_view(results: PublicResults, match: int) -> MatchView:
    record = results.exporter.export(results.store.matches.record(match))
    return view_match(
        record, [results.entrants[name].short if name in results.entrants else name for name in record.bots]
    )


def seating(rules: Rules, labels: Sequence[str], roles: Sequence[str], side_names: Sequence[str]) -> dict[str, Any]:
    """Return what table.js needs to lay a table. `labels` and `roles` are by seat."""
    return {
        "labels": labels,
        "roles": roles,
        "sides": list(map(rules.side_of, range(rules.players))),
        "sideNames": side_names,
        "target": rules.target,
        "handSize": rules.hand_size,
        "boneyardSize": rules.undealt if rules.game == "draw" else 0,
    }


def replay_data(view: MatchView) -> dict[str, Any]:
    rules = view.record.rules
    return {
        "seating": seating(rules, view.bots, [f"Seat {seat}" for seat in range(rules.players)], view.sides),
        "seats": view.seats,
        "scores": [0] * rules.sides,
        "hands": msgspec.to_builtins(view.hands),
        "faults": msgspec.to_builtins(view.faults),
        "verdict": view.verdict,
    }


def replay_values(view: MatchView, reviews: list[SeatReview]) -> dict[str, object]:
    """Return what replay.html needs of any match."""
    review = view_review(view, reviews)
    return {"view": view, "data": replay_data(view) | {"advice": list(map(asdict, review.advice))}, "review": review}


def presentation_data(results: PublicResults, knockout: Bracket) -> list[dict[str, Any]]:
    return [
        {"name": name, "slots": [_slot(results, slot) for slot in slots]} for name, slots in knockout.stages.items()
    ]


def presentation_outcome(results: PublicResults) -> dict[str, Any]:
    """Return the champion and the top places, with the winner last."""
    board, level = results.board, Counter(standing.rank for standing in results.ranked)
    places = [
        {
            "place": f"{'Joint ' if level[standing.rank] > 1 else ''}{ordinal(standing.rank or 0)} place",
            "name": printable(standing.bot),
            "record": f"Rated {standing.rating:.0f}, with {standing.wins:,} wins in {standing.matches:,} matches.",
        }
        for standing in reversed(results.ranked[:_PLACES_PRESENTED])
    ]
    remark = f"Disqualified: {', '.join(board.disqualified)}." if board.disqualified else ""
    return {"champion": board.champion and printable(board.champion), "remark": printable(remark), "places": places}


def view_review(view: MatchView, reviews: list[SeatReview]) -> ReviewView:
    starts = [0, *accumulate(len(hand.steps) + 2 for hand in view.hands)]  # The slider counts in frames.

    def along(hand: int, move: int) -> float:
        return round(100 * (starts[hand] + move) / (starts[-1] - 1), 2)

    lines = {
        review.seat: [
            GraphPoint(along(m.hand, m.event + 1), _height(m.chance), _height(m.chance + (m.loss or 0)), m.mistake)
            for m in review.moves
            if m.chance is not None
        ]
        for review in reviews
    }
    advice = [
        _advice(review, move, view.hands[move.hand].steps[move.event]) for review in reviews for move in review.moves
    ]
    return ReviewView(
        coaches={review.seat: review.coach for review in reviews},
        lines={seat: points for seat, points in lines.items() if points},
        hand_starts=[along(hand, 0) for hand in range(1, len(view.hands))],
        advice=sorted(advice, key=lambda advice: (advice.hand, advice.move)),
    )


def choose_replays(results: PublicResults, knockout: Bracket, reviewed: list[int], most: int) -> set[int]:
    """Choose at most `most` matches to have replays.

    After the matches that decided ties, every pair gets one before any gets two. Reviewed and notable matches come
    next, and the rest are evenly spread.
    """
    bots = [entrant.id for entrant in results.entrants.values() if entrant.rated]
    highlights = [find_highlights(results.counted_for(bot), bot) for bot in bots]
    lists = [getattr(bot, kind)[:PER_LIST] for kind in ("closest", "forfeits", "worst", "best") for bot in highlights]
    notable = [match for match in chain.from_iterable(zip_longest(*lists)) if match is not None]
    deciding = [tie.deciding for tie in reversed(knockout.ties) if tie.deciding is not None]
    chosen, covered = dict[int, None](), set[tuple[str, str]]()
    for match in chain(deciding, notable, _closest_of_each_pair(results, bots)):
        if len(chosen) == most:
            break
        pairs = set(combinations(sorted(finish.bot for finish in results.finishes([match])[0]), 2))
        if match in deciding or not pairs <= covered:
            chosen[match] = None
            covered |= pairs
    wanted = list(dict.fromkeys([*chosen, *filter(results.has_match, reviewed), *notable]))[:most]
    in_ties = [match for tie in knockout.ties for match in tie.matches]
    others = np.setdiff1d(np.union1d(results.snapshot.counted().match, np.array(in_ties, int)), wanted)
    room = min(most - len(wanted), len(others))
    return {*wanted, *(int(others[at * len(others) // room]) for at in range(room))}


def _slot(results: PublicResults, slot: Slot) -> dict[str, Any]:
    return {
        "contenders": [_contender(contender) if contender else None for contender in slot.contenders],
        "result": printable(slot.result),
        "deciding": None if slot.deciding is None else _last_hand(results, slot.deciding),
    }


def _contender(contender: Contender) -> dict[str, Any]:
    names = {"name": printable(contender.entrant.name), "short": printable(contender.entrant.short)}
    return names | {"seed": contender.seed, "wins": contender.wins, "won": contender.won}


def _last_hand(results: PublicResults, match: int) -> dict[str, Any] | None:
    view = match_view(results, match)
    if not view.hands:
        return None
    data, last = replay_data(view), len(view.hands) - 1
    return data | {
        "hands": data["hands"][last:],
        "faults": [fault | {"hand": fault["hand"] - last} for fault in data["faults"]],
        "scores": view.hands[-2].scores if last else [0] * len(view.sides),
    }


def _height(chance: float) -> float:
    return round(100 - 100 * chance, 1)


def _advice(review: SeatReview, move: ReviewedMove, step: RecordedStep) -> Advice:
    coach, better = printable(review.coach), tile_name(move.better)
    if better not in step.choices:  # The tile fits both ends.
        better += f" on the {move.better[0]}"
    differs = move.better != move.played
    if move.chance is None:
        text = f"{coach} would play {better}." if differs else f"{coach} agrees."
    elif move.mistake:
        best = move.chance + (move.loss or 0)
        text = f"A mistake, says {coach}: it leaves a {move.chance:.0%} chance, and {better} leaves {best:.0%}."
    else:
        text = f"{coach} gives it a {move.chance:.0%} chance."
    listed = move.mistake or (move.chance is None and differs)
    return Advice(review.seat, move.hand, move.event + 1, text, move.mistake, listed)


def _closest_of_each_pair(results: PublicResults, bots: list[int]) -> Iterator[int]:
    """Yield each pair's closest match, starting with the leaders' pairs."""
    for at, bot in enumerate(bots):
        for other in bots[:at]:
            met = results.counted_for(bot).with_any([other])
            yield from find_highlights(met, bot).closest[:1] or met.match[:1].tolist()
