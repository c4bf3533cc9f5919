"""`arena review` asks a coach about the decisions that a bot made in stored matches.

`review` sends the seats of some matches to workers in batches. There, `AskCoach` goes through each match as
it was played, whatever the coach answers. review_summary.py adds up the opinions.
"""

import shutil
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain, islice, repeat
from pathlib import Path
from typing import NamedTuple, TypeVar

import trio

from arena.dominoes import Deal, Move
from arena.dominoes.answers import Message
from arena.dominoes.exported import ExportedMatch
from arena.dominoes.faults import FaultError
from arena.dominoes.replay import Position, replay
from arena.dominoes.transcript import Decision, decisions
from arena.errors import InputError, describe, ungrouped_errors
from arena.play.connection import Connection
from arena.play.jobs import BotJob, WorkerContext
from arena.play.launch import Conditions
from arena.play.player import Player
from arena.play.pool import Pool
from arena.play.preparing import conditions_for, copy_bots, ready_bots
from arena.play.supervisor import RunningBot
from arena.programs.versions import Bot
from arena.progress import MatchesPlayed, Notice, OnProgress, PlayEnded
from arena.results.readers import FolderReader, ResultsReader
from arena.results.reviews import SeatReview, save_review
from arena.results.store import current_entries
from arena.settings import Settings
from arena.tools.review_summary import Judgement, Opinion, Summary, judge_move

T = TypeVar("T")
_SEATS_FOR_A_PROCESS = 10

_ASK_AGAIN_EVERY = 3  # One batch in this many is asked about twice.


class ReviewedSeat(NamedTuple):
    match: ExportedMatch
    seat: int


@dataclass(frozen=True)
class AskCoach(BotJob[list[list[Opinion]]]):
    """One fresh process gives its opinions for each seat. They must be of different deals, or it could know tiles."""

    seats: list[ReviewedSeat]
    asking: int  # Each asking gives the coach other dice.

    async def run(self, worker: WorkerContext) -> list[list[Opinion]]:
        (bot,) = self.bots.values()
        coach = _Coach(bot, self.conditions, worker.supervisor)
        opinions = [await self._ask(coach, *seat) for seat in self.seats]
        await coach.stop()
        return opinions

    async def _ask(self, coach: "_Coach", record: ExportedMatch, seat: int) -> list[Opinion]:
        opinions, place = [], f"match {record.match}"
        try:
            await coach.begin_match(seat, Deal.from_seed(f"review {self.asking}", record.match).bot_seed(seat))
            for position in follow_match(coach, record, seat):
                place = f"match {record.match}, hand {position.hand_number + 1}, move {position.event_number + 1}"
                move = await coach.choose(position.hand, position.match.scores)
                opinions.append(Opinion(move, read_values(coach.answer, position.hand.moves)))
        except FaultError as fault:
            raise InputError(f"The coach, {coach.bot.name}, faulted in {place} ({fault.kind}). {fault}") from None
        return opinions


def follow_match(player: Player, record: ExportedMatch, seat: int) -> Iterator[Position]:
    """Tell the player a match that it has begun, as it went, and yield each position where its seat was asked."""
    for position in replay(record):
        if not position.hand.moves:
            player.end_hand(position.hand, position.match.scores)
        elif position.asked and position.hand.seat == seat:
            yield position
    player.check_limits()
    player.end_match(record.scores, record.ranks)


def read_values(answer: Message, moves: tuple[Move, ...]) -> dict[Move, float] | None:
    """Return the coach's value for each move, or None unless it gave each a number from 0 to 1."""
    values = answer.get(b"values")
    if type(values) is not tuple or len(values) != len(moves):
        return None
    if not all(type(value) in (int, float) and 0 <= value <= 1 for value in values):
        return None
    return dict(zip(moves, map(float, values), strict=True))


def sample_matches(results: ResultsReader, bot: str, most: int) -> list[ExportedMatch]:
    """Return matches that are spread evenly over those of the bot's latest version, so that every opponent is met."""
    results.require_bot(bot)
    if isinstance(results, FolderReader):  # It can find them without reading them.
        snapshot = results.store.snapshot()
        numbers = snapshot.outcomes.with_any([current_entries(snapshot.entries)[bot]]).match.tolist()
        matches = list(map(results.match, _spread(numbers, most)))
    else:
        versions = {match.match: _version(match, bot) for match in results.matches_of(bot)}
        latest = next(reversed(versions.values()), None)
        chosen = set(_spread([number for number, version in versions.items() if version == latest], most))
        matches = list(islice((match for match in results.matches_of(bot) if match.match in chosen), len(chosen)))
    if not matches:
        raise InputError(f"{bot} has played no match yet in {results.path}.")
    return matches


def chosen_matches(results: ResultsReader, bot: str, numbers: Iterable[int]) -> list[ExportedMatch]:
    results.require_bot(bot)
    matches = list(map(results.match, sorted(set(numbers))))
    if other := next((match for match in matches if bot not in match.bots), None):
        raise InputError(f"{bot} didn't play in match {other.match}.")
    return matches


def batches(matches: Iterable[ExportedMatch], bot: str) -> list[list[ReviewedSeat]]:
    """Group the bot's seats so that no batch has a deal twice. A coach that had sat elsewhere would know its tiles."""
    met: Counter[object] = Counter()
    groups: dict[int, list[ReviewedSeat]] = {}
    for match in matches:
        for seat in (seat for seat, name in enumerate(match.bots) if name == bot and match.hands):
            met[deal := tuple(map(tuple, match.hands[0].dealt))] += 1
            groups.setdefault(met[deal], []).append(ReviewedSeat(match, seat))
    size = _SEATS_FOR_A_PROCESS
    return [group[start : start + size] for group in groups.values() for start in range(0, len(group), size)]


