"""A coach's review, as a replay shows it."""

from dataclasses import dataclass
from itertools import accumulate
from typing import NamedTuple

from arena.render.match_view import MatchView, Step, tile_name
from arena.storage.reviews import ReviewedMove, SeatReview
from arena.text import printable


@dataclass(frozen=True)
class Advice:
    seat: int
    hand: int
    move: int  # From 1, as in a replay's address.
    text: str
    mistake: bool
    listed: bool  # A mistake, or any disagreement of a coach that gives no values.


class GraphPoint(NamedTuple):
    """In percent of the graph, from its top left."""

    x: float
    y: float
    best_y: float
    mistake: bool


@dataclass(frozen=True)
class ReviewView:
    coaches: dict[int, str]  # By seat, as are the lines.
    lines: dict[int, list[GraphPoint]]
    hand_starts: list[float]
    advice: list[Advice]

    @property
    def listed(self) -> list[Advice]:
        return [advice for advice in self.advice if advice.listed]


def view_review(view: MatchView, reviews: list[SeatReview]) -> ReviewView:
    starts = [0, *accumulate(len(hand.steps) + 2 for hand in view.hands)]  # In frames, as the slider counts.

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


def _height(chance: float) -> float:
    return round(100 - 100 * chance, 1)


def _advice(review: SeatReview, move: ReviewedMove, step: Step) -> Advice:
    coach, better = printable(review.coach), tile_name(move.better)
    if better not in step.choices:  # It fits both ends.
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