async def review(
    results: ResultsReader,
    bot: str,
    matches: list[ExportedMatch],
    coach: str | None,
    settings: Settings,
    pool: Pool,
    progress: OnProgress,
) -> Summary:
    """Review the bot, with the coach under the limits in `settings`. A folder of results keeps it for its replays."""
    if len({match.rules for match in matches}) > 1:
        raise InputError(f"{results.path} mixes matches of different rules. Review each tournament apart.")
    asked = await trio.to_thread.run_sync(_decisions_by_match, matches, bot)
    if not any(asked.values()):
        raise InputError(f"{bot} made no decision in those matches, so there is nothing to review.")
    folder = results.store.folder if isinstance(results, FolderReader) else None
    settings = replace(settings, bots=(coach or _default_coach(progress),), rules=matches[0].rules, out=folder)
    coaches = await copy_bots(settings, pool.cleanup, progress)
    conditions = conditions_for(settings, coaches)
    job = partial(AskCoach, conditions, await ready_bots(pool, conditions, dict(enumerate(coaches)), progress))
    summary, reviews = Summary(bot, coaches[0].name, len(matches)), []
    for (match, seat), first, second in await _ask(job, batches(matches, bot), len(matches), pool, progress):
        verdicts = _judge_seat(match, seat, asked[match.match], first, second)
        summary.add(verdicts)
        reviews.append((match, SeatReview(seat, summary.coach, [verdict.move for verdict in verdicts])))
    if folder:
        try:
            await trio.to_thread.run_sync(_save, folder, reviews)
        except OSError as error:
            progress(Notice(f"The review can't be saved, so replays won't show it. {describe(error)}"))
    return summary


async def review_seats(
    match: ExportedMatch, seats: Iterable[int], coach: Bot, conditions: Conditions, pool: Pool
) -> list[SeatReview]:
    """Review some seats of one match, with a coach that is ready. Each seat gets a process that knows no other's."""
    asked, reviews = await trio.to_thread.run_sync(lambda: list(decisions(match))), []
    for seat in seats:
        (opinions,) = await pool.run(AskCoach(conditions, {0: coach}, [ReviewedSeat(match, seat)], 1))
        verdicts = _judge_seat(match, seat, asked, opinions, [])
        reviews.append(SeatReview(seat, coach.name, [verdict.move for verdict in verdicts]))
    return reviews


def _judge_seat(
    match: ExportedMatch, seat: int, asked: list[Decision], first: list[Opinion], second: list[Opinion]
) -> list[Judgement]:
    own = [decision for decision in asked if decision.turn.seat == seat]
    return [judge_move(match.match, *turn) for turn in zip(own, first, chain(second, repeat(None)), strict=False)]


class _Coach(Player):
    """A coach is a player whose last answer can be read whole."""

    def connect(self, running: RunningBot) -> Connection:
        self._remembering = _RememberingConnection(self._supervisor, running, self.log)
        return self._remembering

    @property
    def answer(self) -> Message:
        return self._remembering.answer


class _RememberingConnection(Connection):
    async def ask(self, lines: bytes, allowed: float) -> Message:
        self.answer = await super().ask(lines, allowed)
        return self.answer


async def _ask(
    job: Callable[[list[ReviewedSeat], int], AskCoach],
    work: list[list[ReviewedSeat]],
    matches: int,
    pool: Pool,
    progress: OnProgress,
) -> list[tuple[ReviewedSeat, list[Opinion], list[Opinion]]]:
    """Return each seat with its opinions. Some are asked about again, to show the noise in the coach's values."""
    answered: list[tuple[ReviewedSeat, list[Opinion], list[Opinion]]] = []
    waiting, total = enumerate(work), sum(map(len, work))

    async def take_batches() -> None:
        for number, seats in waiting:
            first = await pool.run(job(seats, 1))
            second: list[list[Opinion]] = [[] for _ in seats]
            if number % _ASK_AGAIN_EVERY == 0 and any(opinion.values for opinions in first for opinion in opinions):
                second = await pool.run(job(seats, 2))
            answered.extend(zip(seats, first, second, strict=True))
            progress(MatchesPlayed(matches * len(answered) // total, matches))

    progress(MatchesPlayed(0, matches))
    try:
        with ungrouped_errors():
            async with trio.open_nursery() as nursery:
                for _ in range(max(1, pool.size)):
                    nursery.start_soon(take_batches)
    finally:
        progress(PlayEnded())
    return sorted(answered, key=lambda answer: (answer[0].match.match, answer[0].seat))


def _decisions_by_match(matches: list[ExportedMatch], bot: str) -> dict[int, list[Decision]]:
    return {match.match: [one for one in decisions(match) if match.bots[one.turn.seat] == bot] for match in matches}


def _save(folder: Path, reviews: list[tuple[ExportedMatch, SeatReview]]) -> None:
    for match, seat_review in reviews:
        save_review(folder, match, seat_review)


def _default_coach(progress: OnProgress) -> str:
    if shutil.which("cargo"):
        return "house:solver"
    progress(Notice("solver needs cargo, so tracker coaches. It shows where it disagrees, but not what that costs."))
    return "house:tracker"


def _version(match: ExportedMatch, bot: str) -> int | None:
    return dict(zip(match.bots, match.versions or (), strict=False)).get(bot)


def _spread(items: list[T], most: int) -> list[T]:
    return items if len(items) <= most else [items[place * len(items) // most] for place in range(most)]
